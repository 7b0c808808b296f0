import multiprocessing
import threading
import time

import numpy as np
import pytest

from semvec_fast.reference import vectors as reference
from semvec_fast.vectors import neighbours, standby
from semvec_fast.vectors.neighbours import analogy_rows, nearest_rows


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
    monkeypatch.setattr(neighbours, "_LEAST_WORK", 100)
    monkeypatch.setattr(neighbours, "_MOST_WORK", 5000)


@pytest.mark.simd
@pytest.mark.parametrize("dim", [1, 3, 4, 8, 15, 16, 17, 100])
def test_cosines_match_the_reference_at_every_shape(dim):
    for n_rows in (1, 3, 63, 64, 65, 200):
        for n_queries in (1, 4, 5, 6, 13):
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
    assert_best(analogy_rows(matrix, questions, multiply, 5, 2), scores, 5, rtol=1e-4)


@pytest.mark.simd
@pytest.mark.parametrize("n_queries", [1, 9])
def test_huge_tiny_and_zero_vectors(n_queries):
    matrix = normal(70, 19) * np.resize(np.float32([1e30, 1, 1e-30, 0]), (70, 1))
    queries = matrix[:n_queries]
    assert_best(nearest_rows(matrix, queries, 70, 1), reference.cosines(queries, matrix), 70)


@pytest.mark.simd
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("n_queries", [1, 9])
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
        nearest_rows(np.ones((10**6, 1), np.float32), np.ones((10**6, 1)), 10**6, 1)


def share_between_two_threads():
    both = threading.Barrier(2, timeout=100)
    assert sorted(standby.share(lambda _: both.wait(), range(2), 2)) == [0, 1]


def test_standby_threads_help_and_then_end(monkeypatch):
    monkeypatch.setattr(standby, "_threads", [])
    monkeypatch.setattr(standby, "_jobs", standby.SimpleQueue())
    share_between_two_threads()
    [thread] = standby._threads
    thread.join(100)
    assert not thread.is_alive()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_standby_threads_work_in_a_forked_child():
    standby.share(time.sleep, [0.01, 0.01], 2)
    child = multiprocessing.get_context("fork").Process(target=share_between_two_threads)
    child.start()
    child.join(200)
    assert child.exitcode == 0
