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
from semvec_fast._kernels.spans import Spans
from semvec_fast._kernels.table import Table
from semvec_fast.text.batches import Batch
from semvec_fast.text.id_arrays import ArrayWriter, Encoded
from semvec_fast.text.scanner import Scanner


class _Part(NamedTuple):
    ids: np.ndarray
    missing: np.ndarray  # the positions in `ids` of the tokens that were not in the vocabulary
    missing_ids: np.ndarray  # and their ids in `new_words`
    new_words: Spans
    offsets: np.ndarray
    sentence_offsets: np.ndarray | None


class _Vocabulary:
    """A table that many threads read, or one extends. A reader holds one of the locks."""

    def __init__(self, n_readers: int) -> None:
        self.table = Table()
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

    def complete(self, parts: list[_Part]) -> None:
        with ExitStack() as held:
            for lock in self._locks:
                held.enter_context(lock)
            added = [self.table.add(part.new_words) for part in parts]
        for part, ids in zip(parts, added, strict=True):
            part.ids[part.missing] = ids[part.missing_ids]


def encode(
    batches: Iterator[Batch],
    scanner: Scanner | None,
    *,
    sentences: bool = False,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool | None = False,
) -> Encoded:
    """Without a scanner, the batches hold tokens. With `folder`, the arrays are written there."""
    n_threads = resolve_n_jobs(n_jobs)
    head = list(islice(batches, 2))
    if len(head) == 1 and not progress:
        table, (tokens, *bounds) = Table(), _tokenize(head[0], scanner, sentences)
        return Encoded(table.add(tokens), bounds[0], table.words().strings(), bounds[1])
    vocabulary = _Vocabulary(n_threads)

    def encode_part(batch: Batch) -> _Part:
        tokens, offsets, sentence_offsets = _tokenize(batch, scanner, sentences)
        return _Part(*vocabulary.find(tokens), offsets, sentence_offsets)

    ids = ArrayWriter(np.int32, folder)
    offsets, sentence_offsets = ArrayWriter(np.int64, folder), ArrayWriter(np.int64, folder)
    offsets.write([0])
    sentence_offsets.write([0])
    with Workers(n_threads) as workers, Progress("Reading", None, "tokens", progress) as bar:
        stream = workers.stream(encode_part, chain(head, batches), ahead=4)
        while parts := list(islice(stream, 2 * n_threads)):
            vocabulary.complete(parts)
            for part in parts:
                offsets.write(part.offsets[1:] + ids.size)
                if part.sentence_offsets is not None:
                    sentence_offsets.write(part.sentence_offsets[1:] + ids.size)
                ids.write(part.ids)
                bar.advance(len(part.ids))
    words = vocabulary.table.words().strings()
    return Encoded(
        ids.finish(), offsets.finish(), words, sentence_offsets.finish() if sentences else None
    )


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
