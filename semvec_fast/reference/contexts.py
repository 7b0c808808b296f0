"""The words that stand in a context, found by scanning the text."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np


def fillers(
    text: np.ndarray, slots: np.ndarray, contexts: Iterable[Mapping[int, int]], own: int, k: int
) -> list[tuple[int, int, int]]:
    """Up to k of (word, count, context's number). A context has a word for each of its offsets."""
    found: dict[int, tuple[int, int, int]] = {}
    for level, context in enumerate(contexts):
        matches = np.all([text[slots + offset] == word for offset, word in context.items()], axis=0)
        counts = Counter(text[slots[matches]].tolist())
        for word in sorted(counts.keys() - {own}, key=lambda word: (-counts[word], word)):
            found.setdefault(word, (word, counts[word], level))
    return list(found.values())[:k]
