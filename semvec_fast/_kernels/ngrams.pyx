"""Turns tokens or whole documents into n-grams, in place and in scikit-learn's order.

Text is laid out so that an n-gram is one span of it. Only skip-grams are spelled out.
A piece of a long document ends in `n_following` units of the next piece, where no n-gram starts.
`check_size` is told the bytes that the n-grams would take, if they are many, and may refuse.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from semvec_fast._kernels.alphabet cimport width
from semvec_fast._kernels.simd cimport prefetch
from semvec_fast._kernels.spans cimport Spans


cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISSPACE(Py_UCS4 character)


def look_up(Spans words not None, const int32_t[::1] ids, const int64_t[::1] offsets):
    """The tokens of a corpus: document d is the words numbered ids[offsets[d]:offsets[d + 1]]."""
    cdef Spans tokens = Spans(), scratch = Spans()
    cdef int64_t document, i, last = offsets[offsets.shape[0] - 1] - 1
    with nogil:
        tokens.reserve_spans(last + 1 - offsets[0])
        for document in range(offsets.shape[0] - 1):
            for i in range(offsets[document], offsets[document + 1]):
                prefetch(words.text + words.starts[ids[min(i + 16, last)]])
                tokens.starts[i - offsets[0]] = words.starts[ids[i]]
                tokens.ends[i - offsets[0]] = words.ends[ids[i]]
            tokens.n_spans = offsets[document + 1] - offsets[0]
            tokens.end_document()
        _join_with_spaces(tokens, words.text, scratch)
    return tokens


def word_ngrams(
    Spans tokens not None, int64_t low, int64_t high, int64_t max_skip, check_size,
    int64_t n_following=0,
):
    """Runs of `low` to `high` tokens, from which up to `max_skip` inner tokens may be missing."""
    cdef Spans grams = Spans(), scratch = Spans()
    cdef int64_t document, first, length, n
    with nogil:
        _join_with_spaces(tokens, tokens.text, scratch)
        _reserve(grams, tokens, low, high, max_skip, check_size)
        if max_skip:
            grams.write(tokens.text, tokens.n_bytes)
            scratch.reserve_spans(min(high, tokens.n_spans))
        for document in range(tokens.n_documents):
            first = tokens.offsets[document]
            length = tokens.offsets[document + 1] - first
            for n in range(low, min(high, length) + 1):
                _add_runs(grams, tokens, first, length - max(n - 1, n_following), n)
                if max_skip and n > 1:
                    _add_skip_grams(
                        grams, tokens, first, length, n_following, n, max_skip, scratch.starts
                    )
            grams.end_document()
        if max_skip:
            tokens.take_text(grams)
        tokens.take_spans(grams)
    return tokens


def char_ngrams(
    Spans documents not None, int64_t low, int64_t high, bint within_words, check_size,
    int64_t n_following=0,
):
    """Runs of `low` to `high` characters. Within words, a word too short for any is kept whole."""
    cdef Spans grams = Spans(), letters = Spans()
    cdef int64_t document, first, length, n, group = 0
    with nogil:
        letters.reserve_text(2 * documents.n_bytes + documents.n_documents)
        letters.reserve_spans(2 * documents.n_bytes + documents.n_documents)
        for document in range(documents.n_documents):
            _add_letters(
                letters, documents.text + documents.starts[document],
                documents.text + documents.ends[document], within_words,
            )
            documents.offsets[document + 1] = letters.n_documents
        _reserve(grams, letters, low, high, 0, check_size)
        for document in range(documents.n_documents):
            for group in range(documents.offsets[document], documents.offsets[document + 1]):
                first = letters.offsets[group]
                length = letters.offsets[group + 1] - first
                for n in range(min(low, length) if within_words else low, min(high, length) + 1):
                    _add_runs(grams, letters, first, length - max(n - 1, n_following), n)
            grams.end_document()
        documents.take_text(letters)
        documents.take_spans(grams)
    return documents


cdef int _reserve(
    Spans grams, Spans units, int64_t low, int64_t high, int64_t max_skip, check_size
) except -1 nogil:
    """A run of n + s units leaves C(n - 2 + s, s) ways to skip s of the inner ones."""
    cdef double ways, n_bytes, n_grams = 0, n_spelled = 0
    cdef int64_t group, length, n, s
    for group in range(units.n_documents):
        length = units.offsets[group + 1] - units.offsets[group]
        n_grams += length < low
        for n in range(low, min(high, length) + 1):
            n_grams += length - n + 1
            ways = 1
            for s in range(1, min(max_skip, length - n) + 1):
                ways *= (n - 2.0 + s) / s
                n_grams += ways * (length - n - s + 1)
                n_spelled += n * ways * (length - n - s + 1)
            if n_grams > 1e15:
                break
    n_bytes = 64 * n_grams + n_spelled * units.n_bytes / (units.n_spans + 1)
    if n_bytes > 1e9:
        with gil:
            check_size(min(n_bytes, 1e18))
    return grams.reserve_spans(<int64_t>n_grams + 8)


cdef inline void _add_runs(
    Spans grams, Spans units, int64_t first, int64_t count, int64_t n
) noexcept nogil:
    cdef int64_t i
    cdef int64_t* starts = grams.starts + grams.n_spans
    cdef int64_t* ends = grams.ends + grams.n_spans
    cdef const int64_t* firsts = units.starts + first
    cdef const int64_t* lasts = units.ends + first + n - 1
    for i in range(count):
        starts[i], ends[i] = firsts[i], lasts[i]
    grams.n_spans += count


cdef int _add_skip_grams(
    Spans grams, Spans tokens, int64_t first, int64_t length, int64_t n_following, int64_t n,
    int64_t max_skip, int64_t* chosen,
) except -1 nogil:
    """For each first token, steps through the choices of the others like an odometer."""
    cdef int64_t i, j, start, last
    for i in range(first, first + length - max(n, n_following)):
        last = min(i + n - 1 + max_skip, first + length - 1)
        for j in range(n):
            chosen[j] = i + j
        while chosen[1] < last - n + 2:
            j = n - 1
            while chosen[j] == last - (n - 1 - j):
                j -= 1
            chosen[j] += 1
            for j in range(j + 1, n):
                chosen[j] = chosen[j - 1] + 1
            start = grams.n_bytes
            for j in range(n):
                grams.write(
                    tokens.text + tokens.starts[chosen[j]],
                    tokens.ends[chosen[j]] - tokens.starts[chosen[j]] + 1,
                )
            grams.mark(start, grams.n_bytes - 1)
    return 0


cdef int _join_with_spaces(Spans tokens, const uint8_t* text, Spans joined) except -1 nogil:
    """Gives spans of `text` a text of their own, in which each is followed by one space."""
    cdef int64_t* starts = tokens.starts
    cdef int64_t* ends = tokens.ends
    cdef int64_t i, length, n = tokens.n_spans, size = n
    for i in range(n):
        size += ends[i] - starts[i]
    joined.reserve_text(size)
    cdef uint8_t* out = joined.text
    size = 0
    for i in range(n):
        length = ends[i] - starts[i]
        if length <= 32:
            memcpy(out + size, text + starts[i], 32)
        else:
            memcpy(out + size, text + starts[i], length)
        starts[i], ends[i], out[size + length] = size, size + length, b" "
        size += length + 1
    joined.n_bytes = size
    tokens.take_text(joined)
    return 0


cdef int _add_letters(
    Spans letters, const uint8_t* p, const uint8_t* end, bint within_words
) except -1 nogil:
    """Adds a span for each character, grouped by word (with a space on each side) or all together.

    All together, a run of several white-space characters becomes one space.
    """
    cdef const uint8_t* start
    while p < end:
        start = p
        while p < end and _is_space(p):
            p += width(p[0])
        if within_words and p == end:
            break
        if within_words or p - start > width(start[0]):
            _add_letter(letters, b"    ")
        elif p > start:
            _add_letter(letters, start)
        while p < end and not _is_space(p):
            p += _add_letter(letters, p)
        if within_words:
            _add_letter(letters, b"    ")
            letters.end_document()
    return 0 if within_words else letters.end_document()


cdef inline int _add_letter(Spans letters, const uint8_t* p) noexcept nogil:
    cdef int size = width(p[0])
    cdef int64_t at = letters.n_bytes, n = letters.n_spans
    memcpy(letters.text + at, p, 4)
    letters.starts[n], letters.ends[n] = at, at + size
    letters.n_bytes, letters.n_spans = at + size, n + 1
    return size


cdef inline bint _is_space(const uint8_t* p) noexcept nogil:
    if p[0] <= 32:
        return Py_UNICODE_ISSPACE(p[0])
    if p[0] == 0xC2:
        return Py_UNICODE_ISSPACE(p[1])
    return 0xE1 <= p[0] <= 0xE3 and Py_UNICODE_ISSPACE(
        (p[0] & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63
    )
