import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import freewidth as fw
from freewidth.bulk.backlog import Pools
from freewidth.bulk.dispatch import run_all
from freewidth.bulk.local import LocalWorkers
from freewidth.bulk.pacing import Pacing
from freewidth.options import SolveParameters

EAGER = {
    "worth_starting": -float("inf"),
    "poll": 0.001,
}  # worker processes start however little work there is
OPTIONS = {"k": 5, "group": "team", "by": "site"}


def numbered(count):
    """Pools that are just their numbers, for jobs that test the dispatch alone."""
    return Pools([1] * count, lambda pool: pool)


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_results_are_the_same_on_threads(table, objective):
    with ThreadPoolExecutor(3) as threads:
        batch = fw.measure(table, objective=objective, executor=threads, **OPTIONS)
    assert batch == fw.measure(table, objective=objective, workers=1, **OPTIONS)


def test_results_are_the_same_on_processes(table, paced):
    paced(**EAGER)
    expected = fw.measure(table, workers=1, **OPTIONS)
    assert fw.measure(table, workers=2, **OPTIONS) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert fw.measure(table, executor=processes, **OPTIONS) == expected


def test_quick_work_stays_in_this_process():
    outcome = run_all(
        lambda pool, parameters: os.getpid(), numbered(20), SolveParameters(workers=4), None, None
    )
    assert set(outcome.answers.values()) == {os.getpid()}


def test_slow_work_is_shared_with_a_second_process():
    outcome = run_all(
        lambda pool, parameters: time.sleep(0.03) or os.getpid(),
        numbered(20),
        SolveParameters(workers=2),
        None,
        None,
        Pacing(worth_starting=0.1),
    )
    assert len(outcome.answers) == 20
    assert len(set(outcome.answers.values())) == 2


def test_this_process_does_it_all_where_no_other_can_start(monkeypatch):
    def refuse(count):
        raise OSError("no semaphores")

    monkeypatch.setattr("freewidth.bulk.dispatch.LocalWorkers", refuse)
    outcome = run_all(
        lambda pool, parameters: time.sleep(0.002) or pool,
        numbered(9),
        SolveParameters(workers=2),
        None,
        None,
        Pacing(**EAGER),
    )
    assert outcome.answers == {pool: pool for pool in range(9)}


@pytest.mark.parametrize("deadline", [1.0, -1.0])
def test_every_pool_runs_once_with_one_thread_and_the_whole_limit(deadline):
    seen = []
    with ThreadPoolExecutor(2) as threads:
        parameters = SolveParameters(time_limit=7.0, workers=2, seed=5)
        outcome = run_all(
            lambda pool, parameters: seen.append(pool) or (pool, parameters),
            numbered(300),
            parameters,
            threads,
            None,
            Pacing(chunk_deadline=deadline),
        )
    assert sorted(seen) == list(range(300))
    assert outcome.answers == {
        pool: (pool, SolveParameters(time_limit=7.0, workers=1, seed=5)) for pool in range(300)
    }


def test_an_unexpected_error_costs_one_pool():
    outcome = run_all(lambda pool, parameters: 6 // pool, numbered(4), SolveParameters(workers=1), None, None)
    assert outcome.answers == {1: 6, 2: 3, 3: 2}
    assert "ZeroDivisionError" in outcome.failures[0]


def test_a_pool_that_kills_its_worker_takes_no_other_with_it():
    with LocalWorkers(1) as workers:
        outcome = run_all(
            lambda pool, parameters: os._exit(1) if pool == 11 else pool,
            numbered(30),
            SolveParameters(workers=1),
            workers,
            None,
        )
    assert list(outcome.failures) == [11]
    assert outcome.answers == {pool: pool for pool in range(30) if pool != 11}


def test_an_executor_that_stops_leaves_the_finished_pools():
    threads = ThreadPoolExecutor(1)

    def job(pool, parameters):
        if pool == 3:
            threads.shutdown(wait=False)
        return pool

    outcome = run_all(job, numbered(100), SolveParameters(workers=1), threads, None)
    assert {0, 1, 2, 3} <= set(outcome.answers)
    assert sorted([*outcome.answers, *outcome.failures]) == list(range(100))
    assert "stopped taking work" in outcome.failures[99]


@pytest.mark.parametrize(
    ("where", "message"),
    [({"executor": 4}, "not int"), ({"executor": ThreadPoolExecutor(1), "scheduler": "x"}, "not both")],
)
def test_a_wrong_executor_is_refused(table, where, message):
    with pytest.raises(fw.InputError, match=message):
        fw.measure(table, **where, **OPTIONS)


SCRIPT = """
import sys
import numpy as np, polars as pl
import freewidth as fw
from freewidth.bulk import dispatch

dispatch.WORTH_STARTING_SECONDS = -np.inf
dispatch.POLL_SECONDS = 0.001
print("started", flush=True)
count = int(sys.argv[1])
rows = np.arange(count * 20)
frame = pl.DataFrame({"x": np.sin(rows), "y": np.cos(rows * 3), "team": rows % 3, "site": rows // 20})
frame.group_by("site").len()  # polars' threads are running from here on
said = []

def progress(progress):
    import multiprocessing
    if not said and progress.closed > 300 and multiprocessing.active_children():
        said.append(print("under way", flush=True))

try:
    batch = fw.measure(frame, 4, group="team", by="site", workers=2, progress=progress)
except fw.Interrupted as stop:
    batch = stop.result
print(len(batch.curves), len(batch.unfinished))
"""


def start_script(folder, pools):
    (folder / "script.py").write_text(SCRIPT)
    return subprocess.Popen(
        [sys.executable, folder / "script.py", str(pools)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )


def test_a_script_needs_no_main_guard(tmp_path):
    assert start_script(tmp_path, 30).communicate(timeout=300) == ("started\n30 0\n", "")


def test_ctrl_c_at_a_terminal_ends_the_workers_quietly(tmp_path):
    script = start_script(tmp_path, 20_000)
    assert [script.stdout.readline(), script.stdout.readline()] == ["started\n", "under way\n"]
    os.killpg(script.pid, signal.SIGINT)
    printed, errors = script.communicate(timeout=60)  # the pipes close only when the workers have gone
    finished, unfinished = map(int, printed.split())
    assert errors == ""
    assert finished > 300
    assert unfinished == 20_000 - finished > 0
