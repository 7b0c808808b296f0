"""Finds the words that stand in a given context, by binary search."""

from typing import Any, NamedTuple

import numpy as np

from semvec_fast._core.arrays import realigned
from semvec_fast._core.checks import check_memory
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import contexts
from semvec_fast.senses.ragged import offsets_of

REACH = 3  # words on each side
OFFSETS = np.array([[-1, 1, -2, 2, -3, 3], [1, -1, 2, -2, 3, -3]], np.int32)
# From the longest context to the shortest: a row of OFFSETS, and how many of its offsets match.
BACKOFF = [(0, 6), (0, 5), (1, 5), (0, 4), (0, 3), (1, 3), (0, 2), (0, 1), (1, 1)]
_POSITIONS_PER_TASK = 1 << 22
_QUERIES_PER_TASK = 1 << 12


class Fillers(NamedTuple):
    """A row for each query, filled from the left. A count of 0 marks an empty place."""

    words: np.ndarray
    counts: np.ndarray
    levels: np.ndarray  # positions in BACKOFF


class ContextIndex:
    """`slots` of a text, sorted by their neighbours in the order of each row of OFFSETS.

    The slots that share a context are then one stretch. Ids in the text are under `n_ids`.
    """

    def __init__(self, text: np.ndarray, slots: np.ndarray, n_ids: int, n_threads: int) -> None:
        self._text, self._n_ids = text, n_ids
        with Workers(n_threads) as workers:
            self._orders = [self._sorted(slots, offsets, workers) for offsets in OFFSETS]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(realigned(state))

    def fillers(self, around: np.ndarray, own: np.ndarray, k: int, n_threads: int) -> Fillers:
        """Up to k words other than `own` for each context, whose words are at OFFSETS[0]."""
        k = min(k, self._n_ids)
        check_memory(len(own) * k * 64, f"{k:,} selectors for {len(own):,} targets", "lower k")
        found = Fillers(*np.zeros((3, len(own), k), np.int32))
        n_found = np.zeros(len(own), np.int64)
        with Workers(n_threads) as workers:
            stretches = [self._narrow(around, row, workers) for row in range(len(OFFSETS))]
            for level, (row, length) in enumerate(BACKOFF):
                stretch = stretches[row][:, length - 1]
                queries = np.flatnonzero((n_found < k) & (stretch[:, 0] < stretch[:, 1]))
                if not len(queries):
                    continue
                words, counts = self._commonest(row, stretch[queries], k + 1, workers)
                tags = queries[:, None] * self._n_ids
                earlier = (tags + found.words[queries])[found.counts[queries] > 0]
                new = (counts > 0) & (words != own[queries, None]) & ~np.isin(tags + words, earlier)
                columns = n_found[queries, None] + new.cumsum(axis=1) - 1
                new &= columns < k
                places = queries[new.nonzero()[0]], columns[new]
                found.words[places], found.counts[places] = words[new], counts[new]
                found.levels[places] = level
                n_found[queries] += new.sum(axis=1)
        return found

    def _sorted(self, slots: np.ndarray, offsets: np.ndarray, workers: Workers) -> np.ndarray:
        """A radix sort whose digits are words, least significant first."""
        size = min(max(len(slots) // workers.n_threads + 1, 1 << 16), _POSITIONS_PER_TASK)
        size = max(size, self._n_ids)  # so that the parts' counts take no more room than the text
        parts = [slice(start, start + size) for start in range(0, len(slots), size)]
        order, spare, neighbours = slots.copy(), np.empty_like(slots), np.empty_like(slots)

        def count(n: int) -> None:
            part = parts[n]
            contexts.count_neighbours(self._text, order[part], offset, neighbours[part], counts[n])

        def scatter(n: int) -> None:
            contexts.scatter(order[parts[n]], neighbours[parts[n]], places[n], spare)

        for offset in offsets[::-1]:  # noqa: B007 (the tasks read it)
            counts = np.zeros((len(parts), self._n_ids), np.int32)
            workers.map(count, range(len(parts)))
            places = (
                offsets_of(counts.T.ravel())[:-1].reshape(self._n_ids, -1).T.astype(np.int32, "C")
            )
            workers.map(scatter, range(len(parts)))
            order, spare = spare, order
        return order

    def _narrow(self, around: np.ndarray, row: int, workers: Workers) -> np.ndarray:
        queries = around.take(
            [OFFSETS[0].tolist().index(offset) for offset in OFFSETS[row]], axis=1
        )
        stretches = np.empty((*queries.shape, 2), np.int32)

        def narrow(start: int) -> None:
            part = slice(start, start + _QUERIES_PER_TASK)
            contexts.narrow(
                self._text, self._orders[row], OFFSETS[row], queries[part], stretches[part]
            )

        workers.map(narrow, range(0, len(queries), _QUERIES_PER_TASK))
        return stretches

    def _commonest(
        self, row: int, stretches: np.ndarray, k: int, workers: Workers
    ) -> tuple[np.ndarray, np.ndarray]:
        """Words and counts, largest first. A stretch that many queries share is counted once."""
        _, firsts, copies = np.unique(stretches[:, 0], return_index=True, return_inverse=True)
        distinct, top = stretches[firsts], np.zeros((len(firsts), k), np.int64)

        def count(bounds: tuple[int, int]) -> None:
            part, (counts, seen) = slice(*bounds), np.zeros((2, self._n_ids + 1), np.int32)
            contexts.commonest(
                self._text, self._orders[row], distinct[part], counts, seen, top[part]
            )

        workers.map(count, split_rows(offsets_of(distinct[:, 1] - distinct[:, 0]), 1 << 20))
        top = np.sort(top)[copies, ::-1]
        counts = -(-top >> 32)
        return (counts << 32) - top, counts
