"""A corpus's tokens, sorted into the cells that the Gibbs samplers visit."""

import numpy as np

from semvec_fast._core.arrays import running_total
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import gibbs, gibbs_dense, gibbs_sparse
from semvec_fast.text.corpus import Corpus

BYTES_PER_TOKEN = 8
_MORE_BLOCKS_FROM = 2 ** np.array([14, 16, 18, 20, 23, 26])  # tokens; twice as many from each
_MAX_WORDS_PER_BLOCK = 1 << 16


class TokenGrid:
    """Each token's document row, word and topic, by document block and then by word.

    The layout depends on the corpus alone. `word_map` takes the corpus's ids to the model's words,
    or to -1. A `serial` grid has one cell and no batches, so that every draw sees exact counts.

    For the dense sampler, a block may start inside a long document. `continued` lists such blocks,
    each of which counts its part in a row of its own, after the documents' rows.
    """

    def __init__(
        self,
        corpus: Corpus,
        word_map: np.ndarray,
        n_words: int,
        is_sparse: bool,
        serial: bool,
        workers: Workers,
    ) -> None:
        self._ids, self._offsets, self.word_map = corpus.ids, corpus.offsets, word_map
        self.word_counts = np.zeros(n_words, np.int64)
        self.word_counts[word_map[word_map >= 0]] = corpus.word_counts[word_map >= 0]
        n_tokens = int(self.word_counts.sum())
        n = 1 if serial else 2 ** int((n_tokens >= _MORE_BLOCKS_FROM).sum())
        n = self.n_blocks = max(n, -(-n_words // _MAX_WORDS_PER_BLOCK))
        largest_batch = (gibbs_sparse if is_sparse else gibbs_dense).MAX_BATCH
        self.batch = 1 if serial else max(1, min(largest_batch, n_tokens // 256))
        self.stripes = 1 if is_sparse else self.batch
        self._deal_words()
        self._cut_text(may_split=not is_sparse)

        self.lengths = np.zeros(len(corpus), np.int64)
        parts = workers.map(lambda block: self._measure(block)[0], range(n))
        for first, lengths in zip(self.first_docs, parts, strict=False):
            self.lengths[first : first + len(lengths)] += lengths
        self._block_starts = running_total(np.array([lengths.sum() for lengths in parts]))
        self.cell_starts = np.full(n * n + 1, n_tokens, np.int64)
        self.docs = np.empty(n_tokens, np.uint32)
        self.words, self.topics = np.empty((2, n_tokens), np.uint16)

    def copy_topics(
        self, topics: np.ndarray, doc_rows: np.ndarray, workers: Workers, *, into_grid: bool
    ) -> None:
        """Fills the grid, given the tokens' topics in the order of the text; or reads them back."""
        n = self.n_blocks

        def copy(block: int) -> None:
            first, last = self._block_starts[block : block + 2]
            lengths, sizes = self._measure(block)
            starts = first + running_total(sizes)
            self.cell_starts[block * n : (block + 1) * n] = starts[: -1 : self.words_per_block]
            rows = doc_rows[self.first_docs[block] :][: len(lengths)].copy()
            if block in self.continued:
                rows[0] = len(self.lengths) + block
            text = self._ids, self._offsets_in(block)
            gibbs.arrange(self, *text, rows, starts, topics[first:last], into_grid)

        workers.map(copy, range(n))

    def _deal_words(self) -> None:
        """To the blocks, by frequency, back and forth."""
        n = self.n_blocks
        self.words_per_block = -(-len(self.word_counts) // n)
        self.n_word_rows = n * self.words_per_block
        turn, seat = np.divmod(np.argsort(np.argsort(-self.word_counts, kind="stable")), n)
        blocks = np.where(turn % 2, n - 1 - seat, seat)
        self.word_rows = (blocks * self.words_per_block + turn).astype(np.uint32)
        self.rows_by_id = np.concatenate([self.word_rows, [-1]]).astype(np.int32)[self.word_map]

    def _cut_text(self, may_split: bool) -> None:
        """Into equal blocks; a cut moves to the start of its document, unless that is far."""
        offsets, n = self._offsets, self.n_blocks
        cuts = np.arange(n + 1) * offsets[-1] // n
        self.first_docs = offsets.searchsorted(cuts, "right") - 1
        self.first_docs[0] = 0
        splits = may_split & (cuts - offsets[self.first_docs] > offsets[-1] // (8 * n))
        self._cuts = np.where(splits, cuts, offsets[self.first_docs])
        self.continued = np.flatnonzero(splits).tolist()

    def _offsets_in(self, block: int) -> np.ndarray:
        offsets = self._offsets[self.first_docs[block] : self.first_docs[block + 1] + 2]
        return offsets.clip(*self._cuts[block : block + 2])

    def _measure(self, block: int) -> tuple[np.ndarray, np.ndarray]:
        """The block's tokens in each of its documents, and in each word row."""
        offsets = self._offsets_in(block)
        lengths, sizes = np.empty(len(offsets) - 1, np.int64), np.zeros(self.n_word_rows + 1, int)
        gibbs.measure(self._ids, offsets, self.rows_by_id, sizes, lengths)
        return lengths, sizes[1:]
