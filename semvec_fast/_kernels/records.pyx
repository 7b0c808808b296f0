"""Turns a batch's Python tokens and targets into arrays. It holds the GIL throughout."""

import numpy as np

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from libc.math cimport exp
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from semvec_fast._kernels.memo cimport KEY_BYTES, Entry, Memo, holds, new_memo, pack, place_of
from semvec_fast._kernels.simd cimport prefetch


cdef enum:
    AHEAD = 8  # objects between a prefetch and the load
    POS_BYTES = 6

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)


def untracked_list():
    """For values that refer to nothing. The cycle collector would visit each, several times."""
    values = []
    PyObject_GC_UnTrack(<void*>values)
    return values


cdef class Arrays:
    def __cinit__(self):
        self.memory = []


cdef view(Arrays owner, void* start, dtype, Py_ssize_t length):
    for array in owner.memory:
        if PyByteArray_AS_STRING(array) == <char*>start:
            return np.frombuffer(array, dtype, length)


def add_sentence(targets, list tokens, fields, document, check_index):
    """`Targets.add`. `check_index` takes any index but a plain one in range."""
    cdef list positions = targets.positions, all_fields = targets.fields
    cdef list all_tokens = targets.tokens
    cdef Py_ssize_t start = len(all_tokens), n_tokens = len(tokens), i
    for i, token in enumerate(tokens):
        step(tokens, i)
        if not isinstance(token, str):
            raise TypeError(f"tokens must hold only strings, but item {i} is {token!r:.80}")
    all_tokens.extend(tokens)
    for target in fields:
        index = target["index"]
        if type(index) is not int or not 0 <= index < n_tokens:
            index = check_index(index, n_tokens)
        positions.append(start + <Py_ssize_t>index)
        all_fields.append(target)
    (<list?>targets.sentence_offsets).append(len(all_tokens))
    (<list?>targets.documents).append(document)


cdef inline int step(list values, Py_ssize_t i) except -1:
    """Prefetches a later value, and now and then answers Ctrl-C."""
    cdef const char* value = <const char*>PyList_GET_ITEM(values, min(i + AHEAD, len(values) - 1))
    prefetch(value)
    prefetch(value + 56)
    return PyErr_CheckSignals() if i & 0xFFFF == 0xFFFF else 0


cdef inline field(target, str name):
    return (<dict>target).get(name) if type(target) is dict else target.get(name)


cdef inline Py_ssize_t best_rank(const double* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, best = 0
    for i in range(1, n):
        best = i if values[i] > values[best] else best
    return best


cdef int64_t group_of_word(Groups groups, dict numbers, token, lemma, pos) except -1:
    if not ((lemma is None or isinstance(lemma, str)) and (pos is None or isinstance(pos, str))):
        raise TypeError(f"a target's lemma and pos must be strings, not {(lemma, pos)!r:.80}")
    word = (token, lemma, pos)
    if (senses := (<dict?>groups.inventory._known_candidates).get(word)) is None:
        senses = groups.inventory._remember_candidates(word)
    number = numbers.setdefault(<size_t><void*>senses, len(groups.lists))
    if number == len(groups.lists):
        groups.lists.append(senses)
    return number


cdef find_groups(Groups groups, list tokens, list positions, list fields):
    cdef Arrays scratch = Arrays()
    cdef Memo memo = new_memo(scratch, groups.n_targets)
    cdef Entry wanted
    cdef Entry* place
    cdef dict numbers = {}
    cdef Py_ssize_t i
    for i in range(groups.n_targets):
        step(fields, i)
        lemma, pos = field(fields[i], "lemma"), field(fields[i], "pos")
        token = tokens[<Py_ssize_t>positions[i]] if lemma is None else ""
        memset(&wanted, 0, sizeof(Entry))
        wanted.key[0] = 0 if lemma is None else ~0ULL  # tells a lemma from a token
        if not (
            pack(&wanted, 1, KEY_BYTES - POS_BYTES - 1, token if lemma is None else lemma)
            and pack(&wanted, KEY_BYTES - POS_BYTES, POS_BYTES, pos)
        ):
            groups.group_of[i] = group_of_word(groups, numbers, token, lemma, pos)
            continue
        place = place_of(memo, &wanted)
        if not holds(place, &wanted):
            wanted.value = group_of_word(groups, numbers, token, lemma, pos)
            place[0] = wanted
        groups.group_of[i] = place.value


cdef class Groups(Arrays):
    """Targets with the same lemma and part of speech form a group, which has one list of senses.

    A target's scores stand at `offsets[target]:offsets[target + 1]`, in the order of that list.
    There are `size` scores in all.
    """

    def __init__(self, inventory, targets):
        self.inventory, self.targets, self.lists = inventory, targets, []
        cdef Py_ssize_t i, group, n = len(targets.positions), n_senses
        self.n_targets = n
        self.group_of = <int64_t*>add_array(self, 8 * n)
        find_groups(self, targets.tokens, targets.positions, targets.fields)
        n_senses = 0
        for senses in self.lists:
            n_senses += len(<tuple?>senses)
        self.first_sense = <int64_t*>add_array(self, 8 * len(self.lists) + 8)
        self.first_score = <int64_t*>add_array(self, 8 * n + 8)
        self.numbers = <int32_t*>add_array(self, 4 * n_senses)
        self.order = <int64_t*>add_array(self, 8 * n)
        sort_by_key(self.group_of, n, len(self.lists), self.order, self.first_sense)
        self.first_sense[0] = self.first_score[0] = n_senses = 0
        for group, senses in enumerate(self.lists):
            for sense in <tuple>senses:
                self.numbers[n_senses] = sense
                n_senses += 1
            self.first_sense[group + 1] = n_senses
        for i in range(n):
            self.size += self.first_sense[self.group_of[i] + 1] - self.first_sense[self.group_of[i]]
            self.first_score[i + 1] = self.size

    @property
    def groups(self):
        return view(self, self.group_of, np.int64, self.n_targets)

    @property
    def offsets(self):
        return view(self, self.first_score, np.int64, self.n_targets + 1)

    @property
    def senses(self):
        """The lists, end to end."""
        return view(self, self.numbers, np.int32, self.first_sense[len(self.lists)])

    @property
    def group_offsets(self):
        return view(self, self.first_sense, np.int64, len(self.lists) + 1)

    def of(self, Py_ssize_t target):
        return self.lists[self.group_of[target]]

    def span(self, Py_ssize_t target):
        return slice(self.first_score[target], self.first_score[target + 1])

    def parts(self, Py_ssize_t size):
        """Stretches of the targets in the order of their groups, with about `size` scores each."""
        cdef Py_ssize_t i, start = 0, n_scores = 0
        parts = []
        for i in range(self.n_targets):
            n_scores += self.first_score[self.order[i] + 1] - self.first_score[self.order[i]]
            if n_scores >= size or i == self.n_targets - 1:
                parts.append((start, i + 1))
                start, n_scores = i + 1, 0
        return parts

    def best_senses(self, const double[::1] scores):
        """For each target, the first of its senses with the highest score; -1 if it has none."""
        cdef Py_ssize_t i, n, rank
        best = []
        for i in range(self.n_targets):
            n = self.first_score[i + 1] - self.first_score[i]
            rank = best_rank(&scores[self.first_score[i]], n) if n else 0
            best.append(self.numbers[self.first_sense[self.group_of[i]] + rank] if n else -1)
        return best

    def softmax(self, double[::1] scores):
        """In place, within each target's scores."""
        cdef Py_ssize_t target, i, start, end
        cdef double total, highest
        with nogil:
            for target in range(self.n_targets):
                start, end, total = self.first_score[target], self.first_score[target + 1], 0
                if start < end:
                    highest = scores[start + best_rank(&scores[start], end - start)]
                    for i in range(start, end):
                        scores[i] = exp(scores[i] - highest)
                        total += scores[i]
                    for i in range(start, end):
                        scores[i] /= total


cdef class Encoded(Arrays):
    """The targets' tokens as word ids. `ids_of` gives any number for each, and `known` keeps them.

    `spans` has a row for each target: where in `words` its sentence starts, where it starts and
    ends, and where the sentence ends.
    """

    def __init__(self, targets, dict known, ids_of):
        cdef list tokens = targets.tokens, positions = targets.positions
        cdef list sentence_offsets = targets.sentence_offsets
        cdef Py_ssize_t i, position, sentence = 0, n = 0, room = len(tokens)
        cdef int64_t* starts = <int64_t*>add_array(self, 8 * len(tokens) + 8)
        self.ids = <int32_t*>add_array(self, 4 * room)
        cdef Memo memo = new_memo(self, len(tokens))
        cdef Entry wanted
        cdef Entry* place
        starts[0] = 0
        for i, token in enumerate(tokens):
            step(tokens, i)
            memset(&wanted, 0, sizeof(Entry))
            place = place_of(memo, &wanted) if pack(&wanted, 0, KEY_BYTES, token) else NULL
            if place and holds(place, &wanted):
                self.ids[n] = place.value
                n += 1
                starts[i + 1] = n
                continue
            if (ids := known.get(token)) is None:
                ids = tuple(ids_of(token))
                ids = known[token] = int(ids[0]) if len(ids) == 1 else ids
            if type(ids) is int:
                self.ids[n] = wanted.value = ids
                n += 1
                if place:
                    place[0] = wanted
            else:
                if n + len(ids) + len(tokens) - i > room:
                    room += room // 4 + len(ids) + 1
                    PyByteArray_Resize(self.memory[1], 4 * room + 8)
                    self.ids = <int32_t*>PyByteArray_AS_STRING(self.memory[1])
                for word in ids:
                    self.ids[n] = word
                    n += 1
            starts[i + 1] = n
        self.n_words, self.n_targets = n, len(positions)
        self.n_sentences = len(sentence_offsets) - 1
        self.first_id = <int64_t*>add_array(self, 8 * len(sentence_offsets))
        self.sentence_of = <int64_t*>add_array(self, 8 * len(positions))
        self.bounds = <int64_t*>add_array(self, 32 * len(positions))
        for i, position in enumerate(sentence_offsets):
            self.first_id[i] = starts[position]
        for i, position in enumerate(positions):
            while <Py_ssize_t>sentence_offsets[sentence + 1] <= position:
                sentence += 1
            self.sentence_of[i] = sentence
            self.bounds[4 * i], self.bounds[4 * i + 1] = self.first_id[sentence], starts[position]
            self.bounds[4 * i + 2] = starts[position + 1]
            self.bounds[4 * i + 3] = self.first_id[sentence + 1]

    @property
    def words(self):
        return view(self, self.ids, np.int32, self.n_words)

    @property
    def spans(self):
        return view(self, self.bounds, np.int64, 4 * self.n_targets).reshape(-1, 4)
