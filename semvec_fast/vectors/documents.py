"""A document as the mean of its words' vectors."""

from itertools import accumulate, chain
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_choice, check_memory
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
_FEW_TOKENS = 2000  # looking each up is quicker than making a Corpus


class DocumentVectors(Transformer):
    """Gives each document the mean of its known words' `vectors`, or zeros if it has none.

    vectors: a `WordVectors`.
    weighting: "mean" counts each token once. With "tfidf" it counts as much as its word's idf
        among the fitted documents, ln((1 + n) / (1 + df)) + 1, which `idf_` holds.
    norm: "l2" scales each row to length 1, and None does not.
    tokenizer: splits strings. By default they are prepared as the vectors' training text was, or
        else by `Tokenizer()`.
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
        norm: str | None = None,
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.vectors = vectors
        self.weighting = weighting
        self.norm = norm
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to prepare text and, for tf-idf, `idf_`: one weight for each known word."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`, reading `X` once."""
        corpus, rows = self._fit(X)
        return self._wrap_output(self._means(corpus.ids, corpus.offsets, rows), X)

    def transform(self, X: Any) -> Any:
        """One float32 row for each document."""
        self._check_fitted()
        if (words := _few_tokens(X)) is not None:
            ids = np.arange(len(words), dtype=np.int32)
            offsets = np.array([0, *accumulate(map(len, X))])
        else:
            corpus = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
            words, ids, offsets = corpus.words, corpus.ids, corpus.offsets
        return self._wrap_output(self._means(ids, offsets, self.vectors.indices(words)), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns: documentvectors0, documentvectors1, ..."""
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

    def _means(self, ids: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A long document is averaged in pieces, so that all threads share it."""
        size = 1 + _VALUES_PER_TASK // self.vectors.dim
        long = np.flatnonzero(np.diff(offsets) > size) if len(ids) > size else ()
        cuts = [np.arange(offsets[number] + size, offsets[number + 1], size) for number in long]
        pieces = np.sort(np.concatenate([offsets, *cuts])) if cuts else offsets
        means, totals = self._piece_means(ids, pieces, rows, size)
        if cuts:
            firsts = pieces.searchsorted(offsets[long], "right") - 1
            groups = [first + np.arange(1 + len(c)) for first, c in zip(firsts, cuts, strict=True)]
            for group in groups:
                means[group[0]] = totals[group] @ means[group] / max(totals[group].sum(), 1)
            means = np.delete(means, np.concatenate([group[1:] for group in groups]), axis=0)
        for start in range(0, len(means) if self.norm else 0, size):
            means[start : start + size] = unit_rows(means[start : start + size])
        return means

    def _piece_means(
        self, ids: np.ndarray, offsets: np.ndarray, rows: np.ndarray, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The means, and the total weight of each."""
        matrix, n_pieces = self.vectors.matrix, len(offsets) - 1
        check_memory(4 * n_pieces * matrix.shape[1], "the vectors", "transform fewer at a time")
        weights = None if self.idf_ is None else self.idf_[rows]
        means, totals = np.zeros((n_pieces, matrix.shape[1]), np.float32), np.empty(n_pieces)

        def fill(bounds: tuple[int, int]) -> None:
            part, part_offsets = slice(*bounds), offsets[bounds[0] : bounds[1] + 1]
            weighted_means(ids, part_offsets, rows, weights, matrix, means[part], totals[part])

        if len(ids) <= size:
            fill((0, n_pieces))
        else:
            with Workers(resolve_n_jobs(self.n_jobs)) as workers:
                workers.map(fill, split_rows(offsets, size))
        return means, totals

    def _check_options(self) -> None:
        if not isinstance(self.vectors, WordVectors):
            raise TypeError(
                "vectors must be WordVectors, such as a fitted model's vectors_, not "
                f"{type(self.vectors).__name__}"
            )
        check_choice("weighting", self.weighting, ("mean", "tfidf"))
        check_choice("norm", self.norm, (None, "l2"))

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        self._check_options()
        if self.idf_ is not None and len(self.idf_) != len(self.vectors):
            raise ValueError("idf_ does not have one value for each word")


def _few_tokens(X: Any) -> list[str] | None:
    """All the tokens, if X is a short list of token lists."""
    if type(X) is list and len(X) <= _FEW_TOKENS and set(map(type, X)) == {list}:
        tokens = list(chain.from_iterable(X)) if sum(map(len, X)) <= _FEW_TOKENS else []
        if set(map(type, tokens)) == {str}:
            return tokens
    return None
