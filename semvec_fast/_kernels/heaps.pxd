"""The k largest of many keys, in a heap whose first key is its lowest."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy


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
