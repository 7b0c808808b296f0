"""Lesk's overlaps between signatures and contexts."""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.records cimport Arrays, Encoded, Groups, add_array, sort_by_key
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


cdef class Bags(Arrays):
    """The distinct content words of each document, and their weights."""

    cdef int64_t* bag_of  # by sentence
    cdef int64_t* first_word  # by bag, and one more
    cdef int32_t* words
    cdef float* weights


cdef class Scorer:
    """Scores senses against contexts. It owns scratch space, so one thread may use it at a time.

    A synset's signature has its own words with mass 1. Mass spreads along its links, shared evenly,
    and then along theirs, and each step's total is `spread`. A word then weighs
    ln(1 + rarity * mass / (all the signature's mass + floor)).
    The signature's vector is the sum of its words' vectors, each times its mass.

    A job of up to `small_job` targets has too few to pay for building signatures, so it keeps them
    on a shelf of `shelf_size` values, which is emptied when full.
    """

    cdef const int32_t[::1] synsets, words, links
    cdef const int64_t[::1] word_offsets, link_offsets
    cdef const float[::1] rarity, decay
    cdef const float[:, ::1] vectors
    cdef float spread, floor, short_document
    cdef int32_t first_content
    cdef Py_ssize_t n_members, width, reach
    cdef int32_t[::1] members, counts
    cdef float[::1] table, weights, saved, sense_vector
    cdef int32_t[::1] shelf, shelf_places
    cdef Py_ssize_t shelf_used, small_job

    def __init__(
        self, *, synsets, words, word_offsets, links, link_offsets, rarity, vectors, decay, spread,
        floor, short_document, first_content, shelf_size, small_job,
    ):
        """Rows of `vectors` are padded. `decay` weighs the places before a target, then after."""
        self.synsets, self.words, self.word_offsets = synsets, words, word_offsets
        self.short_document, self.first_content = short_document, first_content
        self.links, self.link_offsets = links, link_offsets
        self.rarity, self.vectors, self.decay = rarity, vectors, decay
        self.spread, self.floor = spread, floor
        self.width, self.reach = vectors.shape[1], len(decay) // 2
        self.members, self.counts = np.zeros((2, len(rarity) + LANES), np.int32)
        self.table, self.weights, self.saved = np.zeros((3, len(rarity) + LANES), np.float32)
        self.sense_vector = np.zeros(self.width + 1, np.float32)
        self.shelf, self.shelf_used = np.empty(shelf_size, np.int32), 1
        self.shelf_places, self.small_job = np.zeros(len(word_offsets), np.int32), small_job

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
        if not self.words.shape[0]:
            return 0
        for i in range(start, end):
            prefetch(&self.words[0] + self.word_offsets[self.links[i]])
        for i in range(start, end):
            total += self.add_words(self.links[i], share)
            if steps > 1:
                total += self.add_neighbours(self.links[i], share, steps - 1)
        return total

    cdef void load_signature(self, int32_t synset, bint use_shelf) noexcept nogil:
        """Puts each word's weight in `table`, which is zero for others, and sets the vector."""
        cdef float* table = &self.table[0]
        cdef const int32_t* members = &self.members[0]
        cdef Py_ssize_t i
        for i in range(self.n_members):
            table[members[i]] = 0
        if use_shelf and self.shelf_places[synset]:
            self.unshelve(&self.shelf[self.shelf_places[synset]])
        else:
            self.build_signature(synset)
            if use_shelf:
                self.shelve(synset)
        for i in range(self.n_members):
            table[members[i]] = self.weights[i]

    cdef void unshelve(self, const int32_t* kept) noexcept nogil:
        """Takes only the words that the job has, which are marked in `counts`."""
        cdef const int32_t* marks = &self.counts[0]
        cdef Py_ssize_t i, n = kept[0]
        self.n_members = 0
        for i in range(1, n + 1):
            if marks[kept[i]]:
                self.members[self.n_members] = kept[i]
                memcpy(&self.weights[self.n_members], kept + n + i, 4)
                self.n_members += 1
        memcpy(&self.sense_vector[0], kept + 1 + 2 * n, 4 * self.width)

    cdef void shelve(self, int32_t synset) noexcept nogil:
        """The number of words, the words, their weights and the vector."""
        cdef Py_ssize_t n = self.n_members, size = 1 + 2 * n + self.width
        if size >= self.shelf.shape[0]:
            return
        if self.shelf_used + size > self.shelf.shape[0]:
            memset(&self.shelf_places[0], 0, 4 * self.shelf_places.shape[0])
            self.shelf_used = 1
        cdef int32_t* kept = &self.shelf[self.shelf_used]
        kept[0] = n
        memcpy(kept + 1, &self.members[0], 4 * n)
        memcpy(kept + 1 + n, &self.weights[0], 4 * n)
        memcpy(kept + 1 + 2 * n, &self.sense_vector[0], 4 * self.width)
        self.shelf_places[synset] = self.shelf_used
        self.shelf_used += size

    cdef void build_signature(self, int32_t synset) noexcept nogil:
        """Sets `members`, their `weights` and the vector. `table` starts as zeros."""
        cdef Py_ssize_t i
        cdef vf ratio
        cdef float* weights = &self.weights[0]
        cdef const int32_t* members = &self.members[0]
        self.n_members = 0
        cdef float total = self.add_words(synset, 1) + self.floor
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

    cdef inline Py_ssize_t count_words(
        self, const int32_t* words, Py_ssize_t n_words, int32_t* distinct, Py_ssize_t n
    ) noexcept nogil:
        cdef Py_ssize_t i
        cdef bint is_content
        for i in range(n_words):
            distinct[n], is_content = words[i], words[i] >= self.first_content
            n += is_content & (self.counts[words[i]] == 0)
            self.counts[words[i]] += is_content
        return n

    cdef inline void weigh_words(self, int32_t* words, Py_ssize_t n, float* out) noexcept nogil:
        cdef Py_ssize_t i
        cdef double total = self.short_document
        for i in range(n):
            out[i] = sqrt(self.counts[words[i]])
            self.counts[words[i]] = 0
            total += out[i]
        for i in range(n):
            out[i] /= total

    def bags(self, Encoded text, list documents):
        """A word weighs sqrt(count) / (the sum of those + short_document)."""
        cdef Bags bags = Bags()
        cdef Py_ssize_t bag, i = 0, n = 0, n_bags = text.n_sentences
        cdef int64_t* order = <int64_t*>add_array(bags, 16 * n_bags)
        cdef int64_t* ends = order + n_bags
        cdef int64_t* sentence
        bags.bag_of = <int64_t*>add_array(bags, 8 * n_bags)
        bags.first_word = <int64_t*>add_array(bags, 8 * n_bags + 8)
        bags.words = <int32_t*>add_array(bags, 4 * text.n_words)
        bags.weights = <float*>add_array(bags, 4 * text.n_words)
        for bag in range(n_bags):
            bags.bag_of[bag] = documents[bag]
        sort_by_key(bags.bag_of, n_bags, n_bags, order, ends)
        bags.first_word[0] = 0
        for bag in range(n_bags):
            while i < ends[bag]:
                sentence = text.first_id + order[i]
                n = self.count_words(
                    text.ids + sentence[0], sentence[1] - sentence[0], bags.words, n
                )
                i += 1
            bags.first_word[bag + 1] = n
            self.weigh_words(
                bags.words + bags.first_word[bag], n - bags.first_word[bag],
                bags.weights + bags.first_word[bag],
            )
        return bags

    cdef void score_run(
        self, Groups groups, Encoded text, Bags bags, const int64_t* targets, Py_ssize_t n_targets,
        const double* factors, float* contexts, double* logits,
    ) noexcept nogil:
        """Targets of one group, for which each signature is built once."""
        cdef const int64_t* senses = groups.first_sense + groups.group_of[targets[0]]
        cdef const int64_t* span
        cdef Py_ssize_t i, rank
        cdef int64_t bag, last_bag, word, last_word, first
        cdef double in_bag = 0
        cdef bint is_small = groups.n_targets <= self.small_job
        if senses[1] - senses[0] < 2:
            return
        for i in range(n_targets if self.width else 0):
            self.pool(text.ids, text.bounds + 4 * targets[i], contexts + i * self.width)
        for rank in range(senses[1] - senses[0]):
            self.load_signature(self.synsets[groups.numbers[senses[0] + rank]], is_small)
            last_bag = last_word = -1
            for i in range(n_targets):
                bag, span = bags.bag_of[text.sentence_of[targets[i]]], text.bounds + 4 * targets[i]
                word = text.ids[span[1]] if span[2] - span[1] == 1 else -1
                self.hide(text.ids, span)
                if bag != last_bag or word != last_word or word < 0:
                    first = bags.first_word[bag]
                    in_bag = gathered_dot(
                        &self.table[0], bags.words + first, bags.weights + first,
                        bags.first_word[bag + 1] - first,
                    )
                last_bag, last_word = bag, word
                logits[groups.first_score[targets[i]] + rank] += (
                    factors[0] * in_bag
                    + factors[1] * self.nearby(text.ids, span)
                    + factors[2] * dot(&self.sense_vector[0], contexts + i * self.width, self.width)
                )
                self.show(text.ids, span)

    def add(
        self, Groups groups, Encoded text, Bags bags, Py_ssize_t start, Py_ssize_t stop, weights,
        double[::1] logits,
    ):
        """For one of `groups.parts`. `weights` are for a signature's overlap with the target's bag,
        its overlap with the words nearby, and its cosine with those.
        """
        cdef double[3] factors = weights
        cdef Arrays scratch = Arrays()
        cdef float* contexts = <float*>add_array(scratch, 4 * (stop - start) * self.width)
        cdef const int64_t* order = groups.order
        cdef Py_ssize_t i, end = start
        cdef bint is_small = groups.n_targets <= self.small_job
        cdef Py_ssize_t n_marked = bags.first_word[text.n_sentences] if is_small else 0
        with nogil:
            for i in range(n_marked):
                self.counts[bags.words[i]] = 1
            while start < stop and groups.size:
                while end < stop and groups.group_of[order[end]] == groups.group_of[order[start]]:
                    end += 1
                self.score_run(
                    groups, text, bags, order + start, end - start, factors, contexts, &logits[0]
                )
                start = end
            for i in range(n_marked):
                self.counts[bags.words[i]] = 0
