"""Runs a saved model in Keras: batched search, and attention for a given translation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from nmtlib import backend
from nmtlib.backend import Tensor, ops
from nmtlib.decoding import beam_search
from nmtlib.models import build_model
from nmtlib.models.base import State, Step, assign_variables
from nmtlib.numerics import length_limit
from nmtlib.tokenization import BOS, EOS, PAD
from nmtlib.translation.folder import Description
from nmtlib.translation.search import Found, Ids, Search, in_batches


class KerasEngine:
    batch_rows = 512

    def __init__(self, description: Description, weights: dict[str, np.ndarray]) -> None:
        # float32, so that a sentence's translation does not depend on the others in its batch.
        self.model = build_model(description.config.model, description.sizes)
        assign_variables(self.model.named_weights(), weights)
        self._searches: dict[tuple[int, float], Callable[..., Any]] = {}
        self._look = backend.compile_inference(self.model.look, self.model)

    def search(self, sources: list[Ids], search: Search) -> list[list[Found]]:
        run = self._compiled(search.beam, search.length_penalty)
        results = []
        batches = in_batches(sources, search.batch_size)
        # A step has many small operations, so a second batch fills the gaps between them.
        with ThreadPoolExecutor(2) as pool:
            bests = list(pool.map(lambda batch: run(_pad([[*s, EOS] for s in batch])), batches))
        for batch, best in zip(batches, bests, strict=True):
            for source, tokens, scores in zip(batch, best.tokens, best.scores, strict=False):
                most, beam = length_limit(len(source) + 1) - 1, [row[row > EOS] for row in tokens]
                results.append(
                    [
                        Found(ids.tolist(), score, len(ids) >= most)
                        for ids, score in zip(beam, scores.tolist(), strict=True)
                        if len(ids)  # else it is an empty place in the beam
                    ]
                )
        return results

    def start(self, source: Tensor, beam: int, longest: Tensor) -> tuple[Step, State]:
        return self.model.start(source, beam, longest)

    def _compiled(self, beam: int, length_penalty: float) -> Callable[..., Any]:
        def search(source: Tensor) -> Any:
            limits = length_limit(ops.sum(ops.cast(source != PAD, "int32"), axis=1))
            longest = length_limit(ops.shape(source)[1])
            step, state = self.start(source, beam, longest)
            return beam_search(step, state, limits, longest, beam, length_penalty)

        if (beam, length_penalty) not in self._searches:
            self._searches[beam, length_penalty] = backend.compile_inference(search, self.model)
        return self._searches[beam, length_penalty]

    def look(self, source: Ids, target: Ids) -> tuple[np.ndarray, np.ndarray]:
        """Logits (target, vocabulary) and attention (layers, heads, target, source).

        Both sides count their end tokens. An unmasked model adds its padding to the source.
        """
        logits, weights = self._look(_pad([[*source, EOS]]), _pad([[BOS, *target]]))
        written, read = len(target) + 1, len(source) + 1 if self.model.config.masking else None
        return logits[0, :written], weights[0, :, :, :written, :read]


def _pad(rows: list[Ids]) -> np.ndarray:
    height, width = len(rows), max(map(len, rows))
    if backend.COMPILES_EACH_SHAPE:  # round up to powers of two, to bound the compilations
        height, width = (1 << (size - 1).bit_length() for size in (height, max(16, width)))
    padded = np.full((height, width), PAD, np.int32)
    for number in range(height):
        row = rows[number % len(rows)]
        padded[number, : len(row)] = row
    return padded
