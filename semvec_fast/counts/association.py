"""Pointwise mutual information of the observed pairs in a table of counts."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_real
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.files import PathLike
from semvec_fast._core.matrices import as_csr
from semvec_fast._core.threads import Workers, resolve_n_jobs, split_rows
from semvec_fast._kernels import association as kernel
from semvec_fast._kernels.primitives import LANES
from semvec_fast.counts.result_storage import BlockPool, RowBlock, Storage, is_mapped

MEASURES = ("pmi", "ppmi", "npmi")
ENTRIES_PER_TASK = 1 << 19


def ppmi(
    matrix: Any,
    *,
    smoothing: float = 1.0,
    shift: float = 1.0,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_matrix:
    """The positive entries of `pmi`: max(PMI - ln shift, 0), as float32 CSR."""
    return _score(matrix, "ppmi", smoothing, shift, folder, n_jobs)


def pmi(
    matrix: Any,
    *,
    smoothing: float = 1.0,
    shift: float = 1.0,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_matrix:
    """ln(P(row, column) / (P(row) P(column))) - ln shift for each observed pair, as float32 CSR.

    P(column) is in proportion to the column's sum to the power `smoothing`; 0.75 lowers the scores
    of rare contexts. The result for a memory-mapped matrix is mapped too, from unnamed files in
    `folder` (by default the temporary folder).
    """
    return _score(matrix, "pmi", smoothing, shift, folder, n_jobs)


def npmi(
    matrix: Any, *, folder: PathLike | None = None, n_jobs: int | None = None
) -> sparse.csr_matrix:
    """`pmi` divided by -ln P(row, column), so between -1 and 1, for each observed pair."""
    return _score(matrix, "npmi", 1.0, 1.0, folder, n_jobs)


def _score(
    matrix: Any, measure: str, smoothing: Any, shift: Any, folder: Any, n_jobs: Any
) -> sparse.csr_matrix:
    if isinstance(matrix, Estimator):
        raise TypeError(f"matrix is a {type(matrix).__name__}; pass counts, such as its matrix_")
    storage = Storage.checked(None, folder)
    with Workers(resolve_n_jobs(n_jobs)) as workers:
        association = Association(matrix, workers, smoothing, shift)
        storage = replace(storage, always_on_disk=is_mapped(association.counts.data))
        return association.score(measure, storage, workers)


class Association:
    """The margins of a table of counts, from which any of its rows can be scored."""

    def __init__(
        self,
        matrix: Any,
        workers: Workers,
        smoothing: float = 1.0,
        shift: float = 1.0,
    ) -> None:
        smoothing = check_real("smoothing", smoothing, 0, 1)
        shift = check_real("shift", shift, above=0)
        # Summing checks the entries too, on all threads; as_csr then repairs or names a fault.
        self.counts = matrix
        margins = self._margins(workers) if _has_plain_layout(matrix) else None
        if margins is None:
            self.counts = as_csr(matrix, "matrix")
            margins = self._margins(workers)
        if margins is None:
            raise ValueError("matrix has negative entries; PMI is defined for counts only")
        row_sums, column_sums = margins
        with np.errstate(over="ignore", invalid="ignore"):
            self.total = float(row_sums.sum())
            contexts = column_sums**smoothing * (column_sums > 0)
            self.row_factors = _reciprocal(row_sums * shift)
            self.column_factors = _reciprocal(contexts / (contexts.sum() or 1))
        if not math.isfinite(self.total):
            raise ValueError("matrix holds infinity, or its sum overflows; scale it down")

    def score(self, measure: str, storage: Storage, workers: Workers) -> sparse.csr_matrix:
        indptr = self.counts.indptr
        ranges = split_rows(indptr, ENTRIES_PER_TASK)
        largest = max((int(indptr[stop] - indptr[start]) for start, stop in ranges), default=0)
        pool = BlockPool(np.float32, largest + LANES)
        blocks = workers.stream(lambda rows: self.score_rows(*rows, measure, pool), ranges)
        return storage.assemble(blocks, pool, self.counts.shape[1], self.counts.nnz, workers)

    def score_rows(
        self, start: int, stop: int, measure: str, pool: BlockPool | None = None
    ) -> RowBlock:
        offsets, columns, counts = self._rows(start, stop)
        block = (pool or BlockPool(np.float32, len(columns) + LANES)).take(stop - start)
        factors = self.row_factors[start:stop], self.column_factors
        least_ratio = 1 + 2**-24 if measure == "ppmi" else 0  # above 1 once rounded to float32
        total = self.total if measure == "npmi" else 0
        if not kernel.score_pairs(offsets, columns, counts, *factors, least_ratio, total, *block):
            raise ValueError("matrix and shift give a PMI beyond ±85; are these counts?")
        return block.first_rows(stop - start)

    def _margins(self, workers: Workers) -> tuple[np.ndarray, np.ndarray] | None:
        """The parts do not depend on the number of threads, so neither does the rounding."""
        n_rows, n_columns = self.counts.shape
        row_sums, column_sums = np.zeros(n_rows), np.zeros(n_columns)

        def add(rows: tuple[int, int]) -> np.ndarray | None:
            part = np.zeros(n_columns)
            valid = kernel.add_margins(*self._rows(*rows), row_sums[slice(*rows)], part)
            return part if valid else None

        ranges = split_rows(self.counts.indptr, max(ENTRIES_PER_TASK, 8 * n_columns))
        with np.errstate(over="ignore"):
            for part in workers.stream(add, ranges):
                if part is None:
                    return None
                column_sums += part
        return row_sums, column_sums

    def _rows(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Offsets, columns and counts in the kernels' types, converted only a block at a time."""
        offsets = self.counts.indptr[start : stop + 1].astype(np.int64)
        entries = slice(offsets[0], offsets[-1])
        counts = self.counts.data[entries]
        if counts.dtype not in (np.int32, np.int64, np.float32):
            counts = counts.astype(np.float64, copy=False)
        columns = self.counts.indices[entries].astype(np.int32, copy=False)
        return offsets - offsets[0], columns, counts


def _has_plain_layout(matrix: Any) -> bool:
    """Whether the kernels can read it safely, whatever its entries are."""
    if not (sparse.issparse(matrix) and matrix.format == "csr" and matrix.ndim == 2):
        return False
    offsets, columns, values = parts = matrix.indptr, matrix.indices, matrix.data
    return (
        all(part.ndim == 1 and part.flags.c_contiguous and part.flags.aligned for part in parts)
        and offsets.dtype == columns.dtype == np.int32
        and values.dtype.kind in "biuf"
        and (len(offsets), offsets[0], offsets[-1]) == (matrix.shape[0] + 1, 0, len(columns))
        and len(values) == len(columns)
        and bool(np.all(offsets[1:] >= offsets[:-1]))
    )


def _reciprocal(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
