"""Splitting text into tokens."""

import re
import reprlib
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from semvec_fast._core.checks import check_bool, check_int, import_optional
from semvec_fast._core.parameters import Parameterised
from semvec_fast.text.scanner import Scanner
from semvec_fast.text.stop_words import ENGLISH


class Tokenizer(Parameterised):
    """Turns a string into a list of tokens.

    By default a token is a run of letters, digits and `_` in NFC, with their combining marks, and
    each Han ideograph is a token of its own. The options apply in this order:

    lowercase: as `str.lower`.
    strip_accents: removes accents, but not marks that a script spells with, as Thai and Hindi do.
    pattern: replaces the default rule. A regular expression whose matches are the tokens, or a
        function from a string to its tokens.
    stop_words: a collection, or "english" for function words. Entries are tokenised like the
        text; one that gives several tokens, such as "won't", removes only that sequence.
    min_length: the fewest characters in a token. Han ideographs are exempt.
    stemmer: the name of a Snowball language, or a function from a word to its stem or lemma,
        which is called once for each distinct word. An empty result drops the word.
    """

    _compiled: tuple[tuple[Any, ...], Scanner] | None = None

    def __init__(
        self,
        lowercase: bool = True,
        *,
        stop_words: str | Collection[str] | None = None,
        min_length: int = 1,
        stemmer: str | Callable[[str], str] | None = None,
        strip_accents: bool = False,
        pattern: str | re.Pattern[str] | Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.min_length = min_length
        self.stemmer = stemmer
        self.strip_accents = strip_accents
        self.pattern = pattern

    def __call__(self, text: str) -> list[str]:
        tokens = self._scanner()(text)
        if self.stemmer is None:
            return tokens
        distinct = list(dict.fromkeys(tokens))
        stems = dict(zip(distinct, self._stems(distinct), strict=True))
        return [stems[token] for token in tokens if stems[token]]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def _scanner(self) -> Scanner:
        """Checks the options, when they are first used and whenever they have changed."""
        stops = _stop_entries(self.stop_words)
        options = (self.lowercase, self.strip_accents, self.min_length, stops, self.pattern)
        if self._compiled is None or self._compiled[0] != options:
            if not all(isinstance(entry, str) for entry in stops):
                raise TypeError(f"stop_words must hold only strings: {reprlib.repr(stops)}")
            self._stems([])
            scanner = Scanner(
                check_bool("lowercase", self.lowercase),
                "unicode" if check_bool("strip_accents", self.strip_accents) else None,
                min_length=check_int("min_length", self.min_length),
                stop_words=stops,
                split=_splitter(self.pattern),
            )
            self._compiled = options, scanner
        return self._compiled[1]

    def _stems(self, words: list[str]) -> list[str]:
        if self.stemmer is None:
            return words
        if callable(self.stemmer):
            stems = list(map(self.stemmer, words))
            for word, stem in zip(words, stems, strict=True):
                if not isinstance(stem, str):
                    raise TypeError(f"stemmer gave {stem!r:.60} for {word!r:.60}, not a string")
            return stems
        snowball = import_optional("Stemmer", f"stemmer={self.stemmer!r}", "PyStemmer")
        try:
            stemmer = snowball.Stemmer(self.stemmer.lower(), 0)
        except (KeyError, TypeError, AttributeError):
            raise ValueError(
                f"stemmer must be a function or one of {', '.join(snowball.algorithms())}, "
                f"not {self.stemmer!r}"
            ) from None
        return stemmer.stemWords(words)

    def _saved_options(self) -> dict[str, Any]:
        return self._snapshot().__getstate__()

    def _snapshot(self) -> "Tokenizer":
        """A copy that later changes to this tokenizer, or to its stop words, do not reach."""
        copy = object.__new__(Tokenizer)
        vars(copy).update(vars(self))
        if not isinstance(self.stop_words, str | tuple | frozenset | None):
            entries = _stop_entries(self.stop_words)
            copy.stop_words = set(entries) if isinstance(self.stop_words, set) else list(entries)
        return copy


def as_tokenizer(tokenizer: Any) -> Tokenizer:
    """A checked, private copy. A plain function splits the text without lower-casing it."""
    if tokenizer is None:
        tokenizer = _DEFAULT
    elif not callable(tokenizer) or isinstance(tokenizer, type):
        raise TypeError(f"tokenizer must be a Tokenizer(...) or a function, not {tokenizer!r:.60}")
    elif not isinstance(tokenizer, Tokenizer) or type(tokenizer).__call__ is not Tokenizer.__call__:
        tokenizer = Tokenizer(lowercase=False, pattern=tokenizer)
    copy = tokenizer._snapshot()
    copy._scanner()
    return copy


def _stop_entries(stop_words: Any) -> tuple[str, ...]:
    if stop_words is None:
        return ()
    if isinstance(stop_words, str):
        if stop_words == "english":
            return ENGLISH
    elif isinstance(stop_words, Collection) or hasattr(stop_words, "__len__"):
        return tuple(stop_words)
    raise ValueError(
        f"stop_words must be 'english' or a list of words, not {reprlib.repr(stop_words)}"
    )


def _splitter(pattern: Any) -> Callable[[str], Iterable[str]] | None:
    if pattern is None:
        return None
    if callable(pattern):
        return partial(_call_splitter, pattern)
    try:
        compiled = re.compile(pattern)
        compiled.match("")  # refuses a pattern of bytes
    except (re.error, TypeError) as error:
        raise ValueError(
            f"pattern must be a regular expression or a function, not {pattern!r}: {error}"
        ) from None
    return partial(_find_matches, compiled)


def _find_matches(pattern: re.Pattern[str], text: str) -> Iterable[str]:
    found = (m[0] for m in pattern.finditer(text)) if pattern.groups else pattern.findall(text)
    return filter(None, found)


def _call_splitter(split: Callable[[str], Any], text: str) -> Iterable[str]:
    tokens = split(text)
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise TypeError(f"a tokenising function must return a list, not {reprlib.repr(tokens)}")
    return (token for token in tokens if token != "")


_DEFAULT = Tokenizer()
_DEFAULT._scanner()
