"""Counts, sorts and merges terms without making Python strings of them.

Term i is text[offsets[i]:offsets[i + 1]], in UTF-8, whose byte order is also Python's order of
strings. Row i of `frequencies` holds the number of documents with the term, then its total count.
"""

import numpy as np

from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from semvec_fast._kernels.integers cimport big_endian64
from semvec_fast._kernels.simd cimport prefetch
from semvec_fast._kernels.sorting cimport Item, sort_items

cdef enum:
    KEY_BYTES = 7
    AHEAD = 16


cdef struct Terms:
    const uint8_t* text
    const int64_t* offsets
    int64_t n


cdef inline Terms _terms(const uint8_t[::1] text, const int64_t[::1] offsets) noexcept:
    cdef Terms terms
    terms.text = &text[0] if text.shape[0] else <const uint8_t*>b""  # memcpy takes no NULL
    terms.offsets, terms.n = &offsets[0], offsets.shape[0] - 1
    return terms


cdef inline uint64_t _key(Terms terms, int64_t term, int64_t depth) noexcept nogil:
    """Seven bytes from `depth` on, filled up with zeros, then how many are left (at most 8)."""
    cdef int64_t start = terms.offsets[term] + depth
    cdef int64_t left = min(terms.offsets[term + 1] - start, KEY_BYTES + 1)
    cdef uint8_t last[8]
    cdef const uint8_t* source = terms.text + start
    if start + 8 > terms.offsets[terms.n]:
        source = <uint8_t*>memcpy(last, source, left)
    return big_endian64(source) & ~(<uint64_t>-1 >> 8 * min(left, KEY_BYTES)) | left


def count(
    const int64_t[::1] offsets, const int32_t[::1] ids, uint64_t n_documents,
    uint64_t[:, ::1] frequencies,
):
    """Adds documents to `frequencies`, which has seen `n_documents`. Ids of -1 are left out.

    The upper half of each document frequency holds the number (from 1) of the term's last document.
    """
    cdef int64_t row, i, last = offsets[offsets.shape[0] - 1] - 1
    cdef uint64_t* term
    cdef uint64_t document
    if n_documents + offsets.shape[0] > UINT32_MAX:
        raise ValueError("there are over 4 billion documents; give them to partial_fit in parts")
    with nogil:
        for row in range(offsets.shape[0] - 1):
            document = n_documents + row + 1
            for i in range(offsets[row], offsets[row + 1]):
                prefetch(&frequencies[max(ids[min(i + 2 * AHEAD, last)], 0), 0])
                if ids[i] >= 0:
                    term = &frequencies[ids[i], 0]
                    term[0] = document << 32 | <uint32_t>term[0] + (term[0] >> 32 != document)
                    term[1] += 1


def take(const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[::1] chosen):
    """The text and offsets of the chosen terms."""
    cdef Terms terms = _terms(text, offsets)
    cdef int64_t i, start, length, n = chosen.shape[0]
    new_offsets = np.zeros(n + 1, np.int64)
    cdef int64_t[::1] ends = new_offsets
    with nogil:
        for i in range(n):
            ends[i + 1] = ends[i] + offsets[chosen[i] + 1] - offsets[chosen[i]]
    new_text = np.empty(ends[n] + 32, np.uint8)
    cdef uint8_t[::1] target = new_text
    with nogil:
        for i in range(n):
            prefetch(&offsets[chosen[min(i + 2 * AHEAD, n - 1)]])
            prefetch(terms.text + offsets[chosen[min(i + AHEAD, n - 1)]])
            start, length = offsets[chosen[i]], ends[i + 1] - ends[i]
            if length <= 32 and start + 32 <= offsets[terms.n]:
                memcpy(&target[ends[i]], terms.text + start, 32)
            else:
                memcpy(&target[ends[i]], terms.text + start, length)
    return new_text[:ends[n]], new_offsets


def prefixes(const uint8_t[::1] text, const int64_t[::1] offsets, int64_t step):
    """A number for every step-th term. A term with a smaller number sorts earlier."""
    cdef Terms terms = _terms(text, offsets)
    result = np.empty((terms.n + step - 1) // step, np.uint64)
    cdef uint64_t[::1] keys = result
    cdef int64_t i
    for i in range(keys.shape[0]):
        keys[i] = _key(terms, i * step, 0)
    return result


def partition(const uint8_t[::1] text, const int64_t[::1] offsets, const uint64_t[::1] limits):
    """Groups terms by how many of 2^k - 1 sorted `limits` are at most their prefix.

    Returns the terms' numbers, group after group, and where each group starts.
    """
    cdef Terms terms = _terms(text, offsets)
    cdef int64_t i, group, step, n_groups = limits.shape[0] + 1
    cdef uint64_t key
    grouped, starts = np.empty(terms.n, np.int64), np.zeros(n_groups + 2, np.int64)
    cdef int64_t[::1] numbers = grouped, places = starts
    cdef uint16_t[::1] groups = np.empty(terms.n, np.uint16)
    with nogil:
        for i in range(terms.n):
            key, group, step = _key(terms, i, 0), 0, n_groups >> 1
            while step:
                group += step & -<int64_t>(limits[group + step - 1] <= key)
                step >>= 1
            groups[i] = <uint16_t>group
            places[group + 2] += 1
        for group in range(n_groups):
            places[group + 2] += places[group + 1]
        for i in range(terms.n):
            numbers[places[groups[i] + 1]] = i
            places[groups[i] + 1] += 1
    return grouped, starts[:n_groups + 1]


def merge(
    const uint8_t[::1] text, const int64_t[::1] offsets, const int64_t[:, ::1] frequencies
):
    """Sorts terms and adds up the frequencies of equal ones.

    Returns the number of one copy of each distinct term, their frequencies, and each term's rank.
    """
    cdef Terms terms = _terms(text, offsets)
    cdef int64_t i, term, rank = -1, n = terms.n
    cdef int64_t[:, ::1] memory = np.empty((2 * n + 1, 2), np.int64)
    cdef int64_t[:, ::1] unsorted = np.empty((n // 2 + 1, 3), np.int64)
    cdef uint8_t[::1] differs = np.zeros(n + 1, np.uint8)
    cdef Item* items = <Item*>&memory[0, 0]
    result = np.empty(n, np.int64), np.zeros((n, 2), np.int64), np.empty(n, np.int32)
    cdef int64_t[::1] copies = result[0]
    cdef int64_t[:, ::1] sums = result[1]
    cdef int32_t[::1] ranks = result[2]
    with nogil:
        _sort(terms, items, &unsorted[0, 0], &differs[0])
        for i in range(n):
            term = items[i].number
            rank += differs[i]
            copies[rank], ranks[term] = term, <int32_t>rank
            sums[rank, 0] += frequencies[term, 0]
            sums[rank, 1] += frequencies[term, 1]
    return result[0][:rank + 1], result[1][:rank + 1], result[2]


cdef void _sort(Terms terms, Item* items, int64_t* unsorted, uint8_t* differs) noexcept nogil:
    """Sorts by seven bytes, then each run of equal keys by the next seven, and so on.

    `unsorted` is a stack of (start, stop, depth). `differs` marks each term unlike the one before.
    """
    cdef int64_t i, run, start = 0, stop = terms.n, depth = 0, top = 0
    for i in range(terms.n):
        items[i].number = i
    while True:
        for i in range(start, stop):
            items[i].key = _key(terms, items[i].number, depth)
        sort_items(items + start, items + terms.n, stop - start)
        run = start
        for i in range(start + 1, stop + 1):
            if i == stop or items[i].key != items[run].key:
                differs[run] = True
                if i - run > 1 and (items[run].key & 255) > KEY_BYTES:
                    unsorted[top], unsorted[top + 1], unsorted[top + 2] = run, i, depth + KEY_BYTES
                    top += 3
                run = i
        if top == 0:
            return
        top -= 3
        start, stop, depth = unsorted[top], unsorted[top + 1], unsorted[top + 2]
