"""The two ways of holding a chain's counts, each with its sampler."""

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros, padded_width, running_total
from semvec_fast._kernels import gibbs_dense, gibbs_sparse
from semvec_fast._kernels.primitives import LANES
from semvec_fast.topics.gibbs_grid import TokenGrid


class DenseCounts:
    """A row of all topics for each document and for each word."""

    def __init__(self, grid: TokenGrid, n_topics: int) -> None:
        self.width = padded_width(n_topics)
        self.scratch_size = gibbs_dense.SCRATCH_ROWS * self.width
        self.doc_rows = np.arange(len(grid.lengths), dtype=np.uint32)
        self._word_rows = grid.word_rows
        dtype = np.uint16 if grid.lengths.max(initial=0) < 1 << 16 else np.int32
        self._docs = aligned_zeros((len(self.doc_rows) + grid.n_blocks, self.width), dtype)
        self._words = aligned_zeros((grid.n_word_rows, self.width), np.int32)
        self.sampler = gibbs_dense.DenseSampler(grid, n_topics, self._docs, self._words)
        self._later_parts = len(self.doc_rows) + np.array(grid.continued, np.intp)
        self._split_docs = grid.first_docs[grid.continued]
        self._before = self._docs[self._split_docs]

    def join_parts(self) -> None:
        """Each part of a split document has seen only its own changes since the last call."""
        if len(self._split_docs):
            np.add.at(self._docs, self._split_docs, self._docs[self._later_parts] - self._before)
            self._docs[self._later_parts] = self._before = self._docs[self._split_docs]

    def set_word_counts(self, counts: sparse.csr_matrix) -> None:
        self._words[self._word_rows, : counts.shape[1]] = counts.toarray()


class SparseCounts:
    """A list of the topics in use for each document and for each word."""

    def __init__(self, grid: TokenGrid, n_topics: int) -> None:
        self.width = (n_topics // gibbs_sparse.CHUNK_WIDTH + 1) * gibbs_sparse.CHUNK_WIDTH
        self.scratch_size = gibbs_sparse.SCRATCH_ROWS * (self.width + 16)
        self._grid, self._n_topics = grid, n_topics
        starts = running_total(np.minimum(grid.lengths, n_topics) // LANES + 1)
        self.doc_rows = starts[:-1].astype(np.uint32)
        self._lists = aligned_zeros((starts[-1] * LANES,), np.int32)
        self._lists[:] = n_topics
        self._make_word_lists(grid.word_counts)

    def set_word_counts(self, counts: sparse.csr_matrix) -> None:
        starts, sizes, entries = self._make_word_lists(counts.sum(axis=1, dtype=np.int64).A1)
        rows, n_entries = self._grid.word_rows, np.diff(counts.indptr)
        sizes[rows] = n_entries
        places = np.repeat(starts[rows] - counts.indptr[:-1], n_entries) + np.arange(counts.nnz)
        entries[places, 0], entries[places, 1] = counts.indices, counts.data

    def _make_word_lists(self, word_totals: np.ndarray) -> tuple[np.ndarray, ...]:
        room = np.zeros(self._grid.n_word_rows + 1, np.int64)
        room[self._grid.word_rows] = np.minimum(word_totals, self._n_topics) + 1
        starts = running_total(room)
        lists = starts, np.zeros(len(room), np.int32), np.zeros((starts[-1], 2), np.int32)
        self.sampler = gibbs_sparse.SparseSampler(
            self._grid, self._n_topics, self.doc_rows, self._lists, *lists
        )
        return lists


def longest_sparse_document(n_topics: int) -> int:
    """A count shares 31 bits with its topic."""
    return 2 ** (31 - n_topics.bit_length()) - 1
