"""Counts the terms of documents, with a table for each thread."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from semvec_fast._core.threads import Workers
from semvec_fast._kernels import rows, terms
from semvec_fast._kernels.table import Table
from semvec_fast.counts.analysis import Analysis, Task
from semvec_fast.counts.blocks import Block, Shelf
from semvec_fast.counts.statistics import TermStatistics, merge_and_rank
from semvec_fast.text.corpus import Corpus


@dataclass
class Counted:
    """The statistics of some documents, and their terms as each thread numbered them."""

    statistics: TermStatistics
    _batches: list[Any]  # (thread's number, document offsets, ids)
    _ranks: list[np.ndarray]  # for each thread, where its terms stand in `statistics`

    def blocks(self, columns: np.ndarray | None, workers: Workers) -> list[Block]:
        """Rows of counts. Term i of `statistics` goes to columns[i], or nowhere if that is -1."""
        maps = self._ranks if columns is None else workers.map(columns.take, self._ranks)
        shelf = Shelf()

        def tally(number: int) -> Block:
            (thread, offsets, ids), self._batches[number] = self._batches[number], None
            return shelf.keep_block(rows.tally(offsets, ids, None, maps[thread]))

        return workers.map(tally, range(len(self._batches)))


def count_terms(
    analysis: Analysis, X: Any, workers: Workers, known: Table | None = None, keep: bool = False
) -> Counted:
    """Counts every term, or those in `known`. Without `keep`, only the statistics take memory."""
    shared = Table() if known is None and analysis.reuses_ids(X) else known
    counters: dict[int, _Counter] = {}
    shelf = Shelf()

    def mine() -> _Counter:
        thread = threading.get_ident()
        if thread not in counters:
            counters[thread] = _Counter(Table() if shared is None else shared)
        return counters[thread]

    def count(task: Task) -> tuple[_Counter, np.ndarray, np.ndarray] | None:
        offsets, ids = task()
        mine().add(offsets, ids)
        return (mine(), offsets, shelf.keep(ids)) if keep else None

    number = (lambda spans: mine().table.add(spans)) if known is None else known.find
    batches = list(filter(None, workers.stream(count, analysis.tasks(X, number))))
    used = list(counters.values()) or [mine()]
    statistics, ranks = merge_and_rank(workers.map(_Counter.finish, used), workers)
    if isinstance(X, Corpus):
        statistics.from_corpus, statistics.preparation = True, X.preparation
    return Counted(statistics, [(used.index(c), *rest) for c, *rest in batches], ranks)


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
        statistics = TermStatistics(*terms.from_table(self.table), frequencies, self._n_documents)
        del self.table, self._frequencies
        return statistics

    def _make_room(self) -> None:
        if self.table.n_words > len(self._frequencies):
            grown = np.zeros((3 * self.table.n_words, 2), np.uint64)
            grown[: len(self._frequencies)] = self._frequencies
            self._frequencies = grown
