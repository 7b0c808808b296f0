import threading

import numpy as np
import pytest

from semvec_fast.reference import vectors as reference
from semvec_fast.vectors import neighbours
from semvec_fast.vectors.neighbours import RowSearch


def nearest_rows(matrix, *arguments):
    return RowSearch(matrix).nearest(*arguments)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_best(found, scores, k, rtol=0):
    """Near ties may fall either way, so rows are judged by their true scores."""
    expected = reference.best(scores, k)[1]
    np.testing.assert_allclose(found[1], expected, atol=1e-5, rtol=rtol)
    np.testing.assert_allclose(
        np.take_along_axis(scores, found[0], 1), expected, atol=1e-5, rtol=rtol
    )
    assert all(len(set(rows)) == len(rows) for rows in found[0].tolist())


@pytest.fixture
def small_tasks(monkeypatch):
    for name in ("_QUERIES_PER_TASK", "_QUESTIONS_PER_TASK"):
        monkeypatch.setattr(neighbours, name, 7)
    monkeypatch.setattr(neighbours, "_THREAD_WORK", 100)
    monkeypatch.setattr(neighbours, "_MOST_WORK", 5000)


@pytest.mark.simd
@pytest.mark.parametrize("dim", [1, 3, 4, 8, 15, 16, 17, 100])
def test_cosines_match_the_reference_at_every_shape(dim):
    for n_rows in (1, 3, 63, 64, 65, 200):
        for n_queries in (1, 8, 9, 12, 13):
            matrix, queries = normal(n_rows, dim), normal(n_queries, dim, seed=1)
            for k in (1, 7, 1000):
                found = nearest_rows(matrix, queries, k, 1)
                assert_best(found, reference.cosines(queries, matrix), k)


@pytest.mark.simd
@pytest.mark.parametrize("multiply", [False, True])
@pytest.mark.parametrize("n_questions", [1, 30])
def test_analogies_match_the_reference(multiply, n_questions, small_tasks):
    matrix = normal(150, 21)
    questions = np.random.default_rng(0).integers(20, size=(n_questions, 3))
    scores = reference.analogy_scores(matrix, questions, multiply)
    assert_best(RowSearch(matrix).analogies(questions, multiply, 5, 2), scores, 5, rtol=1e-4)


@pytest.mark.simd
@pytest.mark.parametrize("n_queries", [1, 13])
def test_huge_tiny_and_zero_vectors(n_queries):
    matrix = normal(70, 19) * np.resize(np.float32([1e30, 1, 1e-30, 0]), (70, 1))
    queries = matrix[:n_queries]
    assert_best(nearest_rows(matrix, queries, 70, 1), reference.cosines(queries, matrix), 70)


@pytest.mark.simd
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("n_queries", [1, 13])
def test_a_value_that_is_not_finite_is_an_error(bad, n_queries, small_tasks):
    matrix = normal(70, 19)
    matrix[69, 18] = bad
    with pytest.raises(ValueError, match="NaN or infinity"):
        nearest_rows(matrix, matrix[:n_queries], 3, 3)


@pytest.mark.parametrize("n_queries", [1, 21])
@pytest.mark.parametrize("n_threads", [1, 2, 16])
def test_tasks_subsets_and_ties(n_queries, n_threads, small_tasks):
    matrix, queries = np.tile(normal(40, 12), (5, 1)), normal(n_queries, 12, seed=1)
    scores = np.tile(reference.cosines(queries, matrix[:40]), 5)
    for k in (3, 12, 150):
        rows, _ = nearest_rows(matrix, queries, k, n_threads)
        np.testing.assert_array_equal(rows, reference.best(scores, k)[0])
    within = np.arange(7, 200, 3)
    rows, _ = nearest_rows(matrix, queries, 9, n_threads, within)
    np.testing.assert_array_equal(rows, within[reference.best(scores[:, within], 9)[0]])


def test_results_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match="lower k"):
        nearest_rows(np.ones((10**6, 1), np.float32), np.ones((10**6, 1), "f"), 10**6, 1)


@pytest.fixture
def always_sketched(monkeypatch, small_tasks):
    for name in ("_SCANS_BEFORE_SKETCH", "_LEAST_SKETCHED", "_SKETCHED_PER_TASK"):
        monkeypatch.setattr(neighbours, name, 0)


def awkward_rows(dim):
    """Clusters finer than 8 bits, repeats, spikes, zeros, and sizes at float32's ends."""
    clustered = np.tile(normal(3, dim), (30, 1)) + 1e-3 * normal(90, dim, seed=2)
    spiked = normal(50, dim, seed=3) ** 9
    matrix = np.vstack([normal(500, dim), clustered, clustered[:9], spiked, np.eye(dim)[:16]])
    matrix *= np.resize([1, 1, 1e25, 1, 1e-30, 1, 1, 0, 1, 1, 1], (len(matrix), 1))
    return np.random.default_rng(0).permutation(matrix).astype(np.float32)


@pytest.mark.simd
@pytest.mark.parametrize("dim", [16, 17, 18, 19, 100])
@pytest.mark.parametrize(("k", "n_threads"), [(1, 1), (7, 3), (1000, 1)])
def test_a_sketch_changes_no_bit_of_an_answer(dim, k, n_threads, always_sketched):
    matrix = awkward_rows(dim)
    search = RowSearch(matrix)
    for row in range(0, len(matrix), 19):
        within = np.arange(150) if row % 2 else None
        found = search.nearest(matrix[[row]], k, n_threads, within)
        scanned = search.nearest(matrix[[row, row]], k, 1, within)
        np.testing.assert_array_equal(np.vstack(found), np.array(scanned)[:, 0])
    assert search._sketch is not None


@pytest.mark.simd
def test_a_sketch_spares_most_rows(monkeypatch):
    monkeypatch.setattr(neighbours, "_SCANS_BEFORE_SKETCH", 0)
    matrix = normal(6400, 37)
    search = RowSearch(matrix)
    query = matrix[[0]]
    expected = search.nearest(query, 1, 1)
    matrix[64:] = np.nan  # reading any of these would be an error
    np.testing.assert_array_equal(search.nearest(query, 1, 1), expected)
    with pytest.raises(ValueError, match="NaN"):
        RowSearch(matrix).nearest(query, 1, 1)


def test_threads_end_with_a_query(small_tasks):
    before = threading.enumerate()
    nearest_rows(normal(999, 20), normal(1, 20), 3, 4)
    assert set(threading.enumerate()) <= set(before)
