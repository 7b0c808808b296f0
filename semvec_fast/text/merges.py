"""Pairs of words that are written as one."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.schema import Words
from semvec_fast._core.storage import Persistent
from semvec_fast._kernels.word_pairs import PairIndex
from semvec_fast.text.id_arrays import Encoded, rewrite


class Merges(Persistent):
    """`firsts[i]` followed by `seconds[i]` becomes one token, joined by `delimiter`."""

    _saved_fields: ClassVar[dict[str, Any]] = {
        "firsts": Words("pairs"),
        "seconds": Words("pairs"),
        "delimiter": str,
    }

    def __init__(self, firsts: list[str], seconds: list[str], delimiter: str) -> None:
        self.firsts = firsts
        self.seconds = seconds
        self.delimiter = delimiter

    def apply(self, text: Encoded, n_jobs: int | None) -> Encoded:
        """Old words keep their ids. Each pair of them that is listed here adds a word."""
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
