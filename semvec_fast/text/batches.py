"""Cuts any container of documents into batches that a worker thread can load."""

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

BATCH_SIZE = 1 << 19  # bytes or characters
FindCut = Callable[[bytes], int]
_ARROW_ROWS = 1 << 16


@dataclass
class Batch:
    """Call it for its documents. If `is_open`, the last of them goes on in the next batch."""

    load: Callable[[], Spans]
    is_open: bool = False

    def __call__(self) -> Spans:
        return self.load()


def check_documents(X: Any) -> None:
    """Refuses what could be iterated, but would not give its documents."""
    if isinstance(X, str | bytes | os.PathLike):
        raise TypeError(
            f"expected an iterable of documents, not the single {type(X).__name__} "
            f"{reprlib.repr(X)}; pass [text] for one document, or use Corpus.from_file for a file"
        )
    shape = getattr(X, "shape", None) if not hasattr(X, "collect_schema") else "a table"
    if shape == "a table" or (isinstance(shape, tuple) and len(shape) != 1):
        raise TypeError(f"expected documents, not a {type(X).__name__}; pass its one text column")
    if isinstance(X, Mapping) or not (isinstance(X, Iterable) or hasattr(X, "__getitem__")):
        raise TypeError(f"expected an iterable of documents, such as a list, not {reprlib.repr(X)}")


def text_batches(
    X: Any,
    decode: Callable[[bytes], str] | None = None,
    find_cut: FindCut | None = None,
    size: int | None = None,
) -> Iterator[Batch]:
    """Batches with one span for each string. Only with `find_cut` is a long document divided."""
    check_documents(X)
    column, size = arrow_column(X), size or BATCH_SIZE
    if column is not None:
        return _arrow_batches(column, size, find_cut)
    return _string_batches(iter(X), size, decode, find_cut)


def token_batches(X: Any) -> Iterator[Batch]:
    """Batches with one span for each token of each list."""
    check_documents(X)
    documents = enumerate(X)
    for first in documents:
        yield _token_batch(chain([first], documents))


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


def cut_stream(chunks: Iterable[bytes], find_cut: FindCut) -> Iterator[tuple[bytes, bool]]:
    """The same bytes in pieces that end where `find_cut` allows, and whether more follow."""
    pending: list[Any] = []
    for chunk in chunks:
        cut = find_cut(chunk)
        if cut:
            yield b"".join([*pending, memoryview(chunk)[:cut]]), True
            pending = []
        pending.append(memoryview(chunk)[cut:])
    yield b"".join(pending), False


def _string_batches(
    texts: Iterator[Any], size: int, decode: Callable[[bytes], str] | None, find_cut: FindCut | None
) -> Iterator[Batch]:
    first = 0
    while taken := spans.take_strings(texts, size, decode):
        first += len(taken)
        if not isinstance(taken[-1], str):
            _refuse(first - 1, taken[-1], "a string")
        if find_cut is None or len(taken[-1]) <= 2 * BATCH_SIZE:
            yield Batch(partial(spans.from_strings, taken))
            continue
        yield Batch(partial(spans.from_strings, taken[:-1]))
        chunks = (chunk.encode("utf-8", "surrogatepass") for chunk in _chunks(taken[-1]))
        for piece, is_open in cut_stream(chunks, find_cut):
            yield Batch(partial(spans.from_buffer, piece, _whole(piece)), is_open)


def _token_batch(documents: Iterator[tuple[int, Any]]) -> Batch:
    """Copies each list's text as it arrives, since a generator may reuse its list."""
    index, tokens = 0, []

    def take() -> Iterator[list[Any]]:
        nonlocal index, tokens
        size = 0
        for index, document in documents:
            tokens = document if type(document) is list else _as_token_list(index, document)
            yield tokens
            size += 8 * len(tokens) + 8
            if size >= BATCH_SIZE:
                return

    try:
        loaded = spans.from_token_lists(take())
    except TypeError:
        for token in tokens:
            if not isinstance(token, str):
                raise TypeError(
                    f"document {index} holds {reprlib.repr(token)}; every token must be a string"
                ) from None
        raise
    return Batch(lambda: loaded)


def _as_token_list(index: int, document: Any) -> list[Any]:
    if isinstance(document, str | bytes | Mapping | Set) or not isinstance(document, Iterable):
        _refuse(index, document, "a list of tokens")
    return list(document)


def _arrow_batches(column: Any, size: int, find_cut: FindCut | None) -> Iterator[Batch]:
    if column.null_count:
        _refuse(column.is_null().index(True).as_py(), None, "a string")
    for data, offsets in chain.from_iterable(map(_arrow_buffers, column.chunks)):
        for first, stop in split_rows(offsets + 8 * np.arange(len(offsets)), size):
            last = data[offsets[stop - 1] : offsets[stop]]
            if find_cut is None or len(last) <= 2 * BATCH_SIZE:
                yield Batch(partial(_load_arrow, data, offsets[first : stop + 1]))
                continue
            yield Batch(partial(_load_arrow, data, offsets[first:stop]))
            for piece, is_open in cut_stream(map(bytes, _chunks(last)), find_cut):
                yield Batch(partial(_load_arrow, piece, _whole(piece)), is_open)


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


def _chunks(text: Any) -> Iterator[Any]:
    return (text[start : start + BATCH_SIZE] for start in range(0, len(text), BATCH_SIZE))


def _whole(piece: bytes) -> np.ndarray:
    return np.array([0, len(piece)], np.int64)


def _refuse(index: int, document: Any, wanted: str) -> NoReturn:
    remedy = "decode it" if isinstance(document, bytes) else "drop it, or put an empty one there"
    raise TypeError(f"document {index} is {reprlib.repr(document)}, not {wanted}; {remedy}")
