"""Users' matrices, checked and put in the form that kernels read."""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import INT32_MAX


def as_csr(X: Any, name: str = "X", dtype: Any = None) -> sparse.csr_matrix:
    """A sparse or dense matrix as CSR with finite values and sorted, distinct, in-range indices.

    `X` is never changed, and its arrays are shared where possible.
    """
    if sparse.issparse(X):
        _check_numeric_table(X, name)
        X = _with_checked_indices(X, name)
    else:
        X = as_dense(X, name)
        X = X.astype(np.float32) if X.dtype == np.float16 else X  # which SciPy lacks
    matrix = sparse.csr_matrix(X)  # a new object, so no stale has_canonical_format is trusted
    matrix.data, matrix.indices, matrix.indptr = (
        np.require(part, part.dtype.newbyteorder("="), ["C", "A"])
        for part in (matrix.data, matrix.indices, matrix.indptr)
    )
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if dtype is not None:
        matrix.data = matrix.data.astype(dtype, copy=False)
    _check_finite(matrix.data, name)
    return matrix


def as_dense(X: Any, name: str = "X", dtype: Any = None) -> np.ndarray:
    """A finite, C-contiguous 2-D array."""
    array = np.asarray(X)
    if array.dtype.kind == "O" and array.ndim == 2:
        array = array.astype(np.float64)
    _check_numeric_table(array, name)
    array = np.require(array, dtype or array.dtype.newbyteorder("="), ["C", "A"])
    _check_finite(array, name)
    return array


def csr_parts(matrix: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """int64 row offsets, int32 columns and the values of a matrix from `as_csr`."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data,
    )


def build_csr(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    kind: type = sparse.csr_matrix,
) -> Any:
    """Wraps a kernel's output without a scan. Indices are 64-bit only when they have to be.

    SciPy's constructor would take longer than vectorizing a short document does.
    """
    index_type = np.int64 if len(columns) > INT32_MAX else np.int32
    matrix: Any = object.__new__(kind)
    matrix.__dict__ = _empty_state(kind).copy()
    matrix._shape, matrix.data = (len(offsets) - 1, int(n_columns)), values
    matrix.indptr = offsets.astype(index_type, copy=False)
    matrix.indices = columns.astype(index_type, copy=False)
    return matrix


@cache
def _empty_state(kind: type) -> dict[str, Any]:
    return vars(kind((1, 1)))


def _check_numeric_table(X: Any, name: str) -> None:
    if X.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {X.dtype}; vectorize text first")
    if X.ndim != 2:
        raise ValueError(f"{name} must have rows and columns, but its shape is {X.shape}")
    if X.shape[1] > INT32_MAX:
        raise ValueError(f"{name} has {X.shape[1]:,} columns; the limit is {INT32_MAX:,}")


def _check_finite(values: np.ndarray, name: str) -> None:
    if values.dtype.kind == "f" and not all_finite(values):
        raise ValueError(f"{name} holds NaN or infinity; remove or replace those values")


def _with_checked_indices(X: Any, name: str) -> Any:
    """SciPy's own conversions trust the indices, and would write out of bounds."""
    try:
        if X.format == "coo":
            return sparse.coo_matrix((X.data, (X.row, X.col)), shape=X.shape)
        if X.format == "lil" and list(map(len, X.rows)) != list(map(len, X.data)):
            raise ValueError("its rows and their values differ in length")
        if X.format not in ("csr", "csc", "bsr"):
            X = X.tocsr()
        type(X)((X.data, X.indices, X.indptr), shape=X.shape).check_format()
        if np.any(X.indptr[1:] < X.indptr[:-1]):
            raise ValueError("its index pointer decreases")
        return X
    except ValueError as error:
        raise ValueError(f"{name} is not a valid sparse matrix: {error}") from None
