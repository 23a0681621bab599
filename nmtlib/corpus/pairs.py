"""A corpus in memory."""

import hashlib
from dataclasses import dataclass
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

    def __repr__(self) -> str:
        return f"Corpus({self.label}, {len(self.pairs):,} pairs)"

    @property
    def label(self) -> str:
        return SYNTHETIC_LABEL if self.synthetic else self.name

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the text, the same however the file was encoded or packed."""
        digest = hashlib.sha256()
        for source, target in self.pairs:
            digest.update(f"{source}\t{target}\n".encode())
        return digest.hexdigest()[:16]
