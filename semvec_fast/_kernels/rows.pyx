"""Builds sparse rows from lists of columns, and weights them."""

from numpy import empty, float64, int32, int64

from cython cimport floating
from libc.math cimport fabs, isfinite, log, sqrt
from libc.stdint cimport INT32_MAX, INT32_MIN, UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from semvec_fast._kernels.simd cimport LANES, count_bits, prefetch, visplat, vistore
from semvec_fast._kernels.sorting cimport Item, sort_items, sort_keys
from semvec_fast._kernels.spans cimport address

ctypedef fused amount:
    int32_t
    double

cdef enum:
    SHORT_ROW = 4096 * LANES  # up to here, a sorting network beats a radix sort


def tally(offsets, columns, amounts=None, renumbering=None):
    """Sorts each row's columns and adds up the amounts of equal ones.

    `amounts` is float64, int32, or None for ones. Columns first pass through `renumbering`, and
    negative ones are dropped. Returns new offsets, columns and sums; the last two
    are the start of larger arrays.
    """
    if amounts is not None and amounts.itemsize == 8:
        return _tally[double](offsets, columns, amounts, renumbering, float64)
    return _tally[int32_t](offsets, columns, amounts, renumbering, int32)


cdef tuple _tally(
    const int64_t[::1] offsets, const int32_t[::1] columns, const amount[::1] amounts,
    const int32_t[::1] renumbering, dtype,
):
    cdef int64_t n_rows = offsets.shape[0] - 1, row, n, i, longest = 0, filled = 0
    cdef int64_t first = offsets[0], size = offsets[n_rows] - first
    new_offsets = empty(n_rows + 1, int64)
    new_columns, sums = empty(2 * size + LANES + 1, int32), empty(size + 1, dtype)
    cdef int64_t* ends = <int64_t*>address(new_offsets)
    cdef int32_t* keys = <int32_t*>address(new_columns)
    cdef amount* values = <amount*>address(sums)
    cdef const int32_t* source = &columns[first] if size else NULL
    cdef const amount* added = &amounts[first] if size and amounts is not None else NULL
    cdef bint renumbered = renumbering is not None
    for row in range(n_rows):
        longest = max(longest, offsets[row + 1] - offsets[row])
    cdef Item* items = <Item*>malloc(2 * (longest + 1) * sizeof(Item))
    if items == NULL:
        raise MemoryError(f"no memory to sort a document of {longest:,} terms")
    with nogil:
        if renumbered and size:
            for i in range(size):
                prefetch(&renumbering[0] + source[min(i + 32, size - 1)])
                keys[size + LANES + i] = renumbering[source[i]] if source[i] >= 0 else -1
            source = &keys[size + LANES]
        ends[0] = 0
        for row in range(n_rows):
            i, n = offsets[row] - first, offsets[row + 1] - offsets[row]
            filled += _merge(
                source + i, added + i if added else NULL, n, &keys[filled], &values[filled], items
            )
            ends[row + 1] = filled
    free(items)
    return new_offsets, new_columns[:filled], sums[:filled]


cdef inline int64_t _merge(
    const int32_t* columns, const amount* amounts, int64_t length, int32_t* keys, amount* sums,
    Item* items,
) noexcept nogil:
    """One row. Where it fits, a key holds a column and, below that, the place of its amount."""
    cdef int64_t i, filled = -1, last = -1
    cdef int32_t n = 0, highest = 0
    cdef uint32_t key, places = 0
    cdef amount total = 0
    if length > SHORT_ROW:
        return _merge_long(columns, amounts, length, keys, sums, items)
    while amounts and places + 1 < length:
        places = 2 * places + 1
    cdef int shift = count_bits(places)
    for i in range(length):  # a negative column gives the largest key
        key = <uint32_t>columns[i] << shift | <uint32_t>i & places | <uint32_t>(columns[i] >> 31)
        keys[i], highest = key ^ <uint32_t>INT32_MIN, max(highest, columns[i])
        n += columns[i] >= 0
    if <int64_t>highest << shift >= UINT32_MAX - places or highest < length:
        return _merge_long(columns, amounts, length, keys, sums, items)
    vistore(keys + length, visplat(INT32_MAX))
    sort_keys(keys, (length + LANES - 1) & -LANES)
    cdef int32_t first = keys[0], second = keys[1]  # read ahead, so no load waits for a store
    for i in range(n):
        key, first, second = first ^ INT32_MIN, second, keys[i + 2]
        filled += key >> shift != last
        total = total * (key >> shift == last) + (amounts[key & places] if amounts else 1)
        last = key >> shift
        keys[filled], sums[filled] = <int32_t>last, total
    return filled + 1


cdef inline int64_t _merge_long(
    const int32_t* columns, const amount* amounts, int64_t length, int32_t* keys, amount* sums,
    Item* items,
) noexcept nogil:
    cdef int64_t i, n = 0, filled = -1
    cdef int32_t highest = 0
    cdef amount total = 0
    cdef bint repeats
    for i in range(length):
        highest = max(highest, columns[i])
    if highest < 3 * length:
        return _merge_dense(columns, amounts, length, keys, sums, items, <int64_t>highest + 2)
    for i in range(length):
        items[n].key, items[n].number = columns[i], i
        n += columns[i] >= 0
    sort_items(items, items + n, n)
    for i in range(n):
        repeats = i and items[i].key == items[i - 1].key
        filled += not repeats
        total = total * repeats + (amounts[items[i].number] if amounts else 1)
        keys[filled], sums[filled] = <int32_t>items[i].key, total
    return filled + 1


cdef inline int64_t _merge_dense(
    const int32_t* columns, const amount* amounts, int64_t length, int32_t* keys, amount* sums,
    void* memory, int64_t n_cells,
) noexcept nogil:
    """Needs no sort: each column has a cell, after one that takes all the negative ones."""
    cdef amount* totals = <amount*>memory
    cdef uint8_t* is_used = <uint8_t*>(totals + n_cells)
    cdef int64_t i, cell, filled = 0
    memset(memory, 0, n_cells * (sizeof(amount) + 1))
    for i in range(length):
        cell = max(<int64_t>columns[i] + 1, 0)
        totals[cell] += amounts[i] if amounts else 1
        is_used[cell] = True
    for cell in range(1, n_cells):
        keys[filled], sums[filled] = <int32_t>(cell - 1), totals[cell]
        filled += is_used[cell]
    return filled


def weigh(offsets, columns, values, idf, bint sublinear, saturation, int norm):
    """Turns term frequencies into weights, in place. Returns whether all of them are finite.

    `saturation` is None or BM25's (k1, b, average length). `norm` is 0 for none, 1 or 2.
    """
    if values.itemsize == 8:
        return _weigh[double](offsets, columns, values, idf, sublinear, saturation, norm)
    return _weigh[float](offsets, columns, values, idf, sublinear, saturation, norm)


cdef bint _weigh(
    const int64_t[::1] offsets, const int32_t[::1] columns, floating[::1] values,
    const floating[::1] idf, bint sublinear, saturation, int norm,
) except -1:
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
                    tf[i] = <floating>(tf[i] * (k1 + 1) / (tf[i] + size)) if tf[i] else 0
            elif sublinear:
                for i in range(n):
                    if tf[i] != 1:
                        tf[i] = <floating>log(tf[i]) + 1
            if has_idf:
                for i in range(n):
                    tf[i] *= idf[columns[start + i]]
            size = _size(tf, n, norm)
            finite &= isfinite(size) != 0
            if norm and size:
                for i in range(n):
                    tf[i] = <floating>(tf[i] / size)
    return finite


cdef inline double _size(const floating* values, int64_t n, int norm) noexcept nogil:
    cdef double total = 0
    cdef int64_t i
    if norm == 2:
        for i in range(n):
            total += <double>values[i] * values[i]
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
