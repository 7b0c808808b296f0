"""A batch of UTF-8 text with spans marked in it: first whole documents, later their tokens.

Lone surrogates are encoded like other characters, as by Python's "surrogatepass".
"""

cimport cython
from cpython.list cimport PyList_CheckExact, PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit, prefetch
from semvec_fast._kernels.utf8 cimport encode, is_valid

from numpy import empty, int64

cdef enum:
    AHEAD = 48  # strings that are prefetched
    RECENT_BITS = 13

cdef list _recent = [""] * (1 << RECENT_BITS)  # only used with the GIL
cdef uint64_t _recent_keys[1 << RECENT_BITS][2]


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
    cdef int append_string(self, PyObject* string) except -1 nogil:
        cdef void* data = PyUnicode_DATA(string)
        cdef int64_t length = PyUnicode_GET_LENGTH(string), start = self.n_bytes
        if PyUnicode_IS_ASCII(string):
            return self.append(<uint8_t*>data, length)
        cdef int width = PyUnicode_KIND(string)
        self.reserve_text(start + length * min(width + 1, 4))
        if width == 1:
            self.n_bytes += encode(<uint8_t*>data, length, self.text + start)
        elif width == 2:
            self.n_bytes += encode(<uint16_t*>data, length, self.text + start)
        else:
            self.n_bytes += encode(<uint32_t*>data, length, self.text + start)
        return _close_span(self, start)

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
        cdef int64_t i
        return [
            _string(self.text + self.starts[i], self.ends[i] - self.starts[i])
            for i in range(self.n_spans)
        ]

    def document_offsets(self):
        offsets = empty(self.n_documents + 1, int64)
        memcpy(address(offsets), self.offsets, (self.n_documents + 1) * sizeof(int64_t))
        return offsets

    def is_utf8(self):
        cdef bint valid
        with nogil:
            self.pad()
            valid = is_valid(self.text, self.n_bytes)
        return valid


def decode(const uint8_t[::1] text, const int64_t[::1] offsets, bytes errors=b"surrogatepass"):
    """Each text[offsets[i]:offsets[i + 1]] as a string."""
    cdef const char* start = <const char*>&text[0] if text.shape[0] else <const char*>b""
    cdef int64_t i
    return [
        PyUnicode_DecodeUTF8(start + offsets[i], offsets[i + 1] - offsets[i], errors)
        for i in range(offsets.shape[0] - 1)
    ]


cdef inline str _string(const uint8_t* text, int64_t length):
    """Short tokens recur, so recent ones are reused: that saves their allocation and memory."""
    if length > 15:
        return PyUnicode_DecodeUTF8(<char*>text, length, "surrogatepass")
    cdef uint64_t key[2]
    memcpy(key, text, 16)
    key[0] &= (<uint64_t>1 << 4 * min(length, 8) << 4 * min(length, 8)) - 1
    key[1] = key[1] & (<uint64_t>1 << 8 * max(length - 8, 0)) - 1 | length << 56
    cdef Py_ssize_t slot = (key[0] + 31 * key[1]) * 0x9E3779B97F4A7C15ULL >> 64 - RECENT_BITS
    if (_recent_keys[slot][0] ^ key[0]) | (_recent_keys[slot][1] ^ key[1]):
        _recent[slot] = PyUnicode_DecodeUTF8(<char*>text, length, "surrogatepass")
        _recent_keys[slot][0], _recent_keys[slot][1] = key[0], key[1]
    return <str>_recent[slot]


def read_ahead(documents):
    """Like `iter`. A list's next items are prefetched, as short ones lie far apart in memory."""
    return _ListReader(documents) if type(documents) is list else iter(documents)


@cython.final
cdef class _ListReader:
    cdef list items
    cdef Py_ssize_t position

    def __cinit__(self, list items not None):
        self.items = items

    def __iter__(self):
        return self

    def __next__(self):
        cdef Py_ssize_t i = self.position, last = len(self.items) - 1, j
        if i > last:
            raise StopIteration
        prefetch(PyList_GET_ITEM(self.items, min(i + AHEAD, last)))
        cdef PyObject* later = PyList_GET_ITEM(self.items, min(i + AHEAD // 6, last))
        if PyList_CheckExact(<object>later):
            for j in range(0, min(len(<list>later) + 7, <Py_ssize_t>64), 8):
                prefetch(PySequence_Fast_ITEMS(<object>later) + j)
        later = PyList_GET_ITEM(self.items, min(i + 2, last))
        if PyList_CheckExact(<object>later):
            _prefetch_first(<list>later)
        self.position += 1
        return self.items[i]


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
    cdef int64_t i, line, n = len(held), size = 0
    for string in held:
        if not isinstance(string, str):
            _refuse(0, string)
        size += len(<str>string) + 1
    cdef PyObject** items = PySequence_Fast_ITEMS(held)
    with nogil:
        spans.reserve_text(size)
        spans.reserve_spans(n)
        for i in range(n):
            for line in range(1, 8):
                prefetch(<char*>items[min(i + 4, n - 1)] + 64 * line)
            spans.append_string(items[i])
            spans.end_document()
    return spans


def from_token_lists(documents, size=None, as_list=None, spell=None):
    """One document for each list of strings, with those as spans; up to about `size` of them.

    Given the document's number, `as_list` converts any other document, and `spell` turns any other
    token into a string or bytes. Each list is copied as it arrives, since its maker may reuse it.
    """
    cdef Spans spans = Spans()
    cdef int64_t limit = size or INT64_MAX
    for tokens in documents:
        if type(tokens) is not list:
            tokens = list(tokens) if as_list is None else as_list(spans.n_documents, tokens)
        if type(documents) is not _ListReader:
            _prefetch_first(tokens)
        _add_tokens(spans, tokens, spell or _refuse)
        spans.end_document()
        if spans.n_spans + spans.n_documents >= limit:
            break
        if size and spans.n_spans > limit >> 5:  # the batch will probably fill up
            spans.reserve_spans(limit + limit // 8)
            spans.reserve_text(18 * limit)
    return spans


cdef inline void _prefetch_first(list tokens) noexcept:
    cdef Py_ssize_t i
    for i in range(min(len(tokens), <Py_ssize_t>AHEAD)):
        prefetch_string(PyList_GET_ITEM(tokens, i))


cdef int _add_tokens(Spans spans, list tokens, spell) except -1:
    cdef Py_ssize_t i = 0
    while i < len(tokens):
        prefetch_string(PyList_GET_ITEM(tokens, min(i + AHEAD, len(tokens) - 1)))
        if not add_token(spans, PyList_GET_ITEM(tokens, i)):
            spelling = spell(spans.n_documents, tokens[i])
            if not add_token(spans, <PyObject*>spelling):
                spans.append(<bytes?>spelling, len(spelling))
        i += 1
    return 0


cdef _refuse(int64_t document, value):
    raise TypeError(f"expected a string, not {value!r:.60}")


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
        spans.reserve_spans(n)
        for i in range(n):
            spans.append(text + offsets[i], offsets[i + 1] - offsets[i])
            spans.end_document()
    return spans


def from_lines(parts):
    """One document of one span for each line of the joined parts. LF, CRLF and CR end a line."""
    cdef Spans spans = Spans()
    cdef const uint8_t[::1] part
    spans.reserve_text(sum(map(len, parts)))
    for part in filter(len, parts):
        with nogil:
            spans.write(&part[0], part.shape[0])
    cdef const uint8_t* text = spans.text
    cdef int64_t block, end, start = 0, n_bytes = spans.n_bytes
    cdef uint64_t breaks
    with nogil:
        spans.pad()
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


cdef inline int _close_span(Spans spans, int64_t start) except -1 nogil:
    spans.mark(start, spans.n_bytes)
    spans.text[spans.n_bytes] = 10
    spans.n_bytes += 1
    return spans.reserve_text(spans.n_bytes)
