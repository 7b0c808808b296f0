import numpy as np
import pytest

from semvec_fast._kernels import rows
from semvec_fast.reference import rows as reference

pytestmark = pytest.mark.simd
LENGTHS = [*range(70), 127, 128, 129, 255, 256, 257, 511, 512, 513, 3000, 0]


@pytest.mark.parametrize("n_columns", [1, 7, 300, 70_000, 2**24, 2**31 - 1])
@pytest.mark.parametrize("amount_type", [None, np.int32, np.float64])
def test_tally_matches_the_reference(n_columns, amount_type):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([3, *LENGTHS, 66_000])
    columns = rng.integers(0, n_columns, offsets[-1], dtype=np.int32)
    columns[::499] = -1
    columns[::11] = n_columns - 1
    amounts = amount_type and (rng.normal(size=len(columns)) * 3).astype(amount_type)
    for ours, expected in zip(
        rows.tally(offsets, columns, amounts),
        reference.tally(offsets, columns, amounts),
        strict=True,
    ):
        np.testing.assert_array_equal(ours, expected)


def test_tally_renumbers_and_drops():
    renumbering = np.array([5, -1, 2, 5], np.int32)
    block = rows.tally(np.array([0, 4, 5]), np.array([0, 1, 2, 3, 1], np.int32), None, renumbering)
    assert [part.tolist() for part in block] == [[0, 2, 2], [2, 5], [1, 2]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("norm", [0, 1, 2])
@pytest.mark.parametrize("damping", [(False, None), (True, None), (False, (1.5, 0.7, 40.0))])
def test_weigh_matches_the_reference(dtype, norm, damping):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, *LENGTHS])
    columns = rng.integers(0, 50, offsets[-1], dtype=np.int32)
    ours, idf = rng.integers(1, 5, len(columns)).astype(dtype), rng.random(50).astype(dtype)
    expected = ours.copy()
    assert rows.weigh(offsets, columns, ours, idf, *damping, norm)
    reference.weigh(offsets, columns, expected, idf, *damping, norm)
    np.testing.assert_allclose(ours, expected, rtol=50 * np.finfo(dtype).eps)
