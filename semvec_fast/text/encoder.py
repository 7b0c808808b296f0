"""Batches of text become word ids.

Threads look their tokens up in a snapshot of the vocabulary, so none ever waits. The calling thread
takes the batches in order and adds the words that were missing, so ids follow first appearance at
any number of threads.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels import terms
from semvec_fast._kernels.spans import Spans, decode
from semvec_fast._kernels.table import Table
from semvec_fast.text.array_writer import ArrayWriter, run_all
from semvec_fast.text.batches import Batch
from semvec_fast.text.id_arrays import Encoded, close_ranks, count_words, renumber
from semvec_fast.text.overflow import Overflow
from semvec_fast.text.scanner import Scanner

FULL_VOCABULARY = 2_000_000  # with a min_count, further words wait on disk


class _Part(NamedTuple):
    ids: np.ndarray
    missing: np.ndarray  # the positions in `ids` of the tokens that were not in the vocabulary
    missing_ids: np.ndarray  # and their ids in `new_words`
    new_words: Table
    offsets: np.ndarray
    sentence_offsets: np.ndarray | None


class _Vocabulary:
    """One thread extends it, while the others `find`."""

    def __init__(self, overflow: Overflow | None) -> None:
        self.table = Table()
        self.words: list[str] = []
        self._known = self.table.snapshot()
        self._overflow = overflow

    def find(self, tokens: Spans) -> tuple[np.ndarray, np.ndarray, np.ndarray, Table]:
        new_words = Table(2000)
        return *self._known.find_or_collect(tokens, new_words), new_words

    def add(self, part: _Part, position: int) -> np.ndarray:
        """The ids of the part's new words. Its first token is at `position` in the corpus."""
        if self._overflow is not None and self.table.n_words >= FULL_VOCABULARY:
            self._overflow.put(position + part.missing, part.missing_ids, *part.new_words.packed())
            return np.zeros(part.new_words.n_words, np.int32)
        ids = self.table.add_table(part.new_words)
        self._known = self.table.snapshot()
        if self._overflow is None:  # made now, while the other threads have work
            text, offsets = self.table.packed()
            self.words += decode(text, offsets[len(self.words) :])
        return ids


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
        return Encoded(table.add(tokens), offsets, decode(*table.packed()), sentence_offsets)
    overflow = Overflow(folder) if min_count > 1 else None
    vocabulary = _Vocabulary(overflow)

    def encode_part(batch: Batch) -> _Part:
        tokens, offsets, sentence_offsets = _tokenize(batch, scanner, sentences)
        return _Part(*vocabulary.find(tokens), offsets, sentence_offsets)

    with Workers(n_threads) as workers, Progress("Reading", None, "tokens", progress) as bar:
        parts = workers.stream(encode_part, chain(head, batches))
        ids, offsets, ends = _join(parts, vocabulary, folder, workers, bar)
    text = Encoded(ids, offsets, vocabulary.words, ends if sentences else None)
    if overflow is None:
        return text
    overflow.settle(ids, vocabulary.table, min_count)
    return _drop_rare(text, vocabulary.table, min_count, n_threads)


def _join(
    parts: Iterator[_Part],
    vocabulary: _Vocabulary,
    folder: PathLike | None,
    workers: Workers,
    bar: Progress,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ids, offsets, sentences = (ArrayWriter(t, folder) for t in (np.int32, np.int64, np.int64))
    offsets.write([0])
    sentences.write([0])

    def write(part: _Part, new_ids: np.ndarray, fill: Callable[[np.ndarray], None]) -> None:
        part.ids.put(part.missing, new_ids.take(part.missing_ids))
        fill(part.ids)

    def writes() -> Iterator[Callable[[], None]]:
        for part in parts:
            offsets.write(part.offsets[1:] + ids.size)
            if part.sentence_offsets is not None:
                sentences.write(part.sentence_offsets[1:] + ids.size)
            yield partial(write, part, vocabulary.add(part, ids.size), ids.reserve(len(part.ids)))
            bar.advance(len(part.ids))

    run_all(writes(), workers)
    return ids.finish(), offsets.finish(), sentences.finish()


def _drop_rare(text: Encoded, table: Table, min_count: int, n_threads: int) -> Encoded:
    """Also drops the id after the last word's, which `Overflow` gives to rare tokens."""
    keep = count_words(text.ids, table.n_words + 1, n_threads) >= min_count
    keep[-1] = False
    words = decode(*terms.take(*table.packed(), np.flatnonzero(keep)))
    return renumber(text, close_ranks(keep), words, n_threads)


def _tokenize(
    batch: Batch, scanner: Scanner | None, sentences: bool
) -> tuple[Spans, np.ndarray, np.ndarray | None]:
    """The tokens, and the offsets of the documents and sentences that end in this batch."""
    spans = batch.load()
    firsts = scanner.split_sentences(spans) if scanner and sentences else None
    tokens = scanner.tokenize(spans) if scanner else spans
    bounds = tokens.document_offsets()
    n_closed = -1 if batch.is_open else None
    if firsts is None:
        return tokens, bounds[:n_closed], None
    return tokens, bounds[firsts][:n_closed], bounds[:n_closed]
