"""Applies a fitted model to each partition."""

from typing import Any

import dask.array
import dask.bag
import numpy as np
from dask import delayed
from scipy import sparse

from semvec_fast.distributed._cluster import on_partition, partitions
from semvec_fast.text.corpus import Corpus


def transform(model: Any, X: Any, *, method: str = "transform") -> Any:
    """A lazy Dask array of the model's rows, with one dense or sparse chunk for each partition.

    `X` is a bag, a DataFrame's column, or an array such as an earlier result. `model` is any fitted
    model or `Pipeline`, and `method` may name another of its methods, such as "predict". A model
    that gives a `Corpus` gives a bag of token lists. The first partition is computed at once, to
    find the width and type of the result.
    """
    if not callable(getattr(model, method, None)):
        raise TypeError(f"a {type(model).__name__} has no method {method!r} to apply to documents")
    shared = delayed(model, traverse=False)
    parts = [
        delayed(on_partition)(_apply, number, part, shared, method)
        for number, part in enumerate(partitions(X))
    ]
    no_rows = parts[0][:0].compute()
    if isinstance(no_rows, list):
        return dask.bag.from_delayed(parts)
    shape = (np.nan, *no_rows.shape[1:])
    return dask.array.concatenate([dask.array.from_delayed(p, shape, meta=no_rows) for p in parts])


def _apply(partition: Any, model: Any, method: str) -> Any:
    result = getattr(model, method)(partition)
    if isinstance(result, Corpus):
        return list(result)
    return result if sparse.issparse(result) else np.asarray(result)
