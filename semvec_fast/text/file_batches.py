"""Batches from a file. UTF-8 with one document per line never becomes Python strings."""

import codecs
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._kernels.spans import Spans, from_lines
from semvec_fast.text import batches
from semvec_fast.text.batches import Batch, FindCut, cut_stream, text_batches
from semvec_fast.text.readers import is_line_file, read_documents

_UTF8_NAMES = ("utf-8", "utf8", "utf-8-sig")


def file_batches(
    path: PathLike, text_column: str | None, encoding: str, find_cut: FindCut
) -> Iterator[Batch]:
    if not is_line_file(path, text_column) or str(encoding).lower() not in _UTF8_NAMES:
        yield from text_batches(read_documents(path, text_column, encoding), find_cut=find_cut)
        return

    def find_line_end(chunk: bytes) -> int:  # a CR at the very end may be half of a CRLF
        return chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1 or find_cut(chunk)

    with read_bytes(path) as file:
        head = file.read(batches.BATCH_SIZE).removeprefix(codecs.BOM_UTF8)
        chunks = chain([head], iter(partial(file.read, batches.BATCH_SIZE), b""))
        for piece, more in cut_stream(chunks, find_line_end):
            yield Batch(partial(_load, piece, path), more and not piece.endswith((b"\n", b"\r")))


def _load(piece: bytes, path: PathLike) -> Spans:
    lines = from_lines(piece)
    if lines.is_utf8():
        return lines
    if Path(path).is_file():  # a pipe cannot be read again
        deque(read_documents(path), maxlen=0)  # raises the error that names the line
    raise ValueError(f"{path} is not utf-8 text; name its encoding with encoding= or --encoding")
