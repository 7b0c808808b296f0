"""A direct-mapped cache from short ASCII strings to numbers, to stand in front of a dict.

A hit reads one cache line, where a dict reads four that lie far apart.
"""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.records cimport Arrays, add_array
from semvec_fast._kernels.simd cimport highest_bit


cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object text)

cdef enum:
    KEY_BYTES = 24

cdef struct Entry:
    uint64_t key[3]
    int64_t value

cdef struct Memo:
    Entry* entries
    int shift


cdef inline Memo new_memo(Arrays owner, Py_ssize_t n_lookups) except *:
    cdef int bits = min(highest_bit(n_lookups | 2), 16)
    cdef Memo memo = Memo(<Entry*>add_array(owner, sizeof(Entry) << bits), 64 - bits)
    memset(memo.entries, 0, sizeof(Entry) << bits)
    return memo


cdef inline bint pack(Entry* wanted, Py_ssize_t start, Py_ssize_t size, text) noexcept:
    """Writes a string or None to `size` zeroed bytes of the key, if it fits. The first is not 0."""
    cdef uint8_t* at = <uint8_t*>wanted.key + start
    if text is None:
        at[0] = 255
        return True
    if type(text) is not str or not PyUnicode_IS_COMPACT_ASCII(text):
        return False
    if PyUnicode_GET_LENGTH(text) >= size:
        return False
    at[0] = 1 + PyUnicode_GET_LENGTH(text)
    memcpy(at + 1, PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
    return True


cdef inline Entry* place_of(Memo memo, const Entry* wanted) noexcept:
    cdef uint64_t mixed = wanted.key[0] + wanted.key[1] * 0xD6E8FEB86659FD93ULL + wanted.key[2] * 31
    return memo.entries + ((mixed ^ mixed >> 29) * 0x9E3779B97F4A7C15ULL >> memo.shift)


cdef inline bint holds(const Entry* place, const Entry* wanted) noexcept:
    return not (
        place.key[0] ^ wanted.key[0] | place.key[1] ^ wanted.key[1] | place.key[2] ^ wanted.key[2]
    )
