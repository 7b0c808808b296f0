"""The rows of the first n words of a symmetric matrix of counts, made without an index.

The pair of words a >= b, both under n, has the cell a (a + 1) / 2 + b of a dense triangle.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memmove

from semvec_fast._kernels.bitmaps cimport (
    fill_bit_table, list_masks, negative_lanes, reach_right, starts_from,
)
from semvec_fast._kernels.integers cimport vimax, vimin
from semvec_fast._kernels.simd cimport (
    LANES, prefetch, prefetch_to_write, vi, viload, visplat, vistore,
)


cpdef enum:
    MAX_WINDOW = 64

cdef enum:
    GROUPS = 128  # of 16 pairs each, in a batch
    UNROLL = 8

cdef struct Batch:
    int32_t cells[16 * GROUPS]
    uint32_t masks[GROUPS]  # of the cells that count
    int32_t chosen[16 * GROUPS + 16]

fill_bit_table()


def count_triangle(
    const int32_t[::1] sequence,
    const uint8_t[::1] starts,
    int64_t start,
    int64_t stop,
    int window,
    int32_t n_words,
    int32_t[::1] triangle,
):
    """Adds 1 for each pair whose left token is in sequence[start:stop]."""
    cdef Batch batch
    cdef Py_ssize_t n = 0, token = start, last = min(stop, sequence.shape[0] - window), distance
    cdef int32_t a, b
    with nogil:
        while token + 16 <= last:
            n = note_pairs(&sequence[0], &starts[0], token, window, n_words, &batch, n)
            token += 16
            if n + window > GROUPS or token + 16 > last:
                add_cells(&batch, n, &triangle[0])
                n = 0
        for token in range(token, stop):
            for distance in range(1, reach_right(&starts[0], token, window) + 1):
                a, b = sequence[token], sequence[token + distance]
                if max(a, b) < n_words:
                    triangle[max(a, b) * (max(a, b) + 1) // 2 + min(a, b)] += 1


cdef inline Py_ssize_t note_pairs(
    const int32_t* sequence, const uint8_t* starts, Py_ssize_t token, int window, int32_t n_words,
    Batch* batch, Py_ssize_t n,
) noexcept nogil:
    """Appends a group for each distance from 16 consecutive tokens."""
    cdef uint32_t parted = 0, mask
    cdef Py_ssize_t distance, k
    cdef vi a, b, high, limit = visplat(n_words)
    for distance in range(1, window + 1):
        parted |= starts_from(starts, token + distance)
        mask = 0
        for k in range(16 // LANES):
            a = viload(sequence + token + k * LANES)
            b = viload(sequence + token + k * LANES + distance)
            high = vimin(vimax(a, b), limit)
            mask |= negative_lanes(high - limit) << k * LANES
            vistore(
                batch.cells + 16 * n + k * LANES,
                (high * (high + visplat(1)) >> 1) + vimin(vimin(a, b), high),
            )
        batch.masks[n] = mask & ~parted
        n += 1
    return n


cdef inline void add_cells(Batch* batch, Py_ssize_t n_groups, int32_t* triangle) noexcept nogil:
    cdef Py_ssize_t n = list_masks(batch.masks, n_groups, batch.chosen), i, k
    cdef size_t cells[UNROLL]
    for i in range(n):
        batch.chosen[i] = batch.cells[batch.chosen[i]]
        prefetch_to_write(triangle + batch.chosen[i])
    for i in range(n // UNROLL):
        for k in range(UNROLL):
            cells[k] = batch.chosen[i * UNROLL + k]
        for k in range(UNROLL):
            triangle[cells[k]] += 1
    for i in range(n - n % UNROLL, n):
        triangle[batch.chosen[i]] += 1


def mirror_rows(
    const int64_t[::1] offsets,
    int32_t first_row,
    int64_t[::1] cursors,
    int32_t[::1] columns,
    int32_t[::1] values=None,
):
    """Copies each entry (row, c) with c < len(cursors) to the place cursors[c], as (c, row).

    That cursor moves on. Without `values`, only the cursors move, which counts each column.
    """
    cdef Py_ssize_t row, entry, place, stop, ahead, n_rows = offsets.shape[0] - 1
    cdef int32_t n_words = cursors.shape[0]
    cdef int32_t* words = &columns[0]
    cdef int32_t* counts = &values[0] if values is not None else NULL
    with nogil:
        for row in range(n_rows):
            entry, stop, ahead = offsets[row], offsets[row + 1], offsets[min(row + 8, n_rows)]
            prefetch(words + ahead)
            if counts:
                prefetch(counts + ahead)
            while entry < stop and words[entry] < n_words:
                place = cursors[words[entry]]
                cursors[words[entry]] = place + 1
                if counts:
                    prefetch_to_write(words + place + 16)
                    prefetch_to_write(counts + place + 16)
                    words[place], counts[place] = first_row + row, counts[entry]
                entry += 1


def spread_rows(const int64_t[::1] offsets, const int64_t[::1] new_starts, int32_t[::1] entries):
    """Moves each row up to its new start."""
    cdef Py_ssize_t row
    with nogil:
        for row in reversed(range(offsets.shape[0] - 1)):
            memmove(
                &entries[0] + new_starts[row], &entries[0] + offsets[row],
                (offsets[row + 1] - offsets[row]) * sizeof(int32_t),
            )
