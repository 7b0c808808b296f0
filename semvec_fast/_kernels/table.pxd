from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef struct Slot:
    uint64_t head  # a short word's first 8 bytes, or a long word's hash
    uint32_t tail  # 3 more bytes and the length + 1
    uint32_t number  # the id + 1, or 0 in an empty slot


cdef class Table:
    # Word i is text[offsets[i]:offsets[i + 1]].
    cdef uint8_t* text
    cdef int64_t* offsets
    cdef readonly int64_t n_words
    cdef Slot* _slots
    cdef object _text_array, _offsets_array, _slots_array  # they own the memory
    cdef int64_t _text_room
    cdef int _bits

    # Both take n words, text[starts[i]:ends[i]], with spans.PADDING readable bytes after each.
    cdef int intern(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids,
    ) except -1 nogil
    # An unknown word gets -1, and its position goes to `missing` if given. Returns their number.
    cdef int64_t lookup(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids, int64_t* missing,
    ) noexcept nogil
