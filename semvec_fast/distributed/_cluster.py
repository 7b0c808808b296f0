"""The few things asked of Dask: partitions, tasks, reductions and results."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from dask import delayed
from distributed import Client, Future, KilledWorker, get_client

_FAN_IN = 8


class LostWorkError(RuntimeError):
    """A worker died with something that cannot be computed again."""

    def __init__(self, detail: object) -> None:
        super().__init__(
            f"a Dask worker was lost, and its work with it ({detail}); the model is unchanged, so "
            "see the workers' logs, give them more memory if they lacked it, and fit again"
        )


class Cluster:
    def __init__(self, client: Client | None, n_shards: int | None = None) -> None:
        try:
            self.client = client or get_client()
        except ValueError:
            raise ValueError("there is no Dask client; make a distributed.Client first") from None
        self.threads: dict[str, int] = self.client.nthreads()
        if not self.threads:
            raise ValueError("the cluster has no workers; call client.wait_for_workers(n) first")
        self.n_shards = len(self.threads) if n_shards is None else n_shards

    def submit(self, task: Callable[..., Any], *args: Any, shard: int | None = None) -> Future:
        """A shard's tasks prefer one worker, so that its data stays where it is."""
        home = None if shard is None else [self._worker(shard, self.n_shards)]
        return self.client.submit(
            task, *args, pure=False, workers=home, allow_other_workers=home is not None
        )

    def share(self, value: Any) -> Future:
        """Sends a value once, for many tasks. The scheduler keeps it, so no loss can take it.

        Dask sends a list or a set item by item, so share a long one inside a `partial`.
        """
        return self.submit(_unpack, _Parcel(value))

    def map(self, task: Callable[..., Any], texts: Any, *args: Any) -> list[Future]:
        """task(partition, *args) for each partition, in order.

        Neighbours prefer one worker, which is also that of the shard that they will form.
        """
        parts = partitions(texts)
        tasks = [delayed(on_partition)(task, i, part, *args) for i, part in enumerate(parts)]
        results = []
        for home, run in groupby(range(len(tasks)), lambda i: self._worker(i, len(tasks))):
            chosen = [tasks[i] for i in run]
            results += self.client.compute(chosen, workers=[home], allow_other_workers=True)
        return results

    def reduce(self, merge: Callable[..., Any], parts: Sequence[Future], *args: Any) -> Future:
        """merge(list of parts, *args), in a tree that keeps their order."""
        while True:
            groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
            parts = [self.submit(merge, list(group), *args) for group in groups]
            if len(parts) == 1:
                return parts[0]

    def gather(self, futures: Any) -> Any:
        with _naming_losses():
            return self.client.gather(futures)

    def _worker(self, number: int, n_in_all: int) -> str:
        return list(self.threads)[int((number + 0.5) * len(self.threads) / n_in_all)]

    def threads_per_shard(self, n_jobs: int | None, n_shards: int) -> int:
        share = max(1, sum(self.threads.values()) // n_shards)
        return min(share, *self.threads.values()) if n_jobs is None else n_jobs


def partitions(collection: Any) -> list[Any]:
    """The delayed parts of a bag, a DataFrame's column, or an array's rows."""
    if not hasattr(collection, "to_delayed") or not hasattr(collection, "__dask_graph__"):
        raise TypeError(
            f"expected a Dask bag or a Dask DataFrame's column, not a {type(collection).__name__}; "
            "for data in this process, use the model's own methods"
        )
    if hasattr(collection, "columns") and collection.ndim == 2:
        raise TypeError("got a whole DataFrame; choose the column of text, as in frame['text']")
    if hasattr(collection, "numblocks") and any(n > 1 for n in collection.numblocks[1:]):
        collection = collection.rechunk({1: -1})
    parts = collection.to_delayed()
    return parts.ravel().tolist() if hasattr(parts, "ravel") else parts


def on_partition(task: Callable[..., Any], number: int, partition: Any, *args: Any) -> Any:
    try:
        return task(partition, *args)
    except (TypeError, ValueError) as error:
        error.add_note(f"This is in partition {number}, where documents are numbered from 0.")
        raise


class _Parcel:
    """Keeps Dask from looking for tasks inside a list or a tuple."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unpack(parcel: _Parcel) -> Any:
    return parcel.content


@contextmanager
def _naming_losses() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, CancelledError) as error:
        raise LostWorkError(type(error).__name__) from error
