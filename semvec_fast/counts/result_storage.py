"""Large results, kept in memory or in temporary files according to a budget."""

import errno
import math
import mmap
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from semvec_fast._core import matrices
from semvec_fast._core.checks import check_memory, check_real, memory_limit
from semvec_fast._core.files import PathLike
from semvec_fast._core.threads import Workers
from semvec_fast.text.array_writer import ArrayWriter

SMALLER = "use a smaller window or a higher min_count"
SPILL = f"{SMALLER}, or set memory_budget to build it on disk"


class RowBlock(NamedTuple):
    """Consecutive rows of a sparse matrix."""

    lengths: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def first_rows(self, n_rows: int) -> "RowBlock":
        size = self.lengths[:n_rows].sum()
        return RowBlock(self.lengths[:n_rows], self.columns[:size], self.values[:size])


class BlockPool:
    """Uses the memory of blocks again: clearing fresh pages costs as much as filling them."""

    def __init__(self, dtype: Any, capacity: int) -> None:
        self.dtype, self.capacity = np.dtype(dtype), capacity
        self._free: list[tuple[Any, Any]] = []

    def take(self, n_rows: int) -> RowBlock:
        lengths, size = np.empty(n_rows, np.int64), self.capacity
        with suppress(IndexError):
            return RowBlock(lengths, *self._free.pop())
        return RowBlock(lengths, np.empty(size, np.int32), np.empty(size, self.dtype))

    def give_back(self, block: RowBlock) -> None:
        self._free.append((block.columns.base, block.values.base))

    def clear(self) -> None:
        self._free.clear()


@dataclass(frozen=True)
class Storage:
    """A result may take half of `budget` bytes in memory; a larger one goes into `folder`."""

    budget: float = math.inf
    folder: PathLike | None = None
    always_on_disk: bool = False
    dtype: Any = None  # of the result's values, if not that in which they are computed

    @classmethod
    def checked(cls, memory_budget: Any, folder: Any) -> Self:
        if folder is not None and not Path(folder).is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "folder must be an existing folder", folder)
        if memory_budget is None:
            return cls(math.inf, folder)
        return cls(check_real("memory_budget", memory_budget, above=0), folder)

    def for_parts(self) -> "Storage":
        """For intermediate results, which get no share of a budget."""
        return replace(self, always_on_disk=self.budget < math.inf, dtype=None)

    def fits(self, n_bytes: float) -> bool:
        return n_bytes <= self.budget / 2 and not self.always_on_disk

    def check_room(self, n_bytes: float, purpose: str) -> None:
        if self.fits(n_bytes):
            check_memory(n_bytes, purpose, SPILL)
            return
        if n_bytes > (free := shutil.disk_usage(self._folder).free):
            raise OSError(
                errno.ENOSPC,
                f"{purpose} would need {n_bytes / 1e9:,.1f} GB, and {self._folder} has "
                f"{free / 1e9:,.1f} GB free; {SMALLER}, or name another folder",
            )

    def assemble(
        self,
        blocks: Iterable[RowBlock],
        pool: BlockPool,
        n_columns: int,
        most_entries: int,
        workers: Workers,
        edit: Callable[[np.ndarray, np.ndarray, np.ndarray], None] | None = None,
    ) -> sparse.csr_matrix:
        """Stacks blocks as they arrive, so that no more than a few are held at once.

        `edit` may then change the offsets, columns and values in place.
        """
        dtype = np.dtype(self.dtype or pool.dtype)
        entry_bytes, lengths = 4 + dtype.itemsize, [np.zeros(1, np.int64)]

        def noted() -> Iterator[RowBlock]:
            for block in blocks:
                lengths.append(block.lengths)
                yield block

        if self.fits(most_entries * entry_bytes):
            capacity = most_entries
            if capacity > 1 << 23:  # looking the limit up outlasts a small job
                capacity = int(min(capacity, memory_limit() / entry_bytes))
            columns, values = _join_in_memory(noted(), pool, dtype, capacity, workers)
        else:
            columns, values = self._join_on_disk(noted(), pool, dtype)
        pool.clear()
        if is_mapped(values) and self.fits(len(values) * entry_bytes):
            columns, values = np.array(columns), np.array(values)
        offsets = np.concatenate(lengths).cumsum()
        if edit is not None:
            edit(offsets, columns, values)
        if is_mapped(columns) and len(columns) > matrices.INT32_MAX:
            columns = self._widen(columns)
        return matrices.build_csr(offsets, columns, values, n_columns)

    def _join_on_disk(
        self, blocks: Iterable[RowBlock], pool: BlockPool, dtype: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        columns, values = ArrayWriter(np.int32, self._folder), ArrayWriter(dtype, self._folder)
        for block in blocks:
            columns.write(block.columns)
            values.write(block.values)
            pool.give_back(block)
        return columns.finish(), values.finish()

    def _widen(self, columns: np.ndarray) -> np.ndarray:
        """SciPy needs 64-bit columns beside 64-bit offsets."""
        wide = ArrayWriter(np.int64, self._folder)
        for start in range(0, len(columns), 1 << 20):
            wide.write(columns[start : start + (1 << 20)])
        return wide.finish()

    @property
    def _folder(self) -> PathLike:
        return self.folder or tempfile.gettempdir()


def is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


def _join_in_memory(
    blocks: Iterable[RowBlock], pool: BlockPool, dtype: Any, capacity: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Reserves `capacity`, of which only the pages that are written take memory."""
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, dtype)
    size = 0

    def placed() -> Iterator[tuple[slice, RowBlock]]:
        nonlocal size
        for block in blocks:
            start, size = size, size + len(block.columns)
            if size > capacity:
                raise MemoryError(f"the matrix has over {capacity:,} entries; {SPILL}")
            yield slice(start, size), block

    def copy(task: tuple[slice, RowBlock]) -> None:
        place, block = task
        columns[place], values[place] = block.columns, block.values
        pool.give_back(block)

    for _ in workers.stream(copy, placed()):
        pass
    columns.resize(size, refcheck=False)
    values.resize(size, refcheck=False)
    return columns, values
