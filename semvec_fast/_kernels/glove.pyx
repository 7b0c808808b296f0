"""GloVe's weighted least squares, by AdaGrad with one sum of squared gradients per vector.

A pair is the positions of its word and its context within their groups, and has a count.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from semvec_fast._kernels.rng cimport next_bits, scale_below, stream
from semvec_fast._kernels.simd cimport (
    LANES, count_bits, prefetch, vexp, vf, vload, vload_once, vlog, vmin, vsplat, vsqrt, vstore,
    vsum, vsum4, vzero,
)


cdef enum:
    BATCH = 16  # the most pairs whose errors are measured before any of them is applied

cdef struct Pairs:
    const uint16_t* positions
    const float* counts
    Py_ssize_t first_slots[2]

cdef struct State:
    float bias
    float bias_squares
    float vector_squares
    float movable

cdef struct Rule:
    float log_x_max
    float alpha
    float rate
    float bias_rate

# Each array has a lane per pair; those with two rows have one for words and one for contexts.
cdef struct Batch:
    float count[BATCH]
    float prediction[BATCH]
    float gradient[BATCH]
    float mean_square[2][BATCH]  # of the other side's vector, so of this side's gradient
    float vector_squares[2][BATCH]
    float bias_squares[2][BATCH]
    float step[2][BATCH]
    float bias_step[2][BATCH]


def deal_pairs(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] counts,
    const int64_t[::1] row_positions,
    uint64_t seed,
    uint64_t key,
    int64_t[::1] starts,
    uint16_t[:, ::1] pairs,
    float[::1] pair_counts,
):
    """Deals CSR entries into n blocks by column mod n, a power of two, and shuffles each block.

    `starts` begins as n + 2 zeros; block b ends up as pairs[starts[b]:starts[b + 1]].
    """
    cdef uint64_t state = stream(seed, key)
    cdef Py_ssize_t row, i, j, block, mask = starts.shape[0] - 3, shift = count_bits(mask)
    with nogil:
        for i in range(columns.shape[0]):
            starts[(columns[i] & mask) + 2] += 1
        for block in range(2, starts.shape[0]):
            starts[block] += starts[block - 1]
        for row in range(row_positions.shape[0]):
            for i in range(offsets[row], offsets[row + 1]):
                block = columns[i] & mask
                j = starts[block + 1]
                starts[block + 1] += 1
                pairs[j, 0], pairs[j, 1] = row_positions[row], columns[i] >> shift
                pair_counts[j] = counts[i]
        for block in range(mask + 1):
            for i in range(starts[block] + 1, starts[block + 1]):
                j = starts[block] + scale_below(<uint32_t>next_bits(&state), i - starts[block] + 1)
                pairs[i, 0], pairs[j, 0] = pairs[j, 0], pairs[i, 0]
                pairs[i, 1], pairs[j, 1] = pairs[j, 1], pairs[i, 1]
                pair_counts[i], pair_counts[j] = pair_counts[j], pair_counts[i]


def train_pairs(
    const uint16_t[:, ::1] positions,
    const float[::1] counts,
    Py_ssize_t first_word,
    Py_ssize_t first_context,
    float[:, ::1] vectors,
    float[:, ::1] states,
    int dim,
    float log_x_max,
    float alpha,
    float rate,
    float bias_rate,
    int batch_size,
):
    """One pass over the pairs. Returns the sum of f(count) × error² / 2.

    `vectors` has a padded row, and `states` a State, for each slot. Positions count from the
    slots `first_word` and `first_context`.
    """
    cdef Pairs pairs
    pairs.first_slots[0], pairs.first_slots[1] = first_word, first_context
    cdef State* state = <State*>&states[0, 0]
    cdef Rule rule = Rule(log_x_max, alpha, rate, bias_rate)
    cdef Py_ssize_t width = vectors.shape[1], start = 0, n, ahead
    cdef Batch batch
    cdef double loss = 0
    with nogil:
        while start < counts.shape[0]:
            pairs.positions, pairs.counts = &positions[start, 0], &counts[start]
            n = min(BATCH, batch_size, counts.shape[0] - start)
            ahead = min(BATCH, counts.shape[0] - start - n)
            predict(pairs, n, ahead, &vectors[0, 0], width, dim, state, &batch)
            loss += find_steps(&batch, rule)
            apply_steps(pairs, n, ahead, &vectors[0, 0], width, state, &batch)
            start += n
    return loss


cdef inline Py_ssize_t slot(Pairs pairs, Py_ssize_t i, Py_ssize_t side) noexcept nogil:
    return pairs.first_slots[side] + pairs.positions[2 * i + side]


cdef inline void predict(
    Pairs pairs, Py_ssize_t n, Py_ssize_t ahead, const float* vectors, Py_ssize_t width,
    int dim, const State* states, Batch* batch,
) noexcept nogil:
    cdef Py_ssize_t i, k, side
    cdef const float* word
    cdef const float* context
    cdef const State* state
    cdef vf w, c, dot, word_square, context_square
    cdef float sums[4]
    cdef float share = 1.0 / dim
    if n < BATCH:  # a count of 1 predicted as 0 has no error
        memset(batch, 0, sizeof(Batch))
        for i in range(BATCH):
            batch.count[i] = 1
            for side in range(2):
                batch.vector_squares[side][i] = batch.bias_squares[side][i] = 1
    for i in range(n):
        fetch(slot(pairs, i + ahead, 0), vectors, width, states)
        word, context = vectors + slot(pairs, i, 0) * width, vectors + slot(pairs, i, 1) * width
        dot = word_square = context_square = vzero()
        for k in range(width // LANES):
            w, c = vload_once(word + k * LANES), vload_once(context + k * LANES)
            dot += w * c
            word_square += w * w
            context_square += c * c
        vsum4(sums, context_square, word_square, dot, dot)
        batch.count[i], batch.prediction[i] = pairs.counts[i], sums[2]
        for side in range(2):
            state = states + slot(pairs, i, side)
            batch.prediction[i] += state.bias
            batch.mean_square[side][i] = sums[side] * share
            batch.vector_squares[side][i] = state.vector_squares
            batch.bias_squares[side][i] = state.bias_squares


cdef inline void fetch(
    Py_ssize_t row, const float* vectors, Py_ssize_t width, const State* states
) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(width // 16 + 1):
        prefetch(vectors + row * width + 16 * line)
    prefetch(states + row)


cdef inline float find_steps(Batch* batch, Rule rule) noexcept nogil:
    """gradient = f(x) (prediction - ln x), where f(x) = min(1, x / x_max)^alpha."""
    cdef Py_ssize_t part, i, side
    cdef vf log_count, error, gradient, square, squares, loss = vzero()
    for part in range(BATCH // LANES):
        i = part * LANES
        log_count = vlog(vload(&batch.count[i]))
        error = vload(&batch.prediction[i]) - log_count
        gradient = error * vexp(
            vsplat(rule.alpha) * vmin(log_count - vsplat(rule.log_x_max), vzero())
        )
        loss += gradient * error
        square = gradient * gradient
        vstore(&batch.gradient[i], gradient)
        for side in range(2):
            squares = vload(&batch.vector_squares[side][i])
            squares += square * vload(&batch.mean_square[side][i])
            vstore(&batch.step[side][i], vsplat(rule.rate) * gradient / vsqrt(squares))
            squares = vload(&batch.bias_squares[side][i]) + square
            vstore(&batch.bias_step[side][i], vsplat(rule.bias_rate) * gradient / vsqrt(squares))
    return vsum(loss) / 2


cdef inline void apply_steps(
    Pairs pairs, Py_ssize_t n, Py_ssize_t ahead, float* vectors, Py_ssize_t width,
    State* states, const Batch* batch,
) noexcept nogil:
    cdef Py_ssize_t i, k, side
    cdef float* word
    cdef float* context
    cdef State* state
    cdef float square
    cdef vf w, c
    cdef vf steps[2]
    for i in range(n):
        fetch(slot(pairs, i + ahead, 1), vectors, width, states)
        word, context = vectors + slot(pairs, i, 0) * width, vectors + slot(pairs, i, 1) * width
        square = batch.gradient[i] * batch.gradient[i]
        for side in range(2):
            state = states + slot(pairs, i, side)
            state.bias -= batch.bias_step[side][i]
            state.bias_squares += square
            state.vector_squares += square * batch.mean_square[side][i]
            steps[side] = vsplat(batch.step[side][i] * state.movable)
        for k in range(width // LANES):
            w, c = vload_once(word + k * LANES), vload_once(context + k * LANES)
            vstore(word + k * LANES, w - steps[0] * c)
            vstore(context + k * LANES, c - steps[1] * w)
