"""One step of online variational Bayes for LDA (Hoffman, Blei and Bach 2010).

With θ(k) = exp ψ(γ(k)) and β(w, k) = exp(ψ(λ(w, k)) - ψ(Σ λ(·, k))), a token of word w belongs to
topic k with probability θ(k) β(w, k) / θ·β(w). Rows over topics are padded to whole vectors.

A batch is a sparse matrix of counts whose entries `group_by_word` has listed by word as well.
Threads take whole documents or whole words, so no result depends on their number.
"""

from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport (
    LANES, count_bits, prefetch, vexp, vf, vgather, vless_bits, vload, vmax, vsplat, vstore, vsum,
    vsum4, vzero,
)

cdef float NEGLIGIBLE = 1e-4  # tokens; a topic with no more is dropped from a document


cdef inline vf exp_digamma(vf x) noexcept nogil:
    """ψ(x) = ψ(x + 2) - 1/x - 1/(x + 1), and exp ψ(z + 1/2) ≈ z + 1/24z - 37/5760z³.

    The relative error is under 3e-4. The result stays above e^-20, so no product is subnormal.
    """
    cdef vf z = x + vsplat(1.5)
    cdef vf r = vsplat(1) / z
    cdef vf steps = vsplat(-1) / x - vsplat(1) / (x + vsplat(1))
    cdef vf series = z + r * (vsplat(1.0 / 24) - r * r * vsplat(37.0 / 5760))
    return series * vexp(vmax(steps, vsplat(-20)))


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(0, min(width, 128), 16):
        prefetch(row + k)


def take_rows(
    const int64_t[::1] starts,
    const int32_t[::1] all_columns,
    const int64_t[::1] all_counts,
    const int64_t[::1] offsets,
    int32_t[::1] columns,
    float[::1] counts,
):
    """Row i of the batch is the stretch of the whole matrix that begins at starts[i]."""
    cdef Py_ssize_t doc, entry, shift
    with nogil:
        for doc in range(starts.shape[0]):
            shift = starts[doc] - offsets[doc]
            for entry in range(offsets[doc], offsets[doc + 1]):
                columns[entry] = all_columns[entry + shift]
                counts[entry] = all_counts[entry + shift]


def group_by_word(
    const int64_t[::1] offsets,
    int32_t[::1] columns,
    int32_t[::1] slot_of,
    int32_t[::1] words,
    int64_t[::1] word_offsets,
    int32_t[:, ::1] places,
):
    """Lists the batch's distinct `words`, renumbers `columns` to match, and returns their number.

    The (document, position in it) of each entry of words[i] goes to
    places[word_offsets[i]:word_offsets[i + 1]]. `word_offsets` starts at zero; `slot_of` is all -1
    before and after.
    """
    cdef Py_ssize_t doc, entry, slot, n_words = 0
    cdef int32_t word
    cdef bint is_new
    with nogil:
        for entry in range(columns.shape[0]):
            word = words[n_words] = columns[entry]
            is_new = slot_of[word] < 0
            slot = slot_of[word] + is_new * (n_words + 1)
            slot_of[word] = columns[entry] = <int32_t>slot
            word_offsets[slot + 2] += 1
            n_words += is_new
        for slot in range(n_words):
            slot_of[words[slot]] = -1
            word_offsets[slot + 2] += word_offsets[slot + 1]
        for doc in range(offsets.shape[0] - 1):
            for entry in range(offsets[doc], offsets[doc + 1]):
                slot = word_offsets[columns[entry] + 1]
                word_offsets[columns[entry] + 1] += 1
                places[slot, 0], places[slot, 1] = <int32_t>doc, <int32_t>(entry - offsets[doc])
    return n_words


def weigh_words(
    const int32_t[::1] words,
    const float[:, ::1] table,
    float scale,
    float prior,
    const float[::1] topic_factors,
    float[:, ::1] betas,
):
    """betas[i] = exp ψ(λ(words[i])) * topic_factors, where λ = prior + scale * table."""
    cdef Py_ssize_t i, v, width = table.shape[1], last = words.shape[0] - 1
    cdef const float* row
    cdef vf value
    with nogil:
        for i in range(last + 1):
            prefetch_row(&table[words[min(i + 4, last)], 0], width)
            row = &table[words[i], 0]
            for v in range(width // LANES):
                value = exp_digamma(vsplat(prior) + vsplat(scale) * vload(row + v * LANES))
                vstore(&betas[i, v * LANES], value * vload(&topic_factors[v * LANES]))


def add_expected_counts(
    const int32_t[::1] words,
    const int64_t[::1] word_offsets,
    const int32_t[:, ::1] places,
    const int64_t[::1] offsets,
    const float[::1] ratios,
    const float[:, ::1] thetas,
    const float[:, ::1] betas,
    float scale,
    float[:, ::1] table,
):
    """table[words[i]] += scale * the expected count of that word in each topic."""
    cdef Py_ssize_t i, v, place, doc, width = table.shape[1], last = words.shape[0] - 1
    cdef float* row
    cdef const float* beta
    cdef const float* theta
    cdef vf ratio, share
    with nogil:
        for i in range(last + 1):
            prefetch_row(&table[words[min(i + 4, last)], 0], width)
            row, beta = &table[words[i], 0], &betas[i, 0]
            for place in range(word_offsets[i], word_offsets[i + 1]):
                doc = places[place, 0]
                theta, ratio = &thetas[doc, 0], vsplat(ratios[offsets[doc] + places[place, 1]])
                for v in range(width // LANES):
                    share = vload(beta + v * LANES) * ratio * vload(theta + v * LANES)
                    vstore(row + v * LANES, vload(row + v * LANES) + vsplat(scale) * share)


cdef struct Document:
    Py_ssize_t n_words
    const float* counts
    float* ratios  # count / θ·β of each word
    const float* betas  # word i's row is at rows[i] * stride
    const int32_t* rows
    Py_ssize_t stride
    Py_ssize_t width  # of the topics still in play, to which the arrays below are narrowed
    int32_t* topics
    float* alpha
    float* theta
    float* expected  # γ - α
    float* sums


def infer_documents(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] counts,
    const float[:, ::1] betas,
    const float[::1] alpha,
    int max_passes,
    float tolerance,
    const int32_t[::1] numbers,
    int32_t[:, ::1] index_scratch,
    float[:, ::1] scratch,
    float[::1] ratios,
    float[:, ::1] thetas,
    float[:, ::1] expected,
    double[::1] log_likelihoods,
):
    """The E-step: each document's θ, expected topic counts, and Σ count * log θ·β.

    Passes end once the counts move by at most `tolerance` of the document's length. `numbers` is
    0, 1, 2, ... up to the width and to the most words in a document. `index_scratch` has 2 rows of
    topics, and `scratch` 4 rows plus half a row for each of those words.
    """
    cdef Py_ssize_t doc, i, _pass, start, width = betas.shape[1]
    cdef Document d
    cdef float length
    cdef double total
    d.alpha, d.theta, d.expected = &scratch[0, 0], &scratch[1, 0], &scratch[2, 0]
    d.sums, d.topics = &scratch[3, 0], &index_scratch[0, 0]
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            start = offsets[doc]
            d.n_words, d.width, d.stride = offsets[doc + 1] - start, width, width
            if d.n_words == 0:
                continue
            d.counts, d.ratios = &counts[start], &ratios[start]
            d.betas, d.rows = &betas[0, 0], &columns[start]
            memcpy(d.topics, &numbers[0], width * sizeof(int32_t))
            memcpy(d.alpha, &alpha[0], width * sizeof(float))
            length = 0
            for i in range(d.n_words):
                prefetch_row(d.betas + d.rows[i] * width, width)
                length += d.counts[i]
            for i in range(width):
                d.theta[i], d.expected[i] = 1, 0
            for _pass in range(max_passes):
                if _pass:
                    narrow(&d, &index_scratch[1, 0], &scratch[4, 0], &numbers[0])
                    renew_theta(&d)
                if renew_counts(&d) <= tolerance * length:
                    break
            for i in range(d.width):
                thetas[doc, d.topics[i]], expected[doc, d.topics[i]] = d.theta[i], d.expected[i]
            total = 0
            for i in range(d.n_words):
                total += d.counts[i] * logf(d.counts[i] / d.ratios[i])
            log_likelihoods[doc] = total


cdef inline void renew_theta(Document* d) noexcept nogil:
    cdef Py_ssize_t k, v
    for v in range(d.width // LANES):
        k = v * LANES
        vstore(d.theta + k, exp_digamma(vload(d.alpha + k) + vload(d.expected + k)))


cdef inline float renew_counts(Document* d) noexcept nogil:
    """expected = θ Σ ratio β over the words, four at a time. Returns how far it moved."""
    cdef Py_ssize_t i, j, k, v, n_vectors = d.width // LANES
    cdef const float* rows[4]
    cdef float[4] dots, ratios
    cdef const float* theta = d.theta
    cdef float* sums = d.sums
    cdef vf first, second, third, fourth, value
    memset(sums, 0, d.width * sizeof(float))
    for i in range(0, d.n_words, 4):
        for j in range(4):
            rows[j] = d.betas + d.rows[min(i + j, d.n_words - 1)] * d.stride
        first = second = third = fourth = vzero()
        for v in range(n_vectors):
            k = v * LANES
            value = vload(theta + k)
            first += value * vload(rows[0] + k)
            second += value * vload(rows[1] + k)
            third += value * vload(rows[2] + k)
            fourth += value * vload(rows[3] + k)
        vsum4(dots, first, second, third, fourth)
        if i + 4 <= d.n_words:
            for j in range(4):
                ratios[j] = d.counts[i + j] / dots[j]
            memcpy(d.ratios + i, ratios, sizeof(ratios))
        else:
            for j in range(4):
                ratios[j] = 0
                if i + j < d.n_words:
                    ratios[j] = d.ratios[i + j] = d.counts[i + j] / dots[j]
        for v in range(n_vectors):
            k = v * LANES
            value = vsplat(ratios[0]) * vload(rows[0] + k) + vsplat(ratios[1]) * vload(rows[1] + k)
            value += vsplat(ratios[2]) * vload(rows[2] + k)
            value += vsplat(ratios[3]) * vload(rows[3] + k)
            vstore(sums + k, vload(sums + k) + value)
    first = vzero()
    for v in range(n_vectors):
        k = v * LANES
        value = vload(theta + k) * vload(sums + k)
        first += vmax(value - vload(d.expected + k), vzero())
        vstore(d.expected + k, value)
    return vsum(first)


cdef inline void narrow(
    Document* d, int32_t* kept, float* copies, const int32_t* numbers
) noexcept nogil:
    """Once half the topics hold no tokens, packs the rest together, so later passes cost less."""
    cdef Py_ssize_t i, k, v, n_alive = 0, width, n_spare
    cdef bint is_alive, is_kept
    for v in range(d.width // LANES):
        n_alive += count_bits(vless_bits(vsplat(NEGLIGIBLE), vload(d.expected + v * LANES)))
    width = (n_alive + LANES - 1) // LANES * LANES
    if n_alive == 0 or 2 * width > d.width:
        return
    i, n_spare = 0, width - n_alive
    for k in range(d.width):
        is_alive = d.expected[k] > NEGLIGIBLE
        is_kept = is_alive | (n_spare > 0)
        n_spare -= not is_alive
        kept[i] = <int32_t>k
        i += is_kept
    for i in range(width):
        k = kept[i]
        d.topics[i], d.alpha[i], d.expected[i] = d.topics[k], d.alpha[k], d.expected[k]
    for i in range(d.n_words):  # a second packing moves each value toward the front, in place
        for v in range(width // LANES):
            k = v * LANES
            vstore(copies + i * width + k, vgather(d.betas + d.rows[i] * d.stride, kept + k))
    d.betas, d.rows, d.stride, d.width = copies, numbers, width, width
