"""Makes each word's sparse row from the windows around its positions. See row_sums.pxd."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.bitmaps cimport (
    fill_bit_table, list_bits, negative_lanes, reach_left, reach_right,
)
from semvec_fast._kernels.row_sums cimport (
    BATCH, LINE, MARGIN, Scratch, add, count_t, take_row, without_spares,
)
from semvec_fast._kernels.simd cimport LANES, inlined, prefetch, viload, visplat, vistore
from semvec_fast._kernels.sorting cimport sort_keys


cdef enum:
    UNROLL = 8
    AHEAD = 24  # windows between a prefetch and its use
    NARROW = 32  # contexts, up to which a window is copied in a fixed number of steps

cdef struct Text:
    const int32_t* sequence
    const uint8_t* starts
    Py_ssize_t length
    Py_ssize_t left
    Py_ssize_t right

fill_bit_table()


def count_windows(
    const int32_t[::1] sequence,
    const uint8_t[::1] starts,
    const uint32_t[::1] positions,
    int left,
    int right,
    const double[::1] weights,
    bint whole,
    const int64_t[::1] offsets,
    Scratch scratch,
    int64_t[::1] lengths,
    int32_t[::1] columns,
    count_t[::1] values,
):
    """Row i sums the windows around positions[offsets[i]:offsets[i + 1]].

    Float sums take weights[left + offset] for each context. `whole` says that windows reach the
    ends of their segments and are not weighted.
    """
    cdef count_t* sums = <count_t*>&scratch.sums[0]
    cdef const int32_t* tokens = &sequence[0] if sequence.shape[0] else NULL
    cdef Text text = Text(tokens, &starts[0], sequence.shape[0], left, right)
    cdef Py_ssize_t row = 0, filled = 0, n
    cdef const uint32_t* own
    with nogil:
        while row < lengths.shape[0] and filled + scratch.n_columns + MARGIN <= columns.shape[0]:
            n = offsets[row + 1] - offsets[row]
            own = &positions[offsets[row]]
            if count_t is not double and not whole and n * scratch.span <= scratch.most_sorted:
                lengths[row] = sort_row(text, own, n, scratch, &columns[filled], &values[filled])
            else:
                if whole:
                    add_segments(text, own, n, sums, scratch)
                else:
                    add_windows(text, own, n, &weights[0], sums, scratch)
                lengths[row] = take_row(scratch, &columns[filled], &values[filled])
            filled += lengths[row]
            row += 1
    return row


cdef inline Py_ssize_t sort_row(
    Text text, const uint32_t* positions, Py_ssize_t n_positions, Scratch scratch,
    int32_t* columns, count_t* values,
) noexcept nogil:
    """For few contexts, a sorting network is quicker than scattering them over the sums."""
    cdef int32_t* keys = &scratch.contexts[0]
    cdef int32_t* ends = &scratch.offsets[1]  # of the runs of equal keys
    cdef Py_ssize_t start = 0, size = 0, n, i, k
    cdef uint32_t rises
    while start < n_positions:
        n = min(n_positions - start, 16)
        size += gather(text, positions + start, n, keys + size, NULL, scratch)
        start += n
    for k in range(32 // LANES):
        vistore(keys + size + k * LANES, visplat(INT32_MAX))
    sort_keys(keys, (size + LANES - 1) & -LANES)
    n, (ends - 1)[0] = 0, -1
    for i in range((size + 15) // 16):
        rises = 0
        for k in range(16 // LANES):
            start = 16 * i + k * LANES
            rises |= negative_lanes(viload(keys + start) - viload(keys + start + 1)) << k * LANES
        n += list_bits(rises & 255, 16 * i, ends + n)
        n += list_bits(rises >> 8, 16 * i + 8, ends + n)
    for i in range(n):
        columns[i] = keys[ends[i]]
    for i in range(n):
        values[i] = ends[i] - ends[i - 1]
    return without_spares(columns, n, scratch.n_columns)


cdef void add_windows(
    Text text, const uint32_t* positions, Py_ssize_t n_positions, const double* weights,
    count_t* sums, Scratch scratch,
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef Py_ssize_t n_lines = scratch.flags.shape[0], work = n_positions * scratch.span
    cdef Py_ssize_t start = 0, per_batch = BATCH // scratch.span + 1, n, size
    cdef int32_t* offsets = &scratch.offsets[0] if count_t is double else NULL
    cdef bint sparse = 4 * work < n_lines, dense = work > 8 * n_lines
    if not sparse:
        memset(summary, 1, n_lines // LINE)
    if dense:
        memset(flags, 1, n_lines)
    while start < n_positions:
        n = min(n_positions - start, per_batch)
        size = gather(text, positions + start, n, &scratch.contexts[0], offsets, scratch)
        if dense:
            add_batch(sums, NULL, NULL, weights, size, scratch)
        elif sparse:
            add_batch(sums, flags, summary, weights, size, scratch)
        else:
            add_batch(sums, flags, NULL, weights, size, scratch)
        start += n


cdef inline Py_ssize_t gather(
    Text text, const uint32_t* positions, Py_ssize_t n, int32_t* contexts, int32_t* offsets,
    Scratch scratch,
) noexcept nogil:
    """Copies windows end to end, so that their varying lengths cost no branches later."""
    cdef int32_t* reaches = &scratch.reaches[0]
    cdef const int32_t* middle = &scratch.ramp[text.left]
    cdef Py_ssize_t i, before, after, steps, size = 0, span = text.left + text.right
    for i in range(n):
        fetch_window(text, positions[i + AHEAD])
        reaches[2 * i] = reach_left(text.starts, positions[i], text.left)
        reaches[2 * i + 1] = reach_right(text.starts, positions[i], text.right)
    for i in range(n):
        before, after = reaches[2 * i], reaches[2 * i + 1]
        steps = (span + 3) // 4 if span <= NARROW < text.length - positions[i] else 0
        copy_window(contexts + size, text.sequence + positions[i], before, after, steps)
        if offsets:
            copy_window(offsets + size, middle, before, after, steps)
        size += before + after
    return size


cdef inline inlined fetch_window(Text text, size_t token) noexcept nogil:
    cdef const int32_t* first = text.sequence + token - min(text.left, 16)
    cdef Py_ssize_t width = min(text.left + text.right, NARROW)
    prefetch(text.starts + token // 8 + 4)
    prefetch(first)
    prefetch(first + width + (width & 2) // 2)
    if width > 14:
        prefetch(first + width // 2)


cdef inline void copy_window(
    int32_t* target, const int32_t* centre, Py_ssize_t before, Py_ssize_t after, Py_ssize_t steps
) noexcept nogil:
    """The last context takes the place of the centre. With no `steps`, nothing more is read."""
    cdef Py_ssize_t i
    for i in range(steps):
        memcpy(target + 4 * i, centre - before + 4 * i, 4 * sizeof(int32_t))
    if not steps:
        memcpy(target, centre - before, (before + after) * sizeof(int32_t))
    target[before] = centre[after]


cdef inline void add_batch(
    count_t* sums, uint8_t* flags, uint8_t* summary, const double* weights, Py_ssize_t size,
    Scratch scratch,
) noexcept nogil:
    cdef const int32_t* contexts = &scratch.contexts[0]
    cdef const int32_t* offsets = &scratch.offsets[0]
    cdef size_t columns[UNROLL]
    cdef Py_ssize_t i, k
    for i in range(size // UNROLL):
        for k in range(UNROLL):
            columns[k] = contexts[i * UNROLL + k]
        for k in range(UNROLL):
            add(sums, flags, summary, columns[k], weight(sums, weights, offsets + i * UNROLL + k))
    for i in range(size - size % UNROLL, size):
        add(sums, flags, summary, contexts[i], weight(sums, weights, offsets + i))


cdef inline count_t weight(
    const count_t* kind, const double* weights, const int32_t* offset
) noexcept nogil:
    if count_t is double:
        return weights[offset[0]]
    else:
        return 1


cdef void add_segments(
    Text text, const uint32_t* positions, Py_ssize_t n_positions, count_t* sums, Scratch scratch
) noexcept nogil:
    """Reads a segment once, however often the word is in it: a token counts for each occurrence."""
    cdef const int32_t* sequence = text.sequence
    cdef Py_ssize_t first = 0, last, i, at, stop, times, left = text.left, right = text.right
    while first < n_positions:
        fetch_window(text, positions[first + 8])
        at = positions[first] - reach_left(text.starts, positions[first], text.length)
        stop = positions[first] + reach_right(text.starts, positions[first], text.length) + 1
        last = first + 1
        while last < n_positions and positions[last] < stop:
            last += 1
        for i in range(first, last + 1):
            times = (right > 0) * (i - first) + (left > 0) * (last - i)  # before occurrence i
            add_run(sequence, at, positions[i] if i < last else stop, times, sums, scratch)
            if i < last:
                at = positions[i] + 1
                add_run(sequence, at - 1, at, times - (left > 0), sums, scratch)
        first = last


cdef inline void add_run(
    const int32_t* sequence, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t times, count_t* sums,
    Scratch scratch,
) noexcept nogil:
    cdef uint8_t* flags = &scratch.flags[0]
    cdef uint8_t* summary = &scratch.summary[0]
    cdef Py_ssize_t i
    for i in range(start, stop if times else start):
        add(sums, flags, summary, sequence[i], <count_t>times)
