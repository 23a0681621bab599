"""Back-translation (Sennrich, Haddow and Birch, 2016): more pairs, from text in one language.

A model of the other direction writes a source for each target sentence. Its mistakes do little
harm, as the side that the forward model learns to write is real.
"""

import hashlib
import json
import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from nmtlib.config import DataConfig
from nmtlib.corpus.cleaning import MAX_CHARACTERS, normalize
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.corpus.splits import split_corpus
from nmtlib.errors import NmtError
from nmtlib.files import write_atomically
from nmtlib.log import log
from nmtlib.training.recipe import plan
from nmtlib.training.run import Run, train

MOST_FOR_EACH_PAIR = 4  # beyond this, the real pairs would be drowned out


def back_translate(
    corpus: Corpus,
    texts: Iterable[str],
    folder: str | Path,
    data: DataConfig | None = None,
    **budget: Any,
) -> Corpus:
    """`corpus`, with an extra training pair for each of `texts`, which are in its target language.

    The backward model is trained into `folder`, by the automatic recipe with `budget` (`minutes`,
    `epochs`, `seed`, `settings`). It sees only the training side that `data` gives the forward one.
    """
    if isinstance(texts, str):
        raise NmtError("back_translate takes a list of texts, or an open file; not one string")
    sides = split_corpus(replace(corpus, extra=()), data or DataConfig())
    targets = _sample(texts, MOST_FOR_EACH_PAIR * len(sides.train))
    forward = Corpus(corpus.name, sides.train, corpus.synthetic, dev=sides.dev, test=sides.test)
    backward = forward.reversed()
    log.info("The backward model:")
    run = train(backward, plan(backward, folder=folder, **budget), folder)
    pairs = zip(_translations(run, targets), targets, strict=True)
    return replace(corpus, extra=[Pair(source, target) for source, target in pairs if source])


def _sample(texts: Iterable[str], most: int) -> list[str]:
    usable = [t for t in dict.fromkeys(map(normalize, texts)) if 0 < len(t) <= MAX_CHARACTERS]
    if not usable:
        raise NmtError(f"the monolingual text has no line of 1 to {MAX_CHARACTERS:,} characters")
    if len(usable) <= most:
        return usable
    log.info(
        f"Using {most:,} of the {len(usable):,} monolingual lines: "
        f"{MOST_FOR_EACH_PAIR} for each real training pair."
    )
    return random.Random(0).sample(usable, most)


def _translations(run: Run, texts: list[str]) -> list[str]:
    """Empty where the model failed. They are kept, so that a resumed run gets the very same."""
    digest = hashlib.sha256(json.dumps([texts, run.record["history"]]).encode()).hexdigest()[:12]
    kept = run.folder / f"back_translations.{digest}.json"
    if not kept.exists():
        log.info(f"Translating {len(texts):,} lines back.")
        found = (best for (best,) in run.translator.stream_alternatives(texts, 1, beam=1))
        written = ["" if best.truncated or best.unplaced else best.text for best in found]
        write_atomically(kept, json.dumps(written))
    return list(map(normalize, json.loads(kept.read_bytes())))
