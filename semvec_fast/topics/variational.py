"""Latent Dirichlet allocation by online variational Bayes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_int, check_memory, check_real, check_seed
from semvec_fast._core.progress import Callback, Progress, Step, check_callback
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.linear_model import is_matrix
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.base import TopicModel
from semvec_fast.topics.documents import training_text
from semvec_fast.topics.priors import MAX_PRIOR, MAX_TOPICS, MIN_PRIOR, checked_alpha
from semvec_fast.topics.pruning import uninformative_words
from semvec_fast.topics.variational_run import VariationalRun

Fields = dict[str, Any]
_MIN_STEPS, _EPOCH_RANGE = 200, (2, 100)  # what n_iter=None aims for, and its limits
_LAST_BATCH = 4096  # documents that are inferred at once after training
_RARE_BELOW = 5  # documents in one chunk; a rarer word that was pruned may join the model later


class VariationalLDA(TopicModel):
    """Topics, found by online variational Bayes. `partial_fit` learns from a stream of chunks.

    n_topics, alpha, beta, prune, tokenizer: as for `LDA`, but the priors stay fixed.
    n_iter: how many passes `fit` makes. None makes about 200 steps, in 2 to 100 passes.
    batch_size: the most documents in one step.
    learning_offset, learning_decay: step t has the weight (learning_offset + t) ** -learning_decay.
    total_documents: the length of the stream, if known. None counts the documents so far.
    random_state: an integer repeats a run bit for bit on one instruction set.
    callback: gets a `Step` after each pass, and stops the training by returning True.

    It has `LDA`'s outputs. `doc_topic_` covers the documents of the latest `fit` or `partial_fit`,
    and `log_likelihood_trace_` has a row for each pass. `n_steps_` and `n_documents_` count the
    steps and documents so far. One seed gives one result at any `n_jobs`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = TopicModel._saved_fields | {
        "beta_": float,
        "n_steps_": int,
        "n_documents_": int,
        "log_likelihood_trace_": Array(np.float64, None, 2),
        "doc_topic_": Array(np.float32, "documents", "topics", minimum=0),
        "_word_topic_counts": Array(np.float32, "words", "topics", minimum=0),
        "_start_weight": float,  # what is left of the random start
        "_prunes": bool,
        "_seed": int,
    }
    beta_: float
    n_steps_: int
    n_documents_: int
    log_likelihood_trace_: np.ndarray
    _word_topic_counts: np.ndarray
    _prunes: bool

    def __init__(
        self,
        n_topics: int = 20,
        *,
        alpha: float | Sequence[float] | None = None,
        beta: float = 0.01,
        n_iter: int | None = None,
        batch_size: int = 512,
        learning_offset: float = 10.0,
        learning_decay: float = 0.7,
        total_documents: int | None = None,
        prune: bool | None = None,
        tokenizer: Tokenizer | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.n_iter = n_iter
        self.batch_size = batch_size
        self.learning_offset = learning_offset
        self.learning_decay = learning_decay
        self.total_documents = total_documents
        self.prune = prune
        self.tokenizer = tokenizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.callback = callback

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a `Corpus`, strings, token lists or a documents × words matrix of counts."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`, reading `X` once."""
        counts = self._fit(X)
        return self._wrap_output(self._infer(counts), X)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Make one pass over the next documents of a stream. Their new words join the model."""
        self._check_training_options()
        if self.__sklearn_is_fitted__():
            counts, fields = self._next_chunk(X)
        else:
            counts, fields = self._start(X, streaming=True)
        if counts.shape[0]:
            self._train(counts, fields, 1, streaming=True)
        return self

    @property
    def log_likelihood_(self) -> float:
        """The mean of log Σ exp E[log p(topic|document) p(word|topic)] over the last pass."""
        return float(self.log_likelihood_trace_[-1, 1])

    @cached_property
    def topic_word_(self) -> np.ndarray:  # type: ignore[override]
        """p(word|topic), one row per topic."""
        self._check_fitted()
        weights = self._word_topic_counts + np.float32(self.beta_)
        weights /= weights.sum(axis=0, dtype=np.float64).astype(np.float32)
        return weights.T

    @cached_property
    def topic_prevalence_(self) -> np.ndarray:  # type: ignore[override]
        """p(topic): each topic's share of the tokens."""
        self._check_fitted()
        shares = self._word_topic_counts.sum(axis=0, dtype=np.float64) + self.alpha_
        return shares / shares.sum()

    def _check_training_options(self) -> None:
        check_int("batch_size", self.batch_size)
        check_real("learning_offset", self.learning_offset, 0)
        check_real("learning_decay", self.learning_decay, 0, 1)
        if self.total_documents is not None:
            check_int("total_documents", self.total_documents, 1, 10**12)
        check_callback(self.callback)
        resolve_n_jobs(self.n_jobs)

    def _fit(self, X: Any) -> sparse.csr_matrix:
        self._check_training_options()
        n_iter = None if self.n_iter is None else check_int("n_iter", self.n_iter)
        counts, fields = self._start(X, streaming=False)
        enough = math.ceil(_MIN_STEPS / math.ceil(counts.shape[0] / self.batch_size))
        self._train(counts, fields, n_iter or int(np.clip(enough, *_EPOCH_RANGE)), streaming=False)
        return counts

    def _start(self, X: Any, streaming: bool) -> tuple[sparse.csr_matrix, Fields]:
        n_topics = check_int("n_topics", self.n_topics, 1, MAX_TOPICS)
        fields = {
            "alpha_": checked_alpha(self.alpha, n_topics),
            "beta_": check_real("beta", self.beta, MIN_PRIOR, MAX_PRIOR),
            "n_steps_": 0,
            "n_documents_": 0,
            "log_likelihood_trace_": np.empty((0, 2)),
            "_word_topic_counts": np.empty((0, n_topics), np.float32),
            "_start_weight": 1.0,
            "_seed": check_seed(self.random_state),
        }
        text = training_text(X, self.tokenizer, self.prune, self.n_jobs, self.progress)
        fields |= text.fields() | {"_prunes": text.is_pruned}
        if streaming and text.removed_words:
            removed = text.corpus.with_vocabulary(text.removed_words)
            fields["removed_words_"] = _not_rare(removed, np.arange(len(removed.words)))
        if text.matrix is not None:
            return text.matrix, fields
        return text.corpus.with_vocabulary(text.words).count_matrix(n_jobs=self.n_jobs), fields

    def _next_chunk(self, X: Any) -> tuple[sparse.csr_matrix, Fields]:
        fields = {name: getattr(self, name) for name in self._saved_fields}
        if is_matrix(X):
            counts = self._counts(X)
        else:
            corpus = self._new_text(X)
            fields["words_"], fields["removed_words_"] = self._grown_vocabulary(corpus)
            counts = corpus.with_vocabulary(fields["words_"]).count_matrix(n_jobs=self.n_jobs)
        fields["word_counts_"] = np.asarray(counts.sum(axis=0), np.int64).ravel()
        fields["word_counts_"][: len(self.words_)] += self.word_counts_
        return counts, fields

    def _grown_vocabulary(self, corpus: Corpus) -> tuple[list[str], list[str]]:
        """`words_` and `removed_words_`, each with its share of the new words in `corpus`."""
        known = {*self.words_, *self.removed_words_}
        is_known = np.fromiter(map(known.__contains__, corpus.words), bool, len(corpus.words))
        new = np.flatnonzero(~is_known & (corpus.word_counts > 0))
        removed = []
        if self._prunes and len(new):
            unwanted = uninformative_words(corpus)[new]
            removed, new = _not_rare(corpus, new[unwanted]), new[~unwanted]
        added = sorted(corpus.words[index] for index in new.tolist())
        return self.words_ + added, self.removed_words_ + removed

    def _train(
        self, counts: sparse.csr_matrix, fields: Fields, n_iter: int, streaming: bool
    ) -> None:
        """Continues from `fields`. The model changes only once all has gone well."""
        (n_rows, n_words), n_topics = counts.shape, len(fields["alpha_"])
        largest_batch = min(max(self.batch_size, _LAST_BATCH), n_rows)
        check_memory(
            4.0 * n_topics * (4 * n_words + n_rows + 2 * largest_batch),
            f"n_topics={n_topics:,} for {n_words:,} words and {n_rows:,} documents",
            "use fewer topics or words, or give partial_fit fewer documents at a time",
        )
        fields["n_documents_"] += n_rows
        size = max(fields["n_documents_"], streaming * (self.total_documents or 0))
        rng = np.random.default_rng([fields["_seed"], fields["n_steps_"]])
        n_batches = math.ceil(n_rows / self.batch_size)
        with (
            Workers(resolve_n_jobs(self.n_jobs)) as workers,
            Progress("VariationalLDA", n_iter * n_rows, "documents", self.progress) as bar,
        ):
            run = VariationalRun(counts, fields, rng, workers)
            for number in range(1, n_iter + 1):
                for batch in run.batches(np.array_split(rng.permutation(n_rows), n_batches)):
                    rate = (self.learning_offset + run.n_steps + 1.0) ** -self.learning_decay
                    run.step(batch, rate, size / len(batch.rows))
                    bar.advance(len(batch.rows))
                if bar.finish_step(Step(self, number, n_iter, run.finish_pass()), self.callback):
                    break
            if not streaming:  # early batches saw topics that have moved since
                groups = np.array_split(np.arange(n_rows), math.ceil(n_rows / largest_batch))
                for batch in run.batches(groups):
                    run.infer(batch)
        self._restore(fields | run.fields())

    def _restore(self, values: Fields) -> None:
        check_real("beta_", values["beta_"], MIN_PRIOR, MAX_PRIOR)
        check_real("_start_weight", values["_start_weight"], 0, 1)
        for name in ("_seed", "n_steps_", "n_documents_"):
            check_int(name, values[name], 0, 2**63 - 1)
        super()._restore(values)


def _not_rare(corpus: Corpus, ids: np.ndarray) -> list[str]:
    common = ids[corpus.document_frequencies[ids] >= _RARE_BELOW]
    return sorted(corpus.words[index] for index in common.tolist())
