"""Cuts any container of documents into batches that a worker thread can load."""

import math
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import Any, NoReturn

import numpy as np

from semvec_fast._core.threads import split_rows
from semvec_fast._kernels import spans
from semvec_fast._kernels.spans import Spans
from semvec_fast.text.characters import utf8

BATCH_SIZE = 1 << 19  # bytes or characters
LONG = 4  # a document of more batches than this is divided into pieces
FindCut = Callable[[bytes], int]  # where part of a long document may be cut, or 0
_CUT_WINDOW = 1024
_ARROW_ROWS = 1 << 16


@dataclass
class Batch:
    """`load` gives its documents. If `is_open`, the last of them goes on in the next batch."""

    load: Callable[[], Spans]
    is_open: bool = False


class Piece(Batch):
    """text[start:stop] of a long document."""

    def __init__(self, text: str, start: int, stop: int) -> None:
        super().__init__(lambda: spans.from_strings([text[start:stop]]), stop < len(text))
        self.text, self.start, self.stop = text, start, stop


def check_documents(X: Any) -> None:
    """Refuses what could be iterated, but would not give its documents."""
    if isinstance(X, os.PathLike):
        raise TypeError(f"expected documents, not the path {X}; pass Corpus.from_file(path)")
    if isinstance(X, str | bytes):
        raise TypeError(
            f"expected an iterable of documents, not the single {type(X).__name__} "
            f"{reprlib.repr(X)}; pass [text] for one document, or use Corpus.from_file for a file"
        )
    shape = getattr(X, "shape", None) if not hasattr(X, "collect_schema") else "a table"
    if shape == "a table" or (isinstance(shape, tuple) and len(shape) != 1):
        remedy = "the texts themselves" if hasattr(X, "nnz") else "its one text column"
        raise TypeError(f"expected documents, not a {type(X).__name__}; pass {remedy}")
    if isinstance(X, Mapping) or not (isinstance(X, Iterable) or hasattr(X, "__getitem__")):
        raise TypeError(f"expected an iterable of documents, such as a list, not {reprlib.repr(X)}")


def text_batches(
    X: Any,
    find_cut: FindCut,
    *,
    size: int | None = None,
    most_divided: float = math.inf,
    decode: Callable[[bytes], str] | None = None,
) -> Iterator[Batch]:
    """Batches with one span for each string. The first `most_divided` long ones come in pieces."""
    check_documents(X)
    column, size = arrow_column(X), size or BATCH_SIZE
    groups = _string_groups(X, size, decode) if column is None else _arrow_groups(column, size)
    for load, long_text in groups:
        yield Batch(load)
        if long_text:
            start, most_divided = 0, most_divided - 1
            while start < len(long_text):
                stop = next_cut(long_text, start + size if most_divided >= 0 else 2**62, find_cut)
                yield Piece(long_text, start, stop)
                start = stop


def next_cut(text: str, start: int, find_cut: FindCut) -> int:
    """An early place after `start` where the text may be cut, or its end."""
    for at in range(start, len(text), _CUT_WINDOW):
        window = utf8(text[at : at + _CUT_WINDOW])
        if cut := find_cut(window):
            return at + len(window[:cut].decode("utf-8", "surrogatepass"))
    return len(text)


def token_batches(X: Any) -> Iterator[Batch]:
    """Batches with one span for each token of each list."""
    check_documents(X)
    first = 0

    def as_list(number: int, document: Any) -> list[Any]:
        if isinstance(document, str | bytes | Mapping | Set) or not isinstance(document, Iterable):
            _refuse(first + number, document, "a list of tokens")
        return list(document)

    def refuse_token(number: int, token: Any) -> NoReturn:
        raise TypeError(
            f"document {first + number} holds {reprlib.repr(token)}; every token must be a string"
        )

    lists = spans.read_ahead(X)
    read = partial(spans.from_token_lists, lists, BATCH_SIZE // 16, as_list, refuse_token)
    while (tokens := read()).n_documents:
        first += tokens.n_documents
        yield Batch([tokens].pop)


def arrow_column(X: Any) -> Any:
    """The strings of an Arrow, Polars or Arrow-backed pandas column as a ChunkedArray, or None."""
    library = type(X).__module__.partition(".")[0]
    if library == "pandas" and getattr(getattr(X, "dtype", None), "storage", "") == "pyarrow":
        X = getattr(X, "array", X).__arrow_array__()
    elif library != "pyarrow" and not (
        library == "polars" and str(X.dtype) == "String" and find_spec("pyarrow")
    ):
        return None
    import pyarrow as pa

    column = pa.chunked_array([X] if isinstance(X, pa.Array) else X)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column if str(column.type) in ("string", "large_string", "string_view") else None


def _string_groups(
    X: Iterable[Any], size: int, decode: Callable[[bytes], str] | None
) -> Iterator[tuple[Callable[[], Spans], str]]:
    """What loads some short documents, and the long one that follows them, if there is one."""
    texts, first = spans.read_ahead(X), 0
    while taken := spans.take_strings(texts, size, decode):
        first += len(taken)
        if not isinstance(taken[-1], str):
            _refuse(first - 1, taken[-1], "a string")
        long_text = taken.pop() if len(taken[-1]) > LONG * size else ""
        yield partial(spans.from_strings, taken), long_text


def _arrow_groups(column: Any, size: int) -> Iterator[tuple[Callable[[], Spans], str]]:
    if column.null_count:
        _refuse(column.is_null().index(True).as_py(), None, "a string")
    for data, offsets in chain.from_iterable(map(_arrow_buffers, column.chunks)):
        for first, stop in split_rows(offsets + 8 * np.arange(len(offsets)), size):
            long_text = ""
            if offsets[stop] - offsets[stop - 1] > LONG * size:
                stop -= 1
                [long_text] = _load_arrow(data, offsets[stop : stop + 2]).strings()
            yield partial(_load_arrow, data, offsets[first : stop + 1]), long_text


def _arrow_buffers(array: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for first in range(0, len(array), _ARROW_ROWS):
        rows = array.slice(first, _ARROW_ROWS)
        rows = rows.cast("large_string") if str(rows.type) == "string_view" else rows
        _, offsets, data = rows.buffers()
        offsets = np.frombuffer(
            offsets,
            np.int32 if str(rows.type) == "string" else np.int64,
            rows.offset + len(rows) + 1,
        )
        yield np.frombuffer(data or b"", np.uint8), offsets[rows.offset :].astype(np.int64)


def _load_arrow(data: Any, offsets: np.ndarray) -> Spans:
    documents = spans.from_buffer(data, offsets)
    if not documents.is_utf8():
        raise ValueError("the string column holds bytes that are not UTF-8; decode them first")
    return documents


def _refuse(index: int, document: Any, wanted: str) -> NoReturn:
    remedy = "drop it, or put an empty one there"
    if isinstance(document, bytes):
        remedy = "decode it"
    elif isinstance(document, str):
        remedy = "split it, or give all documents as strings, as to Corpus.from_texts"
    elif isinstance(document, list | tuple):
        remedy = "join it, or give all documents as token lists to Corpus.from_tokens"
    raise TypeError(f"document {index} is {reprlib.repr(document)}, not {wanted}; {remedy}")
