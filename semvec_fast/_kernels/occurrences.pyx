"""Prepares a text for counting: renumbers its tokens, and sorts their positions by word."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from semvec_fast._kernels.bitmaps cimport BITS_BEFORE, fill_bit_table, list_masks, negative_lanes
from semvec_fast._kernels.simd cimport LANES, prefetch, vi, viload, visplat

import numpy as np


cdef enum:
    BATCH = 1024
    UNROLL = 8

fill_bit_table()


def lay_out(
    const int32_t[::1] ids,
    const int64_t[::1] bounds,
    int64_t start,
    int64_t stop,
    const int32_t[::1] places,
    bint markers,
    int32_t[::1] sequence=None,
    int64_t[::1] new_bounds=None,
    int64_t at=0,
):
    """Writes places[word] for ids[start:stop] from sequence[at], and returns where it ended.

    Negative places are dropped. The last two belong to the markers, if any. bounds[0] <= start, and
    new_bounds[i] is set for each bounds[i] in (start, stop]. Without `sequence` nothing is written.
    """
    cdef bint writes = sequence is not None
    cdef int32_t* out = &sequence[0] if writes and sequence.shape[0] else NULL
    cdef int64_t end_marker = places.shape[0] - 1, segment, first, last, i
    with nogil:
        for segment in range(bounds.shape[0] - 1):
            first, last = max(bounds[segment], start), min(bounds[segment + 1], stop)
            if markers and bounds[segment] == first < last:
                at = append(places[end_marker - 1], out, at)
            for i in range(first, last):
                at = append(places[ids[i]], out, at)
            if markers and first < last == bounds[segment + 1]:
                at = append(places[end_marker], out, at)
            if writes and start < bounds[segment + 1] <= stop:
                new_bounds[segment + 1] = at
    return at


cdef inline int64_t append(int32_t place, int32_t* out, int64_t at) noexcept nogil:
    if out and place >= 0:
        out[at] = place
    return at + (place >= 0)


def mark_starts(const int64_t[::1] bounds):
    """A bitmap of the positions in `bounds`, which rise from 0."""
    bitmap = np.zeros((bounds[bounds.shape[0] - 1] + 2 * BITS_BEFORE) // 8 + 2, np.uint8)
    cdef uint8_t[::1] starts = bitmap
    cdef Py_ssize_t i
    with nogil:
        for i in range(bounds.shape[0]):
            starts[(bounds[i] + BITS_BEFORE) // 8] |= 1 << bounds[i] % 8
    return bitmap


def count_words(const int32_t[::1] sequence, uint32_t[::1] counts):
    cdef Py_ssize_t i
    with nogil:
        for i in range(sequence.shape[0]):
            counts[sequence[i]] += 1


def sort_positions(
    const int32_t[::1] sequence,
    int64_t start,
    int64_t stop,
    int32_t low,
    int32_t high,
    uint32_t[::1] cursors,
    uint32_t[::1] positions,
):
    """Notes each token of sequence[start:stop] with low <= word < high in positions[cursors[word]].

    That cursor moves on.
    """
    cdef int32_t chosen[BATCH + 16]
    cdef uint32_t slots[BATCH]
    cdef Py_ssize_t n, i
    with nogil:
        while start < stop:
            n = choose(&sequence[start], min(BATCH, stop - start), low, high, chosen)
            claim_slots(&sequence[start], chosen, n, &cursors[0], slots, &positions[0])
            for i in range(n):
                positions[slots[i]] = <uint32_t>(start + chosen[i])
            start += BATCH


cdef inline Py_ssize_t choose(
    const int32_t* words, Py_ssize_t n, int32_t low, int32_t high, int32_t* chosen
) noexcept nogil:
    cdef uint32_t masks[BATCH >> 4]
    cdef uint32_t mask
    cdef Py_ssize_t i, k, size
    cdef vi v
    for i in range(n // 16):
        mask = 0
        for k in range(16 // LANES):
            v = viload(words + 16 * i + k * LANES)
            mask |= negative_lanes(v - visplat(high) & ~(v - visplat(low))) << k * LANES
        masks[i] = mask
    size = list_masks(masks, n // 16, chosen)
    for i in range(n - n % 16, n):
        chosen[size] = i
        size += low <= words[i] < high
    return size


cdef inline void claim_slots(
    const int32_t* words, const int32_t* chosen, Py_ssize_t n, uint32_t* cursors, uint32_t* slots,
    const uint32_t* index,
) noexcept nogil:
    """Loads go in groups, so that few stand behind a store whose address depends on another."""
    cdef Py_ssize_t rows[UNROLL]
    cdef Py_ssize_t i, k
    for i in range(n // UNROLL):
        for k in range(UNROLL):
            rows[k] = words[chosen[i * UNROLL + k]]
        for k in range(UNROLL):
            slots[i * UNROLL + k] = claim(cursors + rows[k], index)
    for i in range(n - n % UNROLL, n):
        slots[i] = claim(cursors + words[chosen[i]], index)


cdef inline uint32_t claim(uint32_t* cursor, const uint32_t* index) noexcept nogil:
    cdef uint32_t slot = cursor[0]
    cursor[0] = slot + 1
    prefetch(index + slot)
    return slot
