"""Labelled co-occurrence counts of one shard of text, and their merging."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import chain, compress, repeat
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.schema import Array, Sparse, Words
from semvec_fast._core.storage import Persistent
from semvec_fast._core.threads import Workers
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.row_builder import Placed, add_matrices
from semvec_fast.counts.windows import Window, WindowCounter, count_segments
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.preparation import Preparation

MARKERS = ["<s>", "</s>"]


class Labels(NamedTuple):
    """The words along one axis with their frequencies. The first `n_fixed` are never pruned."""

    words: list[str]
    counts: np.ndarray
    n_fixed: int

    def pruned(self, min_count: int) -> tuple["Labels", np.ndarray]:
        """The labels that stay, and the new place of each old one, or -1."""
        keep = self.counts >= min_count
        keep[: self.n_fixed] = True
        if keep.all():
            return self, np.arange(len(keep))
        kept = Labels(list(compress(self.words, keep.tolist())), self.counts[keep], self.n_fixed)
        return kept, np.where(keep, keep.cumsum() - 1, -1)


@dataclass(eq=False, repr=False)
class PairCounts(Persistent):
    """The counts of part of a text, from `Cooccurrence.count_shard`. It can be pickled.

    It has no public attributes: pass it to `Cooccurrence.merge` or `Cooccurrence.fit_shards`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "matrix": Sparse("rows", "columns"),
        "row_words": Words("rows"),
        "row_counts": Array(np.int64, "rows", minimum=0),
        "fixed_rows": int,
        "column_words": Words("columns", optional=True),  # None where they are the rows'
        "column_counts": Array(np.int64, "columns", minimum=0, optional=True),
        "fixed_columns": int,
        "window": tuple,
        "complete": bool,
    }

    matrix: sparse.csr_matrix
    rows: Labels
    columns: Labels
    window: Window
    complete: bool  # no pair was left out because a word was rare
    preparation: Preparation | None = None  # of the text; a fitted model saves it

    def pruned(self, min_count: int, storage: Storage, workers: Workers) -> "PairCounts":
        rows, row_places = self.rows.pruned(min_count)
        columns, column_places = (
            (rows, row_places) if self.columns is self.rows else self.columns.pruned(min_count)
        )
        if rows is self.rows and columns is self.columns:
            return self
        term = Placed(self.matrix, row_places, column_places)
        matrix = add_matrices([term], _shape(rows, columns), False, storage, workers)
        return PairCounts(matrix, rows, columns, self.window, False)

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        nothing = Labels([], np.zeros(0, np.int64), 0)
        return cls(sparse.csr_matrix((0, 0)), nothing, nothing, Window(1), True)

    def _saved_values(self) -> dict[str, Any]:
        columns = (None, None, 0) if self.columns is self.rows else self.columns
        values = (self.matrix, *self.rows, *columns, astuple(self.window), self.complete)
        return dict(zip(self._saved_fields, values, strict=True))

    def _restore(self, values: dict[str, Any]) -> None:
        self.matrix, *labels, window, self.complete = (values[name] for name in self._saved_fields)
        self.rows = Labels(*labels[:3])
        self.columns = self.rows if labels[3] is None else Labels(*labels[3:])
        self.window = Window.checked(*window)
        if self.columns.counts is None or self.matrix.shape != _shape(self.rows, self.columns):
            raise ValueError("its columns do not fit its matrix")


def count_pairs(
    corpus: Corpus,
    window: Window,
    row_words: list[str] | None,
    column_words: list[str] | None,
    min_count: int,
    storage: Storage,
    workers: Workers,
    progress: bool | None,
) -> PairCounts:
    """An axis without given words has the markers, then the corpus's words in their order."""
    words, counts = list(corpus.words), corpus.word_counts
    if window.markers:
        if taken := set(MARKERS).intersection(words):
            raise ValueError(f"the text already has the token {min(taken)!r}; set markers=False")
        words = MARKERS + words
        counts = np.concatenate([[count_segments(corpus, window)] * 2, counts])
    vocabulary = Labels(words, np.array(counts), 2 * window.markers)
    rows, row_places = _choose(vocabulary, row_words, min_count)
    columns, column_places = (
        (rows, row_places)
        if column_words == row_words
        else _choose(vocabulary, column_words, min_count)
    )
    complete = all(
        given is not None or labels.counts.sum() == counts.sum()
        for given, labels in ((row_words, rows), (column_words, columns))
    )
    counter = WindowCounter(
        corpus, window, row_places, column_places, _shape(rows, columns), storage, workers
    )
    return PairCounts(counter.count(progress), rows, columns, window, complete, corpus.preparation)


def merge_counts(shards: Sequence[PairCounts], storage: Storage, workers: Workers) -> PairCounts:
    """The counts of the shards' texts taken together, in this order."""
    window = shards[0].window
    if len(shards) == 1:
        return shards[0]
    rows, row_places = _unite([shard.rows for shard in shards])
    columns, column_places = (
        (rows, row_places)
        if all(shard.columns is shard.rows for shard in shards)
        else _unite([shard.columns for shard in shards])
    )
    terms = list(map(Placed, [shard.matrix for shard in shards], row_places, column_places))
    binary = window.weighting == "binary"
    matrix = add_matrices(terms, _shape(rows, columns), binary, storage, workers)
    complete = all(shard.complete for shard in shards)
    largest = max(shards, key=lambda shard: shard.rows.counts.sum())  # an empty one cannot tell
    return PairCounts(matrix, rows, columns, window, complete, largest.preparation)


def _choose(
    vocabulary: Labels, given: list[str] | None, min_count: int
) -> tuple[Labels, np.ndarray]:
    if given is None:
        return vocabulary.pruned(min_count)
    places = _places_in(given, vocabulary.words)
    counts = np.zeros(len(given), np.int64)
    counts[places[places >= 0]] = vocabulary.counts[places >= 0]
    return Labels(given, counts, len(given)), places


def _unite(axes: list[Labels]) -> tuple[Labels, list[np.ndarray]]:
    words = list(dict.fromkeys(chain.from_iterable(axis.words for axis in axes)))
    sizes = np.cumsum([len(axis.words) for axis in axes])
    places = _places_in(words, [word for axis in axes for word in axis.words])
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, places, np.concatenate([axis.counts for axis in axes]))
    return Labels(words, counts, axes[0].n_fixed), np.split(places, sizes[:-1])


def _places_in(vocabulary: list[str], words: list[str]) -> np.ndarray:
    place = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    return np.fromiter(map(place.get, words, repeat(-1)), np.int64, len(words))


def _shape(rows: Labels, columns: Labels) -> tuple[int, int]:
    return len(rows.words), len(columns.words)
