"""Lists of set bits, and the bitmap that marks where the segments of a text start.

A module that uses `list_bits` calls `fill_bit_table` as it is imported.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from semvec_fast._kernels.integers cimport little_endian32
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, highest_bit, lowest_bit, vfrom_int, vi, viload, visplat, vistore,
    vless_bits, vzero,
)


# Row b lists the positions of the set bits of b. A last row leaves room for wide loads.
cdef extern from *:
    "static int32_t SET_BITS[257 * 8];"
    int32_t SET_BITS[257 * 8]

cdef enum:
    BITS_BEFORE = 32  # clear bits ahead of the first token's
    STEP = 24  # bits that one load is sure to cover


cdef inline void fill_bit_table() noexcept:
    cdef int byte, bit
    for byte in range(256):
        for bit in range(8):
            SET_BITS[8 * byte + count_bits(byte & (1 << bit) - 1)] = bit


cdef inline int list_bits(uint64_t byte, int32_t base, int32_t* out) noexcept nogil:
    """Writes base + the position of each set bit, with no branch, and returns how many."""
    cdef Py_ssize_t i
    for i in range((8 + LANES - 1) // LANES):
        vistore(out + i * LANES, viload(&SET_BITS[8 * byte + i * LANES]) + visplat(base))
    return count_bits(byte)


cdef inline Py_ssize_t list_masks(const uint32_t* masks, Py_ssize_t n, int32_t* out) noexcept nogil:
    """Lists the set bits of n masks of 16 bits each, taken end to end."""
    cdef Py_ssize_t i, size = 0
    for i in range(n):
        size += list_bits(masks[i] & 255, 16 * i, out + size)
        size += list_bits(masks[i] >> 8, 16 * i + 8, out + size)
    return size


cdef inline uint32_t negative_lanes(vi v) noexcept nogil:
    return vless_bits(vfrom_int(v), vzero())


cdef inline uint32_t starts_from(const uint8_t* starts, Py_ssize_t token) noexcept nogil:
    """Bit i tells whether a segment starts at token + i, for i < STEP."""
    cdef size_t bit = token + BITS_BEFORE
    return little_endian32(starts + bit // 8) >> bit % 8 & (1 << STEP) - 1


cdef inline Py_ssize_t reach_right(
    const uint8_t* starts, Py_ssize_t token, Py_ssize_t window
) noexcept nogil:
    """How many tokens follow this one in its segment, up to `window`."""
    cdef Py_ssize_t n = 0
    while n + STEP < window and not starts_from(starts, token + 1 + n):
        n += STEP
    return min(window, n + lowest_bit(starts_from(starts, token + 1 + n) | 1 << STEP))


cdef inline Py_ssize_t reach_left(
    const uint8_t* starts, Py_ssize_t token, Py_ssize_t window
) noexcept nogil:
    cdef Py_ssize_t n = STEP
    while n < window and not starts_from(starts, token + 1 - n):
        n += STEP
    return min(window, n - highest_bit(starts_from(starts, token + 1 - n) << 1 | 1))
