"""What a translator asks of an engine, and what it gets back."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

Ids = Sequence[int]  # a sentence, without start or end tokens


class Search(NamedTuple):
    beam: int
    length_penalty: float
    batch_size: int  # in sentences


class Found(NamedTuple):
    ids: Ids
    score: float
    truncated: bool  # it ran into the length limit


class Engine(Protocol):
    batch_rows: int  # sentences times beam width, at which it is quickest

    def search(self, sources: list[Ids], search: Search) -> list[list[Found]]:
        """Up to `beam` translations of each source, best first. Sources come sorted by length."""


def in_batches[Item](sources: list[Item], batch_size: int, workers: int = 1) -> list[list[Item]]:
    """Batches of at most `batch_size`, and enough of them that each worker has one."""
    size = min(batch_size, math.ceil(len(sources) / workers))
    return [sources[start : start + size] for start in range(0, len(sources), size)]
