"""Words that arrive once the vocabulary is full wait on disk, until their counts are bounded."""

import tempfile
from collections.abc import Iterator

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._kernels import terms
from semvec_fast._kernels.spans import from_buffer
from semvec_fast._kernels.table import Table
from semvec_fast.text.array_writer import ArrayWriter

MAX_COUNTERS = 1 << 29  # of one byte each
_SHIFTS = np.array([[0], [15], [30]], np.uint64)
_Words = tuple[np.ndarray, np.ndarray]  # their text, and their offsets in it


class Overflow:
    def __init__(self, folder: PathLike | None) -> None:
        kinds = (np.int64, np.int32, np.uint8, np.int64)
        self._writers = [ArrayWriter(kind, folder or tempfile.gettempdir()) for kind in kinds]
        self._bounds = [[0] * len(kinds)]

    def put(self, *arrays: np.ndarray) -> None:
        """Takes positions, numbers and `_Words`: the token at positions[i] is word numbers[i]."""
        for writer, values in zip(self._writers, arrays, strict=True):
            writer.write(values)
        self._bounds.append([writer.size for writer in self._writers])

    def settle(self, ids: np.ndarray, table: Table, min_count: int) -> None:
        """Adds the words that may reach `min_count`. Tokens of the rest get the id after the last.

        A word adds to three counters, which others may share: the least is never below its count.
        """
        counters = np.zeros(min(8 * self._writers[-1].size + 1, MAX_COUNTERS), np.uint8)

        def cells(words: _Words) -> np.ndarray:
            return (table.digests(from_buffer(*words)) >> _SHIFTS) % len(counters)

        for _, numbers, words in self._records():
            touched, counts = np.unique(cells(words)[:, numbers], return_counts=True)
            counters[touched] = np.minimum(counters[touched] + counts, 255)
        for _, _, words in self._records():
            likely = counters[cells(words)].min(axis=0) >= min(min_count, 255)
            table.add(from_buffer(*terms.take(*words, np.flatnonzero(likely))))
        for positions, numbers, words in self._records():
            found = table.find(from_buffer(*words))
            ids[positions] = np.where(found < 0, table.n_words, found)[numbers]

    def _records(self) -> Iterator[tuple[np.ndarray, np.ndarray, _Words]]:
        arrays = [writer.finish() for writer in self._writers]
        for starts, stops in zip(self._bounds, self._bounds[1:], strict=False):
            positions, numbers, text, offsets = (
                array[a:b] for array, a, b in zip(arrays, starts, stops, strict=True)
            )
            yield positions, numbers, (text, offsets)
