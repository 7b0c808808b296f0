"""Scoring and merging pairs of neighbouring tokens."""

import math
from collections import Counter
from collections.abc import Container
from itertools import pairwise


def score_pairs(
    segments: list[list[str]], min_count: int, threshold: float
) -> dict[tuple[str, str], float]:
    counts = Counter(token for tokens in segments for token in tokens)
    pairs = Counter(pair for tokens in segments for pair in pairwise(tokens))
    n = counts.total()
    npmi = {
        (a, b): math.log(together * n / (counts[a] * counts[b])) / -math.log(together / n)
        for (a, b), together in pairs.items()
        if together >= min_count
    }
    return {pair: score for pair, score in npmi.items() if score > threshold}


def merge(tokens: list[str], pairs: Container[tuple[str, ...]], delimiter: str = "_") -> list[str]:
    merged, position = [], 0
    while position < len(tokens):
        length = 2 if tuple(tokens[position : position + 2]) in pairs else 1
        merged.append(delimiter.join(tokens[position : position + length]))
        position += length
    return merged
