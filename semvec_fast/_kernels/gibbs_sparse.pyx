"""The sampler for many topics. It goes word by word and looks only at a document's own topics.

With f(k) = (n(w,k) + β) / (n(k) + Vβ), a draw has p(k) ∝ n(d,k) f(k) + α(k) f(k). The first term is
summed over the document's list of topics. The second is kept as a running total, and is rarely hit.

An entry of a document's list is count << shift | topic, in order of topic. A header, which has the
list's length for a count, and the filling of the last vector have the topic K, where f is 0.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from semvec_fast._kernels.gibbs cimport Cell, Sampler, vgather_masked, viequal, vlast
from semvec_fast._kernels.rng cimport next_uniform
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, prefetch, vf, vfrom_int, vi, viload, visplat, vistore, vless, vless_bits,
    vload, vprefix_sum, vsplat, vstore, vzero,
)

cdef enum:
    LOOK_AHEAD = 4


cdef struct Word:
    # The word in hand, spread out over all topics
    int32_t* counts
    int32_t* seen  # every topic that has had a count, some more than once
    Py_ssize_t n_seen
    int32_t* totals
    const float* alpha
    float* inverse  # 1 / (n(k) + Vβ)
    float* f
    float beta, beta_sum
    double inverse_mass  # Σ α(k) / (n(k) + Vβ)
    double mass  # Σ α(k) f(k)


cdef class SparseSampler(Sampler):
    cdef int32_t[::1] lists
    cdef int32_t[::1] word_sizes
    cdef int32_t[:, ::1] word_entries
    cdef const int64_t[::1] word_starts, first_docs
    cdef const uint32_t[::1] doc_rows
    cdef int shift
    cdef int32_t mask

    def __init__(self, grid, n_topics, doc_rows, lists, word_starts, word_sizes, word_entries):
        """A document's row is where its list starts, in vectors. Words have (topic, count) pairs."""
        super().__init__(grid, n_topics)
        self.first_docs, self.doc_rows = grid.first_docs, doc_rows
        self.lists, self.shift = lists, n_topics.bit_length()
        self.mask = (1 << self.shift) - 1
        self.word_starts, self.word_sizes, self.word_entries = word_starts, word_sizes, word_entries

    cdef void count_cell(self, Cell* cell) noexcept nogil:
        cdef Word word = self.blank_word(cell)
        cdef Py_ssize_t i = 0
        cdef uint32_t row
        while i < cell.size:
            row = cell.words[i]
            self.open_word(&word, row)
            while i < cell.size and cell.words[i] == row:
                prefetch(self.list_of(cell.docs[min(i + 2 * LOOK_AHEAD, cell.size - 1)]))
                self.insert(self.list_of(cell.docs[i]), cell.topics[i])
                add(&word, cell.topics[i], self.width)
                i += 1
            self.close_word(&word, row)

    cdef void sample_cell(self, Cell* shared) noexcept nogil:
        cdef Cell cell = shared[0]  # a local copy stays in registers
        cdef Word word = self.blank_word(&cell)
        cdef float* running = cell.scratch + 5 * self.width
        cdef Py_ssize_t i = 0, topic
        cdef uint32_t row
        while i < cell.size:
            row = cell.words[i]
            self.open_word(&word, row)
            while i < cell.size and cell.words[i] == row:
                if i + 2 * LOOK_AHEAD < cell.size:
                    prefetch(self.list_of(cell.docs[i + 2 * LOOK_AHEAD]))
                    self.fetch_list(self.list_of(cell.docs[i + LOOK_AHEAD]))
                topic = cell.topics[i]
                change(&word, topic, -1)
                topic = self.draw(
                    &word, self.list_of(cell.docs[i]), topic, next_uniform(&cell.random), running
                )
                cell.topics[i] = topic
                add(&word, topic, self.width)
                i += 1
            self.close_word(&word, row)

    cdef inline Py_ssize_t draw(
        self, Word* word, int32_t* entries, int32_t old, float uniform, float* running
    ) noexcept nogil:
        """Moves a token of the document from topic `old` to the topic that it returns."""
        cdef int shift = self.shift
        cdef int32_t mask = self.mask
        cdef Py_ssize_t v, n_vectors = (entries[0] >> shift) // LANES + 1
        cdef vf sums = vzero()
        cdef vi packed
        for v in range(n_vectors):
            packed = viload(entries + v * LANES)
            packed += viequal(packed & visplat(mask), visplat(old)) & visplat(~mask)
            sums += vfrom_int(packed >> shift) * vgather_masked(word.f, entries + v * LANES, mask)
            vistore(entries + v * LANES, packed)
            vstore(running + v * LANES, sums)
        cdef vf prefix = vprefix_sum(sums)
        cdef vf target = (vlast(prefix) + vsplat(word.mass)) * vsplat(uniform)
        cdef Py_ssize_t place = find(running, n_vectors, sums, prefix, target)
        cdef Py_ssize_t topic
        if place >= 0 and entries[place] & mask != self.n_topics:
            entries[place] += 1 << shift
            return entries[place] & mask
        topic = self.draw_from_prior(
            word.f, (target - vlast(prefix)) / vsplat(word.mass), running
        )
        self.insert(entries, topic)
        return topic

    cdef inline Py_ssize_t draw_from_prior(
        self, const float* f, vf uniform, float* running
    ) noexcept nogil:
        cdef Py_ssize_t v, n_vectors = self.width // LANES
        cdef vf sums = vzero()
        for v in range(n_vectors):
            sums += vload(&self.alpha[v * LANES]) * vload(f + v * LANES)
            vstore(running + v * LANES, sums)
        cdef vf prefix = vprefix_sum(sums)
        v = find(running, n_vectors, sums, prefix, vlast(prefix) * uniform)
        return v if 0 <= v < self.n_topics else self.n_topics - 1

    cdef inline int32_t* list_of(self, uint32_t doc) noexcept nogil:
        return &self.lists[<Py_ssize_t>doc * LANES]

    cdef inline void fetch_list(self, const int32_t* entries) noexcept nogil:
        cdef int32_t line, size = entries[0] >> self.shift
        for line in range(1, 5):
            prefetch(entries + min(16 * line, size))

    cdef inline void insert(self, int32_t* entries, int32_t topic) noexcept nogil:
        cdef int32_t mask = self.mask, one = mask + 1
        cdef Py_ssize_t i, place = 1, size = entries[0] >> self.shift
        cdef int32_t n_lower = 0
        cdef bint has_gap = False
        for i in range(1, size + 1):
            n_lower += entries[i] & mask < topic
            has_gap |= entries[i] < one
        place += n_lower
        if place <= size and entries[place] & mask == topic:
            entries[place] += one
            return
        if has_gap:  # a list has room for no more topics than its document has tokens
            self.close_gaps(entries)
            size = entries[0] >> self.shift
        i = size
        while i > 0 and entries[i] & mask > topic:
            entries[i + 1] = entries[i]
            i -= 1
        entries[i + 1] = one + topic
        entries[0] += one

    cdef inline void close_gaps(self, int32_t* entries) noexcept nogil:
        cdef Py_ssize_t i, n = 1, size = entries[0] >> self.shift
        cdef int32_t entry, mask = self.mask
        for i in range(1, size + 1):
            entry = entries[i]
            entries[n] = entry
            n += entry > mask
        for i in range(n, size + 1):
            entries[i] = self.n_topics
        entries[0] = (n - 1) << self.shift | self.n_topics

    cdef void finish_block(self, Py_ssize_t block) noexcept nogil:
        """Leaves the lists as counting afresh would, so that the tokens' topics are all the state."""
        cdef Py_ssize_t doc
        for doc in range(self.first_docs[block], self.first_docs[block + 1]):
            self.close_gaps(self.list_of(self.doc_rows[doc]))

    cdef inline Word blank_word(self, Cell* cell) noexcept nogil:
        cdef Word word
        cdef Py_ssize_t k, width = self.width
        word.f, word.inverse = cell.scratch, cell.scratch + width
        word.counts, word.seen = <int32_t*>word.f + 2 * width, <int32_t*>word.f + 3 * width
        word.totals, word.alpha = cell.totals, &self.alpha[0]
        word.beta, word.beta_sum, word.inverse_mass = self.beta, self.beta_sum, 0
        memset(word.f, 0, 3 * width * sizeof(float))
        for k in range(self.n_topics):
            word.inverse[k] = <float>1 / (word.totals[k] + word.beta_sum)
            word.f[k] = word.beta * word.inverse[k]
            word.inverse_mass += <double>word.alpha[k] * word.inverse[k]
        return word

    cdef inline void open_word(self, Word* word, uint32_t row) noexcept nogil:
        cdef const int32_t* pairs = &self.word_entries[self.word_starts[row], 0]
        cdef Py_ssize_t i, k
        cdef double mass = 0
        cdef float share
        word.n_seen = self.word_sizes[row]
        for i in range(word.n_seen):
            k = word.seen[i] = pairs[2 * i]
            word.counts[k] = pairs[2 * i + 1]
            share = pairs[2 * i + 1] * word.inverse[k]
            word.f[k] = (pairs[2 * i + 1] + word.beta) * word.inverse[k]
            mass += word.alpha[k] * share
        word.mass = mass + word.beta * word.inverse_mass

    cdef inline void close_word(self, Word* word, uint32_t row) noexcept nogil:
        """A word's list has one spare place."""
        cdef int32_t* pairs = &self.word_entries[self.word_starts[row], 0]
        cdef Py_ssize_t i, k, n = 0
        for i in range(word.n_seen):
            k = word.seen[i]
            pairs[2 * n], pairs[2 * n + 1] = k, word.counts[k]
            n += word.counts[k] != 0
            word.counts[k] = 0
            word.f[k] = word.beta * word.inverse[k]
        self.word_sizes[row] = n

    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil:
        cdef const int32_t* entries
        cdef Py_ssize_t i
        if of_word:
            entries = &self.word_entries[self.word_starts[row], 0]
            for i in range(self.word_sizes[row]):
                topics[i], counts[i] = entries[2 * i], entries[2 * i + 1]
            return self.word_sizes[row]
        entries = self.list_of(row)
        for i in range(entries[0] >> self.shift):
            topics[i], counts[i] = entries[i + 1] & self.mask, entries[i + 1] >> self.shift
        return entries[0] >> self.shift


cdef inline void change(Word* word, Py_ssize_t k, int step) noexcept nogil:
    word.counts[k] += step
    word.totals[k] += step
    cdef float inverse = <float>1 / (word.totals[k] + word.beta_sum)
    cdef float f = (word.counts[k] + word.beta) * inverse
    word.inverse_mass += word.alpha[k] * (inverse - word.inverse[k])
    word.mass += word.alpha[k] * (f - word.f[k])
    word.inverse[k], word.f[k] = inverse, f


cdef inline void add(Word* word, Py_ssize_t k, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t topic
    word.seen[word.n_seen] = k
    word.n_seen += word.counts[k] == 0
    change(word, k, 1)
    if word.n_seen == 2 * width:
        for topic in range(width):
            word.seen[topic] = topic
        word.n_seen = width


cdef inline Py_ssize_t find(
    const float* running, Py_ssize_t n_vectors, vf sums, vf prefix, vf target
) noexcept nogil:
    """Where the lanes' running sums, laid end to end, reach the target; -1 if they do not."""
    cdef Py_ssize_t v, lane = count_bits(vless_bits(prefix, target))
    cdef vf limits = target - (prefix - sums)
    cdef vi below = visplat(0)
    cdef int32_t[16] vectors
    if lane == LANES:
        return -1
    for v in range(n_vectors - 1):
        below -= vless(vload(running + v * LANES), limits)
    vistore(vectors, below)
    return vectors[lane] * LANES + lane
