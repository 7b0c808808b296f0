"""Collects the names and values of `FeatureHasher`'s samples, so that threads can hash them."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_Next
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
    cdef int64_t room

    def __init__(self, samples, str input_type, int64_t first, int64_t size):
        self.names = Spans()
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
        if self.amounts == NULL:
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
            _append(self.names, name)

    cdef add_dict(self, dict sample):
        cdef Py_ssize_t place = 0
        cdef PyObject* key
        cdef PyObject* item
        while place < 256 and PyDict_Next(sample, &place, &key, &item):
            prefetch(key)
            prefetch(<char*>key + 48)
        for name, value in sample.items():
            self.add(name, value)

    cdef int add(self, name, value) except -1:
        cdef double amount = 1
        if isinstance(value, str):
            _append(self.names, f"{name!s}={value!s}")
        else:
            amount = value
            if amount == 0:
                return 0
            if not isfinite(amount):
                raise ValueError(f"feature {name!r} is {value}; leave missing values out")
            _append(self.names, name)
        grow(&self.amounts, &self.room, self.names.n_spans, sizeof(double))
        self.amounts[self.names.n_spans - 1] = amount
        return 0


cdef inline int _append(Spans names, name) except -1:
    if isinstance(name, str):
        if PyUnicode_IS_ASCII(name):
            return names.append(<uint8_t*>PyUnicode_DATA(name), len(<str>name))
        name = (<str>name).encode("utf-8", "surrogatepass")
    elif not isinstance(name, bytes):
        raise TypeError(f"feature names must be strings, not {name!r:.60}")
    return names.append(<bytes>name, len(<bytes>name))
