"""Rows of different lengths, kept as one flat array and the offsets at which rows start."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def flatten(
    rows: Sequence[Collection[int]], dtype: Any = np.int32
) -> tuple[np.ndarray, np.ndarray]:
    """The values and the offsets."""
    offsets = offsets_of(list(map(len, rows)))
    return np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]), offsets


def row_numbers(offsets: np.ndarray) -> np.ndarray:
    """The row of each value."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def take_rows(
    values: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values and the offsets of the given rows."""
    starts = offsets[rows]
    lengths = offsets[1:][rows] - starts
    taken = offsets_of(lengths)
    return values[(starts - taken[:-1]).repeat(lengths) + np.arange(taken[-1])], taken


def distinct_in_rows(
    values: np.ndarray, rows: np.ndarray, n_rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's distinct int32 values in order, how often each occurs, and the offsets."""
    keys = rows << 32 | values
    keys.sort()
    changes = np.ones(len(keys) + 1, bool)
    changes[1:-1] = keys[1:] != keys[:-1]
    edges = changes.nonzero()[0]
    keys = keys[edges[:-1]]
    return (
        keys.astype(np.int32),
        edges[1:] - edges[:-1],
        offsets_of(np.bincount(keys >> 32, None, n_rows)),
    )
