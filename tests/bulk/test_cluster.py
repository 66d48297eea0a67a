import json
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import freewidth as fw
from freewidth.bulk.backlog import Pools
from freewidth.bulk.dispatch import run_all
from freewidth.options import SolveParameters

OPTIONS = {"k": 5, "group": "team", "by": "site"}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler, to which a test adds worker processes."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    def add_workers(count):
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(count)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    try:
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = announced_address(tmp_path / "scheduler.json", scheduler)
        yield SimpleNamespace(address=address, scheduler=scheduler, add_workers=add_workers)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def announced_address(file, scheduler):
    while scheduler.poll() is None:
        try:
            return json.loads(file.read_text())["address"]
        except (FileNotFoundError, json.JSONDecodeError):
            time.sleep(0.05)
    pytest.fail("the scheduler did not start")


def test_results_equal_the_local_run_although_a_worker_is_killed(table, cluster):
    expected = fw.measure(table, workers=1, **OPTIONS)
    victim, _ = cluster.add_workers(2)
    killed_at = []

    def kill_one(progress):
        if progress.closed >= 5 and not killed_at:
            victim.kill()
            killed_at.append(progress.closed)

    batch = fw.measure(table, scheduler=cluster.address, workers=2, progress=kill_one, **OPTIONS)
    assert 5 <= killed_at[0] < 20
    assert victim.wait() != 0
    assert batch == expected

    with pytest.importorskip("distributed").Client(cluster.address, set_as_default=False) as client:
        assert fw.measure(table, executor=client, **OPTIONS) == expected
        assert client.status == "running"
    with pytest.raises(fw.InputError, match="closed"):
        fw.measure(table, executor=client, **OPTIONS)

    options = {"k": 5, "group": "team", "ignore": "site", "resample": 6}
    assert fw.measure(table[:40], scheduler=cluster.address, **options) == fw.measure(table[:40], **options)


def test_an_unfit_cluster_is_refused_and_a_lost_one_leaves_the_finished_pools(
    table, cluster, monkeypatch, paced
):
    paced(waiting_for_a_worker=0.2)
    with pytest.raises(fw.InputError, match="dask worker"):
        fw.measure(table, scheduler=cluster.address, **OPTIONS)
    paced()
    cluster.add_workers(1)
    with monkeypatch.context() as patch:
        patch.setattr("freewidth.bulk.cluster.__version__", "0.0.0")
        with pytest.raises(fw.InputError, match=r"Install freewidth 0\.0\.0"):
            fw.measure(table, scheduler=cluster.address, **OPTIONS)

    def kill_scheduler(progress):
        if progress.closed:
            cluster.scheduler.kill()

    pools, parameters = (
        Pools([1] * 500, lambda pool: pool),
        SolveParameters(workers=1, progress=kill_scheduler),
    )
    outcome = run_all(lambda pool, parameters: pool, pools, parameters, None, cluster.address)
    assert outcome.answers and outcome.failures
    assert len(outcome.answers) + len(outcome.failures) == 500


def test_an_unreachable_scheduler_is_one_clear_error(table, paced):
    pytest.importorskip("distributed", reason="needs the dask extra")
    paced(connecting=0.3)
    with socket.socket() as reserved:  # bound but not listening, so that nothing else can answer there
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        for address in (f"tcp://127.0.0.1:{port}", f"nonsense://127.0.0.1:{port}", "tcp://127.0.0.1:port"):
            with pytest.raises(fw.InputError, match="No Dask scheduler answers"):
                fw.measure(table, scheduler=address, **OPTIONS)
        with pytest.raises(fw.InputError, match="without TLS certificates"):
            fw.measure(table, scheduler=f"tls://127.0.0.1:{port}", **OPTIONS)


def test_a_missing_extra_says_what_to_install(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(fw.InputError, match=r'pip install "\.\[dask\]"'):
        fw.measure(table, scheduler="unused", **OPTIONS)
