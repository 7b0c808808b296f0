"""Memory that grows in place, so that an array of unknown length is never held twice."""

from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from semvec_fast._kernels.spans cimport grow


cdef extern from "simd.h" nogil:
    void yield_thread()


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
    #ifdef __GLIBC__
    #include <malloc.h>
    #else
    #define malloc_trim(pad) 0
    #endif
    """
    void ask_for_huge_pages(void* start, int64_t n_bytes)
    int malloc_trim(size_t pad)


def release_freed_memory():
    """glibc keeps what a thread has freed for that thread, so a later step could not use it."""
    with nogil:
        malloc_trim(0)


cdef class Buffer:
    """Threads write its parts, without the GIL. It is then read through the buffer protocol."""

    cdef uint8_t* data
    cdef int64_t size, room, n_writers
    cdef bint is_exported

    def __cinit__(self):
        grow(&self.data, &self.room, 64, 1)

    def __dealloc__(self):
        free(self.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        self.is_exported = True
        PyBuffer_FillInfo(view, self, self.data, self.size, 0, flags)

    def extend(self, int64_t n_bytes):
        """No write is under way while the memory moves, and none can start: the GIL is held."""
        if self.is_exported:
            raise BufferError("an array already uses this memory")
        if self.size + n_bytes > self.room:
            while self.n_writers:
                with nogil:
                    yield_thread()
            grow(&self.data, &self.room, self.size + n_bytes, 1)
            if self.room >= 1 << 22:
                ask_for_huge_pages(self.data, self.room)
        self.size += n_bytes

    def write_at(self, int64_t position, const uint8_t[::1] data):
        if not 0 <= position <= self.size - data.shape[0]:
            raise IndexError("the write lies outside the buffer")
        if data.shape[0] == 0:
            return
        cdef uint8_t* target = self.data + position
        self.n_writers += 1
        with nogil:
            memcpy(target, &data[0], data.shape[0])
        self.n_writers -= 1
