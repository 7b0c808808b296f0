"""Exact nearest rows by cosine, in bounded memory. Ties go to the earlier row."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import inf, isqrt
from typing import Any

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, running_total
from semvec_fast._core.checks import check_memory, memory_limit
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import nearest

_QUERIES_PER_TASK = 1024
_QUESTIONS_PER_TASK = 4096
_VISITS_PER_TASK = 2**22  # of a sparse matrix's entries
_MOST_WORK = 2**32  # multiplications in a task: about a tenth of a second
_THREAD_WORK = 2**24  # starting a thread, a few times over
_READING_WORK = 16  # fetching a value from memory takes as long as this many multiplications
_SKETCH_WORK = 3  # likewise for a value's code
_SCANS_BEFORE_SKETCH = 6  # together they take as long as making it
_LEAST_SKETCHED = 2**16  # values
_SKETCHED_PER_TASK = 2**21

_Csr = tuple[np.ndarray, np.ndarray, np.ndarray]  # as csr_parts gives them
# Takes a part of the matrix, its sketch or None, the number of its first row, and k; gives keys.
_Search = Callable[[np.ndarray, np.ndarray | None, int, int], np.ndarray]
Found = tuple[np.ndarray, np.ndarray]  # for each query, row numbers and their scores, best first


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Float32 vectors of length 1 along the last axis. Zero vectors stay zero."""
    flat = np.ascontiguousarray(rows, np.float32).reshape(-1, rows.shape[-1])
    return nearest.unit_rows(flat).reshape(rows.shape)


class RowSearch:
    """Searches a float32 matrix that never changes, or its sorted rows `within`.

    One query takes as long as reading the matrix does. So after a few of them an 8-bit sketch is
    made, a quarter of the size, which rules out most rows and leaves the answers as they were.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = np.asarray(matrix)  # np.memmap is slow to index
        self._sketch: np.ndarray | None = None
        self._n_scanned: float = 0  # rows

    def nearest(
        self, queries: np.ndarray, k: int, n_threads: int, within: np.ndarray | None = None
    ) -> Found:
        """By cosine with float32 `queries`."""
        searches = [
            partial(nearest.best_keys, queries[start : start + _QUERIES_PER_TASK], None, False)
            for start in range(0, len(queries), _QUERIES_PER_TASK)
        ]
        matrix, within = self._narrowed(within)
        work, sketch = min(len(queries), _QUERIES_PER_TASK) + _READING_WORK, None
        if len(queries) == 1 and within is None:
            sketch = self._sketch_if_due(len(matrix), n_threads)
        work = (work if sketch is None else _SKETCH_WORK) * matrix.shape[1]
        keys = _best_keys(matrix, sketch, within, searches, len(queries), work, k, n_threads)
        return nearest.split_keys(keys, 1)

    def analogies(
        self,
        questions: np.ndarray,
        multiply: bool,
        k: int,
        n_threads: int,
        within: np.ndarray | None = None,
    ) -> Found:
        """For each three row numbers a, b, c, by 3CosAdd or 3CosMul.

        Questions share their words, so cosines are found once for each distinct word.
        """
        searches: list[_Search] = []
        work = 0
        for start in range(0, len(questions), _QUESTIONS_PER_TASK):
            asked = questions[start : start + _QUESTIONS_PER_TASK]
            words = np.array(sorted(set(asked.ravel().tolist())))
            local = words.searchsorted(asked).astype(np.int32)
            searches.append(partial(self._answer, words, local, multiply))
            work = max(work, (len(words) + _READING_WORK) * self.matrix.shape[1] + 8 * len(asked))
        matrix, within = self._narrowed(within)
        keys = _best_keys(matrix, None, within, searches, len(questions), work, k, n_threads)
        return nearest.split_keys(keys, np.inf)

    def _answer(self, words: np.ndarray, *arguments: Any) -> np.ndarray:
        return nearest.best_keys(self.matrix[words], *arguments)

    def _narrowed(self, within: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
        """The first rows are a matrix of their own."""
        if within is not None and len(within) and within[-1] == len(within) - 1:
            return self.matrix[: len(within)], None
        return self.matrix, within

    def _sketch_if_due(self, n_rows: int, n_threads: int) -> np.ndarray | None:
        matrix = self.matrix
        if self._sketch is None and matrix.size >= _LEAST_SKETCHED and matrix.shape[1] >= 16:
            self._n_scanned += n_rows
            if self._n_scanned > _SCANS_BEFORE_SKETCH * len(matrix):
                self._n_scanned = -inf  # other threads go on scanning meanwhile
                try:
                    if 2 * matrix.nbytes < memory_limit():
                        self._sketch = _make_sketch(matrix, n_threads)
                finally:
                    self._n_scanned = 0
        return self._sketch


def _make_sketch(matrix: np.ndarray, n_threads: int) -> np.ndarray:
    (n_rows, dim), block = matrix.shape, nearest.BLOCK_ROWS
    sketch = aligned_zeros((-(-n_rows // block), 2 + -(-dim // 4), block), np.int32)
    size = 1 + _SKETCHED_PER_TASK // (block * dim)

    def fill(start: int) -> None:
        nearest.fill_sketch(matrix[start * block :], sketch[start : start + size])

    with Workers(n_threads) as workers:
        workers.map(fill, range(0, len(sketch), size))
    return sketch


def nearest_columns(postings: _Csr, n_columns: int, queries: _Csr, k: int, n_threads: int) -> Found:
    """`RowSearch.nearest` among the unit columns of a sparse matrix, for sparse unit queries."""
    offsets, terms, weights = queries
    n_queries, k = len(offsets) - 1, min(k, n_columns)
    keys = _allocate_keys(n_queries, k)
    visits = running_total(postings[0][1:][terms] - postings[0][terms])
    work = visits[offsets] + np.arange(n_queries + 1) * (1 + n_columns // 8)

    def run(part: tuple[int, int]) -> None:
        bounds = offsets[part[0] : part[1] + 1]
        found = nearest.best_sparse_keys(*postings, n_columns, bounds, terms, weights, k)
        keys[slice(*part)] = np.sort(found)[:, ::-1]

    with Workers(n_threads) as workers:
        workers.map(run, split_rows(work, _VISITS_PER_TASK) if k else [])
    return nearest.split_keys(keys, 1)


def _allocate_keys(n_queries: int, k: int) -> np.ndarray:
    check_memory(100 * n_queries * k, f"{k:,} results for {n_queries:,} queries", "lower k")
    return np.empty((n_queries, k), np.int64)


def _best_keys(
    matrix: np.ndarray,
    sketch: np.ndarray | None,
    within: np.ndarray | None,
    searches: Sequence[_Search],
    n_queries: int,
    work_per_row: int,
    k: int,
    n_threads: int,
) -> np.ndarray:
    """Runs each search on parts of the matrix (or of its sorted rows `within`); merges them."""
    n_rows = len(matrix if within is None else within)
    k = min(k, n_rows)
    if n_queries == 0 or k == 0:
        return np.empty((n_queries, k), np.int64)
    size = _part_size(n_rows, work_per_row, n_threads)
    if within is not None:  # a part is then a copy
        size = min(size, 1 + 2**21 // matrix.shape[1])
    elif n_queries == 1 and size >= n_rows:
        return _merge(iter([searches[0](matrix, sketch, 0, k)]), k)
    keys = _allocate_keys(n_queries, k)
    starts = range(0, n_rows, size)

    def run(search: _Search, start: int) -> np.ndarray:
        rows = slice(start, start + size)
        part = matrix[rows if within is None else within[rows]]
        codes = None if sketch is None else sketch[start // nearest.BLOCK_ROWS :]
        return search(part, codes, start, min(k, len(part)))

    with Workers(n_threads) as workers:
        tasks = ((search, start) for search in searches for start in starts)
        found, done = workers.stream(lambda task: run(*task), tasks), 0
        while done < n_queries:
            best = _merge(islice(found, len(starts)), k)
            keys[done : done + len(best)] = best
            done += len(best)
    if within is not None:  # a key ends with the complement of its row's number
        places = ~keys & 0xFFFFFFFF
        keys += places - within[places]
    return keys


def _part_size(n_rows: int, work_per_row: int, n_threads: int) -> int:
    """Rows per task, in whole blocks, so that tasks are short and threads get equal numbers."""
    work = n_rows * work_per_row
    n_threads = min(n_threads, max(1, isqrt(work // _THREAD_WORK)))  # they start one by one
    n_parts = n_threads * (1 + work // (n_threads * _MOST_WORK))
    return -(-n_rows // (n_parts * nearest.BLOCK_ROWS)) * nearest.BLOCK_ROWS


def _merge(parts: Iterator[np.ndarray], k: int) -> np.ndarray:
    """The k highest keys of each row, in falling order."""
    best = next(parts)
    for part in parts:
        best = np.concatenate([best, part], axis=1)
        if best.shape[1] > 2 * k:
            best = np.partition(best, -k)[:, -k:]
    best.sort()
    return best[:, : -k - 1 : -1]
