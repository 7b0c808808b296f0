"""Pairs of words that are written as one."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.schema import Words
from semvec_fast._core.storage import Persistent
from semvec_fast._kernels.spans import decode, from_token_lists
from semvec_fast._kernels.table import Table
from semvec_fast._kernels.word_pairs import PairIndex
from semvec_fast.text.id_arrays import Encoded, keep_words, number_words, ranges, rewrite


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
        table, spellings, triples, starts = self._numbered
        found = table.find(from_token_lists([text.words]))
        id_of = np.full(table.n_words + 1, -1, np.int32)  # the last place takes unlisted words
        id_of[found] = np.arange(len(found))
        listed = found[found >= 0]
        triples = triples[:, ranges(starts[listed], starts[listed + 1])]
        triples = triples[:, id_of[triples[1]] >= 0]
        if not triples.size:
            return text
        new = np.unique(triples[2, id_of[triples[2]] < 0])
        id_of[new] = len(found) + np.arange(len(new))
        words = text.words + [spellings[number] for number in new.tolist()]
        ids = id_of[triples]
        firsts, seconds, merged = ids.take(np.lexsort((ids[1], ids[0])), axis=1)
        rows = np.searchsorted(firsts, np.arange(len(found) + 1)).astype(np.int64)
        lookup = PairIndex(rows, seconds, merged)
        return rewrite(text, lambda block: lookup.merge(*locate(text, block)), words, n_jobs)

    def apply_to_tokens(self, tokens: Iterable[str]) -> list[str]:
        """For one sentence, where numbering the words would cost more than merging them."""
        merged: list[str] = []
        pairs, last = self._pairs, None
        for token in tokens if self.kept_words is None else filter(self._kept.__contains__, tokens):
            if (last, token) in pairs:
                merged[-1] += self.delimiter + token
                last = None
            else:
                merged.append(last := token)
        return merged

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._saved_fields}

    @cached_property
    def _kept(self) -> frozenset[str]:
        return frozenset(self.kept_words or ())

    @cached_property
    def _pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(zip(self.firsts, self.seconds, strict=True))

    @cached_property
    def _numbered(self) -> tuple[Table, list[str], np.ndarray, np.ndarray]:
        """All words and phrases here, and their numbers in rows of firsts, seconds and phrases.

        The pairs that begin with word i are columns starts[i] to starts[i + 1].
        """
        phrases = map(self.delimiter.join, zip(self.firsts, self.seconds, strict=True))
        table, numbers = number_words([*self.firsts, *self.seconds, *phrases])
        triples = numbers.reshape(3, -1)[:, numbers[: len(self.firsts)].argsort()]
        starts = triples[0].searchsorted(np.arange(table.n_words + 1))
        return table, decode(*table.packed()), triples, starts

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
