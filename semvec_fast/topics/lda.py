"""Latent Dirichlet allocation by collapsed Gibbs sampling."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros, padded_width, running_total
from semvec_fast._core.checks import check_bool, check_int, check_memory, check_real, check_seed
from semvec_fast._core.progress import Callback, Progress, Step, check_callback
from semvec_fast._core.schema import Array, Sparse, Words
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.linear_model import is_matrix
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.base import TopicModel
from semvec_fast.topics.documents import corpus_of_counts, training_text
from semvec_fast.topics.gibbs_chain import GibbsChain
from semvec_fast.topics.gibbs_run import GibbsRun
from semvec_fast.topics.gibbs_start import (
    check_seed_words,
    seed_counts,
    starting_topics,
    topics_for_words,
)
from semvec_fast.topics.priors import MAX_PRIOR, MAX_TOPICS, MIN_PRIOR, checked_alpha

CLUSTER_FINGERPRINT = "a cluster's"


class LDA(TopicModel):
    """Topics, found by collapsed Gibbs sampling. One seed gives one result at any `n_jobs`.

    n_topics: the number of topics.
    alpha: the prior count of each topic in a document: one number, or one per topic. None is
        5 / n_topics, at most 0.5.
    beta: the prior count of each word in a topic.
    n_iter: the number of sweeps over the corpus.
    optimize_priors: learn an asymmetric alpha, and beta, starting from the given values.
    n_samples: how many states from the second half of the chain the estimates average.
    seed_words: {name: words}. The first topics take these names and are drawn to these words.
    prune: remove function words, numbers, and rare and ubiquitous words. None does so for raw
        strings only.
    tokenizer: splits raw strings.
    random_state: an integer repeats a run bit for bit on one instruction set.
    callback: gets a `Step` after each sweep, and stops the training by returning True.

    After `fit`, besides the properties below:

    words_, word_counts_: the words that were kept, and how often each occurs. The words of a matrix
        are its column numbers.
    removed_words_: the words that `prune` removed, most frequent first.
    doc_lengths_: the number of tokens kept in each document.
    preparation_: how strings become tokens, or None.
    alpha_, beta_: the priors at the end.
    n_iter_: the number of sweeps so far.
    log_likelihood_trace_: rows of sweep and log-likelihood per token.
    token_topics_: the last topic of each kept token.
    """

    _saved_fields: ClassVar[dict[str, Any]] = TopicModel._saved_fields | {
        "beta_": float,
        "n_iter_": int,
        "log_likelihood_trace_": Array(np.float64, None, 2),
        "token_topics_": Array(np.uint16, None, below="topics"),
        "_mean_doc_counts": Sparse("documents", "topics"),
        "_mean_word_counts": Sparse("words", "topics"),
        "_seed_counts": Sparse("words", "topics"),
        "_seed_names": Words(None),
        "_seed": int,
        "_fingerprint": str,
    }
    beta_: float
    n_iter_: int
    token_topics_: np.ndarray
    _mean_doc_counts: sparse.csr_matrix
    _mean_word_counts: sparse.csr_matrix
    _seed_names: list[str]
    _fingerprint: str

    def __init__(
        self,
        n_topics: int = 20,
        *,
        alpha: float | Sequence[float] | None = None,
        beta: float = 0.01,
        n_iter: int = 1000,
        optimize_priors: bool = True,
        n_samples: int = 10,
        seed_words: Mapping[str, Sequence[str]] | None = None,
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
        self.optimize_priors = optimize_priors
        self.n_samples = n_samples
        self.seed_words = seed_words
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
        """The same as `fit(X).transform(X)`, reading `X` once. `doc_topic_` needs no inference."""
        corpus = self._fit(X)
        return self._wrap_output(self._infer(self._counts(X if is_matrix(X) else corpus)), X)

    def resume(self, X: Any, n_iter: int | None = None) -> Self:
        """Make `n_iter` more sweeps over the training documents, as an unbroken run would have."""
        self._check_fitted()
        if self._fingerprint == CLUSTER_FINGERPRINT:
            raise ValueError(
                "a model that was fitted on a cluster cannot resume; fit it with a larger n_iter"
            )
        n_iter = check_int("n_iter", self.n_iter if n_iter is None else n_iter)
        self._check_training_options()
        corpus = (
            corpus_of_counts(self._counts(X), self.words_) if is_matrix(X) else self._new_text(X)
        )
        if corpus.fingerprint() != self._fingerprint:
            raise ValueError(
                "X is not what this model was fitted on; resume needs the same documents in the "
                "same order. To learn from other documents, call fit"
            )
        self._train(corpus, {name: getattr(self, name) for name in self._saved_fields}, n_iter)
        return self

    def document_tokens(self, X: Any, number: int) -> list[tuple[str, int | None]]:
        """Each token of document `number` with its topic, or with None if it was removed.

        `X` is the training text: a `Corpus`, or a list of strings or of token lists.
        """
        self._check_fitted()
        if not len(self.doc_lengths_):
            raise ValueError("this model has no documents' topics; fit it with keep_documents=True")
        number = check_int("number", number, 0, len(self.doc_lengths_) - 1)
        topics = self.token_topics_[slice(*self.token_offsets_[number : number + 2])].tolist()
        chosen = (X if isinstance(X, Corpus | list) else list(X))[number : number + 1]
        tokens = [token for document in self._new_text(chosen) for token in document]
        if sum(token in self._column_of for token in tokens) != len(topics):
            raise ValueError("X is not the text that this model was fitted on")
        remaining = iter(topics)
        return [(t, next(remaining) if t in self._column_of else None) for t in tokens]

    @property
    def log_likelihood_(self) -> float:
        """log p(words, topics) per token, after the last sweep."""
        return float(self.log_likelihood_trace_[-1, 1])

    @cached_property
    def topic_word_(self) -> np.ndarray:  # type: ignore[override]
        """p(word|topic), one row per topic."""
        return self._word_weights[:, : len(self.alpha_)].T

    @cached_property
    def doc_topic_(self) -> np.ndarray:  # type: ignore[override]
        """p(topic|document) for the training documents."""
        self._check_fitted()
        n_bytes = 4.0 * len(self.doc_lengths_) * len(self.alpha_)
        check_memory(n_bytes, "doc_topic_", "transform the documents in parts instead")
        return self._doc_topic_rows(slice(None))

    @cached_property
    def topic_prevalence_(self) -> np.ndarray:  # type: ignore[override]
        """p(topic): each topic's share of the tokens."""
        self._check_fitted()
        shares = self._topic_sizes + self.alpha_
        return shares / shares.sum()

    @cached_property
    def topic_names_(self) -> list[str]:
        """The names in `seed_words`, then the other topics' numbers, as in topic7."""
        return self._seed_names + super().topic_names_[len(self._seed_names) :]

    @cached_property
    def token_offsets_(self) -> np.ndarray:
        """Document i has `token_topics_[token_offsets_[i]:token_offsets_[i + 1]]`."""
        return running_total(self.doc_lengths_)

    @cached_property
    def _topic_sizes(self) -> np.ndarray:
        counts = self._mean_word_counts
        return np.bincount(counts.indices, counts.data, len(self.alpha_))

    @cached_property
    def _word_weights(self) -> np.ndarray:
        self._check_fitted()
        n_words, n_topics = self._mean_word_counts.shape
        scale = (1 / (self._topic_sizes + n_words * self.beta_)).astype(np.float32)
        weights = aligned_zeros((n_words, padded_width(n_topics)))
        weights[:, :n_topics] = self.beta_ * scale
        counts = self._mean_word_counts.tocoo()
        weights[counts.row, counts.col] += counts.data * scale[counts.col]
        return weights

    def _doc_topic_rows(self, rows: slice) -> np.ndarray:
        shares = self._mean_doc_counts[rows].toarray()
        shares += self.alpha_.astype(np.float32)
        shares /= (self.doc_lengths_[rows, None] + self.alpha_.sum()).astype(np.float32)
        return shares

    def _check_training_options(self) -> None:
        check_bool("optimize_priors", self.optimize_priors)
        check_int("n_samples", self.n_samples)
        check_callback(self.callback)
        resolve_n_jobs(self.n_jobs)

    def _fit(self, X: Any, make_chain: Any = GibbsChain) -> Corpus:
        n_topics = check_int("n_topics", self.n_topics, 1, MAX_TOPICS)
        n_iter = check_int("n_iter", self.n_iter)
        seeds = check_seed_words(self.seed_words, n_topics)
        self._check_training_options()
        start: dict[str, Any] = {
            "alpha_": checked_alpha(self.alpha, n_topics),
            "beta_": check_real("beta", self.beta, MIN_PRIOR, MAX_PRIOR),
            "n_iter_": 0,
            "log_likelihood_trace_": np.empty((0, 2)),
            "_seed_names": list(seeds),
            "_seed": check_seed(self.random_state),
        }
        text = training_text(X, self.tokenizer, self.prune, self.n_jobs, self.progress)
        check_memory(
            4.0 * n_topics * len(text.words),
            f"a table of n_topics={n_topics:,} by {len(text.words):,} words",
            "use fewer topics, or drop rare words with Corpus.filter",
        )
        start["_seed_counts"] = seed_counts(seeds, text, n_topics)
        word_topics = topics_for_words(text.word_counts, n_topics, start["_seed"])
        start["token_topics_"] = partial(starting_topics, word_topics, start["_seed_counts"])
        start["_fingerprint"] = text.corpus.fingerprint()
        self._train(text.corpus, start | text.fields(), n_iter, make_chain)
        return text.corpus

    def _train(
        self, corpus: Corpus, start: dict[str, Any], n_iter: int, make_chain: Any = GibbsChain
    ) -> None:
        """Continues from the fields in `start`. The model changes only once all has gone well."""
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            run = GibbsRun(
                corpus, start, n_iter, self.n_samples, self.optimize_priors, workers, make_chain
            )
            with Progress("LDA", n_iter, "sweeps", self.progress) as bar:
                for number in range(1, n_iter + 1):
                    metrics = run.sweep()
                    bar.advance()
                    if bar.finish_step(Step(self, number, n_iter, metrics), self.callback):
                        break
            self._restore(start | run.fields())

    def _restore(self, values: dict[str, Any]) -> None:
        check_real("beta_", values["beta_"], MIN_PRIOR, MAX_PRIOR)
        check_int("_seed", values["_seed"], 0, 2**63 - 1)
        check_int("n_iter_", values["n_iter_"])
        checked_alpha(values["alpha_"], len(values["alpha_"]))
        if len(values["_seed_names"]) > len(values["alpha_"]):
            raise ValueError("there are more names than topics")
        for name in ("_mean_doc_counts", "_mean_word_counts"):
            if values[name].dtype != np.float32 or (values[name].data < 0).any():
                raise ValueError(f"{name} does not hold counts")
        if len(values["token_topics_"]) != values["doc_lengths_"].sum():
            raise ValueError("token_topics_ does not fit doc_lengths_")
        super()._restore(values)
