"""Known words that an unknown one may have been meant for."""

import reprlib
from difflib import get_close_matches
from typing import Any

from semvec_fast.text.preparation import Preparation

_SEARCHED_WORDS = 200_000  # the first, which in most files are the most frequent
_LONGEST_WORD = 50


class UnknownWordError(KeyError):
    """Takes the word and the vectors. Spellings are searched only if the message is read."""

    def __str__(self) -> str:
        word, vectors = super().args
        try:
            trained = as_trained(word, vectors.preparation)
        except (ImportError, TypeError, ValueError):  # as when `load` was not given the stemmer
            trained = word
        meant = [trained] if trained in vectors else _near_spellings(word, vectors.words)
        hint = f"; did you mean {', '.join(map(repr, meant))}?" if meant else ""
        return f"{reprlib.repr(word)} is not among the {len(vectors):,} words{hint}"

    @property
    def args(self) -> tuple[str]:  # type: ignore[override]
        return (str(self),)

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, self.args


def as_trained(word: str, preparation: Preparation | None) -> str:
    """The token that `word` became in training, such as 'king' for 'Kings', if it stayed one."""
    tokens = [] if preparation is None else preparation(word)
    return tokens[0] if len(tokens) == 1 else word


def _near_spellings(word: str, words: list[str]) -> list[str]:
    """Up to three words that differ from `word` in letter case or in a few letters."""
    folded = word.casefold()
    if not 0 < len(folded) <= _LONGEST_WORD:
        return []
    letters = set(folded)
    spellings: dict[str, str] = {}
    for known in words[:_SEARCHED_WORDS]:
        if abs(len(known) - len(word)) <= 2 and len(letters.difference(known.casefold())) <= 1:
            spellings.setdefault(known.casefold(), known)
    return [spellings[match] for match in get_close_matches(folded, spellings, cutoff=0.7)]
