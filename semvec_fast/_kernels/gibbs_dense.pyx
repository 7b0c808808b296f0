"""The sampler for few topics: p(k) ∝ (n(d,k) + α(k)) (n(w,k) + β) / (n(k) + Vβ), for every k.

One draw is a long chain of dependent instructions, so a batch of tokens of different words is taken
out of the counts, drawn side by side, and put back. Tokens are weighed with a topic in each lane,
and their topics are then searched for with a token in each lane.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from semvec_fast._kernels.gibbs cimport Cell, Sampler, draw_uniforms
from semvec_fast._kernels.integers cimport viblend, vimin, vipartners
from semvec_fast._kernels.simd cimport (
    LANES, inlined, lowest_bit, prefetch, vbits, vf, vfrom_bits, vfrom_int, vgather_masked, vi,
    viload, viload16, visplat, vistore, vless, vless_bits, vload, vmax, vsplat, vstore, vzero,
)

cdef enum:
    BATCH = 16
    GROUP_BITS = 2
    GROUP = 1 << GROUP_BITS  # tokens that share the loads of the topics' terms

MAX_BATCH, SCRATCH_ROWS = BATCH, 2 + BATCH


cdef struct Shape:
    # Constants, for which the loops are compiled anew
    Py_ssize_t width
    Py_ssize_t doc_bytes  # of a document's count: 2 or 4


cdef struct Token:
    uint8_t* doc
    int32_t* word


cdef class DenseSampler(Sampler):
    cdef uint8_t[:, ::1] doc_counts
    cdef int32_t[:, ::1] word_counts
    cdef Py_ssize_t doc_bytes
    cdef int32_t[BATCH] first_sums  # where each token of a batch has its running sums

    def __init__(self, grid, n_topics, doc_counts, word_counts):
        """`doc_counts` holds uint16, which is faster, or int32."""
        super().__init__(grid, n_topics)
        self.doc_counts, self.word_counts = doc_counts.view("u1"), word_counts
        self.doc_bytes = doc_counts.itemsize
        for j in range(BATCH):
            self.first_sums[j] = j // GROUP * GROUP * word_counts.shape[1] + j % GROUP * LANES

    cdef void count_cell(self, Cell* cell) noexcept nogil:
        cdef Shape shape = Shape(self.width, self.doc_bytes)
        cdef Py_ssize_t i
        cdef Token first = self.first_rows(cell)
        for i in range(cell.size):
            add(token_at(cell, first, i, shape), cell.topics[i], 1, shape)

    cdef void sample_cell(self, Cell* cell) noexcept nogil:
        """Short rows get code of their own, with every loop unrolled."""
        cdef Py_ssize_t n_full = max(0, cell.size // BATCH - 1) if self.batch == BATCH else 0
        cdef Py_ssize_t first = n_full * BATCH, n
        self.weigh_topics(cell)
        if self.doc_bytes == 4:
            sample_full_batches(self, cell, n_full, Shape(self.width, 4))
        elif self.width == LANES:
            sample_full_batches(self, cell, n_full, Shape(LANES, 2))
        elif self.width == 2 * LANES:
            sample_full_batches(self, cell, n_full, Shape(2 * LANES, 2))
        elif self.width == 3 * LANES:
            sample_full_batches(self, cell, n_full, Shape(3 * LANES, 2))
        elif self.width == 4 * LANES:
            sample_full_batches(self, cell, n_full, Shape(4 * LANES, 2))
        else:
            sample_full_batches(self, cell, n_full, Shape(self.width, 2))
        while first < cell.size:
            n = min(self.batch, cell.size - first)
            if self.batch == 1:  # a serial grid
                cell.totals[cell.topics[first]] -= 1
                self.weigh_topics(cell)
            sample_batch(self, cell, Shape(self.width, self.doc_bytes), first, n, False)
            if self.batch == 1:
                cell.totals[cell.topics[first]] += 1
            first += n

    cdef void finish_blocks(
        self, Py_ssize_t doc_block, Py_ssize_t word_block, int32_t* totals
    ) noexcept nogil:
        cdef Py_ssize_t row, k, width = self.width, n = self.words_per_block
        cdef const int32_t* counts
        for row in range(word_block * n, (word_block + 1) * n):
            counts = &self.word_counts[row, 0]
            for k in range(width):
                totals[k] += counts[k]

    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil:
        if of_word:
            return list_counts(<uint8_t*>&self.word_counts[row, 0], 4, self.width, topics, counts)
        return list_counts(&self.doc_counts[row, 0], self.doc_bytes, self.width, topics, counts)

    cdef inline Token first_rows(self, Cell* cell) noexcept nogil:
        return Token(&self.doc_counts[0, 0], &self.word_counts[cell.first_word, 0])

    cdef inline void weigh_topics(self, Cell* cell) noexcept nogil:
        """The scratch starts with a vector of 1 / (n(k) + Vβ), a vector of α(k) times that, ..."""
        cdef Py_ssize_t k, v
        cdef vf inverse
        for v in range(self.width // LANES):
            k = v * LANES
            inverse = vsplat(1) / (vfrom_int(viload(cell.totals + k)) + vsplat(self.beta_sum))
            vstore(cell.scratch + 2 * k, inverse)
            vstore(cell.scratch + 2 * k + LANES, inverse * vload(&self.alpha[k]))


cdef inline inlined sample_full_batches(
    DenseSampler self, Cell* shared, Py_ssize_t n, Shape shape
) noexcept nogil:
    cdef Cell cell = shared[0]  # a local copy stays in registers
    cdef Py_ssize_t batch
    for batch in range(n):
        sample_batch(self, &cell, shape, batch * BATCH, BATCH, True)
    shared.random = cell.random


cdef inline inlined sample_batch(
    DenseSampler self, Cell* cell, Shape shape, Py_ssize_t first, Py_ssize_t n, bint fetch
) noexcept nogil:
    """Draws `n` tokens, and with `fetch` asks for the next batch's rows meanwhile."""
    cdef Py_ssize_t group, i, j, width = shape.width
    cdef float* running = cell.scratch + 2 * width
    cdef Token rows = self.first_rows(cell)
    cdef Token[BATCH] tokens
    cdef vf[BATCH] sums
    cdef float[BATCH] targets
    cdef int32_t[BATCH] topics
    draw_uniforms(&cell.random, targets, BATCH)
    for j in range(BATCH):
        i = first + min(j, n - 1)  # a short batch is filled up with copies
        tokens[j] = token_at(cell, rows, i, shape)
        if j < n:
            add(tokens[j], cell.topics[i], -1, shape)
    for group in range(BATCH // GROUP):
        j = group * GROUP
        for i in range(first + BATCH + j, first + BATCH + j + GROUP * fetch):
            fetch_row(token_at(cell, rows, i, shape).doc, width * shape.doc_bytes)
            if width <= 32 or cell.words[i] != cell.words[i - BATCH]:
                fetch_row(<uint8_t*>token_at(cell, rows, i, shape).word, width * 4)
        weigh_group(&tokens[j], self.beta, shape, cell.scratch, running + j * width, &sums[j])
    for group in range(BATCH // LANES):
        j = group * LANES
        choose_lanes(&sums[j], &targets[j], &topics[j])
    search_lanes(self, running, width, targets, topics)
    for j in range(n):
        cell.topics[first + j] = topics[j]
        add(tokens[j], <uint32_t>topics[j], 1, shape)


cdef inline inlined weigh_group(
    const Token* tokens, float beta, Shape shape, const float* terms, float* running, vf* totals
) noexcept nogil:
    """Each lane keeps a running sum of its topics' weights. The tokens' vectors take turns."""
    cdef Py_ssize_t v, j, k
    cdef vf[GROUP] sums
    cdef vf inverse, prior, in_doc
    for j in range(GROUP):
        sums[j] = vzero()
    for v in range(shape.width // LANES):
        k = v * LANES
        inverse, prior = vload(terms + 2 * k), vload(terms + 2 * k + LANES)
        for j in range(GROUP):
            in_doc = vfrom_int(load_counts(tokens[j].doc, k, shape.doc_bytes)) * inverse + prior
            sums[j] += in_doc * (vfrom_int(viload(tokens[j].word + k)) + vsplat(beta))
            vstore(running + k * GROUP + j * LANES, sums[j])
    for j in range(GROUP):
        totals[j] = sums[j]


cdef inline inlined choose_lanes(const vf* sums, float* targets, int32_t* lanes) noexcept nogil:
    """For LANES tokens, turns a number in [1, 2) into a lane and a distance into its weight."""
    cdef vf[16] before
    cdef vf target, passed = vzero()
    cdef vi is_passed, n_passed = visplat(0)
    cdef Py_ssize_t i
    for i in range(LANES):
        before[i] = sums[i]
    swap_corners(before, 1)  # these four transpose
    swap_corners(before, 2)
    swap_corners(before, 4)
    swap_corners(before, 8)
    for i in range(1, LANES):
        before[i] += before[i - 1]
    target = (vload(targets) - vsplat(1)) * before[LANES - 1]
    for i in range(LANES - 1):
        is_passed = vless(before[i], target)
        n_passed -= is_passed
        passed = vmax(passed, vfrom_bits(is_passed & vbits(before[i])))
    vistore(lanes, n_passed)
    vstore(targets, target - passed)


cdef inline inlined swap_corners(vf* rows, int bit) noexcept nogil:
    """Exchanges one bit of the row's number with that bit of the lane's."""
    cdef int i
    cdef vi upper, lower, corners
    for i in range(LANES if bit < LANES else 0):
        if not i & bit:
            upper, lower = vbits(rows[i]), vbits(rows[i + bit])
            corners = vipartners(viblend(lower, upper, bit), bit)
            rows[i] = vfrom_bits(viblend(upper, corners, bit))
            rows[i + bit] = vfrom_bits(viblend(corners, lower, bit))


cdef inline inlined search_lanes(
    DenseSampler self, const float* running, Py_ssize_t width, const float* targets, int32_t* lanes
) noexcept nogil:
    """Turns each token's lane into its topic, by a binary search of that lane's running sums."""
    cdef int32_t[BATCH] places
    cdef Py_ssize_t j, part, step, n_left = width // LANES
    cdef vf middle
    cdef vi passed, topics
    for part in range(BATCH // LANES):
        j = part * LANES
        vistore(places + j, viload(self.first_sums + j) + viload(lanes + j))
    while n_left > 1:
        step = n_left // 2 * GROUP * LANES
        n_left -= n_left // 2
        for part in range(BATCH // LANES):
            j = part * LANES
            middle = vgather_masked(running + step - GROUP * LANES, places + j, -1)
            passed = vless(middle, vload(targets + j)) & visplat(step)
            vistore(places + j, viload(places + j) + passed)
    for part in range(BATCH // LANES):
        j = part * LANES
        passed = viload(places + j) - viload(self.first_sums + j) - viload(lanes + j)
        topics = viload(lanes + j) + (passed >> GROUP_BITS)
        vistore(lanes + j, vimin(topics, visplat(self.n_topics - 1)))  # rounding can lead past it


cdef inline Token token_at(Cell* cell, Token first, Py_ssize_t i, Shape shape) noexcept nogil:
    first.doc += cell.docs[i] * shape.width * shape.doc_bytes
    first.word += cell.words[i] * shape.width
    return first


cdef inline void add(Token token, Py_ssize_t topic, int change, Shape shape) noexcept nogil:
    token.word[topic] += change
    if shape.doc_bytes == 2:
        (<uint16_t*>token.doc)[topic] += change
    else:
        (<int32_t*>token.doc)[topic] += change


cdef inline vi load_counts(const uint8_t* row, Py_ssize_t k, Py_ssize_t n_bytes) noexcept nogil:
    return viload16(<uint16_t*>row + k) if n_bytes == 2 else viload(<int32_t*>row + k)


cdef inline inlined fetch_row(const uint8_t* row, Py_ssize_t n_bytes) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((n_bytes + 63) >> 6):
        prefetch(row + 64 * line)
    prefetch(row + n_bytes - 1)


cdef inline Py_ssize_t list_counts(
    const uint8_t* row, Py_ssize_t n_bytes, Py_ssize_t width, int32_t* topics, int32_t* counts
) noexcept nogil:
    """Writes those that are not zero, and gives their number."""
    cdef int32_t[64] part
    cdef Py_ssize_t first, v, n = 0
    cdef uint64_t bits
    cdef vi some
    for first in range(0, width, 64):
        bits = 0
        for v in range(min(64, width - first) // LANES):
            some = load_counts(row, first + v * LANES, n_bytes)
            vistore(part + v * LANES, some)
            bits |= <uint64_t>vless_bits(vzero(), vfrom_int(some)) << v * LANES
        while bits:
            topics[n], counts[n] = first + lowest_bit(bits), part[lowest_bit(bits)]
            bits &= bits - 1
            n += 1
    return n
