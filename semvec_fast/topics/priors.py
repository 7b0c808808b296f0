"""LDA's joint likelihood and the priors that maximise it, from histograms of the counts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammaln

from semvec_fast._core.checks import check_real
from semvec_fast._kernels import gibbs

MAX_TOPICS = 2**16 - 1
MIN_PRIOR, MAX_PRIOR = 1e-6, 1e4
_TALLIED = 32  # larger counts are few, and are listed one by one
_STEPS = 5


@dataclass
class CountHistogram:
    """The non-zero entries of a table with a column per topic, without their rows."""

    small: np.ndarray  # [count, topic]: how often it occurs
    large: np.ndarray  # a row of counts over a row of topics

    @classmethod
    def of(cls, table: sparse.csr_matrix) -> Self:
        return cls.of_entries(table.indices.astype("i4"), table.data.astype("i4"), table.shape[1])

    @classmethod
    def of_entries(cls, topics: np.ndarray, counts: np.ndarray, n_topics: int) -> Self:
        small = np.zeros((_TALLIED + 1, n_topics), np.int64)
        gibbs.tally(topics, counts, small)
        large = np.flatnonzero(counts >= _TALLIED)
        return cls(small[:-1], np.array([counts[large], topics[large]]))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """The histogram of several tables, one under the other."""
        return cls(
            sum(p.small for p in parts[1:]) + parts[0].small, np.hstack([p.large for p in parts])
        )

    def entries(self) -> tuple[np.ndarray, ...]:
        """The distinct counts and topics, in a fixed order, and how often each pair occurs."""
        n_topics = self.small.shape[1]
        small = np.flatnonzero(self.small)
        large, repeats = np.unique(
            self.large[0].astype(np.int64) * n_topics + self.large[1], return_counts=True
        )
        counts, topics = np.divmod(np.append(small, large), n_topics)
        return counts, topics, np.append(self.small.flat[small], repeats)


class CountSummary:
    """What the likelihood of one state of a chain depends on, besides the priors."""

    def __init__(
        self, docs: CountHistogram, words: CountHistogram, length_counts: Any, n_words: int
    ) -> None:
        self._n_words, self._n_topics = n_words, docs.small.shape[1]
        self._doc_entries = docs.entries()
        counts, topics, repeats = words.entries()
        self._totals = np.bincount(topics, counts * repeats, self._n_topics)
        distinct, position = np.unique(counts, return_inverse=True)
        self._word_entries = distinct, np.bincount(position, repeats)
        self._lengths = length_counts  # the documents' distinct lengths, and how many have each

    def log_likelihood(self, alpha: np.ndarray, beta: float) -> float:
        """log p(words, topics) per token."""
        counts, topics, repeats = self._doc_entries
        total = (
            _log_rising(alpha[topics], counts, repeats)
            - _log_rising(alpha.sum(), *self._lengths)
            + _log_rising(beta, *self._word_entries)
            - _log_rising(beta * self._n_words, self._totals, 1)
        )
        return float(total / self._totals.sum())

    def improve_alpha(self, alpha: np.ndarray) -> np.ndarray:
        """Steps of Minka's fixed point, under a weak Gamma prior that keeps unused topics alive."""
        counts, topics, repeats = self._doc_entries
        for _ in range(_STEPS):
            gains = np.bincount(topics, _slopes(alpha[topics], counts, repeats), self._n_topics)
            alpha = (alpha * gains + 0.01) / (_slopes(alpha.sum(), *self._lengths).sum() + 1)
        return alpha.clip(MIN_PRIOR, MAX_PRIOR)

    def improve_beta(self, beta: float) -> float:
        """The same fixed point, for one value that all words share."""
        for _ in range(_STEPS):
            losses = self._n_words * _slopes(beta * self._n_words, self._totals, 1).sum()
            beta *= _slopes(beta, *self._word_entries).sum() / losses
        return float(np.clip(beta, MIN_PRIOR, MAX_PRIOR))


def _log_rising(prior: np.ndarray | float, counts: np.ndarray, repeats: np.ndarray | int) -> float:
    return (repeats * (gammaln(prior + counts) - gammaln(prior))).sum()


def _slopes(prior: np.ndarray | float, counts: np.ndarray, repeats: np.ndarray | int) -> np.ndarray:
    """The terms of `_log_rising`'s derivative."""
    return repeats * (digamma(prior + counts) - digamma(prior))


def checked_alpha(alpha: Any, n_topics: int) -> np.ndarray:
    """One value for each topic, from the option `alpha`."""
    if isinstance(alpha, str):
        raise TypeError(
            f"alpha must be a number, one for each topic, or None, not {alpha!r}; "
            "LDA learns it from there unless optimize_priors=False"
        )
    if alpha is None:
        alpha = min(0.5, 5 / n_topics)
    values = list(alpha) if np.ndim(alpha) == 1 else [alpha] * n_topics
    if len(values) != n_topics:
        raise ValueError(
            f"alpha has {len(values)} values; give one, or one for each of {n_topics} topics"
        )
    return np.array([check_real("alpha", value, MIN_PRIOR, MAX_PRIOR) for value in values])
