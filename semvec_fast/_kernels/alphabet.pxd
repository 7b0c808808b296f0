from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit

# A character's entry. The low 32 bits, XORed into its UTF-8 bytes, lower-case it.
cpdef enum Bit:
    COMBINING_CLASS = 32  # 8 bits
    KNOWN = 40
    WORD = 41
    MARK = 42  # belongs to the word before it
    HAN = 43
    ENDS_SENTENCE = 44
    HARD = 45  # is normalised in Python, with the characters that join it
    JOINS = 46  # may compose or change places with the character before it
    SIGMA = 47  # its lower case depends on the whole word


cdef class Alphabet:
    cdef uint64_t* entries
    cdef bint lowercase, strips_accents
    cdef object describe_page, normalize_bytes

    cdef int learn(self, uint32_t code) except -1 nogil


cdef inline int width(uint8_t lead) noexcept nogil:
    return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)


cdef inline bint has(uint64_t entry, Bit bit) noexcept nogil:
    return entry >> <int>bit & 1


cdef inline uint64_t entry_at(Alphabet alphabet, const uint8_t* p) except 0 nogil:
    """The entry of the valid UTF-8 character at p."""
    cdef uint32_t code = p[0]
    if code >= 0xF0:
        code = (code & 7) << 18 | (p[1] & 63) << 12 | (p[2] & 63) << 6 | p[3] & 63
    elif code >= 0xE0:
        code = (code & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63
    elif code >= 0xC0:
        code = (code & 31) << 6 | p[1] & 63
    if alphabet.entries[code] == 0:
        alphabet.learn(code)
    return alphabet.entries[code]


cdef inline uint64_t common_letters(const uint8_t* p, uint64_t leads) noexcept nogil:
    """The leads, among 64 bytes, of the commonest letters of the script that comes first.

    They need no look-up one by one: all are of one kind, in lower case and in NFC.
    """
    if not leads:
        return 0
    cdef uint8_t lead = p[lowest_bit(leads)]
    if lead == 0xD0 or lead == 0xD1:  # Cyrillic
        return _pairs(p, 0xD0, 0xB0, 0xBF) | _pairs(p, 0xD1, 0x80, 0x9F)
    if lead == 0xCE or lead == 0xCF:  # Greek
        return _pairs(p, 0xCE, 0xAC, 0xBF) | _pairs(p, 0xCF, 0x80, 0x8E)
    if 0xD7 <= lead <= 0xD9:  # Hebrew and Arabic
        return (
            _pairs(p, 0xD7, 0x90, 0xAA) | _pairs(p, 0xD8, 0xA0, 0xBF) | _pairs(p, 0xD9, 0x80, 0x8A)
        )
    if lead == 0xE0:  # Devanagari and Thai
        return bytes_between(p, 0xE0, 0xE0) & (
            _pairs(p + 1, 0xA4, 0x84, 0xB9) | _pairs(p + 1, 0xB8, 0x81, 0xB0)
        )
    if 0xE3 <= lead <= 0xE9:  # Han
        return bytes_between(p, 0xE5, 0xE9) | _pairs(p, 0xE4, 0xB8, 0xBF)
    return bytes_between(p, 0xEB, 0xEC)  # Hangul


cdef inline uint64_t common_signs(const uint8_t* p, uint64_t letters) noexcept nogil:
    """The leads of Devanagari's vowel signs, and of its viramas right after one of the letters.

    They need no look-up either: all are marks, and NFC leaves them in place.
    """
    if not letters or p[lowest_bit(letters)] != 0xE0:
        return 0
    return bytes_between(p, 0xE0, 0xE0) & (
        _pairs(p + 1, 0xA4, 0x81, 0x83) | _pairs(p + 1, 0xA4, 0xBE, 0xBF)
        | _pairs(p + 1, 0xA5, 0x80, 0x8C) | _pairs(p + 1, 0xA5, 0x8D, 0x8D) & letters << 3
    )


cdef inline uint64_t _pairs(
    const uint8_t* p, uint8_t first, uint8_t low, uint8_t high
) noexcept nogil:
    return bytes_between(p, first, first) & bytes_between(p + 1, low, high)


cdef inline int64_t previous(const uint8_t* text, int64_t position) noexcept nogil:
    position -= 1
    while text[position] & 0xC0 == 0x80:
        position -= 1
    return position
