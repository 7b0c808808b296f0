"""Private copies of weight rows for each thread, and their merging.

Changes at right angles add up, as they would in sequence. Equal changes count about once, since the
first would have removed the error behind the rest; a plain sum overshoots, and diverges.
"""

from libc.stdint cimport int32_t, int64_t

import numpy as np

from semvec_fast._kernels.rng cimport scale_below
from semvec_fast._kernels.simd cimport (
    LANES, prefetch, prefetch_to_write, vf, vload, vload_once, vsplat, vstore, vsum, vzero,
)


cdef enum:
    MAX_COPIES = 1024  # one per thread
    AHEAD = 6  # rows between a prefetch and its use


cdef class Replicas:
    """`weights` holds the model's rows, then room for `copied.shape[1]` copies per thread.

    With `in_rounds`, copies wait for `merge`, so the result does not depend on timing. Otherwise
    each thread merges its own as it goes, and a copy takes two rows.
    """

    def __init__(self, weights, place, copied, n_copied, in_rounds):
        self.in_rounds = in_rounds
        self.weights, self.place, self.copied, self.n_copied = weights, place, copied, n_copied

    cdef Replica open(self, int thread) noexcept nogil:
        cdef int n_versions = 1 if self.in_rounds else 2
        return Replica(
            weights=&self.weights[0, 0],
            width=self.weights.shape[1],
            place=&self.place[thread, 0],
            copied=&self.copied[thread, 0],
            n_copied=0,
            n_filled=0,
            first_copy=self.place.shape[1] + thread * self.copied.shape[1] * n_versions,
            n_versions=n_versions,
        )

    cdef void fill(self, Replica* replica) noexcept nogil:
        """Copies the private rows that were opened since the last call."""
        cdef int64_t i, row, width = replica.width
        cdef float* copy
        for i in range(replica.n_filled, replica.n_copied):
            row = replica.copied[min(i + AHEAD, replica.n_copied - 1)]
            prefetch_row(&self.weights[row, 0], width, False)
            prefetch_row(&self.weights[replica.place[row], 0], width, True)
            row = replica.copied[i]
            copy = &self.weights[replica.place[row], 0]
            copy_row(copy, &self.weights[row, 0], width)
            if replica.n_versions == 2:  # from the copy, since the shared row may have moved
                copy_row(copy + width, copy, width)
        replica.n_filled = replica.n_copied

    cdef void hand_in(self, int thread, Replica* replica) noexcept nogil:
        cdef int64_t i, row, width = replica.width
        cdef float* copy
        if self.in_rounds:
            self.n_copied[thread] = replica.n_copied
            return
        for i in range(replica.n_copied):
            row = replica.copied[min(i + AHEAD, replica.n_copied - 1)]
            prefetch_row(&self.weights[row, 0], width, True)
            row = replica.copied[i]
            copy = &self.weights[replica.place[row], 0]
            catch_up(&self.weights[row, 0], copy, copy + width, width)
            replica.place[row] = -1
        replica.n_copied = replica.n_filled = 0

    def merge(self, int part):
        """Merges this part's share of the copied rows. There are as many parts as threads."""
        cdef int thread, n_threads = self.place.shape[0]
        cdef int64_t i, n_listed, n_mine
        cdef int32_t row
        cdef int32_t[::1] mine = np.empty(self.copied.shape[1], np.int32)
        with nogil:
            for thread in range(n_threads):
                n_mine = 0
                for i in range(self.n_copied[thread]):
                    row = mine[n_mine] = self.copied[thread, i]
                    # 16 rows fill a cache line of `place`, which then has one writer.
                    n_mine += scale_below(row // 16 * 0x9E3779B9U, n_threads) == <unsigned>part
                n_listed, n_mine = n_mine, 0
                for i in range(n_listed):  # an earlier thread's list may have had the row too
                    mine[n_mine] = mine[i]
                    n_mine += self.place[thread, mine[i]] >= 0
                for i in range(n_mine):
                    self.prefetch_copies(mine[min(i + AHEAD, n_mine - 1)], thread)
                    self.merge_row(mine[i], thread)

    cdef void prefetch_copies(self, int64_t row, int first_thread) noexcept nogil:
        cdef int64_t thread, width = self.weights.shape[1]
        prefetch_row(&self.weights[row, 0], width, True)
        for thread in range(first_thread, self.place.shape[0]):
            if self.place[thread, row] >= 0:
                prefetch_row(&self.weights[self.place[thread, row], 0], width, False)

    cdef void merge_row(self, int64_t row, int first_thread) noexcept nogil:
        cdef float* copies[MAX_COPIES]
        cdef int thread, n_copies = 0
        for thread in range(first_thread, self.place.shape[0]):
            if self.place[thread, row] >= 0:
                copies[n_copies] = &self.weights[self.place[thread, row], 0]
                self.place[thread, row] = -1
                n_copies += 1
        combine(&self.weights[row, 0], copies, n_copies, self.weights.shape[1])


def merge_copies(float[:, ::1] rows, list copies):
    """Merges whole copies of `rows` into it."""
    cdef float* starts[MAX_COPIES]
    cdef const float[:, ::1] copy
    cdef int64_t _row, i, n_copies = len(copies), width = rows.shape[1]
    cdef float* target = &rows[0, 0]
    if n_copies > MAX_COPIES or width % LANES:
        raise ValueError("too many copies, or rows that are not padded for this instruction set")
    for i in range(n_copies):
        copy = copies[i]
        if copy.shape[0] != rows.shape[0] or copy.shape[1] != width:
            raise ValueError("a copy has another shape")
        starts[i] = <float*>&copy[0, 0]
    with nogil:
        for _row in range(rows.shape[0]):
            combine(target, starts, n_copies, width)
            target += width
            for i in range(n_copies):
                starts[i] += width


cdef inline void combine(float* row, float** copies, int n_copies, int64_t width) noexcept nogil:
    """row += min(1, sum |c|^2 / |sum c|^2) sum c, for each copy's change c."""
    cdef vf each = vzero(), together = vzero(), total, change
    cdef int64_t d = 0, i
    if n_copies == 1:
        copy_row(row, copies[0], width)
        return
    while d < width:
        total = vzero()
        for i in range(n_copies):
            change = vload(copies[i] + d) - vload(row + d)
            each += change * change
            total += change
        together += total * total
        d += LANES
    cdef float scale = vsum(each) / vsum(together) if vsum(together) > vsum(each) else 1
    d = 0
    while d < width:
        total = vzero()
        for i in range(n_copies):
            total += vload(copies[i] + d) - vload(row + d)
        vstore(row + d, vload(row + d) + vsplat(scale) * total)
        d += LANES


cdef inline void catch_up(float* row, float* copy, float* start, int64_t width) noexcept nogil:
    """row += c - clip(c.o / o.o, 0, 1) o: the copy's change c, less what others' change o did."""
    cdef vf overlap = vzero(), length = vzero(), others
    cdef int64_t d = 0
    while d < width:
        others = vload(row + d) - vload(start + d)
        vstore(copy + d, vload(copy + d) - vload(start + d))
        vstore(start + d, others)
        overlap += vload(copy + d) * others
        length += others * others
        d += LANES
    cdef float done = 0
    if vsum(overlap) > 0 and vsum(length) > 0:
        done = min(vsum(overlap) / vsum(length), <float>1)
    d = 0
    while d < width:
        vstore(row + d, vload(row + d) + vload(copy + d) - vsplat(done) * vload(start + d))
        d += LANES


cdef inline void prefetch_row(const float* row, int64_t width, bint to_write) noexcept nogil:
    cdef int64_t d
    for d in range(0, width, 16):
        if to_write:
            prefetch_to_write(row + d)
        else:
            prefetch(row + d)


cdef inline void copy_row(float* target, const float* source, int64_t width) noexcept nogil:
    cdef int64_t d = 0
    while d < width:
        vstore(target + d, vload_once(source + d))
        d += LANES
