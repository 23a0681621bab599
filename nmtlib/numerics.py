"""Numbers that Keras and CTranslate2 must agree on, in order to give the same translations."""

from functools import cache
from typing import Any

import numpy as np

from nmtlib.config import MAX_TOKENS

NORM_EPSILON = 1e-6


def length_limit(source_length: Any) -> Any:
    """The most tokens in a translation, by the length of its source; both count the end token."""
    return 3 * source_length + 8


@cache
def position_table(width: int) -> np.ndarray:
    """(positions, width): sines, then cosines, of wavelengths from 6 to 60,000 tokens."""
    rates = 10_000 ** -np.linspace(0, 1, width // 2)
    angles = np.arange(4 * MAX_TOKENS + 1)[:, None] * rates
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1, dtype=np.float32)
