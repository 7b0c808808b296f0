from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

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
    cdef bint lowercase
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


cdef inline int64_t previous(const uint8_t* text, int64_t position) noexcept nogil:
    position -= 1
    while text[position] & 0xC0 == 0x80:
        position -= 1
    return position
