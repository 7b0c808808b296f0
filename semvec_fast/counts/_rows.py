"""Runs the kernels that build sparse rows, and adds sparse matrices with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import cooccurrence as kernel
from semvec_fast.counts._storage import RowBlock, Storage

WORK_PER_TASK = 1 << 20

# Given a range of rows, a Scratch and the sums, then lengths, columns and values to fill.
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
        offsets = np.concatenate([[0], np.cumsum(work + 16)])
        size = min(max(WORK_PER_TASK, 2 * self.n_columns), int(offsets[-1]) + 1)
        # Blocks get a quarter of the budget: half while being built, half while being copied.
        entries, n_threads = self.storage.budget / 8 / 12, self.workers.n_threads
        size = int(
            min(size, max(entries / (2 * n_threads + 1) - self.n_columns, self.n_columns, 1))
        )
        ahead = min(2, entries / (size + self.n_columns) / n_threads)
        ranges = split_rows(offsets, size)

        def blocks() -> Iterator[RowBlock]:
            tasks = self.workers.stream(
                lambda rows: self._run(fill, *rows, size, span), ranges, ahead=ahead
            )
            for (start, stop), built in zip(ranges, tasks, strict=True):
                yield from built
                report((offsets[stop] - offsets[start]) / offsets[-1])

        return self.storage.assemble(
            blocks(), self.n_columns, self.dtype, most_entries, self.workers
        )

    def _run(self, fill: Fill, start: int, stop: int, size: int, span: int) -> list[RowBlock]:
        scratch = kernel.Scratch(self.n_columns, span)
        sums = np.zeros(self.n_columns + kernel.SPARE_COLUMNS, self.dtype)
        room = size + self.n_columns + kernel.MARGIN
        blocks = []
        while start < stop:
            lengths = np.empty(stop - start, np.int64)
            columns, values = np.empty(room, np.int32), np.empty(room, self.dtype)
            n_rows = fill(start, stop, scratch, sums, lengths, columns, values)
            n = lengths[:n_rows].sum()
            if self.binary:
                values[:n] = 1
            blocks.append(RowBlock(lengths[:n_rows], columns[:n], values[:n]))
            start += n_rows
        return blocks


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

    def fill(start: int, stop: int, *buffers: Any) -> int:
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
