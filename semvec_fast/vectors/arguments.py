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
    if type(value) is int and 0 <= value <= ANY_NUMBER:
        return value
    return min(check_int(name, value, 0, 2**63 - 1), ANY_NUMBER)


def as_words(words: Any, name: str) -> list[str]:
    if isinstance(words, str) or not hasattr(words, "__iter__"):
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
    if array.dtype != np.float32 or not (array.flags.c_contiguous and array.flags.aligned):
        with np.errstate(over="ignore"):
            array = np.array(array, np.float32, order="C")
    if not all_finite(array):
        raise ValueError(f"{name} holds NaN, infinity or a value beyond float32; replace those")
    return array


def as_fixed_floats(values: Any, name: str) -> np.ndarray:
    """A read-only array, which is a copy if the caller could still write to `values`."""
    array = owner = as_floats(values, name)
    while not owner.flags.writeable and isinstance(owner.base, np.ndarray):
        owner = owner.base
    was_converted = array is not values and array.base is None and isinstance(values, np.ndarray)
    if owner.flags.writeable and not was_converted:
        array = array.copy()
    array.flags.writeable = False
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
    if isinstance(query, np.ndarray) and query.dtype.kind == "f" and query.size:
        return [query]
    terms = list(query)
    is_vector = terms and not isinstance(terms[0], str) and isinstance(terms[0], Real)
    return [terms] if is_vector else terms


def numbered(words: list[str]) -> dict[str, int]:
    rows = dict(zip(words, range(len(words)), strict=True))
    if len(rows) < len(words):
        repeated = next(word for row, word in enumerate(words) if rows[word] != row)
        raise ValueError(f"words must be distinct, but {repeated!r} is repeated")
    return rows


def check_shape(words: list[str], matrix: np.ndarray) -> None:
    if matrix.ndim != 2 or len(matrix) != len(words) or matrix.shape[1] == 0:
        raise ValueError(
            f"matrix must have a row for each of the {len(words):,} words and at least one "
            f"column, but its shape is {matrix.shape}"
        )


def words_among(terms: list[Term]) -> set[str]:
    return {term for term in terms if isinstance(term, str)}
