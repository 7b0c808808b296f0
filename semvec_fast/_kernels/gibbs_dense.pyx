"""The sampler for few topics: p(k) ∝ (n(d,k) + α(k)) (n(w,k) + β) / (n(k) + Vβ), for every k.

One draw is a long chain of dependent instructions, so a batch of tokens from different documents
is taken out of the counts, drawn side by side, and put back.
"""

from libc.stdint cimport int32_t, uint16_t, uint32_t

from semvec_fast._kernels.gibbs cimport Cell, Sampler, draw_uniforms, inlined, vlast
from semvec_fast._kernels.simd cimport (
    LANES, prefetch, vf, vfrom_int, vi, viload, visplat, vless, vload, vprefix_sum, vsplat, vstore,
    vsum4, vzero,
)

cdef enum:
    BATCH = 16
    GROUP = 4  # tokens that share the loads of the topics' terms

MAX_BATCH, SCRATCH_ROWS = BATCH, 2 + BATCH


cdef struct Token:
    int32_t* doc
    int32_t* word


cdef class DenseSampler(Sampler):
    cdef int32_t[:, ::1] doc_counts, word_counts
    cdef const uint16_t[::1] topic_of_rank

    def __init__(self, grid, n_topics, doc_counts, word_counts, topic_of_rank):
        """A draw ranks the topics by lane, then by vector; `topic_of_rank` undoes that."""
        super().__init__(grid, n_topics)
        self.doc_counts, self.word_counts = doc_counts, word_counts
        self.topic_of_rank = topic_of_rank

    cdef void count_cell(self, Cell* cell) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(cell.size):
            self.doc_counts[cell.docs[i], cell.topics[i]] += 1
            self.word_counts[cell.words[i], cell.topics[i]] += 1

    cdef void sample_cell(self, Cell* cell) noexcept nogil:
        """Short rows get code of their own, with every loop unrolled."""
        if self.batch < BATCH:
            sample_batches(self, cell[0], self.width, self.batch)
        elif self.width == LANES:
            sample_batches(self, cell[0], LANES, BATCH)
        elif self.width == 2 * LANES:
            sample_batches(self, cell[0], 2 * LANES, BATCH)
        elif self.width == 3 * LANES:
            sample_batches(self, cell[0], 3 * LANES, BATCH)
        elif self.width == 4 * LANES:
            sample_batches(self, cell[0], 4 * LANES, BATCH)
        else:
            sample_batches(self, cell[0], self.width, BATCH)

    cdef void finish_blocks(
        self, Py_ssize_t doc_block, Py_ssize_t word_block, int32_t* totals
    ) noexcept nogil:
        cdef Py_ssize_t row, k, width = self.width, n = self.words_per_block
        cdef const int32_t* counts
        for row in range(word_block * n, (word_block + 1) * n):
            counts = &self.word_counts[row, 0]
            for k in range(width):
                totals[k] += counts[k]

    cdef inline void weigh_topics(self, const int32_t* totals, float* terms) noexcept nogil:
        """Writes a vector of 1 / (n(k) + Vβ), a vector of α(k) times that, and so on."""
        cdef Py_ssize_t v
        cdef vf inverse
        for v in range(self.width // LANES):
            inverse = vsplat(1) / (vfrom_int(viload(totals + v * LANES)) + vsplat(self.beta_sum))
            vstore(terms + 2 * v * LANES, inverse)
            vstore(terms + (2 * v + 1) * LANES, inverse * vload(&self.alpha[v * LANES]))

    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil:
        cdef const int32_t* source = (
            &self.word_counts[row, 0] if of_word else &self.doc_counts[row, 0]
        )
        cdef Py_ssize_t k, n = 0
        for k in range(self.n_topics):
            topics[n], counts[n] = k, source[k]
            n += source[k] != 0
        return n


cdef inline inlined sample_batches(
    DenseSampler self, Cell cell, Py_ssize_t width, Py_ssize_t batch
) noexcept nogil:
    cdef Py_ssize_t first = 0
    self.weigh_topics(cell.totals, cell.scratch)
    while first + 2 * batch <= cell.size:
        sample_batch(self, &cell, width, first, batch, batch == BATCH)
        first += batch
    while first < cell.size:
        sample_batch(self, &cell, width, first, min(batch, cell.size - first), False)
        first += batch


cdef inline inlined sample_batch(
    DenseSampler self, Cell* cell, Py_ssize_t width, Py_ssize_t first, Py_ssize_t n, bint fetch
) noexcept nogil:
    """Draws `n` tokens, and with `fetch` asks for the next batch's rows meanwhile."""
    cdef int32_t* doc_counts = &self.doc_counts[0, 0]
    cdef int32_t* word_counts = &self.word_counts[0, 0]
    cdef const uint16_t* topic_of_rank = &self.topic_of_rank[0]
    cdef Py_ssize_t group, j, k, n_groups = (n + GROUP - 1) // GROUP
    cdef float* running = cell.scratch + 2 * width
    cdef Token[BATCH] tokens
    cdef float[BATCH] uniforms, ranks
    cdef vf[BATCH] sums
    cdef vf prefix
    draw_uniforms(&cell.random, uniforms, n_groups * GROUP)
    for j in range(n_groups * GROUP):
        k = first + min(j, n - 1)  # the last group is filled up with copies
        tokens[j].doc = doc_counts + cell.docs[k] * width
        tokens[j].word = word_counts + cell.words[k] * width
        if j < n:
            add(tokens[j], cell.topics[k], -1)
    if n == 1 and self.batch == 1:  # a serial grid
        cell.totals[cell.topics[first]] -= 1
        self.weigh_topics(cell.totals, cell.scratch)
    for group in range(n_groups):
        j = group * GROUP
        for k in range(first + j + BATCH, first + j + BATCH + GROUP * fetch):
            fetch_row(word_counts + cell.words[k] * width, width)
            if width <= 4 * LANES or cell.docs[k] != cell.docs[k - BATCH]:
                fetch_row(doc_counts + cell.docs[k] * width, width)
        weigh_group(&tokens[j], self.beta, width, cell.scratch, running + j * width, &sums[j])
    for j in range(n_groups * GROUP):
        prefix = vprefix_sum(sums[j])
        # Each lane's limit: the target, less the lanes before it
        sums[j] += vlast(prefix) * vsplat(uniforms[j]) - vlast(prefix) - prefix
    for group in range(n_groups):
        j = group * GROUP
        rank_group(running + j * width, width, &sums[j], &ranks[j])
    for j in range(n):
        k = topic_of_rank[<int>ranks[j]]
        cell.topics[first + j] = k
        add(tokens[j], k, 1)
    if n == 1 and self.batch == 1:
        cell.totals[cell.topics[first]] += 1


cdef inline void add(Token token, Py_ssize_t topic, int change) noexcept nogil:
    token.doc[topic] += change
    token.word[topic] += change


cdef inline inlined fetch_row(const int32_t* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(0, width - 1, 16):
        prefetch(row + k)
    prefetch(row + width - 1)


cdef inline inlined weigh_group(
    const Token* tokens, float beta, Py_ssize_t width, const float* terms, float* running,
    vf* totals,
) noexcept nogil:
    """Each lane keeps a running sum of its topics' weights."""
    cdef Py_ssize_t v, j, k
    cdef vf[GROUP] sums
    cdef vf inverse, prior
    for j in range(GROUP):
        sums[j] = vzero()
    for v in range(width // LANES):
        k = v * LANES
        inverse, prior = vload(terms + 2 * k), vload(terms + 2 * k + LANES)
        for j in range(GROUP):
            sums[j] += (vfrom_int(viload(tokens[j].doc + k)) * inverse + prior) * (
                vfrom_int(viload(tokens[j].word + k)) + vsplat(beta)
            )
            vstore(running + k * GROUP + j * LANES, sums[j])
    for j in range(GROUP):
        totals[j] = sums[j]


cdef inline inlined rank_group(
    const float* running, Py_ssize_t width, const vf* limits, float* ranks
) noexcept nogil:
    """The rank that is drawn is the number of running sums under their lane's limit."""
    cdef Py_ssize_t v, j
    cdef vi[GROUP] below
    for j in range(GROUP):
        below[j] = visplat(0)
    for v in range(width // LANES):
        for j in range(GROUP):
            below[j] -= vless(vload(running + (v * GROUP + j) * LANES), limits[j])
    vsum4(
        ranks, vfrom_int(below[0]), vfrom_int(below[1]), vfrom_int(below[2]), vfrom_int(below[3])
    )
