"""Sparse matrices are made in blocks of rows, a thread to a block, and joined here."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.threads import Workers

Block = tuple[np.ndarray, np.ndarray, np.ndarray]  # int64 offsets from 0, int32 columns, values
Reweigh = Callable[[np.ndarray, np.ndarray, np.ndarray], None]  # changes a block's values
_SLAB_BYTES = 1 << 25


class Shelf:
    """Copies arrays that must wait into large slabs, each freed with the last array on it.

    NumPy backs large arrays with huge pages. Left in small ones, results would spend a third of
    their time in page faults, and their memory would not return to the system.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free = np.empty(0, np.uint8)

    def keep(self, array: np.ndarray) -> np.ndarray:
        if array.nbytes < 1 << 14:
            return array.copy()
        with self._lock:
            if array.nbytes > len(self._free):
                self._free = np.empty(max(_SLAB_BYTES, array.nbytes), np.uint8)
            place = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
            self._free = self._free[(array.nbytes + 63) & -64 :]
        place[:] = array
        return place

    def keep_block(self, block: Block) -> Block:
        return block[0], self.keep(block[1]), self.keep(block[2])


def join_blocks(
    blocks: list[Block],
    n_columns: int,
    dtype: Any,
    workers: Workers | None = None,
    binary: bool = False,
    reweigh: Reweigh | None = None,
) -> Any:
    """One CSR matrix. Blocks are taken out of the list, so that each is freed once it is copied."""
    if len(blocks) == 1 and len(blocks[0][1]) <= INT32_MAX:
        offsets, columns, values = blocks.pop()
        values = np.ones(len(values), dtype) if binary else values.astype(dtype)
        if reweigh is not None:
            reweigh(offsets, columns, values)
        return wrap_csr(offsets.astype(np.int32), columns.copy(), values, n_columns)
    first_rows = [0, *accumulate(len(block[0]) - 1 for block in blocks)]
    starts = [0, *accumulate(len(block[1]) for block in blocks)]
    index_type = np.int64 if starts[-1] > INT32_MAX else np.int32
    indptr = np.zeros(first_rows[-1] + 1, index_type)
    indices, data = np.empty(starts[-1], index_type), np.empty(starts[-1], dtype)
    remaining = dict(enumerate(blocks))
    blocks.clear()

    def place(number: int) -> None:
        offsets, columns, values = remaining.pop(number)
        span = slice(starts[number], starts[number + 1])
        indptr[first_rows[number] + 1 : first_rows[number + 1] + 1] = offsets[1:] + span.start
        indices[span], data[span] = columns, 1 if binary else values
        if reweigh is not None:
            reweigh(offsets, columns, data[span])

    (workers or Workers(1)).map(place, range(len(remaining)))
    return wrap_csr(indptr, indices, data, n_columns)


def wrap_csr(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, n_columns: int) -> Any:
    """Rows with sorted, distinct columns, in the sparse type that scikit-learn is set to return.

    SciPy's constructor would take longer than vectorizing a short document does.
    """
    sklearn = sys.modules.get("sklearn")
    template = _template(sklearn and sklearn.get_config().get("sparse_interface"))
    matrix = object.__new__(type(template))
    shape = (len(indptr) - 1, n_columns)
    matrix.__dict__ = template.__dict__.copy()
    matrix._shape, matrix.indptr, matrix.indices, matrix.data = shape, indptr, indices, data
    return matrix


@cache
def _template(interface: str | None) -> Any:
    matrix = (sparse.csr_array if interface == "sparray" else sparse.csr_matrix)((1, 1))
    matrix.has_canonical_format = True
    return matrix
