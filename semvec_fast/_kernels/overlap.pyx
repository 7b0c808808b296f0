"""Lesk's overlaps between signatures and contexts, and choices among the scores."""

import numpy as np

from libc.math cimport exp, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from semvec_fast._kernels.simd cimport (
    LANES, prefetch, vf, vgather, vload, vlog, vsplat, vstore, vsum, vzero,
)


cdef inline Py_ssize_t n_vectors(Py_ssize_t n_values) noexcept nogil:
    return (n_values + LANES - 1) // LANES


cdef inline float gathered_dot(
    const float* table, const int32_t* words, const float* weights, Py_ssize_t n
) noexcept nogil:
    cdef vf sums = vzero()
    cdef float rest = 0
    cdef Py_ssize_t i, whole = n - n % LANES
    for i in range(whole // LANES):
        sums += vgather(table, words + i * LANES) * vload(weights + i * LANES)
    for i in range(whole, n):
        rest += table[words[i]] * weights[i]
    return vsum(sums) + rest


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef vf sums = vzero()
    cdef Py_ssize_t i
    for i in range(width // LANES):
        sums += vload(a + i * LANES) * vload(b + i * LANES)
    return vsum(sums)


cdef class Scorer:
    """Scores senses against contexts. It owns scratch space, so one thread may use it at a time.

    A synset's signature has its own words with mass 1. Mass spreads along its links, shared evenly,
    and then along theirs, and each step's total is `spread`. A word then weighs
    ln(1 + rarity * mass / (all the signature's mass + floor)). With `spread` 0, each weighs 1.
    The signature's vector is the sum of its words' vectors, each times its mass.
    """

    cdef const int32_t[::1] words, links
    cdef const int64_t[::1] word_offsets, link_offsets
    cdef const float[::1] rarity, decay
    cdef const float[:, ::1] vectors
    cdef float spread, floor
    cdef Py_ssize_t n_members, width, reach
    cdef int32_t[::1] members
    cdef float[::1] table, weights, saved, sense_vector

    def __init__(
        self, words, word_offsets, links, link_offsets, rarity, vectors, decay, spread, floor
    ):
        """Rows of `vectors` are padded. `decay` weighs the places before a target, then after."""
        self.words, self.word_offsets = words, word_offsets
        self.links, self.link_offsets = links, link_offsets
        self.rarity, self.vectors, self.decay = rarity, vectors, decay
        self.spread, self.floor = spread, floor
        self.width, self.reach = vectors.shape[1], len(decay) // 2
        self.members = np.zeros(len(rarity) + LANES, np.int32)
        self.table, self.weights, self.saved = np.zeros((3, len(rarity) + LANES), np.float32)
        self.sense_vector = np.zeros(self.width + 1, np.float32)

    cdef inline float add_words(self, int32_t synset, float mass) noexcept nogil:
        cdef int64_t i, start = self.word_offsets[synset], end = self.word_offsets[synset + 1]
        cdef Py_ssize_t n = self.n_members
        cdef int32_t word
        for i in range(start, end):
            word = self.words[i]
            self.members[n] = word
            n += self.table[word] == 0
            self.table[word] += mass
        self.n_members = n
        return mass * (end - start)

    cdef float add_neighbours(self, int32_t synset, float mass, int steps) noexcept nogil:
        cdef int64_t i, start = self.link_offsets[synset], end = self.link_offsets[synset + 1]
        cdef float total = 0, share = mass / max(end - start, 1)
        for i in range(start, end):
            prefetch(&self.words[0] + self.word_offsets[self.links[i]])
        for i in range(start, end):
            total += self.add_words(self.links[i], share)
            if steps > 1:
                total += self.add_neighbours(self.links[i], share, steps - 1)
        return total

    cdef void load_signature(self, int32_t synset) noexcept nogil:
        """Puts each word's weight in `table`, which is zero for others, and sets the vector."""
        cdef Py_ssize_t i
        cdef float total
        cdef vf ratio
        cdef float* weights = &self.weights[0]
        cdef const int32_t* members = &self.members[0]
        for i in range(self.n_members):
            self.table[members[i]] = 0
        self.n_members = 0
        total = self.add_words(synset, 1) + self.floor
        if self.spread == 0:
            return
        total += self.add_neighbours(synset, self.spread, 2)
        for i in range(n_vectors(self.n_members)):
            vstore(weights + i * LANES, vgather(&self.table[0], members + i * LANES))
        if self.width:
            memset(&self.sense_vector[0], 0, self.width * sizeof(float))
            self.add_vectors(members, weights, self.n_members, &self.sense_vector[0])
            self.normalise(&self.sense_vector[0])
        for i in range(n_vectors(self.n_members)):
            ratio = vload(weights + i * LANES) * vgather(&self.rarity[0], members + i * LANES)
            vstore(weights + i * LANES, vlog(vsplat(1) + ratio * vsplat(1 / total)))
        for i in range(self.n_members):
            self.table[members[i]] = weights[i]

    cdef void add_vectors(
        self, const int32_t* words, const float* weights, Py_ssize_t n, float* total
    ) noexcept nogil:
        cdef Py_ssize_t i, d
        cdef const float* row
        for i in range(n):
            row = &self.vectors[words[i], 0]
            for d in range((self.width + 15) // 16):
                prefetch(&self.vectors[words[min(i + 6, n - 1)], 16 * d])
            for d in range(self.width // LANES):
                vstore(
                    total + d * LANES,
                    vload(total + d * LANES) + vsplat(weights[i]) * vload(row + d * LANES),
                )

    cdef inline void normalise(self, float* vector) noexcept nogil:
        cdef float scale = 1 / sqrt(dot(vector, vector, self.width) + 1e-12)
        cdef Py_ssize_t d
        for d in range(self.width):
            vector[d] *= scale

    cdef inline float nearby(self, const int32_t* text, const int64_t* span) noexcept nogil:
        cdef Py_ssize_t before = min(span[1] - span[0], self.reach)
        cdef Py_ssize_t after = min(span[3] - span[2], self.reach)
        cdef const float* middle = &self.decay[self.reach]
        return gathered_dot(
            &self.table[0], text + span[1] - before, middle - before, before
        ) + gathered_dot(&self.table[0], text + span[2], middle, after)

    cdef void pool(self, const int32_t* text, const int64_t* span, float* out) noexcept nogil:
        cdef Py_ssize_t before = min(span[1] - span[0], self.reach)
        cdef const float* middle = &self.decay[self.reach]
        memset(out, 0, self.width * sizeof(float))
        self.add_vectors(text + span[1] - before, middle - before, before, out)
        self.add_vectors(text + span[2], middle, min(span[3] - span[2], self.reach), out)
        self.normalise(out)

    cdef inline void hide(self, const int32_t* text, const int64_t* span) noexcept nogil:
        """A target's own words are no evidence."""
        cdef int64_t i
        for i in range(span[1], span[2]):
            self.saved[text[i]] = self.table[text[i]]
        for i in range(span[1], span[2]):
            self.table[text[i]] = 0

    cdef inline void show(self, const int32_t* text, const int64_t* span) noexcept nogil:
        cdef int64_t i
        for i in range(span[1], span[2]):
            self.table[text[i]] = self.saved[text[i]]

    def score(
        self, const int32_t[::1] text, const int64_t[:, ::1] spans, const int32_t[::1] bag_words,
        const float[::1] bag_weights, const int64_t[::1] bag_offsets, const int64_t[::1] bags,
        const int64_t[::1] targets, const int64_t[::1] groups, const int32_t[::1] synsets,
        const int64_t[::1] group_offsets, const int64_t[::1] offsets, float[:, ::1] out,
    ):
        """For each candidate of `targets`: its overlap with the target's bag of words, its overlap
        with the words nearby, and its cosine with those.

        A signature is built once for a run of targets with the same group of candidates.
        """
        cdef Py_ssize_t start = 0, end, i, n_targets = targets.shape[0]
        cdef int64_t group, rank, target, bag, last_bag, word, last_word
        cdef float[:, ::1] contexts = np.empty((n_targets, self.width + 1), np.float32)
        cdef float* sense = &self.sense_vector[0]
        cdef float* row
        cdef const int64_t* span
        cdef float in_bag = 0
        with nogil:
            for i in range(n_targets if self.width else 0):
                self.pool(&text[0], &spans[targets[i], 0], &contexts[i, 0])
            while start < n_targets:
                group, end = groups[targets[start]], start + 1
                while end < n_targets and groups[targets[end]] == group:
                    end += 1
                for rank in range(group_offsets[group + 1] - group_offsets[group]):
                    self.load_signature(synsets[group_offsets[group] + rank])
                    last_bag = last_word = -1
                    for i in range(start, end):
                        target = targets[i]
                        bag, span = bags[target], &spans[target, 0]
                        row = &out[offsets[target] + rank, 0]
                        word = text[span[1]] if span[2] - span[1] == 1 else -1
                        self.hide(&text[0], span)
                        if bag != last_bag or word != last_word or word < 0:
                            in_bag = gathered_dot(
                                &self.table[0], &bag_words[0] + bag_offsets[bag],
                                &bag_weights[0] + bag_offsets[bag],
                                bag_offsets[bag + 1] - bag_offsets[bag],
                            )
                        last_bag, last_word = bag, word
                        row[0] = in_bag
                        row[1] = self.nearby(&text[0], span) if self.spread else 0
                        row[2] = dot(sense, &contexts[i, 0], self.width)
                        self.show(&text[0], span)
                start = end


def best_in_rows(const double[::1] values, const int64_t[::1] offsets):
    """The place of the first maximum within each row, or -1 for an empty row."""
    cdef int64_t[::1] ranks = np.empty(offsets.shape[0] - 1, np.int64)
    cdef Py_ssize_t row
    with nogil:
        for row in range(ranks.shape[0]):
            ranks[row] = best_rank(&values[0] + offsets[row], offsets[row + 1] - offsets[row])
    return np.asarray(ranks)


cdef inline int64_t best_rank(const double* values, int64_t n) noexcept nogil:
    cdef int64_t i, best = 0
    for i in range(1, n):
        best = i if values[i] > values[best] else best
    return best if n else -1


def softmax_rows(const double[::1] values, const int64_t[::1] offsets):
    cdef double[::1] shares = np.empty(values.shape[0])
    cdef Py_ssize_t row
    cdef int64_t i, start, end, best
    cdef double total
    with nogil:
        for row in range(offsets.shape[0] - 1):
            start, end, total = offsets[row], offsets[row + 1], 0
            best = start + best_rank(&values[0] + start, end - start)
            for i in range(start, end):
                shares[i] = exp(values[i] - values[best])
                total += shares[i]
            for i in range(start, end):
                shares[i] /= total
    return np.asarray(shares)
