from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport realloc

cdef enum:
    PADDING = 128  # bytes that may be read beyond the end of a text


cdef inline int grow(void* pointer, int64_t* capacity, int64_t needed, size_t size) except -1 nogil:
    """Makes the array at *pointer hold at least `needed` items of `size` bytes."""
    if needed <= capacity[0]:
        return 0
    needed = max(needed, capacity[0] + capacity[0] // 2)
    cdef void* moved = realloc((<void**>pointer)[0], needed * size)
    if moved == NULL:
        with gil:
            raise MemoryError(f"no memory for {needed * size:,} bytes of text or tokens")
    (<void**>pointer)[0] = moved
    capacity[0] = needed
    return 0


cdef class Spans:
    # Span i is text[starts[i]:ends[i]]. Document d has spans offsets[d] to offsets[d + 1].
    cdef uint8_t* text
    cdef int64_t* starts
    cdef int64_t* ends
    cdef int64_t* offsets
    cdef readonly int64_t n_bytes, n_spans, n_documents
    cdef int64_t _text_room, _starts_room, _ends_room, _offsets_room

    # Each takes a total, not an increase, and may move its arrays.
    cdef int reserve_text(self, int64_t n_bytes) except -1 nogil
    cdef int reserve_spans(self, int64_t n_spans) except -1 nogil

    cdef int write(self, const uint8_t* data, int64_t length) except -1 nogil  # text alone
    cdef int mark(self, int64_t start, int64_t end) except -1 nogil  # a span of the text
    cdef int append(self, const uint8_t* data, int64_t length) except -1 nogil  # both, then "\n"
    cdef int end_document(self) except -1 nogil
    cdef void pad(self) noexcept nogil  # zeroes the padding
    cdef void take_text(self, Spans other) noexcept nogil
    cdef void take_spans(self, Spans other) noexcept nogil  # with their documents
