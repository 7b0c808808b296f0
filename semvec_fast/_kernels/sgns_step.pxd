"""One step of negative sampling, for skip-gram and CBOW alike.

Each example is an input row u and the output row of its true word. All examples of a step share
their noise words, so the step is a small dense product, held in registers. With s = +1 for the true
word and -1 for noise, u and an output row v have the loss ln(1 + e^(-s u.v)).
"""

from libc.math cimport M_LN2, log
from libc.stdint cimport int64_t

from semvec_fast._kernels.simd cimport (
    LANES, inlined, prefetch_to_write, vbits, vexp, vf, vfrom_bits, vfrom_int, visplat, vless,
    vload, vload_once, vmax, vmin, vselect, vsplat, vstore, vsum, vsum4, vzero,
)


cdef enum:
    NOISE = 5  # words at a time: the sums of two examples, and their operands, fill 16 registers
    PAIRS = NOISE + 1  # per example; the true word's comes last
    MAX_EXAMPLES = 40
    MAX_PAIRS = MAX_EXAMPLES * PAIRS
    MAX_UPCOMING = 32


cdef struct Example:
    float* input
    float* moved  # where the input's new value goes
    float* word


cdef struct Step:
    int64_t width
    int negative
    float rate
    float* blank  # a row of zeros
    float* noise[NOISE]
    int n_upcoming
    float* upcoming[MAX_UPCOMING]  # rows to prefetch, a line at a time so that no burst stalls
    float gradients[MAX_PAIRS]  # the scores stand here first
    float signs[2][MAX_PAIRS]  # for the first pass, and for any others; 0 leaves a pair out
    float pair_numbers[MAX_PAIRS]
    # The loss is the log of a product, kept as mantissa x 2^exponent so that no step takes a log.
    float mantissas[16]
    float exponents[16]


cdef inline int first_pass_noise(int negative) noexcept nogil:
    return (negative - 1) % NOISE + 1


cdef inline void start_steps(Step* step, float[::1] blank, int negative, float rate) noexcept nogil:
    cdef int pair, column
    step.width, step.negative, step.rate, step.blank = blank.shape[0], negative, rate, &blank[0]
    step.n_upcoming = 0
    for pair in range(MAX_PAIRS):
        column = pair % PAIRS
        step.signs[0][pair] = (column == NOISE) - (column < first_pass_noise(negative))
        step.signs[1][pair] = -(column < NOISE)
        step.pair_numbers[pair] = pair
    vstore(step.mantissas, vsplat(1))
    vstore(step.exponents, vzero())


cdef inline double take_loss(Step* step) noexcept nogil:
    """The loss of the steps since the last call."""
    cdef double product = 1
    cdef int lane
    for lane in range(LANES):
        product *= step.mantissas[lane]
    cdef double loss = log(product) + M_LN2 * vsum(vload(step.exponents))
    vstore(step.mantissas, vsplat(1))
    vstore(step.exponents, vzero())
    return loss


cdef inline void score_two(Step* step, Example* one, Example* two, float* scores) noexcept nogil:
    cdef vf a[PAIRS]
    cdef vf b[PAIRS]
    cdef vf x, y, noise
    cdef int64_t d = 0, j
    for j in range(PAIRS):
        a[j] = b[j] = vzero()
    while d < step.width:
        x = vload_once(one.input + d)
        y = vload_once(two.input + d)
        for j in range(NOISE):
            noise = vload_once(step.noise[j] + d)
            a[j] += x * noise
            b[j] += y * noise
        a[NOISE] += x * vload(one.word + d)
        b[NOISE] += y * vload(two.word + d)
        d += LANES
    vsum4(scores, a[0], a[1], a[2], a[3])
    vsum4(scores + 4, a[4], a[5], b[0], b[1])
    vsum4(scores + 8, b[2], b[3], b[4], b[5])


cdef inline void scores_to_gradients(Step* step, const float* signs, int n_pairs) noexcept nogil:
    """g = rate s e / (1 + e), with e = e^(-s u.v)."""
    cdef vf mantissa = vload(step.mantissas), exponent = vload(step.exponents)
    cdef vf one = vsplat(1), sign, e
    cdef int pair = 0
    while pair < n_pairs:
        sign = vload(signs + pair)
        sign = vselect(vless(vload(step.pair_numbers + pair), vsplat(n_pairs)), sign, vzero())
        e = vzero() - sign * vload(step.gradients + pair)
        e = sign * sign * vexp(vmin(vmax(e, vsplat(-20)), vsplat(20)))  # never subnormal
        vstore(step.gradients + pair, vsplat(step.rate) * sign * e / (one + e))
        mantissa = mantissa * (one + e)
        exponent += vfrom_int((vbits(mantissa) >> 23) - visplat(127))
        mantissa = vfrom_bits((vbits(mantissa) & visplat(0x7FFFFF)) | vbits(one))
        pair += LANES
    vstore(step.mantissas, mantissa)
    vstore(step.exponents, exponent)


cdef inline inlined move_columns(
    Step* step, Example* examples, int n_examples, int64_t d, int n_vectors
) noexcept nogil:
    """u += sum of g v, and v += sum of g u, in `n_vectors` vectors from column d."""
    cdef vf noise[2][NOISE]
    cdef vf change[2][NOISE]
    cdef vf before[2]
    cdef vf after[2]
    cdef vf word, g
    cdef int64_t i, j, v
    cdef Example rows
    cdef float* row
    for v in range(n_vectors):
        if (d + v * LANES) % 16 == 0:
            for j in range(step.n_upcoming):
                prefetch_to_write(step.upcoming[j] + d + v * LANES)
        for j in range(NOISE):
            noise[v][j] = vload(step.noise[j] + d + v * LANES)
            change[v][j] = vzero()
    for i in range(n_examples):
        rows = examples[i]
        g = vsplat(step.gradients[i * PAIRS + NOISE])
        for v in range(n_vectors):
            before[v] = vload(rows.input + d + v * LANES)
            word = vload_once(rows.word + d + v * LANES)
            vstore(rows.word + d + v * LANES, word + g * before[v])
            after[v] = before[v] + g * word
        for j in range(NOISE):
            g = vsplat(step.gradients[i * PAIRS + j])
            for v in range(n_vectors):
                after[v] += g * noise[v][j]
                change[v][j] += g * before[v]
        for v in range(n_vectors):
            vstore(rows.moved + d + v * LANES, after[v])
    for j in range(NOISE):  # loaded again, since a word can stand twice in a step
        for v in range(n_vectors):
            row = step.noise[j] + d + v * LANES
            vstore(row, vload(row) + change[v][j])


cdef inline void move_rows(Step* step, Example* examples, int n_examples) noexcept nogil:
    cdef int64_t d = 0
    while LANES == 16 and d + LANES < step.width:  # AVX-512 has the registers for two vectors
        move_columns(step, examples, n_examples, d, 2)
        d += 2 * LANES
    while d < step.width:
        move_columns(step, examples, n_examples, d, 1)
        d += LANES


cdef inline void take_step(Step* step, Example* examples, int n_all, float** noise) noexcept nogil:
    """Trains any number of examples against `step.negative` noise rows, in passes that fit."""
    cdef int n_done = 0, n_noise = first_pass_noise(step.negative), first, n, i
    cdef Example* some
    while n_done < step.negative:
        for i in range(NOISE):
            step.noise[i] = noise[n_done + i] if i < n_noise else step.blank
        first = 0
        while first < n_all:
            some, n = examples + first, min(n_all - first, MAX_EXAMPLES)
            for i in range(0, n, 2):
                score_two(step, some + i, some + min(i + 1, n - 1), step.gradients + i * PAIRS)
            scores_to_gradients(step, step.signs[n_done > 0], n * PAIRS)
            move_rows(step, some, n)
            step.n_upcoming = 0
            first += n
        n_done += n_noise
        n_noise = NOISE
