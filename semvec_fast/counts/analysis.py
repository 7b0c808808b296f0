"""From documents to numbered terms. Only the user's own functions and patterns run in Python."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from semvec_fast._core.threads import split_rows
from semvec_fast._kernels import ngrams
from semvec_fast._kernels.spans import Spans, from_strings, from_token_lists
from semvec_fast.text.batches import check_documents, text_batches
from semvec_fast.text.characters import NormalForm
from semvec_fast.text.corpus import Corpus

Step = Callable[[Spans], Spans]
Numbering = Callable[[Spans], np.ndarray]  # an int32 for each term: its id, or its hash
Task = Callable[[], tuple[np.ndarray, np.ndarray]]  # gives document offsets, and those numbers

_BYTES_PER_TASK = 1 << 18
_TOKENS_PER_TASK = 1 << 16
_WORD_RUN = re.compile(r"(?:\(\?u\))?(?:\\b)?((?:\\w)+)(?:\+|\{([1-9]\d{0,3}),\})(?:\\b)?")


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
    gives_tokens: bool
    token_steps: tuple[Step, ...]
    make_ngrams: Step | None
    decode: Callable[[bytes], str]
    spell: Callable[[Any], str]  # for a token that is not a string
    binary: bool

    def terms(self, spans: Spans) -> Spans:
        for step in self.token_steps:
            step(spans)
        return spans if self.make_ngrams is None else self.make_ngrams(spans)

    def batches(self, X: Any) -> Iterator[Callable[[], Spans]]:
        """Functions that each give the terms of some documents. Any thread may call them."""
        if isinstance(X, Corpus):
            return self._corpus_batches(X)
        if not self.python_steps:
            return self._text_batches(X)
        check_documents(X)
        prepared = self._run_python_steps(X)
        if self.gives_tokens:
            return (partial(self.terms, spans) for spans in self._token_batches(prepared))
        return self._text_batches(prepared)

    def tasks(self, X: Any, number: Numbering) -> Iterator[Task]:
        """Like `batches`, with each term replaced by its number."""
        if not self.reuses_ids(X):
            return (partial(_numbered, batch, number) for batch in self.batches(X))
        numbers = number(from_strings(X.words))

        def renumber(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return offsets - offsets[0], numbers.take(X.ids[offsets[0] : offsets[-1]])

        return (partial(renumber, offsets) for offsets in _corpus_parts(X))

    def reuses_ids(self, X: Any) -> bool:
        """Whether `tasks` numbers a corpus's words just once, in the caller's thread."""
        return self.make_ngrams is None and isinstance(X, Corpus)

    def _text_batches(self, texts: Any) -> Iterator[Callable[[], Spans]]:
        batches = text_batches(texts, decode=self.decode, size=_BYTES_PER_TASK)
        return (partial(self._load, batch) for batch in batches)

    def _load(self, batch: Callable[[], Spans]) -> Spans:
        return self.terms(batch())

    def _corpus_batches(self, corpus: Corpus) -> Iterator[Callable[[], Spans]]:
        words = from_strings(corpus.words)

        def terms(offsets: np.ndarray) -> Spans:
            tokens = ngrams.look_up(words, corpus.ids, offsets)
            return tokens if self.make_ngrams is None else self.make_ngrams(tokens)

        return (partial(terms, offsets) for offsets in _corpus_parts(corpus))

    def _run_python_steps(self, documents: Iterable[Any]) -> Iterator[Any]:
        for number, document in enumerate(documents):
            try:
                for step in self.python_steps:
                    document = step(document)
                if self.gives_tokens and type(document) is not list:
                    document = list(document)
            except Exception as error:
                error.add_note(f"This happened in document {number}.")
                raise
            yield document

    def _token_batches(self, token_lists: Iterable[list[Any]]) -> Iterator[Spans]:
        batch, size = [], 0
        for tokens in token_lists:
            batch.append(tokens[:])  # an analyzer may reuse its list
            size += len(tokens) + 1
            if size >= _TOKENS_PER_TASK // 4:
                yield self._token_spans(batch)
                batch, size = [], 0
        if batch:
            yield self._token_spans(batch)

    def _token_spans(self, token_lists: list[list[Any]]) -> Spans:
        try:
            return from_token_lists(token_lists)
        except TypeError as error:
            if self.make_ngrams is not None:
                raise TypeError(f"n-grams need a tokenizer that gives strings: {error}") from None
            return from_token_lists(map(self.spell, tokens) for tokens in token_lists)


def _numbered(batch: Callable[[], Spans], number: Numbering) -> tuple[np.ndarray, np.ndarray]:
    terms = batch()
    return terms.document_offsets(), number(terms)


def _corpus_parts(corpus: Corpus) -> Iterator[np.ndarray]:
    parts = split_rows(corpus.offsets, _TOKENS_PER_TASK)
    return (corpus.offsets[start : stop + 1] for start, stop in parts)
