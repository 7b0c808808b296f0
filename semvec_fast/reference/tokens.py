"""The token rule, one character at a time, and the numbering of words."""

import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np

_HAN_NAMES = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH", "IDEOGRAPHIC NUMBER ZERO")


def is_han(token: str) -> bool:
    return len(token) == 1 and unicodedata.name(token, "").startswith(_HAN_NAMES)


def tokenize(text: str, lowercase: bool = True) -> list[str]:
    text = text.lower() if lowercase else text
    if text.isascii():
        return re.findall(r"\w+", text)
    found = [""]
    for character in unicodedata.normalize("NFC", text):
        is_mark = unicodedata.category(character).startswith("M")
        if is_han(character):
            found += [character, ""]
        elif re.match(r"\w", character) or (found[-1] and is_mark):
            found[-1] += character
        else:
            found.append("")
    return [token for token in found if token]


def drop_unwanted(
    tokens: list[str], stop_sequences: Collection[tuple[str, ...]], min_length: int
) -> list[str]:
    """Removes short tokens, and each that lies in an occurrence of one of the sequences."""
    dropped: set[int] = set()
    for length in set(map(len, stop_sequences)):
        for start in range(len(tokens) - length + 1):
            if tuple(tokens[start : start + length]) in stop_sequences:
                dropped.update(range(start, start + length))
    kept = (token for position, token in enumerate(tokens) if position not in dropped)
    return [token for token in kept if len(token) >= min_length or is_han(token)]


def number_words(token_lists: Iterable[list[str]]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Ids in order of first appearance, document offsets and the words."""
    index: dict[str, int] = {}
    ids: list[int] = []
    offsets = [0]
    for tokens in token_lists:
        ids += [index.setdefault(token, len(index)) for token in tokens]
        offsets.append(len(ids))
    return np.array(ids, np.int32), np.array(offsets, np.int64), list(index)
