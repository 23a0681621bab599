"""What a translator asks of an engine, and what it gets back."""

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
    def search(self, sources: list[Ids], search: Search) -> list[Found]:
        """The best translation of each source. They come sorted by length."""
