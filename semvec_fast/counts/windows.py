"""Counts the words around each word, a chunk of the corpus at a time.

Within a chunk, positions are sorted by word, so each row of the matrix is built by one thread from
that word's windows alone. The matrices of several chunks are then added.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import INT32_MAX, check_bool, check_choice, check_int
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.cooccurrence import count_windows
from semvec_fast._kernels.row_sums import SPARE_COLUMNS, unfold_triangle
from semvec_fast.counts import frequent_rows
from semvec_fast.counts.chunks import Layout
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.row_builder import Fill, Placed, RowBuilder, add_matrices, count_type
from semvec_fast.text.corpus import Corpus

MAX_CHUNK = 1 << 28  # positions are 32-bit
MAX_ROW_WORK = 1 << 28  # a row is one kernel call, which must not hold up Ctrl-C
BYTES_PER_WORD = 200
FAN_IN = 16


@dataclass(frozen=True)
class Window:
    """Which pairs are counted, and how. The fields are `Cooccurrence`'s options."""

    size: int | str
    side: str = "both"
    weighting: str = "count"
    markers: bool = False
    keep_gaps: bool = True

    @classmethod
    def checked(cls, size: Any, side: Any, weighting: Any, markers: Any, keep_gaps: Any) -> Self:
        check_choice("weighting", weighting, ("count", "binary", "harmonic", "linear"))
        if isinstance(size, str):
            check_choice("window", size, ("sentence", "document"))
            if weighting == "linear":
                raise ValueError(f"weighting='linear' needs a number as window, not {size!r}")
        return cls(
            size if isinstance(size, str) else check_int("window", size),
            check_choice("side", side, ("both", "left", "right")),
            weighting,
            check_bool("markers", markers),
            check_bool("keep_gaps", keep_gaps),
        )


class WindowCounter:
    """`rows` and `columns` give the place, or -1, of the markers if any, then of each word."""

    def __init__(
        self,
        corpus: Corpus,
        window: Window,
        rows: np.ndarray,
        columns: np.ndarray,
        shape: tuple[int, int],
        storage: Storage,
        workers: Workers,
    ) -> None:
        self.corpus, self.window, self.shape = corpus, window, shape
        self.storage, self.workers = storage, workers
        self.bounds = _segment_bounds(corpus, window)
        lengths = np.diff(self.bounds)
        longest = max(int(lengths.max(initial=0)) + 2 * window.markers - 1, 1)
        self.reach = longest if isinstance(window.size, str) else min(window.size, longest)
        self.left = 0 if window.side == "right" else self.reach
        self.right = 0 if window.side == "left" else self.reach
        self.span = min(self.left + self.right, longest)
        self.weighted = window.weighting in ("harmonic", "linear")
        self.whole = self.reach == longest and not self.weighted
        self.per_token = self.span  # contexts, at most, on average
        if self.span > 32:
            pairs = (lengths * np.minimum(lengths + 2, self.span, dtype=float)).sum()
            self.per_token = int(pairs / corpus.n_tokens) + 1

        dropped = (rows < 0) & (columns < 0) & (not window.keep_gaps)
        self.rows = self.columns = self._layout(columns, shape[1], dropped)
        if shape[0] != shape[1] or not np.array_equal(rows, columns):
            self.rows = self._layout(rows, shape[0], dropped)
        counts = corpus.word_counts
        if window.markers:
            counts = np.concatenate([[len(lengths)] * 2, counts])
        self.n_frequent = self._count_frequent_words(int(counts.max(initial=0)))
        self.indexed_counts = counts[rows >= self.n_frequent]

    def count(self, progress: bool | None) -> sparse.csr_matrix:
        self._check_size()
        with Progress("Counting pairs", self.corpus.n_tokens, "tokens", progress) as bar:
            return self._count_chunks(self._cut_chunks(), self.storage, bar)

    def _layout(self, places: np.ndarray, size: int, dropped: np.ndarray) -> Layout:
        ids, markers, numbers = self.corpus.ids, self.window.markers, np.arange(len(places))
        if not markers and np.array_equal(places, numbers):
            return Layout(ids, self.bounds, None, markers)
        places = np.where(places < 0, size + numbers % SPARE_COLUMNS, places)
        places[dropped] = -1
        return Layout(ids, self.bounds, np.roll(places.astype(np.int32), -2 * markers), markers)

    def _count_frequent_words(self, largest_count: int) -> int:
        symmetric = self.rows is self.columns and self.left == self.right
        if not symmetric or self.weighted or self.whole or largest_count * self.span >= INT32_MAX:
            return 0
        budget = self.storage.budget / 8 / self.workers.n_threads
        n_words = frequent_rows.count_frequent_words(self.corpus.n_tokens, self.reach, budget)
        return min(n_words, self.shape[0])

    def _check_size(self) -> None:
        needed = BYTES_PER_WORD * len(self.corpus.words)
        if self.storage.budget < needed:
            raise MemoryError(
                f"memory_budget is {self.storage.budget:,.0f} bytes, and a vocabulary of "
                f"{len(self.corpus.words):,} words needs at least {needed:,}"
            )
        if self.reach < 1000:
            return
        # All the words of one window pair with each other, in one order at least.
        segment = np.diff(self.bounds).argmax()
        start, stop = self.bounds[segment : segment + 2]
        seen = np.zeros(len(self.corpus.words), bool)
        seen[self.corpus.ids[start : min(stop, start + self.reach)]] = True
        n_entries = 1.0 if self.window.side == "both" else 0.5
        for layout, size in zip((self.rows, self.columns), self.shape, strict=True):
            words = np.flatnonzero(seen)
            places = words if layout.places is None else layout.places[words]
            n_entries *= np.count_nonzero((places >= 0) & (places < size))
        self.storage.check_room(
            n_entries * (12 if self.weighted else 8),
            f"window={self.window.size!r} over a stretch of {stop - start:,} tokens",
        )

    def _cut_chunks(self) -> list[int]:
        """Token positions between which the index and a copy of the ids fit half the budget."""
        n_tokens, per_segment = self.corpus.n_tokens, 2 * self.window.markers
        copied = self.rows.places is not None or self.columns.places is not None
        total = n_tokens + per_segment * len(self.bounds)
        slots: float = MAX_CHUNK
        if 4 * (copied * total + self.indexed_counts.sum()) > self.storage.budget / 2:
            slots = min(slots, self.storage.budget / 2 / (4 + 4 * copied))
        busiest = int(self.indexed_counts.max(initial=0)) * self.span
        if busiest > MAX_ROW_WORK and not self.whole:
            slots = min(slots, n_tokens * MAX_ROW_WORK / busiest)

        def slots_before(token: int) -> int:
            return token + per_segment * int(self.bounds.searchsorted(token))

        cuts = [0]
        while cuts[-1] < n_tokens:
            limit = slots_before(cuts[-1]) + slots
            cuts.append(bisect_right(range(n_tokens), limit, cuts[-1], key=slots_before))
        return cuts if n_tokens else [0, 0]

    def _count_chunks(self, cuts: list[int], storage: Storage, bar: Progress) -> sparse.csr_matrix:
        if len(cuts) == 2:
            return self._count_chunk(cuts[0], cuts[1], storage, bar)
        step = -(-(len(cuts) - 1) // FAN_IN)
        rows, columns = map(np.arange, self.shape)
        terms = [
            Placed(
                self._count_chunks(cuts[i : i + step + 1], storage.for_parts(), bar), rows, columns
            )
            for i in range(0, len(cuts) - 1, step)
        ]
        binary = self.window.weighting == "binary"
        return add_matrices(terms, self.shape, binary, storage, self.workers)

    def _count_chunk(
        self, start: int, stop: int, storage: Storage, bar: Progress
    ) -> sparse.csr_matrix:
        n_frequent, workers = self.n_frequent, self.workers
        fill, occurrences = self._prepare_rows(start, stop)
        most = occurrences * self.span
        dtype = np.float64 if self.weighted else count_type(most.max(initial=0) + 1)
        most_entries = int(np.minimum(most, self.shape[1]).sum())
        work = occurrences * self.per_token
        work[:n_frequent] = n_frequent

        binary = self.window.weighting == "binary"
        builder = RowBuilder(work, self.shape[1], dtype, binary, storage, workers)
        span = 0 if self.whole else self.left + self.right
        blocks = builder.blocks(
            fill, span, lambda share: bar.advance(round(share * (stop - start)))
        )
        del fill  # so that the index is freed with the last block
        if not n_frequent:
            return storage.assemble(blocks, builder.pool, self.shape[1], most_entries, workers)
        return storage.assemble(
            frequent_rows.with_room(blocks, n_frequent, builder.pool),
            builder.pool,
            self.shape[1],
            2 * most_entries + n_frequent**2,
            workers,
            edit=partial(frequent_rows.mirror, n_frequent, workers),
        )

    def _prepare_rows(self, start: int, stop: int) -> tuple[Fill, np.ndarray]:
        """The function that builds a chunk's rows, and how many windows each of them adds up."""
        n_frequent, workers = self.n_frequent, self.workers
        chunk = self.rows.chunk(start, stop, self.reach, workers)
        if n_frequent:
            triangle = frequent_rows.count_triangle(chunk, self.reach, n_frequent, workers)
        positions, offsets = chunk.find_positions(range(n_frequent, self.shape[0]), workers)
        if self.columns is not self.rows:
            del chunk
            chunk = self.columns.chunk(start, stop, self.reach, workers)
        text = (chunk.sequence, chunk.segment_starts, positions)
        count = partial(count_windows, *text, self.left, self.right, self._weights(), self.whole)

        def fill(first: int, *buffers: Any) -> int:
            if first < n_frequent:
                return unfold_triangle(triangle, n_frequent, first, *buffers)
            return count(offsets[first:], *buffers)

        return fill, np.diff(offsets)

    def _weights(self) -> np.ndarray:
        if not self.weighted:
            return np.ones(1)
        distances = np.abs(np.arange(-self.left, self.right + 1)).clip(1)
        if self.window.weighting == "harmonic":
            return 1 / distances
        return (int(self.window.size) + 1 - distances) / int(self.window.size)


def count_segments(corpus: Corpus, window: Window) -> int:
    return int(np.count_nonzero(np.diff(_segment_bounds(corpus, window))))


def _segment_bounds(corpus: Corpus, window: Window) -> np.ndarray:
    if window.size != "document" and corpus.sentence_offsets is not None:
        return corpus.sentence_offsets
    if window.size == "sentence":
        raise ValueError(
            "window='sentence' needs a Corpus built with sentences=True; "
            "if each document is one sentence, use window='document'"
        )
    return corpus.offsets
