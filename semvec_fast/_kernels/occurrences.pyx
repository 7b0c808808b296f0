"""A counting sort of token positions by word."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from semvec_fast._kernels.simd cimport prefetch


cdef enum:
    BATCH = 512
    UNROLL = 8

# Tokens wait here, so that no table look-up stands behind a store whose address depends on another.
cdef struct Batch:
    int32_t rows[BATCH + 2]
    uint32_t positions[BATCH + 2]
    uint32_t slots[BATCH + 2]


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
    cdef int32_t* columns = NULL if sequence is None else &sequence[0]
    cdef uint32_t* index = NULL if sequence is None else &positions[0]
    cdef const int32_t* table = &places[0, 0]
    cdef int64_t end_marker = places.shape[0] - 1, segment = 0, token = start, end, i
    cdef Py_ssize_t n = 0
    cdef Batch batch
    with nogil:
        while token < stop:
            while bounds[segment + 1] <= token:
                segment += 1
            end = min(stop, bounds[segment + 1], token + BATCH - n)
            if markers and token == bounds[segment]:
                place(table + 2 * (end_marker - 1), columns, &at, &batch, &n)
            for i in range(token, end):
                prefetch(table + 2 * <int64_t>ids[min(i + 32, stop - 1)])
                place(table + 2 * <int64_t>ids[i], columns, &at, &batch, &n)
            token = end
            if token == bounds[segment + 1]:
                if markers:
                    place(table + 2 * end_marker, columns, &at, &batch, &n)
                if columns:
                    columns[at] = -1
                at += 1
            if n >= BATCH or token == stop:
                file_batch(&batch, n, &cursors[0], index)
                n = 0
    return at


cdef inline void place(
    const int32_t* entry, int32_t* columns, int64_t* at, Batch* batch, Py_ssize_t* n
) noexcept nogil:
    cdef int32_t row = entry[0], column = entry[1]
    if column < 0:
        return
    if columns:
        columns[at[0]] = column
    if row >= 0:
        batch.rows[n[0]], batch.positions[n[0]] = row, <uint32_t>at[0]
        n[0] += 1
    at[0] += 1


cdef void file_batch(Batch* batch, Py_ssize_t n, uint32_t* cursors, uint32_t* index) noexcept nogil:
    cdef Py_ssize_t rows[UNROLL]
    cdef Py_ssize_t i, k
    for i in range(n // UNROLL):
        for k in range(UNROLL):
            rows[k] = batch.rows[i * UNROLL + k]
        for k in range(UNROLL):
            batch.slots[i * UNROLL + k] = claim(cursors + rows[k], index)
    for i in range(n - n % UNROLL, n):
        batch.slots[i] = claim(cursors + batch.rows[i], index)
    for i in range(n if index else 0):
        index[batch.slots[i]] = batch.positions[i]


cdef inline uint32_t claim(uint32_t* cursor, const uint32_t* index) noexcept nogil:
    cdef uint32_t slot = cursor[0]
    cursor[0] = slot + 1
    if index:
        prefetch(index + slot)
    return slot
