"""Builds sorted sparse rows one at a time in a dense array of sums.

Each function fills `columns` and `values` from their start, writes the rows' lengths, and returns
how many rows it finished: it stops when another full row might not fit.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.simd cimport (
    LANES, bytes_between, count_bits, lowest_bit, prefetch, vfrom_int, vi, viload, visplat, vistore,
    vless_bits, vzero,
)

import numpy as np


cdef extern from "simd_cooc.h" nogil:
    int highest_bit(uint64_t bits)

cpdef enum:
    MARGIN = 32  # entries that may be read or written beyond the data, at either end
    SPARE_COLUMNS = 8  # past the last column, for words that only keep their place

cdef enum:
    BATCH = 512
    SHORT_ROW = 56

ctypedef fused count_t:
    int32_t
    int64_t
    double

cdef struct Source:
    const int64_t* starts
    const int64_t* stops
    const int32_t* column_map
    const void* columns
    const void* values
    bint wide_columns
    bint narrow_values


cdef class Scratch:
    """One thread's working space. A column is in `touched` once its sum is above zero."""

    cdef int32_t[::1] touched, contexts, offsets, ramp
    cdef uint64_t[::1] bits
    cdef uint8_t[::1] used_words
    cdef Py_ssize_t n_columns

    def __init__(self, Py_ssize_t n_columns, Py_ssize_t span=0):
        self.n_columns = n_columns
        self.touched = np.zeros(n_columns + MARGIN, np.int32)
        self.bits = np.zeros(n_columns // 64 + 1, np.uint64)
        self.used_words = np.zeros(64 * (n_columns // 4096 + 1), np.uint8)
        self.contexts, self.offsets = np.empty((2, BATCH + span + MARGIN), np.int32)
        self.ramp = np.arange(span + MARGIN, dtype=np.int32)


def count_windows(
    const int32_t[::1] sequence,
    const uint32_t[::1] positions,
    int left,
    int right,
    const double[::1] weights,
    bint whole,
    Scratch scratch,
    count_t[::1] sums,
    const int64_t[::1] starts,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    count_t[::1] values,
):
    """Row i sums the windows around positions[starts[i]:starts[i + 1]].

    Float sums take weights[left + offset] for each context. `whole` says that windows reach the
    ends of their segments and are not weighted.
    """
    cdef Py_ssize_t row = 0, n = 0, filled = 0, spare
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            for spare in range(SPARE_COLUMNS):
                sums[scratch.n_columns + spare] = 1  # so that they are never listed as touched
            if whole:
                n = add_segments(
                    &sequence[0], &positions[starts[row]], starts[row + 1] - starts[row],
                    left > 0, right > 0, &sums[0], &scratch.touched[0],
                )
            else:
                n = add_windows(
                    &sequence[0], &positions[starts[row]], starts[row + 1] - starts[row],
                    left, right, &weights[0], &sums[0], scratch,
                )
            take_row(scratch, n, &sums[0], &columns[filled], &values[filled])
            lengths[row] = n
            filled += n
            row += 1
    return row


def add_rows(
    list sources,
    Scratch scratch,
    count_t[::1] sums,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    count_t[::1] values,
):
    """Row i sums entries starts[i]:stops[i] of each (starts, stops, column_map, columns, values).

    All are contiguous. The values are int32 or have the type of `sums`; a column mapped to -1 is
    left out.
    """
    cdef uint8_t[::1] memory = np.empty(len(sources) * sizeof(Source), np.uint8)
    cdef Source* table = <Source*>&memory[0]
    cdef Py_ssize_t n_sources = len(sources), row = 0, filled = 0, n, k
    for k, (starts, stops, column_map, indices, data) in enumerate(sources):
        table[k] = Source(
            <const int64_t*>address(starts), <const int64_t*>address(stops),
            <const int32_t*>address(column_map), address(indices), address(data),
            indices.dtype == np.int64, data.dtype == np.int32,
        )
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            n = 0
            for k in range(n_sources):
                n = add_source(table[k], row, &sums[0], &scratch.touched[0], n)
            take_row(scratch, n, &sums[0], &columns[filled], &values[filled])
            lengths[row] = n
            filled += n
            row += 1
    return row


cdef const void* address(array) except? NULL:
    return <const void*><size_t>array.ctypes.data


cdef inline Py_ssize_t add(
    count_t* sums, int32_t* touched, Py_ssize_t n, int32_t column, count_t weight
) noexcept nogil:
    cdef count_t before = sums[column]
    sums[column] = before + weight
    touched[n] = column
    return n + (before <= 0)


cdef Py_ssize_t add_windows(
    const int32_t* sequence, const uint32_t* positions, Py_ssize_t n_positions, int left, int right,
    const double* weights, count_t* sums, Scratch scratch,
) noexcept nogil:
    """Copies windows into a batch first, so that their varying lengths cost no branches."""
    cdef int32_t* contexts = &scratch.contexts[0]
    cdef int32_t* offsets = &scratch.offsets[0]
    cdef int32_t* touched = &scratch.touched[0]
    cdef const int32_t* middle = &scratch.ramp[left]
    cdef const int32_t* centre
    cdef Py_ssize_t i = 0, j, size, before, after, n = 0
    while i < n_positions:
        size = 0
        while size < BATCH and i < n_positions:
            centre = sequence + positions[i + MARGIN - 1]
            prefetch(centre - min(left, 16))
            prefetch(centre + min(right, 16))
            if left + right > 16:
                prefetch(centre)
            centre = sequence + positions[i]
            before, after = reach_left(centre, left), reach_right(centre, right)
            copy(contexts + size, centre - before, before)
            copy(contexts + size + before, centre + 1, after)
            if count_t is double:
                copy(offsets + size, middle - before, before)
                copy(offsets + size + before, middle + 1, after)
            size += before + after
            i += 1
        for j in range(size):
            if count_t is double:
                n = add(sums, touched, n, contexts[j], weights[offsets[j]])
            else:
                n = add(sums, touched, n, contexts[j], <count_t>1)
    return n


cdef inline uint64_t segment_ends(const int32_t* p) noexcept nogil:
    return vless_bits(vfrom_int(viload(p)), vzero())


cdef inline Py_ssize_t reach_right(const int32_t* centre, Py_ssize_t window) noexcept nogil:
    cdef Py_ssize_t n = 0
    while n + LANES < window and not segment_ends(centre + 1 + n):
        n += LANES
    return min(window, n + lowest_bit(segment_ends(centre + 1 + n) | 1 << LANES))


cdef inline Py_ssize_t reach_left(const int32_t* centre, Py_ssize_t window) noexcept nogil:
    cdef Py_ssize_t n = LANES
    while n < window and not segment_ends(centre - n):
        n += LANES
    return min(window, n - highest_bit(segment_ends(centre - n) << 1 | 1))


cdef inline void copy(int32_t* target, const int32_t* source, Py_ssize_t n) noexcept nogil:
    """Whole vectors, and at least one."""
    cdef Py_ssize_t i = LANES
    vistore(target, viload(source))
    while i < n:
        vistore(target + i, viload(source + i))
        i += LANES


cdef Py_ssize_t add_segments(
    const int32_t* sequence, const uint32_t* positions, Py_ssize_t n_positions, bint left,
    bint right, count_t* sums, int32_t* touched,
) noexcept nogil:
    """Reads a segment once, however often the word is in it: a token counts for each occurrence."""
    cdef Py_ssize_t first = 0, last, i, at, stop, weight, n = 0
    while first < n_positions:
        prefetch(sequence + positions[first + 8])
        at = positions[first] - reach_left(sequence + positions[first], 1 << 30)
        stop = positions[first] + reach_right(sequence + positions[first], 1 << 30) + 1
        last = first + 1
        while last < n_positions and positions[last] < stop:
            last += 1
        for i in range(first, last + 1):
            weight = right * (i - first) + left * (last - i)  # of the tokens before occurrence i
            n = add_run(sequence, at, positions[i] if i < last else stop, weight, sums, touched, n)
            if i < last:
                at = positions[i] + 1
                n = add_run(sequence, at - 1, at, weight - left, sums, touched, n)
        first = last
    return n


cdef inline Py_ssize_t add_run(
    const int32_t* sequence, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t weight, count_t* sums,
    int32_t* touched, Py_ssize_t n,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(start, stop if weight else start):
        n = add(sums, touched, n, sequence[i], <count_t>weight)
    return n


cdef inline Py_ssize_t add_source(
    Source source, Py_ssize_t row, count_t* sums, int32_t* touched, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t column
    cdef count_t value
    for i in range(source.starts[row], source.stops[row]):
        if source.wide_columns:
            column = source.column_map[(<const int64_t*>source.columns)[i]]
        else:
            column = source.column_map[(<const int32_t*>source.columns)[i]]
        if source.narrow_values:
            value = (<const int32_t*>source.values)[i]
        else:
            value = (<const count_t*>source.values)[i]
        if column >= 0 and value > 0:
            n = add(sums, touched, n, column, value)
    return n


cdef inline void take_row(
    Scratch scratch, Py_ssize_t n, count_t* sums, int32_t* columns, count_t* values
) noexcept nogil:
    """Writes the touched columns in order with their sums, and clears those."""
    cdef Py_ssize_t i
    if n <= SHORT_ROW:
        sort_by_rank(&scratch.touched[0], n, columns)
    else:
        sort_by_bitmap(scratch, n, columns)
    for i in range(n):
        values[i] = sums[columns[i]]
        sums[columns[i]] = 0


cdef inline void sort_by_rank(const int32_t* touched, Py_ssize_t n, int32_t* out) noexcept nogil:
    """Distinct numbers each belong after all the smaller ones."""
    cdef int32_t ranks[SHORT_ROW + LANES]
    cdef Py_ssize_t i, j
    cdef vi own, smaller
    for i in range((n + LANES - 1) // LANES):
        own, smaller = viload(touched + i * LANES), visplat(0)
        for j in range(n):
            smaller -= (visplat(touched[j]) - own) >> 31
        vistore(ranks + i * LANES, smaller)
    for i in range(n):
        out[ranks[i]] = touched[i]


cdef inline void sort_by_bitmap(Scratch scratch, Py_ssize_t n, int32_t* out) noexcept nogil:
    """Sets a bit per column and a byte per 64 bits, then reads both in order."""
    cdef const int32_t* touched = &scratch.touched[0]
    cdef uint64_t* bits = &scratch.bits[0]
    cdef uint8_t* used_words = &scratch.used_words[0]
    cdef Py_ssize_t i, word
    cdef uint64_t used
    for i in range(n):
        word = touched[i] >> 6
        bits[word] |= 1ULL << (touched[i] & 63)
        used_words[word] = 1
    for i in range(scratch.used_words.shape[0] // 64):
        used = bytes_between(used_words + 64 * i, 1, 1)
        memset(used_words + 64 * i, 0, 64)
        while used:
            word = 64 * i + lowest_bit(used)
            out += list_bits(bits[word], 64 * word, out)
            bits[word] = 0
            used &= used - 1


cdef inline int list_bits(uint64_t bits, int32_t base, int32_t* out) noexcept nogil:
    """Writes four at a time, so that a sparse word costs no mispredicted branch."""
    cdef int i, n = count_bits(bits)
    while bits:
        for i in range(4):
            out[i] = base + lowest_bit(bits | 1ULL << 63)
            bits &= bits - 1
        out += 4
    return n
