"""Batches from a file. UTF-8 with one document per line never becomes Python strings."""

import codecs
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from zipfile import is_zipfile

from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._kernels.spans import Spans, from_lines
from semvec_fast.text import batches
from semvec_fast.text.batches import Batch, FindCut, text_batches
from semvec_fast.text.readers import CHECKED_FOR_NUL, is_line_file, nul_error, read_documents

_UTF8_NAMES = ("utf-8", "utf8", "utf-8-sig")


def file_batches(
    path: PathLike, text_column: str | None, encoding: str, find_cut: FindCut
) -> Iterator[Batch]:
    if not is_line_file(path, text_column) or str(encoding).lower() not in _UTF8_NAMES:
        yield from text_batches(read_documents(path, text_column, encoding), find_cut)
        return

    with read_bytes(path) as file:
        head = file.read(batches.BATCH_SIZE).removeprefix(codecs.BOM_UTF8)
        if b"\0" in head[:CHECKED_FOR_NUL]:
            _explain(path)
            raise nul_error(str(path))
        pending: list[memoryview] = []
        for chunk in chain([head], iter(partial(file.read, batches.BATCH_SIZE), b"")):
            if len(chunk) < batches.BATCH_SIZE // 2:  # the end; a small file needs no threads
                pending.append(memoryview(chunk))
                continue
            # A CR at the very end may be half of a CRLF.
            line_end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if cut := line_end or find_cut(chunk):
                yield Batch(partial(_load, [*pending, memoryview(chunk)[:cut]], path), not line_end)
                pending = []
            pending.append(memoryview(chunk)[cut:])
        yield Batch(partial(_load, pending, path))


def _load(parts: list[memoryview], path: PathLike) -> Spans:
    lines = from_lines(parts)
    if lines.is_utf8():
        return lines
    _explain(path)
    raise ValueError(f"{path} is not utf-8 text; name its encoding with encoding= or --encoding")


def _explain(path: PathLike) -> None:
    """Raises an error that says more, by reading the file again. A pipe cannot be."""
    if Path(path).is_file():
        if is_zipfile(path):
            raise ValueError(
                f"{path} is an archive, not text; unpack it, or if `save` wrote it, use `load`"
            )
        deque(read_documents(path), maxlen=0)
