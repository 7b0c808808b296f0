"""A document as the mean of its words' vectors."""

from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import check_bool, check_choice, check_memory
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs, split_rows
from semvec_fast._kernels.pooling import weighted_means
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.neighbours import unit_rows
from semvec_fast.vectors.word_vectors import WordVectors

_VALUES_PER_TASK = 2**24


class DocumentVectors(Transformer):
    """Gives each document the mean of its known words' `vectors`, or zeros if it has none.

    With `weighting="tfidf"`, a token counts as much as its word's idf among the fitted documents,
    ln((1 + n) / (1 + df)) + 1. `normalize` scales each row to length 1. Strings are split by
    `tokenizer`, or else as the vectors' training text was, or else by `Tokenizer()`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "idf_": Array(np.float32, None, minimum=1, optional=True),
        "preparation_": Preparation | None,
    }

    def __init__(
        self,
        vectors: WordVectors,
        *,
        weighting: str = "mean",
        normalize: bool = False,
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.weighting = weighting
        self.normalize = normalize
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to prepare text and, for tf-idf, `idf_`: one weight for each known word."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`, reading `X` once."""
        return self._wrap_output(self._means(*self._fit(X)), X)

    def transform(self, X: Any) -> Any:
        """One float32 row for each document."""
        self._check_fitted()
        corpus = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
        return self._wrap_output(self._means(corpus, self.vectors.indices(corpus.words)), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self._numbered_features(self.vectors.dim)

    def _fit(self, X: Any) -> tuple[Corpus, np.ndarray]:
        """Gives the documents, and the row of each of their words."""
        self._check_options()
        n_threads = resolve_n_jobs(self.n_jobs)
        if self.tokenizer is None and self.vectors.preparation is not None:
            corpus = as_prepared_corpus(X, self.vectors.preparation, n_jobs=n_threads)
        else:
            corpus = as_corpus(X, self.tokenizer, n_jobs=n_threads)
        rows = self.vectors.indices(corpus.words)
        known = rows >= 0
        if not known.any():
            raise ValueError("no word of X has a vector; check the tokenizer and the letter case")
        idf = None
        if self.weighting == "tfidf":
            frequencies = np.zeros(len(self.vectors))
            frequencies[rows[known]] = corpus.document_frequencies[known]
            idf = (np.log((1 + len(corpus)) / (1 + frequencies)) + 1).astype(np.float32)
        self.idf_, self.preparation_, self.n_jobs_ = idf, corpus.preparation, n_threads
        return corpus, rows

    def _means(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        self.vectors._check_shape()  # the kernel trusts `rows`, and `matrix` may have been replaced
        shape = (len(corpus), self.vectors.dim)
        check_memory(4 * shape[0] * shape[1], f"{shape[0]:,} vectors", "transform them in batches")
        weights = np.ones(len(rows), np.float32) if self.idf_ is None else self.idf_[rows]
        means = np.zeros(shape, np.float32)

        def fill(part: tuple[int, int]) -> None:
            block, offsets = means[slice(*part)], corpus.offsets[part[0] : part[1] + 1]
            weighted_means(corpus.ids, offsets, rows, weights, self.vectors.matrix, block)
            if not all_finite(block):
                raise ValueError("the vectors hold NaN or values too large to add up")
            if self.normalize:
                block[:] = unit_rows(block)

        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            workers.map(fill, split_rows(corpus.offsets, 1 + _VALUES_PER_TASK // shape[1]))
        return means

    def _check_options(self) -> None:
        if not isinstance(self.vectors, WordVectors):
            raise TypeError(
                "vectors must be WordVectors, such as a fitted model's vectors_, not "
                f"{type(self.vectors).__name__}"
            )
        check_choice("weighting", self.weighting, ("mean", "tfidf"))
        check_bool("normalize", self.normalize)

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        self._check_options()
        if self.idf_ is not None and len(self.idf_) != len(self.vectors):
            raise ValueError("idf_ does not have one value for each word")
