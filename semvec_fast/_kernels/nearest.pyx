"""The rows of a matrix with the highest cosines to some unit vectors, the cues.

The matrix is taken a block at a time: a table of the block's cosines is filled, and its entries are
offered to one heap per query while they are still in cache. With a sketch of the matrix, one
query reads only the rows that the sketch cannot rule out.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.cosines cimport (
    FEW_CUES, GROUP, fill_table, inverse_norm, scale_rows, scan_block, transpose, wide_dot,
)
from semvec_fast._kernels.heaps cimport key_score, make_key, replace_lowest
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, lowest_bit, vf, vless_bits, vload, vmax, vsplat, vstore, vzero,
)
from semvec_fast._kernels.sketch cimport BLOCK, rows_that_may_pass, sketch_lanes

import numpy as np

BLOCK_ROWS = BLOCK
NOT_FINITE = "the vectors hold NaN or infinity, or a length beyond float32; is their file damaged?"

cdef enum:
    FEW_ROWS = 8  # up to here, reading single rows is quicker than scanning their block


cdef empty_heaps(Py_ssize_t n_queries, Py_ssize_t k):
    keys = np.empty((n_queries, k), np.int64)
    keys.fill(make_key(-INFINITY, 0))
    return keys


cdef inline void offer(
    const float* scores, Py_ssize_t n_rows, Py_ssize_t first_row, int64_t* heap, Py_ssize_t k
) noexcept nogil:
    cdef vf lowest = vsplat(key_score(heap[0]))
    cdef uint64_t better = 0
    cdef Py_ssize_t r
    for r in range(BLOCK // LANES):
        better |= <uint64_t>vless_bits(lowest, vload(scores + r * LANES)) << r * LANES
    while better:
        r = lowest_bit(better)
        better &= better - 1
        if r < n_rows and scores[r] > key_score(heap[0]):
            replace_lowest(heap, k, make_key(scores[r], first_row + r))


cdef inline void combine(
    const float* table, const int32_t* question, bint multiply, float* scores
) noexcept nogil:
    """Scores a : b :: c : ? by 3CosAdd, or by 3CosMul on cosines shifted to [0, 1]."""
    cdef vf a, b, c, one = vsplat(1)
    cdef Py_ssize_t r
    for r in range(BLOCK // LANES):
        a = vload(table + question[0] * BLOCK + r * LANES)
        b = vload(table + question[1] * BLOCK + r * LANES)
        c = vload(table + question[2] * BLOCK + r * LANES)
        if multiply:
            a = vmax(a + one, vzero()) * vsplat(2) + vsplat(4e-6)
            vstore(scores + r * LANES, (b + one) * (c + one) / a)
        else:
            vstore(scores + r * LANES, b - a + c)


cdef inline bint offer_few(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t dim, uint64_t chosen, const float* cue,
    float* scores, float* scales, Py_ssize_t first_row, int64_t* heap, Py_ssize_t k,
) noexcept nogil:
    """Scores the chosen rows of a block just as a scan of all would. False if there are many."""
    cdef Py_ssize_t r
    chosen &= ~(~1ULL << (n_rows - 1))
    if count_bits(chosen) > FEW_ROWS:
        return False
    while chosen:
        r = lowest_bit(chosen)
        chosen &= chosen - 1
        scan_block(rows + r * dim, 1, cue, dim, scores, scales)
        offer(scores, 1, first_row + r, heap, k)
    return True


cdef widened(const float[:, ::1] rows):
    wide = np.zeros((rows.shape[0], LANES), np.float32)
    wide[:, :rows.shape[1]] = rows
    return wide


def best_keys(
    const float[:, ::1] queries, const int32_t[:, ::1] questions, bint multiply,
    const float[:, ::1] matrix, const int32_t[:, :, ::1] sketch, Py_ssize_t first_row, Py_ssize_t k,
):
    """The keys of each query's k best rows, unsorted. 1 <= k <= len(matrix).

    `questions`, if given, are the real queries: three numbers of rows of `queries` each. `sketch`
    may be given for one query.
    """
    if matrix.shape[1] < LANES:
        matrix, queries = widened(matrix), widened(queries)
    cdef Py_ssize_t n_cues = queries.shape[0], dim = matrix.shape[1], block, start, n_rows, q
    cdef bint analogies = questions is not None, sketched = sketch is not None, finite = True
    cdef Py_ssize_t panels_size = BLOCK * dim if n_cues > FEW_CUES else 0
    cdef float[::1] memory = np.zeros(
        (n_cues + GROUP) * (BLOCK + dim) + 2 * BLOCK + panels_size + 16, np.float32
    )
    cdef float* scores = &memory[0] + (-<size_t>&memory[0] & 63) // 4  # on a cache line
    cdef float* scales = scores + BLOCK
    cdef float* table = scales + BLOCK
    cdef float* panels = table + (n_cues + GROUP) * BLOCK
    cdef float* cues = panels + panels_size
    cdef const float* rows
    keys = empty_heaps(questions.shape[0] if analogies else n_cues, k)
    cdef int64_t[:, ::1] heaps = keys
    with nogil:
        scale_rows(&queries[0, 0], n_cues, dim, cues)
        for block in range((matrix.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            rows, n_rows = &matrix[start, 0], min(<Py_ssize_t>BLOCK, matrix.shape[0] - start)
            if sketched and offer_few(
                rows, n_rows, dim,
                rows_that_may_pass(
                    &sketch[block, 0, 0], sketch.shape[1], cues, key_score(heaps[0, 0])
                ),
                cues, scores, scales, first_row + start, &heaps[0, 0], k,
            ):
                continue
            finite = fill_table(rows, n_rows, cues, n_cues, dim, table, scales, panels)
            if not finite:
                break
            for q in range(heaps.shape[0]):
                if analogies:
                    combine(table, &questions[q, 0], multiply, scores)
                offer(
                    scores if analogies else table + q * BLOCK, n_rows, first_row + start,
                    &heaps[q, 0], k,
                )
    if not finite:
        raise ValueError(NOT_FINITE)
    return keys


def fill_sketch(const float[:, ::1] matrix, int32_t[:, :, ::1] sketch):
    """`sketch` is blocks x (2 + dim / 4) x BLOCK_ROWS, rounding up. dim >= LANES."""
    cdef Py_ssize_t dim = matrix.shape[1], block, n_rows, r, lane
    cdef float[::1] memory = np.zeros(BLOCK * (2 + dim), np.float32)
    cdef float* scales = &memory[BLOCK]
    cdef float* panels = &memory[2 * BLOCK]
    cdef const float* rows
    cdef bint finite = True
    with nogil:
        for block in range(sketch.shape[0]):
            rows = &matrix[block * BLOCK, 0]
            n_rows = min(<Py_ssize_t>BLOCK, matrix.shape[0] - block * BLOCK)
            finite = scan_block(rows, n_rows, rows, dim, &memory[0], scales)
            if not finite:
                break
            transpose(rows, n_rows, dim, scales, panels)
            for r in range(BLOCK // LANES):
                lane = r % 2 * LANES
                sketch_lanes(
                    panels + (r * LANES - lane) * dim + lane, 2 * LANES, dim,
                    &sketch[block, 0, r * LANES],
                )
    if not finite:
        raise ValueError(NOT_FINITE)


def best_sparse_keys(
    const int64_t[::1] term_offsets, const int32_t[::1] documents, const float[::1] weights,
    Py_ssize_t n_documents, const int64_t[::1] query_offsets, const int32_t[::1] terms,
    const float[::1] query_weights, Py_ssize_t k,
):
    """Like `best_keys`, for the CSR arrays of terms x documents and of queries x terms."""
    cdef float[::1] scores = np.zeros(n_documents + BLOCK, np.float32)
    keys = empty_heaps(query_offsets.shape[0] - 1, k)
    cdef int64_t[:, ::1] heaps = keys
    cdef Py_ssize_t q, block, start
    cdef int64_t term, entry
    cdef float weight
    with nogil:
        for q in range(heaps.shape[0]):
            for term in range(query_offsets[q], query_offsets[q + 1]):
                weight = query_weights[term]
                for entry in range(term_offsets[terms[term]], term_offsets[terms[term] + 1]):
                    scores[documents[entry]] += weight * weights[entry]
            for block in range((n_documents + BLOCK - 1) // BLOCK):
                start = block * BLOCK
                offer(&scores[start], n_documents - start, start, &heaps[q, 0], k)
                memset(&scores[start], 0, BLOCK * sizeof(float))
    return keys


def unit_rows(const float[:, ::1] rows):
    """A copy with each row divided by its norm, if that is not 0."""
    result = np.empty((rows.shape[0], rows.shape[1]), np.float32)
    cdef float[:, ::1] units = result
    with nogil:
        if rows.shape[0]:
            scale_rows(&rows[0, 0], rows.shape[0], rows.shape[1], &units[0, 0])
    return result


def cosine(const float[::1] a, const float[::1] b):
    """Of two vectors of one length; 0 if either is zero."""
    cdef Py_ssize_t dim = a.shape[0]
    cdef float value = wide_dot(&a[0], &b[0], dim) * (
        inverse_norm(&a[0], dim) * inverse_norm(&b[0], dim)
    )
    if value != value:
        raise ValueError(NOT_FINITE)
    return value


def split_keys(const int64_t[:, :] keys, float bound):
    """The rows and scores that the keys stand for. Scores are clipped to ±bound."""
    shape = (keys.shape[0], keys.shape[1])
    all_rows, all_scores = np.empty(shape, np.int64), np.empty(shape, np.float32)
    cdef int64_t[:, ::1] rows = all_rows
    cdef float[:, ::1] scores = all_scores
    cdef Py_ssize_t q, i
    with nogil:
        for q in range(keys.shape[0]):
            for i in range(keys.shape[1]):
                rows[q, i] = 0xFFFFFFFFU - <uint32_t>keys[q, i]
                scores[q, i] = min(max(key_score(keys[q, i]), -bound), bound)
    return all_rows, all_scores
