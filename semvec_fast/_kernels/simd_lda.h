/* Primitives for the Gibbs samplers, described in gibbs.pxd. */
#ifndef SEMVEC_SIMD_LDA_H
#define SEMVEC_SIMD_LDA_H
#include "simd.h"

#if LANES == 1
PRIMITIVE float vfirst(vf v) { return v; }
PRIMITIVE vf vlast(vf v) { return v; }
PRIMITIVE vi viequal(vi a, vi b) { return -(a == b); }
#else
PRIMITIVE float vfirst(vf v) { return v[0]; }
PRIMITIVE vf vlast(vf v) { return vsplat(v[LANES - 1]); }
PRIMITIVE vi viequal(vi a, vi b) { return a == b; }
#endif

PRIMITIVE vf vgather_masked(const float *table, const int32_t *indices, int32_t mask) {
#if LANES == 16
    return _mm512_i32gather_ps((__m512i)(viload(indices) & mask), table, 4);
#else /* the volatile loads keep the compiler from extracting lanes, which is slower */
#define AT(i) table[(uint32_t)(((const volatile int32_t *)indices)[i] & mask)]
#if LANES == 8
    return (vf){AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
#elif LANES == 4
    return (vf){AT(0), AT(1), AT(2), AT(3)};
#else
    return AT(0);
#endif
#undef AT
#endif
}

#ifdef _WIN32
#include <windows.h>
#define yield_thread() SwitchToThread()
#else
#include <sched.h>
#define yield_thread() sched_yield()
#endif
#ifdef __GNUC__
#define ALWAYS_INLINED __attribute__((always_inline)) void
#define fetch_add(counter, n) __atomic_fetch_add(counter, n, __ATOMIC_ACQ_REL)
#define load_acquire(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
#else
#define ALWAYS_INLINED void
#define fetch_add(counter, n) InterlockedExchangeAdd64(counter, n)
#define load_acquire(counter) InterlockedExchangeAdd64(counter, 0)
#endif
#endif
