"""What both Gibbs samplers share: the grid of tokens and the order in which threads visit it.

Documents and words are each cut into P blocks. At step s, document block i samples its tokens of
word block (i + s) mod P, so no two cells of a step touch the same document or word. A cell waits
only for the two cells that last held its blocks, and has its own random stream, so the result does
not depend on the threads. The topic totals n(k), which all cells need, are renewed once a sweep.

So that a block's documents stay in the cache, a thread takes a run of its steps: one step of the
last block, two of the block before, and so on; and then, in the same order, each block's rest.
It may take a `group` of runs together, and then does all of their cells of one word block in a row.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from semvec_fast._kernels.rng cimport stream
from semvec_fast._kernels.simd cimport fetch_add, load_acquire, yield_thread


cdef class Sampler:
    def __init__(self, grid, n_topics):
        self.docs, self.words, self.topics = grid.docs, grid.words, grid.topics
        self.cell_starts, self.n_blocks = grid.cell_starts, grid.n_blocks
        self.words_per_block = grid.words_per_block
        self.n_topics, self.batch = n_topics, grid.batch

    def set_priors(self, const float[::1] alpha, float beta, float beta_sum):
        """`alpha` is padded with zeros to the width of a row."""
        self.alpha, self.width, self.beta, self.beta_sum = alpha, len(alpha), beta, beta_sum

    def visit(
        self, int64_t[:, ::1] progress, int64_t stop, int64_t group, int32_t[::1] totals,
        int32_t[:, ::1] new_totals, float[::1] scratch, bint sample, uint64_t seed, uint64_t sweep,
    ):
        """Samples, or only counts, the runs before number `stop` that no other thread takes.

        Row i of `progress` has the steps that document block i has finished; its last row has the
        number of the next run. The rows of `new_totals` come to add up to the new n(k).
        """
        cdef Py_ssize_t n = self.n_blocks, first, place, run, step, block, word_block, index, start
        cdef Cell cell
        cell.totals, cell.scratch = &totals[0], &scratch[0]
        with nogil:
            while True:
                first = fetch_add(&progress[n, 0], group)
                if first >= stop:
                    break
                for place in range((n + group) * group):
                    run = first + place % group
                    step, block = place // group + place % group - group, (2 * n - 1 - run) % n
                    if run >= stop or not max(0, run + 1 - n) <= step < min(run + 1, n):
                        continue
                    while (
                        load_acquire(&progress[block, 0]) < step
                        or load_acquire(&progress[(block + 1) % n, 0]) < step
                    ):
                        yield_thread()
                    word_block = (block + step) % n
                    index = block * n + word_block
                    start = self.cell_starts[index]
                    cell.size = self.cell_starts[index + 1] - start
                    if cell.size:
                        cell.docs, cell.words = &self.docs[start], &self.words[start]
                        cell.topics = &self.topics[start]
                        cell.first_word = word_block * self.words_per_block
                        cell.random = stream(seed, sweep * n * n + index)
                        if sample:
                            self.sample_cell(&cell)
                        else:
                            self.count_cell(&cell)
                    if step == n - 1:
                        self.finish_blocks(block, word_block, &new_totals[block, 0])
                    fetch_add(&progress[block, 0], 1)

    def read_rows(
        self, bint of_words, const uint32_t[::1] rows, int64_t[::1] offsets, int32_t[::1] topics,
        int32_t[::1] counts,
    ):
        """Writes the non-zero counts as CSR. `topics` and `counts` need one spare place."""
        cdef Py_ssize_t i, used = 0
        with nogil:
            for i in range(rows.shape[0]):
                used += self.read_row(of_words, rows[i], &topics[used], &counts[used])
                offsets[i + 1] = used

    cdef void count_cell(self, Cell* cell) noexcept nogil:
        pass

    cdef void sample_cell(self, Cell* cell) noexcept nogil:
        pass

    cdef void finish_blocks(
        self, Py_ssize_t doc_block, Py_ssize_t word_block, int32_t* totals
    ) noexcept nogil:
        """Called after their last cell. Adds the word block's counts to `totals`."""

    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil:
        return 0


def measure(
    const int32_t[::1] ids, const int64_t[::1] offsets, const int32_t[::1] rows,
    int64_t[::1] row_counts, int64_t[::1] lengths,
):
    """Counts the tokens of each word row and of each document. Row -1, at index 0, is left out."""
    cdef Py_ssize_t doc, i, length
    with nogil:
        for doc in range(lengths.shape[0]):
            length = 0
            for i in range(offsets[doc], offsets[doc + 1]):
                row_counts[rows[ids[i]] + 1] += 1
                length += rows[ids[i]] >= 0
            lengths[doc] = length


def arrange(
    grid, const int32_t[::1] ids, const int64_t[::1] offsets, const uint32_t[::1] doc_rows,
    const int64_t[::1] row_starts, uint16_t[::1] text_topics, bint into_grid,
):
    """Copies a document block's tokens into the grid, sorted by word, or their topics back out.

    Each cell is cut into `stripes` stretches, which then take turns.
    """
    cdef const int32_t[::1] rows = grid.rows_by_id
    cdef uint32_t[::1] docs = grid.docs
    cdef uint16_t[::1] words = grid.words, topics = grid.topics
    cdef int64_t[::1] cursors = row_starts.copy()
    cdef uint32_t stripes = grid.stripes, per_block = grid.words_per_block, word, rank, stretch
    cdef Py_ssize_t doc, i, row, place, start, n = 0
    with nogil:
        for doc in range(doc_rows.shape[0]):
            for i in range(offsets[doc], offsets[doc + 1]):
                row = rows[ids[i]]
                if row < 0:
                    continue
                place, word = cursors[row], <uint32_t>row % per_block
                cursors[row] += 1
                start = row_starts[row - word]
                rank = place - start
                stretch = <uint32_t>(row_starts[row - word + per_block] - start) // stripes
                if rank < stretch * stripes:
                    place = start + rank % stretch * stripes + rank // stretch
                if into_grid:
                    docs[place], words[place], topics[place] = doc_rows[doc], word, text_topics[n]
                else:
                    text_topics[n] = topics[place]
                n += 1


def tally(const int32_t[::1] topics, const int32_t[::1] counts, int64_t[:, ::1] histogram):
    """Adds to histogram[count, topic]. The last row takes all larger counts."""
    cdef Py_ssize_t i, last = histogram.shape[0] - 1
    with nogil:
        for i in range(topics.shape[0]):
            histogram[min(counts[i], last), topics[i]] += 1
