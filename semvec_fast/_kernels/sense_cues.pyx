"""What a sense's frequency, a target's spelling and its two neighbours add to the logits."""

import numpy as np

from libc.math cimport isnan, log
from libc.stdint cimport int32_t, int64_t, uint8_t

from semvec_fast._kernels.records cimport Arrays, Encoded, Groups, add_array

cdef enum:
    IS_LOWER = 1
    MAY_BE_PASSIVE = 2


cdef class Tables:
    """From `senses.cues.cue_tables`. Word ids from the last class on belong to it."""

    cdef const int32_t[::1] synsets
    cdef const int64_t[::1] pos_numbers, frames, n_examples, rows, frames_before
    cdef const uint8_t[:, :, ::1] seen
    cdef const double[:, :, ::1] usual, log_usual
    cdef const double[:, ::1] traits
    cdef double prior_examples
    cdef int auxiliary, article
    cdef object describe

    def __init__(
        self, *, synsets, pos_numbers, frames, n_examples, rows, seen, usual, frames_before,
        prior_examples, auxiliary, article, traits, describe,
    ):
        """`describe(senses)` fills rows of `traits` that are still NaN."""
        self.synsets, self.pos_numbers, self.frames = synsets, pos_numbers, frames
        self.n_examples, self.rows, self.seen = n_examples, rows, seen
        self.usual, self.log_usual, self.prior_examples = usual, np.log(usual), prior_examples
        self.frames_before, self.auxiliary, self.article = frames_before, auxiliary, article
        self.traits, self.describe = traits, describe

    cdef void add_target(
        self, const int32_t* senses, Py_ssize_t n, const int32_t* text, const int64_t* span,
        uint8_t marks, const double* weights, double* logits,
    ) noexcept nogil:
        cdef int32_t last_class = self.usual.shape[2] - 1, synset
        cdef int32_t left = min(text[span[1] - 1], last_class) if span[0] < span[1] else 0
        cdef int32_t right = min(text[span[2]], last_class) if span[2] < span[3] else 0
        cdef bint passive = marks & MAY_BE_PASSIVE and left == self.auxiliary
        cdef int64_t allowed = self.frames_before[self.article if passive else right], pos, row
        # A capital says nothing after punctuation; a small letter always does.
        cdef int capital = -1 if marks & IS_LOWER else left != 0
        cdef double prior = self.prior_examples, special
        cdef Py_ssize_t rank
        for rank in range(n):
            synset = self.synsets[senses[rank]]
            pos, row, special = self.pos_numbers[synset], self.rows[synset], 0
            if row:
                special = log(
                    (self.seen[0, row, left] / self.usual[0, pos, left] + prior)
                    * (self.seen[1, row, right] / self.usual[1, pos, right] + prior)
                    / ((self.n_examples[synset] + prior) * (self.n_examples[synset] + prior))
                )
            logits[rank] += (
                weights[0] * self.traits[senses[rank], 0]
                + weights[1] * (self.log_usual[0, pos, left] + self.log_usual[1, pos, right])
                + weights[2] * special
                + weights[3] * (self.frames[synset] & allowed != 0)
                + weights[4] * self.traits[senses[rank], 1] * capital
            )

    cdef describe_senses(self, Groups groups, Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t i
        cdef int64_t first = groups.first_sense[groups.group_of[groups.order[start]]]
        cdef int64_t end = groups.first_sense[groups.group_of[groups.order[stop - 1]] + 1]
        new = [
            groups.numbers[i] for i in range(first, end) if isnan(self.traits[groups.numbers[i], 0])
        ]
        if new:
            self.describe(new)

    def add(
        self, Groups groups, Encoded text, Py_ssize_t start, Py_ssize_t stop, weights,
        double[::1] logits,
    ):
        """For one of `groups.parts`. `weights` are for the five terms of `add_target`."""
        cdef double[5] factors = weights
        cdef Arrays scratch = Arrays()
        cdef uint8_t* marks = <uint8_t*>add_array(scratch, stop - start)
        cdef list tokens = groups.targets.tokens, positions = groups.targets.positions
        cdef Py_ssize_t i, target, n
        self.describe_senses(groups, start, stop)
        for i in range(start, stop):
            token = tokens[<Py_ssize_t>positions[groups.order[i]]]
            marks[i - start] = (IS_LOWER if token.islower() else 0) | (
                0 if token.endswith("ing") else MAY_BE_PASSIVE
            )
        with nogil:
            for i in range(start, stop):
                target = groups.order[i]
                n = groups.first_score[target + 1] - groups.first_score[target]
                if n > 1:
                    self.add_target(
                        groups.numbers + groups.first_sense[groups.group_of[target]], n, text.ids,
                        text.bounds + 4 * target, marks[i - start], factors,
                        &logits[groups.first_score[target]],
                    )
