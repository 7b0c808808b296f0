"""A stretch of a corpus as the counting kernels read it, and the index of its words."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.occurrences import count_words, lay_out, mark_starts, sort_positions
from semvec_fast._kernels.row_sums import MARGIN, SPARE_COLUMNS

TOKENS_PER_TASK = 1 << 17, 1 << 25  # least and most


class Chunk(NamedTuple):
    """The windows around sequence[start:stop] are counted. The other tokens are only contexts."""

    sequence: np.ndarray
    segment_starts: np.ndarray  # a bitmap
    start: int
    stop: int

    def find_positions(self, words: range, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        """The positions of these words, sorted by word, and where each word's begin.

        Only spare columns may follow `words` in the vocabulary of the sequence.
        Threads count the words among their own tokens, then write into slots of their own.
        """
        parts = _split(self.start, self.stop, 4 * words.stop, workers)
        cursors = np.zeros((len(parts), words.stop + SPARE_COLUMNS + 16), np.uint32)

        def count(part: int) -> None:
            count_words(self.sequence[slice(*parts[part])], cursors[part])

        def sort(part: int) -> None:
            limits = (*parts[part], words.start, words.stop)
            sort_positions(self.sequence, *limits, cursors[part], positions)

        workers.map(count, range(len(parts)))
        cursors[:, : words.start] = 0
        offsets = np.zeros(words.stop + 1, np.int64)
        np.cumsum(cursors[:, : words.stop].sum(axis=0, dtype=np.uint32), out=offsets[1:])
        free = offsets[:-1].astype(np.uint32)
        for cursor in cursors[:, : words.stop]:
            cursor[:], free = free, free + cursor
        positions = np.empty(offsets[-1] + MARGIN, np.uint32)
        positions[offsets[-1] :] = 0
        workers.map(sort, range(len(parts)))
        return positions, offsets


class Layout(NamedTuple):
    """The segments ids[bounds[i]:bounds[i + 1]], with each word replaced by `places[word]`.

    A negative place drops the word. The last two places belong to the markers, if there are any.
    With no `places` the ids serve as they are, and are not copied.
    """

    ids: np.ndarray
    bounds: np.ndarray
    places: np.ndarray | None
    markers: bool

    def chunk(self, start: int, stop: int, reach: int, workers: Workers) -> Chunk:
        """Tokens `start` to `stop`, and as many on each side as their windows can reach."""
        before, after = self._overlap(start, -1, reach), self._overlap(stop, 1, reach)
        if after - before > INT32_MAX // 2:
            raise ValueError(f"windows of {reach:,} tokens are too wide; use a smaller window")
        segments = self._segments(before, after)
        bounds = self.bounds[segments].clip(before, after) - before
        if self.places is None:
            return Chunk(self.ids[before:after], mark_starts(bounds), start - before, stop - before)

        parts = [(before, start), *_split(start, stop, 0, workers), (stop, after)]
        at = np.cumsum([0, *workers.map(lambda part: self._lay_out(*part), parts)]).tolist()
        sequence, bounds[-1] = np.empty(at[-1], np.int32), at[-1]

        def write(part: int) -> None:
            first = self._segments(*parts[part]).start - segments.start
            self._lay_out(*parts[part], sequence, bounds[first:], at[part])

        workers.map(write, range(len(parts)))
        return Chunk(sequence, mark_starts(bounds), at[1], at[-2])

    def _overlap(self, edge: int, direction: int, reach: int) -> int:
        """How far beyond a chunk's edge its windows can reach, given that words may be dropped."""
        limit = int(self.bounds[self.bounds.searchsorted(edge + (direction < 0)) - (direction < 0)])
        distance = reach
        while distance < abs(limit - edge):
            end = edge + direction * distance
            if self.places is None or self._lay_out(*sorted((edge, end))) >= reach:
                return end
            distance *= 2
        return limit

    def _segments(self, start: int, stop: int) -> slice:
        """The bounds from the last at or before `start` to the first after `stop`."""
        first, last = self.bounds.searchsorted((start, stop), "right").tolist()
        return slice(first - 1, last + 1)

    def _lay_out(self, start: int, stop: int, *outputs: Any) -> int:
        assert self.places is not None
        bounds = self.bounds[self._segments(start, stop)]
        return lay_out(self.ids, bounds, start, stop, self.places, self.markers, *outputs)


def _split(start: int, stop: int, least: int, workers: Workers) -> list[tuple[int, int]]:
    """A part for each thread, if each then has `least` tokens."""
    size = stop - start
    n_parts = min(workers.n_threads, size // max(TOKENS_PER_TASK[0], least))
    n_parts = max(n_parts, size // TOKENS_PER_TASK[1] + 1)
    return list(pairwise(start + size * part // n_parts for part in range(n_parts + 1)))
