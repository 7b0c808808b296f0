import numpy as np
import pytest
from scipy import sparse

import semvec_fast as sv
from semvec_fast.counts import association
from semvec_fast.reference import cooccurrence as reference


def random_counts(dtype=np.int32):
    rng = np.random.default_rng(0)
    table = rng.poisson(3 * rng.random((60, 1)) ** 3 * rng.random(90))
    table[7], table[:, 11] = 0, 0
    return sparse.csr_matrix(table.astype(dtype))


def test_a_hand_calculation():
    table = [[3, 1], [0, 4]]
    expected = np.log([[2, 0.4], [1, 1.6]])
    np.testing.assert_allclose(sv.pmi(table).toarray(), expected, rtol=1e-6)
    np.testing.assert_allclose(sv.ppmi(table).toarray(), expected.clip(0), rtol=1e-6)
    assert sv.npmi(table)[0, 0] == pytest.approx(np.log(2) / np.log(8 / 3))
    assert sv.ppmi(table, shift=1.8).data == pytest.approx([np.log(2 / 1.8)])


@pytest.mark.simd
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.int64, np.float32, np.float64])
@pytest.mark.parametrize(
    ("measure", "options"),
    [
        ("ppmi", {}),
        ("ppmi", {"smoothing": 0.75, "shift": 2}),
        ("pmi", {"smoothing": 0}),
        ("npmi", {}),
    ],
)
def test_equals_the_reference_at_any_thread_count(measure, options, dtype, monkeypatch):
    monkeypatch.setattr(association, "ENTRIES_PER_TASK", 100)
    counts = random_counts(dtype)
    one, many = (getattr(sv, measure)(counts, **options, n_jobs=n).toarray() for n in (1, 3))
    np.testing.assert_array_equal(one, many)
    expected = reference.association(counts, measure, **options)
    np.testing.assert_allclose(many, expected.toarray(), atol=1e-6)
    assert (counts != random_counts(dtype)).nnz == 0


def test_independent_empty_and_single_pairs():
    assert sv.ppmi(np.outer([1, 3, 7], [3, 11, 13])).nnz == 0
    for shape in [(0, 0), (0, 3), (3, 0), (2, 3)]:
        assert sv.ppmi(np.zeros(shape)).shape == shape
    assert sv.npmi([[5]]).data.tolist() == [1]
    stored_zero = sparse.csr_matrix(([0.0, 2.0, 1.0], [0, 1, 0], [0, 2, 3]))
    assert sv.pmi(stored_zero).indices.tolist() == [1, 0]


def test_untidy_csr_is_repaired_and_malformed_csr_refused():
    untidy = sparse.csr_matrix(([1, 1, 2, 4], [1, 0, 0, 1], [0, 3, 4]))
    np.testing.assert_array_equal(sv.pmi(untidy).toarray(), sv.pmi([[3, 1], [0, 4]]).toarray())
    for part, position, value in [("indices", -1, 90), ("indices", 0, -1), ("indptr", 5, 10**6)]:
        counts = random_counts()
        getattr(counts, part)[position] = value
        with pytest.raises(ValueError, match="not a valid sparse matrix"):
            sv.ppmi(counts)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ([[1, -1]], {}, "negative"),
        ([[1, np.nan]], {}, "NaN"),
        ([[1e308, 1e308]], {}, "overflows"),
        ([[1e-100, 0], [0, 1]], {}, "beyond"),
        ([[1]], {"shift": 0}, "shift"),
        ([[1]], {"smoothing": -1}, "smoothing"),
    ],
)
def test_bad_input_is_named(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        sv.ppmi(sparse.csr_matrix(table), **options)
