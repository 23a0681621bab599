"""Several pairs to a row, so that all batches have one shape and next to no padding."""

import numpy as np

NARROWEST_ROW = 48  # narrower rows fill badly; wider ones make attention dearer


def row_widths(lengths: np.ndarray) -> np.ndarray:
    """Source and target positions: room for the longest pair, in the corpus's own proportion."""
    shares = lengths.mean(axis=0) / lengths.mean(axis=0).max()
    return np.ceil(shares * max(NARROWEST_ROW, *(lengths.max(axis=0) / shares))).astype(int)


def pack(lengths: np.ndarray, widths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The row of each pair. lengths: (pairs, 2); widths: (2,).

    Pairs are dealt like cards, longest first, each round to the rows with the most room.
    Those that fit nowhere are dealt again, to new rows.
    """
    row_of, first_row = np.full(len(lengths), -1), 0
    waiting = rng.permutation(len(lengths))
    waiting = waiting[np.argsort(-(lengths[waiting] / widths).max(axis=1), kind="stable")]
    while len(waiting):
        rows = int(np.ceil(lengths[waiting].sum(axis=0) / widths).max())
        free = np.tile(widths, (rows, 1))
        for start in range(0, len(waiting), hand := max(1, rows // 8)):
            pairs = waiting[start : start + hand]
            offered = np.argsort(-(free / widths).min(axis=1), kind="stable")[: len(pairs)]
            # A row with more room left for sources gets a pair with more of a source.
            offered = offered[np.argsort(np.diff(free[offered] / widths)[:, 0], kind="stable")]
            pairs = pairs[np.argsort(np.diff(lengths[pairs] / widths)[:, 0], kind="stable")]
            fits = (lengths[pairs] <= free[offered]).all(axis=1)
            free[offered[fits]] -= lengths[pairs[fits]]
            row_of[pairs[fits]] = first_row + offered[fits]
        waiting, first_row = waiting[row_of[waiting] < 0], first_row + rows
    return np.unique(row_of, return_inverse=True)[1]
