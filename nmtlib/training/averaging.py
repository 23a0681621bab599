"""Checkpoint averaging: the mean of a run's latest weights often translates better than any."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from nmtlib.models.base import TranslationModel, assign_variables, read_variables

Weights = dict[str, np.ndarray]


class Averager:
    def __init__(self, model: TranslationModel, epochs: int) -> None:
        self.variables, self.epochs = model.named_weights(), epochs
        self.recent: list[Weights] = []  # after each of the latest epochs, if there is to be a mean

    def mean(self) -> Weights:
        if not self.recent:
            return read_variables(self.variables)
        return {name: np.mean([w[name] for w in self.recent], axis=0) for name in self.variables}

    @contextmanager
    def ending_epoch(self) -> Iterator[None]:
        """Note the weights, and lend the model the mean. Training then goes on from its own."""
        if self.epochs == 1:
            yield
            return
        self.recent = [*self.recent, read_variables(self.variables)][-self.epochs :]
        assign_variables(self.variables, self.mean())
        yield
        assign_variables(self.variables, self.recent[-1])
