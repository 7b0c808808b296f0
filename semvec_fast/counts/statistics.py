"""Terms with their frequencies: what threads, batches of a stream and machines count and merge."""

from ast import literal_eval
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np

from semvec_fast._core.arrays import realigned
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels import terms
from semvec_fast._kernels.spans import decode, from_buffer
from semvec_fast._kernels.table import Table
from semvec_fast.counts.blocks import Shelf
from semvec_fast.text.characters import utf8
from semvec_fast.text.id_arrays import number_words
from semvec_fast.text.preparation import Preparation

_TERMS_PER_GROUP = 1 << 14  # a group is sorted within the processor's cache
_LITERAL = "\0\udfff\0literal:"  # starts the spelling of a term that is not a string


class Origin(NamedTuple):
    """How a Corpus was made, so that new text can be treated alike."""

    preparation: Preparation | None
    kept_words: frozenset[str] | None  # if n-grams passed over the words that were filtered out


@dataclass(eq=False)
class TermStatistics:
    """Distinct terms, and how often each occurred in some documents. It pickles compactly."""

    text: np.ndarray = field(repr=False)  # term i is text[offsets[i]:offsets[i + 1]], in UTF-8
    offsets: np.ndarray = field(repr=False)
    frequencies: np.ndarray = field(repr=False)  # for each term: its documents, its total count
    n_documents: int = 0
    origin: Origin | None = None  # if the documents were a Corpus
    is_pruned: bool = False

    @classmethod
    def from_terms(cls, labels: Sequence[Any]) -> Self:
        """Terms that have not been counted yet."""
        table, _ = number_words(list(map(spell, labels)))
        if table.n_words != len(labels):
            raise ValueError("a term occurs twice in the vocabulary")
        return cls(*table.packed(), np.zeros((len(labels), 2), np.int64))

    @staticmethod
    def merge(shards: Sequence["TermStatistics"], *, n_jobs: int | None = None) -> "TermStatistics":
        """The statistics of all the shards' documents together."""
        with Workers(resolve_n_jobs(n_jobs)) as workers:
            return merge_and_rank(list(shards), workers)[0]

    def __len__(self) -> int:
        return len(self.frequencies)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(realigned(state))

    def take(self, chosen: np.ndarray) -> Self:
        text, offsets = terms.take(self.text, self.offsets, chosen.astype(np.int64, copy=False))
        frequencies = self.frequencies.take(chosen, axis=0)
        return replace(self, text=text, offsets=offsets, frequencies=frequencies)

    def spellings(self) -> list[str]:
        return decode(self.text, self.offsets)

    def sorted_order(self) -> np.ndarray | None:
        """None if merging has left the terms in Python's order, as it does for strings."""
        if self.text[: len(utf8(_LITERAL))].tobytes() != utf8(_LITERAL):
            return None
        return np.array(sorted(range(len(self)), key=self.labels.__getitem__))

    @cached_property
    def labels(self) -> list[Any]:
        """The terms as Python objects."""
        if utf8(_LITERAL) not in self.text.tobytes():
            return self.spellings()
        return list(map(unspell, self.spellings()))

    @cached_property
    def index(self) -> dict[Any, int]:
        return _Index(zip(self.labels, range(len(self)), strict=True))

    @cached_property
    def table(self) -> Table:
        table = Table(len(self))
        table.add(from_buffer(self.text, self.offsets))
        return table


class _Index(dict[Any, int]):
    """Refuses changes, which would not reach the columns. Its copies are plain dicts."""

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("vocabulary_ cannot be changed in place; change a copy, and assign that")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


def spell(term: Any) -> str:
    """A string for each term that a custom analyzer may give, from which `unspell` recovers it."""
    return term if isinstance(term, str) else _LITERAL + repr(_plain(term))


def unspell(spelling: str) -> Any:
    return literal_eval(spelling[len(_LITERAL) :]) if spelling.startswith(_LITERAL) else spelling


def _plain(term: Any) -> Any:
    """Terms that are equal become the same built-in value."""
    if isinstance(term, tuple):
        return tuple(map(_plain, term))
    if isinstance(term, str):
        return str(term)
    if isinstance(term, bytes):
        return bytes(term)
    if isinstance(term, Integral):
        return int(term)
    if isinstance(term, Real) and np.isfinite(number := float(term)):
        return int(number) if number.is_integer() else number
    raise TypeError(f"a term must be a string, bytes, a number or a tuple, not {term!r:.60}")


def merge_and_rank(
    shards: list[TermStatistics], workers: Workers
) -> tuple[TermStatistics, list[np.ndarray]]:
    """The shards' distinct terms in order, and where each shard's terms stand among them.

    This is a sample sort: the terms are dealt into alphabetical groups, which threads then sort.
    `shards` is emptied, so that their memory can be freed.
    """
    n_documents, origin = sum(shard.n_documents for shard in shards), common_origin(shards)
    limits = _group_limits(shards)
    ranks = [np.empty(len(shard), np.int32) for shard in shards]

    orders = workers.map(lambda shard: terms.partition(shard.text, shard.offsets, limits), shards)
    keep = Shelf().keep

    def members(group: int) -> list[np.ndarray]:
        return [order[starts[group] : starts[group + 1]] for order, starts in orders]

    def sort(group: int) -> tuple[TermStatistics, np.ndarray]:
        mixed = _concatenate(list(map(TermStatistics.take, shards, members(group))))
        chosen, frequencies, places = terms.merge(mixed.text, mixed.offsets, mixed.frequencies)
        text, offsets = terms.take(mixed.text, mixed.offsets, chosen)
        return TermStatistics(keep(text), keep(offsets), keep(frequencies)), keep(places)

    groups = workers.map(sort, range(len(limits) + 1))
    shards.clear()
    firsts = [0, *accumulate(len(group) for group, _ in groups)]

    def note_ranks(group: int) -> None:
        places = groups[group][1] + firsts[group]
        for shard_ranks, numbers in zip(ranks, members(group), strict=True):
            shard_ranks[numbers], places = places[: len(numbers)], places[len(numbers) :]

    workers.map(note_ranks, range(len(groups)))
    orders.clear()
    merged = _concatenate([group for group, _ in groups], workers)
    merged.n_documents, merged.origin = n_documents, origin
    return merged, ranks


def common_origin(shards: Sequence[TermStatistics]) -> Origin | None:
    """The first shard's preparation, and every word that any of them kept."""
    origin = shards[0].origin if shards else None
    if origin is None or len(shards) == 1:
        return origin
    kept: list[Any] = [shard.origin and shard.origin.kept_words for shard in shards]
    return origin._replace(kept_words=None if None in kept else frozenset().union(*kept))


def _group_limits(shards: list[TermStatistics]) -> np.ndarray:
    n_terms = sum(map(len, shards))
    n_groups = 1 << min((n_terms // _TERMS_PER_GROUP).bit_length(), 14)
    step = n_terms // (32 * n_groups) + 1
    sample = np.sort(np.concatenate([terms.prefixes(s.text, s.offsets, step) for s in shards]))
    return sample[np.arange(1, n_groups) * len(sample) // n_groups]


def _concatenate(parts: list[TermStatistics], workers: Workers | None = None) -> TermStatistics:
    firsts = [0, *accumulate(map(len, parts))]
    sizes = [0, *accumulate(len(part.text) for part in parts)]
    whole = TermStatistics(
        np.empty(sizes[-1], np.uint8),
        np.zeros(firsts[-1] + 1, np.int64),
        np.empty((firsts[-1], 2), np.int64),
    )

    def copy(number: int) -> None:
        part, first, last = parts[number], firsts[number], firsts[number + 1]
        whole.text[sizes[number] : sizes[number + 1]] = part.text
        np.add(part.offsets[1:], sizes[number], out=whole.offsets[first + 1 : last + 1])
        whole.frequencies[first:last] = part.frequencies

    (workers or Workers(1)).map(copy, range(len(parts)))
    return whole
