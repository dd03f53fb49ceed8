# ruff: noqa: F401, F811
"""A real scheduler and two worker processes on loopback."""

import os
import socket

import pytest

import pagekin
from pagekin import Collection
from pagekin.core.errors import PagekinError, UsageError
from pagekin.parallel import dask_workers as jobs_cluster
from support.operating import predictions, record, small_blocks, swap_labels, trained

distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    # Even with no dashboard the scheduler serves HTTP, so that is kept on loopback too.
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False},
        dashboard_address="127.0.0.1:0",
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as own:
        yield own


def test_add_and_classify_equal_the_local_ones(client, trained, small_blocks, tmp_path):
    address, new = client.scheduler.address, [record(n) for n in range(1000, 1070)]
    new.append({"id": "html", "html": "<title>Fruit</title><p>Apples and pears.</p>"})
    assert trained.classify(new, scheduler=address) == trained.classify(new, jobs=1)
    there, here = Collection(tmp_path / "there"), Collection(tmp_path / "here")
    assert there.add(new, scheduler=address) == here.add(new, jobs=1)
    assert there.search("wb OR pears") == here.search("wb OR pears") and there.check().ok


@pytest.mark.parametrize("killed", [0, 1, 2])
def test_predictions_equal_the_local_ones_even_if_workers_are_killed(client, trained, small_blocks, killed):
    import psutil

    client.wait_for_workers(2)
    trained.label("new", pages=["p100", "p101"])
    trained.reclassify()
    local = predictions(trained)
    trained.rollback()
    victims = [psutil.Process(pid) for pid in client.run(os.getpid).values()][:killed]

    def kill(done, total):
        while victims and done > 30:
            victims.pop().kill()

    trained.progress = kill
    assert trained.reclassify(scheduler=client.scheduler.address).pages == 298
    assert predictions(trained) == local and not victims


def test_a_worker_with_another_version_is_refused(client, trained, monkeypatch):
    monkeypatch.setattr(jobs_cluster, "__version__", "99")
    with pytest.raises(PagekinError, match=r"has pagekin \d.*this is pagekin 99"):
        trained.reclassify(scheduler=client.scheduler.address)
    assert predictions(trained) == {}


def test_a_scheduler_without_workers(trained, monkeypatch):
    monkeypatch.setattr(jobs_cluster, "WORKER_SECONDS", 0.1)
    with local_cluster(0) as cluster, pytest.raises(PagekinError, match="dask worker"):
        trained.reclassify(scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer(trained, monkeypatch, listens):
    monkeypatch.setattr(jobs_cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        with pytest.raises(PagekinError, match="No Dask scheduler answers"):
            trained.reclassify(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "nonsense://127.0.0.1:1"])
def test_a_malformed_address(trained, address):
    with pytest.raises(UsageError):
        trained.reclassify(scheduler=address)
