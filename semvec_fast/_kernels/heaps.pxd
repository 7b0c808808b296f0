"""The k largest of many keys, in a heap whose first key is its lowest."""

from libc.stdint cimport int64_t


cdef inline void replace_lowest(int64_t* heap, Py_ssize_t k, int64_t key) noexcept nogil:
    cdef Py_ssize_t parent = 0, child = 1
    while child < k:
        child += child + 1 < k and heap[child + 1] < heap[child]
        if key <= heap[child]:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key
