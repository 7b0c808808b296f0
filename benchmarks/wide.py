"""Times features beside their peers through each interface, on texts of many shapes."""

import gc
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import semvec_fast as sv
from benchmarks.harness import Data, Table, timed

TO_CYRILLIC = str.maketrans(
    string.ascii_letters, (letters := "абцдефгхийклмнопярстувжшыз") + letters.upper()
)


def _tweets(data: Data) -> list[str]:
    words = " ".join(data.texts("reviews.tsv")).split()
    pieces = (words[start : start + 14] for start in range(0, len(words) - 14, 14))
    return [f"@{p[0]}_{n % 997} {' '.join(p[1:-1])} #{p[-1]} 🎬" for n, p in enumerate(pieces)]


SHAPES: dict[str, Callable[[Data], list[str]]] = {
    "100 documents": lambda data: data.texts("reuters.tsv")[:100],
    "Reuters": lambda data: data.texts("reuters.tsv"),
    "tweets": _tweets,
    "one document": lambda data: [" ".join(data.texts("reviews.tsv"))],
    "Cyrillic": lambda data: [text.translate(TO_CYRILLIC) for text in data.texts("reviews.tsv")],
    "english.txt": lambda data: data.texts("english.txt"),
}
QUICK_SHAPES = tuple(SHAPES)[:-1]


@dataclass
class Text:
    """One shape of text, in the form that each interface takes."""

    shape: str
    data: Data

    @cached_property
    def lines(self) -> list[str]:
        return SHAPES[self.shape](self.data)

    @cached_property
    def file(self) -> Path:
        return self._write("shape", lambda: self.lines)

    @cached_property
    def token_file(self) -> Path:
        return self._write("tokens", lambda: map(" ".join, self.corpus))

    @cached_property
    def corpus(self) -> sv.Corpus:
        return sv.Corpus.from_texts(self.lines)

    @cached_property
    def tokens(self) -> list[list[str]]:
        return [" ".join(document).split() for document in self.corpus]  # a string per token

    def _write(self, form: str, lines: Callable[[], Iterable[str]]) -> Path:
        name = f"{form}-{self.shape.replace(' ', '-')}.txt"
        return self.data.cached(name, lambda path: path.write_text("\n".join(lines()), "utf-8"))


INTERFACES: dict[str, Callable[[Text], Any]] = {
    "list": lambda text: text.lines,
    "generator": lambda text: (line for line in text.lines),
    "file": lambda text: sv.Corpus.from_file(text.file),
    "token lists": lambda text: text.tokens,
    "`Corpus`": lambda text: text.corpus,
}


@dataclass
class Job:
    """`ours` gets what an interface gives. `peer` gets the `Text`, and takes the form that suits it
    best; forms are made before the clock starts. `quality` gets the text and the two results.

    `command` gives `semvec`'s arguments for an input file and an empty output folder. That time is
    a whole process's, so it is compared with the peer's plus the time to import `peer_module`.
    """

    name: str
    ours: Callable[[Any], Any]
    peer: Callable[[Text], Any]
    quality: Callable[[Text, Any, Any], str]
    shapes: Sequence[str] = QUICK_SHAPES
    interfaces: Sequence[str] = tuple(INTERFACES)
    command: Callable[[Path, Path], Sequence[object]] | None = None
    peer_module: str = "sys"


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """The best of the runs that fit in 0.4 s, at most nine. Both sides are timed this way."""
    seconds, result = timed(work)
    if repeats := min(8, int(0.4 / seconds)):
        seconds = min(seconds, timed(work, repeats)[0])
    return seconds, result


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def _time_python(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))[0]


@cache
def _import_time(module: str) -> float:
    return min(_time_python("-c", f"import {module}") for _ in range(2))


def _row(job: Job, text: Text) -> dict[str, str]:
    peer_seconds, theirs = best_time(partial(job.peer, text))
    row = {"Job": job.name, "Text": text.shape, "Peer": duration(peer_seconds)}
    ratios, results = [], []
    for name in job.interfaces:
        seconds, result = best_time(lambda name=name: job.ours(INTERFACES[name](text)))
        row[name] = duration(seconds)
        ratios.append(peer_seconds / seconds)
        results = results or [result]
    if job.command:
        with tempfile.TemporaryDirectory() as folder:
            seconds = _time_python("-m", "semvec_fast", *job.command(text.file, Path(folder)))
        row["command"] = duration(seconds)
        ratios.append((peer_seconds + _import_time(job.peer_module)) / seconds)
    return row | {"Least": f"{min(ratios):.1f}×", "Quality": job.quality(text, results[0], theirs)}


def wide_table(
    data: Data, title: str, method: str, peers: Sequence[str], jobs: Sequence[Job]
) -> Table:
    """A row for each job and shape. "Least" is the peer's time over our slowest interface's."""
    rows = {}
    for shape in SHAPES:
        if numbers := [number for number, job in enumerate(jobs) if shape in job.shapes]:
            text = Text(shape, data)
            _ = text.file, text.token_file, text.tokens
            gc.freeze()  # or every collection, on either side, would walk those lists
            rows |= {(number, len(rows)): _row(jobs[number], text) for number in numbers}
    columns = ["Job", "Text", "Peer", *INTERFACES, "command", "Least", "Quality"]
    header = [column for column in columns if any(column in row for row in rows.values())]
    cells = [[rows[key].get(column, "") for column in header] for key in sorted(rows)]
    return Table(title, method, peers, header, cells)
