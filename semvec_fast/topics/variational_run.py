"""The state of online variational Bayes, and the step that updates it from a batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma

from semvec_fast._core.arrays import aligned_zeros, padded_width
from semvec_fast._core.matrices import csr_parts
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import variational_step as kernel

MAX_PASSES = 100
TOLERANCE = 0.01  # of a document's tokens that may still move in the last pass
_MAX_SAMPLE = 400
_MIN_CELLS, _MAX_CELLS = 1 << 21, 1 << 25  # entries x topics in one task


@dataclass
class Batch:
    """Documents whose columns are positions in `words`, and the same entries listed by word."""

    rows: np.ndarray
    offsets: np.ndarray
    columns: np.ndarray
    counts: np.ndarray
    words: np.ndarray
    word_offsets: np.ndarray
    places: np.ndarray


class VariationalRun:
    """The topics' Dirichlet parameters, λ = beta + scale * table, with one row per word.

    Forgetting only shrinks `scale`, so a step touches no word that its batch lacks.
    """

    def __init__(
        self,
        counts: sparse.csr_matrix,
        start: dict[str, Any],
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self.n_steps = start["n_steps_"]
        self._workers, self._beta = workers, start["beta_"]
        self._offsets, self._columns, values = csr_parts(counts)
        self._counts = values.astype(np.int64, copy=False)
        self._start_weight, self._trace = start["_start_weight"], start["log_likelihood_trace_"]
        n_known, self._n_topics = start["_word_topic_counts"].shape
        self._table = aligned_zeros((counts.shape[1], padded_width(self._n_topics)))
        table, self._scale = self._table[:, : self._n_topics], 1.0
        table[:n_known] = start["_word_topic_counts"]
        # A new word starts as if it had been there from the first step, and never occurred.
        noise = rng.random(table[n_known:].shape, np.float32)
        table[n_known:] = (0.8 + 0.4 * noise) * self._start_weight
        self._lengths = np.asarray(counts.sum(axis=1), np.int64).ravel()
        if n_known == 0:
            _lean_toward_documents(table, counts, self._lengths, rng)
        self._totals = table.sum(axis=0, dtype=np.float64)
        self._alpha = np.ones(self._table.shape[1], np.float32)
        self._alpha[: self._n_topics] = start["alpha_"]
        self._betas = self._table[:0]
        self._doc_counts = np.zeros((counts.shape[0], self._n_topics), np.float32)
        self._doc_terms = np.zeros(counts.shape[0])

    def fields(self) -> dict[str, Any]:
        """The fitted attributes that training changes. This ends the run."""
        shares = self._doc_counts
        shares += self._alpha[: self._n_topics]
        shares /= shares.sum(axis=1, keepdims=True)
        return {
            "n_steps_": self.n_steps,
            "n_jobs_": self._workers.n_threads,
            "doc_topic_": shares,
            "doc_lengths_": self._lengths,
            "log_likelihood_trace_": self._trace,
            "_word_topic_counts": self._table[:, : self._n_topics] * np.float32(self._scale),
            "_start_weight": float(self._start_weight),
        }

    def batches(self, groups: Sequence[np.ndarray]) -> Iterator[Batch]:
        """Each group of rows as a batch. The threads make several at once, between steps."""
        n = 4 * self._workers.n_threads
        for first in range(0, len(groups), n):
            yield from self._workers.map(self._batch, groups[first : first + n])

    def finish_pass(self) -> dict[str, float]:
        """Adds the pass's mean of log Σ exp E[log p(topic|document) p(word|topic)] to the trace."""
        if not self._lengths.any():
            return {}
        sums = self._lengths + self._alpha[: self._n_topics].sum(dtype=np.float64)
        total = np.sum(self._doc_terms - self._lengths * digamma(sums))
        mean = float(total / self._lengths.sum())
        self._trace = np.vstack([self._trace, [len(self._trace) + 1, mean]])
        return {"log_likelihood": mean}

    def infer(self, batch: Batch) -> np.ndarray:
        """The E-step. Returns the documents' expected topic counts."""
        self._weigh_words(batch)
        shape = (len(batch.rows), len(self._alpha))
        self._thetas, expected = aligned_zeros(shape), aligned_zeros(shape)
        self._ratios, terms = np.empty_like(batch.counts), np.zeros(len(batch.rows))
        longest = int(np.diff(batch.offsets).max())
        numbers = np.arange(max(longest, shape[1]), dtype=np.int32)

        def infer(rows: slice) -> None:
            indices = np.empty((2, shape[1]), np.int32)
            scratch = aligned_zeros((5 + longest // 2, shape[1]))
            kernel.infer_documents(
                batch.offsets[rows.start : rows.stop + 1], batch.columns, batch.counts,
                self._betas, self._alpha, MAX_PASSES, TOLERANCE, numbers, indices, scratch,
                self._ratios, self._thetas[rows], expected[rows], terms[rows],
            )  # fmt: skip

        self._map(infer, batch.offsets, 8)
        expected = expected[:, : self._n_topics]
        self._doc_counts[batch.rows], self._doc_terms[batch.rows] = expected, terms
        return expected

    def step(self, batch: Batch, rate: float, copies: float) -> None:
        """`infer`, then moves λ by `rate` toward its optimum for a corpus of `copies` batches."""
        expected = self.infer(batch)
        self.n_steps += 1
        self._start_weight *= 1 - rate
        self._scale *= 1 - rate
        if self._scale < 1e-6:
            self._table *= self._scale
            self._table[self._table < 1e-20] = 0  # on its way to slow, subnormal numbers
            self._scale = 1.0
        self._totals *= 1 - rate
        self._totals += rate * copies * expected.sum(axis=0, dtype=np.float64)

        def add(words: slice) -> None:
            kernel.add_expected_counts(
                batch.words[words], batch.word_offsets[words.start :], batch.places, batch.offsets,
                self._ratios, self._thetas, self._betas[words],
                rate * copies / self._scale, self._table,
            )  # fmt: skip

        self._map(add, batch.word_offsets + 2 * np.arange(len(batch.word_offsets)), 2)

    def _batch(self, rows: np.ndarray) -> Batch:
        starts, offsets = self._offsets[rows], np.zeros(len(rows) + 1, np.int64)
        size = np.cumsum(self._offsets[rows + 1] - starts, out=offsets[1:])[-1]
        columns, counts = np.empty(size, np.int32), np.empty(size, np.float32)
        kernel.take_rows(starts, self._columns, self._counts, offsets, columns, counts)
        room = min(size, len(self._table)) + 2
        words, word_offsets = np.empty(room, np.int32), np.zeros(room, np.int64)
        places, slot_of = np.empty((size, 2), np.int32), np.full(len(self._table), -1, np.int32)
        n = kernel.group_by_word(offsets, columns, slot_of, words, word_offsets, places)
        return Batch(rows, offsets, columns, counts, words[:n], word_offsets[: n + 1], places)

    def _weigh_words(self, batch: Batch) -> None:
        n_words, width = len(batch.words), len(self._alpha)
        if len(self._betas) <= n_words:
            self._betas = aligned_zeros((n_words * 5 // 4 + 1, width))
        factors = np.zeros(width, np.float32)
        totals = self._totals + len(self._table) * self._beta
        factors[: self._n_topics] = np.exp(-np.maximum(digamma(totals), -20))

        def weigh(words: slice) -> None:
            kernel.weigh_words(
                batch.words[words],
                self._table,
                self._scale,
                self._beta,
                factors,
                self._betas[words],
            )

        self._map(weigh, np.arange(n_words + 1), 5)

    def _map(self, task: Callable[[slice], None], offsets: np.ndarray, cost: int) -> None:
        """Runs `task` on ranges of rows, where a unit of `offsets` costs `cost` rows of topics."""
        cells = cost * (len(self._alpha) + 16)
        share = int(offsets[-1]) // self._workers.n_threads + 1
        size = min(max(share, _MIN_CELLS // cells), _MAX_CELLS // cells + 1)
        self._workers.map(task, [slice(*bounds) for bounds in split_rows(offsets, size)])


def _lean_toward_documents(
    table: np.ndarray, counts: sparse.csr_matrix, lengths: np.ndarray, rng: np.random.Generator
) -> None:
    """Gives a tenth of each topic to one document. From noise alone, more topics end up empty.

    Each is the document that most improves how well some chosen one resembles each of a sample.
    """
    n_topics = table.shape[1]
    n_sampled = min(16 * n_topics, _MAX_SAMPLE)
    rows = rng.choice(len(lengths), max(n_sampled, n_topics), p=lengths / lengths.sum())
    sample, repeats = np.unique(rows[:n_sampled], return_counts=True)
    roots = (sparse.diags(1 / lengths[sample]) @ counts[sample]).sqrt().astype(np.float32)
    gains = (roots @ roots.T).toarray() * repeats.astype(np.float32)
    for topic in range(min(n_topics, n_sampled // 4, len(sample))):
        best = gains.sum(axis=1).argmax()
        rows[topic], gains = sample[best], np.maximum(gains - gains[best], 0)
    for topic, row in enumerate(rows[:n_topics].tolist()):
        entries = slice(*counts.indptr[row : row + 2])
        weight = 0.1 * len(table) / lengths[row]
        table[:, topic][counts.indices[entries]] += weight * counts.data[entries]
