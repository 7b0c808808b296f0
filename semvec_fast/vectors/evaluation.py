"""Scores word vectors on rated pairs, analogies and synonym questions.

The public functions are methods of `WordVectors`.
"""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, check_int, check_real
from semvec_fast._core.files import PathLike
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.vectors import evaluation_files
from semvec_fast.vectors.neighbours import unit_rows
from semvec_fast.vectors.spelling import as_trained

if TYPE_CHECKING:
    from semvec_fast.vectors.word_vectors import WordVectors

MAX_WORDS = 300_000  # as in gensim, so that scores can be compared


@dataclass(frozen=True)
class Evaluation:
    """A `score` over the `n_covered` of `n_total` items whose words are all known.

    Rated pairs also have `pearson`, and analogies have `sections`, by name.
    """

    score: float
    n_covered: int
    n_total: int
    pearson: float | None = field(default=None, repr=False)
    sections: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)

    @property
    def coverage(self) -> float:
        """The share of the items that were scored."""
        return self.n_covered / self.n_total


def evaluate_pairs(
    vectors: "WordVectors",
    path: PathLike,
    *,
    max_words: int | None = MAX_WORDS,
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Evaluation:
    """Spearman's correlation of cosines with the ratings in a file of `word word rating` lines.

    Only the first `max_words` words count as known. With `ignore_case`, a word stands for its
    first spelling among them. An unknown word is tried again as `preparation` gives it: stemmed,
    for instance.
    """
    pairs = evaluation_files.read_pairs(path, encoding)
    rows, known = _Lookup(vectors, max_words, ignore_case).table([pair[:2] for pair in pairs], path)
    cosines = _cosines(*vectors.matrix[rows[known].T])
    return _correlate(cosines, np.array([pair[2] for pair in pairs])[known], len(pairs), path)


def evaluate_pairs_in_context(
    vectors: "WordVectors",
    path: PathLike,
    *,
    window: int = 5,
    context_weight: float = 0.5,
    max_words: int | None = MAX_WORDS,
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Evaluation:
    """Like `evaluate_pairs`, for words rated within sentences (the SCWS format).

    A word's unit vector gets `context_weight` times the direction of the known words within
    `window` tokens on each side, of which the rare count most. A weight of 0 ignores the context.
    """
    window = check_int("window", window)
    context_weight = check_real("context_weight", context_weight, 0)
    pairs = evaluation_files.read_pairs_in_context(path, encoding)
    lookup = _Lookup(vectors, max_words, ignore_case)
    _, known = lookup.table([(a.word, b.word) for a, b, _ in pairs], path)
    rarity = _rarity(vectors)

    def in_context(occurrence: evaluation_files.Occurrence) -> np.ndarray:
        near = occurrence.before.split()[-window:] + occurrence.after.split()[:window]
        own, *rows = [row for row in lookup.rows([occurrence.word, *near]) if row >= 0]
        context = unit_rows(rarity[rows] @ unit_rows(vectors.matrix[rows]))
        return unit_rows(vectors.matrix[own]) + context_weight * context

    first, second, ratings = zip(*(pairs[number] for number in np.flatnonzero(known)), strict=True)
    cosines = _cosines(*(np.array(list(map(in_context, side))) for side in (first, second)))
    return _correlate(cosines, np.array(ratings), len(pairs), path)


def evaluate_analogies(
    vectors: "WordVectors",
    path: PathLike,
    *,
    method: str = "add",
    max_words: int | None = MAX_WORDS,
    ignore_case: bool = True,
    encoding: str = "utf-8",
    n_jobs: int | None = None,
) -> Evaluation:
    """The share of `a b c d` lines for which `analogy(a, b, c, method=method)` gives `d`.

    Questions and answers are limited to the first `max_words` words. Other options are as in
    `evaluate_pairs`. The result's `sections` follow the file's `: name` lines.
    """
    multiply = check_choice("method", method, ("add", "mul")) == "mul"
    sections = evaluation_files.read_analogies(path, encoding)
    lookup = _Lookup(vectors, max_words, ignore_case)
    rows, known = lookup.table(list(chain.from_iterable(sections.values())), path)
    asked, expected = rows[known, :3], rows[known, 3]
    spelling = lookup.first_spellings()
    n_excluded = int(np.bincount(spelling)[asked].sum(axis=1).max())
    n_threads, within = resolve_n_jobs(n_jobs), np.arange(len(spelling))
    best, _ = vectors._search.analogies(asked, multiply, n_excluded + 1, n_threads, within)
    found = spelling[best]
    allowed = (found[:, :, None] != asked[:, None, :]).all(axis=2)
    right = np.zeros(len(rows), bool)
    right[known] = (allowed & (allowed.cumsum(axis=1) == 1) & (found == expected[:, None])).any(1)
    cuts = np.cumsum([len(section) for section in sections.values()])[:-1]
    parts = map(_accuracy, np.split(right, cuts), np.split(known, cuts))
    by_section = {name: part for name, part in zip(sections, parts, strict=True) if name}
    return replace(_accuracy(right, known), sections=by_section)


def evaluate_synonyms(
    vectors: "WordVectors",
    path: PathLike,
    *,
    max_words: int | None = MAX_WORDS,
    ignore_case: bool = True,
    encoding: str = "utf-8",
) -> Evaluation:
    """The share of `word synonym wrong wrong ...` lines whose synonym is the nearest choice.

    A tie is wrong. Options are as in `evaluate_pairs`.
    """
    questions = evaluation_files.read_synonyms(path, encoding)
    width = max(map(len, questions))
    padded = [question + question[-1:] * (width - len(question)) for question in questions]
    rows, known = _Lookup(vectors, max_words, ignore_case).table(padded, path)
    cosines = _cosines(vectors.matrix[rows[known, :1]], vectors.matrix[rows[known, 1:]])
    return _accuracy(cosines[:, 0] > cosines[:, 1:].max(axis=1), known)


class _Lookup:
    """Finds the rows of a file's words; -1 stands for an unknown word."""

    def __init__(self, vectors: "WordVectors", max_words: int | None, ignore_case: bool) -> None:
        limit = None if max_words is None else check_int("max_words", max_words)
        self._ignore_case = check_bool("ignore_case", ignore_case)
        self._preparation = vectors.preparation
        self._keys = vectors.words[:limit]
        text = " ".join(self._keys)
        if len(self._keys) == len(vectors) and self._folded([text]) == [text]:
            self._rows = vectors._number_words()
        else:
            self._keys = self._folded(self._keys)
            self._rows = dict(zip(self._keys[::-1], range(len(self._keys))[::-1], strict=True))

    def rows(self, words: Sequence[str]) -> list[int]:
        rows = list(map(self._rows.get, self._folded(words), repeat(-1)))
        if self._preparation is not None:
            unknown = list({word for word, row in zip(words, rows, strict=True) if row < 0})
            trained = self._folded([as_trained(word, self._preparation) for word in unknown])
            found = dict(zip(unknown, map(self._rows.get, trained, repeat(-1)), strict=True))
            rows = list(map(found.get, words, rows))
        return rows

    def table(
        self, items: Sequence[Sequence[str]], path: PathLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each item's words, and whether they are all known."""
        rows = np.array(self.rows(list(chain.from_iterable(items)))).reshape(len(items), -1)
        known = rows.min(axis=1) >= 0
        if not known.any():
            raise ValueError(
                f"{path} has no item whose words are all known, so there is no score; the first "
                f"was read as the words {reprlib.repr(items[0])}"
            )
        return rows, known

    def first_spellings(self) -> np.ndarray:
        """For each row, the first row that holds the same word."""
        return np.array(list(map(self._rows.__getitem__, self._keys)))

    def _folded(self, words: Sequence[str]) -> list[str]:
        cased = map(str.casefold, words) if self._ignore_case else words
        return list(map(partial(normalize, "NFC"), cased))


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit_rows(first) * unit_rows(second)).sum(axis=-1, dtype=np.float64)


def _rarity(vectors: "WordVectors") -> np.ndarray:
    """a / (a + p(word)) with a = 0.001. Without counts, p follows Zipf's law down the rows."""
    counts = 1 / np.arange(1, len(vectors) + 1) if vectors.counts is None else vectors.counts
    return 1 / (1 + 1000 * (counts / max(counts.sum(), 1)))


def _accuracy(right: np.ndarray, known: np.ndarray) -> Evaluation:
    n_covered = int(known.sum())
    return Evaluation(int(right.sum()) / max(n_covered, 1), n_covered, len(known))


def _correlate(
    cosines: np.ndarray, ratings: np.ndarray, n_total: int, path: PathLike
) -> Evaluation:
    if np.ptp(cosines) == 0 or np.ptp(ratings) == 0:
        raise ValueError(
            f"{path} gives no correlation: the ratings or cosines of its {len(ratings):,} "
            "known pairs are all equal"
        )
    spearman = float(np.corrcoef(_ranks(cosines), _ranks(ratings))[0, 1])
    return Evaluation(spearman, len(ratings), n_total, float(np.corrcoef(cosines, ratings)[0, 1]))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - sizes / 2)[group]
