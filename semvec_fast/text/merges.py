"""Pairs of words that are written as one."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.schema import Words
from semvec_fast._core.storage import Persistent
from semvec_fast._kernels.word_pairs import PairIndex
from semvec_fast.text.id_arrays import Encoded, keep_words, rewrite


class Merges(Persistent):
    """`firsts[i]` followed by `seconds[i]` becomes one token, joined by `delimiter`.

    `kept_words` are those of a filtered corpus. Other tokens are dropped first, as they were there.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "firsts": Words("pairs"),
        "seconds": Words("pairs"),
        "delimiter": str,
        "kept_words": Words(None, optional=True),
    }

    def __init__(
        self,
        firsts: list[str],
        seconds: list[str],
        delimiter: str,
        kept_words: list[str] | None = None,
    ) -> None:
        self.firsts = firsts
        self.seconds = seconds
        self.delimiter = delimiter
        self.kept_words = kept_words

    def within(self, words: list[str]) -> "Merges":
        """The same merges, for text that is first filtered down to `words`."""
        kept = words if self.kept_words is None else filter(self._kept.__contains__, words)
        return Merges(self.firsts, self.seconds, self.delimiter, list(kept))

    def apply(self, text: Encoded, n_jobs: int | None) -> Encoded:
        """Old words keep their ids. Each pair of them that is listed here adds a word."""
        if self.kept_words is not None:
            text = keep_words(text, self._kept, n_jobs)
        index = dict(zip(text.words, range(len(text.words)), strict=True))
        pairs = [
            (index[first], index[second], first + self.delimiter + second)
            for first in text.words
            if first in self._followers
            for second in _common(self._followers[first], index)
        ]
        if not pairs:
            return text
        pairs.sort()
        firsts, seconds, phrases = zip(*pairs, strict=True)
        merged = [index.setdefault(phrase, len(index)) for phrase in phrases]
        rows = np.searchsorted(firsts, np.arange(len(text.words) + 1)).astype(np.int64)
        lookup = PairIndex(rows, np.array(seconds, np.int32), np.array(merged, np.int32))
        return rewrite(text, lambda block: lookup.merge(*locate(text, block)), list(index), n_jobs)

    @cached_property
    def _kept(self) -> frozenset[str]:
        return frozenset(self.kept_words or ())

    @cached_property
    def _followers(self) -> dict[str, set[str]]:
        followers: dict[str, set[str]] = {}
        for first, second in zip(self.firsts, self.seconds, strict=True):
            followers.setdefault(first, set()).add(second)
        return followers

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls([], [], "")


def locate(text: Encoded, block: slice) -> tuple[np.ndarray, np.ndarray, int, int, int]:
    """The first arguments of the `word_pairs` kernels."""
    bounds = text.offsets if text.sentence_offsets is None else text.sentence_offsets
    segment = int(bounds.searchsorted(block.start, "right")) - 1
    return text.ids, bounds, segment, block.start, block.stop


def _common(followers: set[str], index: dict[str, int]) -> list[str]:
    few, many = (followers, index) if len(followers) < len(index) else (index, followers)
    return [word for word in few if word in many]
