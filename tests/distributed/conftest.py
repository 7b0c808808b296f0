import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package")
def client():
    """Two worker processes on loopback. A killed one is started again."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
