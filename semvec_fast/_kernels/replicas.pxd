from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from semvec_fast._kernels.simd cimport prefetch


cdef struct Replica:
    # One thread's view of the weights.
    float* weights
    int64_t width
    int32_t* place  # the row of `weights` that stands for each row; -1 if it is yet to be copied
    int32_t* copied  # the rows copied in this round, in order
    int64_t n_copied
    int64_t first_copy  # where in `weights` this thread's copies begin


cdef inline float* open_row(Replica* replica, int64_t row) noexcept nogil:
    """Where this thread reads and writes `row`. A private row is copied on first touch."""
    if replica.place[row] < 0:
        replica.place[row] = replica.first_copy + replica.n_copied
        replica.copied[replica.n_copied] = row
        replica.n_copied += 1
        memcpy(
            replica.weights + replica.place[row] * replica.width,
            replica.weights + row * replica.width,
            replica.width * sizeof(float),
        )
    return replica.weights + replica.place[row] * replica.width


cdef inline void prefetch_row(const float* row, int64_t width) noexcept nogil:
    cdef int64_t d = 0
    while d < width:
        prefetch(row + d)
        d += 16


cdef class Replicas:
    cdef float[:, ::1] weights
    cdef int32_t[:, ::1] place
    cdef int32_t[:, ::1] copied
    cdef int64_t[::1] n_copied

    cdef Replica open(self, int thread) noexcept nogil
    cdef void merge_row(self, int64_t row, int first_thread) noexcept nogil
