"""Batches of text become word ids.

Each thread numbers words in a table of its own. The calling thread takes the batches in order and
adds their new words to the vocabulary, so ids follow first appearance at any number of threads.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels.spans import Spans
from semvec_fast._kernels.table import Table
from semvec_fast._kernels.word_ids import translate
from semvec_fast.text.batches import Batch
from semvec_fast.text.id_arrays import ArrayWriter, Encoded
from semvec_fast.text.scanner import Scanner

THREAD_WORDS = 400_000  # a thread's table starts afresh beyond this, which bounds its memory


@dataclass
class _ThreadWords:
    table: Table = field(default_factory=Table)
    vocabulary_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))


class _Part(NamedTuple):
    ids: np.ndarray
    offsets: np.ndarray
    sentence_offsets: np.ndarray | None
    words: _ThreadWords
    new_words: Spans
    first_new: int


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
        table = Table()
        ids, offsets, sentence_offsets = _encode_batch(head[0], scanner, sentences, table)
        return Encoded(ids, offsets, table.words().strings(), sentence_offsets)
    local = threading.local()

    def encode_part(batch: Batch) -> _Part:
        if not hasattr(local, "words") or local.words.table.n_words > THREAD_WORDS:
            local.words = _ThreadWords()
        table, first_new = local.words.table, local.words.table.n_words
        arrays = _encode_batch(batch, scanner, sentences, table)
        return _Part(*arrays, local.words, table.words(first_new), first_new)

    with Workers(n_threads) as workers, Progress("Reading", None, "tokens", progress) as bar:
        return _join(workers.stream(encode_part, chain(head, batches)), sentences, folder, bar)


def _encode_batch(
    batch: Batch, scanner: Scanner | None, sentences: bool, table: Table
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    spans = batch()
    firsts = scanner.split_sentences(spans) if scanner and sentences else None
    tokens = scanner.tokenize(spans) if scanner else spans
    bounds = tokens.document_offsets()
    n_closed = -1 if batch.is_open else None
    if firsts is None:
        return table.add(tokens), bounds[:n_closed], None
    return table.add(tokens), bounds[firsts][:n_closed], bounds[:n_closed]


def _join(
    parts: Iterator[_Part], sentences: bool, folder: PathLike | None, bar: Progress
) -> Encoded:
    vocabulary = Table()
    ids = ArrayWriter(np.int32, folder)
    offsets, sentence_offsets = ArrayWriter(np.int64, folder), ArrayWriter(np.int64, folder)
    offsets.write([0])
    sentence_offsets.write([0])
    for part in parts:
        known, n_words = part.words.vocabulary_ids, part.first_new + part.new_words.n_spans
        if n_words > len(known):
            known = part.words.vocabulary_ids = np.concatenate([known, np.empty(n_words, np.int32)])
        known[part.first_new : n_words] = vocabulary.add(part.new_words)
        translate(part.ids, known)
        offsets.write(part.offsets[1:] + ids.size)
        if part.sentence_offsets is not None:
            sentence_offsets.write(part.sentence_offsets[1:] + ids.size)
        ids.write(part.ids)
        bar.advance(len(part.ids))
    words = vocabulary.words().strings()
    return Encoded(
        ids.finish(), offsets.finish(), words, sentence_offsets.finish() if sentences else None
    )
