import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semvec_fast._core import threads
from semvec_fast._core.threads import Workers, resolve_n_jobs, split_rows


@pytest.mark.parametrize(
    ("n_jobs", "variable", "expected"),
    [(None, "", 8), (None, "3", 3), (None, "2,1", 2), (None, "99", 8), (-1, "3", 8), (-2, "", 7)],
)
def test_n_jobs(monkeypatch, n_jobs, variable, expected):
    monkeypatch.setattr(threads, "usable_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert resolve_n_jobs(n_jobs) == expected


@pytest.mark.parametrize(("limit", "expected"), [("250000 100000", 3), ("max 100000", 1024)])
def test_a_containers_quota_is_read(tmp_path, limit, expected):
    (tmp_path / "cpu.max").write_text(limit)
    assert threads._container_quota(tmp_path) == expected


def test_tasks_run_together_and_results_keep_their_order():
    barrier = threading.Barrier(3, timeout=300)
    with Workers(3) as workers:
        assert workers.map(lambda i: (barrier.wait(), i)[1], range(9)) == list(range(9))


def test_a_stream_reads_only_a_little_ahead():
    source = itertools.count()
    with Workers(2) as workers:
        assert list(itertools.islice(workers.stream(abs, source), 3)) == [0, 1, 2]
    assert next(source) < 10


def test_an_error_surfaces_and_the_threads_end():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError), Workers(2) as workers:
        workers.map(lambda i: 1 / i, range(-5, 100))
    assert threading.active_count() == before


@given(st.lists(st.integers(0, 20), max_size=30), st.integers(1, 50))
def test_parts_cover_every_row_once(lengths, work):
    parts = split_rows(np.cumsum([0, *lengths]), work)
    assert [row for part in parts for row in range(*part)] == list(range(len(lengths)))
    assert all(sum(lengths[start : stop - 1]) <= work for start, stop in parts)
