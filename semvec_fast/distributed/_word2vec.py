"""Word2Vec on a cluster: each shard trains a replica, and the replicas are merged in rounds."""

from dataclasses import dataclass, replace
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
from distributed import Future

from semvec_fast._core.arrays import padded_copy
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels.replicas import merge_copies
from semvec_fast.distributed._cluster import Cluster
from semvec_fast.distributed._corpus import ClusterCorpus
from semvec_fast.embeddings.vocabulary import Vocabulary
from semvec_fast.embeddings.word2vec import Word2Vec
from semvec_fast.embeddings.word2vec_training import Settings, Training, Weights
from semvec_fast.text.corpus import Corpus

MAX_BLOCKS = 16  # of rows; each is merged by its own task
WARM_UP_TOKENS = 4_000_000
_ROWS_AT_ONCE = 256


def fit_word2vec(model: Word2Vec, texts: Any, cluster: Cluster, rounds_per_epoch: int) -> Word2Vec:
    settings = model._settings()
    corpus = ClusterCorpus(cluster, texts, model.tokenizer)
    training = partial(ShardedTraining, model.n_jobs, rounds_per_epoch)
    return model._fit(corpus, settings, training)


@dataclass
class _Job:
    """What every round needs besides its text and the weights."""

    vocabulary: Vocabulary
    frozen: np.ndarray
    settings: Settings
    n_jobs: int
    n_blocks: int


class ShardedTraining(Weights):
    """Stands for a `Training`. The weights come back here after each epoch."""

    def __init__(
        self,
        n_jobs: int | None,
        rounds_per_epoch: int,
        corpus: ClusterCorpus,
        vocabulary: Vocabulary,
        frozen: np.ndarray,
        settings: Settings,
    ) -> None:
        super().__init__(len(vocabulary.words), settings)
        self._cluster, self._n_rounds, self._n_tokens = (
            corpus.cluster,
            rounds_per_epoch,
            corpus.n_tokens,
        )
        self._corpora = corpus.shards(vocabulary.words)
        self._n_blocks = min(len(self._corpora), MAX_BLOCKS, len(self.rows))
        own_ids = Vocabulary(
            [], vocabulary.counts, np.arange(len(vocabulary.words), dtype=np.int32)
        )
        n_jobs = self._cluster.threads_per_shard(n_jobs, len(self._corpora))
        self._job = self._cluster.share(_Job(own_ids, frozen, settings, n_jobs, self._n_blocks))
        self._blocks: list[Future] = []

    def _train_epoch(self, epoch: int, workers: Workers, progress: Progress) -> tuple[float, int]:
        if epoch == 0:
            blocks = np.array_split(np.ascontiguousarray(self.rows), self._n_blocks)
            self._blocks = self._cluster.client.scatter(blocks, hash=False)
            # Replicas that start from random vectors drift apart, so one shard goes ahead.
            self._train_round(self._corpora[:1], _warm_up)
        totals = np.zeros(2)
        for number in range(self._n_rounds):
            results = self._train_round(
                self._corpora, partial(_round, epoch, number, self._n_rounds)
            )
            totals += np.sum(results, axis=0)
            progress.advance(self._n_tokens // self._n_rounds)
        np.concatenate(self._cluster.gather(self._blocks), out=self.rows)
        return totals[0], int(totals[1])

    def _train_round(self, corpora: list[Future], plan: Any) -> list[tuple[float, int]]:
        submit = self._cluster.submit
        replicas = [
            submit(_train_replica, self._job, corpus, i, self._blocks, plan, shard=i)
            for i, corpus in enumerate(corpora)
        ]
        *blocks, results = (
            [submit(getitem, replica, part, shard=i) for i, replica in enumerate(replicas)]
            for part in range(self._n_blocks + 1)
        )
        self._blocks = [
            submit(_merge, before, copies, shard=i)
            for i, (before, copies) in enumerate(zip(self._blocks, blocks, strict=True))
        ]
        del replicas, blocks
        return self._cluster.gather(results)


def _warm_up(training: Training) -> tuple[list[Any], int]:
    spans, seed = training.plan_epoch(0)
    n_spans = np.cumsum([stop - start for start, stop, _ in spans]).searchsorted(WARM_UP_TOKENS)
    return spans[: (n_spans // training.n_threads + 1) * training.n_threads], seed + 1


def _round(epoch: int, number: int, n_rounds: int, training: Training) -> tuple[list[Any], int]:
    """The spans whose group of one per thread starts in this round's share of the shard."""
    spans, seed = training.plan_epoch(epoch)
    sizes = (
        np.array([stop - start for start, stop, _ in spans]).reshape(-1, training.n_threads).sum(1)
    )
    rounds = (sizes.cumsum() - sizes) * n_rounds // sizes.sum()
    return [spans[i] for i in np.flatnonzero(rounds.repeat(training.n_threads) == number)], seed


def _train_replica(
    job: _Job, corpus: Corpus, shard: int, blocks: list[np.ndarray], plan: Any
) -> list[Any]:
    """The replica's blocks of rows, then its loss and number of examples."""
    if corpus.n_tokens == 0:
        return [*blocks, (0.0, 0)]
    n_threads = resolve_n_jobs(job.n_jobs)
    settings = replace(job.settings, seed=job.settings.seed + shard, n_threads=n_threads)
    training = Training(corpus, job.vocabulary, job.frozen, settings)
    np.concatenate(blocks, out=training.rows)
    with Workers(training.n_threads) as workers:
        spans, seed = plan(training)
        result = training.train(spans, seed, workers, Progress("", None, "", False))
    return [*np.array_split(np.ascontiguousarray(training.rows), job.n_blocks), result]


def _merge(before: np.ndarray, copies: list[np.ndarray]) -> np.ndarray:
    """Rows travel without padding, since workers' vector widths may differ."""
    merged = np.empty_like(before)
    for start in range(0, len(before), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        part = padded_copy(before[rows])
        merge_copies(part, [padded_copy(copy[rows]) for copy in copies])
        merged[rows] = part[:, : before.shape[1]]
    return merged
