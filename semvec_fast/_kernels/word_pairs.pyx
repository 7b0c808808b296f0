"""Neighbouring tokens, within the documents or sentences that `bounds` marks.

Both kernels work on ids[start:stop], which begins in segment number `segment`.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit

import numpy as np


def candidates(
    const int32_t[::1] ids, const int64_t[::1] bounds, int64_t segment, int64_t start,
    int64_t stop, const float[::1] rarity, float threshold, int32_t part, int32_t part_mask,
):
    """first << 32 | second for the pairs that could pass the threshold.

    With rarity = -log p(word), NPMI is at most the smaller rarity over the larger. NaN rules a word
    out. Only pairs with (first + second) & part_mask == part are listed.
    """
    cdef int64_t[::1] keys = np.empty(stop - start + 1, np.int64)
    cdef uint8_t[::1] wanted = np.zeros(stop - start + 64, np.uint8)
    cdef int64_t i, block, n = 0
    cdef uint64_t bits
    cdef float a, b
    with nogil:
        for i in range(start, min(stop, ids.shape[0] - 1)):
            a, b = rarity[ids[i]], rarity[ids[i + 1]]
            wanted[i - start] = (
                (a >= threshold * b) & (b >= threshold * a)
                & ((<int64_t>ids[i] + ids[i + 1]) & part_mask == part)
            )
        for i in range(segment + 1, bounds.shape[0]):
            if bounds[i] > stop:
                break
            wanted[bounds[i] - 1 - start] = 0
        for block in range(0, stop - start, 64):
            bits = bytes_between(&wanted[block], 1, 1)
            while bits:
                i = start + block + lowest_bit(bits)
                keys[n] = <int64_t>ids[i] << 32 | ids[i + 1]
                bits &= bits - 1
                n += 1
    return keys.base[:n].copy()


cdef class PairIndex:
    """Pair k, for k from rows[a] to rows[a + 1], is (a, seconds[k]) and becomes merged[k]."""

    cdef const int64_t[::1] rows
    cdef const int32_t[::1] seconds, merged
    cdef uint64_t[::1] sieve  # a bit for each pair's hash, which turns most other pairs away
    cdef int shift

    def __init__(self, rows, seconds, merged):
        self.rows, self.seconds, self.merged = rows, seconds, merged
        self.shift = 64 - (32 * len(seconds) + 64).bit_length()
        self.sieve = np.zeros(<int64_t>1 << (64 - self.shift - 6), np.uint64)
        cdef int64_t first, k
        cdef uint64_t bit
        for first in range(self.rows.shape[0] - 1):
            for k in range(self.rows[first], self.rows[first + 1]):
                bit = _hash(first, self.seconds[k]) >> self.shift
                self.sieve[bit >> 6] |= <uint64_t>1 << (bit & 63)

    def merge(
        self, const int32_t[::1] ids, const int64_t[::1] bounds, int64_t segment, int64_t start,
        int64_t stop,
    ):
        """Merges from left to right. Returns the new ids and how many precede each position."""
        cdef int32_t[::1] kept = np.empty(stop - start + 1, np.int32)
        cdef int32_t[::1] moved = np.empty(stop - start + 1, np.int32)
        cdef int32_t phrase, n = 0
        cdef int64_t i = start
        with nogil:
            while i > bounds[segment] and _find(self, ids[i - 1], ids[i]) >= 0:
                i -= 1  # in a chain of overlapping pairs, every other one is merged
            i = start + (start - i) % 2
            moved[0] = 0
            while i < stop:
                while bounds[segment + 1] <= i:
                    segment += 1
                phrase = _find(self, ids[i], ids[i + 1]) if i + 1 < bounds[segment + 1] else -1
                kept[n], moved[i - start] = ids[i], n
                if phrase >= 0:
                    i += 1
                    kept[n], moved[i - start] = phrase, n
                i += 1
                n += 1
        return kept.base[:n], moved.base


cdef inline uint64_t _hash(uint64_t first, uint64_t second) noexcept nogil:
    return first * 0x9E3779B97F4A7C15ULL + second * 0xC2B2AE3D27D4EB4FULL


cdef inline int32_t _find(PairIndex index, int32_t first, int32_t second) noexcept nogil:
    cdef uint64_t bit = _hash(first, second) >> index.shift
    if not index.sieve[bit >> 6] >> (bit & 63) & 1:
        return -1
    cdef int64_t middle, low = index.rows[first], high = index.rows[first + 1]
    while low < high:
        middle = (low + high) // 2
        if index.seconds[middle] == second:
            return index.merged[middle]
        if index.seconds[middle] < second:
            low = middle + 1
        else:
            high = middle
    return -1
