"""One pass over each of WordNet's data and index files. Their licence lines start with a space."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy


cdef struct Reader:
    const uint8_t* at
    const uint8_t* line_end
    const uint8_t* end
    uint8_t* out  # text is copied here, and never gets ahead of `at`
    int64_t line
    bint failed


cdef inline bint next_line(Reader* reader) noexcept nogil:
    """Moves to the next line that holds a record."""
    while not reader.failed and reader.line_end < reader.end:
        reader.at = reader.line_end + (reader.line > 0)
        reader.line_end = find(reader.at, reader.end, b"\n")
        reader.line += 1
        if reader.at < reader.line_end and reader.at[0] > b" ":
            return True
    return False


cdef inline const uint8_t* find(const uint8_t* at, const uint8_t* end, char wanted) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(at, wanted, end - at)
    return end if found == NULL else found


cdef inline const uint8_t* field(Reader* reader) noexcept nogil:
    """Passes a field and its space, and returns its start. On failure nothing there may be read."""
    cdef const uint8_t* start = reader.at
    while reader.at < reader.line_end and reader.at[0] != b" ":
        reader.at += 1
    if reader.at == start or reader.at == reader.line_end:
        reader.failed = True
    else:
        reader.at += 1
    return start


cdef inline int64_t number(Reader* reader, int base) noexcept nogil:
    cdef int64_t value = 0
    cdef int digit
    cdef const uint8_t* start = reader.at
    while reader.at < reader.line_end and reader.at[0] > b" " and reader.at < start + 12:
        digit = reader.at[0] - (48 if reader.at[0] <= b"9" else 87)
        reader.failed |= not 0 <= digit < base
        value = value * base + digit
        reader.at += 1
    reader.failed |= reader.at == start or (reader.at < reader.line_end and reader.at[0] > b" ")
    reader.at += reader.at < reader.line_end
    return 0 if reader.failed else value


cdef inline int two_letters(Reader* reader) noexcept nogil:
    cdef const uint8_t* start = field(reader)
    return 0 if reader.failed else start[0] * 256 + start[1]


cdef inline void put_line(Reader* reader, const uint8_t* start, const uint8_t* end) noexcept nogil:
    memcpy(reader.out, start, end - start)
    reader.out[end - start] = b"\n"
    reader.out += end - start + 1


cdef inline void put_name(Reader* reader, uint8_t separator) noexcept nogil:
    """With spaces for underscores, and without an adjective's mark, such as (p)."""
    cdef const uint8_t* at = field(reader)
    if not reader.failed:
        while at[0] != b" " and at[0] != b"(":
            reader.out[0] = b" " if at[0] == b"_" else at[0]
            reader.out += 1
            at += 1
        reader.out[0] = separator
        reader.out += 1


cdef int64_t put_gloss(Reader* reader) noexcept nogil:
    """Writes the definition, then each quoted example, and returns the number of lines."""
    cdef const uint8_t* end = reader.line_end
    cdef const uint8_t* quote = find(reader.at, end, b'"')
    cdef const uint8_t* stop = quote
    cdef int64_t n_lines = 1
    while stop > reader.at and ((stop - 1)[0] <= b" " or (stop - 1)[0] in b";:,"):
        stop -= 1
    put_line(reader, reader.at, stop)
    while quote + 1 < end:
        stop = find(quote + 1, end, b'"')
        reader.at = quote + 1
        quote = end if stop == end else find(stop + 1, end, b'"')
        while stop > reader.at and (stop - 1)[0] <= b" ":
            stop -= 1
        if stop > reader.at:
            put_line(reader, reader.at, stop)
            n_lines += 1
    return n_lines


cdef Reader start_reading(bytes content, uint8_t[::1] text):
    cdef const uint8_t* start = content
    return Reader(start, start, start + len(content), &text[0], 0, False)


cdef bytes finish_reading(Reader* reader, uint8_t[::1] text):
    if reader.failed:
        raise ValueError(f"line {reader.line} is not a whole record")
    return (<char*>&text[0])[: reader.out - &text[0]]


def parse_data(bytes content, int pos):
    """offset category kind n (name id)* n (symbol offset pos names)* [n (+ frame name)*] | gloss

    Returns the text, a row for each line, the names' ids and a row for each link.
    """
    cdef Py_ssize_t size = len(content) + 16, n_lines = 0, n_names = 0, n_links = 0, i, _
    cdef uint8_t[::1] text = np.empty(size, np.uint8)
    # Each field takes two bytes or more. Pages that are not written to cost nothing.
    cdef int64_t[:, ::1] lines = np.empty((size // 8, 7), np.int64)
    cdef int64_t[::1] name_ids = np.empty(size // 2, np.int64)
    cdef int64_t[:, ::1] links = np.empty((size // 4, 3), np.int64)
    cdef Reader reader = start_reading(content, text)
    cdef int64_t* line
    cdef int letter
    with nogil:
        while next_line(&reader):
            line = &lines[n_lines, 0]
            n_lines += 1
            line[0] = number(&reader, 10) * 256 + pos
            line[2] = number(&reader, 10)
            line[1] = two_letters(&reader) >> 8
            line[4] = number(&reader, 16)
            reader.failed |= line[4] == 0 or line[1] != pos and (line[1] != b"s" or pos != b"a")
            for i in range(line[4]):
                if reader.failed:
                    break
                put_name(&reader, b"\t" if i + 1 < line[4] else b"\n")
                name_ids[n_names] = number(&reader, 16)
                n_names += 1
            line[6] = number(&reader, 10)
            for _ in range(line[6]):
                if reader.failed:
                    break
                links[n_links, 0] = two_letters(&reader)
                links[n_links, 1] = number(&reader, 10) * 256
                letter = two_letters(&reader) >> 8
                links[n_links, 1] += b"a" if letter == b"s" else letter
                links[n_links, 2] = number(&reader, 16)
                n_links += 1
            line[3] = 0
            while not reader.failed and (letter := two_letters(&reader) >> 8) != b"|":
                if letter == b"+":
                    line[3] |= <int64_t>1 << min(number(&reader, 10), 62)
            if not reader.failed:
                line[5] = 1 + put_gloss(&reader)
    return (
        finish_reading(&reader, text),
        np.asarray(lines[:n_lines]),
        np.asarray(name_ids[:n_names]),
        np.asarray(links[:n_links]),
    )


def parse_index(bytes content, int pos):
    """lemma pos n_senses n (symbol)* n_senses n_tagged (offset)*

    Returns the lemmas as lines of text, their numbers of senses and all the addresses.
    """
    cdef Py_ssize_t size = len(content) + 16, n_lines = 0, n_addresses = 0, _
    cdef uint8_t[::1] text = np.empty(size, np.uint8)
    cdef int64_t[::1] n_senses = np.empty(size // 8, np.int64)
    cdef int64_t[::1] addresses = np.empty(size // 2, np.int64)
    cdef Reader reader = start_reading(content, text)
    cdef const uint8_t* lemma
    with nogil:
        while next_line(&reader):
            lemma = field(&reader)
            put_line(&reader, lemma, reader.at - 1)
            field(&reader)
            n_senses[n_lines] = number(&reader, 10)
            reader.failed |= n_senses[n_lines] == 0
            for _ in range(number(&reader, 10) + 2):
                if reader.failed:
                    break
                field(&reader)
            for _ in range(n_senses[n_lines]):
                if reader.failed:
                    break
                addresses[n_addresses] = number(&reader, 10) * 256 + pos
                n_addresses += 1
            n_lines += 1
    return (
        finish_reading(&reader, text),
        np.asarray(n_senses[:n_lines]),
        np.asarray(addresses[:n_addresses]),
    )
