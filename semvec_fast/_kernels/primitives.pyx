"""The vector width, and each primitive applied to arrays so that tests can check it."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t

from semvec_fast._kernels cimport integers, simd
from semvec_fast._kernels.simd cimport vf, vi, viload, vistore, vload, vstore

LANES = simd.LANES


def on_floats(const float[::1] a, const float[::1] b, const int32_t[::1] order, float[:, ::1] out):
    """Fills 12 rows of `out`, which has 16 columns, from one vector of each input."""
    cdef vf x = vload(&a[0]), y = simd.vload_once(&b[0])
    vstore(&out[0, 0], simd.vmin(x, y))
    vstore(&out[1, 0], simd.vmax(x, y))
    vstore(&out[2, 0], simd.vsqrt(x * x))
    vstore(&out[3, 0], simd.vexp(x))
    vstore(&out[4, 0], simd.vlog(x * x))
    vstore(&out[5, 0], simd.vprefix_sum(x))
    vstore(&out[6, 0], simd.vgather(&a[0], &order[0]))
    vstore(&out[7, 0], simd.vgather_masked(&a[0], &order[0], 5))
    vstore(&out[8, 0], simd.vselect(simd.vless(x, y), x + y, x - y))
    vstore(&out[9, 0], simd.vlast(x))
    vstore(&out[10, 0], simd.vfrom_int(simd.vto_int(x)))
    simd.vsum4(&out[11, 0], x, y, x * y, x - y)
    return simd.vfirst(x), simd.vsum(x), simd.vless_bits(x, y)


def on_integers(const int32_t[::1] a, const int32_t[::1] b, int32_t[:, ::1] out):
    """Fills 11 rows of `out` from one vector of each input."""
    cdef vi x = viload(&a[0]), y = viload(&b[0])
    vistore(&out[0, 0], integers.vimin(x, y))
    vistore(&out[1, 0], integers.vimax(x, y))
    vistore(&out[2, 0], integers.viless(x, y))
    vistore(&out[3, 0], simd.viequal(x, y))
    vistore(&out[4, 0], integers.vipartners(x, simd.LANES - 1))
    vistore(&out[5, 0], integers.viblend(x, y, simd.LANES // 2))
    vistore(&out[6, 0], integers.vitimes(x, 77))
    vistore(&out[7, 0], integers.viplus(x, 77))
    vistore(&out[8, 0], integers.vishift_right(x, 5))
    vistore(&out[9, 0], integers.virotate_left(x, 5))
    vistore(&out[10, 0], simd.viload16(<const uint16_t*>&a[0]))


def on_bits(uint64_t bits):
    return simd.lowest_bit(bits), simd.highest_bit(bits), simd.count_bits(bits)


def bytes_between(const uint8_t[::1] data, uint8_t low, uint8_t high):
    return simd.bytes_between(&data[0], low, high)
