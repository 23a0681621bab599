"""How many planted faults `nmt inspect` finds in a real corpus, and how many sound rows it flags.

python benchmarks/planted_faults.py

The thresholds were chosen with seed 1, and the record is made with seed 0.
"""

import json
import random

import numpy as np

from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.faults import Faults
from nmtlib.corpus.pairs import Corpus, Pair
from task import RECORDS, Task

CORPORA = ("tatoeba-deu", "multi30k", "europarl-fr-en", "tatoeba-cmn", "tatoeba-kor")
ROWS, SHARE = 20_000, 0.01
_CYRILLIC = "абвгдежзиклмнопрстуф"


def plant(pairs: list[Pair], seed: int) -> tuple[Corpus, dict[str, list[int]]]:
    """The corpus with faults, and the rows of each kind. Slips are 30 to 200 rows long."""
    rng, pairs = random.Random(seed), list(pairs)
    planted: dict[str, list[int]] = {"misaligned": []}
    for start in range(100, len(pairs) - 400, 2000):
        rows = range(start, start + rng.randint(30, 200))
        shift = rng.choice((1, 1, -1, -1, 2, -3))
        pairs[rows.start : rows.stop] = [
            Pair(pairs[n].source, pairs[n - shift].target) for n in rows
        ]
        planted["misaligned"] += rows

    def cut_or_padded(row: int) -> Pair:
        source, target = pairs[row]
        longer = " ".join(pairs[row - back].target for back in range(3))
        return Pair(source, rng.choice((target[: max(1, len(target) // 4)], longer)))

    def in_cyrillic(text: str) -> str:
        return "".join(rng.choice(_CYRILLIC) if letter.isalpha() else letter for letter in text)

    spoil = {
        "empty": lambda row: Pair(pairs[row].source, ""),
        "copy": lambda row: Pair(pairs[row].source, pairs[row].source),
        "wrong_script": lambda row: Pair(pairs[row].source, in_cyrillic(pairs[row].target)),
        "odd_length": cut_or_padded,
        "held_out": lambda row: pairs[row],
        "duplicate": lambda row: pairs[rng.randrange(100)],
    }
    free = sorted(set(range(100, len(pairs))) - set(planted["misaligned"]))
    rng.shuffle(free)
    for kind, spoiled in spoil.items():
        planted[kind] = [free.pop() for _ in range(round(SHARE * len(pairs)))]
        for row in planted[kind]:
            pairs[row] = spoiled(row)
    test = [Pair(pairs[row].source.upper(), "x") for row in planted["held_out"]]
    return Corpus("planted", pairs, test=test), planted


def measure(pairs: list[Pair], seed: int = 0) -> dict[str, float]:
    """On up to `ROWS` neighbouring rows from the middle, one for each source."""
    distinct = list({pair.source: pair for pair in pairs if all(pair)}.values())
    start = max(0, len(distinct) - ROWS) // 2
    corpus, planted = plant(distinct[start : start + ROWS], seed)
    faults = Faults(corpus)
    sound = np.delete(faults.flagged, [row for rows in planted.values() for row in rows])
    found = {kind: faults.flags[kind][rows].mean() for kind, rows in planted.items()}
    return {
        name: round(100 * float(share), 1)
        for name, share in (found | {"sound": sound.mean()}).items()
    }


if __name__ == "__main__":
    record = {name: measure(load_corpus(*Task(name).arguments).pairs) for name in CORPORA}
    (RECORDS / "planted_faults.json").write_text(json.dumps(record, indent=1) + "\n")
    print(record)
