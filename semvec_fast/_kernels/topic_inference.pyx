"""Folds documents into fixed topics by zero-order collapsed variational Bayes (CVB0).

A token of word w has shares γ(k) ∝ p(w|k) (α(k) + n(k) - γ(k)), where n sums γ over the document.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.rng cimport mix64, next_bits
from semvec_fast._kernels.simd cimport LANES, vf, vload, vmax, vsplat, vstore, vsum, vzero


cdef class FoldIn:
    """One thread's state. `scratch` has three rows more than the longest document has words."""

    cdef const float[:, ::1] weights
    cdef const float[::1] alpha
    cdef float[:, ::1] scratch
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
        cdef Py_ssize_t doc, k
        cdef const float* theta
        with nogil:
            for doc in range(shares.shape[0]):
                theta = self.fold(words, counts, offsets[doc], offsets[doc + 1])
                for k in range(shares.shape[1]):
                    shares[doc, k] = theta[k]

    def log_likelihood(
        self, const int64_t[::1] offsets, const int32_t[::1] words, const int32_t[::1] observed,
        const int32_t[::1] held_out,
    ):
        cdef Py_ssize_t doc, i, v
        cdef const float* theta
        cdef vf sums
        cdef double total = 0
        with nogil:
            for doc in range(offsets.shape[0] - 1):
                theta = self.fold(words, observed, offsets[doc], offsets[doc + 1])
                for i in range(offsets[doc], offsets[doc + 1]):
                    if held_out[i]:
                        sums = vzero()
                        for v in range(self.width // LANES):
                            sums += vload(theta + v * LANES) * vload(
                                &self.weights[words[i], v * LANES]
                            )
                        total += held_out[i] * log(vsum(sums))
        return total

    cdef const float* fold(
        self, const int32_t[::1] words, const int32_t[::1] counts, int64_t start, int64_t stop
    ) noexcept nogil:
        """The document's topic shares."""
        cdef Py_ssize_t width = self.width, i, v, _pass
        cdef float* n = &self.scratch[0, 0]
        cdef float* previous = n + width
        cdef float* gamma = n + 3 * width
        cdef float length = 0
        cdef vf sums, change
        memset(n, 0, (stop - start + 3) * width * sizeof(float))
        for i in range(start, stop):
            length += counts[i]
        for _pass in range(self.max_passes):
            for i in range(start, stop):
                if counts[i]:
                    update(
                        &self.weights[words[i], 0], &self.alpha[0], counts[i],
                        gamma + (i - start) * width, n, n + 2 * width, width,
                    )
            sums = vzero()
            for v in range(width // LANES):
                change = vload(n + v * LANES) - vload(previous + v * LANES)
                sums += vmax(change, vzero())
                vstore(previous + v * LANES, vload(n + v * LANES))
            if vsum(sums) <= self.tolerance * length:
                break
        sums = vzero()
        for v in range(width // LANES):
            change = vmax(vload(n + v * LANES), vzero()) + vload(&self.alpha[v * LANES])
            vstore(n + v * LANES, change)
            sums += change
        sums = vsplat(1 / vsum(sums))
        for v in range(width // LANES):
            vstore(n + v * LANES, vload(n + v * LANES) * sums)
        return n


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
