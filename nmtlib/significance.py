"""How much of a difference is the luck of the test set (Koehn, 2004), or of the seed?"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nmtlib.errors import NmtError

RESAMPLES = 1000
Scorer = Callable[[np.ndarray], float]  # from summed sentence statistics to a corpus score


class Comparison(NamedTuple):
    difference: float
    interval: list[float]  # 95%
    p_value: float  # two-sided; never below 1 / (RESAMPLES + 1)

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.interval[0] * self.interval[1] > 0

    def with_interval(self, digits: int = 1) -> str:
        difference, low, high = (f"{x:+.{digits}f}" for x in (self.difference, *self.interval))
        return f"{difference} (95%: {low} to {high})"

    def __str__(self) -> str:
        return f"{self.with_interval()}, p = {self.p_value:.3f}"


def _resampled_totals(statistics: np.ndarray) -> Iterator[np.ndarray]:
    """Totals of test sets drawn with replacement. The draws depend only on the set's size."""
    rng, size = np.random.default_rng(0), len(statistics)
    exact = statistics.astype(np.float64)  # for a fast product
    for _ in range(RESAMPLES):
        yield (np.bincount(rng.integers(size, size=size), minlength=size) @ exact).astype(np.int64)


def _middle_95(values: np.ndarray) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()


def _resampled_scores(statistics: np.ndarray, scorer: Scorer) -> np.ndarray:
    return np.array([scorer(totals) for totals in _resampled_totals(statistics)])


def _comparison(observed: float, differences: np.ndarray) -> Comparison:
    # Centred on zero, the drawn differences show what chance alone would give.
    as_large = np.abs(differences - differences.mean()) >= abs(observed)
    p_value = (RESAMPLES * as_large.mean() + 1) / (RESAMPLES + 1)
    return Comparison(observed, _middle_95(differences), float(p_value))


def _check_same_sentences(*runs: np.ndarray) -> None:
    if len({run.shape for run in runs}) > 1:
        raise NmtError("a paired test needs both systems' output for the same sentences")


def bootstrap_interval(statistics: np.ndarray, scorer: Scorer) -> list[float]:
    """The 95% interval of a corpus score. statistics: (sentences, counts)."""
    return _middle_95(_resampled_scores(statistics, scorer))


def paired_test(first: np.ndarray, second: np.ndarray, scorer: Scorer) -> Comparison:
    """`first` minus `second`, scored on the same resamples of the same sentences."""
    _check_same_sentences(first, second)
    observed = scorer(first.sum(axis=0)) - scorer(second.sum(axis=0))
    differences = _resampled_scores(first, scorer) - _resampled_scores(second, scorer)
    return _comparison(observed, differences)


def _luck_of_seeds(first: Sequence[float], second: Sequence[float]) -> np.ndarray:
    """Draws of the error in a difference of two means: Student's t, with a pooled variance."""
    freedom = len(first) + len(second) - 2
    if not freedom:
        raise NmtError("one run of each says nothing about the luck of the seed")
    variance = sum(len(runs) * np.var(runs) for runs in (first, second)) / freedom
    error = np.sqrt(variance * (1 / len(first) + 1 / len(second)))
    return error * np.random.default_rng(0).standard_t(freedom, 100 * RESAMPLES)


def seed_test(first: Sequence[float], second: Sequence[float]) -> Comparison:
    """The mean of one figure over `first`'s seeds, minus its mean over `second`'s."""
    observed = float(np.mean(first) - np.mean(second))
    return _comparison(observed, observed + _luck_of_seeds(first, second))


def paired_seed_test(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray], scorer: Scorer
) -> Comparison:
    """`paired_test` on the means over several seeds, widened by the luck of those seeds.

    It errs on the wide side, as some of a seed's luck is already in the resampled sentences.
    """
    _check_same_sentences(*first, *second)
    scores = [[scorer(run.sum(axis=0)) for run in runs] for runs in (first, second)]
    one, other = (
        np.mean([_resampled_scores(run, scorer) for run in runs], 0) for runs in (first, second)
    )
    luck = _luck_of_seeds(*scores)
    observed = float(np.mean(scores[0]) - np.mean(scores[1]))
    return _comparison(observed, np.resize(one - other, len(luck)) + luck)
