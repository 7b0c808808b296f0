"""Dense arrays laid out for vector loads."""

import math
from typing import Any

import numpy as np

from semvec_fast._kernels.primitives import LANES

CACHE_LINE = 64


def padded_width(n_columns: int) -> int:
    """The next multiple of the vector width."""
    return -(-n_columns // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(n_bytes + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + n_bytes].view(dtype).reshape(shape)


def padded_copy(matrix: np.ndarray) -> np.ndarray:
    """An aligned float32 copy whose rows are filled up with zeros to whole vectors."""
    padded = aligned_zeros((len(matrix), padded_width(matrix.shape[1])))
    padded[:, : matrix.shape[1]] = matrix
    return padded


def realigned(state: dict[str, Any]) -> dict[str, Any]:
    """Unpickled attributes that kernels can read. Dask leaves arrays at any byte of a message."""
    return {name: _realigned(value) for name, value in state.items()}


def _realigned(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned else value.copy()
    if hasattr(value, "indptr"):  # a sparse matrix
        vars(value).update(realigned(vars(value)))
    elif isinstance(value, list) and value and isinstance(value[0], np.ndarray):
        return list(map(_realigned, value))
    return value


def all_finite(values: np.ndarray) -> bool:
    """Allocates nothing: a NaN or an infinity always reaches the minimum or the maximum."""
    return values.size == 0 or bool(np.isfinite(values.min()) and np.isfinite(values.max()))


def running_total(sizes: np.ndarray) -> np.ndarray:
    """Offsets: 0, then the sums of the first 1, 2, ... sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
