"""Private copies of weight rows for each thread, merged after each round of training."""

from libc.stdint cimport int32_t, int64_t

from semvec_fast._kernels.simd cimport LANES, vf, vload, vsplat, vstore, vsum, vzero


cdef enum:
    MAX_COPIES = 1024


cdef class Replicas:
    """`weights` holds the model's rows, then room for `copied.shape[1]` copies per thread."""

    def __init__(self, weights, place, copied, n_copied):
        self.weights, self.place, self.copied, self.n_copied = weights, place, copied, n_copied

    cdef Replica open(self, int thread) noexcept nogil:
        return Replica(
            weights=&self.weights[0, 0],
            width=self.weights.shape[1],
            place=&self.place[thread, 0],
            copied=&self.copied[thread, 0],
            n_copied=0,
            first_copy=self.place.shape[1] + thread * self.copied.shape[1],
        )

    def merge(self, int part):
        """Merges this part's share of the copied rows. There are as many parts as threads."""
        cdef int thread, n_threads = self.place.shape[0]
        cdef int64_t i, n_mine
        cdef int32_t row
        cdef int32_t[::1] mine = self.copied[0].copy()
        with nogil:
            for thread in range(n_threads):
                n_mine = 0
                for i in range(self.n_copied[thread]):
                    row = mine[n_mine] = self.copied[thread, i]
                    # 16 rows fill a cache line of `place`, which then has one writer.
                    n_mine += <unsigned>row // 16 % <unsigned>n_threads == <unsigned>part
                for i in range(n_mine):
                    if i + 4 < n_mine and self.place[thread, mine[i + 4]] >= 0:
                        prefetch_row(&self.weights[mine[i + 4], 0], self.weights.shape[1])
                        row = self.place[thread, mine[i + 4]]
                        prefetch_row(&self.weights[row, 0], self.weights.shape[1])
                    if self.place[thread, mine[i]] >= 0:
                        self.merge_row(mine[i], thread)

    cdef void merge_row(self, int64_t row, int first_thread) noexcept nogil:
        cdef float* copies[MAX_COPIES]
        cdef int thread, n_copies = 0
        for thread in range(first_thread, self.place.shape[0]):
            if self.place[thread, row] >= 0:
                copies[n_copies] = &self.weights[self.place[thread, row], 0]
                self.place[thread, row] = -1
                n_copies += 1
        combine(&self.weights[row, 0], copies, n_copies, self.weights.shape[1])


cdef inline void combine(float* row, float** copies, int n_copies, int64_t width) noexcept nogil:
    """row += min(1, sum |c|^2 / |sum c|^2) sum c, for each copy's change c.

    Changes at right angles add up, as they would in sequence. Equal changes count once, since the
    first would have removed the error behind the rest; a plain sum overshoots, and diverges.
    """
    cdef vf each = vzero(), together = vzero(), total, change
    cdef int64_t d = 0, i
    if n_copies == 1:
        memcpy(row, copies[0], width * sizeof(float))
        return
    while d < width:
        total = vzero()
        for i in range(n_copies):
            change = vload(copies[i] + d) - vload(row + d)
            each += change * change
            total += change
        together += total * total
        vstore(copies[0] + d, total)
        d += LANES
    cdef float scale = vsum(each) / vsum(together) if vsum(together) > vsum(each) else 1
    d = 0
    while d < width:
        vstore(row + d, vload(row + d) + vsplat(scale) * vload(copies[0] + d))
        d += LANES
