"""Train, dev and test sides that a sentence can never cross."""

import hashlib
import math
import random
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from nmtlib.config import DataConfig
from nmtlib.corpus.cleaning import clean, without_rare_characters
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.errors import NmtError

Side = Literal["train", "dev", "test"]
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, repr=False)
class Splits:
    train: list[Pair]
    dev: list[Pair]
    test: list[Pair]
    dropped: dict[str, int]
    held_out_percent: int | None  # None for a shuffled split

    def __repr__(self) -> str:
        return f"Splits(train={len(self.train):,}, dev={len(self.dev):,}, test={len(self.test):,})"


def source_key(source: str) -> str:
    """What two sources share if they differ only in case and punctuation."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", source).casefold()))


def source_hash(source: str) -> int:
    return int.from_bytes(hashlib.sha256(source_key(source).encode()).digest())


def short_hash(source: str) -> int:
    """64 bits of the hash: what a model keeps to recognise the sentences it trained on."""
    return source_hash(source) >> 192


def side_of(hashed_source: int, held_out_percent: int) -> Side:
    bucket = hashed_source % 100
    if bucket >= 2 * held_out_percent:
        return "train"
    return "dev" if bucket % 2 else "test"


def split_corpus(corpus: Corpus, config: DataConfig) -> Splits:
    """Clean, split and sample a corpus as `config` says."""
    splits = _split(corpus, config)
    if corpus.extra:
        splits = _with_extra(splits, list(corpus.extra), config)
    if config.min_character_count == 1:
        return splits
    train = without_rare_characters(splits.train, config.min_character_count)
    dropped = splits.dropped | {"rare_character": len(splits.train) - len(train)}
    return replace(splits, train=train, dropped=dropped)


def _split(corpus: Corpus, config: DataConfig) -> Splits:
    pairs, dropped = clean(corpus.pairs, config)
    if config.split != "source":
        if corpus.dev or corpus.test:
            raise NmtError("dev and test files of your own need data.split=source")
        pairs = _sample(pairs, config)
        random.Random(config.seed).shuffle(pairs)
        # Report A holds out 1,000 of 15,000 pairs for each side, and 5% from 20,000 on.
        size = max(len(pairs) // 20, min(1000, len(pairs) // 15))
        train = pairs[2 * size :]
        if config.split == "purged":
            held_out = {source_key(pair.source) for pair in pairs[: 2 * size]}
            train = [pair for pair in train if source_key(pair.source) not in held_out]
            dropped["held_out_source"] = len(pairs) - 2 * size - len(train)
        return Splits(train, pairs[size : 2 * size], pairs[:size], dropped, None)

    hashes = [source_hash(pair.source) for pair in pairs]
    # About 1,000 sentences a side. The share only falls as a corpus grows, so a sentence that
    # was trained on is never held out later.
    percent = min(10, math.ceil(100 * (config.held_out or 1000) / max(1, len(set(hashes)))))
    sides: dict[Side, list[Pair]] = {"train": [], "dev": [], "test": []}
    given: dict[Side, list[Pair] | None] = {"dev": corpus.dev, "test": corpus.test}
    taken = {source_hash(pair.source) for side in given.values() for pair in side or ()}
    for pair, hashed in zip(pairs, hashes, strict=True):
        if hashed in taken:
            dropped["held_out_source"] = dropped.get("held_out_source", 0) + 1
        else:
            side = side_of(hashed, percent)
            sides["train" if given.get(side) else side].append(pair)
    for side in given if config.held_out else ():  # by hash, which keeps a source's pairs together
        sides[side] = sorted(sides[side], key=lambda p: source_hash(p.source))[: config.held_out]
    sides |= {side: clean(own, config)[0] for side, own in given.items() if own}
    return Splits(_sample(sides["train"], config), sides["dev"], sides["test"], dropped, percent)


def _with_extra(splits: Splits, extra: list[Pair], config: DataConfig) -> Splits:
    """Monolingual text may well hold a dev or test translation, so both halves are checked."""
    held_out = {source_key(text) for pair in splits.dev + splits.test for text in pair}
    kept = [pair for pair in clean(extra, config)[0] if held_out.isdisjoint(map(source_key, pair))]
    dropped = splits.dropped | {"extra": len(extra) - len(kept)}
    return replace(splits, train=splits.train + kept, dropped=dropped)


def _sample(pairs: list[Pair], config: DataConfig) -> list[Pair]:
    """A prefix of one fixed order, so that smaller samples lie inside larger ones."""
    pairs = list(pairs)
    if config.sample == "random":
        random.Random(config.seed).shuffle(pairs)
    return pairs[: config.pairs]


def group_references(pairs: list[Pair]) -> dict[str, list[str]]:
    """Each distinct source with all its distinct translations."""
    references: dict[str, list[str]] = {}
    for source, target in dict.fromkeys(pairs):
        references.setdefault(source, []).append(target)
    return references


def leaked(sources: list[str], train: list[Pair]) -> list[bool]:
    """For each source, whether it also occurs in training."""
    trained = {source_key(pair.source) for pair in train}
    return [source_key(source) in trained for source in sources]


def leaked_share(splits: Splits) -> float:
    """The share of test pairs whose source also occurs in training."""
    sources = [pair.source for pair in splits.test]
    return sum(leaked(sources, splits.train)) / max(1, len(sources))
