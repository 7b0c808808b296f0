"""The default token rule, one character at a time."""

import re
import unicodedata
from collections.abc import Collection

_HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def is_han(character: str) -> bool:
    return re.fullmatch(f"[{_HAN}]", character) is not None


def tokenize(text: str, lowercase: bool = True, strip_accents: bool = False) -> list[str]:
    text = text.lower() if lowercase else text
    if text.isascii():
        return re.findall(r"\w+", text)
    found = [""]
    for character in unicodedata.normalize("NFC", text):
        if is_han(character):
            found += [character, ""]
        elif re.match(r"\w", character) or (found[-1] and _is_mark(character)):
            found[-1] += character
        else:
            found.append("")
    return [token for token in found if token]


def drop_sequences(tokens: list[str], sequences: Collection[tuple[str, ...]]) -> list[str]:
    """Removes every token that lies in an occurrence of one of the sequences."""
    dropped: set[int] = set()
    for length in set(map(len, sequences)):
        for start in range(len(tokens) - length + 1):
            if tuple(tokens[start : start + length]) in sequences:
                dropped.update(range(start, start + length))
    return [token for position, token in enumerate(tokens) if position not in dropped]


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
