"""CSV and TSV as people save them: finds the header and the separator, and reads the rows."""

import csv
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from semvec_fast._core.checks import INT32_MAX
from semvec_fast._core.files import PathLike, content_suffix

HEADER_LINES = 100  # how far down the header may be
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a table of one column, where a comma is text
_Records = Iterator[tuple[int, list[str]]]  # the number of the first line, and the cells


def matching_columns(columns: Sequence[str], name: str | None) -> list[int]:
    """Positions. Case and stray spaces count only to tell two columns apart."""
    return [i for i, column in enumerate(columns) if column == name] or [
        i for i, column in enumerate(columns) if name is not None and _key(column) == _key(name)
    ]


def find_column(columns: Sequence[str], name: str | None, path: PathLike) -> int:
    """The position of the one column with this name."""
    matches = matching_columns(columns, name)
    if len(matches) > 1:
        raise ValueError(f"{path} has {len(matches)} columns called {name!r}; rename all but one")
    if not matches:
        raise missing_column(columns, name, path)
    return matches[0]


def missing_column(columns: Sequence[str], name: str | None, path: PathLike) -> ValueError:
    if not any(columns):
        return ValueError(f"{path} is empty")
    found = ", ".join(repr(column[:60]) for column in columns[:50])
    problem = (
        "is a table, so name the column of text with text_column= or --text-column"
        if name is None
        else f"has no column {name!r}"
    )
    return ValueError(f"{path} {problem}; its columns are {found}{' ...' * (len(columns) > 50)}")


def delimited_rows(lines: Iterator[str], path: PathLike, name: str | None) -> Iterator[list[str]]:
    """The header, then each row that is not empty, with as many cells as the header."""
    csv.field_size_limit(INT32_MAX)
    head = list(islice(lines, HEADER_LINES))
    header = _find_header(head, path, name)
    columns = [cell.strip() for cell in header.cells]
    while not columns[-1]:
        columns.pop()
    width, text_index = len(columns), find_column(columns, name, path)
    yield columns
    body = chain(head[header.end :], lines)
    if header.separator == "\t":
        records = _tab_records(body, header.end, len(header.cells), path)
    else:
        records = _quoted_records(body, header, path)
    for number, cells in records:
        if not any(map(str.strip, cells)):
            continue
        if width < len(cells) == len(header.cells) and _count_filled(cells[width:]):
            columns += [""] * (len(cells) - width)  # they have no name, but are not empty
            width = len(cells)
        if len(cells) != width:
            # Spreadsheets drop and add empty cells at the end. Anything else would lose text.
            is_stray_line = len(cells) == 1 and text_index > 0 and not _is_value(cells[0])
            if is_stray_line or _count_filled(cells[width:]):
                raise ValueError(
                    f"{path}, line {number:,}: the header has {width} cells and this row has "
                    f"{len(cells)}; put double quotes around a cell that holds "
                    f"{header.separator!r} or a line break, and remove notes under the table"
                )
            cells = (cells + [""] * width)[:width]
        yield cells


@dataclass(frozen=True)
class _Row:
    """A row near the top of the file, as one separator would split it."""

    cells: list[str]
    separator: str
    end: int  # the number of its last line
    is_padded: bool  # with a space after each separator


def _find_header(head: list[str], path: PathLike, name: str | None) -> _Row:
    """The first row that names the column, with only titles (narrower rows) right above it."""
    usual = "\t" if content_suffix(path) == ".tsv" else ","
    separators = sorted(_SEPARATORS, key=lambda separator: separator != usual)
    readings = [_top_rows(head, separator) for separator in separators]
    wanted = None if name is None else _key(name)
    named = [
        (row, rows[i + 1 : i + 2])
        for rows in readings
        for i, row in enumerate(rows)
        if any(_key(cell) == wanted for cell in row.cells) and not _continues_table(rows, i)
    ]
    if not named:
        raise missing_column(_likeliest_header(readings), name, path)
    named.sort(key=lambda pair: (pair[0].end, -len(pair[0].cells)))
    header = named[0][0]
    if _count_filled(header.cells) == 1:  # perhaps a title that reads like the column's name
        for row, below in named:
            if _count_filled(row.cells) > 1 and below and len(below[0].cells) == len(row.cells):
                return row
    if len(header.cells) == 1 and usual != "\t":
        return _Row(header.cells, _NO_SEPARATOR, header.end, is_padded=False)
    return header


def _top_rows(head: list[str], separator: str) -> list[_Row]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    return [
        _Row(cells, separator, reader.line_num, f"{separator} " in head[reader.line_num - 1])
        for cells in reader
    ]


def _continues_table(rows: list[_Row], index: int) -> bool:
    """Whether a row is data, in which a cell merely happens to equal the column's name."""
    filled = _count_filled(rows[index].cells)
    above = _count_filled(rows[index - 1].cells) if index else 0
    return filled == 0 or above >= max(filled, 2)


def _likeliest_header(readings: list[list[_Row]]) -> list[str]:
    """For messages: the first full row under the separator that gives the steadiest width."""
    best: tuple[int, list[str]] = (0, [])
    for rows in readings:
        filled = [row.cells for row in rows if _count_filled(row.cells)]
        widths = [len(cells) for cells in filled]
        for cells in filled:
            is_full = _count_filled(cells) > 1 and 2 * widths.count(len(cells)) >= len(widths)
            score = 1 + is_full * widths.count(len(cells))
            best = (score, cells) if score > best[0] else best
    return best[1]


def _quoted_records(lines: Iterator[str], header: _Row, path: PathLike) -> _Records:
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.is_padded, strict=True
    )
    number = header.end + 1
    try:
        for cells in reader:
            yield number, cells
            number = header.end + reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"{path}, line {number:,}: a cell opens with a double quote and does not close with "
            'one; quote the whole cell, and write each quote inside it as ""'
        ) from None


def _tab_records(lines: Iterator[str], number: int, width: int, path: PathLike) -> _Records:
    """Tab-separated rows, in which `"` is text unless it quotes a cell as spreadsheets do."""
    put_back: list[str] = []  # lines read ahead, last first
    is_quoting: bool | None = None  # whether the file quotes cells, once a row has shown it

    def next_line() -> str:
        return put_back.pop() if put_back else next(lines, "")

    while line := next_line():
        number += 1
        if line.startswith('"') or '\t"' in line:
            taken, cells = _try_quoted(chain([line], iter(next_line, "")))
            place = f"{path}, lines {number:,} to {number + len(taken) - 1:,},"
            if cells and _is_one_row(taken, len(cells), width, is_quoting, place):
                if is_quoting is None and len(taken) > 1:
                    is_quoting = True
                yield number, cells
                number += len(taken) - 1
                continue
            put_back += reversed(taken[1:])
        if '"' in line:
            is_quoting = False
        yield number, line.rstrip("\n").split("\t")


def _is_one_row(
    lines: list[str], n_cells: int, width: int, is_quoting: bool | None, place: str
) -> bool:
    """Whether lines that are valid as one quoted row of `n_cells` were meant so."""
    are_whole = [line.count("\t") == width - 1 for line in lines if line.strip("\n")]
    if len(lines) == 1:
        return not are_whole[0] or (n_cells == width if is_quoting is None else is_quoting)
    doubt = f"{place} may be one quoted cell or several rows"
    if width == 1:
        raise ValueError(
            f"{doubt}; if cells are quoted, give the file the ending .csv, and if not, remove the "
            "header and give it the ending .txt"
        )
    if "\t" not in lines[0] or "\t" not in lines[-1]:
        return True
    if n_cells == width and not (are_whole[0] and are_whole[-1]):
        return True
    if is_quoting is not None:
        return is_quoting
    is_one = n_cells == width and not all(are_whole)
    warnings.warn(
        f"{doubt}, and were read as {'one cell' if is_one else 'several rows'}; if that is wrong, "
        "save the table with commas instead of tabs",
        stacklevel=1,
    )
    return is_one


def _try_quoted(lines: Iterator[str]) -> tuple[list[str], list[str] | None]:
    """The lines that one row takes up if quotes are honoured, and its cells if it is valid."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    with suppress(csv.Error):
        return taken, next(csv.reader(recorded(), delimiter="\t", strict=True))
    return taken, None


def _is_value(line: str) -> bool:
    """Whether a line with no separator could be a row's first cell, such as its number."""
    return len(line.split()) == 1 and any(map(str.isalnum, line))


def _count_filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
