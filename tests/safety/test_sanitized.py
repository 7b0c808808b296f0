"""The sanitized run uses the sanitized build, and notices each kind of fault in a kernel."""

import os
from pathlib import Path

import pytest

from semvec_fast._kernels import primitives
from tests.safety.sanitized import BUILD, run

pytestmark = pytest.mark.skipif(
    "SEMVEC_SANITIZER_REPORTS" not in os.environ, reason="part of `make sanitize`"
)
SETUP = """
import numpy as np
from semvec_fast._kernels.primitives import *
row, out = np.zeros(LANES, "i4"), np.zeros((11, LANES), "i4")
"""


def test_the_kernels_are_the_sanitized_ones():
    assert Path(primitives.__file__).is_relative_to(BUILD)


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("on_integers(row, row, out[:1])", "Out of bounds on buffer"),
        ("on_integers(row[1:], row, out)", "AddressSanitizer"),
        ("on_bits(0)", "runtime error"),
    ],
)
def test_a_fault_fails_the_run(fault, report, capfd):
    assert run(["-c", SETUP + fault]) == 1
    assert report in capfd.readouterr().err
