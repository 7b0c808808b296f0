"""The rows of a matrix with the highest cosines to some unit vectors, the cues.

The matrix is taken a block at a time: a table of the block's cosines is filled, and its entries are
offered to one heap per query while they are still in cache. Norms are found on the way. With a
sketch of the matrix, one query reads only the rows that the sketch cannot rule out.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.heaps cimport key_score, make_key, replace_lowest
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, lowest_bit, prefetch, vf, vless_bits, vload, vmax, vsplat, vsqrt, vstore,
    vsum4, vzero,
)
from semvec_fast._kernels.sketch cimport BLOCK, rows_that_may_pass, sketch_lanes

import numpy as np

BLOCK_ROWS = BLOCK
NOT_FINITE = "the vectors hold NaN or infinity; their file is damaged"

cdef enum:
    GROUP = 6  # cues multiplied at once: 6 x 2 sums, 2 operands and a cue fill 15 registers
    AHEAD = 1536  # values between a prefetch and the load
    FEW_CUES = 4  # up to here, transposing a block costs more than it saves
    FEW_ROWS = 8  # likewise, for scanning a whole block


cdef float[32] RAMP  # LANES values from here + 16 - LANES + n are 1 in the last n, and 0 before
RAMP[:] = [0] * 16 + [1] * 16


cdef inline double wide_dot(const float* a, const float* b, Py_ssize_t dim) noexcept nogil:
    """In double precision, where no float32 overflows or underflows."""
    cdef double sums[8]
    cdef double total = 0
    cdef Py_ssize_t d, i
    for i in range(8):
        sums[i] = 0
    for d in range(dim // 8):
        for i in range(8):
            sums[i] += <double>a[8 * d + i] * b[8 * d + i]
    for d in range(dim - dim % 8, dim):
        total += <double>a[d] * b[d]
    for i in range(8):
        total += sums[i]
    return total


cdef inline double inverse_norm(const float* row, Py_ssize_t dim) noexcept nogil:
    cdef double square = wide_dot(row, row, dim)
    return 1 / sqrt(square) if square != 0 else 0


cdef void scale_rows(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t dim, float* units
) noexcept nogil:
    cdef Py_ssize_t r, d
    cdef double scale
    for r in range(n_rows):
        scale = inverse_norm(rows + r * dim, dim)
        for d in range(r * dim, (r + 1) * dim):
            units[d] = rows[d] * scale


cdef inline void scan_four(
    const float** rows, const float* cue, Py_ssize_t dim, float* dots, float* squares
) noexcept nogil:
    """Four rows times the cue, and times themselves. dim >= LANES."""
    cdef vf dot[4]
    cdef vf square[4]
    cdef vf values, unseen = vload(RAMP + 16 - LANES + dim % LANES)
    cdef Py_ssize_t d = 0, r
    for r in range(4):  # the last values, by a load that overlaps those before them
        values = vload(rows[r] + dim - LANES) * unseen
        dot[r], square[r] = values * vload(cue + dim - LANES), values * values
    while d + LANES <= dim:
        for r in range((4 * LANES + 15) // 16):  # as many cache lines as this step reads
            prefetch(rows[0] + AHEAD + 4 * d + 16 * r)
        for r in range(4):
            values = vload(rows[r] + d)
            dot[r] += values * vload(cue + d)
            square[r] += values * values
        d += LANES
    vsum4(dots, dot[0], dot[1], dot[2], dot[3])
    vsum4(squares, square[0], square[1], square[2], square[3])


cdef bint scan_block(
    const float* block, Py_ssize_t n_rows, const float* cue, Py_ssize_t dim, float* cosines,
    float* scales,
) noexcept nogil:
    """One cue's cosines, and the rows' inverse norms (0 for zeros). False if one is not finite."""
    cdef const float* rows[4]
    cdef Py_ssize_t r, i
    cdef uint64_t safe = ~1ULL << (n_rows - 1)
    cdef vf squares
    cdef double square
    for r in range((n_rows + 3) // 4):
        for i in range(4):
            rows[i] = block + min(4 * r + i, n_rows - 1) * dim
        scan_four(rows, cue, dim, cosines + 4 * r, scales + 4 * r)
    for r in range((n_rows + LANES - 1) // LANES):
        squares = vload(scales + r * LANES)
        vstore(scales + r * LANES, vsplat(1) / vsqrt(squares))
        safe |= <uint64_t>(
            vless_bits(vsplat(1e-30), squares) & vless_bits(squares, vsplat(1e30))
        ) << r * LANES
    while ~safe:  # float32 may have overflowed or underflowed
        r = lowest_bit(~safe)
        safe |= safe + 1
        square = wide_dot(block + r * dim, block + r * dim, dim)
        if not square < 1e77:
            return False
        scales[r] = 1 / sqrt(square) if square > 1e-76 else 0
    for r in range(n_rows):
        cosines[r] *= scales[r]
    return True


cdef inline void transpose(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t dim, const float* scales, float* panels
) noexcept nogil:
    """A panel has 2 * LANES scaled rows, whose values for each dimension stand together."""
    cdef Py_ssize_t r, d, lane
    for r in range(n_rows):
        lane = r % (2 * LANES)
        for d in range(dim):
            panels[(r - lane) * dim + d * 2 * LANES + lane] = rows[r * dim + d] * scales[r]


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


cdef bint fill_table(
    const float* rows, Py_ssize_t n_rows, const float* cues, Py_ssize_t n_cues, Py_ssize_t dim,
    float* table, float* scales, float* panels,
) noexcept nogil:
    """Cues x BLOCK cosines. For many cues, `cues` and `table` have room for whole groups."""
    cdef Py_ssize_t r, c, lane
    for c in range(n_cues if n_cues <= FEW_CUES else 1):
        if not scan_block(rows, n_rows, cues + c * dim, dim, table + c * BLOCK, scales):
            return False
    if n_cues <= FEW_CUES:
        return True
    transpose(rows, n_rows, dim, scales, panels)
    c = 0
    while c < n_cues:
        for r in range((n_rows + 2 * LANES - 1) // (2 * LANES)):
            lane = r * 2 * LANES
            multiply_group(panels + lane * dim, cues + c * dim, dim, table + c * BLOCK + lane)
        c += GROUP
    return True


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
