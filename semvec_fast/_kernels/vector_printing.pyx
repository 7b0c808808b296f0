"""Rows of word2vec files. A number gets as few digits as bring back the same float32."""

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

import numpy as np

cdef enum:
    LONGEST_NUMBER = 16  # " -0.000123456789" and " -1.23456789e-10"
    OVERWRITE = 16  # bytes past a number that printing it may touch

cdef double[64] POWERS
POWERS[:] = [float(f"1e{exponent}") for exponent in range(64)]


cdef inline double shifted(double value, int exponent) noexcept nogil:
    """value * 10^exponent, rounded once while the power is exact (up to 10^22)."""
    return value * POWERS[exponent] if exponent >= 0 else value / POWERS[-exponent]


cdef inline uint64_t split_digits(uint64_t number) noexcept nogil:
    """Eight digits, the first in the lowest byte, by halving every group three times."""
    cdef uint64_t groups = number // 10000 | number % 10000 << 32
    cdef uint64_t upper = (groups * 10486 >> 20) & 0x0000007F0000007FULL
    groups = upper | (groups - 100 * upper) << 16
    upper = (groups * 103 >> 10) & 0x000F000F000F000FULL
    return upper | (groups - 10 * upper) << 8


cdef inline int64_t nine_digits(float size, int exponent) noexcept nogil:
    """size / 10^(exponent - 8), rounded to the fewest digits that still single out `size`.

    Nine always do. Any shorter form than six is the same as six with its zeros removed.
    """
    cdef double scaled = shifted(size, 8 - exponent)
    cdef int64_t best = <int64_t>(scaled + 0.5), rounded, step = 1
    if not -14 <= exponent <= 30:  # the check below would itself be rounded
        return best
    for _ in range(3):
        step *= 10
        rounded = <int64_t>(scaled * (1.0 / step) + 0.5) * step
        best += (rounded - best) * (<float>shifted(rounded, exponent - 8) == size)
    return best


cdef inline uint8_t* print_number(uint8_t* out, float value) noexcept nogil:
    """Writes a space and a finite value, and gives the position after them."""
    cdef uint32_t bits
    cdef double size = fabs(value)
    cdef int exponent = 0, n_more = 0, byte
    cdef int64_t digits = 0
    memcpy(&bits, &value, 4)
    memcpy(out, b" -", 2)
    out += 1 + (bits >> 31)
    if size > 0:
        exponent = (<int>(bits >> 23 & 0xFF) - 127) * 1233 >> 12  # log10(2) = 1233 / 4096
        exponent += shifted(size, 8 - exponent) >= 1e9
        while shifted(size, 8 - exponent) < 1e8:  # a subnormal value
            exponent -= 1
        digits = nine_digits(size, exponent)
        if digits >= 1_000_000_000:
            digits, exponent = digits // 10, exponent + 1
    cdef uint64_t more = split_digits(digits % 100_000_000)
    for byte in range(8):
        n_more += more >> 8 * byte != 0
    more |= 0x3030303030303030ULL
    if -4 <= exponent < 0:
        memcpy(out, b"0.000", 5)
        out[1 - exponent] = 48 + digits // 100_000_000
        memcpy(out + 2 - exponent, &more, 8)
        return out + 2 - exponent + n_more
    out[0], out[1] = 48 + digits // 100_000_000, 46
    memcpy(out + 2, &more, 8)
    out += 2 + max(n_more, 1)
    if exponent == 0:
        return out
    memcpy(out, b"e-" if exponent < 0 else b"e+", 2)
    out[2], out[3] = 48 + abs(exponent) // 10, 48 + abs(exponent) % 10
    return out + 4


def print_rows(const uint8_t[::1] words, const float[:, ::1] matrix, bint binary):
    """The file's bytes for finite rows. Each row's word stands in `words`, ended by a space."""
    cdef Py_ssize_t dim = matrix.shape[1], row, d, length
    result = np.empty(
        words.shape[0] + matrix.shape[0] * (dim * (4 if binary else LONGEST_NUMBER) + 1)
        + OVERWRITE,
        np.uint8,
    )
    cdef uint8_t[::1] text = result
    cdef uint8_t* out = &text[0]
    cdef const uint8_t* word = &words[0]
    with nogil:
        for row in range(matrix.shape[0]):
            length = <const uint8_t*>memchr(word, 32, &words[0] + words.shape[0] - word) - word
            memcpy(out, word, length + 1)
            word, out = word + length + 1, out + length
            if binary:
                memcpy(out + 1, &matrix[row, 0], 4 * dim)
                out += 1 + 4 * dim
            else:
                for d in range(dim):
                    out = print_number(out, matrix[row, d])
            out[0] = 10
            out += 1
    return result[:out - &text[0]]
