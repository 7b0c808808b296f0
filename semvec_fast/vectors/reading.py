"""Reads word2vec's text and binary formats, GloVe's text and fastText's .vec."""

import io
import re
import reprlib
import statistics
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.checks import check_memory
from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.vector_parsing import PADDING, parse_binary, parse_text

_CHUNK = 2**20
_LONGEST_ROW = 2**26  # bytes; without a bound, a file of another kind would be read whole
_HEADER = re.compile(rb"\s*(-?\d{1,30})[ \t]+(-?\d{1,30})[ \t\r]*(?:\n|\Z)")
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x1f\ufffd]")
_OTHER_KINDS = {
    b"PK\x03\x04": "a zip file; unpack it or, if `save` wrote it, open it with semvec_fast.load",
    b"\xba\x16\x4f\x2f": "a fastText model; read the .vec file that comes with it",
    b"\x80": "a pickle; load it with gensim and use WordVectors.from_gensim",
    b"\x1f\x8b": "compressed; end its name with .gz",
    b"\xff\xfe": "in UTF-16; convert it to UTF-8",
}
_Block = tuple[bytes, np.ndarray]  # words, each ended by a separator, and their vectors


@dataclass(frozen=True)
class _Layout:
    n_rows: int | None  # as the header has it
    dim: int
    binary: bool
    body: int  # where the rows start


@dataclass(frozen=True)
class VectorReader:
    path: PathLike
    limit: int
    binary: bool | None
    encoding: str
    errors: str
    n_threads: int
    progress: bool | None

    def read(self) -> tuple[list[str], np.ndarray]:
        words: list[str] = []
        with read_bytes(self.path) as file, Workers(self.n_threads) as workers:
            head = file.read(_CHUNK) + file.readline(_LONGEST_ROW)
            layout = self._layout(head)
            expected = None if layout.n_rows is None else min(layout.n_rows, self.limit)
            matrix = self._allocate(layout, expected or 0, file)
            if layout.binary:
                blocks = self._binary_blocks(file, head, layout)
            else:
                blocks = self._text_blocks(file, head, layout, workers)
            with Progress("Reading vectors", expected, "words", self.progress) as bar:
                for joined, rows in blocks:
                    _append(matrix, len(words), rows)
                    words += self._decode(joined, " " if layout.binary else "\n", len(words))
                    bar.advance(len(rows))
        if len(words) < (expected or 0):
            raise self._cut_short(f"its header says {layout.n_rows:,} words, not {len(words):,}")
        return self._without_repeats(words, matrix)

    def _layout(self, head: bytes) -> _Layout:
        for start, kind in _OTHER_KINDS.items():
            if head.startswith(start):
                raise ValueError(f"{self.path} is {kind}")
        if b"\r" in head.strip() and b"\n" not in head:
            raise ValueError(f"{self.path} ends its lines with CR alone; convert them to LF")
        body = 3 * head.startswith(b"\xef\xbb\xbf")
        header = _HEADER.match(head, body)
        lines = head[header.end() if header else body :].lstrip().split(b"\n", 9)[:9]
        widths = [_count_values(line) for line in lines if line.strip()]
        if header is None:
            if self.binary or not any(widths):
                raise ValueError(
                    f"{self.path} is not a file of word vectors: it starts with neither a "
                    "'rows dimensions' header nor a word and its numbers, separated by spaces"
                )
            return _Layout(None, statistics.mode(filter(None, widths)), False, body)
        n_rows, dim = int(header[1]), int(header[2])
        if n_rows < 0 or not 0 < dim <= _LONGEST_ROW // 16:
            raise ValueError(f"{self.path} has an absurd header: {n_rows} words, {dim} dimensions")
        binary = self.binary
        if binary is None:
            has_rows = all(widths) or widths[0] >= dim
            binary = not has_rows and bool(_NOT_TEXT.search(head.decode(errors="replace")))
        return _Layout(n_rows, dim, binary, header.end())

    def _allocate(self, layout: _Layout, n_rows: int, file: BinaryIO) -> np.ndarray:
        """Room for the rows that the header promises, if the file's size bears it out."""
        least = n_rows * layout.dim * (4 if layout.binary else 2)
        if least > Path(self.path).stat().st_size:
            if isinstance(file, io.BufferedReader) and file.seekable():  # not compressed, no pipe
                raise self._cut_short(f"it is too small for its header's {layout.n_rows:,} words")
            n_rows = 0
        _check_room(n_rows, layout.dim)
        return np.empty((n_rows, layout.dim), np.float32)

    def _text_blocks(
        self, file: BinaryIO, head: bytes, layout: _Layout, workers: Workers
    ) -> Iterator[_Block]:
        def parse(parts: tuple[bytes, ...]) -> tuple[bytes, tuple[bytes, np.ndarray, int, bool]]:
            text = b"".join([*parts, PADDING])
            return text, parse_text(text, layout.dim, self.limit)

        chunks = iter(lambda: (file.read(_CHUNK), file.readline(_LONGEST_ROW)), (b"", b""))
        line, wanted = 1 + head.count(b"\n", 0, layout.body), self.limit
        for text, parsed in workers.stream(parse, chain([(head[layout.body :],)], chunks)):
            if len(parsed[1]) >= wanted:
                yield parse_text(text, layout.dim, wanted)[:2]
                return
            joined, rows, n_lines, failed = parsed
            if failed:
                bad = text[: -len(PADDING)].split(b"\n")[n_lines]
                raise ValueError(f"{self.path}, line {line + n_lines}: {_fault(bad, layout.dim)}")
            yield joined, rows
            line, wanted = line + n_lines, wanted - len(rows)

    def _binary_blocks(self, file: BinaryIO, head: bytes, layout: _Layout) -> Iterator[_Block]:
        data, n_rows = head[layout.body :], 0
        while True:
            joined, rows, n_bytes = parse_binary(data, layout.dim, self.limit - n_rows)
            if not all_finite(rows):
                bad = n_rows + 1 + np.isfinite(rows).all(axis=1).argmin()
                raise ValueError(f"{self.path}, record {bad}: the vector holds NaN or infinity")
            yield joined, rows
            data, n_rows = data[n_bytes:], n_rows + len(rows)
            if n_rows == self.limit:
                return
            if len(data) > _LONGEST_ROW or not (more := file.read(_CHUNK)):
                break
            data += more
        if data.strip():
            raise self._cut_short(f"record {n_rows + 1:,} is not a word and {layout.dim} numbers")

    def _decode(self, joined: bytes, separator: str, n_before: int) -> list[str]:
        encoded = joined.split(separator.encode())[:-1]
        try:
            return [word.decode(self.encoding, self.errors) for word in encoded]
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{self.path}, record {n_before + 1 + encoded.index(error.object)}: the word "
                f"{reprlib.repr(error.object)} is not {self.encoding}; give the file's encoding, "
                "or errors='replace' to go on"
            ) from None
        except LookupError as error:
            raise ValueError(f"check encoding and errors: {error}") from None

    def _without_repeats(
        self, words: list[str], matrix: np.ndarray
    ) -> tuple[list[str], np.ndarray]:
        """Keeps each word's first vector, moving rows up in place."""
        if len(set(words)) < len(words):
            first = dict(zip(words[::-1], range(len(words))[::-1], strict=True))
            kept = sorted(first.values())
            warnings.warn(
                f"{self.path} repeats words in {len(words) - len(kept):,} rows; each word keeps "
                "its first vector",
                stacklevel=4,
            )
            for start in range(0, len(kept), 1024):
                rows = matrix[kept[start : start + 1024]]
                matrix[start : start + len(rows)] = rows
            words = [words[row] for row in kept]
        matrix.resize((len(words), matrix.shape[1]), refcheck=False)
        matrix.flags.writeable = False  # so that WordVectors need not copy it
        return words, matrix

    def _cut_short(self, reason: str) -> ValueError:
        return ValueError(f"{self.path} is cut short or damaged: {reason}")


def _append(matrix: np.ndarray, n_rows: int, rows: np.ndarray) -> None:
    """Grows `matrix` in place, which for a large one remaps its pages and copies nothing."""
    needed, dim = n_rows + len(rows), matrix.shape[1]
    if needed > len(matrix):
        _check_room(needed, dim)
        matrix.resize((needed + needed // 16, dim), refcheck=False)
    matrix[n_rows:needed] = rows


def _check_room(n_rows: int, dim: int) -> None:
    check_memory(4 * n_rows * dim, f"{n_rows:,} vectors", "read fewer with limit=")


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _count_values(line: bytes) -> int:
    """The numbers at the end of a line, after its word."""
    return len(list(takewhile(_is_number, line.split()[:0:-1])))


def _fault(line: bytes, dim: int) -> str:
    """Why the kernel refused a line."""
    fields = line.split()
    word = reprlib.repr(fields[0].decode(errors="replace"))
    if len(fields) > dim:
        for field in fields[-dim:]:
            if parse_text(b"_ " + field + PADDING, 1, 1)[3]:
                value = reprlib.repr(field.decode(errors="replace"))
                return f"{value}, in the vector of {word}, is not a finite float32 number"
    return f"{word} has {_count_values(line)} numbers, where {dim} were expected"
