"""The state of a collapsed Gibbs sampler over a corpus, or over one shard of it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros
from semvec_fast._core.checks import INT32_MAX, check_memory
from semvec_fast._core.matrices import build_csr
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.primitives import LANES
from semvec_fast._kernels.spans import from_token_lists
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.id_arrays import number_words
from semvec_fast.topics.gibbs_counts import DenseCounts, SparseCounts, longest_sparse_document
from semvec_fast.topics.gibbs_grid import BYTES_PER_TOKEN, TokenGrid
from semvec_fast.topics.priors import CountHistogram

ONE_THREAD = Workers(1)
_TOKENS_PER_PART = 1 << 21
_WORK_PER_THREAD = 1 << 21  # tokens × topics; less is done before a thread has woken
_WORK_PER_CALL = 1 << 28  # for each thread; Ctrl-C is answered between calls


class GibbsChain:
    """A topic for each token of `corpus` that is one of `words`, and the counts that follow.

    `topics` gives their start, in the order of the text, or is a function of (corpus, grid, seed)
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
        word_map = number_words(list(words))[0].find(from_token_lists([corpus.words]))
        n_tokens = int(corpus.word_counts @ (word_map >= 0))
        if use_sparse is None:
            use_sparse = _sparse_is_faster(corpus, n_tokens, n_topics)
        _check_size(len(corpus), len(words), n_tokens, n_topics, use_sparse)
        self.n_topics, self.n_words, self.n_sweeps = n_topics, len(words), n_sweeps
        self._arguments = corpus, words, n_topics, seed
        self._seed, self._use_sparse, self._serial = seed, use_sparse, serial
        self._outside: sparse.csr_matrix | None = None

        grid = self._grid = TokenGrid(corpus, word_map, len(words), use_sparse, serial, workers)
        self.doc_lengths = grid.lengths
        self.length_counts = np.unique(grid.lengths, return_counts=True)
        self._counts = (SparseCounts if use_sparse else DenseCounts)(grid, n_topics)
        if topics is None:
            topics = np.random.default_rng(seed).integers(n_topics, size=n_tokens, dtype=np.uint16)
        elif callable(topics):
            topics = topics(corpus, grid, seed)
        elif len(topics) != n_tokens or topics.max(initial=0) >= n_topics:
            raise ValueError(f"expected one of {n_topics:,} topics for each of {n_tokens:,} tokens")
        topics = np.require(topics, None, ["C", "W"])
        grid.copy_topics(topics, self._counts.doc_rows, workers, into_grid=True)
        width = self._counts.width
        self._work = 1 + n_tokens * (width + 32)
        self._alpha, self._totals = aligned_zeros((width,)), np.zeros(width, np.int32)
        self._new_totals = aligned_zeros((grid.n_blocks, width + 16), np.int32)
        self._progress = aligned_zeros((grid.n_blocks + 1, 16), np.int64)
        self._scratches: list[np.ndarray] = []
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
        return _stack(self._read(False, build_csr, workers))

    def word_counts(self, workers: Workers = ONE_THREAD) -> sparse.csr_matrix:
        """Words × topics, for this chain's own tokens."""
        counts = _stack(self._read(True, build_csr, workers))
        return counts if self._outside is None else counts - self._outside

    def histograms(self, workers: Workers = ONE_THREAD) -> tuple[CountHistogram, CountHistogram]:
        """Of `doc_counts` and of `word_counts`: all that the likelihood and the priors need."""

        def tally(of_words: bool) -> CountHistogram:
            parts = self._read(of_words, lambda _, *rest: CountHistogram.of_entries(*rest), workers)
            return CountHistogram.join(parts)

        if self._outside is None:
            return tally(False), tally(True)
        return tally(False), CountHistogram.of(self.word_counts(workers))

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
        n_runs, n_threads = 2 * n - 1, min(self._n_threads(workers), n)
        runs_per_thread, group = 1 + _WORK_PER_CALL * n // self._work, 1
        if n_threads > 1 and not self._use_sparse:  # dense rows are costly to pass between cores
            group = max(1, min(4, n // (2 * n_threads), runs_per_thread))
        runs_per_call = n_threads * (runs_per_thread // group * group)
        while len(self._scratches) < n_threads:
            self._scratches.append(aligned_zeros((self._counts.scratch_size,)))
        self._alpha[: self.n_topics] = alpha
        sampler.set_priors(self._alpha, beta, beta * self.n_words)
        self._progress[:] = self._new_totals[:] = 0

        def visit(stop: int, scratch: np.ndarray) -> None:
            state = self._progress, stop, group, self._totals, self._new_totals, scratch
            sampler.visit(*state, sample, self._seed, self.n_sweeps)

        for first in range(0, n_runs, runs_per_call):
            self._progress[n, 0] = first
            stop = min(first + runs_per_call, n_runs)
            workers.map(partial(visit, stop), self._scratches[:n_threads])
        if isinstance(self._counts, DenseCounts):
            self._counts.join_parts()
        self._new_totals[:, :width].sum(axis=0, out=self._totals)

    def _n_threads(self, workers: Workers) -> int:
        return min(workers.n_threads, self._work // _WORK_PER_THREAD or 1)

    def _read(self, of_words: bool, make: Callable[..., Any], workers: Workers) -> list[Any]:
        """`make(offsets, topics, counts, n_topics)` for consecutive parts of a table, as CSR."""
        rows, sizes = self._counts.doc_rows, self.doc_lengths
        if of_words:
            rows, sizes = self._grid.word_rows, self._grid.word_counts
            if self._outside is not None:
                sizes = sizes + np.diff(self._outside.indptr)
        n_parts = max(self._n_threads(workers), len(self._grid.topics) // _TOKENS_PER_PART)

        def read(number: int) -> Any:
            part = slice(len(rows) * number // n_parts, len(rows) * (number + 1) // n_parts)
            offsets = np.zeros(len(rows[part]) + 1, np.int64)
            topics, counts = np.empty(
                (2, np.minimum(sizes[part], self.n_topics).sum() + 1), np.int32
            )
            self._counts.sampler.read_rows(of_words, rows[part], offsets, topics, counts)
            return make(offsets, topics[: offsets[-1]], counts[: offsets[-1]], self.n_topics)

        return workers.map(read, range(n_parts))


def _stack(blocks: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    matrix = sparse.vstack(blocks, format="csr")
    matrix.sort_indices()
    return matrix


def _sparse_is_faster(corpus: Corpus, n_tokens: int, n_topics: int) -> bool:
    lengths = np.diff(corpus.offsets)
    if n_tokens == 0 or lengths.max() > longest_sparse_document(n_topics):
        return False
    # A token's list of topics grows about as the root of its document's length.
    roots = np.sqrt(lengths * (n_tokens / corpus.n_tokens))
    return n_topics > 22 * LANES + 2 * np.average(roots, weights=lengths)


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
