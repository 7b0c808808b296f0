"""A block of unit rows in 8 bits a value, which bounds their cosines with any unit cue.

A row u is kept as step * codes, with the length of what that misses. By Cauchy and Schwarz,
cue . u <= step * (cue . codes) + error. A block has lines of BLOCK int32, one for each row: the
steps, the errors, and then a line for every four dimensions.

A code is read by shifting its byte to the top of the int32. The bytes below it stay as a fraction,
which is allowed for when the code is chosen, so no mask is needed.
"""

from libc.stdint cimport int32_t, uint64_t

from semvec_fast._kernels.integers cimport vishift_right, vitimes
from semvec_fast._kernels.simd cimport (
    LANES, prefetch, vbits, vf, vfrom_bits, vfrom_int, vi, viload, visplat, vistore, vless_bits,
    vload, vmax, vsplat, vsqrt, vto_int, vzero,
)

cdef enum:
    BLOCK = 64  # rows; a multiple of 2 * LANES
    TOP = 1 << 24  # the value of 1 in the top byte
    LINES_AHEAD = 12  # between a prefetch and the load

cdef extern from *:
    enum: VECTORS "(64 / LANES)"  # in a line


cdef inline void sketch_lanes(
    const float* units, Py_ssize_t stride, Py_ssize_t dim, int32_t* lines
) noexcept nogil:
    """LANES rows, whose values for each dimension stand together, `stride` after the last's."""
    cdef vf value, miss, peak = vsplat(1e-10), squares = vzero()
    cdef vi code, codes = visplat(0)
    cdef Py_ssize_t d
    for d in range(dim):
        value = vload(units + d * stride)
        peak = vmax(peak, vmax(value, -value))
    cdef vf step = peak / vsplat(126), per_step = vsplat(126) / peak
    for d in range((dim + 3) // 4 * 4):
        value = vload(units + d * stride) * per_step if d < dim else vzero()
        codes = vishift_right(codes, 8) if d % 4 else visplat(0)
        code = vto_int(value - vfrom_int(codes) * vsplat(1.0 / TOP) + vsplat(128.5))
        codes |= vitimes(code - visplat(128), TOP)
        miss = value - vfrom_int(codes) * vsplat(1.0 / TOP)
        squares += miss * miss
        vistore(lines + (2 + d // 4) * BLOCK, codes)
    vistore(lines, vbits(step * vsplat(1.0 / TOP)))
    # The last term is twice what float32 can lose in this product, the exact one and the norms.
    vistore(lines + BLOCK, vbits(step * vsqrt(squares) + vsplat((dim + 16) * 5e-7)))


cdef inline uint64_t rows_that_may_pass(
    const int32_t* lines, Py_ssize_t n_lines, const float* cue, float lowest
) noexcept nogil:
    """Bit r is clear if row r's cosine is surely under `lowest`. Zeros pad `cue` to fours."""
    cdef vf sums[VECTORS]
    cdef vf bound
    cdef vi codes
    cdef Py_ssize_t line, r
    cdef uint64_t passing = 0
    for r in range(VECTORS):
        sums[r] = vzero()
    for line in range(2, n_lines):
        for r in range(BLOCK // 16):
            prefetch(lines + (line + LINES_AHEAD) * BLOCK + 16 * r)
        for r in range(VECTORS):
            codes = viload(lines + line * BLOCK + r * LANES)
            sums[r] += vfrom_int(codes) * vsplat(cue[3])
            sums[r] += vfrom_int(vitimes(codes, 1 << 8)) * vsplat(cue[2])
            sums[r] += vfrom_int(vitimes(codes, 1 << 16)) * vsplat(cue[1])
            sums[r] += vfrom_int(vitimes(codes, 1 << 24)) * vsplat(cue[0])
        cue += 4
    for r in range(VECTORS):
        bound = sums[r] * vfrom_bits(viload(lines + r * LANES))
        bound += vfrom_bits(viload(lines + BLOCK + r * LANES))
        passing |= <uint64_t>vless_bits(vsplat(lowest), bound) << r * LANES
    return passing
