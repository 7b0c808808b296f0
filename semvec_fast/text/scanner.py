"""The one tokenising pipeline, which `Tokenizer` and the vectorizers both configure."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from semvec_fast._kernels import scan
from semvec_fast._kernels.spans import Spans, from_strings, from_token_lists
from semvec_fast._kernels.table import Table
from semvec_fast.text.characters import NormalForm, alphabet_for

# Before a space or a tab, or after 。. With a literal first, the search is as fast as `find`.
_GAPS = [
    (re.compile(b" (?<=[^ \t\r\n].)"), 0),
    (re.compile(b"\t(?<=[^ \t\r\n].)"), 0),
    (re.compile("。(?=.)".encode()), 3),
]
_CUT_CONTEXT = 200


class Scanner:
    """Normalises and splits batches of documents in place. Threads may share one.

    `split` replaces the default token rule. With `exact`, tokens are runs of `\\w` and stop words
    are matched as given, as in scikit-learn; otherwise they are tokenised like the text.
    """

    def __init__(
        self,
        lowercase: bool = True,
        strip_accents: str | None = None,
        exact: bool = False,
        min_length: int = 1,
        stop_words: Iterable[str] = (),
        split: Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        entries = tuple(stop_words)
        self._options = (lowercase, strip_accents, exact, min_length, entries, split)
        self.normalize_text = NormalForm(lowercase, strip_accents, exact)
        self._alphabet = alphabet_for(self.normalize_text)
        self._min_length = min_length
        self._split = split
        self._stop_list: scan.StopList | None = None
        self._unfinished_stops: set[str] = set()
        if entries:
            stops = from_strings(entries)
            self._set_stop_list(stops if exact else self._all_tokens(stops))

    def __reduce__(self) -> Any:
        return type(self), self._options

    def __call__(self, text: str) -> list[str]:
        return self.tokenize(from_strings((text,))).strings()

    @property
    def runs_user_code(self) -> bool:
        return self._split is not None

    def normalize(self, documents: Spans) -> Spans:
        self._alphabet.normalize(documents)
        return documents

    def split_sentences(self, documents: Spans) -> np.ndarray:
        """Makes each sentence a document. Returns where the old documents start among the new."""
        return scan.split_sentences(self._alphabet, documents)

    def tokenize(self, documents: Spans) -> Spans:
        if self._min_length > 2 or self._split is not None or self._unfinished_stops:
            return self.drop_unwanted(self._all_tokens(documents))
        self._alphabet.normalize(documents)
        scan.split_tokens(self._alphabet, documents, self._min_length == 2)
        if self._stop_list is not None:
            self._stop_list.drop(documents)
        return documents

    def drop_unwanted(self, tokens: Spans) -> Spans:
        if self._stop_list is not None:
            self._stop_list.drop(tokens)
        if self._min_length > 1:
            scan.drop_short(self._alphabet, tokens, self._min_length)
        return tokens

    def find_cut(self, text: bytes) -> int:
        """A place inside part of a long document where cutting it changes no token, or 0."""
        if self._split is not None:
            return 0
        gaps = _GAPS[:2] if self.normalize_text.strip_accents == "ascii" else _GAPS  # it deletes 。
        cuts = (m.start() + shift for gap, shift in gaps for m in gap.finditer(text, _CUT_CONTEXT))
        return next((cut for cut in cuts if not self._parts_stop_words(text, cut)), 0)

    def _parts_stop_words(self, text: bytes, cut: int) -> bool:
        if not self._unfinished_stops:
            return False
        before = text[cut - _CUT_CONTEXT : cut].decode("utf-8", "replace")
        tokens = self._all_tokens(from_strings((before,))).strings()
        return len(tokens) < 2 or tokens[-1] in self._unfinished_stops

    def _all_tokens(self, documents: Spans) -> Spans:
        self._alphabet.normalize(documents)
        if self._split is not None:
            return from_token_lists(map(self._split, documents.strings()))
        scan.split_tokens(self._alphabet, documents, False)
        return documents

    def _set_stop_list(self, entries: Spans) -> None:
        parts = Table()
        ids, words = parts.add(entries).tolist(), entries.strings()
        bounds = [(a, b) for a, b in pairwise(entries.document_offsets().tolist()) if a < b]
        self._stop_list = scan.StopList(parts, [ids[a:b] for a, b in bounds])
        self._unfinished_stops = {word for a, b in bounds for word in words[a : b - 1]}
