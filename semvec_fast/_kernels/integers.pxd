"""Integer primitives for hashing and sorting. Arithmetic is unsigned, and wraps around."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from semvec_fast._kernels.simd cimport vi


cdef extern from "simd.h" nogil:
    vi viless(vi a, vi b)  # all ones where a < b, as signed numbers
    vi vimin(vi a, vi b)  # as signed numbers
    vi vimax(vi a, vi b)
    vi vipartners(vi v, int flip)  # lane i is v[i ^ flip], for a constant flip under LANES
    vi viblend(vi clear, vi set, int bit)  # lane i is set[i] if i & bit, else clear[i]
    vi vitimes(vi a, uint32_t b)
    vi viplus(vi a, uint32_t b)
    vi vishift_right(vi v, int n)
    vi virotate_left(vi v, int n)
    uint32_t little_endian32(const uint8_t* p)
    uint64_t big_endian64(const uint8_t* p)
