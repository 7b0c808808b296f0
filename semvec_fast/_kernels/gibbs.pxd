from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from semvec_fast._kernels.rng cimport next_bits


cdef struct Cell:
    # The tokens of one document block and one word block
    Py_ssize_t size
    const uint32_t* docs
    const uint16_t* words  # counted from the block's first row
    Py_ssize_t first_word
    uint16_t* topics
    int32_t* totals  # n(k). Only a serial grid updates it during a sweep.
    float* scratch
    uint64_t random


cdef class Sampler:
    cdef const uint32_t[::1] docs
    cdef const uint16_t[::1] words
    cdef uint16_t[::1] topics
    cdef const int64_t[::1] cell_starts
    cdef const float[::1] alpha
    cdef float beta, beta_sum
    cdef Py_ssize_t n_topics, width, n_blocks, words_per_block, batch

    cdef void count_cell(self, Cell* cell) noexcept nogil
    cdef void sample_cell(self, Cell* cell) noexcept nogil
    cdef void finish_blocks(
        self, Py_ssize_t doc_block, Py_ssize_t word_block, int32_t* totals
    ) noexcept nogil
    cdef Py_ssize_t read_row(
        self, bint of_word, uint32_t row, int32_t* topics, int32_t* counts
    ) noexcept nogil


cdef inline void draw_uniforms(uint64_t* state, float* uniforms, Py_ssize_t n) noexcept nogil:
    """Writes an even number of values in [1, 2), by giving random bits the exponent of 1."""
    cdef Py_ssize_t j
    cdef uint64_t bits
    for j in range(n // 2):
        bits = next_bits(state) & 0x007FFFFF007FFFFFULL | 0x3F8000003F800000ULL
        memcpy(uniforms + 2 * j, &bits, sizeof(bits))
