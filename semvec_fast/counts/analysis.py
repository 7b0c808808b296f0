"""From documents to numbered terms. Only the user's own functions and patterns run in Python."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from semvec_fast._core.threads import split_rows
from semvec_fast._kernels import ngrams
from semvec_fast._kernels.spans import Spans, from_strings, from_token_lists, read_ahead
from semvec_fast.counts.blocks import Task
from semvec_fast.text.batches import (
    LONG,
    Batch,
    FindCut,
    Piece,
    check_documents,
    next_cut,
    text_batches,
)
from semvec_fast.text.characters import NormalForm
from semvec_fast.text.corpus import Corpus

Step = Callable[[Spans], Spans]
Numbering = Callable[[Spans], np.ndarray]  # an int32 for each term: its id, or its hash

BYTES_PER_TASK = 1 << 18
TOKENS_PER_TASK = 1 << 15
_WORD_RUN = re.compile(r"(?:\(\?u\))?(?:\\b)?((?:\\w)+)(?:\+|\{([1-9]\d{0,3}),\})(?:\\b)?")
_SPACE = re.compile(b" (?<=[^ ].)")


def find_space(text: bytes) -> int:
    """Where text may be cut for character n-grams, or 0."""
    found = _SPACE.search(text)
    return found.start() if found else 0


def word_run_length(pattern: str) -> int | None:
    r"""n, if the pattern matches just the runs of n or more word characters, as `\b\w+\b` does."""
    match = _WORD_RUN.fullmatch(pattern)
    return match and len(match[1]) // 2 + int(match[2] or 1) - 1


class Preprocessor(NormalForm):
    """With nothing to change, it lets other objects through to the user's tokenizer."""

    def __call__(self, text: Any) -> Any:
        if isinstance(text, str):
            return super().__call__(text)
        if self.lowercase or self.strip_accents:
            raise TypeError(f"{text!r:.60} is not a string; for token lists, pass analyzer=list")
        return text


@dataclass(frozen=True)
class Analysis:
    """A vectorizer's options, compiled.

    `python_steps` run on each document in the caller's thread, since they may not be thread-safe.
    They give a string, or a list of tokens if `gives_tokens`. The other steps run on whole batches.
    """

    python_steps: tuple[Callable[[Any], Any], ...]
    decode: Callable[[bytes], str]
    spell: Callable[[Any], str | bytes]  # for a token that is not a string
    gives_tokens: bool = False
    token_steps: tuple[Step, ...] = ()
    find_cut: FindCut = find_space
    make_ngrams: Callable[..., Spans] | None = None
    reach: int = 0  # how many tokens or characters after its first one an n-gram can depend on

    def terms(self, spans: Spans, **options: int) -> Spans:
        for step in self.token_steps:
            step(spans)
        return spans if self.make_ngrams is None else self.make_ngrams(spans, **options)

    def batches(self, X: Any, most_divided: float = math.inf) -> Iterator[Batch]:
        """Any thread may load them, for their terms. Some long documents come in pieces."""
        if isinstance(X, Corpus):
            words = from_strings(X.words)
            for offsets, n_following, is_open in self._corpus_parts(X, most_divided):
                yield Batch(partial(self._look_up, words, X.ids, offsets, n_following), is_open)
            return
        if self.python_steps:
            if not (isinstance(X, np.ndarray) and X.ndim > 1):  # rows may suit the user's function
                check_documents(X)
            X = self._run_python_steps(X)
        if self.gives_tokens:
            batches = self._token_batches(X)
        else:
            options: Any = {"size": BYTES_PER_TASK, "most_divided": most_divided}
            batches = text_batches(X, self.find_cut, decode=self.decode, **options)
        for batch in batches:
            yield Batch(partial(self._load, batch), batch.is_open)

    def tasks(self, X: Any, number: Numbering, most_divided: float = math.inf) -> Iterator[Task]:
        """Like `batches`, but they give document offsets and each term's number."""
        if not self.reuses_ids(X):
            batches = self.batches(X, most_divided)
            return (Task(partial(_numbered, b.load, number), b.is_open) for b in batches)
        numbers = number(from_strings(X.words))

        def renumber(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return offsets - offsets[0], numbers.take(X.ids[offsets[0] : offsets[-1]])

        parts = self._corpus_parts(X, most_divided)
        return (Task(partial(renumber, offsets), is_open) for offsets, _, is_open in parts)

    def reuses_ids(self, X: Any) -> bool:
        """Whether `tasks` numbers a corpus's words just once, in the caller's thread."""
        return self.make_ngrams is None and isinstance(X, Corpus)

    def _load(self, batch: Batch) -> Spans:
        """A piece is read on into the next, as far as the n-grams that start in it can reach."""
        if not (self.reach and isinstance(batch, Piece)):
            return self.terms(batch.load())
        text, end, n_following = batch.text, batch.stop, 0
        while n_following <= self.reach and end < len(text):
            end = next_cut(text, 2 * end - batch.stop, self.find_cut)
            n_following = self.terms(from_strings([text[batch.stop : end]]), low=1, high=1).n_spans
        return self.terms(from_strings([text[batch.start : end]]), n_following=n_following)

    def _look_up(
        self, words: Spans, ids: np.ndarray, offsets: np.ndarray, n_following: int
    ) -> Spans:
        tokens = ngrams.look_up(words, ids, offsets)
        return self.make_ngrams(tokens, n_following=n_following) if self.make_ngrams else tokens

    def _corpus_parts(
        self, corpus: Corpus, most_divided: float
    ) -> Iterator[tuple[np.ndarray, int, bool]]:
        """Offsets, the number of tokens that belong to the next part, and whether it is open."""
        for first_row, stop_row in split_rows(corpus.offsets, TOKENS_PER_TASK):
            offsets = corpus.offsets[first_row : stop_row + 1]
            first, end = offsets[-2:].tolist()  # a long document ends its part
            if end - first <= LONG * TOKENS_PER_TASK or (most_divided := most_divided - 1) < 0:
                yield offsets, 0, False
                continue
            yield offsets[:-1], 0, False
            for start in range(first, end, TOKENS_PER_TASK):
                stop = min(start + TOKENS_PER_TASK, end)
                n_following = min(self.reach, end - stop)
                yield np.array([start, stop + n_following], np.int64), n_following, stop < end

    def _run_python_steps(self, documents: Iterable[Any]) -> Iterator[Any]:
        for number, document in enumerate(read_ahead(documents)):
            try:
                for step in self.python_steps:
                    document = step(document)
                if self.gives_tokens and type(document) is not list:
                    document = list(document)
            except Exception as error:
                error.add_note(f"This happened in document {number}.")
                raise
            yield document

    def _token_batches(self, token_lists: Iterator[list[Any]]) -> Iterator[Batch]:
        def spell(_: int, token: Any) -> str | bytes:
            if self.make_ngrams is not None:
                raise TypeError(f"n-grams need a tokenizer that gives strings, not {token!r:.60}")
            return self.spell(token)

        while (tokens := from_token_lists(token_lists, TOKENS_PER_TASK, None, spell)).n_documents:
            yield Batch([tokens].pop)


def _numbered(load: Callable[[], Spans], number: Numbering) -> tuple[np.ndarray, np.ndarray]:
    terms = load()
    return terms.document_offsets(), number(terms)
