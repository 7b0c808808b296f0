"""Austin Appleby's MurmurHash3 (x86, 32 bits), and the columns that hashes select."""

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_AsEncodedString
from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from semvec_fast._kernels.integers cimport (
    little_endian32, viless, viplus, virotate_left, vishift_right, vitimes,
)
from semvec_fast._kernels.simd cimport LANES, vi, viload, visplat, vistore
from semvec_fast._kernels.spans cimport Spans, address


cdef inline vi _scramble(vi block) noexcept nogil:
    return vitimes(virotate_left(vitimes(block, 0xCC9E2D51U), 15), 0x1B873593U)


cdef inline vi _advance(vi state) noexcept nogil:
    return viplus(vitimes(virotate_left(state, 13), 5), 0xE6546B64U)


cdef inline vi _finish(vi state) noexcept nogil:
    state = vitimes(state ^ vishift_right(state, 16), 0x85EBCA6BU)
    state = vitimes(state ^ vishift_right(state, 13), 0xC2B2AE35U)
    return state ^ vishift_right(state, 16)


cdef inline vi _blocks(const uint8_t* text, const int64_t* places) noexcept nogil:
    cdef int32_t blocks[LANES]
    cdef int lane
    for lane in range(LANES):
        blocks[lane] = <int32_t>little_endian32(text + places[lane])
    return viload(blocks)


cdef inline vi _hash_lanes(
    const uint8_t* text, const int64_t* starts, const int64_t* ends, uint32_t seed
) noexcept nogil:
    """A span to a lane. A lane that has run out keeps reading its tail, and ignores it."""
    cdef int32_t lengths[LANES]
    cdef int32_t masks[LANES]
    cdef int64_t tails[LANES]
    cdef int64_t places[LANES]
    cdef int64_t at = 0, longest = 0
    cdef int lane
    cdef vi active, state = visplat(<int32_t>seed)
    for lane in range(LANES):
        lengths[lane] = <int32_t>(ends[lane] - starts[lane])
        masks[lane] = (1 << 8 * (lengths[lane] & 3)) - 1
        tails[lane] = ends[lane] - (lengths[lane] & 3)
        longest = max(longest, lengths[lane])
    while at + 3 < longest:
        for lane in range(LANES):
            places[lane] = min(starts[lane] + at, tails[lane])
        active = viless(visplat(<int32_t>(at + 3)), viload(lengths))
        state ^= active & (state ^ _advance(state ^ _scramble(_blocks(text, places))))
        at += 4
    return _finish(state ^ _scramble(_blocks(text, tails) & viload(masks)) ^ viload(lengths))


def hash_spans(Spans spans not None, uint32_t seed):
    """The signed hash of each span."""
    cdef int64_t starts[LANES]
    cdef int64_t ends[LANES]
    cdef int64_t i, lane, n = spans.n_spans
    result = np.empty(n + LANES, np.int32)
    cdef int32_t* hashes = <int32_t*>address(result)
    if spans.n_bytes > INT32_MAX and any(
        [spans.ends[i] - spans.starts[i] > INT32_MAX for i in range(n)]
    ):
        raise ValueError("MurmurHash3 is not defined for a term of 2 GiB or more")
    with nogil:
        i = 0
        while i + LANES <= n:
            vistore(&hashes[i], _hash_lanes(spans.text, spans.starts + i, spans.ends + i, seed))
            i += LANES
        for lane in range(LANES):
            starts[lane] = spans.starts[i + lane] if i + lane < n else 0
            ends[lane] = spans.ends[i + lane] if i + lane < n else 0
        vistore(&hashes[i], _hash_lanes(spans.text, starts, ends, seed))
    return result[:n]


@cython.binding(True)
def murmurhash3_32(key, seed=0, positive=False):
    """MurmurHash3 (x86, 32 bits) of a string's UTF-8, of bytes, or of a 32-bit integer.

    An int32 array gives an array. The hash is signed unless `positive`.
    """
    if not isinstance(seed, (int, np.integer)):
        raise TypeError(f"seed must be a whole number, not {seed!r:.60}")
    if not 0 <= seed <= 0xFFFFFFFF:
        raise ValueError(f"seed must be from 0 to 2**32 - 1, not {seed}")
    if isinstance(key, str):
        key = PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass")
    elif isinstance(key, bytes):
        key = bytes(key)
    elif isinstance(key, (int, np.integer)):
        if not -INT32_MAX - 1 <= key <= INT32_MAX:
            raise ValueError(f"key must be from -2**31 to 2**31 - 1, not {key}; hash its bytes")
        key = int(key).to_bytes(4, "little", signed=True)
    elif isinstance(key, np.ndarray) and key.dtype == np.int32:
        hashes = _hash_integers(key.ravel(), seed).reshape(key.shape)
        return hashes.view(np.uint32) if positive else hashes
    else:
        raise TypeError(f"key must be str, bytes, an integer or an int32 array, not {key!r:.60}")
    cdef int64_t signed_hash = _hash_bytes(key, seed)
    return signed_hash & UINT32_MAX if positive else signed_hash


cdef int32_t _hash_bytes(bytes key, uint32_t seed) noexcept:
    cdef const uint8_t* text = key
    cdef uint8_t[4] tail = [0, 0, 0, 0]
    cdef int32_t hashes[LANES]
    cdef int64_t at, length = len(key)
    cdef vi state = visplat(<int32_t>seed)
    for at in range(0, length - 3, 4):
        state = _advance(state ^ _scramble(visplat(<int32_t>little_endian32(text + at))))
    memcpy(tail, text + (length & ~3), length & 3)
    state ^= _scramble(visplat(<int32_t>little_endian32(tail)))
    vistore(hashes, _finish(state ^ visplat(<int32_t>length)))
    return hashes[0]


cdef _hash_integers(keys, uint32_t seed):
    cdef int64_t i = 0, n = len(keys)
    result = np.zeros(n + LANES, np.int32)
    result[:n] = keys
    cdef int32_t[::1] hashes = result
    cdef vi state
    with nogil:
        while i < n:
            state = _advance(visplat(<int32_t>seed) ^ _scramble(viload(&hashes[i])))
            vistore(&hashes[i], _finish(state ^ visplat(4)))
            i += LANES
    return result[:n]


def choose_columns(const int32_t[::1] hashes, int32_t n_columns, bint like_spark):
    """Each hash's column and sign. The column is |h| mod n, or h mod n as in Spark."""
    cdef int64_t i, n = hashes.shape[0]
    result = np.empty(n, np.int32), np.empty(n, np.int32)
    cdef int32_t* columns = <int32_t*>address(result[0])
    cdef int32_t* signs = <int32_t*>address(result[1])
    cdef uint32_t size, divisor = n_columns
    cdef bint is_power_of_two = divisor & (divisor - 1) == 0
    with nogil:
        for i in range(n):
            signs[i] = hashes[i] >> 31 | 1
            size = <uint32_t>hashes[i] * <uint32_t>signs[i]
            columns[i] = size & (divisor - 1) if is_power_of_two else size % divisor
        if like_spark:
            for i in range(n):
                columns[i] = n_columns - columns[i] if signs[i] * columns[i] < 0 else columns[i]
    return result
