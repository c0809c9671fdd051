"""A real adaptive cluster, which starts with no workers."""

from functools import partial

import pytest

from caseloop.errors import CaseloopError
from caseloop.parallel import cluster as connection

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture
def empty(monkeypatch):
    """No worker can start within the patience that a fixed cluster gets."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        connected = connection._connect(cluster.scheduler_address)
        monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
        monkeypatch.setattr(connection, "_COUNT_SECONDS", 0.01)
        yield cluster
        connection._clusters.pop(connected.address).close()


def test_it_is_waited_for_and_grows_with_the_work_that_is_left(empty, caplog):
    empty.adapt(minimum=0, maximum=3, interval="200ms")
    sizes, items = [], range(-60, 0)

    def watched():
        for item in items:
            sizes.append(len(empty.worker_spec))
            yield item

    results = connection.Dask(empty.scheduler_address, None, len(items)).map(partial(partial, abs), watched())
    assert sorted(results) == list(range(1, 61))
    assert (sizes[0], max(sizes)) == (0, 3)
    assert "to start a worker" in caplog.text


def test_the_wait_follows_the_setting_of_dask(empty):
    import dask

    with (
        dask.config.set({"distributed.scheduler.no-workers-timeout": "50ms"}),
        pytest.raises(CaseloopError, match=r"no worker for 0.05 s"),
    ):
        list(connection.Dask(empty.scheduler_address).map(dict, [1]))
