"""Reads the files that word vectors are scored on."""

import csv
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from semvec_fast._core.files import PathLike
from semvec_fast.text.readers import read_lines

Row = tuple[int, list[str]]  # a line's number and its fields
_SEPARATORS = "\t;|,"
_MARKED = re.compile(r"(.*?)<b>(.*?)</b>(.*)", re.IGNORECASE)
_NOT_A_HEADING = re.compile(r"^(|nan|inf|n/?a|null|none)$|^[\W\d]|\d[.,]\d", re.IGNORECASE)


@dataclass(frozen=True)
class Occurrence:
    before: str
    word: str
    after: str


def read_pairs(path: PathLike, encoding: str) -> list[tuple[str, str, float]]:
    """Two words and a rating: the first column after them that holds numbers."""
    rows = _read_rows(path, encoding)
    columns = Counter(
        next((at for at in range(2, len(fields)) if _number(fields[at]) is not None), None)
        for _, fields in rows[:: 1 + len(rows) // 50]
    )
    column = max(filter(None, columns), key=columns.__getitem__, default=2)
    rated = _rated_rows(path, rows, column, "two words and a rating")
    return [(fields[0], fields[1], rating) for fields, rating in rated]


def read_pairs_in_context(
    path: PathLike, encoding: str
) -> list[tuple[Occurrence, Occurrence, float]]:
    """The SCWS format: two words with their parts of speech, two contexts, and a rating."""
    expected = "word, part of speech, word, part of speech, two contexts and a rating"
    pairs = []
    for fields, rating in _rated_rows(path, _read_rows(path, encoding), 6, expected):
        occurrences = []
        for word, context in ((fields[0], fields[4]), (fields[2], fields[5])):
            if not (marked := _MARKED.match(context)):
                raise ValueError(f"{path}: put <b> and </b> around {word!r} in {context[:60]!r}")
            occurrences.append(Occurrence(marked[1], word, marked[3]))
        pairs.append((occurrences[0], occurrences[1], rating))
    return pairs


def read_analogies(path: PathLike, encoding: str) -> dict[str, list[list[str]]]:
    """Four words on a line, by section. A line such as ': capitals' opens a section."""
    sections: dict[str, list[list[str]]] = {}
    name = ""
    for line, fields in _read_rows(path, encoding):
        if fields[0].startswith(":") and (len(fields) != 4 or fields[0] == ":"):
            name = " ".join(fields)[1:].strip()
        elif len(fields) == 4 and all(fields):
            sections.setdefault(name, []).append(fields)
        else:
            raise _bad_line(path, line, fields, "four words, or ': section name'")
    if not sections:
        raise ValueError(f"{path} holds nothing to evaluate on")
    return sections


def read_synonyms(path: PathLike, encoding: str) -> list[list[str]]:
    """A word, its synonym, and the wrong choices. A last field that repeats a choice is the key."""
    questions = []
    for line, fields in _read_rows(path, encoding):
        if len(fields) < 3 or not all(fields) or _number(fields[-1]) is not None:
            raise _bad_line(path, line, fields, "a word, its synonym and the wrong choices")
        word, *choices = fields
        answer = choices[-1] if choices[-1] in choices[:-1] else choices[0]
        questions.append([word, answer, *(choice for choice in choices if choice != answer)])
    return questions


def guess_task(path: PathLike, encoding: str) -> str | None:
    """'pairs', 'context', 'analogies' or 'synonyms'; None for four words, which fit two tasks."""
    rows = [fields for _, fields in _read_rows(path, encoding)]
    if any(_MARKED.match(field) for field in rows[-1]):
        return "context"
    if any(_number(field) is not None for field in rows[len(rows) // 2][2:]):
        return "pairs"
    if any(fields[0].startswith(":") for fields in rows):
        return "analogies"
    return None if len(rows[-1]) == 4 else "synonyms"


def _read_rows(path: PathLike, encoding: str) -> list[Row]:
    """The rows that are not blank or comments, without empty columns or row numbers."""
    lines = {
        number: line.rstrip("\n")
        for number, line in enumerate(read_lines(path, encoding, "save it as UTF-8"), 1)
        if line.strip(_SEPARATORS + ' "\n') and not line.startswith("#")
    }
    separator = next(
        (mark for mark in _SEPARATORS if 2 * sum(mark in x for x in lines.values()) >= len(lines)),
        None,
    )
    rows = [(number, _split(line, separator)) for number, line in lines.items()]
    if any("" in fields for _, fields in rows):
        filled = sorted({at for _, fields in rows for at, field in enumerate(fields) if field})
        rows = [(n, [fields[at] for at in filled if at < len(fields)]) for n, fields in rows]
    if 2 * sum(len(fields) > 3 and fields[0].isdecimal() for _, fields in rows) > len(rows):
        rows = [(number, fields[1:]) for number, fields in rows]
    if not (rows := [row for row in rows if row[1]]):
        raise ValueError(f"{path} holds nothing to evaluate on")
    return rows


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    fields = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):  # the quotation marks are then part of the text
            [fields] = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    fields = list(map(str.strip, fields))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _rated_rows(
    path: PathLike, rows: list[Row], column: int, expected: str
) -> list[tuple[list[str], float]]:
    """Rows with a number in `column`. Only titles and headers, above them, may lack one."""
    rated: list[tuple[list[str], float]] = []
    for line, fields in rows:
        cell = fields[column] if column < len(fields) else ""
        if (rating := _number(cell)) is not None:
            rated.append((fields, rating))
            continue
        is_damaged_pair = len(fields) > 1 and fields[0] and _NOT_A_HEADING.search(cell)
        if rated or is_damaged_pair or line == rows[-1][0]:
            raise _bad_line(path, line, fields, expected)
    return rated


def _number(field: str) -> float | None:
    try:
        number = float(field.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _bad_line(path: PathLike, line: int, fields: list[str], expected: str) -> ValueError:
    return ValueError(f"{path}, line {line}: expected {expected}, not {' '.join(fields)[:80]!r}")
