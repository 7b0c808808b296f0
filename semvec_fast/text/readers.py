"""Documents from a file of lines, a folder of text files, or a column of a table."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from semvec_fast._core.checks import import_optional
from semvec_fast._core.files import PathLike, content_suffix, read_bytes
from semvec_fast.text.tables import delimited_rows, find_column, matching_columns, missing_column

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_ENDINGS = (".csv", ".tsv", ".parquet", *_JSON_LINES, *_WORKBOOKS)
CHECKED_FOR_NUL = 4096  # characters at the start of a file; later, a stray NUL only parts tokens
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")
_NAME_THE_ENCODING = (
    "name the file's encoding with encoding= or --encoding, such as cp1252, utf-16 or utf-16-le"
)


@dataclass(frozen=True)
class Table:
    """Any input, as one row of strings per document. `rows` can be read once.

    `columns` grows as `rows` meets new keys in JSON Lines, or filled columns with no name.
    """

    columns: list[str]
    text_index: int
    rows: Iterator[list[str]]


def is_line_file(path: PathLike, text_column: str | None) -> bool:
    """Whether the input is plain text with one document per line, compressed or not."""
    return (
        text_column is None
        and content_suffix(path) not in TABLE_ENDINGS
        and not Path(path).is_dir()
    )


def read_documents(
    path: PathLike, text_column: str | None = None, encoding: str = "utf-8"
) -> Iterator[str]:
    """The text of each document, in order, read as it is asked for."""
    table = read_table(path, text_column, encoding)
    return (row[table.text_index] for row in table.rows)


def read_table(path: PathLike, text_column: str | None = None, encoding: str = "utf-8") -> Table:
    """The documents with their other columns. A folder has one other column, `file`."""
    if not isinstance(text_column, str | None):
        raise TypeError(f"text_column must be the name of a column, not {text_column!r}")
    suffix = content_suffix(path)
    if Path(path).is_dir():
        if text_column is not None:
            raise ValueError(f"{path} is a folder, which has no columns; leave out the text column")
        return Table(["file", "text"], 1, _folder_rows(Path(path), encoding))
    if is_line_file(path, text_column):
        return Table(["text"], 0, ([line.rstrip("\n")] for line in read_lines(path, encoding)))
    if suffix in _WORKBOOKS:
        raise ValueError(f"{path} is a workbook; save the sheet as CSV (UTF-8) and use that file")
    if suffix == ".parquet":
        rows = _parquet_rows(path, text_column)
    elif suffix in _JSON_LINES:
        rows = _json_rows(read_lines(path, encoding), path, text_column)
    else:
        rows = delimited_rows(read_lines(path, encoding), path, text_column)
    columns = next(rows)
    return Table(columns, find_column(columns, text_column, path), rows)


def read_lines(path: PathLike, encoding: str, remedy: str = _NAME_THE_ENCODING) -> Iterator[str]:
    """Lines with any line end read as "\\n", and without a byte-order mark."""
    number, unchecked = 0, CHECKED_FOR_NUL
    try:
        with read_bytes(path) as file, TextIOWrapper(file, encoding) as text:
            for number, line in enumerate(text, 1):
                if unchecked > 0:
                    if "\0" in line[:unchecked]:
                        raise nul_error(f"{path}, line {number:,},", remedy)
                    unchecked -= len(line)
                yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise ValueError(f"{path}, line {number + 1:,}, is not {encoding} text; {remedy}") from None
    except LookupError:
        raise ValueError(f"encoding must be a name such as utf-8, not {encoding!r}") from None


def nul_error(place: str, remedy: str = _NAME_THE_ENCODING) -> ValueError:
    """UTF-16 without a byte-order mark is often valid UTF-8, with a NUL beside each letter."""
    return ValueError(
        f"{place} holds a NUL character, as UTF-16 without a byte-order mark and binary files do; "
        f"remove it, or {remedy}"
    )


def _folder_rows(folder: Path, encoding: str) -> Iterator[list[str]]:
    for path in _visible_files(folder):
        yield [path.relative_to(folder).as_posix(), "".join(read_lines(path, encoding))]


def _visible_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FILES:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _visible_files(Path(entry))
        elif entry.is_file():
            yield Path(entry)


def _json_rows(lines: Iterator[str], path: PathLike, name: str | None) -> Iterator[list[str]]:
    """The header, then the rows. Records are held back until one has the text column."""
    columns: list[str] = []
    known: set[str] = set()
    waiting: list[dict[str, Any]] = []
    text_key = None
    for number, record in _json_records(lines, path):
        if not record.keys() <= known:
            columns += [key for key in record if key not in known]
            known.update(record)
            found = _find_key(list(record), name, path)
            if text_key is None and found is not None:
                text_key = found
                yield columns
            elif found is not None and text_key not in record:
                raise ValueError(
                    f"{path}, line {number:,}: the key {found!r} is spelt {text_key!r} in earlier "
                    "lines; use one spelling"
                )
        if text_key is not None and isinstance(record.get(text_key), list | dict):
            raise ValueError(f"{path}, line {number:,}: {text_key!r} holds a structure, not text")
        waiting.append(record)
        if text_key is not None:
            yield from ([_as_text(held.get(key)) for key in columns] for held in waiting)
            waiting.clear()
        elif name is None or len(waiting) > 10_000:
            break
    if text_key is None:
        raise missing_column(columns, name, path)


def _find_key(keys: list[str], name: str | None, path: PathLike) -> str | None:
    return keys[find_column(keys, name, path)] if matching_columns(keys, name) else None


def _json_records(lines: Iterator[str], path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise ValueError(
                f"{path}, line {number:,}, is not a JSON object; write one whole object per line"
            )
        if record:
            yield number, record


def _parquet_rows(path: PathLike, name: str | None) -> Iterator[list[str]]:
    """The header, then the rows."""
    arrow = import_optional("pyarrow", "Reading Parquet", "pyarrow")
    parquet = import_optional("pyarrow.parquet", "Reading Parquet", "pyarrow")
    with read_bytes(path) as file:
        try:
            table = parquet.ParquetFile(file)
            schema = table.schema_arrow
            field = schema.field(find_column(schema.names, name, path))
            if arrow.types.is_nested(field.type):
                raise ValueError(f"{path}: column {field.name!r} holds {field.type}, not text")
            yield schema.names
            for batch in table.iter_batches(4096):
                columns = [map(_as_text, column.to_pylist()) for column in batch.columns]
                yield from map(list, zip(*columns, strict=True))
        except (arrow.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{path} cannot be read as Parquet: {error}") from None


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # missing, or NaN
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
