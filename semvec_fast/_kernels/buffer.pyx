"""Memory that grows in place, so that an array of unknown length is never held twice."""

from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from semvec_fast._kernels.spans cimport grow


cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    /* The whole mapping, allocator's header included: realloc cannot remap one that is split. */
    #define ask_for_huge_pages(p, n) \\
        madvise((void *)((uintptr_t)(p) & ~4095), ((uintptr_t)(p) & 4095) + (n) + 8, MADV_HUGEPAGE)
    #else
    #define ask_for_huge_pages(p, n) ((void)0)
    #endif
    """
    void ask_for_huge_pages(void* start, int64_t n_bytes)


cdef class Buffer:
    """Written like a file, without the GIL, and then read through the buffer protocol."""

    cdef uint8_t* data
    cdef int64_t size, room
    cdef bint is_exported

    def __cinit__(self):
        grow(&self.data, &self.room, 64, 1)

    def __dealloc__(self):
        free(self.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        self.is_exported = True
        PyBuffer_FillInfo(view, self, self.data, self.size, 0, flags)

    def write(self, const uint8_t[::1] data):
        if self.is_exported:
            raise BufferError("an array already uses this memory")
        cdef int64_t needed = self.size + data.shape[0]
        with nogil:
            if needed > self.room:
                grow(&self.data, &self.room, needed, 1)
                if self.room >= 1 << 22:
                    ask_for_huge_pages(self.data, self.room)
            if needed > self.size:
                memcpy(self.data + self.size, &data[0], data.shape[0])
        self.size = needed
