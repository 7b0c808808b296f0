"""Counts the words around each word, a chunk of the corpus at a time.

Within a chunk, positions are sorted by word, so each row of the matrix is built by one thread from
that word's windows alone. The matrices of several chunks are then added.
"""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_bool, check_choice, check_int
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import cooccurrence as kernel
from semvec_fast._kernels.occurrences import index_tokens
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.row_builder import Placed, RowBuilder, add_matrices, count_type
from semvec_fast.text.corpus import Corpus

MAX_CHUNK = 1 << 28  # positions are 32-bit
MAX_ROW_WORK = 1 << 28  # a row is one kernel call, which must not hold up Ctrl-C
TOKENS_PER_TASK = 1 << 18, 1 << 25  # least and most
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


class Index(NamedTuple):
    sequence: np.ndarray  # the column of each token, with -1 between segments
    positions: np.ndarray  # in `sequence`, sorted by row
    starts: np.ndarray  # of each row in `positions`


class WindowCounter:
    """`rows` and `columns` give the place, or -1, of the markers if any, then of each word."""

    def __init__(
        self,
        corpus: Corpus,
        window: Window,
        rows: np.ndarray,
        columns: np.ndarray,
        shape: tuple[int, int],
        workers: Workers,
    ) -> None:
        self.corpus, self.window, self.shape, self.workers = corpus, window, shape, workers
        self.bounds = _segment_bounds(corpus, window)
        spare = shape[1] + np.arange(len(columns)) % kernel.SPARE_COLUMNS
        if not window.keep_gaps:
            spare[rows < 0] = -1
        places = np.stack([rows, np.where(columns < 0, spare, columns)], axis=1, dtype=np.int32)
        self.places = np.roll(places, -2, axis=0) if window.markers else places

        lengths = np.diff(self.bounds) + 2 * window.markers
        longest = max(int(lengths.max(initial=0)) - 1, 1)
        self.reach = longest if isinstance(window.size, str) else min(window.size, longest)
        self.left = 0 if window.side == "right" else self.reach
        self.right = 0 if window.side == "left" else self.reach
        self.span = min(self.left + self.right, longest)
        self.weighted = window.weighting in ("harmonic", "linear")
        self.whole = self.reach == longest and not self.weighted
        self.most_pairs = int((lengths * np.minimum(lengths, self.span, dtype=float)).sum())

    def count(self, storage: Storage, progress: bool | None) -> sparse.csr_matrix:
        self._check_size(storage)
        with Progress("Counting pairs", self.corpus.n_tokens, "tokens", progress) as bar:
            return self._count_chunks(self._cut_chunks(storage), storage, bar)

    def _check_size(self, storage: Storage) -> None:
        needed = BYTES_PER_WORD * len(self.places)
        if storage.budget < needed:
            raise MemoryError(
                f"memory_budget is {storage.budget:,.0f} bytes, and a vocabulary of "
                f"{len(self.corpus.words):,} words needs at least {needed:,}"
            )
        if self.reach < 1000:
            return
        # All the words of one window pair with each other, in one order at least.
        segment = np.diff(self.bounds).argmax()
        start, stop = self.bounds[segment : segment + 2]
        seen = np.zeros(len(self.places), bool)
        seen[self.corpus.ids[start : min(stop, start + self.reach)]] = True
        rows, columns = self.places[seen].T
        n_rows, n_columns = np.sum(rows >= 0), np.sum((columns >= 0) & (columns < self.shape[1]))
        n_entries = float(n_rows) * n_columns / (1 if self.window.side == "both" else 2)
        storage.check_room(
            n_entries * (12 if self.weighted else 8),
            f"window={self.window.size!r} over a stretch of {stop - start:,} tokens",
        )

    def _cut_chunks(self, storage: Storage) -> list[int]:
        """Token positions between which the index fits half the budget, at 8 bytes a slot."""
        n_tokens, slots = self.corpus.n_tokens, min(MAX_CHUNK, storage.budget / 16)
        if not self.whole and n_tokens * self.span > MAX_ROW_WORK:
            busiest = int(self.corpus.word_counts.max()) * self.span
            slots = min(slots, n_tokens * MAX_ROW_WORK / busiest)

        def slots_before(token: int) -> int:
            return token + (1 + 2 * self.window.markers) * int(self.bounds.searchsorted(token))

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
                self._count_chunks(cuts[i : i + step + 1], storage.on_disk(), bar), rows, columns
            )
            for i in range(0, len(cuts) - 1, step)
        ]
        binary = self.window.weighting == "binary"
        return add_matrices(terms, self.shape, binary, storage, self.workers)

    def _count_chunk(
        self, start: int, stop: int, storage: Storage, bar: Progress
    ) -> sparse.csr_matrix:
        sequence, positions, starts = self._index(start, stop)
        occurrences, weights = np.diff(starts), self._weights()
        most = occurrences * self.span
        dtype = np.float64 if self.weighted else count_type(most.max(initial=0) + 1)
        rule = (sequence, positions, self.left, self.right, weights, self.whole)

        def fill(first: int, *buffers: Any) -> int:
            return kernel.count_windows(*rule, starts[first:], *buffers)

        binary = self.window.weighting == "binary"
        return RowBuilder(self.shape[1], dtype, binary, storage, self.workers).build(
            fill,
            work=occurrences * (self.most_pairs // max(self.corpus.n_tokens, 1) + 1),
            most_entries=min(int(np.minimum(most, self.shape[1]).sum()), self.most_pairs),
            span=0 if self.whole else self.left + self.right,
            report=lambda share: bar.advance(round(share * (stop - start))),
        )

    def _weights(self) -> np.ndarray:
        if not self.weighted:
            return np.ones(1)
        distances = np.abs(np.arange(-self.left, self.right + 1)).clip(1)
        if self.window.weighting == "harmonic":
            return 1 / distances
        return (int(self.window.size) + 1 - distances) / int(self.window.size)

    def _index(self, start: int, stop: int) -> Index:
        """Threads count the rows of their own tokens, then write into slots of their own."""
        n_rows = self.shape[0]
        least, most = TOKENS_PER_TASK
        n_parts = min(self.workers.n_threads, (stop - start) // max(least, 4 * n_rows))
        cuts = np.linspace(start, stop, max(n_parts, (stop - start) // most + 1) + 1, dtype=int)
        parts = [(a, b, self.places) for a, b in pairwise(cuts.tolist())]
        if stop - start < self.corpus.n_tokens:
            context_only = self.places | np.array([-1, 0], np.int32)
            before, after = (
                self._overlap(*edge, context_only) for edge in ((start, -1), (stop, 1))
            )
            parts = [(before, start, context_only), *parts, (stop, after, context_only)]

        cursors = np.zeros((len(parts), n_rows + 16), np.uint32)
        tasks = range(len(parts))
        sizes = self.workers.map(lambda i: self._scan(*parts[i], cursors[i]), tasks)
        starts = np.concatenate([[0], cursors[:, :n_rows].sum(axis=0, dtype=np.int64).cumsum()])
        free = starts[:-1].astype(np.uint32)
        for cursor in cursors[:, :n_rows]:
            cursor[:], free = free, free + cursor

        at = np.cumsum([kernel.MARGIN, *sizes])
        sequence = np.empty(at[-1] + kernel.MARGIN, np.int32)
        sequence[: at[0]] = sequence[at[-1] :] = -1
        positions = np.empty(starts[-1] + kernel.MARGIN, np.uint32)
        positions[starts[-1] :] = kernel.MARGIN
        self.workers.map(
            lambda i: self._scan(*parts[i], cursors[i], sequence, positions, at[i]), tasks
        )
        return Index(sequence, positions, starts)

    def _overlap(self, edge: int, direction: int, context_only: np.ndarray) -> int:
        """How far beyond a chunk's edge its windows can reach, given that words may be dropped."""
        limit = int(self.bounds[self.bounds.searchsorted(edge + (direction < 0)) - (direction < 0)])
        distance, unused = self.reach, np.zeros(1, np.uint32)
        while distance < abs(limit - edge):
            start, stop = sorted((edge, edge + direction * distance))
            if self._scan(start, stop, context_only, unused) >= self.reach:
                return edge + direction * distance
            distance *= 2
        return limit

    def _scan(self, start: int, stop: int, places: np.ndarray, *outputs: Any) -> int:
        first = self.bounds.searchsorted(start, "right") - 1
        bounds = self.bounds[first : self.bounds.searchsorted(stop) + 1]
        return index_tokens(
            self.corpus.ids, bounds, start, stop, places, self.window.markers, *outputs
        )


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
