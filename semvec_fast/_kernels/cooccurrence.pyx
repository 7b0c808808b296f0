"""Builds sorted sparse rows one at a time in a dense array of sums.

A flag marks each cache line of sums in use, and another each line of those flags, so a row is read
back in order without a sort or a full scan. Work goes in short loops over batches: many processors
hold a load back until the address of every earlier store is known.

Each function fills `columns` and `values` from their start, writes the rows' lengths, and returns
how many rows it finished: it stops when another full row might not fit.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.bitmaps cimport (
    fill_bit_table, list_bits, negative_lanes, reach_left, reach_right,
)
from semvec_fast._kernels.simd cimport (
    LANES, bytes_between, count_bits, highest_bit, lowest_bit, prefetch, viload,
)

import numpy as np


cdef extern from "simd.h":
    ctypedef void inlined "ALWAYS_INLINED"  # GCC drops calls to a function that only prefetches

cpdef enum:
    MARGIN = 288  # entries that may be read or written beyond the end of the data
    SPARE_COLUMNS = 8  # past the last column, for words that only keep their place

cdef enum:
    LINE = 64
    BATCH = 64
    UNROLL = 8
    AHEAD = 24  # windows between a prefetch and its use
    NARROW = 32  # contexts, up to which a window is copied in a fixed number of steps

ctypedef fused count_t:
    int32_t
    int64_t
    double

cdef struct Text:
    const int32_t* sequence
    const uint8_t* starts
    Py_ssize_t length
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

fill_bit_table()


cdef class Scratch:
    """One thread's working space. Between rows the sums and flags are all zero."""

    cdef uint8_t[::1] sums, flags, summary
    cdef int32_t[::1] lines, contexts, reaches, offsets, ramp
    cdef uint64_t[::1] masks
    cdef Py_ssize_t n_columns, span

    def __init__(self, Py_ssize_t n_columns, Py_ssize_t item_size, Py_ssize_t span, aligned_zeros):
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
    const uint8_t[::1] starts,
    const uint32_t[::1] positions,
    int left,
    int right,
    const double[::1] weights,
    bint whole,
    const int64_t[::1] offsets,
    Scratch scratch,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    count_t[::1] values,
):
    """Row i sums the windows around positions[offsets[i]:offsets[i + 1]].

    Float sums take weights[left + offset] for each context. `whole` says that windows reach the
    ends of their segments and are not weighted.
    """
    cdef count_t* sums = <count_t*>&scratch.sums[0]
    cdef Text text = Text(&sequence[0], &starts[0], sequence.shape[0], left, right)
    cdef Py_ssize_t row = 0, filled = 0, n
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            n = offsets[row + 1] - offsets[row]
            if whole:
                add_segments(text, &positions[offsets[row]], n, sums, scratch)
            else:
                add_windows(text, &positions[offsets[row]], n, &weights[0], sums, scratch)
            lengths[row] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[row]
            row += 1
    return row


def unfold_triangle(
    const int32_t[::1] triangle,
    Py_ssize_t n_words,
    Py_ssize_t first,
    Scratch scratch,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    int32_t[::1] values,
):
    """Rows from `first` on of the symmetric matrix whose pairs `count_triangle` has counted."""
    cdef int32_t* sums = <int32_t*>&scratch.sums[0]
    cdef Py_ssize_t word = first, stop = min(n_words, first + lengths.shape[0]), filled = 0, other
    with nogil:
        while word < stop and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            memcpy(sums, &triangle[word * (word + 1) // 2], (word + 1) * sizeof(int32_t))
            for other in range(word + 1, n_words):
                sums[other] = triangle[other * (other + 1) // 2 + word]
            sums[word] *= 2
            memset(&scratch.flags[0], 1, n_words // 16 + 1)
            memset(&scratch.summary[0], 1, n_words // (16 * LINE) + 1)
            lengths[word - first] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[word - first]
            word += 1
    return word - first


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
    Text text, const uint32_t* positions, Py_ssize_t n_positions, const double* weights,
    count_t* sums, Scratch scratch,
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef Py_ssize_t n_lines = scratch.flags.shape[0], work = n_positions * scratch.span
    cdef Py_ssize_t start = 0, per_batch = BATCH // scratch.span + 1, n, size
    cdef bint sparse = 4 * work < n_lines, dense = work > 8 * n_lines
    if not sparse:
        memset(summary, 1, n_lines // LINE)
    if dense:
        memset(flags, 1, n_lines)
    while start < n_positions:
        n = min(n_positions - start, per_batch)
        size = gather(text, positions + start, n, count_t is double, scratch)
        if dense:
            add_batch(sums, NULL, NULL, weights, size, scratch)
        elif sparse:
            add_batch(sums, flags, summary, weights, size, scratch)
        else:
            add_batch(sums, flags, NULL, weights, size, scratch)
        start += n


cdef inline Py_ssize_t gather(
    Text text, const uint32_t* positions, Py_ssize_t n, bint with_offsets, Scratch scratch
) noexcept nogil:
    """Copies windows end to end, so that their varying lengths cost no branches later."""
    cdef int32_t* contexts = &scratch.contexts[0]
    cdef int32_t* offsets = &scratch.offsets[0]
    cdef int32_t* reaches = &scratch.reaches[0]
    cdef const int32_t* middle = &scratch.ramp[text.left]
    cdef Py_ssize_t i, before, after, steps, size = 0, span = text.left + text.right
    for i in range(n):
        fetch_window(text, positions[i + AHEAD])
        reaches[2 * i] = reach_left(text.starts, positions[i], text.left)
        reaches[2 * i + 1] = reach_right(text.starts, positions[i], text.right)
    for i in range(n):
        before, after = reaches[2 * i], reaches[2 * i + 1]
        steps = (span + 3) // 4 if span <= NARROW < text.length - positions[i] else 0
        copy_window(contexts + size, text.sequence + positions[i], before, after, steps)
        if with_offsets:
            copy_window(offsets + size, middle, before, after, steps)
        size += before + after
    return size


cdef inline inlined fetch_window(Text text, size_t token) noexcept nogil:
    cdef const int32_t* first = text.sequence + token - min(text.left, 16)
    cdef Py_ssize_t width = min(text.left + text.right, NARROW)
    prefetch(text.starts + token // 8 + 4)
    prefetch(first)
    prefetch(first + width + (width & 2) // 2)
    if width > 14:
        prefetch(first + width // 2)


cdef inline void copy_window(
    int32_t* target, const int32_t* centre, Py_ssize_t before, Py_ssize_t after, Py_ssize_t steps
) noexcept nogil:
    """The last context takes the place of the centre. With no `steps`, nothing more is read."""
    cdef Py_ssize_t i
    for i in range(steps):
        memcpy(target + 4 * i, centre - before + 4 * i, 4 * sizeof(int32_t))
    if not steps:
        memcpy(target, centre - before, (before + after) * sizeof(int32_t))
    target[before] = centre[after]


cdef inline void add_batch(
    count_t* sums, uint8_t* flags, uint8_t* summary, const double* weights, Py_ssize_t size,
    Scratch scratch,
) noexcept nogil:
    cdef const int32_t* contexts = &scratch.contexts[0]
    cdef const int32_t* offsets = &scratch.offsets[0]
    cdef size_t columns[UNROLL]
    cdef Py_ssize_t i, k
    for i in range(size // UNROLL):
        for k in range(UNROLL):
            columns[k] = contexts[i * UNROLL + k]
        for k in range(UNROLL):
            add(sums, flags, summary, columns[k], weight(sums, weights, offsets + i * UNROLL + k))
    for i in range(size - size % UNROLL, size):
        add(sums, flags, summary, contexts[i], weight(sums, weights, offsets + i))


cdef inline count_t weight(
    const count_t* kind, const double* weights, const int32_t* offset
) noexcept nogil:
    if count_t is double:
        return weights[offset[0]]
    else:
        return 1


cdef void add_segments(
    Text text, const uint32_t* positions, Py_ssize_t n_positions, count_t* sums, Scratch scratch
) noexcept nogil:
    """Reads a segment once, however often the word is in it: a token counts for each occurrence."""
    cdef const int32_t* sequence = text.sequence
    cdef Py_ssize_t first = 0, last, i, at, stop, times, left = text.left, right = text.right
    while first < n_positions:
        fetch_window(text, positions[first + 8])
        at = positions[first] - reach_left(text.starts, positions[first], text.length)
        stop = positions[first] + reach_right(text.starts, positions[first], text.length) + 1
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
            bits |= negative_lanes(-viload(line + i * LANES)) << i * LANES
        return bits
    else:
        bits = ~bytes_between(<const uint8_t*>line, 0, 0)
        for i in range(3):
            bits |= bits >> (1 << i)
        return (bits & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56  # every eighth bit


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
