"""A corpus's tokens, sorted into the cells that the Gibbs samplers visit."""

import numpy as np

from semvec_fast._core.threads import Workers
from semvec_fast._kernels import gibbs, gibbs_dense, gibbs_sparse
from semvec_fast.text.corpus import Corpus

BYTES_PER_TOKEN = 10


class TokenGrid:
    """Each token's document row, word row and topic, by document block and then by word block.

    The layout depends on the corpus alone. `word_map` takes the corpus's ids to the model's words,
    or to -1. A `serial` grid has one cell and no batches, so that every draw sees exact counts.
    """

    def __init__(
        self, corpus: Corpus, word_map: np.ndarray, n_words: int, by_word: bool, serial: bool
    ) -> None:
        self._ids, self._offsets = corpus.ids, corpus.offsets
        self.lengths, self.word_counts = self._measure(slice(0, len(corpus)), word_map, n_words)
        self.doc_starts = running_total(self.lengths)
        n_tokens = int(self.doc_starts[-1])
        # Two blocks from 16,384 tokens, and twice as many for every eight times that
        n = self.n_blocks = 1 if serial else 2 ** min(6, ((n_tokens >> 14).bit_length() + 2) // 3)
        largest_batch = (gibbs_sparse if by_word else gibbs_dense).MAX_BATCH
        self.batch = 1 if serial else max(1, min(largest_batch, n_tokens // 256))
        self.stripes = 1 if by_word else self.batch
        self.first_docs = self.doc_starts.searchsorted(np.arange(n + 1) * n_tokens // n)
        self.first_docs[-1] = len(corpus)

        # Words are dealt to the blocks by frequency, back and forth.
        rows_per_block = -(-n_words // n)
        turn, seat = np.divmod(np.argsort(np.argsort(-self.word_counts, kind="stable")), n)
        blocks = np.where(turn % 2, n - 1 - seat, seat)
        self.word_rows = (blocks * rows_per_block + turn).astype(np.uint32)
        self.n_word_rows = n * rows_per_block
        self.rows_by_id = self.word_rows[word_map]
        self._keys_per_block = rows_per_block if by_word else 1
        keys = self.word_rows if by_word else blocks
        self.keys = np.where(word_map < 0, -1, keys[word_map].astype(np.int32))

        self.cell_starts = np.full(n * n + 1, n_tokens, np.int64)
        self.docs, self.words = np.empty((2, n_tokens), np.uint32)
        self.topics = np.empty(n_tokens, np.uint16)

    def documents(self, block: int) -> slice:
        return slice(self.first_docs[block], self.first_docs[block + 1])

    def copy_topics(
        self, topics: np.ndarray, doc_rows: np.ndarray, workers: Workers, *, into_grid: bool
    ) -> None:
        """Fills the grid, given the tokens' topics in the order of the text; or reads them back."""
        n = self.n_blocks

        def copy(block: int) -> None:
            docs = self.documents(block)
            first, last = self.doc_starts[[docs.start, docs.stop]]
            _, sizes = self._measure(docs, self.keys, n * self._keys_per_block)
            starts = first + running_total(sizes)
            self.cell_starts[block * n : (block + 1) * n] = starts[: -1 : self._keys_per_block]
            text = self._ids, self._offsets[docs.start :]
            gibbs.arrange(self, *text, doc_rows[docs], starts, topics[first:last], into_grid)

        workers.map(copy, range(n))

    def _measure(self, docs: slice, keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
        lengths, key_counts = np.zeros(docs.stop - docs.start, np.int64), np.zeros(n_keys, np.int64)
        gibbs.measure(self._ids, self._offsets[docs.start :], keys, key_counts, lengths)
        return lengths, key_counts


def running_total(sizes: np.ndarray) -> np.ndarray:
    """Offsets: 0, then the sums of the first 1, 2, ... sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
