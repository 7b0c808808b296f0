"""The truncated singular value decomposition of a sparse or dense matrix.

The singular vectors of the shorter side are eigenvectors of A'A or AA'. They are sought in single
precision, and again in double precision if the smallest turn out to be lost in its rounding.
"""

from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_bool, check_int, check_memory, check_real
from semvec_fast._core.matrices import as_csr, as_dense, build_csr, csr_parts
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.products import BLOCK_WIDTH
from semvec_fast._kernels.rows import count_columns
from semvec_fast.counts.lanczos import Lanczos, all_eigenpairs, basis_size, fills_the_space
from semvec_fast.counts.products import (
    Operator,
    between_centrings,
    dense_gram,
    minus_outer_product,
    multiply,
    sparse_gram,
    sum_by_group,
)

DEFAULT_TOL = 0.005
# Rows x columns x the smaller of them, up to which a full SVD is used, and nothing is iterated.
FULL_WORK, DIRECT_WORK = 2_000_000, 50_000_000
THREADED_ENTRIES = 100_000
SINGLE_EPS, DOUBLE_EPS = 2.0**-23, 2.0**-52

Factors = tuple[Any, np.ndarray, np.ndarray]


def truncated_svd(
    matrix: Any,
    n_components: int,
    *,
    center: bool = False,
    tol: float = DEFAULT_TOL,
    seed: int = 0,
    n_threads: int = 1,
) -> Factors:
    """The left vectors (rows x k), singular values (k) and right vectors (k x columns).

    `center` subtracts each column's mean. `tol` bounds the relative error of a singular value.
    Each right vector's largest entry is positive. Results are float32 if the matrix is, and
    otherwise float64.
    """
    matrix = as_matrix(matrix, "matrix")
    with workers_for(matrix, n_threads) as workers:
        return decompose(matrix, n_components, center, tol, seed, workers)


def workers_for(matrix: Any, n_threads: int) -> Workers:
    """A small matrix is decomposed in less time than threads take to start and to meet."""
    return Workers(n_threads if matrix.size >= THREADED_ENTRIES else 1)


def as_matrix(X: Any, name: str = "X") -> Any:
    """A checked CSR matrix or array of float32, if it was that, or else of float64."""
    X = as_csr(X, name) if sparse.issparse(X) else as_dense(X, name)
    return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)


def column_means(matrix: Any, workers: Workers) -> np.ndarray:
    n_rows = matrix.shape[0]
    if not sparse.issparse(matrix):
        return matrix.mean(axis=0, dtype=np.float64)
    return sum_by_group(matrix, np.zeros(n_rows, np.int64), 1, workers)[0] / n_rows


def near_origin(matrix: Any, workers: Workers) -> Any:
    """Centres each column that has no implicit zero.

    Only such a column can have a mean that dwarfs its spread, which implicit centring would lose.
    """
    if not sparse.issparse(matrix):
        return matrix - column_means(matrix, workers).astype(matrix.dtype)
    if np.diff(matrix.indptr).min() == 0:
        return matrix
    full = _column_sizes(matrix) == matrix.shape[0]
    if not full.any():
        return matrix
    shifts = (column_means(matrix, workers) * full).astype(matrix.dtype)
    return _with_entries(matrix, matrix.data - shifts[matrix.indices])


def decompose(
    matrix: Any,
    n_components: int,
    center: bool,
    tol: float,
    seed: int,
    workers: Workers,
    *,
    needs_left: bool = True,
) -> Factors:
    """`truncated_svd` of a matrix from `as_matrix`. Without `needs_left`, left may be None."""
    count = check_int("n_components", n_components)
    tol = check_real("tol", tol, 0, 0.5)
    if count > min(matrix.shape):
        raise ValueError(
            f"n_components={count} is more than a matrix of {matrix.shape[0]:,} rows and "
            f"{matrix.shape[1]:,} columns has; use at most {min(matrix.shape):,}"
        )
    _check_memory(matrix.shape, count, needs_left)
    dtype = matrix.dtype
    center = check_bool("center", center)
    matrix, unit = _near_one(near_origin(matrix, workers) if center else matrix)
    if _work(matrix) <= FULL_WORK:
        left, values, right = _full_svd(matrix, count, center)
    else:
        solver = _Solver(matrix, count, center, tol, np.random.default_rng(seed), workers)
        left, values, right = solver.factors(needs_left)
    if float(values[0]) * unit > float(np.finfo(dtype).max):
        raise ValueError(f"the singular values are too large for {dtype}; scale the matrix down")
    if count < BLOCK_WIDTH:  # NumPy is slow to reduce short rows
        right = np.asfortranarray(right)
    signs = np.where(right.max(axis=0) >= -right.min(axis=0), 1, -1).astype(dtype)
    left = np.multiply(left, signs, dtype=dtype) if needs_left else None
    return left, (values * unit).astype(dtype), np.multiply(right, signs, dtype=dtype, order="C").T


class _Solver:
    """Works on the matrix or its transpose, whichever is tall, without its empty columns."""

    def __init__(
        self,
        matrix: Any,
        count: int,
        center: bool,
        tol: float,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self._count, self._tol, self._rng, self._workers = count, tol, rng, workers
        self._n_columns = matrix.shape[1]
        self._used = _used_columns(matrix, count)
        matrix = matrix if self._used is None else matrix[:, self._used]
        n_rows, n_columns = matrix.shape
        self._means = column_means(matrix, workers) if center else None
        self._mean_square = 0.0 if self._means is None else n_rows * self._means @ self._means
        self._direct = _work(matrix) <= DIRECT_WORK or fills_the_space(min(matrix.shape), count)
        self._transposed = n_rows < n_columns
        matrix = matrix.T if self._transposed else matrix
        self._tall = matrix.tocsr() if sparse.issparse(matrix) else matrix

    def factors(self, needs_left: bool) -> Factors:
        squares, short, orthogonal = self._eigenpairs()
        values = np.sqrt(np.maximum(squares, 0))
        long = None
        if needs_left or self._transposed:
            long = self._images(short)
            if orthogonal:
                long /= values.astype(long.dtype)
            else:
                long, triangle = np.linalg.qr(long)
                long *= np.where(triangle.diagonal() < 0, -1, 1)
        left, right = (short, long) if self._transposed else (long, short)
        assert right is not None
        if self._used is not None:
            right, compact = np.zeros((self._n_columns, self._count), right.dtype), right
            right[self._used] = compact
        return left, values, right

    def _eigenpairs(self) -> tuple[np.ndarray, np.ndarray, bool]:
        """Eigenvalues and vectors, and whether the vectors' images are orthogonal as they come."""
        vectors = np.empty((self._tall.shape[1], 0))
        if self._tol > 100 * SINGLE_EPS and not self._direct:
            squares, single = self._search(vectors.astype(np.float32), 0)
            if self._count_trusted(squares, SINGLE_EPS / self._tol) == self._count:
                return squares, single, True
        # Each round sets aside the pairs that it is sure of, so that the next sees smaller ones.
        squares, floor = np.empty(0), 0.0
        while len(squares) < self._count:
            found, directions = self._search(vectors, floor)
            floor = floor or (100 * DOUBLE_EPS) ** 2 * found[0] + DOUBLE_EPS * self._mean_square
            trusted = self._count_trusted(found, 1e-8) if found[0] > floor else 0
            if trusted == self._count:
                return found, directions, True
            kept = slice(trusted or None)  # the rest is rounding error if none can be trusted
            squares = np.append(squares, found[kept])
            vectors = np.hstack([vectors, directions[:, kept]])
        order = np.argsort(-squares, kind="stable")
        return squares[order], vectors[:, order], False

    def _search(self, known: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """The missing pairs, orthogonal to the columns of `known` and in their precision."""
        missing = self._count - known.shape[1]
        operator = self._operator(known.dtype, first_round=not known.size)
        if self._direct:
            squares, vectors = all_eigenpairs(operator, known)
            return squares[:missing], vectors[:, :missing]
        floor += np.finfo(known.dtype).eps * self._mean_square
        lanczos = Lanczos(operator, known, missing, self._rng, self._workers)
        return lanczos.solve(2 * self._tol, floor)

    def _count_trusted(self, squares: np.ndarray, resolution: float) -> int:
        """How many leading eigenvalues stand clear of rounding, with none missing between them.

        A block finds at most its width in copies of an eigenvalue, so more may follow a full set.
        """
        noise = resolution * (squares[0] + self._mean_square)
        clear = int(np.sum(squares > noise))
        if self._direct:
            return clear
        last = squares[BLOCK_WIDTH - 1 : clear]
        spread, lead = squares[: len(last)] - last, last - squares[-1]
        margin = (self._tol + 1e-12) * last
        repeated = (spread < 0.05 * lead) & (spread < margin / 2) & (lead > margin)
        return int(repeated.argmax()) + BLOCK_WIDTH if repeated.any() else clear

    def _operator(self, dtype: Any, first_round: bool) -> Operator:
        tall, means = self._tall, self._means
        if sparse.issparse(tall):
            gram = sparse_gram(tall, dtype, self._workers)
        else:
            few_columns = tall.shape[1] <= 4 * basis_size(self._count)
            gram = dense_gram(tall.astype(dtype, copy=False), explicit=first_round and few_columns)
        if means is None:
            return gram
        if self._transposed:
            return between_centrings(gram, tall.shape[1], dtype)
        return minus_outer_product(gram, (means * tall.shape[0] ** 0.5).astype(dtype))

    def _images(self, short: np.ndarray) -> np.ndarray:
        """The tall, centred matrix times `short`."""
        images = multiply(self._tall, short, self._workers)
        if self._means is not None and self._transposed:
            images -= np.outer(self._means, short.sum(axis=0, dtype=np.float64))
        elif self._means is not None:
            images -= self._means @ short
        return images


def _full_svd(matrix: Any, count: int, center: bool) -> Factors:
    dense = (matrix.toarray() if sparse.issparse(matrix) else matrix).astype(np.float64)
    if center:
        dense -= dense.mean(axis=0)
    if len(dense) < dense.shape[1]:  # LAPACK is quicker on a tall matrix
        right, values, left = (part.T for part in np.linalg.svd(dense.T, full_matrices=False))
    else:
        left, values, right = np.linalg.svd(dense, full_matrices=False)
    return left[:, :count], values[:count], right[:count].T


def _work(matrix: Any) -> int:
    return matrix.shape[0] * matrix.shape[1] * min(matrix.shape)


def _check_memory(shape: tuple[int, int], count: int, needs_left: bool) -> None:
    side = min(shape)
    basis = min(side, basis_size(count))
    results = count * (shape[1] + needs_left * shape[0])
    check_memory(
        4 * side * basis + 24 * basis**2 + 12 * results,
        f"an SVD of a {shape[0]:,} x {shape[1]:,} matrix with {count:,} components",
        "ask for fewer components, or drop rare words",
    )


def _near_one(matrix: Any) -> tuple[Any, float]:
    """The matrix in a unit, a power of two, in which its fourth powers fit single precision."""
    entries = matrix.data if sparse.issparse(matrix) else matrix
    exponent = int(np.frexp(max(entries.max(initial=0), -entries.min(initial=0)))[1]) - 1
    if abs(exponent) < 10:
        return matrix, 1.0
    return _with_entries(matrix, np.ldexp(entries, -exponent)), 2.0**exponent


def _used_columns(matrix: Any, count: int) -> np.ndarray | None:
    """The columns that hold entries, if many hold none, as after hashing."""
    if not sparse.issparse(matrix):
        return None
    used = np.flatnonzero(_column_sizes(matrix))
    return used if count <= len(used) < 0.75 * matrix.shape[1] else None


def _column_sizes(matrix: sparse.csr_matrix) -> np.ndarray:
    sizes = np.zeros(matrix.shape[1], np.int64)
    count_columns(csr_parts(matrix)[1], sizes)
    return sizes


def _with_entries(matrix: Any, entries: np.ndarray) -> Any:
    if sparse.issparse(matrix):
        return build_csr(matrix.indptr, matrix.indices, entries, matrix.shape[1])
    return entries
