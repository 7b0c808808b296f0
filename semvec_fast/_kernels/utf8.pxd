"""Writes and checks UTF-8."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport bytes_between

ctypedef fused code_unit:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    GROUP = 32  # characters that are encoded together


cdef inline int64_t encode(const code_unit* codes, int64_t length, uint8_t* out) noexcept nogil:
    """Writes up to GROUP bytes too many. Compilers vectorise every loop but the innermost last."""
    cdef code_unit[GROUP] group
    cdef uint32_t[GROUP] encoded
    cdef uint32_t[GROUP] widths
    cdef code_unit bits
    cdef int64_t i, size, n = 0
    while length:
        size = min(length, <int64_t>GROUP)
        if size == GROUP:
            memcpy(group, codes, sizeof(group))
        else:
            memset(group, 0, sizeof(group))
            memcpy(group, codes, size * sizeof(code_unit))
        codes, length, bits = codes + size, length - size, 0
        for i in range(GROUP):
            bits |= group[i]
        if bits < 0x80:
            for i in range(GROUP):
                out[n + i] = <uint8_t>group[i]
            n += size
            continue
        for i in range(GROUP):
            encoded[i] = _utf8(group[i])
            widths[i] = 1 + (group[i] >= 0x80) + (<uint32_t>group[i] >> 11 != 0)
            widths[i] += <uint32_t>group[i] >> 16 != 0
        for i in range(size):
            memcpy(out + n, &encoded[i], 4)
            n += widths[i]
    return n


cdef inline uint32_t _utf8(uint32_t code) noexcept nogil:
    """A character's bytes, the first lowest."""
    cdef uint32_t two = code >> 6 & 63 | (code & 63) << 8, three = code >> 12 & 63 | two << 8
    cdef uint32_t result = code if code < 0x80 else two | 0x80C0
    result = result if code < 0x800 else three | 0x8080E0
    return result if code < 0x10000 else code >> 18 | three << 8 | 0x808080F0U


cdef inline bint is_valid(const uint8_t* text, int64_t n_bytes) noexcept nogil:
    """Continuation bytes stand just where lead bytes call for them, and no form is forbidden."""
    cdef uint64_t two, three, four, carry = 0, errors = 0
    cdef int64_t block
    cdef const uint8_t* p
    for block in range(0, n_bytes + 1, 64):
        p = text + block
        if not carry | bytes_between(p, 0x80, 0xFF):
            continue
        two, three = bytes_between(p, 0xC2, 0xF4), bytes_between(p, 0xE0, 0xF4)
        four = bytes_between(p, 0xF0, 0xF4)
        errors |= bytes_between(p, 0x80, 0xBF) ^ (two << 1 | three << 2 | four << 3 | carry)
        errors |= bytes_between(p, 0xC0, 0xFF) ^ two
        carry = two >> 63 | three >> 62 | four >> 61
        if three:  # overlong forms, surrogates and code points over U+10FFFF
            errors |= bytes_between(p, 0xE0, 0xE0) & bytes_between(p + 1, 0x80, 0x9F)
            errors |= bytes_between(p, 0xED, 0xED) & bytes_between(p + 1, 0xA0, 0xBF)
            errors |= bytes_between(p, 0xF0, 0xF0) & bytes_between(p + 1, 0x80, 0x8F)
            errors |= bytes_between(p, 0xF4, 0xF4) & bytes_between(p + 1, 0x90, 0xBF)
    return errors == 0
