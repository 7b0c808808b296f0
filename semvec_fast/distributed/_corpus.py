"""A corpus whose documents are on the workers, and whose vocabulary is here."""

from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
from dask.sizeof import sizeof
from distributed import Future

from semvec_fast._core.arrays import running_total
from semvec_fast._kernels.spans import decode, from_token_lists
from semvec_fast.counts.pair_counts import PairCounts
from semvec_fast.counts.statistics import TermStatistics
from semvec_fast.distributed._cluster import Cluster
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.id_arrays import Encoded, number_words, renumber
from semvec_fast.text.inputs import as_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.topics.lda import CLUSTER_FINGERPRINT


class ClusterCorpus(Corpus):
    """Answers what a model asks of a `Corpus` about its words, but holds no tokens."""

    def __init__(self, cluster: Cluster, texts: Any, tokenizer: Any) -> None:
        self.cluster = cluster
        self.parts = tokenise(cluster, texts, tokenizer)
        statistics = [cluster.submit(_count_words, part) for part in self.parts]
        total = cluster.gather(cluster.reduce(merge_statistics, statistics))
        self.words, self._n_documents_in_all = total.spellings(), total.n_documents
        self._document_frequencies, self._word_counts = total.frequencies.T.copy()
        self._part_sizes, self.preparation = describe(cluster, self.parts)

    def __len__(self) -> int:
        return self._n_documents_in_all

    @property
    def n_tokens(self) -> int:
        return int(self._part_sizes.sum())

    def fingerprint(self) -> str:
        return CLUSTER_FINGERPRINT

    def shards(self, words: list[str]) -> list[Future]:
        """A corpus for each shard that gets a partition, with ids that index `words`."""
        shared = self.cluster.share(partial(join, words=words))
        runs = even_runs(self.parts, self._part_sizes, self.cluster.n_shards)
        return [self.cluster.submit(call, shared, run, shard=i) for i, run in enumerate(runs)]


def even_runs(parts: list[Future], sizes: np.ndarray, n_runs: int) -> list[list[Future]]:
    """Up to `n_runs` runs of neighbouring parts, of like size."""
    middles = np.cumsum(sizes) - sizes / 2
    owners = np.minimum(middles * n_runs // max(sizes.sum(), 1), n_runs - 1)
    owners = np.maximum(owners, owners[np.argmax(sizes > 0)])  # the first run is never empty
    return [[parts[i] for i in np.flatnonzero(owners == owner)] for owner in np.unique(owners)]


def tokenise(cluster: Cluster, texts: Any, tokenizer: Any) -> list[Future]:
    return cluster.map(_tokenise, texts, cluster.share(tokenizer))


def describe(cluster: Cluster, parts: list[Future]) -> tuple[np.ndarray, Preparation | None]:
    """Each part's number of tokens, and the preparation, which an empty part cannot tell."""
    described = cluster.gather([cluster.submit(_size, part) for part in parts])
    sizes = np.array([n_tokens for n_tokens, _ in described])
    return sizes, described[sizes.argmax()][1]


def merge_statistics(parts: list[TermStatistics]) -> TermStatistics:
    return TermStatistics.merge(parts, n_jobs=1)


def _tokenise(documents: Any, tokenizer: Any) -> Corpus:
    return as_corpus(documents, tokenizer, n_jobs=1, progress=False)


def _size(corpus: Corpus) -> tuple[int, Preparation | None]:
    return corpus.n_tokens, corpus.preparation


def _count_words(corpus: Corpus) -> TermStatistics:
    frequencies = np.stack([corpus.document_frequencies, corpus.word_counts], axis=1)
    terms = TermStatistics.from_terms(corpus.words)
    return replace(terms, frequencies=frequencies, n_documents=len(corpus))


def join(parts: list[Corpus], words: list[str] | None = None) -> Corpus:
    """The parts' documents, with ids that index `words`, or all words as they first appear."""
    table, texts = number_words(words or [])[0], []
    for part in parts:
        mapping = (table.add if words is None else table.find)(from_token_lists([part.words]))
        texts.append(renumber(part._text, mapping, [], 1))
    ids = np.concatenate([text.ids for text in texts])
    offsets = running_total(np.concatenate([np.diff(text.offsets) for text in texts]))
    words = decode(*table.packed()) if words is None else words
    preparation = max(parts, key=lambda part: part.n_tokens).preparation
    return Corpus._wrap(Encoded(ids, offsets, words, None), preparation, 1)


@sizeof.register((Corpus, PairCounts, TermStatistics))
def _size_in_bytes(value: Any) -> int:
    """Dask would take these for tiny, and move them between workers without need."""
    return sum(map(sizeof, vars(value).values()))
