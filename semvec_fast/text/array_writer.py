"""Arrays of unknown length, which threads fill in memory or on disk."""

import operator
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.buffer import Buffer


class ArrayWriter:
    """Grows an array in place: in memory, or in a nameless file in `folder` that it then maps."""

    def __init__(self, dtype: Any, folder: PathLike | None) -> None:
        self.size = 0
        self._dtype = np.dtype(dtype)
        self._sink = Buffer() if folder is None else _File(folder)

    def write(self, values: Any) -> None:
        self.reserve(len(values))(values)

    def reserve(self, length: int) -> Callable[[Any], None]:
        """Adds a stretch, and returns the function that fills it. Any thread may call that."""
        position, self.size = self.size * self._dtype.itemsize, self.size + length
        if isinstance(self._sink, Buffer):
            self._sink.extend(length * self._dtype.itemsize)
        return lambda values: self._sink.write_at(
            position, np.ascontiguousarray(values, self._dtype).view(np.uint8)
        )

    def finish(self) -> np.ndarray:
        if isinstance(self._sink, Buffer):
            return np.frombuffer(self._sink, self._dtype)  # type: ignore[call-overload]
        self._sink.file.flush()
        return np.memmap(self._sink.file, self._dtype) if self.size else np.zeros(0, self._dtype)


class _File:
    """It has no name, so its space is freed with its last map, even if the process dies."""

    def __init__(self, folder: PathLike) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def write_at(self, position: int, data: np.ndarray) -> None:
        with self._lock:
            self.file.seek(position)
            self.file.write(data.data)


def run_all(writes: Iterator[Callable[[], None]], workers: Workers) -> None:
    """Fresh memory is slow to fill, so the threads share that too."""
    deque(workers.stream(operator.call, writes), maxlen=0)


def check_fits(values: np.ndarray, dtype: Any) -> None:
    """A cast would wrap around or overflow in silence."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return
    limits = np.iinfo(dtype) if dtype.kind in "iu" else np.finfo(dtype)
    if not limits.min <= values.min(initial=0) <= values.max(initial=0) <= limits.max:
        raise ValueError(f"some values do not fit dtype={dtype}; choose a wider or signed type")
