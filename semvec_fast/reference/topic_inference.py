"""Topic shares of a document under fixed topics, by zero-order collapsed variational Bayes."""

import numpy as np


def infer(
    counts: np.ndarray, topic_word: np.ndarray, alpha: np.ndarray, max_passes: int, tolerance: float
) -> np.ndarray:
    """`counts` has the document's count of every word."""
    gamma = {word: np.zeros(len(alpha)) for word in np.flatnonzero(counts)}
    totals = np.zeros(len(alpha))
    for _ in range(max_passes):
        previous = totals.copy()
        for word, old in gamma.items():
            weights = topic_word[:, word] * (alpha + totals - old)
            gamma[word] = weights / weights.sum()
            totals += counts[word] * (gamma[word] - old)
        if np.maximum(totals - previous, 0).sum() <= tolerance * counts.sum():
            break
    return (totals + alpha) / (totals + alpha).sum()
