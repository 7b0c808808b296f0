"""The first rows of a symmetric matrix of counts, made without visiting their words' windows.

Words come in order of first appearance or of frequency, so the first two thousand make up most of a
text. Their pairs with each other are counted in a dense triangle, in one pass over the text. Their
pairs with later words are copied from the rows of those words.
"""

import math
import threading
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import frequent_pairs as kernel
from semvec_fast.counts.chunks import Chunk
from semvec_fast.counts.result_storage import BlockPool, RowBlock

MAX_WORDS = 2048
MIN_PAIRS = 1 << 17  # fewer do not repay the extra steps
PAIRS_PER_CELL = 16
PAIRS_PER_TASK = 1 << 22
ENTRIES_PER_TASK = 1 << 18


def count_frequent_words(n_tokens: int, window: int, budget_per_thread: float) -> int:
    """How many words the triangle should have."""
    if window > kernel.MAX_WINDOW or n_tokens * window < MIN_PAIRS:
        return 0
    n_cells = min(n_tokens * window / PAIRS_PER_CELL, budget_per_thread / 4)
    return min(int(math.sqrt(2 * n_cells)), MAX_WORDS)


def count_triangle(chunk: Chunk, window: int, n_words: int, workers: Workers) -> np.ndarray:
    triangles: dict[int, np.ndarray] = {}
    step, n_cells = -(-PAIRS_PER_TASK // window), n_words * (n_words + 1) // 2

    def count(start: int) -> None:
        if (thread := threading.get_ident()) not in triangles:
            triangles[thread] = np.zeros(n_cells, np.int32)
        text = (chunk.sequence, chunk.segment_starts, start, min(start + step, chunk.stop))
        kernel.count_triangle(*text, window, n_words, triangles[thread])

    def add(start: int) -> None:
        cells = slice(start, start + ENTRIES_PER_TASK)
        for other in others:
            total[cells] += other[cells]

    workers.map(count, range(chunk.start, chunk.stop + 1, step))
    total, *others = triangles.values()
    workers.map(add, range(0, n_cells if others else 0, ENTRIES_PER_TASK))
    return total


def with_room(blocks: Iterable[RowBlock], n_words: int, pool: BlockPool) -> Iterator[RowBlock]:
    """The blocks, then room for what `mirror` adds. No block has rows on both sides of n_words."""
    n_rows = needed = 0
    for block in blocks:
        if n_rows >= n_words:
            needed += int(np.count_nonzero(block.columns < n_words))
        n_rows += len(block.lengths)
        yield block
    for start in range(0, needed, pool.capacity):
        lengths, columns, values = pool.take(0)
        yield RowBlock(lengths, columns[: needed - start], values[: needed - start])


def mirror(
    n_words: int, workers: Workers, offsets: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    """Adds entry (c, r) for each (r, c) with c < n_words <= r, in place. Values take four bytes."""
    if not len(columns):
        return
    values, later = values.view(np.int32), offsets[n_words:]
    n_tasks = max(4 * workers.n_threads, len(columns) >> 24)
    parts = split_rows(later, max(ENTRIES_PER_TASK, len(columns) // n_tasks))
    cursors = np.zeros((len(parts) + 1, n_words), np.int64)

    def copy(part: int, *values: np.ndarray) -> None:
        start, stop = parts[part]
        rows = later[start : stop + 1]
        kernel.mirror_rows(rows, n_words + start, cursors[part + 1], columns, *values)

    workers.map(copy, range(len(parts)))
    cursors[0] = np.diff(offsets[: n_words + 1])
    ends = cursors.cumsum(axis=0)
    starts = ends[-1].cumsum() - ends[-1]
    cursors[1:] = starts + ends[:-1]

    shift = int(ends[-1].sum() - later[0])
    _move_up((columns, values), range(later[0], later[-1]), shift, workers)
    workers.map(partial(kernel.spread_rows, offsets[: n_words + 1], starts), (columns, values))
    offsets[:n_words] = starts
    later += shift
    workers.map(lambda part: copy(part, values), range(len(parts)))


def _move_up(arrays: tuple[np.ndarray, ...], entries: range, shift: int, workers: Workers) -> None:
    """From the top down, in rounds within which no task overwrites what another reads."""

    def move(task: tuple[np.ndarray, range]) -> None:
        array, part = task
        array[part.start + shift : part.stop + shift] = array[part.start : part.stop]

    size, step = max(shift, ENTRIES_PER_TASK), 4 * ENTRIES_PER_TASK
    for first in reversed(range(0, len(entries), size)):
        moving = entries[first : first + size]
        parts = [moving[start : start + step] for start in range(0, len(moving), step)]
        workers.map(move, [(array, part) for array in arrays for part in parts])
