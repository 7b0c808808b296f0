"""Collects the names and values of `FeatureHasher`'s samples, so that threads can hash them."""

from numpy import empty

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.list cimport PyList_GET_ITEM
from cpython.long cimport PyLong_AsDouble
from cpython.object cimport PyObject
from libc.math cimport NAN, isfinite
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from semvec_fast._kernels.spans cimport Spans, add_token, address, grow, prefetch_string

cdef enum:
    GROUP = 64  # names that are prefetched together


cdef inline bint _is_plain(value, double* amount) except -1:
    if type(value) is int:
        amount[0] = PyLong_AsDouble(value)
    else:
        amount[0] = value if type(value) is float else NAN
    return isfinite(amount[0]) != 0


@cython.final
cdef class Samples:
    """The next samples of an iterator, up to about `size` features.

    `names` has a document for each sample. `first` is the first one's number, for messages.
    """

    cdef readonly Spans names
    cdef double* amounts
    cdef int64_t room
    cdef bint has_values

    def __init__(self, samples, str input_type, int64_t first, int64_t size):
        self.names = Spans()
        self.has_values = input_type != "string"
        cdef int64_t expected = size + size // 8 if first else 0  # a first batch may be tiny
        self.names.reserve_text(16 * expected)
        self.names.reserve_spans(expected)
        grow(&self.amounts, &self.room, expected, sizeof(double))
        cdef bint strings = input_type == "string", dicts = input_type == "dict"
        for sample in samples:
            try:
                if isinstance(sample, (str, bytes)):
                    raise ValueError("it is a single string; put its features in a list")
                if strings:
                    self.add_names(sample)
                elif dicts and type(sample) is dict:
                    self.add_dict(sample)
                elif dicts and not hasattr(sample, "items"):
                    raise TypeError(f"it is a {type(sample).__name__}; choose another input_type")
                else:
                    for name, value in sample.items() if dicts else sample:
                        self.add(name, value)
            except (TypeError, ValueError) as error:
                kind = ValueError if isinstance(error, ValueError) else TypeError
                raise kind(
                    f"sample {first + self.names.n_documents} does not suit "
                    f"input_type={input_type!r}: {error}"
                ) from error
            self.names.end_document()
            if self.names.n_spans + self.names.n_documents >= size:
                break

    def __dealloc__(self):
        free(self.amounts)

    def values(self):
        """One for each name, or None if the samples are lists of names."""
        if not self.has_values or self.names.n_spans == 0:
            return None
        result = empty(self.names.n_spans)
        memcpy(address(result), self.amounts, self.names.n_spans * sizeof(double))
        return result

    cdef add_names(self, sample):
        cdef Py_ssize_t i
        if type(sample) is list:
            for i in range(min(len(<list>sample), 256)):
                prefetch_string(PyList_GET_ITEM(sample, i))
        for name in sample:
            self.append(name, 1)

    cdef add_dict(self, dict sample):
        """Plain numbers run no code that could change the dict, so their names are borrowed."""
        cdef PyObject* keys[GROUP]
        cdef double amounts[GROUP]
        cdef PyObject* item
        cdef Py_ssize_t i, n = GROUP, place = 0, before = 0
        while n == GROUP:
            n = 0
            while n < GROUP and PyDict_Next(sample, &place, &keys[n], &item):
                if not _is_plain(<object>item, &amounts[n]):
                    break
                prefetch_string(keys[n])
                n, before = n + 1, place
            for i in range(n):
                if amounts[i]:
                    self.append(<object>keys[i], amounts[i])
        while PyDict_Next(sample, &before, &keys[0], &item):
            name, value = <object>keys[0], <object>item
            self.add(name, value)

    cdef inline int add(self, name, value) except -1:
        if isinstance(value, str):
            return self.append(f"{name!s}={value!s}", 1)
        cdef double amount = value
        if not isfinite(amount):
            raise ValueError(f"feature {name!r} is {value}; leave missing values out")
        return self.append(name, amount) if amount else 0

    cdef inline int append(self, name, double amount) except -1:
        if not add_token(self.names, <PyObject*>name):
            if not isinstance(name, bytes):
                raise TypeError(f"feature names must be strings, not {name!r:.60}")
            self.names.append(<bytes>name, len(<bytes>name))
        grow(&self.amounts, &self.room, self.names.n_spans, sizeof(double))
        self.amounts[self.names.n_spans - 1] = amount
        return 0
