"""Counting on a cluster: parts of the text are counted alone, and then merged in a tree."""

import math
from copy import copy
from functools import partial
from operator import call
from typing import Any

from semvec_fast.counts.cooccurrence import Cooccurrence
from semvec_fast.counts.count_vectorizer import CountVectorizer
from semvec_fast.counts.pair_counts import PairCounts
from semvec_fast.counts.statistics import TermStatistics
from semvec_fast.distributed._cluster import Cluster
from semvec_fast.distributed._corpus import (
    ClusterCorpus,
    describe,
    even_runs,
    join,
    merge_statistics,
    tokenise,
)
from semvec_fast.text.corpus import Corpus

MAX_RUN_TOKENS = 100_000_000  # that one task counts the pairs of


def fit_vectorizer(model: CountVectorizer, texts: Any, cluster: Cluster) -> CountVectorizer:
    model._check_options()
    parts = cluster.map(_count_terms, texts, cluster.share(_for_workers(model)))
    return model.fit_shards([cluster.gather(cluster.reduce(merge_statistics, parts))])


def fit_cooccurrence(model: Cooccurrence, texts: Any, cluster: Cluster) -> Cooccurrence:
    if model._check_options() > 1 and not model.keep_gaps:  # rare words must go before counting
        corpus = ClusterCorpus(cluster, texts, model.tokenizer)
        kept = {corpus.words[i] for i in corpus.select_words(model.min_count)}
        kept.update(*filter(None, model._given_words()))
        shared = cluster.share(partial(_keep_words, kept))
        corpora = [cluster.submit(call, shared, part) for part in corpus.parts]
    else:
        corpora = tokenise(cluster, texts, model.tokenizer)
    counter = cluster.share(
        _for_workers(model).set_params(min_count=1, tokenizer=None, progress=False)
    )
    # Partitions share most of their pairs, so a few large tables are much less to merge.
    sizes, _ = describe(cluster, corpora)
    n_runs = max(sum(cluster.threads.values()), math.ceil(sizes.sum() / MAX_RUN_TOKENS))
    parts = [
        cluster.submit(_count_pairs, run, counter) for run in even_runs(corpora, sizes, n_runs)
    ]
    del corpora
    model.fit_shards([cluster.gather(cluster.reduce(_merge_pairs, parts, counter))])
    if 0 in model.matrix_.shape:
        raise ValueError(f"no word occurs min_count={model.min_count} times; lower min_count")
    return model


def _for_workers(model: Any) -> Any:
    """Dask already runs a task on each of a worker's threads."""
    return copy(model).set_params(n_jobs=1 if model.n_jobs is None else model.n_jobs)


def _count_terms(documents: Any, model: CountVectorizer) -> TermStatistics:
    return model.count_shard(documents)


def _keep_words(kept: set[str], corpus: Corpus) -> Corpus:
    return corpus.with_vocabulary([word for word in corpus.words if word in kept])


def _count_pairs(corpora: list[Corpus], model: Cooccurrence) -> PairCounts:
    return model.count_shard(join(corpora))


def _merge_pairs(parts: list[PairCounts], model: Cooccurrence) -> PairCounts:
    return model.merge(parts)
