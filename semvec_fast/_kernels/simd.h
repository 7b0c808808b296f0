/* Vector primitives, described in the .pxd files that declare them, mostly simd.pxd.
   GCC and Clang get vector types, on which C's operators work lane by lane. Other compilers,
   or -DSEMVEC_PLAIN, get standard C and one-lane "vectors". */
#ifndef SEMVEC_SIMD_H
#define SEMVEC_SIMD_H
#include <math.h>
#include <stdint.h>
#include <string.h>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(SEMVEC_PLAIN)
#define GNU_C /* clang-cl has the extensions, but does not define __GNUC__ */
#endif

#ifndef GNU_C
#define LANES 1
#elif defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define LANES 4
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#define LANES 4
#define NEON
#include <arm_neon.h>
#else
#define LANES 1
#endif
#ifdef X86
#include <immintrin.h>
#endif

#ifdef GNU_C
#define PRIMITIVE static inline __attribute__((always_inline))
#define ALWAYS_INLINED __attribute__((always_inline)) void
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_to_write(address) __builtin_prefetch(address, 1)
#define lowest_bit(bits) __builtin_ctzll(bits)
#define highest_bit(bits) (63 - __builtin_clzll(bits))
#define count_bits(bits) __builtin_popcountll(bits)
#else
#define PRIMITIVE static inline
#define ALWAYS_INLINED void
#define prefetch(address) ((void)0)
#define prefetch_to_write(address) ((void)0)
PRIMITIVE int count_bits(uint64_t bits) { int n = 0; for (; bits; bits &= bits - 1) n++; return n; }
PRIMITIVE int lowest_bit(uint64_t bits) { return count_bits(~bits & (bits - 1)); }
PRIMITIVE int highest_bit(uint64_t bits) { int n = 0; while (bits >>= 1) n++; return n; }
#endif

#if LANES == 1
typedef float vf;
typedef int32_t vi;
PRIMITIVE vf vload(const float *p) { return *p; }
PRIMITIVE void vstore(float *p, vf v) { *p = v; }
PRIMITIVE vi viload(const int32_t *p) { return *p; }
PRIMITIVE void vistore(int32_t *p, vi v) { *p = v; }
PRIMITIVE vf vfrom_int(vi v) { return (float)v; }
PRIMITIVE vi vto_int(vf v) { return (int32_t)v; }
PRIMITIVE vi vless(vf a, vf b) { return -(a < b); }
#else
typedef float vf __attribute__((vector_size(4 * LANES)));
typedef int32_t vi __attribute__((vector_size(4 * LANES)));
typedef float vf_unaligned __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int32_t vi_unaligned __attribute__((vector_size(4 * LANES), aligned(4)));
PRIMITIVE vf vload(const float *p) { return *(const vf_unaligned *)p; }
PRIMITIVE void vstore(float *p, vf v) { *(vf_unaligned *)p = v; }
PRIMITIVE vi viload(const int32_t *p) { return *(const vi_unaligned *)p; }
PRIMITIVE void vistore(int32_t *p, vi v) { *(vi_unaligned *)p = v; }
PRIMITIVE vf vfrom_int(vi v) { return __builtin_convertvector(v, vf); }
PRIMITIVE vi vto_int(vf v) { return __builtin_convertvector(v, vi); }
PRIMITIVE vi vless(vf a, vf b) { return a < b; }
#endif

PRIMITIVE vf vload_once(const float *p) {
    vf v = vload(p);
#if defined(X86) && defined(__x86_64__)
    __asm__("" : "+v"(v));
#endif
    return v;
}

PRIMITIVE vi viload16(const uint16_t *p) {
#if LANES == 16
    return (vi)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)p));
#elif LANES == 8
    return (vi)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)p));
#elif defined(X86)
    return (vi)_mm_unpacklo_epi16(_mm_loadl_epi64((const __m128i *)p), _mm_setzero_si128());
#elif defined(NEON)
    return (vi)vmovl_u16(vld1_u16(p));
#else
    return *p;
#endif
}

PRIMITIVE vf vzero(void) { vf zero = {0}; return zero; }
PRIMITIVE vf vsplat(float x) { return x - vzero(); }
PRIMITIVE vi visplat(int32_t x) { vi zero = {0}; return x + zero; }
PRIMITIVE vi vbits(vf v) { vi bits; memcpy(&bits, &v, sizeof v); return bits; }
PRIMITIVE vf vfrom_bits(vi bits) { vf v; memcpy(&v, &bits, sizeof v); return v; }
PRIMITIVE vf vselect(vi mask, vf a, vf b) {
    return vfrom_bits((mask & vbits(a)) | (~mask & vbits(b)));
}

#ifdef X86
PRIMITIVE vf vmin(vf a, vf b) { return X86(min_ps)(a, b); }
PRIMITIVE vf vmax(vf a, vf b) { return X86(max_ps)(a, b); }
PRIMITIVE vf vsqrt(vf v) { return X86(sqrt_ps)(v); }
#else
PRIMITIVE vf vmin(vf a, vf b) { return vselect(vless(a, b), a, b); }
PRIMITIVE vf vmax(vf a, vf b) { return vselect(vless(b, a), a, b); }
#ifdef NEON
PRIMITIVE vf vsqrt(vf v) { return vsqrtq_f32(v); }
#else
PRIMITIVE vf vsqrt(vf v) { return sqrtf(v); }
#endif
#endif

PRIMITIVE uint32_t vless_bits(vf a, vf b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif defined(X86)
    return X86(movemask_ps)(vfrom_bits(a < b));
#elif defined(NEON)
    return vaddvq_s32((a < b) & (vi){1, 2, 4, 8});
#else
    return a < b;
#endif
}

PRIMITIVE vf vgather(const float *table, const int32_t *indices) {
#if LANES == 16
    return _mm512_i32gather_ps((__m512i)viload(indices), table, 4);
#else /* single loads beat AVX2's gather on many processors */
    float lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = table[indices[i]];
    return vload(lanes);
#endif
}

#ifdef X86
/* The sum of a vector's 128-bit quarters or halves. */
PRIMITIVE __m128 fold_to_128(vf v) {
#if LANES == 16
    __m256 half = _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
#elif LANES == 8
    return _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
#else
    return v;
#endif
}
#endif

PRIMITIVE float vsum(vf v) {
#ifdef X86
    __m128 four = fold_to_128(v), two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
#elif defined(NEON)
    return vaddvq_f32(v);
#else
    return v;
#endif
}

PRIMITIVE void vsum4(float *sums, vf a, vf b, vf c, vf d) {
#ifdef X86
    vf ab = X86(unpacklo_ps)(a, b) + X86(unpackhi_ps)(a, b);
    vf cd = X86(unpacklo_ps)(c, d) + X86(unpackhi_ps)(c, d);
    vf abcd = X86(shuffle_ps)(ab, cd, 0x44) + X86(shuffle_ps)(ab, cd, 0xEE);
    _mm_storeu_ps(sums, fold_to_128(abcd));
#elif defined(NEON)
    vstore(sums, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
#else
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
#endif
}

PRIMITIVE vf vprefix_sum(vf v) {
#if LANES == 16
#define SHIFTED(n) (vf)_mm512_alignr_epi32((__m512i)v, _mm512_setzero_si512(), 16 - n)
    v += SHIFTED(1), v += SHIFTED(2), v += SHIFTED(4), v += SHIFTED(8);
#elif LANES == 8
    v += (vf)_mm256_slli_si256((__m256i)v, 4), v += (vf)_mm256_slli_si256((__m256i)v, 8);
    vf totals = _mm256_shuffle_ps(v, v, 0xFF);
    v += _mm256_permute2f128_ps(totals, totals, 0x08);
#elif defined(X86)
    v += (vf)_mm_slli_si128((__m128i)v, 4), v += (vf)_mm_slli_si128((__m128i)v, 8);
#elif defined(NEON)
    v += vextq_f32(vzero(), v, 3), v += vextq_f32(vzero(), v, 2);
#endif
    return v;
}

PRIMITIVE uint64_t bytes_between(const uint8_t *p, uint8_t low, uint8_t high) {
    uint64_t bits = 0;
#if LANES == 1
    for (int i = 0; i < 64; i++) bits |= (uint64_t)(p[i] >= low && p[i] <= high) << i;
#else
    typedef uint8_t bytes __attribute__((vector_size(4 * LANES), aligned(1), may_alias));
    for (int i = 0; i < 64; i += 4 * LANES) {
        bytes inside = (bytes)(*(const bytes *)(p + i) - low <= (uint8_t)(high - low));
#if LANES == 16
        bits = _mm512_movepi8_mask((__m512i)inside);
#elif LANES == 8
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)inside) << i;
#elif defined(X86)
        bits |= (uint64_t)_mm_movemask_epi8((__m128i)inside) << i;
#else
        uint8x16_t weights = inside & (bytes){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
        bits |= (uint64_t)(vaddv_u8(vget_low_u8(weights)) | vaddv_u8(vget_high_u8(weights)) << 8) << i;
#endif
    }
#endif
    return bits;
}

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

/* Integers, for hashing and sorting. */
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

/* Threads that wait for each other. */
#ifdef _WIN32 /* not from windows.h, whose macros take names such as `small`, `near` and `min` */
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define yield_thread() SwitchToThread()
#else
#include <sched.h>
#define yield_thread() sched_yield()
#endif
#ifdef __ATOMIC_ACQUIRE
#define fetch_add(counter, n) __atomic_fetch_add(counter, n, __ATOMIC_ACQ_REL)
#define load_acquire(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
#else
#include <intrin.h>
#define fetch_add(counter, n) _InterlockedExchangeAdd64((volatile __int64 *)(counter), n)
#define load_acquire(counter) fetch_add(counter, 0)
#endif
#endif
