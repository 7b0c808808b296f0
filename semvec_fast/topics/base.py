"""What the probabilistic topic models share: input, outputs and evaluation."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import padded_copy
from semvec_fast._core.checks import (
    check_choice,
    check_int,
    check_memory,
    check_real,
    import_optional,
)
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.counts.linear_model import count_known, is_matrix, largest
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.documents import as_counts, corpus_of_counts
from semvec_fast.topics.inference import completion_log_likelihood, infer_topics
from semvec_fast.topics.priors import MAX_TOPICS
from semvec_fast.topics.ranking import leading_documents


class TopicModel(Transformer):
    """A model of p(word|topic) and p(topic|document).

    A subclass supplies `topic_word_`, `doc_topic_` and `topic_prevalence_`, as attributes or as
    cached properties, and becomes fitted by passing its fields to `_restore`.
    """

    _takes_matrices = True
    _saved_fields: ClassVar[dict[str, Any]] = {
        "words_": Words("words"),
        "word_counts_": Array(np.int64, "words", minimum=0),
        "removed_words_": Words(None),
        "preparation_": Preparation | None,
        "_fitted_on_matrix": bool,
        "alpha_": Array(np.float64, "topics", minimum=1e-12),
        "doc_lengths_": Array(np.int64, "documents", minimum=0),
        "n_jobs_": int,
    }

    tokenizer: Tokenizer | None
    n_jobs: int | None
    words_: list[str]
    word_counts_: np.ndarray
    removed_words_: list[str]
    preparation_: Preparation | None
    _fitted_on_matrix: bool
    alpha_: np.ndarray
    doc_lengths_: np.ndarray
    topic_word_: np.ndarray
    doc_topic_: np.ndarray
    topic_prevalence_: np.ndarray
    log_likelihood_trace_: np.ndarray

    @cached_property
    def topic_names_(self) -> list[str]:
        """A label for each topic."""
        self._check_fitted()
        return [f"topic{number}" for number in range(len(self.alpha_))]

    @cached_property
    def word_topic_(self) -> np.ndarray:
        """p(topic|word), one row per word: p(word|topic) p(topic), normalised."""
        joint = np.multiply(self.topic_word_.T, self.topic_prevalence_, dtype=np.float32, order="C")
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def top_word_indices(self, k: int = 10, *, relevance: float = 1.0) -> np.ndarray:
        """Like `top_words`, as positions in `words_`."""
        self._check_fitted()
        k, relevance = check_int("k", k, 0), check_real("relevance", relevance, 0, 1)
        # λ log p(w|t) + (1 - λ) log(p(w|t) / p(w)) ranks like p(w|t) / p(w)^(1 - λ).
        divisors = np.where(self.word_counts_, self.word_counts_ ** (1 - relevance), np.inf)
        return np.array([largest(row / divisors, k) for row in self.topic_word_])

    def top_words(
        self, k: int = 10, *, relevance: float = 1.0, words: Sequence[str] | None = None
    ) -> list[list[str]]:
        """Each topic's `k` leading words.

        `relevance=1` ranks by probability. Lower values favour words that are particular to the
        topic; 0.6 reads well. `words` labels the columns of a model that was fitted on a matrix.
        """
        ranked, labels = self.top_word_indices(k, relevance=relevance), self._labels(words)
        return [[labels[index] for index in row] for row in ranked.tolist()]

    def top_documents(self, k: int = 10) -> np.ndarray:
        """For each topic, the numbers of the `k` training documents with the largest share of it.

        Empty documents come last.
        """
        self._check_fitted()
        k, empty = check_int("k", k, 0), np.flatnonzero(self.doc_lengths_ == 0)
        leading = leading_documents(self._doc_topic_rows, self.doc_lengths_, k)
        return np.array([np.append(numbers, empty[: k - len(numbers)]) for numbers in leading])

    def transform(self, X: Any, *, method: str = "infer") -> Any:
        """p(topic|document), one row per document. A row depends only on its own document.

        `method="lexicon"` gives the instant estimate Σ p(topic|word) p(word|document). Unknown
        words are ignored, and a document with no known word gets the prior.
        """
        check_choice("method", method, ("infer", "lexicon"))
        counts = self._counts(X)
        shares = self._infer(counts) if method == "infer" else self._lexicon_estimate(counts)
        return self._wrap_output(shares, X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        return np.array(self.topic_names_, dtype=object)

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log-likelihood per token: minus the logarithm of `perplexity`."""
        counts, n_threads = self._counts(X), resolve_n_jobs(self.n_jobs)
        return completion_log_likelihood(counts, self._word_weights, self.alpha_, n_threads)

    def perplexity(self, X: Any) -> float:
        """Perplexity per token by document completion. Lower is better.

        Half of each document's known tokens give its topic shares, which predict the other half.
        """
        return math.exp(-self.score(X))

    def coherence(self, X: Any, measure: str = "npmi", *, k: int = 10, **options: Any) -> Any:
        """Each topic's "npmi" or "umass" coherence: how its `k` top words go together in `X`.

        `window` is the number of tokens within which NPMI counts two words as together.
        """
        from semvec_fast.topics.coherence import coherence

        self._check_fitted()
        if is_matrix(X):
            if measure == "npmi":
                raise ValueError(
                    "a matrix has no word order, which NPMI needs; use measure='umass'"
                )
            corpus = corpus_of_counts(self._counts(X), self.words_)
        else:
            corpus = self._new_text(X)
        return coherence(corpus, self.top_words(k), measure, n_jobs=self.n_jobs, **options)

    def to_lexicon(
        self, k: int | None = None, *, words: Sequence[str] | None = None, **options: Any
    ) -> Any:
        """A `TopicLexicon` of p(topic|word), for all words or for each topic's `k` top words.

        `options` go to the lexicon, which learns its idf when it is fitted.
        """
        from semvec_fast.topics.lexicon import TopicLexicon

        labels = np.array(self._labels(words), dtype=object)
        k = len(labels) if k is None else min(check_int("k", k), len(labels))
        check_memory(100.0 * k * len(self.alpha_), "the lexicon", "give k, the words per topic")
        ranked = self.top_word_indices(k)
        topics = {
            name: dict(zip(labels[row], self.word_topic_[row, topic].tolist(), strict=True))
            for topic, (name, row) in enumerate(zip(self.topic_names_, ranked, strict=True))
        }
        if "tokenizer" not in options:
            options.setdefault("preparation", self.preparation_)
        return TopicLexicon(topics, **options)

    def to_pyldavis(self, *, words: Sequence[str] | None = None, **options: Any) -> Any:
        """pyLDAvis' prepared data, with our topic numbers. `options` go to `pyLDAvis.prepare`."""
        labels = np.array(self._labels(words), dtype=object)
        used, filled = self.word_counts_ > 0, self.doc_lengths_ > 0
        prepared = import_optional("pyLDAvis", "to_pyldavis", "pyLDAvis").prepare(
            topic_term_dists=_normalised(self.topic_word_[:, used]),
            doc_topic_dists=_normalised(self.doc_topic_[filled]),
            doc_lengths=self.doc_lengths_[filled],
            vocab=labels[used],
            term_frequency=self.word_counts_[used],
            **{"sort_topics": False, "start_index": 0, "n_jobs": 1} | options,
        )
        for axis in "xy":  # its eigenvectors can come as complex numbers, which it cannot display
            prepared.topic_coordinates[axis] = prepared.topic_coordinates[axis].to_numpy().real
        return prepared

    def _repr_html_(self) -> str:
        from semvec_fast._report.notebook import topics_html

        return topics_html(self)

    def __getstate__(self) -> dict[str, Any]:
        """Without derived tables, which are large and padded for this processor."""
        return {name: value for name, value in vars(self).items() if not self._is_derived(name)}

    def _restore(self, values: dict[str, Any]) -> None:
        check_int("the number of topics", len(values["alpha_"]), 1, MAX_TOPICS)
        for name in list(filter(self._is_derived, vars(self))):
            delattr(self, name)
        super()._restore(values)

    @classmethod
    def _is_derived(cls, name: str) -> bool:
        return isinstance(getattr(cls, name, None), cached_property)

    @cached_property
    def _word_weights(self) -> np.ndarray:
        """p(word|topic), one padded row per word."""
        return padded_copy(self.topic_word_.T)

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words_)}

    def _doc_topic_rows(self, rows: slice) -> np.ndarray:
        return self.doc_topic_[rows]

    def _labels(self, words: Sequence[str] | None) -> Sequence[str]:
        self._check_fitted()
        if words is not None and len(words) != len(self.words_):
            raise ValueError(f"words has {len(words):,} labels for {len(self.words_):,} columns")
        return self.words_ if words is None else list(map(str, words))

    def _new_text(self, X: Any) -> Corpus:
        if self._fitted_on_matrix:
            raise TypeError("this model was fitted on a matrix; pass a matrix of token counts")
        return as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)

    def _counts(self, X: Any) -> sparse.csr_matrix:
        """New documents, as counts of `words_`."""
        self._check_fitted()
        if not is_matrix(X):
            return count_known(self._new_text(X), self._column_of, np.int64, self.n_jobs)
        counts = as_counts(X)
        if counts.shape[1] != len(self.words_):
            raise ValueError(
                f"X has {counts.shape[1]:,} columns, but the model has {len(self.words_):,} words; "
                "count the new text with the vectorizer that was used for training"
            )
        return counts

    def _infer(self, counts: sparse.csr_matrix) -> np.ndarray:
        return infer_topics(counts, self._word_weights, self.alpha_, resolve_n_jobs(self.n_jobs))

    def _lexicon_estimate(self, counts: sparse.csr_matrix) -> np.ndarray:
        shares = counts.astype(np.float32) @ self.word_topic_
        shares[~shares.any(axis=1)] = self.alpha_
        shares /= shares.sum(axis=1, keepdims=True)
        return shares


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True, dtype=np.float64)
