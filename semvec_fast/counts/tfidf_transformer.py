"""Tf-idf and BM25 weights for a matrix of counts."""

from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_bool
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.matrices import as_csr, build_csr, csr_parts
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.threads import Workers, resolve_n_jobs, split_rows
from semvec_fast._kernels import rows
from semvec_fast.counts.blocks import sparse_type
from semvec_fast.counts.weighting import IdfField, WeightingOptions, weight_type

_VALUES_PER_TASK = 1 << 18


class TfidfTransformer(WeightingOptions, Transformer):
    """Weights a matrix of counts, as scikit-learn's class of this name does.

    With N documents, of which df hold a term that occurs tf times in a row, `weighting` is:

    - "sklearn": tf × (1 + log(N / df)). `smooth_idf` adds 1 to both N and df.
    - "textbook": tf × log(N / df), and 0 for a term that never occurred.
    - "bm25": tf (k1 + 1) / (tf + k1 (1 - b + b L / mean L)) × log(1 + (N - df + 0.5) / (df + 0.5)),
      where L is the row's sum.

    `use_idf=False` leaves out the second factor, and `sublinear_tf` replaces tf by 1 + log(tf).
    Each row is then scaled to unit `norm` ("l2", "l1"), unless that is None. `n_jobs` is the number
    of threads.

    Fitted attributes: `idf_`, `document_frequencies_`, `n_documents_`, `average_length_`,
    `n_features_in_`, and `feature_names_in_` if X had named columns.
    """

    _takes_text = False
    _takes_matrices = True
    _saved_fields: ClassVar[dict[str, Any]] = {
        "idf_": IdfField("columns", optional=True),
        "document_frequencies_": Array(np.int64, "columns", minimum=0, optional=True),
        "n_documents_": int | None,
        "average_length_": float | None,
        "feature_names_in_": Words("columns", optional=True),
    }
    idf_: np.ndarray
    document_frequencies_: np.ndarray
    n_documents_: int
    average_length_: float
    feature_names_in_: np.ndarray

    def __init__(
        self,
        *,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        weighting: str = "sklearn",
        k1: float = 1.2,
        b: float = 0.75,
        n_jobs: int | None = None,
    ) -> None:
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.weighting = weighting
        self.k1 = k1
        self.b = b
        self.n_jobs = n_jobs

    @property
    def n_features_in_(self) -> int:
        self._check_fitted()
        return len(self.idf_ if hasattr(self, "idf_") else self.document_frequencies_)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the idf of each column of X, a sparse or dense matrix of counts."""
        return self._learn(X, as_csr(X), afresh=True)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add more rows. The result is that of one `fit` on all the rows so far."""
        if not hasattr(self, "n_documents_"):
            return self.fit(X)
        return self._learn(X, self._checked_matrix(X), afresh=False)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`."""
        matrix = as_csr(X)
        return self._learn(X, matrix, afresh=True)._weigh(matrix, copy=True)

    def transform(self, X: Any, copy: bool = True) -> Any:
        """The weights, as a sparse matrix. With `copy=False`, X's own values may be overwritten."""
        return self._weigh(self._checked_matrix(X), check_bool("copy", copy))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`input_features` if given, else the column names seen by `fit`, else x0, x1, ..."""
        width, seen = self.n_features_in_, getattr(self, "feature_names_in_", None)
        if input_features is None:
            input_features = [f"x{n}" for n in range(width)] if seen is None else seen
        names = np.array(input_features, dtype=object)
        if len(names) != width or not (seen is None or np.array_equal(names, seen)):
            raise ValueError(f"input_features must name the {width:,} columns that fit was given")
        return names

    def __sklearn_is_fitted__(self) -> bool:
        return "idf_" in vars(self) or "document_frequencies_" in vars(self)

    def _checked_matrix(self, X: Any) -> Any:
        width, matrix = self.n_features_in_, as_csr(X)
        if matrix.shape[1] != width:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but TfidfTransformer is expecting {width} "
                "features as input; count it with the vectorizer that made the training matrix"
            )
        names, seen = _column_names(X), getattr(self, "feature_names_in_", None)
        if not (names is None or seen is None or np.array_equal(names, seen)):
            raise ValueError("X's columns must have the names and the order that they had in fit")
        return matrix

    def _learn(self, X: Any, matrix: Any, afresh: bool) -> Self:
        self._check_weighting()
        n_jobs = resolve_n_jobs(self.n_jobs)
        if afresh and 0 in matrix.shape:
            raise ValueError(f"X has shape {matrix.shape}; fit needs a row and a column")
        frequencies = _document_frequencies(matrix, n_jobs)
        n_documents, total = matrix.shape[0], float(matrix.data.sum(dtype=np.float64))
        if afresh:
            for name in self._saved_fields:
                vars(self).pop(name, None)
            if (names := _column_names(X)) is not None:
                self.feature_names_in_ = names
        else:
            frequencies += self.document_frequencies_
            n_documents += self.n_documents_
            total += self.average_length_ * self.n_documents_
        if self.use_idf:
            self.idf_ = self._idf(frequencies, n_documents, weight_type(matrix.dtype))
        self.document_frequencies_, self.n_documents_ = frequencies, n_documents
        self.average_length_, self.n_jobs_ = total / n_documents, n_jobs
        return self

    def _weigh(self, matrix: Any, copy: bool) -> Any:
        dtype = weight_type(matrix.dtype)
        weights = self._weights(vars(self).get("idf_"), vars(self).get("average_length_"), dtype)
        offsets, columns, counts = csr_parts(matrix)
        if weights.saturation and counts.min(initial=0) < 0:
            raise ValueError("BM25 needs counts of 0 or more; hash with alternate_sign=False")
        copy = copy or counts.dtype != dtype or not counts.flags.writeable
        values = np.empty(len(counts), dtype) if copy else counts
        indices = np.empty_like(matrix.indices) if copy else matrix.indices

        def weigh(part: tuple[int, int]) -> None:
            if copy:
                span = slice(offsets[part[0]], offsets[part[1]])
                values[span], indices[span] = counts[span], columns[span]
            weights(offsets[part[0] : part[1] + 1], columns, values)

        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            workers.map(weigh, split_rows(offsets, _VALUES_PER_TASK))
        return build_csr(matrix.indptr.copy(), indices, values, matrix.shape[1], sparse_type())

    def _saved_values(self) -> dict[str, Any] | None:
        if not self.__sklearn_is_fitted__():
            return None
        values = {name: vars(self).get(name) for name in self._saved_fields}
        if "feature_names_in_" in vars(self):
            values["feature_names_in_"] = list(self.feature_names_in_)
        if "idf_" in vars(self):
            values["idf_"] = np.asarray(self.idf_) + 0.0
        return values

    def _restore(self, values: dict[str, Any]) -> None:
        if values["feature_names_in_"] is not None:
            values["feature_names_in_"] = np.array(values["feature_names_in_"], dtype=object)
        vars(self).update({name: value for name, value in values.items() if value is not None})


def _column_names(X: Any) -> np.ndarray | None:
    names = list(getattr(X, "columns", ()))
    return np.array(names, dtype=object) if set(map(type, names)) == {str} else None


def _document_frequencies(matrix: Any, n_threads: int) -> np.ndarray:
    columns, width = csr_parts(matrix)[1], matrix.shape[1]
    step = max(4 * _VALUES_PER_TASK, 8 * width)  # so that adding up the parts costs little

    def count(start: int) -> np.ndarray:
        totals = np.zeros(width, np.int64)
        rows.count_columns(columns[start : start + step], totals)
        return totals

    with Workers(n_threads) as workers:
        return sum(workers.stream(count, range(0, len(columns), step)), np.zeros(width, np.int64))
