"""Sparse matrices are made in blocks of rows, a thread to a block, and joined here."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from semvec_fast._core import matrices
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import rows
from semvec_fast.text.array_writer import check_fits, run_all

Block = tuple[np.ndarray, np.ndarray, np.ndarray]  # int64 offsets from 0, int32 columns, values
Reweigh = Callable[[np.ndarray, np.ndarray, np.ndarray], None]  # changes a block's values
Result = TypeVar("Result")
_SLAB_BYTES = 1 << 25
_WIDE_TYPES = (np.int64, np.float64, np.float32)  # they hold any count


class Task(NamedTuple):
    """`read` gives the offsets of some rows, then their entries.

    If `is_open`, there is one row, which the next task continues.
    """

    read: Callable[[], tuple[Any, ...]]
    is_open: bool = False


class Shelf:
    """Copies arrays that must wait into large slabs, each freed with the last array on it.

    NumPy backs large arrays with huge pages. Left in small ones, results would spend a third of
    their time in page faults, and their memory would not return to the system. The first few
    do stay in small ones, which reuse the memory that earlier steps have freed.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._free = np.empty(0, np.uint8)
        self._n_bytes = 0

    def keep(self, array: np.ndarray) -> np.ndarray:
        self._n_bytes += array.nbytes
        if self._n_bytes < _SLAB_BYTES // 2:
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


@dataclass(slots=True)
class Layout:
    """What turns blocks of counts into the matrix."""

    n_columns: int
    dtype: Any
    binary: bool = False
    reweigh: Reweigh | None = None

    def wrap(self, block: Block) -> Any:
        offsets, columns, counts = block
        self._check(counts)
        values = np.ones(len(counts), self.dtype) if self.binary else counts.astype(self.dtype)
        if self.reweigh is not None:
            self.reweigh(offsets, columns, values)
        return matrices.build_csr(offsets, columns.copy(), values, self.n_columns, sparse_type())

    def join(self, blocks: Iterable[Block], n_rows: int, n_entries: int, workers: Workers) -> Any:
        """Each block is copied to its place as it arrives."""
        index_type = np.int64 if n_entries > matrices.INT32_MAX else np.int32
        indptr = np.zeros(n_rows + 1, index_type)
        indices, data = np.empty(n_entries, index_type), np.empty(n_entries, self.dtype)

        def place(block: Block, row: int, start: int) -> None:
            offsets, columns, values = block
            self._check(values)
            span = slice(start, start + len(columns))
            indptr[row + 1 : row + len(offsets)] = offsets[1:] + start
            indices[span], data[span] = columns, 1 if self.binary else values
            if self.reweigh is not None:
                self.reweigh(offsets, columns, data[span])

        def writes() -> Iterator[Callable[[], None]]:
            row = start = 0
            for block in blocks:
                yield partial(place, block, row, start)
                row, start = row + len(block[0]) - 1, start + len(block[1])

        run_all(writes(), workers)
        return matrices.build_csr(indptr, indices, data, self.n_columns, sparse_type())

    def _check(self, counts: np.ndarray) -> None:
        if self.dtype not in _WIDE_TYPES and not self.binary:
            check_fits(counts, self.dtype)


def run_tasks(
    work: Callable[..., Result], tasks: Iterator[Task], workers: Workers, progress: bool | None
) -> Iterator[list[Result]]:
    """`work` on what each task reads, in order. Results for pieces of one row share a list."""

    def run(task: Task) -> tuple[Result, int, bool]:
        arrays = task.read()
        return work(*arrays), len(arrays[0]) - 1, task.is_open

    head, results = list(islice(tasks, 2)), []
    with Progress(
        "Vectorizing", None, "documents", progress if head[1:] else bool(progress)
    ) as bar:
        for result, n_rows, is_open in workers.stream(run, chain(head, tasks)):
            results.append(result)
            if not is_open:
                bar.advance(n_rows)
                yield results
                results = []


def add_pieces(pieces: list[Block]) -> Block:
    """The sum of blocks of one row each. A lone block may have more."""
    if len(pieces) == 1:
        return pieces[0]
    _, columns, values = map(np.concatenate, zip(*pieces, strict=True))
    return rows.tally(np.array([0, len(columns)], np.int64), columns, values)


def make_matrix(
    tally: Callable[..., Block],
    tasks: Iterator[Task],
    n_threads: int,
    progress: bool | None,
    layout: Layout,
) -> Any:
    keep = Shelf().keep_block
    with Workers(n_threads) as workers:
        groups = run_tasks(lambda *read: keep(tally(*read)), tasks, workers, progress)
        blocks = list(map(add_pieces, groups))
        n_rows, n_entries = sum(len(b[0]) - 1 for b in blocks), sum(len(b[1]) for b in blocks)
        return layout.join(drain(blocks), n_rows, n_entries, workers)


def drain(items: list[Result]) -> Iterator[Result]:
    """Empties the list as it goes, so that each item is freed after its use."""
    items.reverse()
    while items:
        yield items.pop()


def sparse_type() -> type:
    """The one that scikit-learn is set to return."""
    sklearn = sys.modules.get("sklearn")
    is_array = sklearn is not None and sklearn.get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if is_array else sparse.csr_matrix
