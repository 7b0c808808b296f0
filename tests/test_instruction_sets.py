import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from semvec_fast._kernels import AVAILABLE_ISAS, ISA, _cpu, primitives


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


@pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="x86 Linux")
class TestDetection:
    def test_it_agrees_with_the_operating_system(self):
        flags = set(Path("/proc/cpuinfo").read_text("utf-8").split())
        needs = {"baseline": set(), "avx2": {"avx2", "fma", "bmi1", "bmi2", "popcnt"}}
        needs["avx512"] = needs["avx2"] | {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
        assert _cpu.supported_isas() == [isa for isa in needs if needs[isa] <= flags]

    @pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
    @pytest.mark.skipif(not {"baseline", "avx2"} <= set(AVAILABLE_ISAS), reason="a partial build")
    @pytest.mark.parametrize(
        ("processor", "lanes"),
        [("core2duo", 4), ("IvyBridge", 4), ("Haswell,-xsave", 4), ("Haswell", 8)],
    )
    def test_the_build_runs_on_older_processors(self, processor, lanes):
        code = "from semvec_fast._kernels import primitives as p; print(p.LANES, *p.on_bits(6))"
        command = ["qemu-x86_64", "-cpu", processor, sys.executable, "-c", code]
        output = subprocess.check_output(command, env=os.environ | {"SEMVEC_ISA": ""}, text=True)
        assert output == f"{lanes} 1 2 2\n"


@pytest.mark.simd
def test_kernels_come_from_the_chosen_build():
    assert Path(primitives.__file__).parent.name == ISA


@pytest.mark.simd
@pytest.mark.parametrize("seed", range(20))
def test_float_primitives_match_numpy(seed):
    rng, lanes = np.random.default_rng(seed), primitives.LANES
    a, b = rng.normal(0, 1 + seed, (2, lanes)).astype(np.float32)
    order = rng.permutation(lanes).astype(np.int32)
    out = np.zeros((12, 16), np.float32)
    first, total, less = primitives.on_floats(a, b, order, out)
    expected = [np.minimum(a, b), np.maximum(a, b), abs(a), np.exp(a), np.log(a * a), a.cumsum()]
    expected += [a[order], a[order & 5], np.where(a < b, a + b, a - b)]
    expected += [a[[-1] * lanes], np.trunc(a)]
    np.testing.assert_allclose(out[:11, :lanes], expected, rtol=2e-5, atol=2e-5)
    np.testing.assert_allclose(out[3, :lanes], np.exp(a), rtol=1e-5)
    np.testing.assert_allclose(out[11, :4], np.sum([a, b, a * b, a - b], axis=1), atol=1e-3)
    assert first == a[0]
    assert total == pytest.approx(a.sum(), abs=1e-4)
    assert less == sum(1 << i for i in range(lanes) if a[i] < b[i])


@pytest.mark.simd
@pytest.mark.parametrize("seed", range(10))
def test_integer_primitives_match_numpy(seed):
    rng, lanes = np.random.default_rng(seed), np.arange(primitives.LANES)
    a, b = rng.integers(-(2**31), 2**31, (2, len(lanes)), np.int32)
    b[seed::3] = a[seed::3]
    out = np.zeros((11, len(lanes)), np.int32)
    primitives.on_integers(a, b, out)
    bits = a.view(np.uint32)
    expected = [np.minimum(a, b), np.maximum(a, b), -1 * (a < b), -1 * (a == b), a[::-1]]
    expected += [np.where(lanes & len(lanes) // 2, b, a), bits * 77, bits + 77, bits >> 5]
    expected += [bits << 5 | bits >> 27, a.view(np.uint16)[lanes]]
    np.testing.assert_array_equal(out, [row.astype(np.int32) for row in expected])


@pytest.mark.simd
@pytest.mark.parametrize(
    ("bits", "lowest_highest_count"),
    [(1, (0, 0, 1)), (2**63, (63, 63, 1)), (2**64 - 1, (0, 63, 64)), (11 << 31, (31, 34, 3))],
)
def test_bit_counts(bits, lowest_highest_count):
    assert primitives.on_bits(bits) == lowest_highest_count


@pytest.mark.simd
@pytest.mark.parametrize(("low", "high"), [(0, 255), (97, 122), (128, 255), (10, 10), (0, 140)])
def test_byte_ranges(low, high):
    data = bytes([low, high]) + np.random.default_rng(low).bytes(62)
    expected = sum(1 << i for i, byte in enumerate(data) if low <= byte <= high)
    assert primitives.bytes_between(data, low, high) == expected
