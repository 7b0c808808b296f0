"""Which words an embedding model has rows for, and what those rows start from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_int


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    counts: np.ndarray  # over all the text seen so far
    row_of: np.ndarray  # int32; for each word id of the corpus its row, or -1


def choose_vocabulary(
    words: Sequence[str], counts: np.ndarray, min_count: Any, known: Any = None
) -> Vocabulary:
    """The rows of `known` (a model's vectors so far), then the other words by frequency."""
    min_count = check_int("min_count", min_count)
    known_words = [] if known is None else list(known.words)
    row_of = rows_in(known_words, words)
    new = np.flatnonzero((row_of < 0) & (counts >= min_count))
    new = new[np.argsort(-counts[new], kind="stable")]
    row_of[new] = len(known_words) + np.arange(len(new))
    kept = row_of >= 0
    if not counts[kept].any():
        raise ValueError(
            f"no word occurs min_count={min_count} times in the {counts.sum():,} tokens given; "
            "lower min_count or give more text"
        )
    totals = np.zeros(len(known_words) + len(new), np.int64)
    totals[row_of[kept]] = counts[kept]
    if known is not None:
        totals[: len(known_words)] += known.counts
    return Vocabulary(known_words + [words[i] for i in new.tolist()], totals, row_of)


def rows_in(vocabulary: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Each word's position in `vocabulary`, or -1."""
    if not vocabulary:
        return np.full(len(words), -1, np.int32)
    position = {word: row for row, word in enumerate(vocabulary)}
    return np.array([position.get(word, -1) for word in words], np.int32)


def random_inputs(rows: np.ndarray, seed: int, spread: float = 1) -> None:
    """Fills the rows evenly from -spread/dim to spread/dim."""
    rng, dim = np.random.default_rng(seed), rows.shape[1]
    for block in np.array_split(rows, rows.size // 2**18 + 1):
        block[:] = (rng.random(block.shape, np.float32) - 0.5) * (2 * spread / dim)


def copy_given_rows(matrix: np.ndarray, words: Sequence[str], given: Any) -> None:
    """Overwrites the rows of the words that `given`, a WordVectors or None, has."""
    if given is None:
        return
    if not (hasattr(given, "words") and hasattr(given, "matrix")):
        raise TypeError(f"initial_vectors must be a WordVectors, not a {type(given).__name__}")
    if given.matrix.shape[1] != matrix.shape[1]:
        raise ValueError(
            f"initial_vectors has {given.matrix.shape[1]} dimensions, but dim={matrix.shape[1]}; "
            "make them equal"
        )
    rows = rows_in(given.words, words)
    matrix[rows >= 0] = given.matrix[rows[rows >= 0]]


def frozen_mask(words: Sequence[str], frozen_words: Any, started: Iterable[Any]) -> np.ndarray:
    """True for the rows that must not move. Each needs a vector in one of `started`, if not None.

    A frozen word that the text lacks has no row, and is passed over.
    """
    if frozen_words is None:
        return np.zeros(len(words), bool)
    if isinstance(frozen_words, str) or not hasattr(frozen_words, "__len__"):
        raise TypeError(f"frozen_words must be a list or set of words, not {frozen_words!r}")
    frozen = rows_in(list(frozen_words), words) >= 0
    sources = [vectors for vectors in started if vectors is not None]
    for word in compress(words, frozen):
        if not any(word in vectors for vectors in sources):
            raise ValueError(
                f"frozen_words has {word!r}, which would keep a random vector; "
                "give it one in initial_vectors"
            )
    return frozen
