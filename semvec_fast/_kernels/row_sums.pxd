"""Builds sorted sparse rows one at a time in a dense array of sums.

A flag marks each cache line of sums in use, and another each line of those flags, so a row is read
back in order without a sort or a full scan. Work goes in short loops over batches: many processors
hold a load back until the address of every earlier store is known.

A function that makes rows fills `columns` and `values` from their start, writes the rows' lengths,
and returns how many rows it finished: it stops when another full row might not fit.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.bitmaps cimport list_bits, negative_lanes
from semvec_fast._kernels.simd cimport (
    LANES, bytes_between, count_bits, highest_bit, lowest_bit, viload,
)


cpdef enum:
    MARGIN = 288  # entries that may be read or written beyond the end of the data
    SPARE_COLUMNS = 8  # past the last column, for words that only keep their place

cdef enum:
    LINE = 64
    BATCH = 64

ctypedef fused count_t:
    int32_t
    int64_t
    double


cdef class Scratch:
    cdef uint8_t[::1] sums, flags, summary
    cdef int32_t[::1] lines, contexts, reaches, offsets, ramp
    cdef uint64_t[::1] masks
    cdef Py_ssize_t n_columns, span, most_sorted


cdef inline void add(
    count_t* sums, uint8_t* flags, uint8_t* summary, size_t column, count_t weight
) noexcept nogil:
    """A level is NULL where all its flags have been set beforehand."""
    sums[column] += weight
    if flags:
        flags[column // (LINE // sizeof(count_t))] = 1
    if summary:
        summary[column // (LINE * LINE // sizeof(count_t))] = 1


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
    return without_spares(columns, n, scratch.n_columns)


cdef inline Py_ssize_t without_spares(
    const int32_t* columns, Py_ssize_t n, Py_ssize_t n_columns
) noexcept nogil:
    while n and columns[n - 1] >= n_columns:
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
