"""Passes over a block of word ids. They are bound by scattered reads, so vectors would not help."""

from libc.stdint cimport int32_t, int64_t

import numpy as np


def compact(const int32_t[::1] ids, const int32_t[::1] mapping):
    """The mapped ids that are not negative, and how many of them precede each old position."""
    cdef int32_t[::1] kept = np.empty(ids.shape[0] + 1, np.int32)
    cdef int32_t[::1] moved = np.empty(ids.shape[0] + 1, np.int32)
    cdef int32_t word, n = 0
    cdef int64_t i
    with nogil:
        for i in range(ids.shape[0]):
            word = mapping[ids[i]]
            kept[i], moved[i] = word, n
            n += word >= 0
        moved[ids.shape[0]] = n
        if n < ids.shape[0]:  # apart, so that no store's address waits for a scattered read
            for i in range(ids.shape[0]):
                kept[moved[i]] = kept[i]
    return kept.base[:n], moved.base


def count_documents(
    const int32_t[::1] ids, const int64_t[::1] offsets, int64_t first, int64_t stop,
    int64_t[:, ::1] tallies,
):
    """tallies[word] holds its number of documents, and the last of them + 1."""
    cdef int64_t document, i
    cdef int64_t* tally
    with nogil:
        for document in range(first, stop):
            for i in range(offsets[document], offsets[document + 1]):
                tally = &tallies[ids[i], 0]
                tally[0] += tally[1] != document + 1
                tally[1] = document + 1
