"""What every comparison uses: the data folder, a fresh process per measurement, and tables."""

import lzma
import multiprocessing
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch


@dataclass(frozen=True)
class Data:
    """The benchmark files. `cache` takes decompressed and prepared copies."""

    folder: Path
    cache: Path

    def path(self, name: str) -> Path:
        """A plain file, decompressed from `name`.xz if need be."""
        if (self.folder / name).exists():
            return self.folder / name

        def decompress(target: Path) -> None:
            with lzma.open(self.folder / f"{name}.xz") as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)

        return self.cached(Path(name).name, decompress)

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """A file that `write(path)` makes the first time it is asked for."""
        target = self.cache / name
        if not target.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = self.cache / f"{os.getpid()}.{name}"
            write(partial)
            partial.replace(target)
        return target

    def texts(self, name: str) -> list[str]:
        """The lines of a .txt file, or the last column of a .tsv file."""
        lines = self.path(name).read_text("utf-8").removesuffix("\n").split("\n")
        return [line.rpartition("\t")[2] for line in lines[1:]] if name.endswith(".tsv") else lines


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best time in seconds, and the result."""
    best = float("inf")
    for _ in range(repeats):
        result = None  # so that two results never count toward peak memory
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def isolated(job: Callable[..., dict[str, Any]], *args: Any, **kwargs: Any) -> dict[str, Any]:
    """Runs a module-level function in a fresh process, and adds `peak_mb` to its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak_memory, job, args, kwargs).result()


def isolated_on(isa: str, job: Callable[..., dict[str, Any]], *args: Any, **kwargs: Any) -> Any:
    """Like `isolated`, with the kernels of one instruction set."""
    with patch.dict(os.environ, SEMVEC_ISA=isa):
        return isolated(job, *args, **kwargs)


def _with_peak_memory(job: Callable[..., dict[str, Any]], args: Any, kwargs: Any) -> dict[str, Any]:
    result = job(*args, **kwargs)
    return {"peak_mb": peak_mb()} | result


def peak_mb() -> float:
    """This process's peak resident memory so far. Unlike ru_maxrss, it leaves out the parent's."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


@dataclass
class Table:
    title: str
    method: str  # the data, settings and what was timed
    peers: Sequence[str]  # names of installed packages, whose versions are shown
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        versions = ", ".join(f"{peer} {version(peer)}" for peer in self.peers)
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        method = f"{self.method} Peers: {versions}." if versions else self.method
        return f"### {self.title}\n\n{method}\n\n{table}\n"
