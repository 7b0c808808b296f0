"""Weighted means of word vectors."""

from libc.stdint cimport int32_t, int64_t

from semvec_fast._kernels.simd cimport LANES, prefetch, vf, vload, vsplat, vstore, vzero

cdef enum:
    BATCH = 128  # tokens summed apart, which keeps rounding small in a long document


cdef inline void add_strip(
    const float** vectors, const float* weights, int n_tokens, Py_ssize_t start, int width,
    float* total,
) noexcept nogil:
    """Adds `width` <= 4 registers of columns."""
    cdef vf sums[4]
    cdef int t, i
    for i in range(width):
        sums[i] = vzero()
    for t in range(n_tokens):
        for i in range(width):
            sums[i] += vsplat(weights[t]) * vload(vectors[t] + start + i * LANES)
    for i in range(width):
        vstore(total + start + i * LANES, vload(total + start + i * LANES) + sums[i])


cdef inline void add_batch(
    const float** vectors, const float* weights, int n_tokens, Py_ssize_t dim, float* total
) noexcept nogil:
    cdef Py_ssize_t d = 0, t, column
    cdef float rest[LANES]
    while d + 4 * LANES <= dim:
        add_strip(vectors, weights, n_tokens, d, 4, total)
        d += 4 * LANES
    while d + LANES <= dim:
        add_strip(vectors, weights, n_tokens, d, 1, total)
        d += LANES
    vstore(rest, vzero())
    for t in range(n_tokens):
        for column in range(dim - d):
            rest[column] += weights[t] * vectors[t][d + column]
    for column in range(dim - d):
        total[d + column] += rest[column]


def weighted_means(
    const int32_t[::1] ids, const int64_t[::1] offsets, const int64_t[::1] rows,
    const float[::1] weights, const float[:, ::1] matrix, float[:, ::1] out, double[::1] totals,
):
    """Fills `out`, which starts as zeros. Word id i has rows[i], or -1 for none.

    It counts weights[i] times, or once if `weights` is None. `totals` gets each mean's weight.
    """
    cdef const float* batch[BATCH]
    cdef float batch_weights[BATCH]
    cdef Py_ssize_t dim = matrix.shape[1], document, d
    cdef int64_t position, end
    cdef int n_tokens
    cdef double total_weight
    cdef bint weighted = weights is not None, finite = True
    with nogil:
        for document in range(out.shape[0]):
            position, end, total_weight = offsets[document], offsets[document + 1], 0
            while position < end:
                n_tokens = 0
                while position < end and n_tokens < BATCH:
                    if 0 <= rows[ids[position]] < matrix.shape[0]:
                        batch[n_tokens] = &matrix[rows[ids[position]], 0]
                        prefetch(batch[n_tokens])
                        batch_weights[n_tokens] = weights[ids[position]] if weighted else 1
                        total_weight += batch_weights[n_tokens]
                        n_tokens += 1
                    position += 1
                add_batch(batch, batch_weights, n_tokens, dim, &out[document, 0])
            totals[document] = total_weight
            if total_weight > 0:
                for d in range(dim):
                    out[document, d] *= <float>(1 / total_weight)
                    finite &= out[document, d] * 0 == 0
    if not finite:
        raise ValueError("the vectors hold NaN or values too large to add up")
