"""Sparse rows from other tables: a triangle of counts, or a sum of sparse matrices."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.bitmaps cimport fill_bit_table

import numpy as np


cdef struct Source:
    const int64_t* starts
    const int64_t* stops
    const int32_t* column_map
    const void* columns
    const void* values
    bint wide_columns
    bint narrow_values

fill_bit_table()


cdef class Scratch:
    """One thread's working space. Between rows the sums and flags are all zero."""

    def __init__(
        self, Py_ssize_t n_columns, Py_ssize_t item_size, Py_ssize_t span, Py_ssize_t most_sorted,
        aligned_zeros,
    ):
        n_pages = (n_columns + SPARE_COLUMNS) * item_size // (LINE * LINE) + 1
        self.n_columns, self.span, self.most_sorted = n_columns, span, most_sorted
        self.sums = aligned_zeros((n_pages * LINE * LINE,), np.uint8)
        self.flags = aligned_zeros((n_pages * LINE,), np.uint8)
        self.summary = aligned_zeros(((n_pages // LINE + 1) * LINE,), np.uint8)
        self.lines = np.empty(n_pages * LINE + MARGIN, np.int32)
        self.masks = np.empty(n_pages * LINE, np.uint64)
        size = (most_sorted + 2 * BATCH + span + MARGIN) // 16 * 16
        self.contexts, self.offsets, self.reaches = aligned_zeros((3, size), np.int32)
        self.ramp = np.arange(span + MARGIN, dtype=np.int32)


def unfold_triangle(
    const int32_t[::1] triangle,
    Py_ssize_t n_words,
    Py_ssize_t first,
    Scratch scratch,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    int32_t[::1] values,
):
    """Rows from `first` on of the symmetric matrix whose pairs `count_triangle` has counted."""
    cdef int32_t* sums = <int32_t*>&scratch.sums[0]
    cdef Py_ssize_t word = first, stop = min(n_words, first + lengths.shape[0]), filled = 0, other
    with nogil:
        while word < stop and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            memcpy(sums, &triangle[word * (word + 1) // 2], (word + 1) * sizeof(int32_t))
            for other in range(word + 1, n_words):
                sums[other] = triangle[other * (other + 1) // 2 + word]
            sums[word] *= 2
            memset(&scratch.flags[0], 1, n_words // 16 + 1)
            memset(&scratch.summary[0], 1, n_words // (16 * LINE) + 1)
            lengths[word - first] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[word - first]
            word += 1
    return word - first


def add_rows(
    list sources, Scratch scratch, int64_t[::1] lengths, int32_t[::1] columns, count_t[::1] values
):
    """Row i sums entries starts[i]:stops[i] of each (starts, stops, column_map, columns, values).

    All are contiguous. The values are int32 or have the type of the result; only positive ones
    count. A column mapped to -1 is left out.
    """
    cdef uint8_t[::1] memory = np.empty(len(sources) * sizeof(Source), np.uint8)
    cdef Source* table = <Source*>&memory[0]
    cdef Py_ssize_t n_sources = len(sources), row = 0, filled = 0, k
    for k, (starts, stops, column_map, indices, data) in enumerate(sources):
        table[k] = Source(
            <const int64_t*>address(starts), <const int64_t*>address(stops),
            <const int32_t*>address(column_map), address(indices), address(data),
            indices.dtype == np.int64, data.dtype == np.int32,
        )
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            for k in range(n_sources):
                add_source(table[k], row, <count_t*>&scratch.sums[0], scratch)
            lengths[row] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[row]
            row += 1
    return row


cdef const void* address(array) except? NULL:
    return <const void*><size_t>array.ctypes.data


cdef inline void add_source(
    Source source, Py_ssize_t row, count_t* sums, Scratch scratch
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef int32_t* contexts = &scratch.contexts[0]
    cdef Py_ssize_t start = source.starts[row], n, i
    cdef count_t value
    while start < source.stops[row]:
        n = min(BATCH, source.stops[row] - start)
        for i in range(n):
            if source.wide_columns:
                contexts[i] = source.column_map[(<const int64_t*>source.columns)[start + i]]
            else:
                contexts[i] = source.column_map[(<const int32_t*>source.columns)[start + i]]
        for i in range(n):
            if source.narrow_values:
                value = (<const int32_t*>source.values)[start + i]
            else:
                value = (<const count_t*>source.values)[start + i]
            if value > 0 and contexts[i] >= 0:
                add(sums, flags, summary, contexts[i], value)
        start += n
