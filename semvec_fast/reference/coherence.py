"""Topic coherence by looking into every window."""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np


def coherence(
    documents: Iterable[list[str]], top_words: list[list[str]], measure: str, window: int
) -> np.ndarray:
    windows = [
        set(tokens[start : start + window])
        for tokens in documents
        for start in range(max(1, len(tokens) - window + 1))
    ]

    def score(in_first: np.ndarray, in_second: np.ndarray) -> float:
        first, second, both = in_first.mean(), in_second.mean(), (in_first & in_second).mean()
        if first == 0 or second == 0:
            return -1 if measure == "npmi" else math.log(1e-12)
        if measure == "umass":
            return math.log((both + 1e-12) / first)
        if both == 1:
            return 1
        return math.log((both + 1e-12) / (first * second)) / -math.log(both + 1e-12)

    means = []
    for words in top_words:
        presence = [np.array([word in held for held in windows]) for word in words]
        means.append(np.mean([score(*pair) for pair in combinations(presence, 2)] or [0]))
    return np.array(means)
