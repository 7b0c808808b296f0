"""Lower-casing, NFC and accent stripping of UTF-8, from the running Python's own Unicode data.

Most characters stay, or change in place. The few stretches that need more go to Python, once for
each distinct stretch.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from semvec_fast._kernels.simd cimport bytes_between, lowest_bit
from semvec_fast._kernels.spans cimport Spans
from semvec_fast._kernels.table cimport Table

import numpy as np

cdef uint64_t NEEDS_WORK = (<uint64_t>1 << <int>KNOWN) - 1 | <uint64_t>1 << <int>HARD


cdef class Alphabet:
    """`describe_page(n)` gives the entries of code points 256 n to 256 n + 255, when first met."""

    def __cinit__(self, bint lowercase, bint strips_accents, describe_page, normalize_bytes):
        self.lowercase = lowercase
        self.strips_accents = strips_accents
        self.describe_page = describe_page
        self.normalize_bytes = normalize_bytes
        self.entries = <uint64_t*>calloc(0x110000, sizeof(uint64_t))
        if self.entries == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.entries)

    cdef int learn(self, uint32_t code) except -1 nogil:
        cdef uint32_t i
        with gil:
            page = self.describe_page(code >> 8)
            for i in range(256):
                self.entries[code >> 8 << 8 | i] = page[i]
        return 0

    def normalize(self, Spans documents not None):
        """Changes the text. Documents must be parted by ASCII white space or a sentence's end."""
        cdef Spans hard = Spans()
        with nogil:
            _change_in_place(self, documents, hard)
        if hard.n_spans:
            _replace(self, documents, hard)


cdef int _change_in_place(Alphabet alphabet, Spans documents, Spans hard) except -1 nogil:
    cdef uint8_t* text = documents.text
    cdef uint8_t* p
    cdef int64_t block, at, i
    cdef uint64_t leads, letters, entry
    documents.pad()
    for block in range(0, documents.n_bytes, 64):
        p = text + block
        leads = bytes_between(p, 0xC0, 0xFF)
        if not alphabet.strips_accents:
            letters = common_letters(p, leads)
            leads ^= letters | common_signs(p, letters)
        if alphabet.lowercase:
            for i in range(64):  # compilers vectorise this
                p[i] |= 32 if <uint8_t>(p[i] - 65) < 26 else 0
        while leads:
            at = block + lowest_bit(leads)
            leads &= leads - 1
            entry = entry_at(alphabet, text + at)
            if not entry & NEEDS_WORK:
                continue
            if has(entry, HARD) or _is_out_of_order(alphabet, text, at, entry):
                _mark_stretch(alphabet, text, at, has(entry, SIGMA), hard)
            elif <uint32_t>entry:
                for i in range(4):
                    text[at + i] ^= <uint8_t>(entry >> 8 * i)
    return 0


cdef inline bint _is_out_of_order(
    Alphabet alphabet, const uint8_t* text, int64_t at, uint64_t entry
) except -1 nogil:
    """NFC sorts neighbouring marks by their combining class."""
    cdef uint8_t rank = <uint8_t>(entry >> <int>COMBINING_CLASS)
    if rank == 0 or at == 0:
        return False
    return <uint8_t>(entry_at(alphabet, text + previous(text, at)) >> <int>COMBINING_CLASS) > rank


cdef int _mark_stretch(
    Alphabet alphabet, const uint8_t* text, int64_t at, bint whole_word, Spans hard
) except -1 nogil:
    """Marks the text around `at` whose normal form depends on nothing outside it."""
    if hard.n_spans and at < hard.ends[hard.n_spans - 1]:
        return 0
    cdef int64_t start = at, end = at + width(text[at])
    while start and not _is_barrier(alphabet, text + previous(text, start)) and (
        whole_word or has(entry_at(alphabet, text + start), JOINS)
    ):
        start = previous(text, start)
    while not _is_barrier(alphabet, text + end) and (
        whole_word or has(entry_at(alphabet, text + end), JOINS)
    ):
        end += width(text[end])
    while hard.n_spans and start < hard.ends[hard.n_spans - 1]:
        hard.n_spans -= 1
        start = min(start, hard.starts[hard.n_spans])
    return hard.mark(start, end)


cdef inline bint _is_barrier(Alphabet alphabet, const uint8_t* p) except -1 nogil:
    """No normal form looks past these. A sentence's bound within a stretch would be lost."""
    return p[0] <= 32 or has(entry_at(alphabet, p), ENDS_SENTENCE)


cdef int _replace(Alphabet alphabet, Spans documents, Spans hard) except -1:
    cdef Table distinct = Table()
    cdef Spans forms = Spans()
    cdef int32_t[::1] ids = np.empty(hard.n_spans, np.int32)
    cdef bytes form
    cdef int64_t i
    with nogil:
        distinct.intern(documents.text, hard.starts, hard.ends, hard.n_spans, &ids[0])
    for i in range(distinct.n_words):
        form = alphabet.normalize_bytes(distinct.text[distinct.offsets[i]:distinct.offsets[i + 1]])
        forms.append(form, len(form))
    cdef Spans out = Spans()
    with nogil:
        _splice(documents, hard, forms, &ids[0], out)
    return 0


cdef int _splice(
    Spans documents, Spans hard, Spans forms, const int32_t* ids, Spans out
) except -1 nogil:
    """Puts each stretch's form in its place, and moves the documents' bounds to match."""
    cdef int64_t i, stop, shift, copied = 0, n_started = 0, n_ended = 0
    out.reserve_text(documents.n_bytes)
    for i in range(hard.n_spans + 1):
        stop = hard.starts[i] if i < hard.n_spans else documents.n_bytes
        shift = out.n_bytes - copied
        while n_started < documents.n_spans and documents.starts[n_started] <= stop:
            documents.starts[n_started] = max(documents.starts[n_started], copied) + shift
            n_started += 1
        while n_ended < documents.n_spans and documents.ends[n_ended] <= stop:
            documents.ends[n_ended] = max(documents.ends[n_ended], copied) + shift
            n_ended += 1
        out.write(documents.text + copied, stop - copied)
        if i < hard.n_spans:
            out.write(forms.text + forms.starts[ids[i]], forms.ends[ids[i]] - forms.starts[ids[i]])
            copied = hard.ends[i]
    documents.take_text(out)
    return 0
