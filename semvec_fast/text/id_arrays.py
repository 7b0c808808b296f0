"""The arrays of a corpus, written and rewritten a block at a time, in memory or on disk."""

import tempfile
import threading
from collections.abc import Callable, Container, Iterator
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from semvec_fast._core.arrays import running_total
from semvec_fast._core.threads import Workers, resolve_n_jobs, split_rows
from semvec_fast._kernels import word_ids
from semvec_fast._kernels.rows import count_columns, tally
from semvec_fast._kernels.spans import from_token_lists
from semvec_fast._kernels.table import Table
from semvec_fast.text.array_writer import ArrayWriter, check_fits, run_all

BLOCK_TOKENS = 1 << 18


class Encoded(NamedTuple):
    ids: np.ndarray
    offsets: np.ndarray
    words: list[str]
    sentence_offsets: np.ndarray | None

    def check(self) -> None:
        """How the parts must relate."""
        sentences = self.sentence_offsets
        for name, bounds in (("offsets", self.offsets), ("sentence_offsets", sentences)):
            if bounds is not None and (
                not len(bounds)
                or (bounds[0], bounds[-1]) != (0, len(self.ids))
                or np.any(bounds[1:] < bounds[:-1])
            ):
                raise ValueError(f"{name} must rise from 0 to the number of tokens")
        if sentences is not None and np.any(
            sentences[sentences.searchsorted(self.offsets)] != self.offsets
        ):
            raise ValueError("sentence_offsets must include the end of each document")
        if len(set(self.words)) < len(self.words):
            raise ValueError("words must be distinct")


def scratch_folder(ids: np.ndarray) -> str | None:
    """Where arrays derived from `ids` go: those of a memory map stay on disk."""
    return tempfile.gettempdir() if isinstance(ids, np.memmap) else None


def token_blocks(n_tokens: int) -> list[slice]:
    return [slice(i, min(i + BLOCK_TOKENS, n_tokens)) for i in range(0, n_tokens, BLOCK_TOKENS)]


def number_words(words: list[str]) -> tuple[Table, np.ndarray]:
    """A table of the words, and each one's id in it. It is several times as fast as a dict."""
    table = Table(len(words))
    return table, table.add(from_token_lists([words]))


def renumber(text: Encoded, mapping: np.ndarray, words: list[str], n_jobs: int | None) -> Encoded:
    """Word i becomes `words[mapping[i]]`, or is dropped if that is -1."""
    return rewrite(text, lambda block: word_ids.compact(text.ids[block], mapping), words, n_jobs)


def keep_words(text: Encoded, wanted: Container[str], n_jobs: int | None) -> Encoded:
    """Without the tokens of other words."""
    keep = np.fromiter(map(wanted.__contains__, text.words), bool, len(text.words))
    if keep.all():
        return text
    return renumber(text, close_ranks(keep), list(compress(text.words, keep.tolist())), n_jobs)


def close_ranks(keep: np.ndarray) -> np.ndarray:
    """The mapping that drops the words not marked, and leaves the others in their order."""
    return np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32)


def rewrite(
    text: Encoded,
    edit: Callable[[slice], tuple[np.ndarray, np.ndarray]],
    words: list[str],
    n_jobs: int | None,
) -> Encoded:
    """Replaces each block of ids. `edit` returns what `word_ids.compact` does."""
    folder = scratch_folder(text.ids)
    old = [bounds for bounds in (text.offsets, text.sentence_offsets) if bounds is not None]
    ids, new = ArrayWriter(np.int32, folder), [ArrayWriter(np.int64, folder) for _ in old]

    def edit_block(block: slice) -> tuple[np.ndarray, list[np.ndarray]]:
        kept, moved = edit(block)
        return kept, [moved[bounds_within(bounds, block)] for bounds in old]

    def writes() -> Iterator[Callable[[], None]]:
        for kept, moved_bounds in workers.stream(edit_block, token_blocks(len(text.ids))):
            for writer, bounds in zip(new, moved_bounds, strict=True):
                writer.write(bounds.astype(np.int64) + ids.size)
            yield partial(ids.reserve(len(kept)), kept)

    with Workers(resolve_n_jobs(n_jobs)) as workers:
        run_all(writes(), workers)
    for writer, bounds in zip(new, old, strict=True):
        writer.write(np.full(len(bounds) - writer.size, ids.size))
    sentences = new[1].finish() if len(new) > 1 else None
    return Encoded(ids.finish(), new[0].finish(), words, sentences)


def bounds_within(bounds: np.ndarray, block: slice) -> np.ndarray:
    """The bounds that lie in the block, counted from its start."""
    first, stop = bounds.searchsorted((block.start, block.stop))
    return bounds[first:stop] - block.start


def take_documents(text: Encoded, rows: np.ndarray, n_jobs: int | None) -> Encoded:
    starts, stops = text.offsets[rows], text.offsets[rows + 1]
    offsets = running_total(stops - starts)
    ids = ArrayWriter(np.int32, scratch_folder(text.ids))

    def copy(first: int, stop: int, fill: Callable[[np.ndarray], None]) -> None:
        fill(text.ids.take(ranges(starts[first:stop], stops[first:stop])))

    parts = split_rows(offsets, BLOCK_TOKENS)
    with Workers(resolve_n_jobs(n_jobs)) as workers:
        run_all(
            (partial(copy, a, b, ids.reserve(int(offsets[b] - offsets[a]))) for a, b in parts),
            workers,
        )
    sentences = text.sentence_offsets
    if sentences is not None:
        firsts, ends = sentences.searchsorted(starts), sentences.searchsorted(stops)
        shifts = np.repeat(offsets[:-1] - starts, ends - firsts)
        sentences = np.append(sentences[ranges(firsts, ends)] + shifts, offsets[-1])
    return Encoded(ids.finish(), offsets, text.words, sentences)


def count_matrix(text: Encoded, dtype: Any, n_jobs: int | None) -> list[np.ndarray]:
    """The offsets, columns and values of documents × words."""
    offsets, columns, counts = (ArrayWriter(t, None) for t in (np.int64, np.int32, dtype))
    offsets.write([0])

    def count(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        block = tally(text.offsets[rows[0] : rows[1] + 1], text.ids)
        check_fits(block[2], dtype)
        return block

    def writes() -> Iterator[Callable[[], None]]:
        for part in workers.stream(count, split_rows(text.offsets, BLOCK_TOKENS)):
            offsets.write(part[0][1:] + columns.size)
            yield partial(columns.reserve(len(part[1])), part[1])
            yield partial(counts.reserve(len(part[2])), part[2])

    with Workers(resolve_n_jobs(n_jobs)) as workers:
        run_all(writes(), workers)
    return [writer.finish() for writer in (offsets, columns, counts)]


def count_words(ids: np.ndarray, n_words: int, n_jobs: int | None) -> np.ndarray:
    def count(block: slice, totals: np.ndarray) -> None:
        count_columns(ids[block], totals)

    return _sum_over_threads(count, token_blocks(len(ids)), n_words, n_jobs)


def count_documents(text: Encoded, n_jobs: int | None) -> np.ndarray:
    def count(rows: tuple[int, int], tallies: np.ndarray) -> None:
        word_ids.count_documents(text.ids, text.offsets, *rows, tallies)

    parts = split_rows(text.offsets, BLOCK_TOKENS)
    return _sum_over_threads(count, parts, (len(text.words), 2), n_jobs)[:, 0].copy()


def _sum_over_threads(
    count: Callable[[Any, np.ndarray], None], parts: list[Any], shape: Any, n_jobs: int | None
) -> np.ndarray:
    totals: dict[int, np.ndarray] = {}

    def count_part(part: Any) -> None:
        if threading.get_ident() not in totals:
            totals[threading.get_ident()] = np.zeros(shape, np.int64)
        count(part, totals[threading.get_ident()])

    with Workers(resolve_n_jobs(n_jobs)) as workers:
        workers.map(count_part, parts)
    return sum(totals.values(), np.zeros(shape, np.int64))


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Each arange(starts[i], stops[i]), end to end."""
    offsets = running_total(stops - starts)
    return np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1])
