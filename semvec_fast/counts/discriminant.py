"""The simplest linear classifier: the line between class centroids."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import check_int, check_memory
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.linear_model import LinearModel, largest
from semvec_fast.counts.products import multiply, sum_by_group
from semvec_fast.text.tokenizer import Tokenizer


class CentroidDiscriminant(LinearModel):
    """Gives a document the class whose centroid, the mean of its rows, is nearest.

    With two classes, that is a projection on the line between the centroids. X is a matrix, or
    text, which is weighted by tf-idf. `tokenizer` splits strings, and `n_jobs` is the number of
    threads.

    Fitted attributes: `classes_`, `centroids_` (one row per class), `coef_` and `intercept_` (of
    `decision_function`), `words_` (None for a plain matrix) and `n_features_in_`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = LinearModel._saved_fields | {
        "classes_": np.ndarray,
        "centroids_": Array(np.float64, None, "columns"),
    }
    classes_: np.ndarray
    centroids_: np.ndarray

    def __init__(self, *, tokenizer: Tokenizer | None = None, n_jobs: int | None = None) -> None:
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    @property
    def n_features_in_(self) -> int:
        self._check_fitted()
        return self.centroids_.shape[1]

    def fit(self, X: Any, y: Any) -> Self:
        """Find the centroid of each class. `y` holds a label for each document."""
        n_jobs = resolve_n_jobs(self.n_jobs)
        matrix, fields = self._training_matrix(X)
        labels = _as_labels(y, matrix.shape[0])
        classes, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; it needs two or more")
        check_memory(24.0 * len(classes) * matrix.shape[1], "the centroids", "use fewer classes")
        with Workers(n_jobs) as workers:
            centroids = sum_by_group(matrix, groups, len(classes), workers) / sizes[:, None]
        self._restore(fields | {"classes_": classes, "centroids_": centroids, "n_jobs_": n_jobs})
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A score per document: -1 at the first class's centroid and +1 at the second's.

        With more than two classes, a score per document and class; the nearest class has the most.
        """
        matrix = self._new_matrix(X, self.n_features_in_)
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            scores = multiply(matrix, self.coef_.T, workers) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of the nearest centroid; at a tie, the first."""
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def score(self, X: Any, y: Any) -> float:
        """The share of documents whose class is predicted correctly."""
        predicted = self.predict(X)
        if len(predicted) == 0:
            raise ValueError("X has no documents to score")
        return float(np.mean(predicted == _as_labels(y, len(predicted))))

    def top_words(self, k: int = 10, *, words: Sequence[str] | None = None) -> dict[Any, list[str]]:
        """For each class, the `k` words that pull a document toward it most.

        `words` labels the columns of a model that was fitted on a matrix.
        """
        labels, k = self._labels(words, self.n_features_in_), check_int("k", k, 0)
        pulls = self.centroids_ - self.centroids_.mean(axis=0)
        return {
            name: [labels[index] for index in largest(pull, k)]
            for name, pull in zip(self.classes_.tolist(), pulls, strict=True)
        }

    def _restore(self, values: dict[str, Any]) -> None:
        centroids = values["centroids_"]
        if len(centroids) < 2 or values["classes_"].shape != (len(centroids),):
            raise ValueError("classes_ does not fit centroids_")
        # Seen from the middle, -|x - c|² / 2 is x·c - |c|² / 2 plus what all classes share.
        middle = centroids.mean(axis=0)
        pulls = centroids - middle
        squares = np.einsum("ij,ij->i", pulls, pulls)
        intercepts = (squares.mean() - squares) / 2 - np.einsum("ij,j->i", pulls, middle)
        if not all_finite(intercepts):
            raise ValueError("the values of X are too large to square; scale them down")
        rows, unit = slice(1 if len(centroids) == 2 else 0, None), squares.mean() or 1
        self.coef_ = np.divide(pulls[rows], unit, order="F")
        self.intercept_ = intercepts[rows] / unit
        super()._restore(values)


def _as_labels(y: Any, n_documents: int) -> np.ndarray:
    labels = np.asarray(y)
    if labels.shape != (n_documents,):
        raise ValueError(
            f"y must hold one label for each of the {n_documents:,} documents, but its shape is "
            f"{labels.shape}"
        )
    if labels.dtype.kind in "biu":
        return labels
    items = list(y)  # NumPy would have turned a NaN among strings into "nan"
    if all(isinstance(label, str) for label in items):
        return labels
    for index, label in enumerate(items):
        is_whole = isinstance(label, int | float | np.number | np.bool_) and float(label) % 1 == 0
        if not (isinstance(label, str) if isinstance(items[0], str) else is_whole):
            raise ValueError(
                f"y[{index}] is {label!r}; labels must be all strings or all whole numbers"
            )
    return labels
