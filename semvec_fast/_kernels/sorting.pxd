"""A stable sort of numbered 64-bit keys."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset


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
