"""The state of a collapsed Gibbs sampler over a corpus, or over one shard of it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros
from semvec_fast._core.checks import INT32_MAX, check_memory
from semvec_fast._core.matrices import build_csr
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.primitives import LANES
from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.gibbs_counts import DenseCounts, SparseCounts, longest_sparse_document
from semvec_fast.topics.gibbs_grid import BYTES_PER_TOKEN, TokenGrid
from semvec_fast.topics.priors import CountHistogram

ONE_THREAD = Workers(1)
_TOKENS_PER_THREAD = 1 << 14
_WORK_PER_CALL = 1 << 28  # tokens × topics for each thread; Ctrl-C is answered between calls


class GibbsChain:
    """A topic for each token of `corpus` that is one of `words`, and the counts that follow.

    `topics` gives their start, in the order of the text, or is a function of (corpus, words, seed)
    that does; by default it is drawn from `seed`.

    For a shard, give each chain its own seed, and between sweeps pass it the other shards'
    `word_counts` through `set_outside_counts`. A pickled chain continues as the original would.
    """

    def __init__(
        self,
        corpus: Corpus,
        words: Sequence[str],
        n_topics: int,
        seed: int,
        *,
        topics: np.ndarray | Callable[..., np.ndarray] | None = None,
        n_sweeps: int = 0,
        use_sparse: bool | None = None,
        serial: bool = False,
        workers: Workers = ONE_THREAD,
    ) -> None:
        index = {word: number for number, word in enumerate(words)}
        word_map = np.array([index.get(word, -1) for word in corpus.words], np.int32)
        n_tokens = int(corpus.word_counts @ (word_map >= 0))
        if use_sparse is None:
            use_sparse = _sparse_is_faster(corpus, n_tokens, n_topics)
        _check_size(len(corpus), len(words), n_tokens, n_topics, use_sparse)
        self.n_topics, self.n_words, self.n_sweeps = n_topics, len(words), n_sweeps
        self._arguments = corpus, words, n_topics, seed
        self._seed, self._use_sparse, self._serial = seed, use_sparse, serial
        self._outside: sparse.csr_matrix | None = None

        grid = self._grid = TokenGrid(corpus, word_map, len(words), use_sparse, serial)
        self.doc_lengths = grid.lengths
        self.length_counts = np.unique(grid.lengths, return_counts=True)
        self._counts = (SparseCounts if use_sparse else DenseCounts)(grid, n_topics)
        if topics is None:
            topics = np.random.default_rng(seed).integers(n_topics, size=n_tokens, dtype=np.uint16)
        elif callable(topics):
            topics = topics(corpus, words, seed)
        elif len(topics) != n_tokens:
            raise ValueError(f"there are {len(topics):,} topics for {n_tokens:,} tokens")
        grid.copy_topics(
            np.require(topics, None, "W"), self._counts.doc_rows, workers, into_grid=True
        )
        self._totals = np.zeros(self._counts.width, np.int64)
        self._visit(np.ones(n_topics), 1.0, workers, sample=False)

    def sweep(self, alpha: np.ndarray, beta: float, workers: Workers = ONE_THREAD) -> None:
        """Draws each token's topic once."""
        self._visit(alpha, beta, workers, sample=True)
        self.n_sweeps += 1

    def token_topics(self, workers: Workers = ONE_THREAD) -> np.ndarray:
        """In the order of the text."""
        topics = np.empty_like(self._grid.topics)
        self._grid.copy_topics(topics, self._counts.doc_rows, workers, into_grid=False)
        return topics

    def doc_counts(self, workers: Workers = ONE_THREAD) -> sparse.csr_matrix:
        """Documents × topics."""
        return _stack(workers.map(self._doc_block, range(self._grid.n_blocks)))

    def word_counts(self, workers: Workers = ONE_THREAD) -> sparse.csr_matrix:
        """Words × topics, for this chain's own tokens."""
        return _stack(workers.map(self._word_block, range(self._grid.n_blocks)))

    def histograms(self, workers: Workers = ONE_THREAD) -> tuple[CountHistogram, CountHistogram]:
        """Of `doc_counts` and of `word_counts`: all that the likelihood and the priors need."""
        blocks = range(self._grid.n_blocks)
        parts = workers.map(
            lambda task: CountHistogram.of(task[0](task[1])),
            [(read, block) for read in (self._doc_block, self._word_block) for block in blocks],
        )
        return CountHistogram.join(parts[: len(blocks)]), CountHistogram.join(parts[len(blocks) :])

    def set_outside_counts(self, counts: sparse.csr_matrix) -> None:
        """Word × topic counts that draws see beside the chain's own. They replace earlier ones."""
        if counts.shape != (self.n_words, self.n_topics) or (counts.data < 0).any():
            raise ValueError(f"expected {self.n_words} × {self.n_topics} counts, none negative")
        outside = sparse.csr_matrix(counts, dtype=np.int64)
        combined = self.word_counts() + outside
        totals = combined.sum(axis=0).A1
        if totals.max() + len(self._grid.topics) > INT32_MAX:
            raise ValueError(f"a topic has {totals.max():,} tokens, too many; use more topics")
        self._counts.set_word_counts(combined)
        self._outside, self._totals[: self.n_topics] = outside, totals

    def __getstate__(self) -> tuple[Any, ...]:
        options = {
            "n_sweeps": self.n_sweeps,
            "use_sparse": self._use_sparse,
            "serial": self._serial,
        }
        return self._arguments, options | {"topics": self.token_topics()}, self._outside

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        arguments, options, outside = state
        GibbsChain.__init__(self, *arguments, **options)
        if outside is not None:
            self.set_outside_counts(outside)

    def _visit(self, alpha: np.ndarray, beta: float, workers: Workers, *, sample: bool) -> None:
        n, width, sampler = self._grid.n_blocks, self._counts.width, self._counts.sampler
        n_tokens = len(self._grid.topics)
        padded_alpha = aligned_zeros((width,))
        padded_alpha[: self.n_topics] = alpha
        sampler.set_priors(padded_alpha, beta, beta * self.n_words)
        totals, new_totals = self._totals.astype(np.int32), aligned_zeros((n, width + 16), np.int32)
        progress = aligned_zeros((n + 1, 16), np.int64)
        n_threads = min(workers.n_threads, n, 1 + n_tokens // _TOKENS_PER_THREAD)
        n_cells = n_threads * (1 + _WORK_PER_CALL * n * n // (1 + n_tokens * (width + 32)))

        def visit(stop: int) -> None:
            scratch = aligned_zeros((self._counts.scratch_size,))
            sampler.visit(
                progress, stop, totals, new_totals, scratch, sample, self._seed, self.n_sweeps
            )

        for first in range(0, n * n, n_cells):
            progress[n, 0] = first
            workers.map(visit, [min(first + n_cells, n * n)] * n_threads)
        self._totals = new_totals[:, :width].sum(axis=0)

    def _doc_block(self, block: int) -> sparse.csr_matrix:
        docs = self._grid.documents(block)
        return self._read(False, self._counts.doc_rows[docs], self.doc_lengths[docs])

    def _word_block(self, block: int) -> sparse.csr_matrix:
        n = self._grid.n_blocks
        words = slice(self.n_words * block // n, self.n_words * (block + 1) // n)
        rows, n_tokens = self._grid.word_rows[words], self._grid.word_counts[words]
        if self._outside is None:
            return self._read(True, rows, n_tokens)
        outside = self._outside[words]
        return self._read(True, rows, n_tokens + np.diff(outside.indptr)) - outside

    def _read(self, of_words: bool, rows: np.ndarray, max_sizes: np.ndarray) -> sparse.csr_matrix:
        offsets = np.zeros(len(rows) + 1, np.int64)
        topics, counts = np.empty((2, np.minimum(max_sizes, self.n_topics).sum() + 1), np.int32)
        self._counts.sampler.read_rows(of_words, rows, offsets, topics, counts)
        return build_csr(offsets, topics[: offsets[-1]], counts[: offsets[-1]], self.n_topics)


def _stack(blocks: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    matrix = sparse.vstack(blocks, format="csr")
    matrix.sort_indices()
    return matrix


def _sparse_is_faster(corpus: Corpus, n_tokens: int, n_topics: int) -> bool:
    if np.diff(corpus.offsets).max(initial=0) > longest_sparse_document(n_topics):
        return False
    return n_topics > 20 * LANES + 4 * math.sqrt(n_tokens / max(1, len(corpus)))


def _check_size(n_docs: int, n_words: int, n_tokens: int, n_topics: int, is_sparse: bool) -> None:
    if n_tokens > INT32_MAX:
        raise ValueError(
            f"one chain takes at most {INT32_MAX:,} tokens, not {n_tokens:,}; shard the corpus"
        )
    counts = 12 * n_tokens + 64 * n_docs if is_sparse else 4 * n_topics * (n_docs + n_words)
    check_memory(
        BYTES_PER_TOKEN * n_tokens + counts,
        f"sampling {n_topics:,} topics for {n_tokens:,} tokens in {n_docs:,} documents",
        "use fewer topics or documents",
    )
