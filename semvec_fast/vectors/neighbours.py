"""Exact nearest rows by cosine, in bounded memory. Ties go to the earlier row."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from semvec_fast._core.checks import check_memory
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import nearest
from semvec_fast.vectors.standby import share

_QUERIES_PER_TASK = 1024
_QUESTIONS_PER_TASK = 4096
_VISITS_PER_TASK = 2**22  # of a sparse matrix's entries
_MOST_WORK = 2**32  # multiplications in a task: about a tenth of a second
_LEAST_WORK = 2**24  # less is not worth a thread
_READING_WORK = 16  # fetching a value from memory takes as long as this many multiplications

_Csr = tuple[np.ndarray, np.ndarray, np.ndarray]  # as csr_parts gives them
# Takes a part of the matrix, the number of its first row, and k; gives keys.
_Search = Callable[[np.ndarray, int, int], np.ndarray]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Float32 vectors of length 1 along the last axis. Zero vectors stay zero."""
    flat = np.ascontiguousarray(rows, np.float32).reshape(-1, rows.shape[-1])
    return nearest.unit_rows(flat).reshape(rows.shape)


def nearest_rows(
    matrix: np.ndarray,
    queries: np.ndarray,
    k: int,
    n_threads: int,
    within: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, up to k row numbers and their cosines, best first."""

    def search(start: int) -> _Search:
        cues = unit_rows(queries[start : start + _QUERIES_PER_TASK])
        return partial(nearest.best_keys, cues, None, False)

    searches = map(search, range(0, len(queries), _QUERIES_PER_TASK))
    work = (min(len(queries), _QUERIES_PER_TASK) + _READING_WORK) * matrix.shape[1]
    keys = _best_keys(matrix, within, searches, len(queries), work, k, n_threads)
    return nearest.split_keys(keys, 1)


def analogy_rows(
    matrix: np.ndarray,
    questions: np.ndarray,
    multiply: bool,
    k: int,
    n_threads: int,
    within: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each three row numbers a, b, c, the best rows by 3CosAdd or 3CosMul, and their scores.

    Questions share their words, so cosines are found once for each distinct word.
    """

    def search(start: int) -> _Search:
        words, local = np.unique(
            questions[start : start + _QUESTIONS_PER_TASK], return_inverse=True
        )
        asked = local.reshape(-1, 3).astype(np.int32)
        return partial(nearest.best_keys, unit_rows(matrix[words]), asked, multiply)

    searches = map(search, range(0, len(questions), _QUESTIONS_PER_TASK))
    n_at_once = min(len(questions), _QUESTIONS_PER_TASK)
    n_cues = min(len(np.unique(questions)), 3 * n_at_once)
    work = (n_cues + _READING_WORK) * matrix.shape[1] + 8 * n_at_once
    keys = _best_keys(matrix, within, searches, len(questions), work, k, n_threads)
    return nearest.split_keys(keys, np.inf)


def nearest_columns(
    postings: _Csr, n_columns: int, queries: _Csr, k: int, n_threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """`nearest_rows` among the unit columns of a sparse matrix, for sparse unit queries."""
    offsets, terms, weights = queries
    n_queries, k = len(offsets) - 1, min(k, n_columns)
    keys = _allocate_keys(n_queries, k)
    visits = np.cumsum(np.append(0, postings[0][1:][terms] - postings[0][terms]))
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
    within: np.ndarray | None,
    searches: Iterator[_Search],
    n_queries: int,
    work_per_row: int,
    k: int,
    n_threads: int,
) -> np.ndarray:
    """Runs each search on parts of the matrix (or of its sorted rows `within`); merges them."""
    n_rows = len(matrix if within is None else within)
    k = min(k, n_rows)
    keys = _allocate_keys(n_queries, k)
    if keys.size == 0:
        return keys
    if within is not None and within[-1] == n_rows - 1:
        matrix, within = matrix[:n_rows], None
    size = _part_size(n_rows, work_per_row, n_threads)
    if within is not None:  # a part is then a copy
        size = min(size, 1 + 2**21 // matrix.shape[1])
    starts = range(0, n_rows, size)

    def run(search: _Search, start: int) -> np.ndarray:
        rows = slice(start, start + size)
        part = matrix[rows if within is None else within[rows]]
        return search(part, start, min(k, len(part)))

    if n_queries == 1:
        keys[:] = _merge(iter(share(partial(run, next(searches)), starts, n_threads)), k)
    else:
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
    """Rows per task, so that tasks are short and threads get equal numbers of them."""
    work = n_rows * work_per_row
    n_parts = min(max(1, work // _LEAST_WORK), n_threads * (1 + work // (n_threads * _MOST_WORK)))
    return -(-n_rows // n_parts)


def _merge(parts: Iterator[np.ndarray], k: int) -> np.ndarray:
    """The k highest keys of each row, in falling order."""
    best = next(parts)
    for part in parts:
        best = np.concatenate([best, part], axis=1)
        if best.shape[1] > 2 * k:
            best = np.partition(best, -k)[:, -k:]
    return np.sort(best)[:, : -k - 1 : -1]
