"""Sparse rows and their weights, in plain NumPy."""

from itertools import pairwise

import numpy as np


def tally(
    offsets: np.ndarray,
    columns: np.ndarray,
    amounts: np.ndarray | None = None,
    renumbering: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's distinct columns in order, with the sum of their amounts."""
    row = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    span = slice(offsets[0], offsets[-1])
    columns = columns[span] if renumbering is None else renumbering[columns[span]]
    amounts = np.ones(len(row), np.int32) if amounts is None else amounts[span]
    kept = columns >= 0
    cells, cell = np.unique(row[kept] << 31 | columns[kept], return_inverse=True)
    sums = np.bincount(cell, amounts[kept]).astype(amounts.dtype)
    return np.searchsorted(cells >> 31, np.arange(len(offsets))), cells & (2**31 - 1), sums


def weigh(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    idf: np.ndarray | None,
    sublinear: bool,
    saturation: tuple[float, float, float] | None,
    norm: int,
) -> None:
    """Turns term frequencies into weights, in place."""
    for start, stop in pairwise(offsets):
        tf = values[start:stop]
        if saturation is not None:
            k1, b, average_length = saturation
            tf[:] = tf * (k1 + 1) / (tf + k1 * (1 - b + b * tf.sum() / average_length))
        elif sublinear:
            tf[:] = 1 + np.log(tf)
        if idf is not None:
            tf *= idf[columns[start:stop]]
        if norm and tf.any():
            tf /= np.linalg.norm(tf, norm)
