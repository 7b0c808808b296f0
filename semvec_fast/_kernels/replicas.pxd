from libc.stdint cimport int32_t, int64_t


cdef struct Replica:
    # One thread's view of the weights.
    float* weights
    int64_t width
    int32_t* place  # the row of `weights` that stands for each row; -1 if it is yet to be copied
    int32_t* copied  # the rows opened as copies since the last merge, in order
    int64_t n_copied
    int64_t n_filled
    int64_t first_copy  # where in `weights` this thread's copies begin
    int n_versions  # 2 if each copy is followed by the row as it first stood


cdef inline float* open_row(Replica* replica, int64_t row) noexcept nogil:
    """Where this thread reads and writes `row`, once `Replicas.fill` has been called."""
    cdef int32_t place = replica.place[row]
    cdef int is_new = place < 0  # used without a branch, which could not be predicted
    place += is_new * (replica.first_copy + replica.n_copied * replica.n_versions + 1)
    replica.place[row] = place
    replica.copied[replica.n_copied] = row
    replica.n_copied += is_new
    return replica.weights + place * replica.width


cdef class Replicas:
    cdef float[:, ::1] weights
    cdef int32_t[:, ::1] place
    cdef int32_t[:, ::1] copied
    cdef int64_t[::1] n_copied
    cdef bint in_rounds

    cdef Replica open(self, int thread) noexcept nogil
    cdef void fill(self, Replica* replica) noexcept nogil
    cdef void hand_in(self, int thread, Replica* replica) noexcept nogil
    cdef void prefetch_copies(self, int64_t row, int first_thread) noexcept nogil
    cdef void merge_row(self, int64_t row, int first_thread) noexcept nogil
