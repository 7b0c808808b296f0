"""The vector width, and each primitive applied to arrays so that tests can check it."""

from libc.stdint cimport int32_t, uint8_t

from semvec_fast._kernels cimport simd
from semvec_fast._kernels.simd cimport vf, vload, vstore

LANES = simd.LANES


def apply_all(const float[::1] a, const float[::1] b, const int32_t[::1] order, float[:, ::1] out):
    """Fills 9 rows of `out`, which has 16 columns, from one vector of each input."""
    cdef vf x = vload(&a[0]), y = vload(&b[0])
    vstore(&out[0, 0], simd.vmin(x, y))
    vstore(&out[1, 0], simd.vmax(x, y))
    vstore(&out[2, 0], simd.vsqrt(x * x))
    vstore(&out[3, 0], simd.vexp(x))
    vstore(&out[4, 0], simd.vlog(x * x))
    vstore(&out[5, 0], simd.vprefix_sum(x))
    vstore(&out[6, 0], simd.vgather(&a[0], &order[0]))
    vstore(&out[7, 0], simd.vselect(simd.vless(x, y), x + y, x - y))
    simd.vsum4(&out[8, 0], x, y, x * y, x - y)
    return simd.vsum(x), simd.vless_bits(x, y)


def bytes_between(const uint8_t[::1] data, uint8_t low, uint8_t high):
    return simd.bytes_between(&data[0], low, high)
