"""Numbers byte strings in order of first appearance, by open addressing with linear probing.

Words go through in groups. All their slots are prefetched, then compared without a branch, and
only the words that are not in their first slot are probed for one by one.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from semvec_fast._kernels.simd cimport lowest_bit, prefetch
from semvec_fast._kernels.spans cimport PADDING, Spans, address

import mmap
from contextlib import suppress

from numpy import empty, int32, int64, uint8, uint64, zeros

cdef enum:
    GROUP = 64  # a bit of a mask for each
    INLINE = 11  # the most bytes that a slot holds
    LONG = 0x7F000000  # the tail of a longer word

cdef struct Group:
    const uint8_t* text
    const int64_t* starts
    const int64_t* ends
    int64_t size
    uint64_t long_words
    Slot keys[GROUP]
    Slot* homes[GROUP]

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL

# The 16 bytes from KEEP[16 - n] on are a mask of the first n.
cdef uint8_t[32] KEEP
memset(KEEP, 0xFF, 16)


cdef class Table:
    """Many threads may find words while none adds any. For finding meanwhile, see `snapshot`."""

    def __cinit__(self, int64_t expected_words=0):
        self._offsets_array = zeros(1, int64)
        self.offsets = <int64_t*>address(self._offsets_array)
        _grow_text(self, 8 * expected_words)
        _rebuild(self, expected_words)

    cdef int intern(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids,
    ) except -1 nogil:
        cdef Group group
        cdef Slot* slot
        cdef int64_t i, first = 0
        cdef uint64_t left
        while first < n:
            if self.n_words + GROUP > _capacity(self._bits):
                with gil:
                    _rebuild(self, max(self.n_words + GROUP, min(4 * self.n_words, 40000)))
            _locate(self, text, starts + first, ends + first, n - first, &group)
            left = _try_homes(self, &group, ids + first)
            while left:
                i, left = lowest_bit(left), left & left - 1
                slot = _probe(self, &group, i)
                if slot == NULL:
                    _store(self, text + group.starts[i], group.ends[i] - group.starts[i])
                    slot = _place(self, &group, i, self.n_words - 1)
                ids[first + i] = slot.number - 1
            first += GROUP
        return 0

    cdef int64_t lookup(
        self, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
        int32_t* ids, int64_t* missing,
    ) noexcept nogil:
        cdef Group groups[2]  # one's slots arrive while the other's are compared
        cdef Group* group
        cdef Slot* slot
        cdef int64_t i, first = 0, n_missing = 0
        cdef uint64_t left
        _locate(self, text, starts, ends, n, groups)
        while first < n:
            i, group = min(first + GROUP, n), &groups[first // GROUP & 1]
            _locate(self, text, starts + i, ends + i, n - i, &groups[~(first // GROUP) & 1])
            left = _try_homes(self, group, ids + first)
            while left:
                i, left = lowest_bit(left), left & left - 1
                slot = _probe(self, group, i)
                ids[first + i] = <int32_t>slot.number - 1 if slot else -1
                if missing:
                    missing[n_missing] = first + i
                n_missing += slot == NULL
            first += GROUP
        return n_missing

    def add(self, Spans spans not None):
        """The id of each span; new words get the next ids."""
        result = empty(spans.n_spans, int32)
        cdef int32_t* ids = <int32_t*>address(result)
        with nogil:
            self.intern(spans.text, spans.starts, spans.ends, spans.n_spans, ids)
        return result

    def add_table(self, Table other not None):
        """Like `add`, for each word of another table."""
        result = empty(other.n_words, int32)
        cdef int32_t* ids = <int32_t*>address(result)
        with nogil:
            self.intern(other.text, other.offsets, other.offsets + 1, other.n_words, ids)
        return result

    def find(self, Spans spans not None):
        """The id of each span, or -1."""
        result = empty(spans.n_spans, int32)
        cdef int32_t* ids = <int32_t*>address(result)
        with nogil:
            self.lookup(spans.text, spans.starts, spans.ends, spans.n_spans, ids, NULL)
        return result

    def find_or_collect(self, Spans spans not None, Table others not None):
        """Like `find`, but adds each unknown span to `others`.

        Returns the ids, the positions of the unknown spans, and their ids in `others`.
        """
        cdef int64_t i, n = spans.n_spans
        result = empty(n, int32), empty(n, int64), empty(n, int32)
        cdef int32_t* ids = <int32_t*>address(result[0])
        cdef int64_t* missing = <int64_t*>address(result[1])
        cdef int32_t* other_ids = <int32_t*>address(result[2])
        cdef Spans unknown = Spans()
        with nogil:
            n = self.lookup(spans.text, spans.starts, spans.ends, n, ids, missing)
            unknown.reserve_spans(n)
            for i in range(n):
                unknown.starts[i] = spans.starts[missing[i]]
                unknown.ends[i] = spans.ends[missing[i]]
            others.intern(spans.text, unknown.starts, unknown.ends, n, other_ids)
        return result[0], result[1][:n].copy(), result[2][:n].copy()

    def snapshot(self):
        """The words so far, which threads may find while this table grows. Add none to it.

        It shares the memory, in which nothing about those words changes: later words take empty
        slots, which it still takes for empty, and a full array is replaced, never moved.
        """
        cdef Table copy = Table()
        copy._text_array, copy.text = self._text_array, self.text
        copy._offsets_array, copy.offsets = self._offsets_array, self.offsets
        copy._slots_array, copy._slots = self._slots_array, self._slots
        copy.n_words, copy._bits = self.n_words, self._bits
        return copy

    def digests(self, Spans spans not None):
        """A 64-bit hash of each span, for use within this process."""
        result = empty(spans.n_spans, uint64)
        cdef uint64_t* digests = <uint64_t*>address(result)
        cdef Group group
        cdef int64_t i
        with nogil:
            for i in range(spans.n_spans):
                _locate(self, spans.text, spans.starts + i, spans.ends + i, 1, &group)
                digests[i] = _mix(_mix(group.keys[0].head, group.keys[0].tail), 0)
        return result

    def packed(self):
        """Views of the words' text, end to end, and of their offsets in it."""
        return self._text_array[:self.offsets[self.n_words]], self._offsets_array[:self.n_words + 1]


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
    """Overlapping loads cover up to 32 bytes, so that no branch depends on a usual length."""
    cdef uint64_t state = _mix(_load(p) + length, _load(p + length - 8))
    cdef int64_t at
    for at in range(8, 24, 8):
        state = _mix(state, _load(p + min(at, length - 8)))
    for at in range(24, length - 8, 8):
        state = _mix(state, _load(p + at))
    return state


cdef inline bint _is_word(Table table, int64_t id, const Group* group, int64_t i) noexcept nogil:
    """Whether the group's long word i is the table's word `id`."""
    cdef int64_t at, length = group.ends[i] - group.starts[i]
    if table.offsets[id + 1] - table.offsets[id] != length:
        return False
    cdef const uint8_t* a = table.text + table.offsets[id]
    cdef const uint8_t* b = group.text + group.starts[i]
    cdef uint64_t difference = _load(a + length - 8) ^ _load(b + length - 8)
    for at in range(0, 24, 8):
        difference |= _load(a + min(at, length - 8)) ^ _load(b + min(at, length - 8))
    for at in range(24, length - 8, 8):
        difference |= _load(a + at) ^ _load(b + at)
    return difference == 0


cdef inline void _locate(
    Table table, const uint8_t* text, const int64_t* starts, const int64_t* ends, int64_t n,
    Group* group,
) noexcept nogil:
    """The keys and first slots of up to GROUP words. Long words wait for a second loop."""
    cdef Slot* slots = table._slots
    cdef int shift = 64 - table._bits
    cdef int64_t i, length
    cdef uint64_t head, long_words = 0
    cdef uint32_t tail
    n = min(n, <int64_t>GROUP)
    for i in range(n):
        length = min(ends[i] - starts[i], <int64_t>INLINE + 1)
        long_words |= <uint64_t>(length > INLINE) << i
        head = _load_part(text + starts[i], length, 0)
        tail = <uint32_t>(_load_part(text + starts[i], length, 8) | (length + 1) << 24)
        group.keys[i].head, group.keys[i].tail = head, tail
        group.homes[i] = slots + (_mix(head, tail) * MIX >> shift)
        prefetch(group.homes[i])
    group.text, group.starts, group.ends = text, starts, ends
    group.size, group.long_words = n, long_words
    while long_words:
        i, long_words = lowest_bit(long_words), long_words & long_words - 1
        head = _hash_long(text + starts[i], ends[i] - starts[i])
        group.keys[i].head, group.keys[i].tail = head, LONG
        group.homes[i] = slots + (_mix(head, 0) * MIX >> shift)
        prefetch(group.homes[i])


cdef inline uint64_t _try_homes(Table table, const Group* group, int32_t* ids) noexcept nogil:
    """Gives the ids of the words that are in their first slots, and returns a mask of the rest."""
    cdef uint32_t id, n_words = <uint32_t>table.n_words
    cdef uint64_t differs, missed = 0, left = group.long_words
    cdef int64_t i
    while left:
        i, left = lowest_bit(left), left & left - 1
        prefetch(table.offsets + group.homes[i].number)
    for i in range(group.size):
        id = group.homes[i].number - 1
        differs = _difference(group.homes[i], &group.keys[i]) | (id >= n_words)
        missed |= <uint64_t>(differs != 0) << i
        ids[i] = id
    left = group.long_words & ~missed
    while left:
        i, left = lowest_bit(left), left & left - 1
        prefetch(table.text + table.offsets[ids[i]])
    left = group.long_words & ~missed
    while left:
        i, left = lowest_bit(left), left & left - 1
        missed |= <uint64_t>(not _is_word(table, ids[i], group, i)) << i
    return missed


cdef inline uint64_t _difference(const Slot* a, const Slot* b) noexcept nogil:
    return (a.head ^ b.head) | (a.tail ^ b.tail)


cdef inline Slot* _probe(Table table, const Group* group, int64_t i) noexcept nogil:
    """The slot of the group's word i, or NULL."""
    cdef Slot* slot = group.homes[i]
    while <uint32_t>(slot.number - 1) < table.n_words:
        if not _difference(slot, &group.keys[i]) and (
            slot.tail != LONG or _is_word(table, slot.number - 1, group, i)
        ):
            return slot
        slot = _next(table, slot)
    return NULL


cdef inline Slot* _place(Table table, const Group* group, int64_t i, int64_t id) noexcept nogil:
    cdef Slot* slot = group.homes[i]
    while slot.number:
        slot = _next(table, slot)
    slot[0] = Slot(group.keys[i].head, group.keys[i].tail, <uint32_t>id + 1)
    return slot


cdef inline Slot* _next(Table table, Slot* slot) noexcept nogil:
    return table._slots + ((slot - table._slots + 1) & ((<int64_t>1 << table._bits) - 1))


cdef inline int _store(Table table, const uint8_t* word, int64_t length) except -1 nogil:
    cdef int64_t used = table.offsets[table.n_words]
    if used + length > table._text_room:
        with gil:
            _grow_text(table, 2 * used + length)
    if length <= 32:
        memcpy(table.text + used, word, 32)
    else:
        memcpy(table.text + used, word, length)
    table.n_words += 1
    table.offsets[table.n_words] = used + length
    return 0


cdef inline int64_t _capacity(int bits) noexcept nogil:
    return <int64_t>5 << bits >> 3


cdef object _enlarged(const void* items, int64_t n_bytes, int64_t size, dtype):
    """A new array of `size` items that starts with the given bytes."""
    array = empty(size, dtype)
    cdef void* target = address(array)
    if n_bytes:
        with nogil:
            memcpy(target, items, n_bytes)
    return array


cdef object _zeroed(int64_t n_bytes):
    """Large tables bypass malloc, which would keep their memory and misalign their huge pages."""
    if n_bytes < 1 << 21:
        return zeros(n_bytes, uint8)
    try:
        memory = mmap.mmap(-1, n_bytes, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError(f"no memory for a table of words of {n_bytes:,} bytes") from None
    with suppress(AttributeError, OSError):  # not every system has them
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


cdef int _grow_text(Table table, int64_t room) except -1:
    room = max(room, 1024)
    table._text_array = _enlarged(table.text, table.offsets[table.n_words], room + PADDING, uint8)
    table.text, table._text_room = <uint8_t*>address(table._text_array), room
    return 0


cdef int _rebuild(Table table, int64_t n_words) except -1:
    """Makes room for `n_words`. Early words, the frequent ones, are placed first."""
    if n_words > INT32_MAX:
        raise MemoryError(f"there are more than {INT32_MAX:,} distinct words")
    cdef int bits = 7
    while _capacity(bits) < n_words:
        bits += 1
    offsets = _enlarged(table.offsets, 8 * (table.n_words + 1), _capacity(bits) + 1, int64)
    table._offsets_array, table.offsets = offsets, <int64_t*>address(offsets)
    table._slots_array = _zeroed(sizeof(Slot) << bits)
    table._slots, table._bits = <Slot*>address(table._slots_array), bits
    cdef Group group
    cdef int64_t i, first = 0
    with nogil:
        while first < table.n_words:
            _locate(
                table, table.text, table.offsets + first, table.offsets + first + 1,
                table.n_words - first, &group,
            )
            for i in range(group.size):
                _place(table, &group, i, first + i)
            first += GROUP
    return 0
