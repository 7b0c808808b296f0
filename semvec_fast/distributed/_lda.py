"""LDA on a cluster: each shard samples its own documents against the others' last counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from distributed import Future
from scipy import sparse

from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.distributed._cluster import Cluster, LostWorkError
from semvec_fast.distributed._corpus import ClusterCorpus
from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.gibbs_chain import GibbsChain
from semvec_fast.topics.lda import LDA
from semvec_fast.topics.priors import CountHistogram

Question = Callable[[GibbsChain, Workers], Any]


def fit_lda(model: LDA, texts: Any, cluster: Cluster, keep_documents: bool) -> LDA:
    model._check_training_options()
    corpus = ClusterCorpus(cluster, texts, model.tokenizer)
    prune = corpus.preparation is not None if model.prune is None else model.prune
    chain = partial(ShardedChain, model.n_jobs, keep_documents)
    model.set_params(tokenizer=None, prune=prune)._fit(corpus, chain)
    return model


class ShardedChain:
    """Stands for a `GibbsChain`. Without `keep_documents` it reports no document's topics."""

    def __init__(
        self,
        n_jobs: int | None,
        keep_documents: bool,
        corpus: ClusterCorpus,
        words: list[str],
        n_topics: int,
        seed: int,
        topics: Any,
        **_: Any,
    ) -> None:
        self.n_words, self.n_topics, self.n_sweeps = len(words), n_topics, 0
        self._cluster, self._keep_documents = corpus.cluster, keep_documents
        corpora = corpus.shards(words)
        n_jobs = self._cluster.threads_per_shard(n_jobs, len(corpora))
        self._advance(
            self._cluster.submit(_Shard.start, part, n_topics, seed + i, topics, n_jobs, shard=i)
            for i, part in enumerate(corpora)
        )
        self.set_outside_counts(sparse.csr_matrix((len(words), n_topics)))
        lengths, repeats = np.hstack(self._ask(_length_counts))
        distinct, positions = np.unique(lengths, return_inverse=True)
        self.length_counts = distinct, np.bincount(positions, repeats)
        self.doc_lengths = self._join(_doc_lengths, np.int64)

    def set_outside_counts(self, counts: sparse.csr_matrix) -> None:
        self._outside = self._cluster.share(counts.astype(np.int64))

    def sweep(self, alpha: np.ndarray, beta: float, workers: Workers) -> None:
        arguments = (self._total, self._outside, alpha, beta)
        self._advance(
            self._cluster.submit(_Shard.sweep, shard, *arguments, shard=i)
            for i, shard in enumerate(self._shards)
        )
        self.n_sweeps += 1

    def histograms(self, workers: Workers) -> tuple[CountHistogram, CountHistogram]:
        words = self._cluster.submit(CountHistogram.of, self._total)
        return CountHistogram.join(self._ask(_doc_histogram)), self._cluster.gather(words)

    def word_counts(self, workers: Workers) -> sparse.csr_matrix:
        return self._cluster.gather(self._total)

    def doc_counts(self, workers: Workers) -> sparse.csr_matrix:
        if not self._keep_documents:
            return sparse.csr_matrix((0, self.n_topics))
        return sparse.vstack(self._ask(GibbsChain.doc_counts), format="csr")

    def token_topics(self, workers: Workers) -> np.ndarray:
        return self._join(GibbsChain.token_topics, np.uint16)

    def _join(self, question: Question, dtype: Any) -> np.ndarray:
        return np.concatenate(self._ask(question)) if self._keep_documents else np.zeros(0, dtype)

    def _advance(self, shards: Any) -> None:
        self._shards: list[Future] = list(shards)
        submit = self._cluster.submit
        counts = [submit(getattr, s, "counts", shard=i) for i, s in enumerate(self._shards)]
        self._total = self._cluster.reduce(partial(reduce, add), counts)

    def _ask(self, question: Question) -> list[Any]:
        submit = self._cluster.submit
        asked = [submit(_Shard.ask, s, question, shard=i) for i, s in enumerate(self._shards)]
        return self._cluster.gather(asked)


@dataclass
class _Shard:
    """A shard after some sweep. The next sweep takes its chain over, because a copy would be slow.

    Should Dask come back to it after losing a worker, that is an error, and never a wrong state.
    """

    chain: GibbsChain | None
    counts: sparse.csr_matrix  # words × topics
    n_threads: int

    @staticmethod
    def start(corpus: Corpus, n_topics: int, seed: int, topics: Any, n_jobs: int) -> "_Shard":
        with Workers(resolve_n_jobs(n_jobs)) as workers:
            chain = GibbsChain(corpus, corpus.words, n_topics, seed, topics=topics, workers=workers)
            return _Shard(chain, chain.word_counts(workers), workers.n_threads)

    def sweep(
        self, total: sparse.csr_matrix, outside: sparse.csr_matrix, alpha: np.ndarray, beta: float
    ) -> "_Shard":
        chain, self.chain = self._current(), None
        chain.set_outside_counts(total - self.counts + outside)
        with Workers(self.n_threads) as workers:
            chain.sweep(alpha, beta, workers)
            return _Shard(chain, chain.word_counts(workers), self.n_threads)

    def ask(self, question: Question) -> Any:
        with Workers(self.n_threads) as workers:
            return question(self._current(), workers)

    def _current(self) -> GibbsChain:
        if self.chain is None:
            raise LostWorkError("a shard's earlier state")
        return self.chain


def _doc_lengths(chain: GibbsChain, workers: Workers) -> np.ndarray:
    return chain.doc_lengths


def _length_counts(chain: GibbsChain, workers: Workers) -> np.ndarray:
    return np.array(chain.length_counts)


def _doc_histogram(chain: GibbsChain, workers: Workers) -> CountHistogram:
    return CountHistogram.of(chain.doc_counts(workers))
