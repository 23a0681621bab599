"""A corpus in memory."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

SYNTHETIC_LABEL = "synthetic starter corpus"


class Pair(NamedTuple):
    source: str
    target: str


@dataclass(frozen=True)
class Corpus:
    """Every pair that was read, with Unicode and spaces normalised but nothing dropped."""

    name: str
    pairs: list[Pair]
    synthetic: bool = False
    lines: Sequence[int] = ()  # where each pair stands in its file
    dev: list[Pair] | None = None  # sides of the user's own, in place of those the split would cut
    test: list[Pair] | None = None
    extra: Sequence[Pair] = ()  # written by a model: trained on, but never held out

    def __repr__(self) -> str:
        return f"Corpus({self.label}, {len(self.pairs):,} pairs)"

    @property
    def label(self) -> str:
        return SYNTHETIC_LABEL if self.synthetic else self.name

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the text, the same however the file was encoded or packed."""
        digest = hashlib.sha256()
        for heading, pairs in (("", self.pairs), ("dev\n", self.dev), ("test\n", self.test)):
            digest.update(heading.encode() if pairs else b"")
            for source, target in pairs or ():
                digest.update(f"{source}\t{target}\n".encode())
        return digest.hexdigest()[:16]

    @cached_property
    def extra_fingerprint(self) -> str:
        return Corpus(self.name, list(self.extra)).fingerprint if self.extra else ""

    def reversed(self) -> Corpus:
        """The same corpus, for translating the other way."""

        def turned(pairs: Sequence[Pair]) -> list[Pair]:
            return [Pair(target, source) for source, target in pairs]

        dev, test = (side and turned(side) for side in (self.dev, self.test))
        return replace(self, pairs=turned(self.pairs), dev=dev, test=test, extra=turned(self.extra))
