/* Integer primitives for hashing and sorting, described in integers.pxd. */
#ifndef SEMVEC_SIMD_VECTORIZERS_H
#define SEMVEC_SIMD_VECTORIZERS_H
#include "simd.h"

#if LANES == 1
typedef uint32_t vu;
PRIMITIVE vi viless(vi a, vi b) { return -(a < b); }
#else
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
PRIMITIVE vi viless(vi a, vi b) { return a < b; }
#endif
PRIMITIVE vi vitimes(vi a, uint32_t b) { return (vi)((vu)a * b); }
PRIMITIVE vi viplus(vi a, uint32_t b) { return (vi)((vu)a + b); }
PRIMITIVE vi vishift_right(vi v, int n) { return (vi)((vu)v >> n); }
PRIMITIVE vi virotate_left(vi v, int n) { return (vi)((vu)v << n | (vu)v >> (32 - n)); }

PRIMITIVE uint32_t little_endian32(const uint8_t *p) {
    return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24;
}
PRIMITIVE uint64_t big_endian64(const uint8_t *p) {
    return (uint64_t)p[0] << 56 | (uint64_t)p[1] << 48 | (uint64_t)p[2] << 40 |
           (uint64_t)p[3] << 32 | (uint64_t)p[4] << 24 | p[5] << 16 | p[6] << 8 | p[7];
}
#endif
