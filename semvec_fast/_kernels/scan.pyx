"""Finds sentences and tokens in UTF-8, 64 bytes at a time, and drops the unwanted tokens."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset, strchr, strstr

from semvec_fast._kernels.alphabet cimport (
    ENDS_SENTENCE, HAN, MARK, WORD, Alphabet, common_letters, common_signs, entry_at, has, width,
)
from semvec_fast._kernels.simd cimport bytes_between, count_bits, lowest_bit
from semvec_fast._kernels.spans cimport Spans, address
from semvec_fast._kernels.table cimport Table

import numpy as np


cdef enum:
    IS_STOP = 1
    OPENS_SEQUENCE = 2

cdef struct Masks:  # one bit for each of 64 bytes
    uint64_t word
    uint64_t han
    uint64_t inner  # continuation bytes
    uint64_t starts
    uint64_t ends


def split_tokens(Alphabet alphabet not None, Spans documents not None, bint drops_singles):
    """Replaces each document's one span with its tokens. `drops_singles` is `drop_short` at 2."""
    cdef Spans tokens = Spans()
    cdef Masks masks = Masks(0, 0, 0, 0, 0)
    cdef int64_t block, bit, start, was_han, n_starts = 0, n_ends = 0, document = 1
    with nogil:
        documents.pad()
        tokens.reserve_spans(documents.n_bytes // 4 + 80)
        for block in range(0, documents.n_bytes + 1, 64):
            was_han = masks.han >> 63
            _classify(alphabet, documents.text + block, &masks)
            if drops_singles:
                start = tokens.starts[n_ends] if n_starts > n_ends else 0
                if (n_starts > n_ends) & ~was_han & (
                    start + width(documents.text[start]) - block == _first_bit(masks.ends)
                ):  # it began in the block before
                    n_starts -= 1
                    masks.ends &= masks.ends - 1
                _drop_singles(&masks)
            while document < documents.n_spans and documents.starts[document] < block + 64:
                bit = documents.starts[document] - block
                tokens.n_spans = n_starts + _count_below(masks.starts, bit)
                tokens.end_document()
                document += 1
            if n_starts > documents.n_bytes // 4:
                tokens.reserve_spans(n_starts + 80)
            n_starts += _list_bits(masks.starts, block, tokens.starts + n_starts)
            n_ends += _list_bits(masks.ends, block, tokens.ends + n_ends)
        if documents.n_documents:
            tokens.n_spans = n_starts
            tokens.end_document()
        documents.take_spans(tokens)


cdef inline int _classify(Alphabet alphabet, const uint8_t* p, Masks* masks) except -1 nogil:
    """Turns the masks of the 64 bytes before p into those of the 64 bytes from p."""
    cdef uint64_t word = (
        bytes_between(p, b"a", b"z") | bytes_between(p, b"A", b"Z")
        | bytes_between(p, b"0", b"9") | bytes_between(p, b"_", b"_")
    )
    cdef uint64_t entry, leads, common, signs, han = 0, han_leads = 0, marks = 0, inner = 0
    cdef int bit
    if bytes_between(p, 0x80, 0xFF):
        leads, inner = bytes_between(p, 0xC0, 0xFF), bytes_between(p, 0x80, 0xBF)
        common = common_letters(p, leads)
        if common:
            leads ^= common
            if has(entry_at(alphabet, p + lowest_bit(common)), HAN):
                han_leads = common
            else:
                word |= common
        signs = common_signs(p, common)
        if signs:
            leads ^= signs
            marks = signs if has(entry_at(alphabet, p + lowest_bit(signs)), MARK) else 0
        while leads:
            bit = lowest_bit(leads)
            leads &= leads - 1
            entry = entry_at(alphabet, p + bit)
            word |= <uint64_t>has(entry, WORD) << bit
            marks |= <uint64_t>has(entry, MARK) << bit
            han_leads |= <uint64_t>has(entry, HAN) << bit
        word = _extend(word, masks.word, inner | marks)
        han = _extend(han_leads, masks.han, inner)
    cdef uint64_t after_word = word << 1 | masks.word >> 63, after_han = han << 1 | masks.han >> 63
    masks[0] = Masks(
        word, han, inner, word & ~after_word | han_leads, after_word & ~word | after_han & ~inner
    )
    return 0


cdef inline void _drop_singles(Masks* masks) noexcept nogil:
    """Clears the bounds of the tokens of one character, not Han, that lie within the block."""
    cdef uint64_t singles, leads = masks.starts & ~masks.han
    cdef int size
    for size in range(1, 5):
        singles = leads & masks.ends >> size
        masks.starts ^= singles
        masks.ends ^= singles << size
        leads &= masks.inner >> size


cdef inline int _first_bit(uint64_t bits) noexcept nogil:
    """63 if there is none."""
    return lowest_bit(bits | <uint64_t>1 << 63)


cdef inline uint64_t _extend(uint64_t bits, uint64_t before, uint64_t through) noexcept nogil:
    """Adds each run of `through` that follows one of `bits`: a carry ripples along the run."""
    return bits | through & ~(through + ((bits << 1 | before >> 63) & through))


cdef inline int _list_bits(uint64_t bits, int64_t base, int64_t* out) noexcept nogil:
    """Writes up to 64 positions, in whole groups so that the count costs few branches."""
    cdef int i, n = count_bits(bits)
    while bits:
        for i in range(16):
            out[i] = base + _first_bit(bits)
            bits &= bits - 1
        out += 16
    return n


def split_sentences(Alphabet alphabet not None, Spans documents not None):
    """Makes each sentence a document. Returns where the old documents start among the new."""
    cdef Spans sentences = Spans()
    cdef int64_t[::1] firsts = np.zeros(documents.n_documents + 1, np.int64)
    cdef int64_t document, block, at, start, end, cut
    cdef const uint8_t* text = documents.text
    cdef uint64_t candidates
    with nogil:
        documents.pad()
        for document in range(documents.n_documents):
            start, end = documents.starts[document], documents.ends[document]
            for block in range(documents.starts[document], end, 64):
                candidates = (
                    bytes_between(text + block, b".", b".") | bytes_between(text + block, 10, 10)
                    | bytes_between(text + block, b"!", b"!")
                    | bytes_between(text + block, b"?", b"?")
                    | bytes_between(text + block, 0xD4, 0xEF)
                )
                while candidates:
                    at = block + lowest_bit(candidates)
                    candidates &= candidates - 1
                    cut = min(_sentence_end(alphabet, text, start, at), end) if at < end else 0
                    if cut > start:
                        sentences.mark(start, cut)
                        sentences.end_document()
                        start = cut
            sentences.mark(start, end)
            sentences.end_document()
            firsts[document + 1] = sentences.n_documents
        documents.take_spans(sentences)
    return firsts.base


cdef int64_t _sentence_end(
    Alphabet alphabet, const uint8_t* text, int64_t first, int64_t at
) except -1 nogil:
    """Where the next sentence starts if the one from `first` ends at `at`, and otherwise 0."""
    cdef const uint8_t* p = text + at + 1
    if text[at] >= 0x80:
        return at + width(text[at]) if has(entry_at(alphabet, text + at), ENDS_SENTENCE) else 0
    if text[at] == 10:
        return at + 1 if p[p[0] == 13] == 10 else 0
    while p[0] > 32:  # closing brackets and quotation marks: ASCII's, », ’ and ”
        if not (
            strchr("\"')]", p[0]) or (p[0] == 0xC2 and p[1] == 0xBB)
            or (p[0] == 0xE2 and p[1] == 0x80 and p[2] | 4 == 0x9D)
        ):
            return 0
        p += width(p[0])
    return p - text if text[at] != b"." or not _is_abbreviation(text, first, at) else 0


cdef bint _is_abbreviation(const uint8_t* text, int64_t first, int64_t end) noexcept nogil:
    """Whether a title or one ASCII letter stands before `end`, and no apostrophe before that."""
    cdef char[8] word
    cdef int64_t i, start = end
    while start and end - start < 5 and <uint8_t>((text[start - 1] | 32) - 97) < 26:
        start -= 1
    if start > first and text[start - 1] > 32 and not strchr(".(\"", text[start - 1]):
        return False
    for i in range(end - start):
        word[i + 1] = text[start + i] | 32
    word[0], word[end - start + 1], word[end - start + 2] = 32, 32, 0
    return end - start == 1 or strstr(" mr mrs ms dr prof st vs ", word) != NULL


def drop_short(Alphabet alphabet not None, Spans tokens not None, int64_t min_length):
    """Drops tokens of fewer characters, except Han ideographs."""
    memory = np.zeros(tokens.n_spans + 64, np.uint8)
    cdef uint8_t* wanted = <uint8_t*>address(memory)
    cdef const uint8_t* text = tokens.text
    cdef const int64_t* starts = tokens.starts
    cdef const int64_t* ends = tokens.ends
    cdef int64_t i, at, _, n = tokens.n_spans
    cdef bint is_ascii
    with nogil:
        is_ascii = _is_ascii(tokens)
        for i in range(n):
            wanted[i] = ends[i] - starts[i] >= min_length
        for i in range(0 if is_ascii else n):
            at = starts[i] + width(text[starts[i]])
            if text[starts[i]] >= 0xE3 and at == ends[i]:
                wanted[i] = has(entry_at(alphabet, text + starts[i]), HAN)
                continue
            for _ in range(2, min_length):
                if at >= ends[i]:
                    break
                at += width(text[at])
            wanted[i] = at < ends[i]
        _keep(tokens, wanted)


cdef bint _is_ascii(Spans spans) noexcept nogil:
    cdef int64_t block
    spans.pad()
    for block in range(0, spans.n_bytes, 64):
        if bytes_between(spans.text + block, 0x80, 0xFF):
            return False
    return True


cdef void _keep(Spans tokens, const uint8_t* wanted) noexcept nogil:
    """`wanted` has a 1 for each token that stays, and 64 zeros after the last."""
    cdef int64_t* starts = tokens.starts
    cdef int64_t* ends = tokens.ends
    cdef int64_t block, i, document = 1, n_kept = 0
    cdef uint64_t bits
    for block in range(0, tokens.n_spans + 1, 64):
        bits = bytes_between(wanted + block, 1, 1)
        while document <= tokens.n_documents and tokens.offsets[document] < block + 64:
            tokens.offsets[document] = n_kept + _count_below(bits, tokens.offsets[document] - block)
            document += 1
        while bits:
            i = block + lowest_bit(bits)
            starts[n_kept], ends[n_kept] = starts[i], ends[i]
            bits &= bits - 1
            n_kept += 1
    tokens.n_spans = n_kept


cdef inline int _count_below(uint64_t bits, int64_t bit) noexcept nogil:
    return count_bits(bits & (<uint64_t>1 << bit) - 1)


cdef class StopList:
    """Sequences of tokens to drop, most of them one token long."""

    cdef Table parts
    # Sequence s, of several tokens, is ids[bounds[s]:bounds[s + 1]]. Those that start with part p
    # are firsts[p] to firsts[p + 1].
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] bounds, firsts
    cdef const uint8_t[::1] roles  # of any other word, then of each part

    def __init__(self, Table parts not None, sequences):
        """Each sequence is a list of ids in `parts`."""
        longer = sorted([ids for ids in sequences if len(ids) > 1])
        self.parts = parts
        self.ids = np.array([i for ids in longer for i in ids], np.int32)
        self.bounds = np.cumsum([0, *map(len, longer)], dtype=np.int64)
        openers = np.array([ids[0] for ids in longer], np.int64)
        self.firsts = openers.searchsorted(np.arange(parts.n_words + 1)).astype(np.int64)
        roles = np.zeros(parts.n_words + 2, np.uint8)
        roles[openers + 1] = OPENS_SEQUENCE
        roles[[ids[0] + 1 for ids in sequences if len(ids) == 1]] |= IS_STOP
        self.roles = roles

    def drop(self, Spans tokens not None):
        memory = np.empty(tokens.n_spans, np.int32), np.zeros(tokens.n_spans + 64, np.uint8)
        cdef int32_t* found = <int32_t*>address(memory[0])
        cdef uint8_t* wanted = <uint8_t*>address(memory[1])
        cdef const uint8_t* roles = &self.roles[1]
        cdef int64_t i, length, document = 0
        with nogil:
            self.parts.lookup(tokens.text, tokens.starts, tokens.ends, tokens.n_spans, found, NULL)
            for i in range(tokens.n_spans):
                wanted[i] = not roles[found[i]] & IS_STOP
            for i in range(tokens.n_spans if self.ids.shape[0] else 0):
                if roles[found[i]] & OPENS_SEQUENCE:
                    while tokens.offsets[document] <= i:
                        document += 1
                    length = self._longest_match(&found[i], tokens.offsets[document] - i)
                    memset(&wanted[i], 0, length)
            _keep(tokens, wanted)

    cdef int64_t _longest_match(self, const int32_t* found, int64_t n) noexcept nogil:
        cdef int64_t sequence, length, i, longest = 0
        for sequence in range(self.firsts[found[0]], self.firsts[found[0] + 1]):
            length = self.bounds[sequence + 1] - self.bounds[sequence]
            i = 1
            while i < min(length, n) and found[i] == self.ids[self.bounds[sequence] + i]:
                i += 1
            if i == length:
                longest = max(longest, length)
        return longest
