"""Rows of word2vec and GloVe files. Numbers are read without the C library's locale."""

from libc.math cimport NAN, fabs
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit

import numpy as np

cdef enum:
    OVERREAD = 64  # bytes that must follow the text

PADDING = bytes(OVERREAD)

cdef double[301] POWERS
POWERS[:] = [float(f"1e{exponent}") for exponent in range(301)]
cdef uint8_t[32] FIRST_BYTES  # 16 bytes from here + 16 - n keep the first n of 16
memset(FIRST_BYTES, 0xFF, 16)


cdef inline uint64_t load_eight(const uint8_t* p) noexcept nogil:
    cdef uint64_t eight
    memcpy(&eight, p, 8)
    return eight


cdef inline int64_t join_digits(uint64_t digits) noexcept nogil:
    """Eight digits, the first in the lowest byte, by joining neighbours three times."""
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFULL
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFULL
    return (digits * 10000 + (digits >> 32)) & 0xFFFFFFFFULL


cdef inline double parse_number(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """NaN if the text is not a number. The form -0.123, with up to 16 decimals, takes no loop."""
    cdef int negative = p[0] == b"-"
    cdef const uint8_t* units = p + negative
    cdef size_t n_decimals = end - units - 2
    if n_decimals > 16 or units[1] != b"." or <uint8_t>(units[0] - 48) > 9:
        return parse_any_number(p, end)
    cdef const uint8_t* mask = FIRST_BYTES + 16 - n_decimals
    cdef uint64_t high = (load_eight(units + 2) ^ 0x3030303030303030ULL) & load_eight(mask)
    cdef uint64_t low = (load_eight(units + 10) ^ 0x3030303030303030ULL) & load_eight(mask + 8)
    cdef uint64_t over_nine = (high + 0x7676767676767676ULL) | (low + 0x7676767676767676ULL)
    if (high | low | over_nine) & 0x8080808080808080ULL:
        return parse_any_number(p, end)
    cdef int64_t digits = (units[0] - 48) * 100_000_000LL + join_digits(high)
    return (digits * 100_000_000LL + join_digits(low)) / 1e16 * (1 - 2 * negative)


cdef double parse_any_number(const uint8_t* p, const uint8_t* end) noexcept nogil:
    cdef int sign = -1 if p[0] == b"-" else 1, exponent_sign
    cdef int64_t digits = 0, exponent = 0, written_exponent = 0
    cdef bint has_digit = False, past_point = False
    p += p[0] == b"-" or p[0] == b"+"
    while p < end and (48 <= p[0] <= 57 or (p[0] == b"." and not past_point)):
        if p[0] == b".":
            past_point = True
        elif digits < 100_000_000_000_000_000LL:
            digits, exponent, has_digit = digits * 10 + p[0] - 48, exponent - past_point, True
        else:
            exponent += not past_point
        p += 1
    if has_digit and p < end and p[0] | 32 == b"e":
        exponent_sign = -1 if p[1] == b"-" else 1
        p += 1 + (p[1] == b"-" or p[1] == b"+")
        has_digit = False
        while p < end and 48 <= p[0] <= 57:
            written_exponent, has_digit = min(written_exponent * 10 + p[0] - 48, 1 << 30), True
            p += 1
        exponent += exponent_sign * written_exponent
    if p != end or not has_digit:
        return NAN
    if exponent < 0:  # dividing by an exact power rounds once, multiplying by its inverse twice
        return digits / POWERS[min(-exponent, 300)] * sign
    return digits * POWERS[min(exponent, 300)] * sign


cdef inline Py_ssize_t find_fields(
    const uint8_t* line, Py_ssize_t length, const uint8_t** edges
) noexcept nogil:
    """Notes where each run of non-blank bytes starts and ends, and counts the runs."""
    cdef Py_ssize_t start, n_edges = 0
    cdef uint64_t filled, changes, previous = 0
    for start in range(0, length + 1, 64):
        filled = ~(bytes_between(line + start, 9, 13) | bytes_between(line + start, 32, 32))
        if length - start < 64:
            filled &= (1ULL << (length - start)) - 1
        changes = filled ^ (filled << 1 | previous)
        previous = filled >> 63
        while changes:
            edges[n_edges] = line + start + lowest_bit(changes)
            n_edges += 1
            changes &= changes - 1
    return n_edges // 2


cdef inline bint parse_values(const uint8_t** edges, Py_ssize_t dim, float* row) noexcept nogil:
    cdef Py_ssize_t d
    cdef bint finite = True
    cdef double value
    for d in range(dim):
        value = parse_number(edges[2 * d], edges[2 * d + 1])
        finite &= fabs(value) < 3.4028235677973366e38  # anything less rounds to a float32
        row[d] = value
    return finite


cdef inline bint is_surplus_value(const uint8_t** edges) noexcept nogil:
    """Whether the field before the values is one more of them, or ends a word like 'route 66'."""
    cdef double value = parse_number(edges[0], edges[1])
    return value == value and (
        memchr(edges[0], 46, edges[1] - edges[0]) != NULL
        or memchr(edges[2], 46, edges[3] - edges[2]) == NULL
    )


def parse_text(const uint8_t[::1] text, Py_ssize_t dim, Py_ssize_t limit):
    """Reads up to `limit` rows from whole lines, which PADDING follows.

    Gives the words (each ended by a newline), their vectors, the number of lines read, and whether
    it stopped at a line that is not a word and `dim` finite numbers.
    """
    cdef Py_ssize_t size = text.shape[0] - OVERREAD, n_rows = 0, n_lines = 0, n_bytes = 0, n_parts
    cdef bint failed = False
    matrix = np.empty((min(limit, size // (2 * dim) + 1), dim), np.float32)
    cdef float[:, ::1] rows = matrix
    cdef uint8_t[::1] words = np.empty(size + 1, np.uint8)
    cdef size_t[::1] scratch = np.empty(size + 2, np.uintp)
    cdef const uint8_t** edges = <const uint8_t**>&scratch[0]
    cdef const uint8_t* line = &text[0]
    cdef const uint8_t* end = line + size
    cdef const uint8_t* line_end
    with nogil:
        while line < end and n_rows < rows.shape[0]:
            line_end = <const uint8_t*>memchr(line, 10, end - line)
            line_end = end if line_end == NULL else line_end
            n_parts = find_fields(line, line_end - line, edges) - dim  # of the word
            if n_parts > -dim:
                failed = (
                    n_parts < (edges[0] == line)  # a blank at the start may stand for the word ""
                    or (n_parts > 1 and is_surplus_value(edges + 2 * n_parts - 2))
                    or not parse_values(edges + 2 * n_parts, dim, &rows[n_rows, 0])
                )
                if failed:
                    break
                if n_parts:
                    memcpy(&words[n_bytes], edges[0], edges[2 * n_parts - 1] - edges[0])
                    n_bytes += edges[2 * n_parts - 1] - edges[0]
                words[n_bytes] = 10
                n_bytes, n_rows = n_bytes + 1, n_rows + 1
            line, n_lines = line_end + 1, n_lines + 1
    return (&words[0])[:n_bytes], matrix[:n_rows], n_lines, failed


def parse_binary(const uint8_t[::1] data, Py_ssize_t dim, Py_ssize_t limit):
    """Reads up to `limit` whole records: maybe a newline, a word, a space and `dim` floats.

    Gives the words (each ended by a space), their vectors and the number of bytes read.
    """
    cdef Py_ssize_t size = data.shape[0], position = 0, start, n_rows = 0, n_bytes = 0, length
    matrix = np.empty((min(limit, size // (4 * dim)), dim), np.float32)
    cdef float[:, ::1] rows = matrix
    cdef uint8_t[::1] words = np.empty(size + 1, np.uint8)
    cdef const uint8_t* space
    with nogil:
        while position < size and n_rows < rows.shape[0]:
            start = position
            while start < size - 1 and data[start] == 10:
                start += 1
            space = <const uint8_t*>memchr(&data[start], 32, size - start)
            if space == NULL or space + 4 * dim > &data[size - 1]:
                break
            length = space + 1 - &data[start]
            memcpy(&words[n_bytes], &data[start], length)
            memcpy(&rows[n_rows, 0], space + 1, 4 * dim)
            position, n_bytes, n_rows = start + length + 4 * dim, n_bytes + length, n_rows + 1
    return (&words[0])[:n_bytes], matrix[:n_rows], position
