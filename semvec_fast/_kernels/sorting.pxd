"""A stable sort of numbered 64-bit keys, and a vector sort of bare 32-bit ones."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.integers cimport viblend, vimax, vimin, vipartners
from semvec_fast._kernels.simd cimport LANES, vi, viload, vistore


cdef struct Item:
    uint64_t key
    int64_t number


cdef inline void sort_items(Item* items, Item* spare, int64_t n) noexcept nogil:
    """Radix sort, lowest byte first, over the bytes in which keys differ. `spare` holds n items."""
    cdef int64_t places[256]
    cdef int64_t i, total
    cdef uint64_t varying = 0
    cdef int shift
    cdef Item* source = items
    if n <= 40:
        insertion_sort(items, n)
        return
    for i in range(n):
        varying |= items[i].key ^ items[0].key
    for shift in range(0, 64, 8):
        if not (varying >> shift) & 255:
            continue
        memset(places, 0, sizeof(places))
        for i in range(n):
            places[(source[i].key >> shift) & 255] += 1
        total = 0
        for i in range(256):
            places[i], total = total, total + places[i]
        for i in range(n):
            total = places[(source[i].key >> shift) & 255]
            places[(source[i].key >> shift) & 255] = total + 1
            spare[total] = source[i]
        source, spare = spare, source
    if source != items:
        memcpy(items, source, n * sizeof(Item))


cdef inline void insertion_sort(Item* items, int64_t n) noexcept nogil:
    cdef int64_t i, j
    cdef Item item
    for i in range(1, n):
        item, j = items[i], i
        while j and items[j - 1].key > item.key:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item


cdef inline void sort_keys(int32_t* keys, int64_t n) noexcept nogil:
    """Batcher's bitonic network, for a multiple of LANES keys. No branch depends on them.

    Every exchange puts the smaller key first, so those beyond the end can simply be left out.
    """
    cdef int64_t i, j, gap, half = LANES
    cdef vi low, high
    for i in range(n // LANES):
        vistore(keys + i * LANES, _sort_lanes(viload(keys + i * LANES)))
    while half < n:
        j = half
        while j < n:  # each vector of a second half meets its mirror image in the first
            i = j ^ (2 * half - LANES)
            low, high = viload(keys + i), vipartners(viload(keys + j), LANES - 1)
            vistore(keys + i, vimin(low, high))
            vistore(keys + j, vimax(low, high))
            j = (j + LANES) | half
        gap = half >> 1
        while gap >= LANES:
            j = gap
            while j < n:
                low, high = viload(keys + j - gap), viload(keys + j)
                vistore(keys + j - gap, vimin(low, high))
                vistore(keys + j, vimax(low, high))
                j = (j + LANES) | gap
            gap >>= 1
        for i in range(n // LANES):
            vistore(keys + i * LANES, _merge_lanes(viload(keys + i * LANES), LANES))
        half *= 2


cdef inline vi _exchange(vi v, int flip, int upper) noexcept nogil:
    return viblend(vimin(v, vipartners(v, flip)), vimax(v, vipartners(v, flip)), upper)


cdef inline vi _merge_lanes(vi v, int size) noexcept nogil:
    """Sorts each `size` lanes that rise and fall just once."""
    if size > 8:
        v = _exchange(v, 8, 8)
    if size > 4:
        v = _exchange(v, 4, 4)
    if size > 2:
        v = _exchange(v, 2, 2)
    return _exchange(v, 1, 1) if size > 1 else v


cdef inline vi _sort_lanes(vi v) noexcept nogil:
    if LANES >= 4:
        v = _merge_lanes(_exchange(_exchange(v, 1, 1), 3, 2), 2)
    if LANES >= 8:
        v = _merge_lanes(_exchange(v, 7, 4), 4)
    if LANES >= 16:
        v = _merge_lanes(_exchange(v, 15, 8), 8)
    return v
