"""The truncated SVD against LAPACK and against planted singular values."""

import numpy as np
import pytest
from scipy import sparse

from semvec_fast.counts import svd
from semvec_fast.counts.svd import truncated_svd
from tests.counts.matrices import MATRICES, term_counts


@pytest.fixture
def iterative(monkeypatch):
    monkeypatch.setattr(svd, "FULL_WORK", 0)
    monkeypatch.setattr(svd, "DIRECT_WORK", 0)


def check(dense, factors, center=False, tol=svd.DEFAULT_TOL):
    left, values, right = factors
    dense = dense - center * dense.mean(axis=0)
    truth = np.linalg.svd(dense, compute_uv=False)[: len(values)]
    unit = truth[0] or 1
    np.testing.assert_allclose(values / unit, truth / unit, rtol=tol, atol=1e-12)
    assert (np.diff(values) <= 0).all()
    for vectors in (left, right.T):
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-3)
    for residual in (dense @ right.T - left * values, dense.T @ left - right.T * values):
        errors = np.linalg.norm(residual / unit, axis=0)
        assert (errors <= 3 * tol * truth / unit + 1e-6).all()
    assert (right.max(axis=1) >= -right.min(axis=1)).all()


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", MATRICES)
def test_matches_lapack(iterative, name, form, center):
    dense = MATRICES[name]()
    check(dense, truncated_svd(form(dense), 20, center=center), center)


@pytest.mark.parametrize("name", ["rank 3, wide", "graded", "scaled columns", "noise"])
def test_the_direct_method_matches_lapack(name):
    dense = MATRICES[name]()
    check(dense, truncated_svd(sparse.csr_matrix(dense), 20), tol=1e-7)


@pytest.mark.parametrize("tol", [1e-4, 1e-9, 0])
@pytest.mark.parametrize("name", ["tall", "noise"])
def test_a_smaller_tolerance_is_met(iterative, name, tol):
    dense = MATRICES[name]()
    check(dense, truncated_svd(sparse.csr_matrix(dense), 5, tol=tol), tol=tol or 1e-12)


@pytest.mark.parametrize(
    ("diagonal", "count"),
    [
        (np.append(np.full(40, 1.2), 1 / np.arange(1, 1000) ** 0.3), 45),
        (np.sqrt(np.sort(np.random.default_rng(0).poisson(33, 1500))[::-1]), 70),
        (np.linspace(1, 0.97, 10_000), 40),
    ],
    ids=["40 copies", "one-hot columns", "nearly equal"],
)
def test_repeated_and_crowded_values_are_all_found(diagonal, count):
    values = truncated_svd(sparse.diags(diagonal), count)[1]
    np.testing.assert_allclose(values, diagonal[:count], rtol=svd.DEFAULT_TOL)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (40, 30), (100, 400)])
@pytest.mark.parametrize("center", [False, True])
def test_small_matrices_are_exact(shape, center):
    dense = np.random.default_rng(0).normal(size=shape)
    check(dense, truncated_svd(sparse.coo_array(dense), min(shape), center=center), center, 1e-12)


@pytest.mark.parametrize(("given", "returned"), [("f4", "f4"), ("f8", "f8"), ("i2", "f8")])
def test_precision_follows_the_input_which_is_left_alone(iterative, given, returned):
    dense = term_counts(400, 330)
    matrix = sparse.csr_matrix(dense.astype(given))
    matrix.data.flags.writeable = False
    factors = truncated_svd(matrix, 5, center=True)
    assert [factor.dtype for factor in factors] == [returned] * 3
    check(dense, factors, center=True)


@pytest.mark.simd
@pytest.mark.parametrize("tol", [svd.DEFAULT_TOL, 1e-8])
def test_threads_share_the_work_and_repeat(iterative, monkeypatch, tol):
    monkeypatch.setattr("semvec_fast.counts.products.MIN_TASK", 10_000)
    monkeypatch.setattr("semvec_fast.counts.products.MAX_TASK", 50_000)
    monkeypatch.setattr("semvec_fast.counts.products.PANEL_ROWS", 50)
    dense = term_counts(600, 330)
    first, second = (
        truncated_svd(sparse.csr_matrix(dense), 18, tol=tol, n_threads=3) for _ in "12"
    )
    check(dense, first, tol=tol)
    np.testing.assert_array_equal(first[2], second[2])


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match=r"n_components=4 .* at most 3"):
        truncated_svd(np.ones((3, 5)), 4)
    with pytest.raises(ValueError, match="NaN"):
        truncated_svd([[1, np.nan]], 1)
    with pytest.raises(ValueError, match="too large for float32"):
        truncated_svd(np.full((4, 4), 3e38, np.float32), 1)
    with pytest.raises(MemoryError, match="fewer components"):
        truncated_svd(sparse.csr_matrix((10**6, 10**9)), 10**6)
