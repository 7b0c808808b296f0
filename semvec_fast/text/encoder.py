"""Batches of text become word ids.

Threads look their tokens up in one shared vocabulary. The calling thread takes the batches in order
and adds the words that were missing, so ids follow first appearance at any number of threads.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels.spans import Spans, from_buffer
from semvec_fast._kernels.table import Table
from semvec_fast.text.batches import Batch
from semvec_fast.text.id_arrays import ArrayWriter, Encoded, count_words, renumber
from semvec_fast.text.overflow import Overflow
from semvec_fast.text.scanner import Scanner

FULL_VOCABULARY = 2_000_000  # with a min_count, further words wait on disk


class _Part(NamedTuple):
    ids: np.ndarray
    missing: np.ndarray  # the positions in `ids` of the tokens that were not in the vocabulary
    missing_ids: np.ndarray  # and their ids in `new_words`
    new_words: Spans
    offsets: np.ndarray
    sentence_offsets: np.ndarray | None


class _Vocabulary:
    """A table that many threads read, or one extends. A reader holds one of the locks."""

    def __init__(self, n_readers: int, overflow: Overflow | None) -> None:
        self.table = Table()
        self.words: list[str] = []
        self._overflow = overflow
        self._locks = [threading.Lock() for _ in range(n_readers)]
        self._free: SimpleQueue[threading.Lock] = SimpleQueue()
        for lock in self._locks:
            self._free.put(lock)

    def find(self, tokens: Spans) -> tuple[np.ndarray, np.ndarray, np.ndarray, Spans]:
        new_words, lock = Table(1000), self._free.get()
        try:
            with lock:
                found = self.table.find_or_collect(tokens, new_words)
        finally:
            self._free.put(lock)
        return *found, new_words.words()

    def complete(self, parts: list[_Part], position: int) -> None:
        """Fills in the missing ids of the parts, whose first token is at `position`."""
        if self._overflow is not None and self.table.n_words >= FULL_VOCABULARY:
            for part in parts:
                self._overflow.put(position + part.missing, part.missing_ids, part.new_words)
                position += len(part.ids)
            return
        with ExitStack() as held:
            for lock in self._locks:
                held.enter_context(lock)
            added = [self.table.add(part.new_words) for part in parts]
        for part, ids in zip(parts, added, strict=True):
            part.ids[part.missing] = ids[part.missing_ids]
        if self._overflow is None:  # made now, while the other threads have work
            self.words += self.table.words(len(self.words)).strings()


def encode(
    batches: Iterator[Batch],
    scanner: Scanner | None,
    *,
    sentences: bool = False,
    min_count: int = 1,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool | None = False,
) -> Encoded:
    """Without a scanner, the batches hold tokens. With `folder`, the arrays are written there."""
    n_threads = resolve_n_jobs(n_jobs)
    if scanner is not None and scanner.runs_user_code:  # a segmenter may keep state between calls
        n_threads = 1
    head = list(islice(batches, 2))
    if len(head) == 1 and not progress and min_count == 1:
        table, (tokens, offsets, sentence_offsets) = Table(), _tokenize(head[0], scanner, sentences)
        return Encoded(table.add(tokens), offsets, table.words().strings(), sentence_offsets)
    overflow = Overflow(folder) if min_count > 1 else None
    vocabulary = _Vocabulary(n_threads, overflow)

    def encode_part(batch: Batch) -> _Part:
        tokens, offsets, sentence_offsets = _tokenize(batch, scanner, sentences)
        return _Part(*vocabulary.find(tokens), offsets, sentence_offsets)

    with Workers(n_threads) as workers, Progress("Reading", None, "tokens", progress) as bar:
        parts = workers.stream(encode_part, chain(head, batches), ahead=4)
        rounds = iter(lambda: list(islice(parts, 2 * n_threads)), [])
        ids, offsets, ends = _join(rounds, vocabulary, folder, bar)
    text = Encoded(ids, offsets, vocabulary.words, ends if sentences else None)
    if overflow is None:
        return text
    overflow.settle(ids, vocabulary.table, min_count)
    return _drop_rare(text, vocabulary.table, min_count, n_threads)


def _join(
    rounds: Iterator[list[_Part]], vocabulary: _Vocabulary, folder: PathLike | None, bar: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ids, offsets, sentences = (ArrayWriter(t, folder) for t in (np.int32, np.int64, np.int64))
    offsets.write([0])
    sentences.write([0])
    for parts in rounds:
        vocabulary.complete(parts, ids.size)
        for part in parts:
            offsets.write(part.offsets[1:] + ids.size)
            if part.sentence_offsets is not None:
                sentences.write(part.sentence_offsets[1:] + ids.size)
            ids.write(part.ids)
            bar.advance(len(part.ids))
    return ids.finish(), offsets.finish(), sentences.finish()


def _drop_rare(text: Encoded, table: Table, min_count: int, n_threads: int) -> Encoded:
    """Also drops the id after the last word's, which `Overflow` gives to rare tokens."""
    keep = count_words(text.ids, table.n_words + 1, n_threads) >= min_count
    keep[-1] = False
    mapping = np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32)
    words = from_buffer(*table.words().packed(np.flatnonzero(keep))).strings()
    return renumber(text, mapping, words, n_threads)


def _tokenize(
    batch: Batch, scanner: Scanner | None, sentences: bool
) -> tuple[Spans, np.ndarray, np.ndarray | None]:
    """The tokens, and the offsets of the documents and sentences that end in this batch."""
    spans = batch()
    firsts = scanner.split_sentences(spans) if scanner and sentences else None
    tokens = scanner.tokenize(spans) if scanner else spans
    bounds = tokens.document_offsets()
    n_closed = -1 if batch.is_open else None
    if firsts is None:
        return tokens, bounds[:n_closed], None
    return tokens, bounds[firsts][:n_closed], bounds[:n_closed]
