"""The loops over each of a batch's Python tokens and targets, which hold the GIL."""

import numpy as np

from libc.stdint cimport int32_t, int64_t


def encode(list tokens, dict known, ids_of):
    """The ids of all tokens, and where each token's start. `known` caches `ids_of(token)`."""
    cdef Py_ssize_t i, n = 0
    cdef int64_t[::1] offsets = np.empty(len(tokens) + 1, np.int64)
    cdef int32_t[::1] words = np.empty(len(tokens) + 16, np.int32)
    cdef tuple ids
    offsets[0] = 0
    for i, token in enumerate(tokens):
        ids = known.get(token)
        if ids is None:
            ids = known[token] = tuple(ids_of(token))
        if n + len(ids) > words.shape[0]:
            words = np.resize(words, 2 * (n + len(ids)))
        for word in ids:
            words[n] = word
            n += 1
        offsets[i + 1] = n
    return np.asarray(words)[:n], np.asarray(offsets)


cdef inline bint is_text(value):
    return value is None or isinstance(value, str)


def group(list tokens, list positions, list fields):
    """Numbers the distinct (token, lemma, pos), where the token counts only without a lemma."""
    cdef int64_t[::1] groups = np.empty(len(fields), np.int64)
    cdef dict numbers = {}
    cdef Py_ssize_t i
    for i in range(groups.shape[0]):
        target = fields[i]
        if type(target) is dict:
            lemma, pos = (<dict>target).get("lemma"), (<dict>target).get("pos")
        else:
            lemma, pos = target.get("lemma"), target.get("pos")
        if not (is_text(lemma) and is_text(pos)):
            raise TypeError(f"target {i}: lemma and pos must be strings, not {(lemma, pos)!r:.80}")
        key = (tokens[positions[i]] if lemma is None else "", lemma, pos)
        groups[i] = numbers.setdefault(key, len(numbers))
    return list(numbers), np.asarray(groups)


def add_targets(targets, Py_ssize_t start, Py_ssize_t n_tokens, list positions, list fields, check):
    """Appends each target and its position. `check` takes any index but a plain one in range."""
    for target in targets:
        index = target["index"]
        if type(index) is not int or not 0 <= index < n_tokens:
            index = check(index, n_tokens)
        positions.append(start + <Py_ssize_t>index)
        fields.append(target)
