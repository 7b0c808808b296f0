"""The sampler for many topics. It goes word by word and looks only at a document's own topics.

With f(k) = (n(w,k) + β) / (n(k) + Vβ), a draw has p(k) ∝ n(d,k) f(k) + α(k) f(k). The first term is
summed over the document's list of topics. The second is kept as a running total, and is rarely hit.
Several words advance side by side, so that their draws overlap in the processor.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from semvec_fast._kernels.gibbs cimport Cell, Sampler, draw_uniforms
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, inlined, prefetch, vf, vfirst, vfrom_int, vgather_masked, vi, viequal,
    viload, visplat, vistore, vlast, vless, vless_bits, vload, vprefix_sum, vsplat, vstore, vsum,
    vzero,
)
from semvec_fast._kernels.topic_lists cimport Packing, close_gaps, insert, length, packing_for

cdef enum:
    BATCH = 4
    CHUNK = 8  # vectors of topics that a draw from the prior passes over at once

MAX_BATCH, CHUNK_WIDTH = BATCH, CHUNK * LANES
SCRATCH_ROWS = 2 + 6 * BATCH


cdef struct Topics:
    float* inverse  # 1 / (n(k) + Vβ)
    float* prior  # α(k) times that
    float beta
    double mass  # Σ α(k) f(k) for a word with no tokens
    Py_ssize_t width


cdef struct Word:
    # A word's counts, spread out over all topics, and its token that is being drawn
    int32_t* counts
    float* f
    int32_t* seen  # every topic that has had a count, some more than once
    Py_ssize_t n_seen
    double mass  # Σ α(k) f(k)
    uint32_t row
    Py_ssize_t token, stop
    int32_t* entries  # the list of the token's document
    float* running  # lane-wise running sums over that list
    Py_ssize_t n_vectors
    Py_ssize_t place  # the entry that was drawn, or 0 for the prior
    float rest  # for the prior: how far into its mass the target lies


cdef class SparseSampler(Sampler):
    cdef int32_t[::1] lists, word_sizes
    cdef int32_t[:, ::1] word_entries
    cdef const int64_t[::1] word_starts, first_docs
    cdef const uint32_t[::1] doc_rows
    cdef Packing packing

    def __init__(self, grid, n_topics, doc_rows, lists, word_starts, word_sizes, word_entries):
        """A document's row is its list's start, in vectors. A word has (topic, count) pairs."""
        super().__init__(grid, n_topics)
        self.first_docs, self.doc_rows, self.lists = grid.first_docs, doc_rows, lists
        self.word_starts, self.word_sizes, self.word_entries = word_starts, word_sizes, word_entries
        self.packing = packing_for(n_topics)

    cdef void count_cell(self, Cell* cell) noexcept nogil:
        cdef Topics topics
        cdef Word word
        cdef Py_ssize_t i
        memset(&word, 0, sizeof(Word))
        self.start_cell(cell, &topics, &word, 1)
        for i in range(cell.size):
            if cell.first_word + cell.words[i] != word.row:
                self.close_word(&topics, &word)
                self.open_word(&topics, &word, cell.first_word + cell.words[i])
            prefetch(self.list_of(cell.docs[min(i + 8, cell.size - 1)]))
            insert(self.list_of(cell.docs[i]), cell.topics[i], self.packing)
            add(&topics, &word, cell.topics[i])
        self.close_word(&topics, &word)

    cdef void sample_cell(self, Cell* shared) noexcept nogil:
        cdef Cell cell = shared[0]  # local copies stay in registers
        cdef Topics topics
        cdef Word[BATCH] words
        cdef Py_ssize_t j, rounds, _round, n = self.start_cell(&cell, &topics, words, self.batch)
        while n:
            rounds = cell.size
            for j in range(n):
                rounds = min(rounds, words[j].stop - words[j].token)
            for _round in range(rounds):
                if n == BATCH:
                    sample_batch(self, &cell, &topics, words, BATCH)
                else:
                    sample_batch(self, &cell, &topics, words, n)
            for j in range(n - 1, -1, -1):
                if words[j].token == words[j].stop:
                    self.close_word(&topics, &words[j])
                    n -= 1
                    words[j] = words[n]

    cdef void finish_blocks(
        self, Py_ssize_t doc_block, Py_ssize_t word_block, int32_t* totals
    ) noexcept nogil:
        """Leaves the lists as counting afresh would, so that tokens' topics are all the state."""
        cdef Py_ssize_t doc, row, i, n = self.words_per_block
        cdef const int32_t* pairs
        for doc in range(self.first_docs[doc_block], self.first_docs[doc_block + 1]):
            close_gaps(self.list_of(self.doc_rows[doc]), self.packing)
        for row in range(word_block * n, (word_block + 1) * n):
            pairs = self.pairs_of(row)
            for i in range(self.word_sizes[row]):
                totals[pairs[2 * i]] += pairs[2 * i + 1]

    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil:
        cdef const int32_t* entries
        cdef Py_ssize_t i
        if of_word:
            entries = self.pairs_of(row)
            for i in range(self.word_sizes[row]):
                topics[i], counts[i] = entries[2 * i], entries[2 * i + 1]
            return self.word_sizes[row]
        entries = self.list_of(row)
        for i in range(length(entries, self.packing)):
            topics[i] = entries[i + 1] & self.packing.mask
            counts[i] = entries[i + 1] >> self.packing.shift
        return length(entries, self.packing)

    cdef inline Py_ssize_t start_cell(
        self, Cell* cell, Topics* topics, Word* words, Py_ssize_t batch
    ) noexcept nogil:
        """Cuts the cell, between words, into at most `batch` stretches, and gives their number."""
        cdef Py_ssize_t j, width = self.width, n = 0, stop = 0
        cdef Word* word
        topics.beta, topics.width = self.beta, width
        topics.inverse, topics.prior = cell.scratch, cell.scratch + width
        while stop < cell.size:
            word = &words[n]
            # f, counts, and two rows each for seen and running; 16 keeps words off one cache set
            word.f = cell.scratch + (2 + 6 * n) * (width + 16)
            word.counts, word.seen = <int32_t*>word.f + width, <int32_t*>word.f + 2 * width
            word.running = word.f + 4 * width
            memset(word.counts, 0, width * sizeof(int32_t))
            word.token = stop
            stop += (cell.size - stop + batch - n - 1) // (batch - n)
            while stop < cell.size and cell.words[stop] == cell.words[stop - 1]:
                stop += 1
            word.stop = stop
            n += 1
        self.weigh_topics(cell.totals, topics, words, n)
        for j in range(n):
            self.open_word(topics, &words[j], cell.first_word + cell.words[words[j].token])
        return n

    cdef inline void weigh_topics(
        self, const int32_t* totals, Topics* topics, Word* words, Py_ssize_t n
    ) noexcept nogil:
        """Brings all that depends on n(k) up to date."""
        cdef Py_ssize_t j, k, v
        cdef vf inverse, alpha, weights, sums = vzero()
        for v in range(self.width // LANES):
            k = v * LANES
            alpha = vload(&self.alpha[k])
            inverse = vfrom_int(vless(vzero(), alpha)) / -(  # 0 beyond the last topic
                vfrom_int(viload(totals + k)) + vsplat(self.beta_sum)
            )
            vstore(topics.inverse + k, inverse)
            vstore(topics.prior + k, alpha * inverse)
            sums += alpha * inverse
        topics.mass = topics.beta * vsum(sums)
        for j in range(n):
            sums = vzero()
            for v in range(self.width // LANES):
                k = v * LANES
                weights = vfrom_int(viload(words[j].counts + k)) + vsplat(topics.beta)
                vstore(words[j].f + k, weights * vload(topics.inverse + k))
                sums += weights * vload(topics.prior + k)
            words[j].mass = vsum(sums)

    cdef inline Py_ssize_t draw_from_prior(self, Word* word) noexcept nogil:
        cdef Py_ssize_t v, k = 0
        cdef float mass, rest = word.rest
        cdef vf sums
        while True:
            sums = vzero()
            for v in range(CHUNK):
                sums += vload(&self.alpha[k + v * LANES]) * vload(word.f + k + v * LANES)
                vstore(word.running + v * LANES, sums)
            mass = vsum(sums)
            if rest < mass or k + CHUNK * LANES == self.width:
                break
            rest -= mass
            k += CHUNK * LANES
        end_sums(word.running, CHUNK)
        v = find(word.running, CHUNK, sums, vprefix_sum(sums), vsplat(rest))
        return min(k + v, self.n_topics - 1)

    cdef inline int32_t* list_of(self, uint32_t doc) noexcept nogil:
        return &self.lists[<Py_ssize_t>doc * LANES]

    cdef inline int32_t* pairs_of(self, Py_ssize_t row) noexcept nogil:
        return &self.word_entries[0, 0] + 2 * self.word_starts[row]

    cdef inline void open_word(self, Topics* topics, Word* word, uint32_t row) noexcept nogil:
        cdef const int32_t* pairs = self.pairs_of(row)
        cdef Py_ssize_t i, k, n = self.word_sizes[row]
        cdef double mass = topics.mass
        cdef int32_t count
        cdef Topics t = topics[0]
        cdef Word w = word[0]
        prefetch(self.pairs_of(row + 1))
        prefetch(self.pairs_of(row + 1) + 16)
        prefetch(self.pairs_of(row + 2))
        for i in range(n):
            k, count = pairs[2 * i], pairs[2 * i + 1]
            w.seen[i], w.counts[k] = k, count
            w.f[k] = (count + t.beta) * t.inverse[k]
            mass += count * t.prior[k]
        word.row, word.n_seen, word.mass = row, n, mass

    cdef inline void close_word(self, Topics* topics, Word* word) noexcept nogil:
        """A word's list has one spare place."""
        cdef int32_t* pairs = self.pairs_of(word.row)
        cdef Py_ssize_t i, k, n = 0
        cdef int32_t count
        cdef Topics t = topics[0]
        cdef Word w = word[0]
        for i in range(w.n_seen):
            k = w.seen[i]
            count, w.counts[k], w.f[k] = w.counts[k], 0, t.beta * t.inverse[k]
            pairs[2 * n], pairs[2 * n + 1] = k, count
            n += count != 0
        self.word_sizes[w.row] = n


cdef inline inlined sample_batch(
    SparseSampler self, Cell* cell, Topics* topics, Word* words, Py_ssize_t n
) noexcept nogil:
    """Draws the next token of each of `n` words."""
    cdef Packing packing = self.packing
    cdef Word* word
    cdef Py_ssize_t j, topic
    cdef bint all_from_lists = True
    cdef float[BATCH] uniforms
    draw_uniforms(&cell.random, uniforms, n + 1)
    for j in range(n):
        take_token(self, cell, topics, &words[j])
    if n == 1 and self.batch == 1:  # a serial grid
        cell.totals[cell.topics[words[0].token]] -= 1
        self.weigh_topics(cell.totals, topics, words, 1)
    for j in range(n):
        weigh_list(&words[j], cell.topics[words[j].token], packing)
    for j in range(n):
        draw_from_list(&words[j], uniforms[j] - <float>1, packing)
    for j in range(n):
        word = &words[j]
        if word.place:
            word.entries[word.place] += packing.mask + 1
            put_token(cell, topics, word, word.entries[word.place] & packing.mask)
        else:
            all_from_lists = False
    for j in range(0 if all_from_lists else n):  # last, because they move entries
        word = &words[j]
        if not word.place:
            topic = self.draw_from_prior(word)
            insert(word.entries, topic, packing)
            put_token(cell, topics, word, topic)
    if n == 1 and self.batch == 1:
        cell.totals[cell.topics[words[0].token - 1]] += 1


cdef inline inlined take_token(
    SparseSampler self, Cell* cell, Topics* topics, Word* word
) noexcept nogil:
    cdef Py_ssize_t i = word.token
    cdef const int32_t* coming
    if cell.first_word + cell.words[i] != word.row:
        self.close_word(topics, word)
        self.open_word(topics, word, cell.first_word + cell.words[i])
    if i + 4 < cell.size:
        prefetch(self.list_of(cell.docs[i + 4]))
        coming = self.list_of(cell.docs[i + 2])
        prefetch(coming + length(coming, self.packing))
        prefetch(coming + (length(coming, self.packing) >> 1))
    word.entries = self.list_of(cell.docs[i])
    word.n_vectors = <size_t>length(word.entries, self.packing) // LANES + 1
    change(topics, word, cell.topics[i], -1)


cdef inline void change(Topics* topics, Word* word, Py_ssize_t k, int step) noexcept nogil:
    cdef int32_t count = word.counts[k] + step
    word.mass += step * <double>topics.prior[k]
    word.f[k] = (count + topics.beta) * topics.inverse[k]
    word.counts[k] = count


cdef inline void add(Topics* topics, Word* word, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t topic
    word.seen[word.n_seen] = k
    word.n_seen += word.counts[k] == 0
    change(topics, word, k, 1)
    if word.n_seen == 2 * topics.width:  # full
        for topic in range(topics.width):
            word.seen[topic] = topic
        word.n_seen = topics.width


cdef inline inlined put_token(Cell* cell, Topics* topics, Word* word, Py_ssize_t k) noexcept nogil:
    cell.topics[word.token] = k
    word.token += 1
    add(topics, word, k)


cdef inline inlined weigh_list(Word* word, int32_t old, Packing packing) noexcept nogil:
    """Takes the token out of its document's list, and sums n(d,k) f(k) over the list."""
    cdef int32_t* entries = word.entries
    cdef const float* f = word.f
    cdef float* running = word.running
    cdef Py_ssize_t v, n_vectors = word.n_vectors
    cdef vf weights, sums = vzero()
    cdef vi packed
    for v in range(n_vectors):
        weights = vgather_masked(f, entries + v * LANES, packing.mask)
        packed = viload(entries + v * LANES)
        packed += viequal(packed & visplat(packing.mask), visplat(old)) & visplat(~packing.mask)
        vistore(entries + v * LANES, packed)
        sums += vfrom_int(packed >> packing.shift) * weights
        vstore(running + v * LANES, sums)
    end_sums(running, n_vectors)


cdef inline inlined draw_from_list(Word* word, float uniform, Packing packing) noexcept nogil:
    cdef vf sums = vload(word.running + (word.n_vectors - 1) * LANES)
    cdef vf prefix = vprefix_sum(sums)
    cdef vf target = (vlast(prefix) + vsplat(word.mass)) * vsplat(uniform)
    cdef Py_ssize_t place = find(word.running, word.n_vectors, sums, prefix, target)
    word.place = place if place <= length(word.entries, packing) else 0
    word.rest = vfirst(target - vlast(prefix))


cdef inline void end_sums(float* running, Py_ssize_t n_vectors) noexcept nogil:
    """Lets `find` take four vectors at a time, so that its loop is easy to predict."""
    cdef Py_ssize_t v
    for v in range(3):
        vstore(running + (n_vectors + v) * LANES, vsplat(INFINITY))


cdef inline Py_ssize_t find(
    const float* running, Py_ssize_t n_vectors, vf sums, vf prefix, vf target
) noexcept nogil:
    """Where the lanes' running sums, laid end to end, reach the target; or beyond their end."""
    cdef Py_ssize_t j, v = 0, lane = count_bits(vless_bits(prefix, target))
    cdef vf limits = target - (prefix - sums)
    cdef vi below = visplat(0)
    cdef int32_t[17] vectors
    while v < n_vectors:
        for j in range(4):
            below -= vless(vload(running + (v + j) * LANES), limits)
        v += 4
    vistore(vectors, below)
    vectors[LANES] = n_vectors
    return vectors[lane] * LANES + lane
