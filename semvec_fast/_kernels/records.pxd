from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset


cdef class Arrays:
    cdef list memory


cdef inline void* add_array(Arrays owner, Py_ssize_t n_bytes) except NULL:
    """Memory that lives as long as `owner`. A NumPy array takes ten times as long to make."""
    owner.memory.append(PyByteArray_FromStringAndSize(NULL, n_bytes + 8))
    return PyByteArray_AS_STRING(owner.memory[len(owner.memory) - 1])


cdef inline void sort_by_key(
    const int64_t* keys, Py_ssize_t n, Py_ssize_t n_keys, int64_t* order, int64_t* ends
) noexcept nogil:
    """A stable counting sort. `ends` gets where each key's stretch of `order` ends."""
    cdef Py_ssize_t i
    cdef int64_t total = 0
    memset(ends, 0, 8 * n_keys)
    for i in range(n):
        ends[keys[i]] += 1
    for i in range(n_keys):
        ends[i], total = total, total + ends[i]
    for i in range(n):
        order[ends[keys[i]]] = i
        ends[keys[i]] += 1


cdef class Groups(Arrays):
    cdef readonly object inventory, targets
    cdef readonly list lists
    cdef readonly Py_ssize_t n_targets, size
    cdef int64_t* group_of  # by target
    cdef int64_t* first_score  # by target, and one more
    cdef int64_t* first_sense  # by group, and one more
    cdef int32_t* numbers  # of senses
    cdef int64_t* order  # the targets, by group


cdef class Encoded(Arrays):
    cdef Py_ssize_t n_targets, n_sentences, n_words
    cdef int32_t* ids
    cdef int64_t* first_id  # by sentence, and one more
    cdef int64_t* sentence_of  # by target
    cdef int64_t* bounds  # by target: its sentence's start, its start and end, the sentence's end
