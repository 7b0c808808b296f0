import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized(reason): left out of `make sanitize`")


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("unsanitized")
    if marker and "SEMVEC_SANITIZER_REPORTS" in os.environ:
        pytest.skip(marker.args[0])


@pytest.fixture
def unchecked_save(monkeypatch):
    """Lets `save` write a file that `load` must refuse."""
    monkeypatch.setattr("semvec_fast._core.storage._check_loadable", lambda kind, fields: None)


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
