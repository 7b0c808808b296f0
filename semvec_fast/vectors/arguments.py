"""Checks the words, vectors and counts that callers pass."""

import reprlib
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import check_int

Term = str | np.ndarray | Sequence[float]  # a word or a vector
Within = int | Iterable[str] | None  # a number of first words, or the words themselves
ANY_NUMBER = 2**62


def check_amount(name: str, value: Any) -> int:
    """A number of rows or results, which may be 0 or more than there are."""
    return min(check_int(name, value, 0, 2**63 - 1), ANY_NUMBER)


def as_words(words: Any, name: str) -> list[str]:
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise TypeError(f"{name} must be a collection of words, not {reprlib.repr(words)}")
    listed = list(words)
    if set(map(type, listed)) <= {str}:
        return listed
    for word in listed:
        if not isinstance(word, str):
            raise TypeError(f"{name} must hold only strings, not {reprlib.repr(word)}")
    return list(map(str, listed))


def as_floats(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a dense array of numbers, not {reprlib.repr(values)}")
    with np.errstate(over="ignore"):
        array = np.require(array, np.float32, ["C", "A"])
    if not all_finite(array):
        raise ValueError(f"{name} holds NaN, infinity or a value beyond float32; replace those")
    return array


def as_counts(counts: Any, n_words: int) -> np.ndarray:
    array = np.asarray(counts)
    if array.shape != (n_words,) or array.dtype.kind not in "iu" or (array < 0).any():
        raise ValueError(f"counts must be {n_words:,} whole numbers, none of them negative")
    return array.astype(np.int64, copy=False)


def as_terms(query: Any, name: str) -> list[Term]:
    """One word or vector, or several, as a list."""
    if isinstance(query, str):
        return [query]
    if not hasattr(query, "__iter__") or getattr(query, "ndim", 1) != 1:
        raise TypeError(
            f"{name} must be a word, a vector or a list of them, not {reprlib.repr(query)}; for "
            "a matrix of queries, use most_similar_batch"
        )
    terms = list(query)
    return [terms] if terms and isinstance(terms[0], Real) else terms
