"""Collects the names and values of `FeatureHasher`'s samples, so that threads can hash them."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.long cimport PyLong_AsDouble
from cpython.object cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from semvec_fast._kernels.simd cimport prefetch
from semvec_fast._kernels.spans cimport Spans, grow


cdef extern from "Python.h":
    void* PyUnicode_DATA(object string)
    bint PyUnicode_IS_ASCII(object string)
    PyObject* PyList_GET_ITEM(object items, Py_ssize_t index)


@cython.final
cdef class Samples:
    """The next samples of an iterator, up to about `size` features.

    `names` has a document for each sample. `first` is the first one's number, for messages.
    """

    cdef readonly Spans names
    cdef double* amounts
    cdef int64_t room, text_room
    cdef bint has_values

    def __init__(self, samples, str input_type, int64_t first, int64_t size):
        self.names = Spans()
        self.has_values = input_type != "string"
        self.make_room(size + size // 8, 12 * size)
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
        result = np.empty(self.names.n_spans)
        cdef double[::1] view = result
        memcpy(&view[0], self.amounts, view.shape[0] * sizeof(double))
        return result

    cdef add_names(self, sample):
        cdef Py_ssize_t i
        if type(sample) is list:
            for i in range(min(len(<list>sample), 256)):
                prefetch(PyList_GET_ITEM(sample, i))
                prefetch(<char*>PyList_GET_ITEM(sample, i) + 48)
        for name in sample:
            self.append(name, 1)

    cdef add_dict(self, dict sample):
        cdef Py_ssize_t place = 0
        cdef PyObject* key
        cdef PyObject* item
        while place < 256 and PyDict_Next(sample, &place, &key, &item):
            prefetch(key)
            prefetch(<char*>key + 48)
        for name, value in sample.items():
            self.add(name, value)

    cdef inline int add(self, name, value) except -1:
        if isinstance(value, str):
            return self.append(f"{name!s}={value!s}", 1)
        cdef double amount = PyLong_AsDouble(value) if type(value) is int else <double>value
        if not isfinite(amount):
            raise ValueError(f"feature {name!r} is {value}; leave missing values out")
        return self.append(name, amount) if amount else 0

    cdef inline int append(self, name, double amount) except -1:
        if isinstance(name, str):
            if PyUnicode_IS_ASCII(name):
                return self.store(<uint8_t*>PyUnicode_DATA(name), len(<str>name), amount)
            name = (<str>name).encode("utf-8", "surrogatepass")
        elif not isinstance(name, bytes):
            raise TypeError(f"feature names must be strings, not {name!r:.60}")
        return self.store(<bytes>name, len(<bytes>name), amount)

    cdef inline int store(self, const uint8_t* name, int64_t length, double amount) except -1:
        cdef int64_t n = self.names.n_spans, start = self.names.n_bytes
        if n == self.room or start + length > self.text_room:
            self.make_room(2 * n + 1, 2 * start + length)
        memcpy(self.names.text + start, name, length)
        self.names.starts[n], self.names.ends[n], self.amounts[n] = start, start + length, amount
        self.names.n_spans, self.names.n_bytes = n + 1, start + length
        return 0

    cdef int make_room(self, int64_t n_features, int64_t n_bytes) except -1:
        grow(&self.amounts, &self.room, n_features, sizeof(double))
        self.text_room = max(self.text_room, n_bytes)
        self.names.reserve_spans(self.room)
        return self.names.reserve_text(self.text_room)
