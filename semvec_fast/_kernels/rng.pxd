"""SplitMix64 (Steele, Lea and Flood 2014): one 64-bit word of state per random stream."""

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t mix64(uint64_t z) noexcept nogil:
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t stream(uint64_t seed, uint64_t key) noexcept nogil:
    """The state of an independent stream for each key."""
    return mix64(mix64(seed) + key)


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    return mix64(state[0])


cdef inline uint32_t scale_below(uint32_t bits, uint32_t n) noexcept nogil:
    """Maps 32 random bits to 0..n-1."""
    return <uint32_t>((<uint64_t>bits * n) >> 32)
