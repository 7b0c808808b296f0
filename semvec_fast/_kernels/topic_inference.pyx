"""Folds documents into fixed topics by zero-order collapsed variational Bayes (CVB0).

A token of word w has shares γ(k) ∝ p(w|k) (α(k) + n(k) - γ(k)), where n sums γ over the document.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.rng cimport mix64, next_bits
from semvec_fast._kernels.simd cimport LANES, vf, vload, vmax, vsplat, vstore, vsum, vzero

cdef enum:
    SIDE_BY_SIDE = 4

MAX_SIDE_BY_SIDE = SIDE_BY_SIDE


cdef struct Document:
    Py_ssize_t number, start, stop, entry, n_passes
    float length
    float* n  # then rows for its previous value, for a word's fresh shares, and for each γ


cdef class FoldIn:
    """One thread's state. An update waits for its document's last one, so documents take turns.

    `scratch` has a table for each of them, with three rows more than the longest has words.
    """

    cdef const float[:, ::1] weights
    cdef const float[::1] alpha
    cdef float[:, :, ::1] scratch
    cdef Py_ssize_t width
    cdef int max_passes
    cdef float tolerance

    def __init__(self, weights, alpha, scratch, max_passes, tolerance):
        self.weights, self.alpha, self.scratch = weights, alpha, scratch
        self.width, self.max_passes, self.tolerance = len(alpha), max_passes, tolerance

    def infer(
        self, const int64_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] counts,
        float[:, ::1] shares,
    ):
        cdef Document[SIDE_BY_SIDE] open_docs
        cdef Document* d
        cdef Py_ssize_t j, rounds, _round, width = self.width
        cdef Py_ssize_t n_open = min(SIDE_BY_SIDE, self.scratch.shape[0], shares.shape[0])
        cdef Py_ssize_t n_begun = n_open
        with nogil:
            for j in range(n_open):
                open_docs[j].n = &self.scratch[j, 0, 0]
                self.begin(&open_docs[j], j, offsets, counts)
            while n_open:
                rounds = words.shape[0]
                for j in range(n_open):
                    rounds = min(rounds, open_docs[j].stop - open_docs[j].entry)
                for _round in range(rounds):
                    for j in range(n_open):
                        d = &open_docs[j]
                        update(
                            &self.weights[words[d.entry], 0], &self.alpha[0], counts[d.entry],
                            d.n + (3 + d.entry - d.start) * width, d.n, d.n + 2 * width, width,
                        )
                        d.entry += 1
                for j in range(n_open - 1, -1, -1):
                    d = &open_docs[j]
                    if d.entry < d.stop or not self.end_pass(d):
                        continue
                    self.write_shares(d.n, &shares[d.number, 0], shares.shape[1])
                    if n_begun < shares.shape[0]:
                        self.begin(d, n_begun, offsets, counts)
                        n_begun += 1
                    else:
                        n_open -= 1
                        d[0] = open_docs[n_open]

    def log_likelihood(
        self, const int64_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] counts,
        const float[:, ::1] shares,
    ):
        """`shares` has padded rows."""
        cdef Py_ssize_t doc, i, k, v
        cdef vf sums
        cdef double total = 0
        with nogil:
            for doc in range(shares.shape[0]):
                for i in range(offsets[doc], offsets[doc + 1]):
                    if counts[i]:
                        sums = vzero()
                        for v in range(self.width // LANES):
                            k = v * LANES
                            sums += vload(&shares[doc, k]) * vload(&self.weights[words[i], k])
                        total += counts[i] * log(vsum(sums))
        return total

    cdef inline void begin(
        self, Document* d, Py_ssize_t number, const int64_t[::1] offsets, const int32_t[::1] counts
    ) noexcept nogil:
        cdef Py_ssize_t i
        d.number, d.start, d.stop = number, offsets[number], offsets[number + 1]
        d.entry, d.n_passes, d.length = d.start, 0, 0
        memset(d.n, 0, (d.stop - d.start + 3) * self.width * sizeof(float))
        for i in range(d.start, d.stop):
            d.length += counts[i]

    cdef inline bint end_pass(self, Document* d) noexcept nogil:
        """Whether it was the last."""
        cdef Py_ssize_t v
        cdef float* previous = d.n + self.width
        cdef vf value, moved = vzero()
        for v in range(self.width // LANES):
            value = vload(d.n + v * LANES)
            moved += vmax(value - vload(previous + v * LANES), vzero())
            vstore(previous + v * LANES, value)
        d.entry, d.n_passes = d.start, d.n_passes + 1
        return d.n_passes >= self.max_passes or vsum(moved) <= self.tolerance * d.length

    cdef inline void write_shares(self, float* n, float* shares, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t k, v
        cdef vf value, sums = vzero()
        for v in range(self.width // LANES):
            value = vmax(vload(n + v * LANES), vzero()) + vload(&self.alpha[v * LANES])
            vstore(n + v * LANES, value)
            sums += value
        cdef float scale = 1 / vsum(sums)
        for k in range(size):
            shares[k] = n[k] * scale


cdef inline void update(
    const float* weights, const float* alpha, float count, float* gamma, float* n, float* fresh,
    Py_ssize_t width,
) noexcept nogil:
    """Renews the shares of one word's `count` tokens."""
    cdef Py_ssize_t k, v
    cdef vf sums = vzero(), value
    for v in range(width // LANES):
        k = v * LANES
        value = vmax(vload(n + k) - vload(gamma + k), vzero()) + vload(alpha + k)
        value *= vload(weights + k)
        vstore(fresh + k, value)
        sums += value
    cdef vf scale = vsplat(1 / vsum(sums))
    for v in range(width // LANES):
        k = v * LANES
        value = vload(fresh + k) * scale
        vstore(n + k, vload(n + k) + vsplat(count) * (value - vload(gamma + k)))
        vstore(gamma + k, value)


def hold_out_half(
    const int64_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] counts,
    int32_t[::1] held_out,
):
    """Picks half of each document's tokens, rounded down, at random. The document is the seed."""
    cdef Py_ssize_t doc, i, _copy
    cdef uint64_t state, left, wanted
    cdef bint taken
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            state = left = 0
            for i in range(offsets[doc], offsets[doc + 1]):
                state = mix64(state + (<uint64_t>words[i] << 32) + <uint32_t>counts[i])
                left += counts[i]
            wanted = left // 2
            for i in range(offsets[doc], offsets[doc + 1]):
                held_out[i] = 0
                for _copy in range(counts[i]):
                    taken = next_bits(&state) % left < wanted
                    held_out[i] += taken
                    wanted -= taken
                    left -= 1
