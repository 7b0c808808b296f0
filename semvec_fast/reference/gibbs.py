"""Collapsed Gibbs sampling for LDA, one token at a time."""

import numpy as np
from scipy.special import gammaln


class Chain:
    """Token i is word `words[i]` in document `docs[i]`, and has topic `topics[i]`."""

    def __init__(
        self,
        docs: np.ndarray,
        words: np.ndarray,
        topics: np.ndarray,
        alpha: np.ndarray,
        beta: float,
    ) -> None:
        self.docs, self.words, self.topics = docs, words, topics.copy()
        self.alpha, self.beta = alpha, beta
        self.doc_counts = np.zeros((docs.max() + 1, len(alpha)), np.int64)
        self.word_counts = np.zeros((words.max() + 1, len(alpha)), np.int64)
        np.add.at(self.doc_counts, (docs, topics), 1)
        np.add.at(self.word_counts, (words, topics), 1)
        self.totals = self.word_counts.sum(axis=0)

    def conditional(self, token: int) -> np.ndarray:
        """p(the token's topic | all other topics)."""
        own = np.arange(len(self.alpha)) == self.topics[token]
        weights = (
            (self.doc_counts[self.docs[token]] - own + self.alpha)
            * (self.word_counts[self.words[token]] - own + self.beta)
            / (self.totals - own + len(self.word_counts) * self.beta)
        )
        return weights / weights.sum()

    def move(self, token: int, topic: int) -> None:
        rows = self.doc_counts[self.docs[token]], self.word_counts[self.words[token]], self.totals
        for counts in rows:
            counts[self.topics[token]] -= 1
            counts[topic] += 1
        self.topics[token] = topic

    def sweep(self, rng: np.random.Generator) -> None:
        for token, uniform in enumerate(rng.random(len(self.topics))):
            self.move(token, int(self.conditional(token).cumsum()[:-1].searchsorted(uniform)))

    def log_likelihood(self) -> float:
        """log p(words, topics)."""
        beta = np.full(len(self.word_counts), self.beta)
        return _log_evidence(self.doc_counts, self.alpha) + _log_evidence(self.word_counts.T, beta)


def _log_evidence(rows: np.ndarray, prior: np.ndarray) -> float:
    """Of sequences with these counts, under a Dirichlet prior."""
    cells = gammaln(rows + prior) - gammaln(prior)
    return cells.sum() - (gammaln(rows.sum(axis=1) + prior.sum()) - gammaln(prior.sum())).sum()
