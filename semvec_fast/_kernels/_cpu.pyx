"""Which instruction sets the processor and the operating system can run."""

cdef extern from "simd.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()


def supported_isas():
    """From the slowest to the fastest."""
    return ["baseline"] + ["avx2"] * cpu_has_avx2() + ["avx512"] * cpu_has_avx512()
