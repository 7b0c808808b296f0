"""A counting sort of token positions by word."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from semvec_fast._kernels.simd cimport prefetch


cdef enum:
    AHEAD = 24

cdef struct Index:
    const int32_t* places
    uint32_t* cursors
    int32_t* sequence
    uint32_t* positions


def index_tokens(
    const int32_t[::1] ids,
    const int64_t[::1] bounds,
    int64_t start,
    int64_t stop,
    const int32_t[:, ::1] places,
    bint markers,
    uint32_t[::1] cursors,
    int32_t[::1] sequence=None,
    uint32_t[::1] positions=None,
    int64_t at=0,
):
    """Lays out ids[start:stop] from sequence[at], and returns where it ended.

    places[word] is a (row, column); the last two belong to the markers, if any. `sequence` takes
    the columns that are not negative, and -1 after each segment that `bounds` ends. A token with a
    row is noted in positions[cursors[row]], and that cursor moves on. Without `sequence`, only the
    cursors move, which counts each row.
    """
    cdef Index index = Index(&places[0, 0], &cursors[0], NULL, NULL)
    cdef bint write = sequence is not None
    cdef int32_t end_marker = places.shape[0] - 1
    cdef int64_t segment, i, last = ids.shape[0] - 1
    if write:
        index.sequence, index.positions = &sequence[0], &positions[0]
    with nogil:
        for segment in range(bounds.shape[0] - 1):
            if bounds[segment] == bounds[segment + 1]:
                continue
            if markers and start <= bounds[segment] < stop:
                at = place(index, end_marker - 1, at, write)
            for i in range(max(start, bounds[segment]), min(stop, bounds[segment + 1])):
                if write and i + 2 * AHEAD <= last:
                    prefetch(&index.places[2 * <int64_t>ids[i + 2 * AHEAD]])
                    prefetch_slot(index, ids[i + AHEAD])
                at = place(index, ids[i], at, write)
            if start < bounds[segment + 1] <= stop:
                if markers:
                    at = place(index, end_marker, at, write)
                if write:
                    index.sequence[at] = -1
                at += 1
    return at


cdef inline int64_t place(Index index, int64_t word, int64_t at, bint write) noexcept nogil:
    cdef int32_t row = index.places[2 * word], column = index.places[2 * word + 1]
    if column < 0:
        return at
    if write:
        index.sequence[at] = column
    if row >= 0:
        if write:
            index.positions[index.cursors[row]] = <uint32_t>at
        index.cursors[row] += 1
    return at + 1


cdef inline void prefetch_slot(Index index, int64_t word) noexcept nogil:
    prefetch(&index.positions[index.cursors[max(index.places[2 * word], 0)]])
