"""Counts the sliding windows in which two top words of a topic both occur.

A window is named by its first position, so a token lies in a range of windows. No window is
visited: each token adds the overlap of its range with those of its topic's other words.
"""

from libc.stdint cimport int32_t, int64_t

from semvec_fast._kernels.simd cimport LANES, vf, vload, vmax, vsplat, vstore, vzero


def count_windows(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const int32_t[::1] place_offsets,
    const int32_t[:, ::1] places,
    int64_t window,
    int64_t start,
    int64_t stop,
    float[:, ::1] covered,
    float[:, :, ::1] counts,
):
    """Counts the windows that begin in [start, stop), a span short enough for exact floats.

    Word w stands at each (topic, rank) of places[place_offsets[w]:place_offsets[w + 1]].
    counts[t, i, i] gets the windows that hold word i of topic t, and counts[t, i, j] +
    counts[t, j, i] those that hold both. `covered` starts at zero.
    """
    cdef int64_t doc, position, first, last, end
    cdef int32_t word, place, topic, rank
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            end = offsets[doc + 1]
            first = max(offsets[doc], start)
            last = min(max(offsets[doc], end - window), stop - 1)
            if first > last:
                continue
            for position in range(first, min(end, last + window)):
                word = ids[position]
                for place in range(place_offsets[word], place_offsets[word + 1]):
                    topic, rank = places[place, 0], places[place, 1]
                    add_range(
                        &covered[topic, 0], &counts[topic, rank, 0], rank, covered.shape[1],
                        max(first, position - window + 1) - start,
                        min(position, last) + 1 - start,
                    )


cdef inline void add_range(
    float* covered, float* counts, int32_t rank, Py_ssize_t width, float low, float high
) noexcept nogil:
    """Word `rank` is in the windows [low, high). Word j's latest range ended at covered[j]."""
    cdef Py_ssize_t v
    cdef vf overlap
    low = max(low, covered[rank])
    if low >= high:
        return
    for v in range(width // LANES):
        overlap = vmax(vload(covered + v * LANES) - vsplat(low), vzero())
        vstore(counts + v * LANES, vload(counts + v * LANES) + overlap)
    counts[rank] += high - low
    covered[rank] = high
