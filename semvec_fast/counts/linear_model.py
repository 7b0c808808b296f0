"""The input of the linear models: a matrix as it stands, or text as its tf-idf matrix."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Number
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from semvec_fast._core.estimator import Estimator
from semvec_fast._core.matrices import build_csr
from semvec_fast._core.schema import Words
from semvec_fast.counts.svd import as_matrix
from semvec_fast.counts.tfidf_transformer import TfidfTransformer
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer


def count_known(corpus: Corpus, column_of: dict[str, int], dtype: Any, n_jobs: int | None) -> Any:
    """Counts of a model's words, in a time that depends on the corpus's vocabulary alone."""
    known = sorted(filter(column_of.__contains__, corpus.words), key=column_of.__getitem__)
    counts = corpus.with_vocabulary(known).count_matrix(dtype, n_jobs=n_jobs)
    columns = np.array([column_of[word] for word in known], np.int32)
    if known and columns[-1] >= len(column_of):
        raise ValueError("the model's words_ holds a word more than once; fit again")
    return build_csr(counts.indptr, columns[counts.indices], counts.data, len(column_of))


class LinearModel(Estimator):
    """A model of the rows of a matrix. Its `_saved_fields` name the matrix's width "columns"."""

    _takes_matrices = True
    _saved_fields: ClassVar[dict[str, Any]] = {
        "words_": Words("columns", optional=True),
        "preparation_": Preparation | None,
        "tfidf_": TfidfTransformer | None,
        "n_jobs_": int,
    }

    tokenizer: Tokenizer | None
    n_jobs: int | None
    words_: list[str] | None
    preparation_: Preparation | None
    tfidf_: TfidfTransformer | None

    def _training_matrix(self, X: Any) -> tuple[Any, dict[str, Any]]:
        """The matrix, and the fitted attributes that turn new input into one like it."""
        if not is_matrix(X):
            return self._fit_tfidf(as_corpus(X, self.tokenizer, n_jobs=self.n_jobs).filter())
        if self.tokenizer is not None:
            raise ValueError("a matrix keeps its own columns; leave tokenizer out")
        matrix = as_matrix(X)
        if 0 in matrix.shape:
            raise ValueError(f"X has shape {matrix.shape}; fit needs a row and a column")
        return matrix, {"words_": _column_names(X), "preparation_": None, "tfidf_": None}

    def _fit_tfidf(self, corpus: Corpus, **weighting: Any) -> tuple[Any, dict[str, Any]]:
        if corpus.n_tokens == 0:
            raise ValueError(f"X has no words in its {len(corpus):,} documents")
        counts = corpus.count_matrix(np.float32, n_jobs=self.n_jobs)
        tfidf = TfidfTransformer(**weighting, n_jobs=self.n_jobs).fit(counts)
        fields = {"words_": corpus.words, "preparation_": corpus.preparation, "tfidf_": tfidf}
        return tfidf.transform(counts, copy=False), fields

    def _new_matrix(self, X: Any, n_columns: int) -> Any:
        if not is_matrix(X):
            if self.tfidf_ is None:
                raise TypeError("this model was fitted on a matrix, so X must be one, not text")
            corpus = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
            return self.tfidf_.transform(self._counts(corpus), copy=False)
        matrix, names = as_matrix(X), _column_names(X)
        if matrix.shape[1] != n_columns:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{n_columns} features as input; use the vectorizer that made the training matrix"
            )
        if names and self.words_ and names != self.words_:
            raise ValueError("X's columns must have the names and the order that they had in fit")
        return matrix

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words_ or ())}

    def _counts(self, corpus: Corpus) -> Any:
        return count_known(corpus, self._column_of, np.float32, self.n_jobs)

    def _labels(self, words: Sequence[str] | None, n_columns: int) -> list[str]:
        if words is None:
            if self.words_ is None:
                raise ValueError(
                    "this model was fitted on a matrix; name its columns with "
                    "words=vectorizer.get_feature_names_out()"
                )
            return self.words_
        if len(words) != n_columns:
            raise ValueError(f"words has {len(words):,} labels for {n_columns:,} columns")
        return list(map(str, words))

    def _restore(self, values: dict[str, Any]) -> None:
        tfidf = values["tfidf_"]
        if tfidf is not None and tfidf.n_features_in_ != len(values["words_"] or ()):
            raise ValueError("tfidf_ does not fit words_")
        vars(self).pop("_column_of", None)
        super()._restore(values)


def is_matrix(X: Any) -> bool:
    """Whether X is a table of numbers, as opposed to text."""
    if isinstance(X, list | tuple):
        row: Any = X[0] if X else None
        is_row = isinstance(row, list | tuple | np.ndarray)
        return is_row and isinstance(next(iter(row), ""), Number)
    if len(getattr(X, "shape", ())) != 2:
        return False
    return sparse.issparse(X) or not any(isinstance(cell, str) for cell in np.asarray(X[:1]).flat)


def largest(values: np.ndarray, k: int) -> np.ndarray:
    """The positions of the `k` largest values, largest first; ties go by position."""
    cut = np.partition(values, -k)[-k] if 0 < k < len(values) else -np.inf
    candidates = np.flatnonzero(values >= cut)
    return candidates[np.argsort(-values[candidates], kind="stable")[:k]]


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if set(map(type, names)) == {str} else None
