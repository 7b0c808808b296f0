"""Turns a column of any values into a few ordered groups."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_GROUPS = 24
_N_RANGES = 8
_BLANK, _OTHERS = "(blank)", "(others)"
_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d+)?([eE][-+]?\d{1,2})?")
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?")


@dataclass(frozen=True)
class Groups:
    name: str
    labels: list[str]
    of_document: np.ndarray  # a position in `labels`
    cells: Sequence[str] = ()  # each document's own value


def make_groups(name: str, values: Sequence[Any]) -> Groups:
    """Many numbers become ranges and many dates periods. Of other values the commonest stay."""
    cells = list(map(_as_cell, values))
    counts = Counter(filter(None, cells))
    if all(map(_NUMBER.fullmatch, counts)):
        label_of = _number_labels(counts)
    elif all(map(_ISO_DATE.fullmatch, counts)):
        label_of = _date_labels(counts)
    else:
        label_of = _category_labels(counts)
    if counts.total() < len(cells):
        label_of[""] = _BLANK
    places = {label: i for i, label in enumerate(dict.fromkeys(label_of.values()))}
    return Groups(
        name, list(places), np.array([places[label_of[cell]] for cell in cells], int), cells
    )


def _as_cell(value: Any) -> str:
    text = str(value).strip()
    is_missing = not isinstance(value, str) and text in ("None", "nan", "NaT", "<NA>")
    return "" if is_missing else text


def _number_labels(counts: Counter[str]) -> dict[str, str]:
    cells = sorted(counts, key=float)
    if len(cells) <= MAX_GROUPS:
        return {cell: cell for cell in cells}
    before = np.cumsum([0, *(counts[cell] for cell in cells[:-1])])
    ranges = before * _N_RANGES // counts.total()  # about equally many documents in each
    label_of: dict[str, str] = {}
    for members in np.split(np.array(cells, object), np.flatnonzero(np.diff(ranges)) + 1):
        ends = dict.fromkeys(
            f"{float(cell):.6g}" if "." in cell else cell for cell in members[[0, -1]]
        )
        label_of |= dict.fromkeys(members, " to ".join(ends))
    return label_of


def _date_labels(counts: Counter[str]) -> dict[str, str]:
    for length in (len("2000-01-01"), len("2000-01"), len("2000")):
        if len({cell[:length] for cell in counts}) <= MAX_GROUPS:
            return {cell: cell[:length] for cell in sorted(counts)}
    return {cell: f"{cell[:3]}0s" for cell in sorted(counts)}


def _category_labels(counts: Counter[str]) -> dict[str, str]:
    kept = counts.most_common(MAX_GROUPS - (len(counts) > MAX_GROUPS))
    label_of = {cell: cell for cell in sorted(dict(kept), key=str.casefold)}
    return label_of | {cell: _OTHERS for cell in counts if cell not in label_of}
