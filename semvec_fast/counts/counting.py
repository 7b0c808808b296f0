"""Counts the terms of documents, with a table for each thread."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from semvec_fast._core.threads import Workers
from semvec_fast._kernels import rows, terms
from semvec_fast._kernels.buffer import release_freed_memory
from semvec_fast._kernels.table import Table
from semvec_fast.counts.analysis import Analysis
from semvec_fast.counts.blocks import Block, Shelf, Task, add_pieces, drain, run_tasks
from semvec_fast.counts.statistics import Origin, TermStatistics, merge_and_rank
from semvec_fast.text.corpus import Corpus

_MANY_TERMS = 1 << 18
_Rows = tuple[int, np.ndarray, np.ndarray, np.ndarray | None]  # thread, offsets, ids and counts


@dataclass
class Counted:
    """The statistics of some documents, and their terms as each thread numbered them."""

    statistics: TermStatistics
    _groups: list[list[_Rows]]  # of one batch, or of a long document's pieces
    _ranks: dict[int, np.ndarray]  # for each thread, where its terms stand in `statistics`

    def blocks(self, columns: np.ndarray | None, workers: Workers) -> Iterator[Block]:
        """Rows of counts. Term i of `statistics` goes to columns[i], or nowhere if that is -1."""
        maps = self._ranks
        if columns is not None:
            maps = dict(zip(maps, workers.map(columns.take, maps.values()), strict=True))
        tasks = (
            Task(partial(tuple, [*entries, maps[thread]]), number < len(group))
            for group in drain(self._groups)
            for number, (thread, *entries) in enumerate(group, 1)
        )
        return map(add_pieces, run_tasks(rows.tally, tasks, workers, progress=False))

    def count_as_one(self, pieces: list[_Rows]) -> None:
        """Corrects the statistics, in which each piece of a document counted as a document."""
        found = np.concatenate([self._ranks[thread][ids] for thread, _, ids, _ in pieces])
        _, ranks, n_pieces = rows.tally(np.array([0, len(found)], np.int64), found)
        self.statistics.frequencies[ranks, 0] -= n_pieces - 1
        self.statistics.n_documents -= len(pieces) - 1


def count_terms(
    analysis: Analysis,
    X: Any,
    workers: Workers,
    known: Table | None = None,
    keep: bool = False,
    progress: bool | None = False,
) -> Counted:
    """Counts every term, or those in `known`.

    Without `keep`, the statistics take memory, and the pieces of just a few long documents: where
    there are many, each thread can have its own.
    """
    shared = Table() if known is None and analysis.reuses_ids(X) else known
    counters: dict[int, _Counter] = {}
    shelf = Shelf()

    def mine() -> _Counter:
        thread = threading.get_ident()
        if thread not in counters:
            counters[thread] = _Counter(Table() if shared is None else shared)
        return counters[thread]

    def count(offsets: np.ndarray, ids: np.ndarray) -> _Rows:
        mine().add(offsets, ids)
        if len(offsets) == 2:  # perhaps a piece, of which the distinct terms are needed
            return threading.get_ident(), *shelf.keep_block(rows.tally(offsets, ids))
        return threading.get_ident(), offsets, shelf.keep(ids) if keep else ids, None

    number = (lambda spans: mine().table.add(spans)) if known is None else known.find
    tasks = analysis.tasks(X, number, math.inf if keep else 4 * workers.n_threads)
    groups = [group for group in run_tasks(count, tasks, workers, progress) if keep or group[1:]]
    used = list(counters.values()) or [mine()]
    statistics, ranks = merge_and_rank(workers.map(_Counter.finish, used), workers)
    if keep and len(statistics) > _MANY_TERMS:  # the matrix comes next
        release_freed_memory()
    if isinstance(X, Corpus):
        has_gaps = X.is_filtered and analysis.make_ngrams is not None
        statistics.origin = Origin(X.preparation, frozenset(X.words) if has_gaps else None)
    counted = Counted(statistics, groups, dict(zip(counters, ranks, strict=True)))
    for pieces in (group for group in groups if group[1:]):
        counted.count_as_one(pieces)
    return counted


class _Counter:
    """One thread's counts of the terms of `table`, which may be growing."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._frequencies = np.zeros((1, 2), np.uint64)
        self._n_documents = 0

    def add(self, offsets: np.ndarray, ids: np.ndarray) -> None:
        self._make_room()
        terms.count(offsets, ids, self._n_documents, self._frequencies)
        self._n_documents += len(offsets) - 1

    def finish(self) -> TermStatistics:
        """Gives up the table, which is most of the memory."""
        self._make_room()
        frequencies = self._frequencies[: self.table.n_words].view(np.int64)
        frequencies[:, 0] &= 0xFFFFFFFF
        statistics = TermStatistics(*self.table.packed(), frequencies, self._n_documents)
        del self.table, self._frequencies
        return statistics

    def _make_room(self) -> None:
        if self.table.n_words > len(self._frequencies):
            grown = np.zeros((2 * self.table.n_words, 2), np.uint64)
            grown[: len(self._frequencies)] = self._frequencies
            self._frequencies = grown
