import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semvec_fast._kernels import AVAILABLE_ISAS, ISA, primitives


def run_python(isa, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"SEMVEC_ISA": isa},
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("isa", [isa for isa in AVAILABLE_ISAS if isa != ISA])
def test_kernels_on_the_other_instruction_sets(isa):
    result = run_python(isa, "-m", "pytest", "-q", "-m", "simd")
    assert result.returncode == 0, result.stdout


def test_an_instruction_set_that_cannot_run_is_refused():
    assert "SEMVEC_ISA='mmx' cannot run" in run_python("mmx", "-m", "semvec_fast._kernels").stderr


@pytest.mark.simd
def test_kernels_come_from_the_chosen_build():
    assert Path(primitives.__file__).parent.name == ISA


@pytest.mark.simd
@pytest.mark.parametrize("seed", range(20))
def test_float_primitives_match_numpy(seed):
    rng, lanes = np.random.default_rng(seed), primitives.LANES
    a, b = rng.normal(0, 1 + seed, (2, lanes)).astype(np.float32)
    order = rng.permutation(lanes).astype(np.int32)
    out = np.zeros((9, 16), np.float32)
    total, less = primitives.apply_all(a, b, order, out)
    expected = [np.minimum(a, b), np.maximum(a, b), abs(a), np.exp(a), np.log(a * a), a.cumsum()]
    expected += [a[order], np.where(a < b, a + b, a - b)]
    np.testing.assert_allclose(out[:8, :lanes], expected, rtol=2e-5, atol=2e-5)
    np.testing.assert_allclose(out[3, :lanes], np.exp(a), rtol=1e-5)
    np.testing.assert_allclose(out[8, :4], np.sum([a, b, a * b, a - b], axis=1), atol=1e-3)
    assert total == pytest.approx(a.sum(), abs=1e-4)
    assert less == sum(1 << i for i in range(lanes) if a[i] < b[i])


@pytest.mark.simd
@pytest.mark.parametrize(("low", "high"), [(0, 255), (97, 122), (128, 255), (10, 10), (0, 140)])
def test_byte_ranges(low, high):
    data = bytes([low, high]) + np.random.default_rng(low).bytes(62)
    expected = sum(1 << i for i, byte in enumerate(data) if low <= byte <= high)
    assert primitives.bytes_between(data, low, high) == expected
