"""Online variational Bayes for LDA, one document at a time."""

import numpy as np
from scipy import sparse
from scipy.special import digamma


def step(
    topics: np.ndarray,
    batch: sparse.csr_matrix,
    alpha: np.ndarray,
    beta: float,
    rate: float,
    copies: float,
    n_passes: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The next λ (words x topics) after `topics`, and the documents' γ."""
    weights = np.exp(digamma(topics) - digamma(topics.sum(axis=0)))
    expected = np.zeros_like(weights)
    gammas = np.ones((batch.shape[0], len(alpha)))
    for document, gamma in zip(batch, gammas, strict=True):
        for _ in range(n_passes):
            shares = weights[document.indices] * np.exp(digamma(gamma))
            shares *= (document.data / shares.sum(axis=1))[:, None]
            gamma[:] = alpha + shares.sum(axis=0)
        expected[document.indices] += shares
    return (1 - rate) * topics + rate * (beta + copies * expected), gammas
