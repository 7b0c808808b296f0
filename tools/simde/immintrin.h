/* Stands in for the compiler's header, so that simd.h's AVX-512 branch runs on AVX2 through SIMDe.
   Compile with -D__AVX512F__ and this folder on the include path. */
#ifdef SIMDE_ENABLE_NATIVE_ALIASES
#include_next <immintrin.h> /* SIMDe wants the real one */
#else
#define SIMDE_ENABLE_NATIVE_ALIASES
#undef __AVX512F__
#include <simde/x86/avx512.h>
#define __asm__(...) /* no register holds 64 bytes */

/* What SIMDe lacks, depending on its version. */
#define EACH_LANE(type, n, lane) ({ type r_; for (int i = 0; i < n; i++) r_[i] = lane; r_; })
typedef int32_t sixteen_integers __attribute__((vector_size(64)));
#ifndef _mm512_i32gather_ps
#define _mm512_i32gather_ps(at, table, scale) EACH_LANE( \
    __m512, 16, *(const float *)((const char *)(table) + (int64_t)((sixteen_integers)(at))[i] * scale))
#endif
#ifndef _mm512_extractf32x8_ps
#define _mm512_extractf32x8_ps(v, half) EACH_LANE(__m256, 8, (v)[8 * (half) + i])
#endif
#ifndef _mm512_cvtepu16_epi32
typedef uint16_t sixteen_shorts __attribute__((vector_size(32)));
#define _mm512_cvtepu16_epi32(v) (__m512i) EACH_LANE(sixteen_integers, 16, ((sixteen_shorts)(v))[i])
#endif
#ifndef _mm512_alignr_epi32
#define _mm512_alignr_epi32(high, low, n) (__m512i) EACH_LANE( \
    sixteen_integers, 16, ((sixteen_integers)(i + (n) < 16 ? (low) : (high)))[(i + (n)) % 16])
#endif
#endif
