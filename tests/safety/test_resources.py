"""Threads may share a model, and nothing is left behind by a fit."""

import ctypes
import gc
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import semvec_fast as sv
from tests.safety.specimens import SPECIMENS, ask, plain, specimens

pytestmark = pytest.mark.usefixtures("empty_folder")
REPEATABLE = ("m.transform(NEW", "m.perplexity", "m.coherence", "m.top_", "m.analogy")


@specimens()
def test_threads_may_query_one_model_from_its_first_use(specimen):
    uses = specimen.queries + [use for use in specimen.others if use.startswith(REPEATABLE)]
    specimen.make().save("model")
    alone, shared = (sv.load("model", **specimen.load_options) for _ in range(2))
    expected = [plain(ask(alone, use)) for use in uses]
    start = threading.Barrier(4)

    def query(_):
        start.wait()
        return [[plain(ask(shared, use)) for use in uses] for _ in range(3)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(query, range(4))) == [[expected] * 3] * 4
    finally:
        sys.setswitchinterval(interval)


def allocated_bytes():
    """What malloc has given out, which includes the kernels' memory, and Python's small objects."""

    class Statistics(ctypes.Structure):
        _fields_ = [("sizes", ctypes.c_size_t * 10)]

    gc.collect()
    sys._clear_type_cache()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Statistics
    sizes = mallinfo().sizes
    return sizes[4] + sizes[7] + 32 * sys.getallocatedblocks()  # mapped, and in use in the heap


def handles():
    return threading.active_count(), len(os.listdir("/proc/self/fd"))  # noqa: PTH208


def leaks(action):
    """Whether a thread or a file stays open, or memory is still growing after a thousand rounds.

    Caches fill for a while. The run ends early once, twice running, 50 rounds have taken less than
    50 of malloc's smallest blocks.
    """
    action()
    gc.freeze()  # makes collecting quick
    try:
        size, open_handles = allocated_bytes(), handles()
        was_steady = False
        for _ in range(20):
            for _ in range(50):
                action()
            before, size = size, allocated_bytes()
            is_steady = size - before < 50 * 20
            if is_steady and was_steady:
                return handles() != open_handles
            was_steady = is_steady
        return True
    finally:
        gc.unfreeze()


needs_glibc = pytest.mark.skipif(
    sys.platform != "linux" or not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc"
)
unsanitized = pytest.mark.unsanitized("ASan replaces the allocator that is measured")


@needs_glibc
@unsanitized
@specimens(lambda specimen: specimen is not SPECIMENS["WordNet"])
def test_repeated_fits_leak_no_memory_thread_or_file(specimen):
    assert not leaks(lambda: ask(specimen.make(), specimen.queries[0]))


@needs_glibc
@unsanitized
def test_saving_loading_and_failing_leak_nothing():
    model = SPECIMENS["LDA"].make()

    def save_load_and_fail():
        model.save("model")
        sv.load("model", mmap=True).transform(["tin"])
        with pytest.raises(TypeError):
            sv.CountVectorizer().fit(["tin gold"] * 99 + [3])

    assert not leaks(save_load_and_fail)


@needs_glibc
@unsanitized
def test_the_smallest_leak_would_be_seen():
    malloc = ctypes.CDLL(None).malloc
    assert leaks(lambda: malloc(1))
