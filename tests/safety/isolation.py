"""Runs checks in a forked process, so that a crash or a hang is a result like any other."""

import faulthandler
import multiprocessing
import re
import signal
import time
import traceback
import warnings

import pytest

from semvec_fast._core import checks

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"
)
CLEAR_ERRORS = (TypeError, ValueError, LookupError, OSError, MemoryError, FloatingPointError)
MEMORY = 2**28  # what the library is told that the machine has
PATIENCE = 30  # CPU seconds for one case
_FAILED_BOUNDS_CHECK = re.compile(r"Out of bounds on buffer|Index out of bounds \(axis")


def failures(check, cases, cpu_seconds=float("inf")):
    """Yields (case, what went wrong) for each `check(case)` that raises, crashes or hangs.

    Returns the number of cases that ran, which is less than all if `cpu_seconds` ran out.
    """
    context = multiprocessing.get_context("fork")
    position, spent = context.RawValue("q", 0), context.RawValue("d", 0)

    def work(sender):
        warnings.simplefilter("ignore")
        checks.memory_limit = lambda: MEMORY
        faulthandler.register(signal.SIGPROF, 2, chain=True)  # shows where it hung
        before = spent.value
        while position.value < len(cases) and spent.value < cpu_seconds:
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            try:
                check(cases[position.value])
            except Exception:
                sender.send((cases[position.value], traceback.format_exc()))
            position.value += 1
            spent.value = before + time.process_time()

    while True:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(sender,))
        child.start()
        sender.close()
        try:
            while True:
                yield receiver.recv()
        except EOFError:
            child.join()
        finally:
            child.kill()
        if child.exitcode == 0:
            return position.value
        hung = child.exitcode == -signal.SIGPROF
        yield cases[position.value], "hung" if hung else f"crashed with status {child.exitcode}"
        position.value += 1


def assert_all_pass(check, cases):
    found = [f"{case}: {fault}" for case, fault in failures(check, cases)]
    assert not found, "\n".join(found)


def attempt(action, allowed=Exception):
    """The result of `action()`, or None after an allowed error that no kernel fault caused."""
    try:
        return action()
    except allowed as error:
        cause = error
        while cause is not None:
            if isinstance(cause, SystemError) or _FAILED_BOUNDS_CHECK.search(str(cause)):
                raise
            cause = cause.__cause__ or cause.__context__
        return None
