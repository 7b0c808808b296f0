"""Which instruction sets the processor and the operating system can run."""

from libc.stdint cimport uint32_t


cdef extern from *:
    """
    /* Not __builtin_cpu_supports, which needs a runtime library that clang-cl does not link. */
    #if defined(__x86_64__)
    #include <cpuid.h>
    #define read_cpuid(leaf, r) __get_cpuid_count(leaf, 0, r, r + 1, r + 2, r + 3)
    #define read_xcr0(r) __asm__ volatile("xgetbv" : "=a"(r[0]), "=d"(r[3]) : "c"(0))
    #else
    #define read_cpuid(leaf, r) ((void)0)
    #define read_xcr0(r) ((void)0)
    #endif
    """
    void read_cpuid(int leaf, uint32_t* registers)  # leaves them alone if there is no such leaf
    void read_xcr0(uint32_t* registers)


cdef enum:
    EAX, EBX, ECX

# Bit numbers in ECX of leaf 1, in EBX of leaf 7, and in XCR0
FMA, POPCNT, OSXSAVE, AVX = 12, 23, 27, 28
BMI, AVX2, BMI2, AVX512F, AVX512DQ, AVX512BW, AVX512VL = 3, 5, 8, 16, 17, 30, 31
SAVES_XMM, SAVES_YMM, SAVES_MASKS, SAVES_ZMM_HALVES, SAVES_MORE_ZMM = 1, 2, 5, 6, 7


def supported_isas():
    """From the slowest to the fastest."""
    cdef uint32_t[4] basic = [0, 0, 0, 0], extended = [0, 0, 0, 0], system = [0, 0, 0, 0]
    read_cpuid(1, basic)
    if not has(basic[ECX], FMA, POPCNT, OSXSAVE, AVX):
        return ["baseline"]
    read_cpuid(7, extended)
    read_xcr0(system)
    if not (has(extended[EBX], BMI, AVX2, BMI2) and has(system[EAX], SAVES_XMM, SAVES_YMM)):
        return ["baseline"]
    if not (
        has(extended[EBX], AVX512F, AVX512DQ, AVX512BW, AVX512VL)
        and has(system[EAX], SAVES_MASKS, SAVES_ZMM_HALVES, SAVES_MORE_ZMM)
    ):
        return ["baseline", "avx2"]
    return ["baseline", "avx2", "avx512"]


def has(register, *bits):
    return all(register >> bit & 1 for bit in bits)
