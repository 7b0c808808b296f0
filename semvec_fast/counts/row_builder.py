"""Runs the kernels that build sparse rows, and adds sparse matrices with them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros, running_total
from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import row_sums as kernel
from semvec_fast._kernels.primitives import LANES
from semvec_fast.counts.result_storage import BlockPool, RowBlock, Storage

WORK_PER_TASK = 1 << 19
ROW_OVERHEAD = 16
MOST_SORTED = 8 * LANES**2  # contexts of a row; more are added up in a dense array

# Given the first row, a Scratch and the arrays of a RowBlock; tells how many rows it filled.
Fill = Callable[..., int]


class RowBuilder:
    """`work` estimates the additions for each row."""

    def __init__(
        self,
        work: np.ndarray,
        n_columns: int,
        dtype: Any,
        binary: bool,
        storage: Storage,
        workers: Workers,
    ) -> None:
        self.n_columns, self.binary, self.workers = n_columns, binary, workers
        self.work_before = running_total(work.clip(max=1 << 26) + ROW_OVERHEAD)
        # The blocks that are under way fit an eighth of the budget.
        entries, n_threads = storage.budget / 8 / 12, workers.n_threads
        affordable = max(entries / (2 * n_threads + 1) - n_columns, n_columns, 1)
        size = int(min(max(WORK_PER_TASK, 2 * n_columns), self.work_before[-1] + 1, affordable))
        self.ranges = split_rows(self.work_before, size)
        self.ahead = min(2, entries / (size + n_columns) / n_threads)
        self.pool = BlockPool(dtype, size + n_columns + kernel.MARGIN)

    def blocks(
        self, fill: Fill, span: int = 0, report: Callable[[float], None] = lambda share: None
    ) -> Iterator[RowBlock]:
        """The rows in order. `report` is given each finished share of the work."""
        own = threading.local()

        def run(rows: tuple[int, int]) -> list[RowBlock]:
            if not hasattr(own, "scratch"):
                sizes = (self.n_columns, self.pool.dtype.itemsize, span, MOST_SORTED)
                own.scratch = kernel.Scratch(*sizes, aligned_zeros)
            (start, stop), built = rows, []
            while start < stop:
                block = self.pool.take(stop - start)
                built.append(block.first_rows(fill(start, own.scratch, *block)))
                if self.binary:
                    built[-1].values[:] = 1
                start += len(built[-1].lengths)
            return built

        tasks = self.workers.stream(run, self.ranges, ahead=self.ahead)
        for (start, stop), built in zip(self.ranges, tasks, strict=True):
            yield from built
            report((self.work_before[stop] - self.work_before[start]) / self.work_before[-1])


class Placed(NamedTuple):
    """A matrix, and where each of its rows and columns goes: to distinct places, or -1."""

    matrix: sparse.csr_matrix
    rows: np.ndarray
    columns: np.ndarray


def count_type(largest: float) -> Any:
    return np.int32 if largest <= INT32_MAX else np.int64


def add_matrices(
    terms: Sequence[Placed],
    shape: tuple[int, int],
    binary: bool,
    storage: Storage,
    workers: Workers,
) -> sparse.csr_matrix:
    """The sum of matrices of counts, in a type that holds it."""
    values = [term.matrix.data for term in terms]
    if any(part.dtype.kind == "f" for part in values):
        dtype = np.float64
    else:
        dtype = count_type(sum(int(part.max(initial=0)) for part in values))
    sources = [_as_source(term, shape[0], dtype) for term in terms]
    work = np.sum([stops - starts for starts, stops, *_ in sources], axis=0)

    def fill(start: int, *buffers: Any) -> int:
        rest = [(starts[start:], stops[start:], *arrays) for starts, stops, *arrays in sources]
        return kernel.add_rows(rest, *buffers)

    builder = RowBuilder(work, shape[1], dtype, binary, storage, workers)
    most_entries = int(np.minimum(work, shape[1]).sum())
    return storage.assemble(builder.blocks(fill), builder.pool, shape[1], most_entries, workers)


def _as_source(term: Placed, n_rows: int, dtype: Any) -> tuple[np.ndarray, ...]:
    matrix, kept = term.matrix, term.rows >= 0
    starts, stops = np.zeros((2, n_rows), np.int64)
    starts[term.rows[kept]] = matrix.indptr[:-1][kept]
    stops[term.rows[kept]] = matrix.indptr[1:][kept]
    values = np.ascontiguousarray(matrix.data, None if matrix.dtype == np.int32 else dtype)
    columns = np.ascontiguousarray(matrix.indices)
    return starts, stops, term.columns.astype(np.int32), columns, values
