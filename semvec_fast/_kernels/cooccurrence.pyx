"""Builds sorted sparse rows one at a time in a dense array of sums.

A flag marks each cache line of sums in use, and another each line of those flags, so a row is read
back in order without a sort or a full scan. Work goes in short loops over batches: many processors
hold a load back until the address of every earlier store is known.

Each function fills `columns` and `values` from their start, writes the rows' lengths, and returns
how many rows it finished: it stops when another full row might not fit.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.simd cimport (
    LANES, bytes_between, count_bits, highest_bit, lowest_bit, prefetch, vfrom_int, viload, visplat,
    vistore, vless_bits, vzero,
)

import numpy as np

from semvec_fast._core.arrays import aligned_zeros


cpdef enum:
    MARGIN = 288  # entries that may be read or written beyond the data, at either end
    SPARE_COLUMNS = 8  # past the last column, for words that only keep their place

cdef enum:
    LINE = 64
    BATCH = 256
    UNROLL = 8

ctypedef fused count_t:
    int32_t
    int64_t
    double

# The windows of the next batch, to be fetched from memory while this one is added up.
cdef struct Upcoming:
    const int32_t* sequence
    const uint32_t* positions
    Py_ssize_t n
    Py_ssize_t left
    Py_ssize_t right

cdef struct Source:
    const int64_t* starts
    const int64_t* stops
    const int32_t* column_map
    const void* columns
    const void* values
    bint wide_columns
    bint narrow_values


# Row b lists the positions of the set bits of b first. A last row leaves room for wide loads.
cdef int32_t SET_BITS[257 * 8]
SET_BITS[:] = np.argsort(~np.arange(257)[:, None] >> np.arange(8) & 1, kind="stable").ravel()


cdef class Scratch:
    """One thread's working space. Between rows the sums and flags are all zero."""

    cdef uint8_t[::1] sums, flags, summary
    cdef int32_t[::1] lines, contexts, reaches, offsets, ramp
    cdef uint64_t[::1] masks
    cdef Py_ssize_t n_columns, span

    def __init__(self, Py_ssize_t n_columns, Py_ssize_t item_size, Py_ssize_t span):
        n_pages = (n_columns + SPARE_COLUMNS) * item_size // (LINE * LINE) + 1
        self.n_columns, self.span = n_columns, span
        self.sums = aligned_zeros((n_pages * LINE * LINE,), np.uint8)
        self.flags = aligned_zeros((n_pages * LINE,), np.uint8)
        self.summary = aligned_zeros(((n_pages // LINE + 1) * LINE,), np.uint8)
        self.lines = np.empty(n_pages * LINE + MARGIN, np.int32)
        self.masks = np.empty(n_pages * LINE, np.uint64)
        self.contexts, self.offsets, self.reaches = np.empty((3, 2 * BATCH + span + MARGIN), "i4")
        self.ramp = np.arange(span + MARGIN, dtype=np.int32)


def count_windows(
    const int32_t[::1] sequence,
    const uint32_t[::1] positions,
    int left,
    int right,
    const double[::1] weights,
    bint whole,
    const int64_t[::1] starts,
    Scratch scratch,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    count_t[::1] values,
):
    """Row i sums the windows around positions[starts[i]:starts[i + 1]].

    Float sums take weights[left + offset] for each context. `whole` says that windows reach the
    ends of their segments and are not weighted.
    """
    cdef count_t* sums = <count_t*>&scratch.sums[0]
    cdef Py_ssize_t row = 0, filled = 0, n
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            n = starts[row + 1] - starts[row]
            if whole:
                add_segments(&sequence[0], &positions[starts[row]], n, left, right, sums, scratch)
            else:
                add_windows(
                    &sequence[0], &positions[starts[row]], n, left, right, &weights[0], sums,
                    scratch,
                )
            lengths[row] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[row]
            row += 1
    return row


def add_rows(
    list sources, Scratch scratch, int64_t[::1] lengths, int32_t[::1] columns, count_t[::1] values
):
    """Row i sums entries starts[i]:stops[i] of each (starts, stops, column_map, columns, values).

    All are contiguous. The values are int32 or have the type of the result; only positive ones
    count. A column mapped to -1 is left out.
    """
    cdef uint8_t[::1] memory = np.empty(len(sources) * sizeof(Source), np.uint8)
    cdef Source* table = <Source*>&memory[0]
    cdef Py_ssize_t n_sources = len(sources), row = 0, filled = 0, k
    for k, (starts, stops, column_map, indices, data) in enumerate(sources):
        table[k] = Source(
            <const int64_t*>address(starts), <const int64_t*>address(stops),
            <const int32_t*>address(column_map), address(indices), address(data),
            indices.dtype == np.int64, data.dtype == np.int32,
        )
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            for k in range(n_sources):
                add_source(table[k], row, <count_t*>&scratch.sums[0], scratch)
            lengths[row] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[row]
            row += 1
    return row


cdef const void* address(array) except? NULL:
    return <const void*><size_t>array.ctypes.data


cdef inline void add(
    count_t* sums, uint8_t* flags, uint8_t* summary, size_t column, count_t weight
) noexcept nogil:
    """A level is NULL where all its flags have been set beforehand."""
    sums[column] += weight
    if flags:
        flags[column // (LINE // sizeof(count_t))] = 1
    if summary:
        summary[column // (LINE * LINE // sizeof(count_t))] = 1


cdef void add_windows(
    const int32_t* sequence, const uint32_t* positions, Py_ssize_t n_positions, int left, int right,
    const double* weights, count_t* sums, Scratch scratch,
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef Py_ssize_t n_lines = scratch.flags.shape[0], work = n_positions * scratch.span
    cdef Py_ssize_t start = 0, n, size
    cdef Upcoming upcoming = Upcoming(
        sequence, NULL, 0, min(max(left, LANES), 16), min(max(right, LANES), 16)
    )
    cdef Py_ssize_t per_batch = BATCH // scratch.span + 1
    cdef bint sparse = 4 * work < n_lines, dense = work > 8 * n_lines
    if not sparse:
        memset(summary, 1, n_lines // LINE)
    if dense:
        memset(flags, 1, n_lines)
    while start < n_positions:
        n = min(n_positions - start, per_batch)
        upcoming.positions, upcoming.n = positions + start + per_batch + 8, n
        size = gather(sequence, positions + start, n, left, right, count_t is double, scratch)
        if dense:
            add_batch(sums, NULL, NULL, weights, size, upcoming, scratch)
        elif sparse:
            add_batch(sums, flags, summary, weights, size, upcoming, scratch)
        else:
            add_batch(sums, flags, NULL, weights, size, upcoming, scratch)
        start += n


cdef inline Py_ssize_t gather(
    const int32_t* sequence, const uint32_t* positions, Py_ssize_t n, Py_ssize_t left,
    Py_ssize_t right, bint with_offsets, Scratch scratch,
) noexcept nogil:
    """Copies windows end to end, so that their varying lengths cost no branches later."""
    cdef int32_t* contexts = &scratch.contexts[0]
    cdef int32_t* offsets = &scratch.offsets[0]
    cdef int32_t* reaches = &scratch.reaches[0]
    cdef const int32_t* middle = &scratch.ramp[left]
    cdef const int32_t* centre
    cdef Py_ssize_t i, before, after, size = 0
    for i in range(n):
        centre = sequence + positions[i]
        reaches[2 * i], reaches[2 * i + 1] = reach_left(centre, left), reach_right(centre, right)
    for i in range(n):
        centre, before, after = sequence + positions[i], reaches[2 * i], reaches[2 * i + 1]
        copy(contexts + size, centre - before, left, before)
        copy(contexts + size + before, centre + 1, right, after)
        if with_offsets:
            copy(offsets + size, middle - before, left, before)
            copy(offsets + size + before, middle + 1, right, after)
        size += before + after
    return size


cdef inline void add_batch(
    count_t* sums, uint8_t* flags, uint8_t* summary, const double* weights, Py_ssize_t size,
    Upcoming upcoming, Scratch scratch,
) noexcept nogil:
    cdef const int32_t* contexts = &scratch.contexts[0]
    cdef const int32_t* offsets = &scratch.offsets[0]
    cdef size_t columns[UNROLL]
    cdef Py_ssize_t i, k
    for i in range(size // UNROLL, upcoming.n):
        fetch_window(upcoming, i)
    for i in range(size // UNROLL):
        if i < upcoming.n:
            fetch_window(upcoming, i)
        for k in range(UNROLL):
            columns[k] = contexts[i * UNROLL + k]
        for k in range(UNROLL):
            add(sums, flags, summary, columns[k], weight(sums, weights, offsets + i * UNROLL + k))
    for i in range(size - size % UNROLL, size):
        add(sums, flags, summary, contexts[i], weight(sums, weights, offsets + i))


cdef inline void fetch_window(Upcoming upcoming, Py_ssize_t i) noexcept nogil:
    cdef const int32_t* centre = upcoming.sequence + upcoming.positions[i]
    prefetch(centre - upcoming.left)
    prefetch(centre + upcoming.right)
    if upcoming.left + upcoming.right > 16:
        prefetch(centre)


cdef inline count_t weight(
    const count_t* kind, const double* weights, const int32_t* offset
) noexcept nogil:
    if count_t is double:
        return weights[offset[0]]
    else:
        return 1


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


cdef inline void copy(
    int32_t* target, const int32_t* source, Py_ssize_t window, Py_ssize_t n
) noexcept nogil:
    """At least n entries; for a small window always as many, which the processor can foresee."""
    cdef Py_ssize_t i = LANES
    vistore(target, viload(source))
    while i < (window if window <= 16 else n):
        vistore(target + i, viload(source + i))
        i += LANES


cdef void add_segments(
    const int32_t* sequence, const uint32_t* positions, Py_ssize_t n_positions, int left, int right,
    count_t* sums, Scratch scratch,
) noexcept nogil:
    """Reads a segment once, however often the word is in it: a token counts for each occurrence."""
    cdef Py_ssize_t first = 0, last, i, at, stop, times
    while first < n_positions:
        prefetch(sequence + positions[first + 8])
        at = positions[first] - reach_left(sequence + positions[first], 1 << 30)
        stop = positions[first] + reach_right(sequence + positions[first], 1 << 30) + 1
        last = first + 1
        while last < n_positions and positions[last] < stop:
            last += 1
        for i in range(first, last + 1):
            times = (right > 0) * (i - first) + (left > 0) * (last - i)  # before occurrence i
            add_run(sequence, at, positions[i] if i < last else stop, times, sums, scratch)
            if i < last:
                at = positions[i] + 1
                add_run(sequence, at - 1, at, times - (left > 0), sums, scratch)
        first = last


cdef inline void add_run(
    const int32_t* sequence, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t times, count_t* sums,
    Scratch scratch,
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef Py_ssize_t i
    for i in range(start, stop if times else start):
        add(sums, flags, summary, sequence[i], <count_t>times)


cdef inline void add_source(
    Source source, Py_ssize_t row, count_t* sums, Scratch scratch
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef int32_t* contexts = &scratch.contexts[0]
    cdef Py_ssize_t start = source.starts[row], n, i
    cdef count_t value
    while start < source.stops[row]:
        n = min(BATCH, source.stops[row] - start)
        for i in range(n):
            if source.wide_columns:
                contexts[i] = source.column_map[(<const int64_t*>source.columns)[start + i]]
            else:
                contexts[i] = source.column_map[(<const int32_t*>source.columns)[start + i]]
        for i in range(n):
            if source.narrow_values:
                value = (<const int32_t*>source.values)[start + i]
            else:
                value = (<const count_t*>source.values)[start + i]
            if value > 0 and contexts[i] >= 0:
                add(sums, flags, summary, contexts[i], value)
        start += n


cdef inline Py_ssize_t take_row(Scratch scratch, int32_t* columns, count_t* values) noexcept nogil:
    """Writes the columns in use, in order, with their sums; clears them; returns their number."""
    cdef count_t* sums = <count_t*>&scratch.sums[0]
    cdef int32_t* lines = &scratch.lines[0]
    cdef uint64_t* masks = &scratch.masks[0]
    cdef Py_ssize_t i, part, n = 0, n_lines = scratch.summary.shape[0] // LINE
    cdef Py_ssize_t per_line = LINE // sizeof(count_t)
    cdef uint64_t mask
    cdef int32_t base
    for i in range(n_lines):
        lines[i] = i
    n_lines = take_flags(&scratch.summary[0], lines, n_lines, masks, columns)
    n_lines = take_flags(&scratch.flags[0], columns, n_lines, masks, lines)
    for i in range(n_lines):
        masks[i] = sums_in_use(sums + lines[i] * per_line)
    for i in range(n_lines):
        mask, base = masks[i], lines[i] * per_line
        for part in range(per_line // 8):
            n += list_bits(mask >> 8 * part & 255, base + 8 * part, columns + n)
    for i in range(n):
        values[i] = sums[columns[i]]
    clear(<uint8_t*>sums, lines, n_lines)
    while n and columns[n - 1] >= scratch.n_columns:
        n -= 1
    return n


cdef inline uint64_t sums_in_use(const count_t* line) noexcept nogil:
    """A bit for each sum of a cache line that is not zero."""
    cdef uint64_t bits = 0
    cdef Py_ssize_t i
    if count_t is int32_t:
        for i in range(16 // LANES):
            bits |= vless_bits(vzero(), vfrom_int(viload(line + i * LANES))) << i * LANES
        return bits
    else:
        bits = ~bytes_between(<const uint8_t*>line, 0, 0)
        for i in range(3):
            bits |= bits >> (1 << i)
        return (bits & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56  # every eighth bit


cdef inline int list_bits(uint64_t byte, int32_t base, int32_t* out) noexcept nogil:
    """Writes base + the position of each set bit, with no branch, and returns how many."""
    cdef Py_ssize_t i
    for i in range((8 + LANES - 1) // LANES):
        vistore(out + i * LANES, viload(&SET_BITS[8 * byte + i * LANES]) + visplat(base))
    return count_bits(byte)


cdef inline Py_ssize_t take_flags(
    uint8_t* flags, const int32_t* lines, Py_ssize_t n_lines, uint64_t* masks, int32_t* out
) noexcept nogil:
    """Lists and clears the flags that are set within the given cache lines."""
    cdef Py_ssize_t i, k, n = 0
    cdef int32_t base
    cdef uint64_t bits
    for i in range(n_lines):
        masks[i] = bytes_between(flags + <Py_ssize_t>lines[i] * LINE, 1, 1)
    for i in range(n_lines):
        bits, base = masks[i], lines[i] * LINE
        if count_bits(bits) > 2:
            for k in range(8):
                n += list_bits(bits >> 8 * k & 255, base + 8 * k, out + n)
        else:
            out[n] = base + lowest_bit(bits | 1ULL << 63)
            out[n + 1] = base + highest_bit(bits | 1)
            n += count_bits(bits)
    clear(flags, lines, n_lines)
    return n


cdef inline void clear(uint8_t* memory, const int32_t* lines, Py_ssize_t n_lines) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_lines):
        memset(memory + <Py_ssize_t>lines[i] * LINE, 0, LINE)
