"""Large results, kept in memory or in temporary files according to a budget."""

import errno
import math
import mmap
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from semvec_fast._core import matrices
from semvec_fast._core.checks import check_memory, check_real, memory_limit
from semvec_fast._core.files import PathLike
from semvec_fast._core.threads import Workers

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

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self._free: list[tuple[Any, Any]] = []

    def take(self, n_rows: int, n_entries: int) -> RowBlock:
        lengths = np.empty(n_rows, np.int64)
        with suppress(IndexError):
            columns, values = self._free.pop()
            if len(columns) >= n_entries:
                return RowBlock(lengths, columns, values)
        return RowBlock(lengths, np.empty(n_entries, np.int32), np.empty(n_entries, self.dtype))

    def give_back(self, block: RowBlock) -> None:
        self._free.append((block.columns.base, block.values.base))


@dataclass(frozen=True)
class Storage:
    """A result may take half of `budget` bytes in memory; a larger one goes into `folder`."""

    budget: float = math.inf
    folder: PathLike | None = None
    always_on_disk: bool = False

    @classmethod
    def checked(cls, memory_budget: Any, folder: Any) -> Self:
        if folder is not None and not Path(folder).is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "folder must be an existing folder", folder)
        if memory_budget is None:
            return cls(math.inf, folder)
        return cls(check_real("memory_budget", memory_budget, above=0), folder)

    def on_disk(self) -> "Storage":
        """For intermediate results, which get no share of a budget."""
        return replace(self, always_on_disk=self.budget < math.inf)

    def fits(self, n_bytes: float) -> bool:
        return n_bytes <= self.budget / 2 and not self.always_on_disk

    def check_room(self, n_bytes: float, purpose: str) -> None:
        if self.fits(n_bytes):
            check_memory(n_bytes, purpose, SPILL)
            return
        folder = self.folder or tempfile.gettempdir()
        if n_bytes > (free := shutil.disk_usage(folder).free):
            raise OSError(
                errno.ENOSPC,
                f"{purpose} would need {n_bytes / 1e9:,.1f} GB, and {folder} has "
                f"{free / 1e9:,.1f} GB free; {SMALLER}, or name another folder",
            )

    def temporary_file(self) -> IO[bytes]:
        """It has no name, so its space is freed with its last map, even if the process dies."""
        return tempfile.TemporaryFile(dir=self.folder)

    def assemble(
        self,
        blocks: Iterable[RowBlock],
        pool: BlockPool,
        n_columns: int,
        most_entries: int,
        workers: Workers,
    ) -> sparse.csr_matrix:
        """Stacks blocks as they arrive, so that no more than a few are held at once."""
        entry_bytes = 4 + pool.dtype.itemsize
        lengths = [np.zeros(1, np.int64)]

        def noted() -> Iterator[RowBlock]:
            for block in blocks:
                lengths.append(block.lengths)
                yield block

        if self.fits(most_entries * entry_bytes):
            capacity = int(min(most_entries, memory_limit() / entry_bytes))
            columns, values = _join_in_memory(noted(), pool, capacity, workers)
        else:
            columns, values = self._join_on_disk(noted(), pool)
            if self.fits(len(values) * entry_bytes):
                columns, values = np.array(columns), np.array(values)
        return matrices.build_csr(np.concatenate(lengths).cumsum(), columns, values, n_columns)

    def _join_on_disk(
        self, blocks: Iterable[RowBlock], pool: BlockPool
    ) -> tuple[np.ndarray, np.ndarray]:
        with ExitStack() as stack:
            narrow, wide, numbers = (stack.enter_context(self.temporary_file()) for _ in range(3))
            for block in blocks:
                narrow.write(block.columns.data)
                numbers.write(block.values.data)
                pool.give_back(block)
            columns = map_file(narrow, np.int32)
            if len(columns) > matrices.INT32_MAX:  # SciPy then needs 64-bit columns too
                for start in range(0, len(columns), 1 << 20):
                    wide.write(columns[start : start + (1 << 20)].astype(np.int64).data)
                columns = map_file(wide, np.int64)
            return columns, map_file(numbers, pool.dtype)


def map_file(file: IO[bytes], dtype: Any) -> np.ndarray:
    file.flush()
    return np.memmap(file, dtype, "r") if file.tell() else np.empty(0, dtype)


def is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


def _join_in_memory(
    blocks: Iterable[RowBlock], pool: BlockPool, capacity: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Reserves `capacity`, of which only the pages that are written take memory."""
    columns, values = np.empty(capacity, np.int32), np.empty(capacity, pool.dtype)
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
