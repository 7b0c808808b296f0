"""A document's list of topics, in order. An entry is count << shift | topic.

Entry 0 has the list's length for a count. It, and all entries after the list, have the topic K.
An entry whose count has fallen to 0 is a gap.
"""

from libc.stdint cimport int32_t


cdef struct Packing:
    int shift
    int32_t mask
    int32_t no_topic


cdef inline Packing packing_for(n_topics):
    return Packing(n_topics.bit_length(), 2 ** n_topics.bit_length() - 1, n_topics)


cdef inline Py_ssize_t length(const int32_t* entries, Packing packing) noexcept nogil:
    return entries[0] >> packing.shift


cdef inline void insert(int32_t* entries, int32_t topic, Packing packing) noexcept nogil:
    cdef int32_t mask = packing.mask, one = mask + 1, n_lower = 0, n_gaps = 0
    cdef Py_ssize_t i, size = length(entries, packing)
    for i in range(1, size + 1):
        n_lower += entries[i] & mask < topic
        n_gaps += entries[i] < one
    if n_lower < size and entries[n_lower + 1] & mask == topic:
        entries[n_lower + 1] += one
        return
    if n_gaps:  # a list has room for no more topics than its document has tokens
        close_gaps(entries, packing)
    i = length(entries, packing)
    while i > 0 and entries[i] & mask > topic:
        entries[i + 1] = entries[i]
        i -= 1
    entries[i + 1] = one + topic
    entries[0] += one


cdef inline void close_gaps(int32_t* entries, Packing packing) noexcept nogil:
    cdef Py_ssize_t i, n = 1, size = length(entries, packing)
    cdef int32_t entry
    for i in range(1, size + 1):
        entry = entries[i]
        entries[n] = entry
        n += entry > packing.mask
    for i in range(n, size + 1):
        entries[i] = packing.no_topic
    entries[0] = (n - 1) << packing.shift | packing.no_topic
