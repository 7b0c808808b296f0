"""Runs the kernels that build sparse rows, and adds sparse matrices with them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import cooccurrence as kernel
from semvec_fast.counts.result_storage import BlockPool, RowBlock, Storage

WORK_PER_TASK = 1 << 20
ROW_OVERHEAD = 16

# Given the first row, a Scratch and the arrays of a RowBlock; tells how many rows it filled.
Fill = Callable[..., int]


@dataclass
class RowBuilder:
    n_columns: int
    dtype: Any
    binary: bool
    storage: Storage
    workers: Workers

    def build(
        self,
        fill: Fill,
        work: np.ndarray,
        most_entries: int,
        span: int = 0,
        report: Callable[[float], None] = lambda share: None,
    ) -> sparse.csr_matrix:
        """`work` estimates the additions for each row; `report` is given each finished share."""
        offsets = np.concatenate([[0], np.cumsum(work.clip(max=1 << 26) + ROW_OVERHEAD)])
        size, ahead = self._plan(int(offsets[-1]))
        ranges = split_rows(offsets, size)
        room = size + self.n_columns + kernel.MARGIN
        pool, own = BlockPool(self.dtype), threading.local()

        def run(rows: tuple[int, int]) -> list[RowBlock]:
            if not hasattr(own, "scratch"):
                own.scratch = kernel.Scratch(self.n_columns, np.dtype(self.dtype).itemsize, span)
            (start, stop), built = rows, []
            while start < stop:
                block = pool.take(stop - start, room)
                built.append(block.first_rows(fill(start, own.scratch, *block)))
                if self.binary:
                    built[-1].values[:] = 1
                start += len(built[-1].lengths)
            return built

        def blocks() -> Iterator[RowBlock]:
            tasks = self.workers.stream(run, ranges, ahead=ahead)
            for (start, stop), built in zip(ranges, tasks, strict=True):
                yield from built
                report((offsets[stop] - offsets[start]) / offsets[-1])

        return self.storage.assemble(blocks(), pool, self.n_columns, most_entries, self.workers)

    def _plan(self, work: int) -> tuple[int, float]:
        """The work per task, and the tasks per thread, whose blocks fit an eighth of the budget."""
        entries, n_threads = self.storage.budget / 8 / 12, self.workers.n_threads
        affordable = max(entries / (2 * n_threads + 1) - self.n_columns, self.n_columns, 1)
        size = int(min(max(WORK_PER_TASK, 2 * self.n_columns), work + 1, affordable))
        return size, min(2, entries / (size + self.n_columns) / n_threads)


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

    builder = RowBuilder(shape[1], dtype, binary, storage, workers)
    return builder.build(fill, work, int(np.minimum(work, shape[1]).sum()))


def _as_source(term: Placed, n_rows: int, dtype: Any) -> tuple[np.ndarray, ...]:
    matrix, kept = term.matrix, term.rows >= 0
    starts, stops = np.zeros((2, n_rows), np.int64)
    starts[term.rows[kept]] = matrix.indptr[:-1][kept]
    stops[term.rows[kept]] = matrix.indptr[1:][kept]
    values = np.ascontiguousarray(matrix.data, None if matrix.dtype == np.int32 else dtype)
    columns = np.ascontiguousarray(matrix.indices)
    return starts, stops, term.columns.astype(np.int32), columns, values
