"""Simplified Lesk: the number of a synset's words that a target's sentence also has."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from semvec_fast._kernels.records cimport Encoded, Groups
from semvec_fast._kernels.simd cimport prefetch

import numpy as np

cdef enum:
    AHEAD = 2  # targets between one stage of prefetching and the next


cdef class Counter:
    """It owns scratch space, so one thread may use it at a time."""

    cdef const int32_t[::1] synsets, words
    cdef const int64_t[::1] word_offsets
    cdef uint8_t[::1] present

    def __init__(self, *, synsets, words, word_offsets, n_words):
        self.synsets, self.words, self.word_offsets = synsets, words, word_offsets
        self.present = np.zeros(n_words, np.uint8)

    cdef inline void mark(
        self, const int32_t* text, int64_t start, int64_t end, uint8_t value
    ) noexcept nogil:
        cdef uint8_t* present = &self.present[0]
        cdef int64_t i
        for i in range(start, end):
            present[text[i]] = value

    cdef inline void fetch(self, Groups groups, Py_ssize_t target) noexcept nogil:
        """A target's words are three scattered reads away, so each has a stage."""
        cdef const int64_t* senses = groups.first_sense + groups.group_of[target + 2 * AHEAD]
        cdef int64_t i
        prefetch(groups.numbers + groups.first_sense[groups.group_of[target + 3 * AHEAD]])
        if senses[0] < senses[1]:
            prefetch(&self.synsets[groups.numbers[senses[0]]])
        senses = groups.first_sense + groups.group_of[target + AHEAD]
        for i in range(senses[0], senses[1] if self.words.shape[0] else 0):
            prefetch(&self.words[0] + self.word_offsets[self.synsets[groups.numbers[i]]])

    cdef inline void count_senses(
        self, const int32_t* senses, Py_ssize_t n_senses, double* counts
    ) noexcept nogil:
        cdef const uint8_t* present = &self.present[0]
        cdef const int64_t* bounds
        cdef Py_ssize_t rank, i, total
        for rank in range(n_senses):
            bounds, total = &self.word_offsets[self.synsets[senses[rank]]], 0
            for i in range(bounds[0], bounds[1]):
                total += present[self.words[i]]
            counts[rank] = total

    def count(
        self, Groups groups, Encoded text, Py_ssize_t start, Py_ssize_t stop, double[::1] out
    ):
        """For a stretch of the targets. A target's own words do not count."""
        cdef const int64_t* span
        cdef Py_ssize_t target, n_senses
        with nogil:
            for target in range(start, stop):
                if target + 3 * AHEAD < stop:
                    self.fetch(groups, target)
                span = text.bounds + 4 * target
                if target == start or text.sentence_of[target] != text.sentence_of[target - 1]:
                    self.mark(text.ids, span[0], span[3], 1)
                self.mark(text.ids, span[1], span[2], 0)
                n_senses = groups.first_score[target + 1] - groups.first_score[target]
                if n_senses:
                    self.count_senses(
                        groups.numbers + groups.first_sense[groups.group_of[target]], n_senses,
                        &out[groups.first_score[target]],
                    )
                self.mark(text.ids, span[1], span[2], 1)
                if target == stop - 1 or text.sentence_of[target] != text.sentence_of[target + 1]:
                    self.mark(text.ids, span[0], span[3], 0)
