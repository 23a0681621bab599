"""How much of a score, or of a difference, is the luck of the test set? (Koehn, 2004)"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nmtlib.errors import NmtError

RESAMPLES = 1000
Scorer = Callable[[np.ndarray], float]  # from summed sentence statistics to a corpus score


class Comparison(NamedTuple):
    difference: float
    interval: list[float]  # 95%
    p_value: float  # two-sided; never below 1 / (RESAMPLES + 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.difference:+.1f} (95%: {low:+.1f} to {high:+.1f}), p = {self.p_value:.3f}"


def _resampled_totals(statistics: np.ndarray) -> Iterator[np.ndarray]:
    """Totals of test sets drawn with replacement. The draws depend only on the set's size."""
    rng, size = np.random.default_rng(0), len(statistics)
    exact = statistics.astype(np.float64)  # for a fast product
    for _ in range(RESAMPLES):
        yield (np.bincount(rng.integers(size, size=size), minlength=size) @ exact).astype(np.int64)


def _middle_95(values: np.ndarray) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()


def bootstrap_interval(statistics: np.ndarray, scorer: Scorer) -> list[float]:
    """The 95% interval of a corpus score. statistics: (sentences, counts)."""
    return _middle_95(np.array([scorer(totals) for totals in _resampled_totals(statistics)]))


def paired_test(first: np.ndarray, second: np.ndarray, scorer: Scorer) -> Comparison:
    """`first` minus `second`, scored on the same resamples of the same sentences."""
    if first.shape != second.shape:
        raise NmtError("a paired test needs both systems' output for the same sentences")
    observed = scorer(first.sum(axis=0)) - scorer(second.sum(axis=0))
    pairs = zip(_resampled_totals(first), _resampled_totals(second), strict=True)
    differences = np.array([scorer(one) - scorer(other) for one, other in pairs])
    # Centred on zero, the resampled differences show what chance alone would give.
    as_large = np.abs(differences - differences.mean()) >= abs(observed)
    return Comparison(
        observed, _middle_95(differences), float(as_large.sum() + 1) / (RESAMPLES + 1)
    )
