import os
import signal

import pytest

from tests.safety import isolation
from tests.safety.isolation import attempt, failures, needs_fork


@needs_fork
def test_an_error_a_crash_and_a_hang_are_each_reported(monkeypatch):
    def check(case):
        while case == "hang":
            pass
        if case == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        assert case != "error"

    monkeypatch.setattr(isolation, "PATIENCE", 0.3)
    found = dict(failures(check, ["crash", "fine", "hang", "error", "fine"]))
    assert "AssertionError" in found.pop("error")
    assert found == {"crash": "crashed with status -9", "hang": "hung"}


def test_a_failed_bounds_check_is_never_an_allowed_error():
    def refuse():
        raise ValueError("damaged") from IndexError("Out of bounds on buffer access (axis 0)")

    with pytest.raises(ValueError, match="damaged"):
        attempt(refuse)
