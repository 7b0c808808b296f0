"""Latent semantic analysis."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import check_bool, check_int, check_memory, check_seed
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.matrices import as_dense
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.linear_model import LinearModel, largest
from semvec_fast.counts.products import multiply
from semvec_fast.counts.svd import DEFAULT_TOL, column_means, decompose, near_origin, workers_for
from semvec_fast.text.tokenizer import Tokenizer

_FLOATS = (np.float32, np.float64)


class LSA(LinearModel, Transformer):
    """A truncated SVD of a sparse or dense matrix, or of the tf-idf matrix of text.

    It keeps `n_components` directions, each singular value within a relative error of `tol`.
    `center=True` subtracts the column means, which is PCA, and keeps a sparse matrix sparse.
    `tokenizer` splits strings, `random_state` seeds the solver and `n_jobs` is the number of
    threads.

    Fitted attributes: `components_` (one row per component, its largest entry positive),
    `singular_values_`, `explained_variance_`, `explained_variance_ratio_`, `reconstruction_error_`
    (a Frobenius norm), `mean_` (None unless centred), `words_` (None for a plain matrix) and
    `n_features_in_`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = LinearModel._saved_fields | {
        "_axes": Array(_FLOATS, "columns", "components"),
        "singular_values_": Array(_FLOATS, "components", minimum=0),
        "explained_variance_": Array(np.float64, "components", minimum=0),
        "explained_variance_ratio_": Array(np.float64, "components", minimum=0),
        "reconstruction_error_": float,
        "mean_": Array(np.float64, "columns", optional=True),
    }
    _axes: np.ndarray
    singular_values_: np.ndarray
    explained_variance_: np.ndarray
    explained_variance_ratio_: np.ndarray
    reconstruction_error_: float
    mean_: np.ndarray | None

    def __init__(
        self,
        n_components: int = 100,
        *,
        center: bool = False,
        tol: float = DEFAULT_TOL,
        tokenizer: Tokenizer | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.tol = tol
        self.tokenizer = tokenizer
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def components_(self) -> np.ndarray:
        self._check_fitted()
        return self._axes.T

    @property
    def n_features_in_(self) -> int:
        return self.components_.shape[1]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X: a matrix, a `Corpus`, strings or token lists."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`, reading X once."""
        return self._wrap_output(self._project(self._fit(X)), X)

    def transform(self, X: Any) -> Any:
        """The document vectors: each row's coordinates along the components."""
        return self._wrap_output(self._project(self._new_matrix(X, self.n_features_in_)), X)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The dense rows that the document vectors X stand for."""
        (n_components, n_columns), vectors = self.components_.shape, as_dense(X)
        if vectors.shape[1] != n_components:
            raise ValueError(f"X has {vectors.shape[1]} columns for {n_components} components")
        check_memory(8.0 * len(vectors) * n_columns, "the dense rows", "pass fewer rows at a time")
        rows = vectors @ self.components_
        if self.mean_ is not None:
            rows += self.mean_
        return rows

    def top_words(
        self, k: int = 10, *, negative: bool = False, words: Sequence[str] | None = None
    ) -> list[list[str]]:
        """Each component's `k` words of highest weight or, with `negative`, of lowest.

        `words` labels the columns of a model that was fitted on a matrix.
        """
        labels, k = self._labels(words, self.n_features_in_), check_int("k", k, 0)
        sign = -1 if check_bool("negative", negative) else 1
        return [[labels[i] for i in largest(sign * row, k)] for row in self.components_]

    def word_vectors(self, *, words: Sequence[str] | None = None) -> Any:
        """`WordVectors` of the components scaled by their singular values. See `top_words`."""
        from semvec_fast.vectors.word_vectors import WordVectors

        labels = self._labels(words, self.n_features_in_)
        matrix = self._axes * self.singular_values_
        return WordVectors(labels, matrix, preparation=self.preparation_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns: lsa0, lsa1, ..."""
        return self._numbered_features(len(self.components_))

    def _fit(self, X: Any) -> Any:
        count, center = check_int("n_components", self.n_components), self.center
        seed, n_jobs = check_seed(self.random_state), resolve_n_jobs(self.n_jobs)
        matrix, fields = self._training_matrix(X)
        with workers_for(matrix, n_jobs) as workers:
            _, values, right = decompose(
                matrix, count, center, self.tol, seed, workers, needs_left=False
            )
            with np.errstate(over="ignore", invalid="ignore"):
                fields |= _statistics(matrix, values, right.T, center, workers)
        vars(self).pop("_origin", None)
        self._restore(fields | {"_axes": right.T, "singular_values_": values, "n_jobs_": n_jobs})
        return matrix

    @cached_property
    def _origin(self) -> np.ndarray:
        return self.mean_ @ self._axes

    def _project(self, matrix: Any) -> np.ndarray:
        n_bytes = matrix.shape[0] * self._axes[0].nbytes
        check_memory(n_bytes, "the document vectors", "transform the documents in parts")
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            vectors = multiply(matrix, self._axes, workers)
        if self.mean_ is not None:
            vectors -= self._origin
        return vectors


def _statistics(
    matrix: Any, values: np.ndarray, axes: np.ndarray, center: bool, workers: Workers
) -> dict[str, Any]:
    """The variances and the error follow from the singular values, with no projection."""
    n_rows = matrix.shape[0]
    means, squares = column_means(matrix, workers), np.square(values, dtype=np.float64)
    moved = near_origin(matrix, workers)
    moved_means = means if moved is matrix else column_means(moved, workers)
    entries = moved.data if sparse.issparse(moved) else moved.ravel()
    total = np.einsum("i,i", entries, entries, dtype=np.float64) / n_rows
    total = max(total - np.square(moved_means).sum(), 0)
    variances = squares / n_rows
    if not center:
        variances -= np.einsum("i,ij->j", means, axes) ** 2
        if (cancelled := variances < 1e-3 * squares / n_rows).any():
            variances[cancelled] = multiply(moved, axes[:, cancelled], workers).var(axis=0)
    missed = n_rows * (total + (0 if center else np.square(means).sum())) - squares.sum()
    if not all_finite(np.hstack([variances, np.ravel(missed)])):
        raise ValueError("the values of X are too large to square; scale them down")
    # No singular value that was left out exceeds the last one kept.
    missed = np.clip(missed, 0, (min(matrix.shape) - len(values)) * squares[-1])
    return {
        "explained_variance_": variances,
        "explained_variance_ratio_": variances / (total or np.inf),
        "reconstruction_error_": float(np.sqrt(missed)),
        "mean_": means if center else None,
    }
