"""Positions in a text, sorted by the words around them. Callers pad the text at both ends."""

from libc.stdint cimport int32_t, int64_t

from semvec_fast._kernels.heaps cimport replace_lowest
from semvec_fast._kernels.simd cimport prefetch

cdef enum:
    AHEAD = 24  # reads are scattered, so each is announced this many steps before


def count_neighbours(
    const int32_t[::1] text, const int32_t[::1] positions, int offset, int32_t[::1] neighbours,
    int32_t[::1] counts,
):
    """The first half of a counting sort by the word at `offset` from each position."""
    cdef Py_ssize_t i, last = positions.shape[0] - 1
    with nogil:
        for i in range(last + 1):
            prefetch(&text[positions[min(i + AHEAD, last)] + offset])
            neighbours[i] = text[positions[i] + offset]
        for i in range(last + 1):
            counts[neighbours[i]] += 1


def scatter(
    const int32_t[::1] positions, const int32_t[::1] neighbours, int32_t[::1] places,
    int32_t[::1] out,
):
    """The second half: `places` has the next free place in `out` for each word."""
    cdef Py_ssize_t i, last = positions.shape[0] - 1
    with nogil:
        for i in range(last + 1):
            prefetch(&out[places[neighbours[min(i + AHEAD, last)]]])
            out[places[neighbours[i]]] = positions[i]
            places[neighbours[i]] += 1


cdef inline int32_t first_at_least(
    const int32_t* neighbours, const int32_t* order, int32_t low, int32_t high, int32_t word
) noexcept nogil:
    cdef int32_t middle
    while low < high:
        middle = low + (high - low) // 2
        if neighbours[order[middle]] < word:
            low = middle + 1
        else:
            high = middle
    return low


def narrow(
    const int32_t[::1] text, const int32_t[::1] order, const int32_t[::1] offsets,
    const int32_t[:, ::1] queries, int32_t[:, :, ::1] out,
):
    """out[q, n] is the stretch of `order` that has query q's words at the first n + 1 offsets."""
    cdef Py_ssize_t query, n
    cdef int32_t low, high
    cdef const int32_t* neighbours
    with nogil:
        for query in range(queries.shape[0]):
            low, high = 0, order.shape[0]
            for n in range(offsets.shape[0]):
                neighbours = &text[0] + offsets[n]
                low = first_at_least(neighbours, &order[0], low, high, queries[query, n])
                high = first_at_least(neighbours, &order[0], low, high, queries[query, n] + 1)
                out[query, n, 0], out[query, n, 1] = low, high


def commonest(
    const int32_t[::1] text, const int32_t[::1] order, const int32_t[:, ::1] stretches,
    int32_t[::1] counts, int32_t[::1] seen, int64_t[:, ::1] out,
):
    """Fills each row of zeros in `out` with the largest (count << 32) - word, in any order.

    `counts` and `seen` have a place for each word and one more; `counts` starts and ends as zeros.
    """
    cdef Py_ssize_t row, i, n_seen, end
    cdef int32_t word
    cdef int64_t value
    with nogil:
        for row in range(stretches.shape[0]):
            n_seen, end = 0, stretches[row, 1]
            for i in range(stretches[row, 0], end):
                prefetch(&text[order[min(i + AHEAD, end - 1)]])
                word = text[order[i]]
                seen[n_seen] = word
                n_seen += counts[word] == 0
                counts[word] += 1
            for i in range(n_seen):
                value = (<int64_t>counts[seen[i]] << 32) - seen[i]
                counts[seen[i]] = 0
                if value > out[row, 0]:
                    replace_lowest(&out[row, 0], out.shape[1], value)
