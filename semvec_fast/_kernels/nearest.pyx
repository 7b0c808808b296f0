"""The rows of a matrix with the highest cosines to some unit vectors, the cues.

The matrix is taken a block at a time: a table of the block's cosines is filled, and its entries are
offered to one heap per query while they are still in cache. Norms are found on the way, so nothing
is kept between calls that could go stale.
"""

from libc.math cimport INFINITY, isfinite, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport (
    LANES, lowest_bit, prefetch, vf, vless_bits, vload, vmax, vsplat, vstore, vsum, vzero,
)

import numpy as np

from semvec_fast._core.arrays import aligned_zeros

cdef enum:
    BLOCK = 64  # rows; a multiple of 2 * LANES
    GROUP = 6  # cues multiplied at once: 6 x 2 sums, 2 operands and a cue fill 15 registers
    FEW_CUES = 4  # up to here, transposing a block costs more than it saves


cdef inline float dot(const float* a, const float* b, Py_ssize_t dim) noexcept nogil:
    cdef vf even = vzero(), odd = vzero()
    cdef Py_ssize_t d = 0
    cdef float rest = 0
    while d + 2 * LANES <= dim:
        even += vload(a + d) * vload(b + d)
        odd += vload(a + d + LANES) * vload(b + d + LANES)
        d += 2 * LANES
    if d + LANES <= dim:
        even += vload(a + d) * vload(b + d)
        d += LANES
    while d < dim:
        rest += a[d] * b[d]
        d += 1
    return vsum(even + odd) + rest


cdef inline double inverse_norm(const float* row, Py_ssize_t dim) noexcept nogil:
    """0 for a zero row, and -1 for one that is not finite."""
    cdef double square = dot(row, row, dim)
    cdef Py_ssize_t d
    if not 1e-30 < square < 1e30:  # float32 may have overflowed or underflowed
        square = 0
        for d in range(dim):
            square += <double>row[d] * row[d]
        if not isfinite(square):
            return -1
    return 1 / sqrt(square) if square > 0 else 0


cdef bint cosines_of_few(
    const float* rows, Py_ssize_t n_rows, const float* cues, Py_ssize_t n_cues, Py_ssize_t dim,
    float* table,
) noexcept nogil:
    cdef Py_ssize_t r, c
    cdef double scale
    for r in range(n_rows):
        for c in range(0, dim, 16):
            prefetch(rows + r * dim + c + 1024)
        scale = inverse_norm(rows + r * dim, dim)
        if scale < 0:
            return False
        for c in range(n_cues):
            table[c * BLOCK + r] = dot(rows + r * dim, cues + c * dim, dim) * scale
    return True


cdef inline void multiply_group(
    const float* panel, const float* cues, Py_ssize_t dim, float* table
) noexcept nogil:
    """GROUP cues times a panel of 2 * LANES transposed rows, summed in registers."""
    cdef vf low[GROUP]
    cdef vf high[GROUP]
    cdef vf left, right, weight
    cdef Py_ssize_t c, d
    for c in range(GROUP):
        low[c] = high[c] = vzero()
    for d in range(dim):
        left, right = vload(panel + d * 2 * LANES), vload(panel + d * 2 * LANES + LANES)
        for c in range(GROUP):
            weight = vsplat(cues[c * dim + d])
            low[c] += weight * left
            high[c] += weight * right
    for c in range(GROUP):
        vstore(table + c * BLOCK, low[c])
        vstore(table + c * BLOCK + LANES, high[c])


cdef bint cosines_of_many(
    const float* rows, Py_ssize_t n_rows, const float* cues, Py_ssize_t n_cues, Py_ssize_t dim,
    float* table, float* panels,
) noexcept nogil:
    """`cues` and `table` have room for a whole number of groups."""
    cdef Py_ssize_t r, c, d, lane
    cdef double scale
    for r in range(n_rows):
        scale = inverse_norm(rows + r * dim, dim)
        if scale < 0:
            return False
        lane = r % (2 * LANES)
        for d in range(dim):
            panels[(r - lane) * dim + d * 2 * LANES + lane] = rows[r * dim + d] * scale
    c = 0
    while c < n_cues:
        for r in range((n_rows + 2 * LANES - 1) // (2 * LANES)):
            lane = r * 2 * LANES
            multiply_group(panels + lane * dim, cues + c * dim, dim, table + c * BLOCK + lane)
        c += GROUP
    return True


cdef inline int32_t ordered(int32_t bits) noexcept nogil:
    """Maps a float's bits to an integer that sorts as the float does, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


cdef inline int64_t make_key(float score, uint32_t row) noexcept nogil:
    """Keys sort by score, and then put the earlier row higher."""
    cdef int32_t bits
    score += 0  # -0 becomes 0
    memcpy(&bits, &score, 4)
    return <int64_t>ordered(bits) * 0x100000000LL + (0xFFFFFFFFU - row)


cdef inline float key_score(int64_t key) noexcept nogil:
    cdef int32_t bits = ordered(<int32_t>(key >> 32))
    cdef float score
    memcpy(&score, &bits, 4)
    return score


cdef inline void replace_lowest(int64_t* heap, Py_ssize_t k, int64_t key) noexcept nogil:
    cdef Py_ssize_t parent = 0, child = 1
    while child < k:
        child += child + 1 < k and heap[child + 1] < heap[child]
        if key <= heap[child]:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key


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


def best_keys(
    const float[:, ::1] matrix, Py_ssize_t first_row, const float[:, ::1] cues, Py_ssize_t k,
    const int32_t[:, ::1] questions=None, bint multiply=False,
):
    """The keys of each query's k best rows, unsorted. 1 <= k <= len(matrix).

    The queries are the cues or, if given, `questions`: three numbers of cues each.
    """
    cdef Py_ssize_t n_cues = cues.shape[0], dim = matrix.shape[1], block, start, n_rows, q
    cdef bint analogies = questions is not None, finite = True
    cdef Py_ssize_t n_queries = questions.shape[0] if analogies else n_cues
    cdef float[::1] table = aligned_zeros(((n_cues + GROUP) * BLOCK,)), panels
    cdef float scores[BLOCK]
    keys = np.full((n_queries, k), make_key(-INFINITY, 0), np.int64)
    cdef int64_t[:, ::1] heaps = keys
    if n_cues > FEW_CUES:
        panels = aligned_zeros((BLOCK * dim,))
        cues = np.concatenate([cues, np.zeros((GROUP, dim), np.float32)])
    with nogil:
        for block in range((matrix.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            n_rows = min(<Py_ssize_t>BLOCK, matrix.shape[0] - start)
            if n_cues > FEW_CUES:
                finite = cosines_of_many(
                    &matrix[start, 0], n_rows, &cues[0, 0], n_cues, dim, &table[0], &panels[0]
                )
            else:
                finite = cosines_of_few(
                    &matrix[start, 0], n_rows, &cues[0, 0], n_cues, dim, &table[0]
                )
            if not finite:
                break
            for q in range(n_queries):
                if analogies:
                    combine(&table[0], &questions[q, 0], multiply, scores)
                offer(
                    &scores[0] if analogies else &table[q * BLOCK], n_rows, first_row + start,
                    &heaps[q, 0], k,
                )
    if not finite:
        raise ValueError("the vectors hold NaN or infinity; they were changed or are damaged")
    return keys


def best_sparse_keys(
    const int64_t[::1] term_offsets, const int32_t[::1] documents, const float[::1] weights,
    Py_ssize_t n_documents, const int64_t[::1] query_offsets, const int32_t[::1] terms,
    const float[::1] query_weights, Py_ssize_t k,
):
    """Like `best_keys`, for the CSR arrays of terms x documents and of queries x terms."""
    cdef float[::1] scores = aligned_zeros((n_documents + BLOCK,))
    keys = np.full((query_offsets.shape[0] - 1, k), make_key(-INFINITY, 0), np.int64)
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


def split_keys(const int64_t[:, :] keys):
    """The rows and scores that the keys stand for."""
    shape = (keys.shape[0], keys.shape[1])
    all_rows, all_scores = np.empty(shape, np.int64), np.empty(shape, np.float32)
    cdef int64_t[:, ::1] rows = all_rows
    cdef float[:, ::1] scores = all_scores
    cdef Py_ssize_t q, i
    with nogil:
        for q in range(keys.shape[0]):
            for i in range(keys.shape[1]):
                rows[q, i] = 0xFFFFFFFFU - <uint32_t>keys[q, i]
                scores[q, i] = key_score(keys[q, i])
    return all_rows, all_scores
