"""Pointwise mutual information of the entries of a block of CSR rows."""

from libc.stdint cimport int32_t, int64_t

from semvec_fast._kernels.simd cimport (
    LANES, vf, vless_bits, vload, vlog, vmax, vmin, vsplat, vstore,
)


ctypedef fused count_t:
    int32_t
    int64_t
    float
    double


def add_margins(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const count_t[::1] counts,
    double[::1] row_sums,
    double[::1] column_sums,
):
    """Sets the sums of the rows and adds to those of the columns.

    False if a count is negative or NaN, or a row's columns do not rise within their range.
    """
    cdef Py_ssize_t row, i
    cdef double total
    cdef int32_t previous
    cdef bint valid = True
    with nogil:
        for row in range(row_sums.shape[0]):
            total, previous = 0, -1
            for i in range(offsets[row], offsets[row + 1]):
                if not (previous < columns[i] < column_sums.shape[0] and counts[i] >= 0):
                    valid = False
                    break
                previous = columns[i]
                total += counts[i]
                column_sums[columns[i]] += counts[i]
            row_sums[row] = total
    return valid


def score_pairs(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const count_t[::1] counts,
    const double[::1] row_factors,
    const double[::1] column_factors,
    double least_ratio,
    double total,
    int64_t[::1] lengths,
    int32_t[::1] kept_columns,
    float[::1] scores,
):
    """ln(ratio), for the entries whose ratio = count × row factor × column factor > least_ratio.

    With a `total` above 0, scores are divided by ln(total / count). The outputs need room for one
    vector more than the inputs. False if a ratio lies outside the range of float32.
    """
    cdef Py_ssize_t row, i, first, n = 0
    cdef double ratio, factor
    cdef float[::1] surprises = scores.copy() if total > 0 else scores
    with nogil:
        for row in range(lengths.shape[0]):
            first, factor = n, row_factors[row]
            for i in range(offsets[row], offsets[row + 1]):
                ratio = counts[i] * factor * column_factors[columns[i]]
                kept_columns[n], scores[n] = columns[i], <float>ratio
                if total > 0:
                    surprises[n] = <float>(total / counts[i])
                n += ratio > least_ratio
            lengths[row] = n - first
    return take_logs(&scores[0], &surprises[0] if total > 0 else NULL, n)


cdef bint take_logs(float* ratios, float* surprises, Py_ssize_t n):
    cdef Py_ssize_t i
    cdef vf ratio, score, surprise, low = vsplat(1), high = vsplat(1), one = vsplat(1)
    with nogil:
        vstore(ratios + n, one)
        if surprises:
            vstore(surprises + n, one)
        for i in range((n + LANES - 1) // LANES):
            ratio = vload(ratios + i * LANES)
            low, high = vmin(low, ratio), vmax(high, ratio)
            score = vlog(ratio)
            if surprises:
                surprise = vload(surprises + i * LANES)
                high = vmax(high, surprise)
                # The tiny term makes 0 / 0, for a pair that is the whole table, equal 1.
                score = (score + vsplat(1e-30)) / (vlog(surprise) + vsplat(1e-30))
                score = vmax(vmin(score, one), vsplat(-1))
            vstore(ratios + i * LANES, score)
    return not (vless_bits(low, vsplat(1e-37)) or vless_bits(vsplat(1e38), high))
