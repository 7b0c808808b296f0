"""A batch of UTF-8 text with spans marked in it: first whole documents, later their tokens.

Lone surrogates are encoded like other characters, as by Python's "surrogatepass".
"""

cimport cython
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit, prefetch

import numpy as np


cdef extern from "Python.h" nogil:  # these only read a string, which cannot change
    void* PyUnicode_DATA(PyObject* string)
    int PyUnicode_KIND(PyObject* string)
    bint PyUnicode_IS_ASCII(PyObject* string)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* string)

ctypedef fused code_unit:
    uint8_t
    uint16_t
    uint32_t


cdef class Spans:
    def __cinit__(self):
        self.reserve_text(0)
        self.reserve_spans(1)
        grow(&self.offsets, &self._offsets_room, 2, sizeof(int64_t))
        self.offsets[0] = 0

    def __dealloc__(self):
        free(self.text)
        free(self.starts)
        free(self.ends)
        free(self.offsets)

    @cython.final
    cdef int reserve_text(self, int64_t n_bytes) except -1 nogil:
        return grow(&self.text, &self._text_room, n_bytes + PADDING, 1)

    @cython.final
    cdef int reserve_spans(self, int64_t n_spans) except -1 nogil:
        grow(&self.starts, &self._starts_room, n_spans, sizeof(int64_t))
        return grow(&self.ends, &self._ends_room, n_spans, sizeof(int64_t))

    @cython.final
    cdef int write(self, const uint8_t* data, int64_t length) except -1 nogil:
        self.reserve_text(self.n_bytes + length)
        memcpy(self.text + self.n_bytes, data, length)
        self.n_bytes += length
        return 0

    @cython.final
    cdef int mark(self, int64_t start, int64_t end) except -1 nogil:
        self.reserve_spans(self.n_spans + 1)
        self.starts[self.n_spans] = start
        self.ends[self.n_spans] = end
        self.n_spans += 1
        return 0

    @cython.final
    cdef int append(self, const uint8_t* data, int64_t length) except -1 nogil:
        self.write(data, length)
        return _close_span(self, self.n_bytes - length)

    @cython.final
    cdef int end_document(self) except -1 nogil:
        grow(&self.offsets, &self._offsets_room, self.n_documents + 2, sizeof(int64_t))
        self.n_documents += 1
        self.offsets[self.n_documents] = self.n_spans
        return 0

    cdef void pad(self) noexcept nogil:
        memset(self.text + self.n_bytes, 0, PADDING)

    cdef void take_text(self, Spans other) noexcept nogil:
        self.text, other.text = other.text, self.text
        self.n_bytes, other.n_bytes = other.n_bytes, self.n_bytes
        self._text_room, other._text_room = other._text_room, self._text_room

    cdef void take_spans(self, Spans other) noexcept nogil:
        self.starts, other.starts = other.starts, self.starts
        self.ends, other.ends = other.ends, self.ends
        self.offsets, other.offsets = other.offsets, self.offsets
        self.n_spans, other.n_spans = other.n_spans, self.n_spans
        self.n_documents, other.n_documents = other.n_documents, self.n_documents
        self._starts_room, other._starts_room = other._starts_room, self._starts_room
        self._ends_room, other._ends_room = other._ends_room, self._ends_room
        self._offsets_room, other._offsets_room = other._offsets_room, self._offsets_room

    def strings(self):
        """Every span, whatever its document."""
        return [
            PyUnicode_DecodeUTF8(
                <char*>self.text + self.starts[i], self.ends[i] - self.starts[i], "surrogatepass"
            )
            for i in range(self.n_spans)
        ]

    def packed(self, const int64_t[::1] chosen):
        """The chosen spans, end to end, as the arguments of `from_buffer`."""
        cdef Spans out = Spans()
        cdef int64_t[::1] offsets = np.zeros(chosen.shape[0] + 1, np.int64)
        cdef int64_t i, span
        for i in range(chosen.shape[0]):
            span = chosen[i]
            out.write(self.text + self.starts[span], self.ends[span] - self.starts[span])
            offsets[i + 1] = out.n_bytes
        return np.frombuffer(out.text[:out.n_bytes], np.uint8), offsets.base

    def document_offsets(self):
        offsets = np.empty(self.n_documents + 1, np.int64)
        cdef int64_t[::1] view = offsets
        memcpy(&view[0], self.offsets, (self.n_documents + 1) * sizeof(int64_t))
        return offsets

    def is_utf8(self):
        cdef bint valid
        with nogil:
            self.pad()
            valid = _is_utf8(self.text, self.n_bytes)
        return valid


def take_strings(iterator, int64_t size, decode=None):
    """Items up to about `size` characters, or up to and including one that is not a string."""
    taken = []
    for item in iterator:
        if decode is not None and isinstance(item, bytes):
            item = decode(item)
        taken.append(item)
        if not isinstance(item, str):
            break
        size -= len(<str>item) + 8
        if size <= 0:
            break
    return taken


def from_strings(strings):
    """One document of one span for each string."""
    cdef tuple held = tuple(strings)
    cdef Spans spans = Spans()
    cdef int64_t i, n = len(held), size = 0
    for string in held:
        size += len(<str>_checked(string)) + 1
    cdef PyObject** items = PySequence_Fast_ITEMS(held)
    with nogil:
        spans.reserve_text(size)
        for i in range(n):
            prefetch(<char*>items[min(i + 4, n - 1)] + 128)
            _append_string(spans, items[i])
            spans.end_document()
    return spans


def from_token_lists(token_lists):
    """One document for each list, with its tokens as spans."""
    cdef Spans spans = Spans()
    for tokens in token_lists:
        for token in tokens:
            _checked(token)
            _append_string(spans, <PyObject*>token)
        spans.end_document()
    return spans


def from_buffer(const uint8_t[::1] data, const int64_t[::1] offsets):
    """One document of one span for each data[offsets[i]:offsets[i + 1]]."""
    cdef Spans spans = Spans()
    cdef int64_t i, n = offsets.shape[0] - 1
    cdef const uint8_t* text = &data[0] if data.shape[0] else <const uint8_t*>b""
    with nogil:
        for i in range(n):
            if not 0 <= offsets[i] <= offsets[i + 1] <= data.shape[0]:
                raise ValueError("the offsets of a string column point outside its text")
        spans.reserve_text(offsets[n] - offsets[0] + n)
        for i in range(n):
            spans.append(text + offsets[i], offsets[i + 1] - offsets[i])
            spans.end_document()
    return spans


def from_lines(bytes data):
    """One document of one span for each line. LF, CRLF and CR end a line."""
    cdef Spans spans = Spans()
    cdef const uint8_t* text = data
    cdef int64_t block, end, start = 0, n_bytes = len(data)
    cdef uint64_t breaks
    with nogil:
        spans.write(text, n_bytes)
        spans.pad()
        text = spans.text
        for block in range(0, n_bytes, 64):
            breaks = bytes_between(text + block, 10, 10) | bytes_between(text + block, 13, 13)
            while breaks:
                end = block + lowest_bit(breaks)
                breaks &= breaks - 1
                if end >= start:
                    spans.mark(start, end)
                    spans.end_document()
                    start = end + 1 + (text[end] == 13 and text[end + 1] == 10)
        if start < n_bytes:
            spans.mark(start, n_bytes)
            spans.end_document()
    return spans


cdef inline object _checked(string):
    if not isinstance(string, str):
        raise TypeError(f"expected a string, not {string!r:.60}")
    return string


cdef inline int _close_span(Spans spans, int64_t start) except -1 nogil:
    spans.mark(start, spans.n_bytes)
    spans.text[spans.n_bytes] = 10
    spans.n_bytes += 1
    return spans.reserve_text(spans.n_bytes)


cdef inline int _append_string(Spans spans, PyObject* string) except -1 nogil:
    cdef void* data = PyUnicode_DATA(string)
    cdef int64_t length = PyUnicode_GET_LENGTH(string), start = spans.n_bytes
    if PyUnicode_IS_ASCII(string):
        return spans.append(<uint8_t*>data, length)
    cdef int width = PyUnicode_KIND(string)
    spans.reserve_text(start + length * min(width + 1, 4))
    if width == 1:
        spans.n_bytes += _encode(<uint8_t*>data, length, spans.text + start)
    elif width == 2:
        spans.n_bytes += _encode(<uint16_t*>data, length, spans.text + start)
    else:
        spans.n_bytes += _encode(<uint32_t*>data, length, spans.text + start)
    return _close_span(spans, start)


cdef int64_t _encode(const code_unit* codes, int64_t length, uint8_t* out) noexcept nogil:
    cdef code_unit[16] group
    cdef code_unit bits
    cdef int64_t i, start, n = 0
    for start in range(0, length - 15, 16):  # compilers vectorise the groups that are ASCII
        memcpy(group, codes + start, sizeof(group))
        bits = 0
        for i in range(16):
            bits |= group[i]
        if bits >= 0x80:
            n += _encode_each(codes + start, 16, out + n)
            continue
        for i in range(16):
            out[n + i] = <uint8_t>group[i]
        n += 16
    return n + _encode_each(codes + (length & ~15), length & 15, out + n)


cdef inline int64_t _encode_each(
    const code_unit* codes, int64_t length, uint8_t* out
) noexcept nogil:
    cdef int64_t i, n = 0
    cdef uint32_t code, wide, following = codes[0]
    for i in range(length):
        code, following = following, codes[i + 1]  # read early; a string ends in a zero
        if code < 0x800:  # no branch between one byte and two, which alternate in many scripts
            wide = code >= 0x80
            out[n] = code ^ ((code ^ (0xC0 | code >> 6)) & -wide)
            out[n + 1] = 0x80 | code & 63
            n += 1 + wide
            continue
        if code < 0x10000:
            out[n] = 0xE0 | code >> 12
            n += 3
        else:
            out[n] = 0xF0 | code >> 18
            out[n + 1] = 0x80 | code >> 12 & 63
            n += 4
        out[n - 2] = 0x80 | code >> 6 & 63
        out[n - 1] = 0x80 | code & 63
    return n


cdef bint _is_utf8(const uint8_t* text, int64_t n_bytes) noexcept nogil:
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
