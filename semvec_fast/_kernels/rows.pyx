"""Builds sparse rows from lists of columns, and weights them."""

import numpy as np

from cython cimport floating
from libc.math cimport fabs, isfinite, log, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.stdlib cimport free, malloc

from semvec_fast._kernels.integers cimport viless
from semvec_fast._kernels.simd cimport LANES, vi, viload, visplat, vistore
from semvec_fast._kernels.sorting cimport Item, sort_items

ctypedef fused amount:
    int32_t
    double

cdef enum:
    SHORT_ROW = 32 * LANES  # up to here, comparing all pairs beats a radix sort


def tally(offsets, columns, amounts=None, renumbering=None):
    """Sorts each row's columns and adds up the amounts (1 each, if None) of equal ones.

    Columns first pass through `renumbering`, and negative ones are dropped. Returns new offsets,
    columns and sums.
    """
    if amounts is not None and amounts.dtype == np.float64:
        return _tally[double](offsets, columns, amounts, renumbering, np.float64)
    return _tally[int32_t](offsets, columns, amounts, renumbering, np.int32)


cdef tuple _tally(
    const int64_t[::1] offsets, const int32_t[::1] columns, const amount[::1] amounts,
    const int32_t[::1] renumbering, dtype,
):
    cdef int64_t n_rows = offsets.shape[0] - 1, row, start, n, i, longest = 0, filled = 0
    cdef int64_t room = offsets[n_rows] - offsets[0] + 2 * LANES
    cdef bint weighted = amounts is not None, renumbered = renumbering is not None
    cdef int32_t column
    new_offsets, new_columns, sums = (
        np.zeros(n_rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, dtype)
    )
    cdef int64_t[::1] ends = new_offsets
    cdef int32_t[::1] keys = new_columns
    cdef amount[::1] values = sums
    for row in range(n_rows):
        longest = max(longest, offsets[row + 1] - offsets[row])
    cdef Item* items = <Item*> malloc(2 * (longest + 1) * sizeof(Item))
    if items == NULL:
        raise MemoryError(f"no memory to sort a document of {longest:,} terms")
    with nogil:
        for row in range(n_rows):
            start, n = offsets[row], filled
            for i in range(start, offsets[row + 1]):
                column = columns[i]
                if renumbered and column >= 0:
                    column = renumbering[column]
                keys[n], values[n] = column, amounts[i] if weighted else 1
                n += column >= 0
            n -= filled
            if n <= SHORT_ROW:
                filled += _merge_short(&keys[filled], &values[filled], n)
            else:
                filled += _merge_long(&keys[filled], &values[filled], n, items)
            ends[row + 1] = filled
    free(items)
    return new_offsets, new_columns[:filled].copy(), sums[:filled].copy()


cdef inline int64_t _merge_short(int32_t* keys, amount* values, int64_t n) noexcept nogil:
    """A key's place is the number of smaller keys, so equal keys meet. No branch sees the data."""
    cdef int32_t places[SHORT_ROW]
    cdef int32_t placed[SHORT_ROW]
    cdef amount sums[SHORT_ROW]
    cdef vi low, high, under_low, under_high, key
    cdef int64_t i = 0, j, filled = 0
    while i < n:
        low, high = viload(keys + i), viload(keys + i + LANES)
        under_low = under_high = visplat(0)
        for j in range(n):
            key = visplat(keys[j])
            under_low -= viless(key, low)
            under_high -= viless(key, high)
        vistore(places + i, under_low)
        vistore(places + i + LANES, under_high)
        for j in range(2 * LANES):
            placed[i + j], sums[i + j] = INT32_MAX, 0
        i += 2 * LANES
    for i in range(n):
        placed[places[i]] = keys[i]
        sums[places[i]] += values[i]
    for i in range(n):
        keys[filled], values[filled] = placed[i], sums[i]
        filled += placed[i] != INT32_MAX
    return filled


cdef inline int64_t _merge_long(
    int32_t* keys, amount* values, int64_t n, Item* items
) noexcept nogil:
    cdef int64_t i, filled = 0
    cdef amount* copies = <amount*> (items + n)
    cdef amount total = 0
    cdef bint is_last
    for i in range(n):
        items[i].key, items[i].number = keys[i], i
    sort_items(items, items + n, n)
    for i in range(n):
        copies[i] = values[items[i].number]
    for i in range(n):
        total += copies[i]
        keys[filled], values[filled] = <int32_t> items[i].key, total
        is_last = items[i].key != items[min(i + 1, n - 1)].key
        filled += is_last
        total *= not is_last
    return filled + 1


def weigh(
    const int64_t[::1] offsets, const int32_t[::1] columns, floating[::1] values,
    const floating[::1] idf, bint sublinear, saturation, int norm,
):
    """Turns term frequencies into weights, in place. Returns whether all of them are finite.

    `saturation` is None or BM25's (k1, b, average length). `norm` is 0 for none, 1 or 2.
    """
    cdef int64_t row, start, n, i
    cdef bint finite = True, has_idf = idf is not None, saturates = saturation is not None
    cdef double size, k1, b, average_length
    cdef floating* tf
    k1, b, average_length = saturation or (0, 0, 1)
    with nogil:
        for row in range(offsets.shape[0] - 1):
            start, n = offsets[row], offsets[row + 1] - offsets[row]
            if n == 0:
                continue
            tf = &values[start]
            if saturates:
                size = k1 * (1 - b + b * _size(tf, n, 1) / average_length)
                for i in range(n):
                    tf[i] = <floating> (tf[i] * (k1 + 1) / (tf[i] + size)) if tf[i] else 0
            elif sublinear:
                for i in range(n):
                    if tf[i] != 1:
                        tf[i] = <floating> log(tf[i]) + 1
            if has_idf:
                for i in range(n):
                    tf[i] *= idf[columns[start + i]]
            size = _size(tf, n, norm)
            finite &= isfinite(size) != 0
            if norm and size:
                for i in range(n):
                    tf[i] = <floating> (tf[i] / size)
    return finite


cdef inline double _size(const floating* values, int64_t n, int norm) noexcept nogil:
    cdef double total = 0
    cdef int64_t i
    if norm == 2:
        for i in range(n):
            total += <double> values[i] * values[i]
        return sqrt(total)
    for i in range(n):
        total += fabs(values[i])
    return total


def count_columns(const int32_t[::1] columns, int64_t[::1] totals):
    """Adds one to `totals` for each entry of `columns`."""
    cdef int64_t i
    with nogil:
        for i in range(columns.shape[0]):
            totals[columns[i]] += 1
