"""A stretch of a Gibbs chain: its sweeps, changes of the priors and averaged samples."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.threads import Workers
from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.gibbs_chain import GibbsChain
from semvec_fast.topics.priors import CountSummary

INTERVAL = 10  # sweeps between likelihoods, between changes of the priors, and between samples
WARM_UP = 30  # sweeps in which beta cools to its value
BURN_IN = 60  # sweeps before the priors first change


def warm_beta(beta: float, n_sweeps: int, mean_count: float) -> float:
    """The beta for a chain's next sweep; `mean_count` is tokens / (words × topics).

    A large beta lets a word try topics that it has no token in yet, so topics form sooner. Were it
    near the mean count, they would merge.
    """
    hottest = max(beta, min(0.3, 0.4 * mean_count))
    return beta * (hottest / beta) ** max(0, 1 - (n_sweeps + 1) / WARM_UP)


class GibbsRun:
    """Continues from `start`, an LDA's fields. Only the choice of samples depends on `n_iter`."""

    def __init__(
        self,
        corpus: Corpus,
        start: dict[str, Any],
        n_iter: int,
        n_samples: int,
        optimize_priors: bool,
        workers: Workers,
        make_chain: Callable[..., GibbsChain],
    ) -> None:
        self._alpha, self._beta = start["alpha_"], start["beta_"]
        self._trace = [row for row in start["log_likelihood_trace_"] if row[0] % INTERVAL == 0]
        self._optimize_priors, self._workers = optimize_priors, workers
        self._chain = make_chain(
            corpus,
            start["words_"],
            len(self._alpha),
            start["_seed"],
            topics=start["token_topics_"],
            n_sweeps=start["n_iter_"],
            workers=workers,
        )
        if start["_seed_counts"].nnz:
            self._chain.set_outside_counts(start["_seed_counts"])
        self._mean_count = start["word_counts_"].mean() / len(self._alpha)
        last = start["n_iter_"] + n_iter
        spacing = max(1, min(INTERVAL, last // (2 * n_samples)))
        self._sampled_sweeps = range(last, last // 2, -spacing)[:n_samples]
        self._sums: list[sparse.csr_matrix] = []
        self._n_summed = 0

    def sweep(self) -> dict[str, float]:
        """Gives the likelihood after every tenth sweep."""
        beta = warm_beta(self._beta, self._chain.n_sweeps, self._mean_count)
        self._chain.sweep(self._alpha, beta, self._workers)
        number = self._chain.n_sweeps
        if number in self._sampled_sweeps:
            self._add_sample()
        if number % INTERVAL:
            return {}
        self._assess(self._optimize_priors and number >= BURN_IN)
        return {"log_likelihood": self._trace[-1][1]}

    def fields(self) -> dict[str, Any]:
        """The fields that the run has changed."""
        chain = self._chain
        if chain.n_sweeps % INTERVAL:
            self._assess(optimize=False)
        if not self._n_summed:  # stopped early
            self._add_sample()
        doc_sums, word_sums = self._sums
        return {
            "alpha_": self._alpha,
            "beta_": self._beta,
            "n_iter_": chain.n_sweeps,
            "n_jobs_": self._workers.n_threads,
            "log_likelihood_trace_": np.array(self._trace),
            "token_topics_": chain.token_topics(self._workers),
            "doc_lengths_": chain.doc_lengths,
            "_mean_doc_counts": doc_sums * np.float32(1 / self._n_summed),
            "_mean_word_counts": word_sums * np.float32(1 / self._n_summed),
        }

    def _assess(self, optimize: bool) -> None:
        chain = self._chain
        summary = CountSummary(*chain.histograms(self._workers), chain.length_counts, chain.n_words)
        if optimize:
            self._alpha = summary.improve_alpha(self._alpha)
            self._beta = summary.improve_beta(self._beta)
        self._trace.append((chain.n_sweeps, summary.log_likelihood(self._alpha, self._beta)))

    def _add_sample(self) -> None:
        tables = [self._chain.doc_counts(self._workers), self._chain.word_counts(self._workers)]
        for table in tables:
            table.data = table.data.astype(np.float32)
        if self._sums:
            tables = self._workers.map(lambda side: self._sums[side] + tables[side], range(2))
        self._sums = tables
        self._n_summed += 1
