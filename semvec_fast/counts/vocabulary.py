"""Chooses a vectorizer's columns from the terms that it has counted."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_int, check_real
from semvec_fast._kernels.spans import from_buffer
from semvec_fast.counts.statistics import TermStatistics

# The columns, and for each counted term its column or -1; None if no term moves.
Selection = tuple[TermStatistics, np.ndarray | None]


def given_vocabulary(vocabulary: Any) -> TermStatistics:
    """The user's terms: a mapping to columns, a set (which is sorted) or a sequence."""
    if isinstance(vocabulary, str | bytes) or not isinstance(vocabulary, Iterable):
        raise TypeError(f"vocabulary must be a mapping or list of terms, not {vocabulary!r:.60}")
    if isinstance(vocabulary, Mapping):
        if set(vocabulary.values()) != set(range(len(vocabulary))):
            raise ValueError(f"vocabulary must use each column from 0 to {len(vocabulary) - 1}")
        labels = sorted(vocabulary, key=vocabulary.__getitem__)
    else:
        labels = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
    if not labels:
        raise ValueError("vocabulary is empty; give some terms, or None to learn them")
    return TermStatistics.from_terms(labels)


def check_limits(min_df: Any, max_df: Any, max_features: Any) -> None:
    for name, value in (("min_df", min_df), ("max_df", max_df)):
        if isinstance(value, Integral):
            check_int(name, value, 1, 2**63 - 1)
        else:
            check_real(f"{name}, as a share of the documents,", value, 0, 1)
    if max_features is not None:
        check_int("max_features", max_features, 1, 2**63 - 1)


def select_given(counted: TermStatistics, given: TermStatistics) -> Selection:
    columns = given.table.find(from_buffer(counted.text, counted.offsets))
    frequencies = np.zeros((len(given), 2), np.int64)
    frequencies[columns[columns >= 0]] = counted.frequencies[columns >= 0]
    return replace(
        counted, text=given.text, offsets=given.offsets, frequencies=frequencies
    ), columns


def select_frequent(
    counted: TermStatistics,
    min_df: float,
    max_df: float,
    max_features: int | None,
    binary: bool,
    sklearn_dtype: Any,
) -> Selection:
    """Ties at `max_features` go to the earlier term, or as in scikit-learn if given its dtype."""
    df = counted.frequencies[:, 0]
    if not df.any():
        raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
    low, high = (
        x if isinstance(x, Integral) else x * counted.n_documents for x in (min_df, max_df)
    )
    if high < low:
        raise ValueError(f"max_df={max_df} allows fewer documents than min_df={min_df} demands")
    order, wanted = counted.sorted_order(), (df >= max(low, 1)) & (df <= high)
    kept = np.flatnonzero(wanted) if order is None else order[wanted[order]]
    if max_features is not None and len(kept) > max_features:
        counts = counted.frequencies[kept, 0 if binary else 1]
        if sklearn_dtype is None:
            kept = kept[_largest(counts, max_features)]
        else:  # its sort is not stable, so the type and the call must be the same
            counts = counts.astype(np.zeros(0, sklearn_dtype).sum().dtype)
            kept = kept[np.sort((-counts).argsort()[:max_features])]
    if len(kept) == 0:
        raise ValueError("After pruning, no terms remain. Try a lower min_df or a higher max_df.")
    if order is None and len(kept) == len(counted):
        return counted, None
    columns = np.full(len(counted), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    return replace(counted.take(kept), is_pruned=len(kept) < int(np.count_nonzero(df))), columns


def _largest(counts: np.ndarray, n: int) -> np.ndarray:
    least = np.partition(counts, -n)[-n]
    chosen = counts > least
    chosen[np.flatnonzero(counts == least)[: n - np.count_nonzero(chosen)]] = True
    return chosen
