"""Numbers byte strings in order of first appearance, by open addressing with linear probing.

Words go through in groups: all their slots are prefetched before the first is compared.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport lowest_bit, prefetch
from semvec_fast._kernels.spans cimport PADDING, Spans, grow

import numpy as np

cdef enum:
    GROUP = 64  # a bit of a mask for each
    INLINE = 11  # the most bytes that a slot holds
    LONG = 0x7F000000  # the tail of a longer word

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL

# The 16 bytes from KEEP[16 - n] on are a mask of the first n.
cdef uint8_t[32] KEEP
memset(KEEP, 0xFF, 16)


cdef class Table:
    def __cinit__(self, int64_t expected_words=0):
        grow(&self.text, &self._text_room, PADDING, 1)
        grow(&self.offsets, &self._offsets_room, 1, sizeof(int64_t))
        self.offsets[0] = 0
        _rebuild(self, expected_words)

    def __dealloc__(self):
        free(self.text)
        free(self.offsets)

    cdef int intern(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids,
    ) except -1 nogil:
        cdef Slot[GROUP] keys
        cdef Slot* homes[GROUP]
        cdef Slot* slot
        cdef int64_t i, group, first, size
        for group in range((n + GROUP - 1) // GROUP):
            first = group * GROUP
            size = min(<int64_t>GROUP, n - first)
            if self.n_words + size > _capacity(self._bits):
                with gil:
                    _rebuild(self, self.n_words + size)
            _locate(self, text, starts + first, ends + first, size, keys, homes)
            for i in range(size):
                slot = _probe(self, homes[i], keys[i], text, starts + first + i, ends + first + i)
                if slot.tail == 0:
                    keys[i].id = _store(self, text, starts[first + i], ends[first + i])
                    slot[0] = keys[i]
                ids[first + i] = slot.id
        return 0

    cdef void lookup(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids,
    ) noexcept nogil:
        cdef Slot[GROUP] keys
        cdef Slot* homes[GROUP]
        cdef Slot* slot
        cdef int64_t i, group, first, size
        for group in range((n + GROUP - 1) // GROUP):
            first = group * GROUP
            size = min(<int64_t>GROUP, n - first)
            _locate(self, text, starts + first, ends + first, size, keys, homes)
            for i in range(size):
                slot = _probe(self, homes[i], keys[i], text, starts + first + i, ends + first + i)
                ids[first + i] = slot.id - (slot.tail == 0)

    def add(self, Spans spans not None):
        """The id of each span; new words get the next ids."""
        cdef int32_t[::1] ids = np.empty(spans.n_spans + 1, np.int32)
        with nogil:
            self.intern(spans.text, spans.starts, spans.ends, spans.n_spans, &ids[0])
        return ids.base[:spans.n_spans]

    def find(self, Spans spans not None):
        """The id of each span, or -1."""
        cdef int32_t[::1] ids = np.empty(spans.n_spans + 1, np.int32)
        with nogil:
            self.lookup(spans.text, spans.starts, spans.ends, spans.n_spans, &ids[0])
        return ids.base[:spans.n_spans]

    def find_or_collect(self, Spans spans not None, Table others not None):
        """Like `find`, but adds each unknown span to `others`.

        Returns the ids, the positions of the unknown spans, and their ids in `others`.
        """
        cdef int32_t[::1] ids = np.empty(spans.n_spans + 1, np.int32)
        cdef int32_t[::1] other_ids = np.empty(spans.n_spans + 1, np.int32)
        cdef int64_t[::1] positions = np.empty(spans.n_spans + 1, np.int64)
        cdef Spans unknown = Spans()
        cdef int64_t i
        with nogil:
            self.lookup(spans.text, spans.starts, spans.ends, spans.n_spans, &ids[0])
            for i in range(spans.n_spans):
                if ids[i] < 0:
                    positions[unknown.n_spans] = i
                    unknown.mark(spans.starts[i], spans.ends[i])
            others.intern(spans.text, unknown.starts, unknown.ends, unknown.n_spans, &other_ids[0])
        i = unknown.n_spans
        return ids.base[:spans.n_spans], positions.base[:i].copy(), other_ids.base[:i].copy()

    def digests(self, Spans spans not None):
        """A 64-bit hash of each span, for use within this process."""
        cdef uint64_t[::1] digests = np.empty(spans.n_spans + 1, np.uint64)
        cdef Slot key
        cdef Slot* home
        cdef int64_t i
        with nogil:
            for i in range(spans.n_spans):
                _locate(self, spans.text, spans.starts + i, spans.ends + i, 1, &key, &home)
                digests[i] = _mix(_mix(key.head, key.tail), 0)
        return digests.base[:spans.n_spans]

    def words(self, int64_t first=0):
        """A copy of the words from id `first` on, as spans."""
        cdef Spans spans = Spans()
        cdef int64_t i
        for i in range(first, self.n_words):
            spans.append(self.text + self.offsets[i], self.offsets[i + 1] - self.offsets[i])
        return spans


cdef inline uint64_t _load(const uint8_t* p) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, p, 8)
    return value


cdef inline uint64_t _load_part(const uint8_t* p, int64_t length, int64_t at) noexcept nogil:
    """Bytes `at` to `at` + 8 of a word of at most 16 bytes, filled up with zeros."""
    return _load(p + at) & _load(&KEEP[16 - length + at])


cdef inline uint64_t _mix(uint64_t state, uint64_t value) noexcept nogil:
    state *= MIX
    return state ^ state >> 32 ^ value


cdef inline uint64_t _hash_long(const uint8_t* p, int64_t length) noexcept nogil:
    cdef uint64_t state = _mix(_load(p) + length, _load(p + length - 8))
    cdef int64_t at
    state = _mix(state, _load(p + min(<int64_t>8, length - 8)))
    for at in range(16, length - 8, 8):
        state = _mix(state, _load(p + at))
    return state


cdef inline bint _same_long(const uint8_t* a, const uint8_t* b, int64_t length) noexcept nogil:
    cdef int64_t at = min(<int64_t>8, length - 8)
    cdef uint64_t difference = (_load(a) ^ _load(b)) | (_load(a + at) ^ _load(b + at))
    for at in range(16, length - 8, 8):
        difference |= _load(a + at) ^ _load(b + at)
    return difference | (_load(a + length - 8) ^ _load(b + length - 8)) == 0


cdef inline void _locate(
    Table table, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
    Slot* keys, Slot** homes,
) noexcept nogil:
    """Each word's key and first slot. Long words wait for a second loop, to spare a branch."""
    cdef Slot* slots = table._slots
    cdef int shift = 64 - table._bits
    cdef int64_t i, length
    cdef uint64_t head, left, long_words = 0
    cdef uint32_t tail
    for i in range(n):
        length = min(ends[i] - starts[i], <int64_t>INLINE + 1)
        long_words |= <uint64_t>(length > INLINE) << i
        head = _load_part(text + starts[i], length, 0)
        tail = <uint32_t>(_load_part(text + starts[i], length, 8) | (length + 1) << 24)
        keys[i].head, keys[i].tail = head, tail
        homes[i] = slots + (_mix(head, tail) * MIX >> shift)
        prefetch(homes[i])
    left = long_words
    while left:
        i, left = lowest_bit(left), left & left - 1
        head = _hash_long(text + starts[i], ends[i] - starts[i])
        keys[i].head, keys[i].tail = head, LONG
        homes[i] = slots + (_mix(head, 0) * MIX >> shift)
        prefetch(homes[i])
    while long_words:  # their misses overlap here, and would come one by one in `_probe`
        i, long_words = lowest_bit(long_words), long_words & long_words - 1
        prefetch(table.text + table.offsets[homes[i].id])


cdef inline Slot* _probe(
    Table table, Slot* slot, Slot key, const uint8_t* text, const int64_t* start,
    const int64_t* end,
) noexcept nogil:
    """The word's slot, or the empty one where it belongs."""
    cdef const int64_t* stored
    while True:
        if (slot.head ^ key.head) | (slot.tail ^ key.tail) == 0:
            if key.tail != LONG:
                return slot
            stored = table.offsets + slot.id
            if stored[1] - stored[0] == end[0] - start[0] and _same_long(
                table.text + stored[0], text + start[0], end[0] - start[0]
            ):
                return slot
        elif slot.tail == 0:
            return slot
        slot = _next(table, slot)


cdef inline Slot* _next(Table table, Slot* slot) noexcept nogil:
    return table._slots + ((slot - table._slots + 1) & ((<int64_t>1 << table._bits) - 1))


cdef int32_t _store(Table table, const uint8_t* text, int64_t start, int64_t end) except -1 nogil:
    cdef int64_t used = table.offsets[table.n_words]
    grow(&table.text, &table._text_room, used + end - start + PADDING, 1)
    grow(&table.offsets, &table._offsets_room, table.n_words + 2, sizeof(int64_t))
    memcpy(table.text + used, text + start, end - start)
    table.n_words += 1
    table.offsets[table.n_words] = used + end - start
    return <int32_t>(table.n_words - 1)


cdef inline int64_t _capacity(int bits) noexcept nogil:
    return <int64_t>5 << bits >> 3


cdef int _rebuild(Table table, int64_t n_words) except -1:
    """Makes room for `n_words`. Early words, the frequent ones, are placed first."""
    if n_words > INT32_MAX:
        raise MemoryError(f"there are more than {INT32_MAX:,} distinct words")
    cdef int bits = 6
    while _capacity(bits) < n_words:
        bits += 1
    cdef uint64_t[::1] memory = np.zeros(<int64_t>2 << bits, np.uint64)  # NumPy asks for huge pages
    table._memory, table._slots, table._bits = memory.base, <Slot*>&memory[0], bits
    cdef Slot[GROUP] keys
    cdef Slot* homes[GROUP]
    cdef int64_t i, group, first, size
    with nogil:
        for group in range((table.n_words + GROUP - 1) // GROUP):
            first = group * GROUP
            size = min(<int64_t>GROUP, table.n_words - first)
            _locate(
                table, table.text, table.offsets + first, table.offsets + first + 1, size, keys,
                homes,
            )
            for i in range(size):
                while homes[i].tail:
                    homes[i] = _next(table, homes[i])
                keys[i].id = <int32_t>(first + i)
                homes[i][0] = keys[i]
    return 0
