"""Rows of different lengths, kept as one flat array and the offsets at which rows start."""

from collections.abc import Sequence

import numpy as np


def offsets_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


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
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's distinct int32 values in order, and the offsets."""
    keys = rows << 32 | values
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys.astype(np.int32), offsets_of(np.bincount(keys >> 32, None, n_rows))


def neighbours(
    words: np.ndarray, spans: np.ndarray, distances: Sequence[int], outside: int
) -> np.ndarray:
    """The words around each of `Encoded.spans`: -1 is the one before, and 1 the next."""
    steps = np.array(distances)
    places = np.where(steps < 0, spans[:, 1:2], spans[:, 2:3] - 1) + steps
    inside = (places >= spans[:, :1]) & (places < spans[:, 3:])
    found = np.full(places.shape, outside, np.int32)
    found[inside] = words[places[inside]]
    return found
