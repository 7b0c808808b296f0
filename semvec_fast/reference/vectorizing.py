"""N-grams, term statistics and MurmurHash3, in plain Python."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations


def word_ngrams(tokens: list[str], low: int, high: int, max_skip: int = 0) -> list[str]:
    """Every choice of n tokens, in order, that spans at most n + max_skip of them."""
    return [
        " ".join((first, *others))
        for n in range(low, high + 1)
        for i, first in enumerate(tokens)
        for others in combinations(tokens[i + 1 : i + n + max_skip], n - 1)
    ]


def char_ngrams(text: str, low: int, high: int, within_words: bool) -> list[str]:
    parts = (
        [f" {word} " for word in text.split()] if within_words else [re.sub(r"\s{2,}", " ", text)]
    )
    return [
        part[i : i + n]
        for part in parts
        for n in range(min(low, len(part)) if within_words else low, high + 1)
        for i in range(len(part) - n + 1)
    ]


def term_statistics(documents: Iterable[list[str]]) -> dict[str, list[int]]:
    """Each term, in order, with the number of documents that hold it and its total count."""
    documents_with: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for terms in documents:
        documents_with.update(set(terms))
        totals.update(terms)
    return {term: [documents_with[term], totals[term]] for term in sorted(totals)}


def murmurhash3_32(key: bytes, seed: int = 0) -> int:
    """The signed hash."""
    state = seed
    for at in range(0, len(key), 4):
        block = int.from_bytes(key[at : at + 4], "little")
        state ^= _rotate(block * 0xCC9E2D51 % 2**32, 15) * 0x1B873593 % 2**32
        if at + 4 <= len(key):
            state = (_rotate(state, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(key)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor % 2**32
    return state - (state >> 31 << 32)


def _rotate(bits: int, n: int) -> int:
    return (bits << n | bits >> 32 - n) % 2**32
