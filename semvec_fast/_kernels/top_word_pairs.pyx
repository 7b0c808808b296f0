"""Counts the sliding windows in which two top words of a topic both occur.

A window is named by its first position, so a token lies in a range of windows. No window is
visited: each token adds the overlap of its range with those of its topic's other words.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t

from semvec_fast._kernels.simd cimport LANES, lowest_bit, vf, vload, vmax, vsplat, vstore, vzero


def count_windows(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const int32_t[::1] place_offsets,
    const int32_t[:, ::1] places,
    int64_t window,
    int64_t start,
    int64_t stop,
    const float[:, ::1] identity,
    float[:, ::1] covered,
    float[:, :, ::1] counts,
):
    """Counts the windows that begin in [start, stop), a span short enough for exact floats.

    Word w stands at each (topic, rank) of places[place_offsets[w]:place_offsets[w + 1]].
    counts[t, i, i] gets the windows that hold word i of topic t, and counts[t, i, j] +
    counts[t, j, i] those that hold both. `covered` starts at zero.
    """
    cdef int64_t doc, position, base, first, last, end, width = covered.shape[1]
    cdef uint64_t hits
    cdef float low, high
    cdef int32_t word, place, topic, rank
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            end = offsets[doc + 1]
            first = max(offsets[doc], start)
            last = min(max(offsets[doc], end - window), stop - 1)
            if first > last:
                continue
            end = min(end, last + window)
            for base in range(first, end, 64):
                hits = top_word_bits(&ids[base], min(end - base, 64), &place_offsets[0])
                while hits:
                    position = base + lowest_bit(hits)
                    hits &= hits - 1
                    word = ids[position]
                    place = place_offsets[word]
                    low = max(first, position - window + 1) - start
                    low = max(low, covered[places[place, 0], places[place, 1]])
                    high = min(position, last) + 1 - start
                    if low >= high:
                        continue
                    for place in range(place_offsets[word], place_offsets[word + 1]):
                        topic, rank = places[place, 0], places[place, 1]
                        add_range(
                            &covered[topic, 0], &counts[topic, rank, 0], &identity[rank, 0], width,
                            low, high,
                        )


cdef inline uint64_t top_word_bits(
    const int32_t* ids, int64_t count, const int32_t* place_offsets
) noexcept nogil:
    """Bit i tells whether ids[i] is a top word. A branch on that would often be mispredicted."""
    cdef uint64_t bits = 0
    cdef int64_t i
    for i in range(count):
        bits |= <uint64_t>(place_offsets[ids[i]] != place_offsets[ids[i] + 1]) << i
    return bits


cdef inline void add_range(
    float* covered, float* counts, const float* unit, Py_ssize_t width, float low, float high
) noexcept nogil:
    """The word that `unit` picks is new in the windows [low, high); word j's end at covered[j]."""
    cdef Py_ssize_t k, v
    cdef vf ends
    for v in range(width // LANES):
        k = v * LANES
        ends = vmax(vload(covered + k), vload(unit + k) * vsplat(high))
        vstore(covered + k, ends)
        vstore(counts + k, vload(counts + k) + vmax(ends - vsplat(low), vzero()))
