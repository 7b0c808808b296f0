"""Threads for work that takes about a millisecond, which is also what starting one costs.

A thread waits briefly for more work and then ends. The caller does whatever no thread has taken,
so nothing depends on a thread being there, after a `fork` for instance.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from semvec_fast._core.threads import Item, Result

_PATIENCE = 0.2  # seconds
_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_threads: list[Thread] = []


def share(task: Callable[[Item], Result], items: Sequence[Item], n_threads: int) -> list[Result]:
    """The results, in any order."""
    if len(items) == 1:
        return [task(items[0])]
    waiting = deque(items)
    outcomes: SimpleQueue[Any] = SimpleQueue()

    def work() -> None:
        with suppress(IndexError):
            while True:
                item = waiting.popleft()
                try:
                    outcomes.put(task(item))
                except Exception as error:
                    outcomes.put(error)

    try:
        _summon(work, min(n_threads, len(items)) - 1)
        work()
    finally:
        waiting.clear()  # after Ctrl-C
    results = [outcomes.get() for _ in items]
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


def _summon(job: Callable[[], None], n_threads: int) -> None:
    _threads[:] = filter(Thread.is_alive, _threads)
    for number in range(n_threads):
        _jobs.put(job)
        if number >= len(_threads):
            thread = Thread(target=_serve, name="semvec", daemon=True)
            thread.start()
            _threads.append(thread)


def _serve() -> None:
    with suppress(Empty):
        while True:
            _jobs.get(timeout=_PATIENCE)()
