from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport realloc
from libc.string cimport memcpy

from semvec_fast._kernels.simd cimport prefetch


cdef extern from "Python.h" nogil:  # these only read a string, which cannot change
    bint PyUnicode_Check(PyObject* value)
    void* PyUnicode_DATA(PyObject* string)
    int PyUnicode_KIND(PyObject* string)
    bint PyUnicode_IS_ASCII(PyObject* string)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* string)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* string)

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


cdef inline void* address(array) except NULL:
    """The memory of a new array. A memoryview of it would cost more than a short text does."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return view.buf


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
    cdef int append_string(self, PyObject* string) except -1 nogil
    cdef int end_document(self) except -1 nogil
    cdef void pad(self) noexcept nogil  # zeroes the padding
    cdef void take_text(self, Spans other) noexcept nogil
    cdef void take_spans(self, Spans other) noexcept nogil  # with their documents


cdef inline void prefetch_string(PyObject* string) noexcept nogil:
    prefetch(string)
    prefetch(<char*>string + 56)


cdef inline bint add_token(Spans spans, PyObject* token) except -1:
    """Appends a string as a span. Returns False for any other object.

    A short ASCII string is copied by one move, with the end of the header that stands before it.
    """
    if not PyUnicode_Check(token):
        return False
    cdef int64_t length = PyUnicode_GET_LENGTH(token), n = spans.n_spans, end = spans.n_bytes + 16
    if length > 16 or not PyUnicode_IS_COMPACT_ASCII(token):
        spans.append_string(token)
        return True
    if n == spans._ends_room or end + PADDING > spans._text_room:
        spans.reserve_spans(n + 1)
        spans.reserve_text(end)
    memcpy(spans.text + end - 16, <uint8_t*>PyUnicode_DATA(token) + length - 16, 16)
    spans.starts[n], spans.ends[n] = end - length, end
    spans.n_spans, spans.n_bytes = n + 1, end
    return True
