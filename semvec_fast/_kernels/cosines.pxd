"""The cosines of a block of rows with some unit vectors, the cues. Norms are found on the way."""

from libc.math cimport sqrt
from libc.stdint cimport uint64_t

from semvec_fast._kernels.simd cimport (
    LANES, lowest_bit, prefetch, vf, vless_bits, vload, vsplat, vsqrt, vstore, vsum4, vzero,
)
from semvec_fast._kernels.sketch cimport BLOCK

cdef enum:
    GROUP = 6  # cues multiplied at once: 6 x 2 sums, 2 operands and a cue fill 15 registers
    AHEAD = 1536  # values between a prefetch and the load
    FEW_CUES = 8  # up to here, transposing a block costs more than it saves

# LANES values from RAMP + 16 - LANES + n are 1 in the last n, and 0 before.
cdef extern from *:
    "static const float RAMP[32] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};"
    const float RAMP[32]


cdef inline double wide_dot(const float* a, const float* b, Py_ssize_t dim) noexcept nogil:
    """In double precision, where no float32 overflows or underflows."""
    cdef double sums[8]
    cdef double total = 0
    cdef Py_ssize_t d, i
    for i in range(8):
        sums[i] = 0
    for d in range(dim // 8):
        for i in range(8):
            sums[i] += <double>a[8 * d + i] * b[8 * d + i]
    for d in range(dim - dim % 8, dim):
        total += <double>a[d] * b[d]
    for i in range(8):
        total += sums[i]
    return total


cdef inline double inverse_norm(const float* row, Py_ssize_t dim) noexcept nogil:
    cdef double square = wide_dot(row, row, dim)
    return 1 / sqrt(square) if square != 0 else 0


cdef inline void scale_rows(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t dim, float* units
) noexcept nogil:
    cdef Py_ssize_t r, d
    cdef double scale
    for r in range(n_rows):
        scale = inverse_norm(rows + r * dim, dim)
        for d in range(r * dim, (r + 1) * dim):
            units[d] = rows[d] * scale


cdef inline void scan_four(
    const float** rows, const float* cue, Py_ssize_t dim, float* dots, float* squares
) noexcept nogil:
    """Four rows times the cue, and times themselves. dim >= LANES."""
    cdef vf dot[4]
    cdef vf square[4]
    cdef vf values, unseen = vload(RAMP + 16 - LANES + dim % LANES)
    cdef Py_ssize_t d = 0, r
    for r in range(4):  # the last values, by a load that overlaps those before them
        values = vload(rows[r] + dim - LANES) * unseen
        dot[r], square[r] = values * vload(cue + dim - LANES), values * values
    while d + LANES <= dim:
        for r in range((4 * LANES + 15) // 16):  # as many cache lines as this step reads
            prefetch(rows[0] + AHEAD + 4 * d + 16 * r)
        for r in range(4):
            values = vload(rows[r] + d)
            dot[r] += values * vload(cue + d)
            square[r] += values * values
        d += LANES
    vsum4(dots, dot[0], dot[1], dot[2], dot[3])
    vsum4(squares, square[0], square[1], square[2], square[3])


cdef inline bint scan_block(
    const float* block, Py_ssize_t n_rows, const float* cue, Py_ssize_t dim, float* cosines,
    float* scales,
) noexcept nogil:
    """One cue's cosines, and the rows' inverse norms (0 for zeros). False if one is not finite."""
    cdef const float* rows[4]
    cdef Py_ssize_t r, i
    cdef uint64_t safe = ~1ULL << (n_rows - 1)
    cdef vf squares
    cdef double square
    for r in range((n_rows + 3) // 4):
        for i in range(4):
            rows[i] = block + min(4 * r + i, n_rows - 1) * dim
        scan_four(rows, cue, dim, cosines + 4 * r, scales + 4 * r)
    for r in range((n_rows + LANES - 1) // LANES):
        squares = vload(scales + r * LANES)
        vstore(scales + r * LANES, vsplat(1) / vsqrt(squares))
        safe |= <uint64_t>(
            vless_bits(vsplat(1e-30), squares) & vless_bits(squares, vsplat(1e30))
        ) << r * LANES
    while ~safe:  # float32 may have overflowed or underflowed
        r = lowest_bit(~safe)
        safe |= safe + 1
        square = wide_dot(block + r * dim, block + r * dim, dim)
        if not square < 1e77:
            return False
        scales[r] = 1 / sqrt(square) if square > 1e-76 else 0
    for r in range(n_rows):
        cosines[r] *= scales[r]
    return True


cdef inline void transpose(
    const float* rows, Py_ssize_t n_rows, Py_ssize_t dim, const float* scales, float* panels
) noexcept nogil:
    """A panel has 2 * LANES scaled rows, whose values for each dimension stand together."""
    cdef Py_ssize_t r, d, lane
    for r in range(n_rows):
        lane = r % (2 * LANES)
        for d in range(dim):
            panels[(r - lane) * dim + d * 2 * LANES + lane] = rows[r * dim + d] * scales[r]


cdef inline void multiply_group(
    const float* panel, const float* cues, Py_ssize_t dim, float* table
) noexcept nogil:
    """GROUP cues times a panel of 2 * LANES transposed rows, summed in registers."""
    cdef vf low[GROUP]
    cdef vf high[GROUP]
    cdef vf left, right, weight
    cdef Py_ssize_t c, d
    for c in range(GROUP):
        low[c] = high[c] = vzero()
    for d in range(dim):
        left, right = vload(panel + d * 2 * LANES), vload(panel + d * 2 * LANES + LANES)
        for c in range(GROUP):
            weight = vsplat(cues[c * dim + d])
            low[c] += weight * left
            high[c] += weight * right
    for c in range(GROUP):
        vstore(table + c * BLOCK, low[c])
        vstore(table + c * BLOCK + LANES, high[c])


cdef inline bint fill_table(
    const float* rows, Py_ssize_t n_rows, const float* cues, Py_ssize_t n_cues, Py_ssize_t dim,
    float* table, float* scales, float* panels,
) noexcept nogil:
    """Cues x BLOCK cosines. For many cues, `cues` and `table` have room for whole groups."""
    cdef Py_ssize_t r, c, lane
    for c in range(n_cues if n_cues <= FEW_CUES else 1):
        if not scan_block(rows, n_rows, cues + c * dim, dim, table + c * BLOCK, scales):
            return False
    if n_cues <= FEW_CUES:
        return True
    transpose(rows, n_rows, dim, scales, panels)
    c = 0
    while c < n_cues:
        for r in range((n_rows + 2 * LANES - 1) // (2 * LANES)):
            lane = r * 2 * LANES
            multiply_group(panels + lane * dim, cues + c * dim, dim, table + c * BLOCK + lane)
        c += GROUP
    return True
