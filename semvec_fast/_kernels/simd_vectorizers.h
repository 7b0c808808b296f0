/* Integer primitives for hashing and sorting, described in integers.pxd. */
#ifndef SEMVEC_SIMD_VECTORIZERS_H
#define SEMVEC_SIMD_VECTORIZERS_H
#include "simd.h"

#if LANES == 1
typedef uint32_t vu;
PRIMITIVE vi viless(vi a, vi b) { return -(a < b); }
PRIMITIVE vi vimin(vi a, vi b) { return a < b ? a : b; }
PRIMITIVE vi vimax(vi a, vi b) { return a < b ? b : a; }
PRIMITIVE vi vipartners(vi v, int flip) { return v; }
PRIMITIVE vi viblend(vi clear, vi set, int bit) { return clear; }
#else
typedef uint32_t vu __attribute__((vector_size(4 * LANES)));
PRIMITIVE vi viless(vi a, vi b) { return a < b; }
#if LANES > 4
typedef long long x86_integers __attribute__((vector_size(4 * LANES)));
PRIMITIVE vi vimin(vi a, vi b) { return (vi)X86(min_epi32)((x86_integers)a, (x86_integers)b); }
PRIMITIVE vi vimax(vi a, vi b) { return (vi)X86(max_epi32)((x86_integers)a, (x86_integers)b); }
#elif defined(NEON)
PRIMITIVE vi vimin(vi a, vi b) { return vminq_s32(a, b); }
PRIMITIVE vi vimax(vi a, vi b) { return vmaxq_s32(a, b); }
#else
PRIMITIVE vi vimin(vi a, vi b) { return b ^ ((a ^ b) & (a < b)); }
PRIMITIVE vi vimax(vi a, vi b) { return a ^ ((a ^ b) & (a < b)); }
#endif
#ifdef __clang__ /* it turns such loops into shuffles */
PRIMITIVE vi vipartners(vi v, int flip) {
    vi moved = v;
    for (int i = 0; i < LANES; i++) moved[i] = v[i ^ flip];
    return moved;
}
PRIMITIVE vi viblend(vi clear, vi set, int bit) {
    for (int i = 0; i < LANES; i++) clear[i] = i & bit ? set[i] : clear[i];
    return clear;
}
#else
static const int32_t LANE_NUMBERS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
PRIMITIVE vi vipartners(vi v, int flip) { return __builtin_shuffle(v, viload(LANE_NUMBERS) ^ flip); }
PRIMITIVE vi viblend(vi clear, vi set, int bit) {
    vi lanes = viload(LANE_NUMBERS);
    return __builtin_shuffle(clear, set, lanes + (((lanes & bit) != 0) & LANES));
}
#endif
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
