"""The rows of a corpus that would spoil a model, or flatter its score."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from nmtlib.config import DataConfig
from nmtlib.corpus.cleaning import clean_source
from nmtlib.corpus.misalignment import find_slips
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.corpus.splits import source_key
from nmtlib.errors import NmtError
from nmtlib.files import replacing

MEANINGS = {
    "empty": "one side is blank",
    "duplicate": "the same pair came before",
    "copy": "the target repeats the source",
    "odd_length": "one side is far longer than the other suggests",
    "wrong_script": "a side is mostly in a script that its column seldom has",
    "misaligned": "the targets have slipped against their sources",
    "held_out": "the source is also in the dev or test file",
}
EXAMPLES = 5
_ODD_DEVIATIONS, _ODD_RATIO = 3.2, 1.6


class Faults:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, pairs = corpus, corpus.pairs
        self.lines = corpus.lines or range(1, len(pairs) + 1)
        sides = [pair.source for pair in pairs], [pair.target for pair in pairs]
        self.lengths = np.array([np.fromiter(map(len, side), int) for side in sides])  # (2, pairs)
        self.slips = find_slips(pairs)
        empty, misaligned = self.lengths.min(axis=0) == 0, np.zeros(len(pairs), bool)
        for start, stop, _ in self.slips:
            misaligned[start:stop] = True
        held_out = {source_key(pair.source) for pair in (corpus.dev or []) + (corpus.test or [])}
        found = {
            "duplicate": _flags(_repeats(pairs)),
            "copy": _flags(source.casefold() == target.casefold() for source, target in pairs),
            "odd_length": odd_lengths(self.lengths) & ~misaligned,
            "wrong_script": wrong_script(sides[0]) | wrong_script(sides[1]),
            "misaligned": misaligned,
            "held_out": _flags(bool(held_out) and source_key(s) in held_out for s in sides[0]),
        }
        self.flags = {"empty": empty} | {kind: flags & ~empty for kind, flags in found.items()}
        self.flagged = np.any(list(self.flags.values()), axis=0)

    def summary(self) -> dict[str, Any]:
        def example(row: int) -> dict[str, Any]:
            source, target = self.corpus.pairs[row]
            return {"line": self.lines[row], "source": source[:200], "target": target[:200]}

        return {
            "flagged": int(self.flagged.sum()),
            "faults": {
                kind: {
                    "count": int(flags.sum()),
                    "examples": [example(row) for row in np.flatnonzero(flags)[:EXAMPLES]],
                }
                for kind, flags in self.flags.items()
            },
            "misaligned_ranges": [
                {"first_line": self.lines[start], "last_line": self.lines[stop - 1], "shift": shift}
                for start, stop, shift in self.slips
            ],
        }

    def write_cleaned(self, path: Path) -> None:
        """Write the rows without a fault, tab-separated."""

        def cell(text: str) -> str:
            # The space, which reading drops, keeps a spreadsheet from taking a formula or a quote.
            return f" {text}" if text[0] in '=+-@"' else text

        if path.suffix.lower() not in (".tsv", ".txt"):
            raise NmtError(f"cannot write {path}: end its name in .tsv")
        with replacing(path) as stream:
            stream.write(b"source\ttarget\n")
            for row in np.flatnonzero(~self.flagged):
                stream.write(("\t".join(map(cell, self.corpus.pairs[row])) + "\n").encode())


def _flags(values: Iterable[bool]) -> np.ndarray:
    return np.fromiter(values, bool)


def _repeats(pairs: list[Pair]) -> Iterator[bool]:
    seen: set[Pair] = set()
    config = DataConfig()
    for pair in pairs:
        source = clean_source(pair.source, config)
        cleaned = pair if source == pair.source else Pair(source, pair.target)  # no needless copy
        yield cleaned in seen
        seen.add(cleaned)


def odd_lengths(lengths: np.ndarray) -> np.ndarray:
    """Gale and Church's measure, against the corpus's own ratio and spread. lengths: (2, pairs)."""
    filled = lengths.min(axis=0) > 0
    if not filled.any():
        return filled
    expected = lengths[0] * np.median(lengths[1, filled] / lengths[0, filled])
    gaps = np.abs(lengths[1] - expected) / np.sqrt(lengths[1] + expected + 1)
    deviation = max(0.3, 1.48 * float(np.median(gaps[filled])))  # the median ignores the faults
    ratios = np.maximum(lengths[1], expected) / np.maximum(1, np.minimum(lengths[1], expected))
    return (gaps > _ODD_DEVIATIONS * deviation) & (ratios > _ODD_RATIO)


@cache
def _script(letter: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKD", letter)[0], "?").split()[0]
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC")) else name


def _bytes_by_script(text: str) -> Counter[str]:
    """In UTF-8 bytes, so that a Chinese word weighs about as much as an English one."""
    weights: Counter[str] = Counter()
    for letter in filter(str.isalpha, text):
        weights[_script(letter)] += len(letter.encode())
    return weights


def wrong_script(texts: Sequence[str]) -> np.ndarray:
    sample = [_bytes_by_script(text[:200]) for text in texts[:: 1 + len(texts) // 1000]]
    leading = Counter(weights.most_common(1)[0][0] for weights in sample if weights)
    usual = {script for script, rows in leading.items() if rows >= 0.25 * leading.total()}
    letters = filter(str.isalpha, set().union(*texts))
    foreign = "".join(letter for letter in letters if _script(letter) not in usual)
    if not foreign or not usual:
        return np.zeros(len(texts), bool)

    def is_wrong(text: str) -> bool:
        weights = _bytes_by_script(text[:200])
        return sum(weights[script] for script in usual) < 0.25 * weights.total()

    has_foreign = re.compile(f"[{foreign}]").search
    return _flags(bool(has_foreign(text)) and is_wrong(text) for text in texts)
