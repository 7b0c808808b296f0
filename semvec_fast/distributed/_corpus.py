"""A corpus whose documents are on the workers, and whose vocabulary is here."""

from dataclasses import replace
from typing import Any

import numpy as np
from distributed import Future

from semvec_fast.counts.statistics import TermStatistics
from semvec_fast.distributed._cluster import Cluster
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus
from semvec_fast.text.preparation import Preparation


class ClusterCorpus(Corpus):
    """Answers what a model asks of a `Corpus` about its words, but holds no tokens."""

    def __init__(self, cluster: Cluster, texts: Any, tokenizer: Any) -> None:
        self.cluster = cluster
        self.parts = tokenise(cluster, texts, tokenizer)
        statistics = [cluster.submit(_count_words, part) for part in self.parts]
        total = cluster.gather(cluster.reduce(merge_statistics, statistics))
        self.words, self._n_documents_in_all = total.spellings(), total.n_documents
        self.document_frequencies, self.word_counts = total.frequencies.T.copy()
        self._part_sizes, self.preparation = describe(cluster, self.parts)

    def __len__(self) -> int:
        return self._n_documents_in_all

    @property
    def n_tokens(self) -> int:
        return int(self._part_sizes.sum())

    def fingerprint(self) -> str:
        return "a cluster's"

    def shards(self, words: list[str], n_shards: int) -> list[Future]:
        """Up to `n_shards` runs of whole partitions, of like size, with ids that index `words`."""
        middles = np.cumsum(self._part_sizes) - self._part_sizes / 2
        owners = np.minimum(middles * n_shards // self.n_tokens, n_shards - 1)
        shared = self.cluster.share(words)
        groups = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
        return [
            self.cluster.submit(_join, [self.parts[i] for i in group], shared, shard=number)
            for number, group in enumerate(groups)
        ]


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


def _join(parts: list[Corpus], words: list[str]) -> Corpus:
    parts = [part.with_vocabulary(words) for part in parts]
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Corpus(np.concatenate([part.ids for part in parts]), lengths.cumsum(), words)
