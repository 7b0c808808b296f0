"""Vector primitives. A kernel must be right for any LANES among 1, 4, 8 and 16."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "simd.h" nogil:
    enum: LANES
    # LANES floats, and LANES integers. Cython takes them for scalars, so that + - * / and, on
    # integers, & | << >> pass through to C. Make both operands vectors, except for a shift.
    ctypedef float vf
    ctypedef int vi
    # `void`, for a function that is compiled anew for each constant that it is called with
    ctypedef void inlined "ALWAYS_INLINED"

    vf vzero()
    vf vsplat(float x)
    vf vload(const float* p)  # no alignment is needed
    vf vload_once(const float* p)  # stays in a register; GCC may load again for each use
    void vstore(float* p, vf v)
    vi visplat(int32_t x)
    vi viload(const int32_t* p)
    vi viload16(const uint16_t* p)  # LANES values, widened
    void vistore(int32_t* p, vi v)
    vf vgather(const float* table, const int32_t* indices)
    vf vgather_masked(const float* table, const int32_t* indices, int32_t mask)  # at index & mask
    float vfirst(vf v)
    vf vlast(vf v)  # the last lane, in every lane

    vf vfrom_int(vi v)
    vi vto_int(vf v)  # rounds toward zero
    vi vbits(vf v)
    vf vfrom_bits(vi bits)

    vf vmin(vf a, vf b)  # b where either is NaN
    vf vmax(vf a, vf b)
    vf vsqrt(vf v)
    vi vless(vf a, vf b)  # all ones where a < b
    vi viequal(vi a, vi b)  # all ones where a == b
    uint32_t vless_bits(vf a, vf b)  # bit i is a[i] < b[i]
    vf vselect(vi mask, vf where_set, vf elsewhere)

    float vsum(vf v)
    void vsum4(float* sums, vf a, vf b, vf c, vf d)  # four sums for little more than one costs
    vf vprefix_sum(vf v)  # lane i is v[0] + ... + v[i]

    # Reads 64 bytes; bit i is low <= p[i] <= high.
    uint64_t bytes_between(const uint8_t* p, uint8_t low, uint8_t high)
    int lowest_bit(uint64_t bits)  # bits must not be 0
    int highest_bit(uint64_t bits)  # likewise
    int count_bits(uint64_t bits)
    void prefetch(const void* address)
    void prefetch_to_write(const void* address)  # also takes the line from other cores

    # For threads that wait for each other. Who reads a new count also sees the writes before it.
    int64_t fetch_add(int64_t* counter, int64_t n)  # atomic; gives the earlier value
    int64_t load_acquire(const int64_t* counter)
    void yield_thread()


cdef inline vf vexp(vf x) noexcept nogil:
    """e^x = 2^n e^r with |r| <= ln(2)/2. The relative error is under 1e-5; x is clipped to ±87."""
    x = vmin(vmax(x, vsplat(-87)), vsplat(87))
    cdef vi biased = vto_int(x * vsplat(1.44269504) + vsplat(127.5))
    cdef vf r = x - vfrom_int(biased - visplat(127)) * vsplat(0.69314718)
    cdef vf r2 = r * r
    cdef vf high = vsplat(0.5000512) + r * vsplat(0.1675351) + r2 * vsplat(0.0412777)
    return (vsplat(1) + r + r2 * high) * vfrom_bits(biased << 23)


cdef inline vf vlog(vf x) noexcept nogil:
    """ln(2^n m) = n ln 2 + 2 artanh((m - 1) / (m + 1)) with m near 1, for positive normal x."""
    cdef vi n = (vbits(x) - visplat(0x3F3504F3)) >> 23  # the bits of sqrt(1/2)
    cdef vf m = vfrom_bits(vbits(x) - n * visplat(1 << 23))
    cdef vf s = (m - vsplat(1)) / (m + vsplat(1))
    cdef vf s2 = s * s
    cdef vf series = vsplat(2.0 / 3) + s2 * (vsplat(2.0 / 5) + s2 * vsplat(2.0 / 7))
    return vfrom_int(n) * vsplat(0.69314718) + s * (vsplat(2) + s2 * series)
