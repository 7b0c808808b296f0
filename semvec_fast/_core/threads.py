"""Python threads around kernels that release the GIL."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from semvec_fast._core.checks import check_int

MAX_THREADS = 1024
Item = TypeVar("Item")
Result = TypeVar("Result")


def resolve_n_jobs(n_jobs: Any) -> int:
    """None: the usable cores, capped by OMP_NUM_THREADS. -1: all of them. -2: all but one."""
    if n_jobs is None:
        cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(usable_cores(), int(cap) if cap.isdecimal() and int(cap) else MAX_THREADS)
    n_jobs = check_int("n_jobs", n_jobs, -MAX_THREADS, MAX_THREADS)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use a number of threads, or -1 for all cores")
    return n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _container_quota())


@cache
def _container_quota(root: Path = Path("/sys/fs/cgroup")) -> int:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((root / n).read_text() for n in names).split())
            if quota > 0:
                return math.ceil(quota / period)
    return MAX_THREADS


class Workers:
    """Threads that live for one `with` block, so a later `fork` inherits none.

    Ctrl-C or an error cancels the tasks that have not started and waits for the others, so a task
    should take well under a second. One task, or one thread, runs in the caller's thread.
    """

    def __init__(self, n_threads: int) -> None:
        self.n_threads = n_threads
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results, in the order of `items`."""
        return list(self.stream(task, items, ahead=math.inf))

    def stream(
        self, task: Callable[[Item], Result], items: Iterable[Item], *, ahead: float = 2
    ) -> Iterator[Result]:
        """Like `map`, but reads no more than `ahead` items per thread beyond what it has given."""
        remaining = iter(items)
        head = list(islice(remaining, 2)) if self.n_threads > 1 else []
        if len(head) < 2:
            yield from map(task, chain(head, remaining))
            return
        self._pool = self._pool or ThreadPoolExecutor(self.n_threads, "semvec")
        pending: deque[Future[Result]] = deque()
        for item in chain(head, remaining):
            pending.append(self._pool.submit(task, item))
            if len(pending) > ahead * self.n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def split_rows(offsets: np.ndarray, work_per_part: int) -> list[tuple[int, int]]:
    """Consecutive (start, stop) ranges of rows; row i holds offsets[i + 1] - offsets[i] of work."""
    cuts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], work_per_part))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))
