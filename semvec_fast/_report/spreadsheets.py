"""Writes topics and documents as CSV in which no text can run as a formula."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, BinaryIO

import numpy as np

_SIGNS = r"[=+\-@＝＋－＠]"
_FORMULA = re.compile(rf"[\s\0]*{_SIGNS}|[\t\r]")
# Where semicolons or tabs part the cells, our quotes count for nothing, and a cell may start here.
_BEFORE_INNER_FORMULA = re.compile(rf'[;\t\n\r](?:[^\S\t\n\r]|["\0])*(?={_SIGNS})')
_OWN_COLUMNS = ("document_index", "main_topic")
_SIGNED_NUMBER = re.compile(r"\s*[+-][$€£]?[.,]?\d[\d.,]*([eE][+-]?\d+)? ?%?\s*")
_NEEDS_QUOTES = '",;\t\n\r'
_CELLS_AT_ONCE = 1 << 18


def as_cell(text: str) -> str:
    """An apostrophe goes before text that would run as a formula, but not before -3.

    That holds too if the file is split at semicolons or tabs: a;=1 becomes a;'=1.
    """
    if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text):
        text = f"'{text}"
    if any(map(text.__contains__, _NEEDS_QUOTES)):
        return '"' + _BEFORE_INNER_FORMULA.sub(r"\g<0>'", text).replace('"', '""') + '"'
    return text


def write_topics(file: BinaryIO, topics: Sequence[dict[str, Any]], names: Sequence[str]) -> None:
    """One row for each topic of a report's summary."""
    header = "topic name prevalence coherence documents top_words distinctive_words"
    file.write(codecs.BOM_UTF8 + _joined(header.split()) + b"\n")
    for topic, name in zip(topics, _unused_names(names, _OWN_COLUMNS, "_topic"), strict=True):
        figures = [topic["prevalence"], topic["coherence"], topic["leads"]]
        words = [" ".join(row[0] for row in topic[kind]) for kind in ("frequent", "distinctive")]
        file.write(_joined([topic["number"], name, *figures, *words]) + b"\n")


def write_documents(
    file: BinaryIO,
    columns: Sequence[tuple[str, Sequence[str]]],
    shares: np.ndarray,
    is_empty: np.ndarray,
    names: Sequence[str],
) -> None:
    """One row for each document: its number, the input's columns, its main topic and its shares."""
    names = _unused_names(names, _OWN_COLUMNS, "_topic")
    kept = _unused_names([name for name, _ in columns], [*_OWN_COLUMNS, *names], "_input")
    file.write(codecs.BOM_UTF8 + _joined(["document_index", *kept, "main_topic", *names]) + b"\n")
    name_cells = np.array([*map(as_cell, names), ""], object)
    step = max(1, _CELLS_AT_ONCE // len(names))
    for start in range(0, len(shares), step):
        rows = slice(start, start + step)
        cells = [
            map(str, range(len(shares))[rows]),
            *(map(as_cell, column[rows]) for _, column in columns),
            name_cells[np.where(is_empty[rows], -1, shares[rows].argmax(axis=1))],
            _share_cells(shares[rows]),
        ]
        lines = "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"
        file.write(lines.encode(errors="backslashreplace"))


def _joined(values: Iterable[object]) -> bytes:
    return ",".join(as_cell(str(value)) for value in values).encode(errors="backslashreplace")


def _unused_names(names: Sequence[str], taken: Iterable[str], ending: str) -> list[str]:
    """`names`, each with as many endings as it needs to head a column of its own."""
    used, unused = set(map(as_cell, taken)), []
    for name in names:
        while as_cell(name) in used:
            name += ending
        used.add(as_cell(name))
        unused.append(name)
    return unused


def _share_cells(shares: np.ndarray) -> list[str]:
    """Each row as "0.12345,0.00678", looked up rather than formatted."""
    text = _decimals()[np.rint(shares * 1e5).astype(np.intp)].tobytes().decode("ascii")
    width = 8 * shares.shape[1]
    return [text[start : start + width - 1] for start in range(0, len(text), width)]


@cache
def _decimals() -> np.ndarray:
    """The eight bytes of "0.00000," to "1.00000,"."""
    digits = np.arange(100_001)[:, None] // 10 ** np.arange(5, -1, -1) % 10 + ord("0")
    return (
        np.insert(digits, [1, 6], [ord("."), ord(",")], axis=1).astype(np.uint8).view("u8").ravel()
    )
