"""Splitting text into tokens."""

import re
from collections.abc import Callable, Collection
from typing import Any

from semvec_fast._core.checks import check_bool, check_int, import_optional
from semvec_fast._core.storage import Persistent
from semvec_fast.reference import tokens
from semvec_fast.text.stop_words import ENGLISH


class Tokenizer(Persistent):
    """Turns a string into a list of tokens."""

    def __init__(
        self,
        lowercase: bool = True,
        *,
        stop_words: str | Collection[str] | None = None,
        min_length: int = 1,
        stemmer: str | Callable[[str], str] | None = None,
        strip_accents: bool = False,
        pattern: str | re.Pattern[str] | Callable[[str], list[str]] | None = None,
    ) -> None:
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.min_length = min_length
        self.stemmer = stemmer
        self.strip_accents = strip_accents
        self.pattern = pattern

    def __call__(self, text: str) -> list[str]:
        return self._compiled()(text)

    def _compiled(self) -> Callable[[str], list[str]]:
        check_bool("lowercase", self.lowercase)
        check_int("min_length", self.min_length)
        entries: Any = ENGLISH if self.stop_words == "english" else self.stop_words or ()
        stop = {tuple(tokens.tokenize(entry, self.lowercase)) for entry in entries}
        stem: Any = self.stemmer or str
        if isinstance(stem, str):
            stem = import_optional("Stemmer", "stemmer", "PyStemmer").Stemmer(stem).stemWord

        def tokenize(text: str) -> list[str]:
            found = tokens.tokenize(text, self.lowercase, self.strip_accents)
            found = tokens.drop_sequences(found, stop)
            return [stem(t) for t in found if len(t) >= self.min_length or tokens.is_han(t)]

        return tokenize
