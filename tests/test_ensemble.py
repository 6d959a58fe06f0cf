import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from distributed import Client
from tqdm import tqdm

from lib import committee, hebbian
from lib._core.ensemble import run_ensemble
from lib._core.progress import progress_bar


def both(executor):
    model = committee.Model(K=2, M=3)
    start = committee.random_state(model, N=50, rng=0)
    options = {"N": 50, "runs": 5, "rng": 7, "executor": executor}
    return (
        committee.simulate(model, start, eta=committee.annealed(2), alpha=[1, 5], **options).Q,
        hebbian.simulate(hebbian.Model(a=1, alpha=2, gamma=0.5), [1, 2], **options).fields,
    )


@contextmanager
def dask():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client.get_executor()


@pytest.mark.parametrize(
    "workers",
    [
        lambda: ThreadPoolExecutor(1),
        lambda: ThreadPoolExecutor(5),
        lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
        dask,
    ],
    ids=["one thread", "five threads", "processes", "dask"],
)
def test_a_seed_gives_the_same_runs_whoever_does_them(workers):
    with workers() as executor:
        for theirs, default in zip(both(executor), both(None), strict=True):
            np.testing.assert_array_equal(theirs, default)
            assert not np.array_equal(theirs[0], theirs[1])


def test_a_failed_run_stops_the_others():
    first, stopped = threading.Lock(), threading.Event()
    both_running = threading.Barrier(2)

    def task(rng, report):
        both_running.wait()
        if first.acquire(blocking=False):
            raise ArithmeticError("first")
        try:
            while True:
                report(0.5)
        finally:
            stopped.set()

    with ThreadPoolExecutor(2) as executor, pytest.raises(ArithmeticError, match="first"):
        run_ensemble([task] * 2, rng=0, executor=executor)
    assert stopped.is_set()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux can pin a process")
def test_a_process_pinned_to_one_core_gets_one_worker():
    program = """
import os
from lib._core.ensemble import workers
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.cpu_count = lambda: 32
print(workers(12))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timer")
def test_interrupts_at_any_moment_leave_no_worker_stuck():
    program = """
import signal
import numpy as np
from lib._core.ensemble import run_ensemble
signal.signal(signal.SIGALRM, signal.default_int_handler)
def task(rng, report):
    while rng.random() > 0.002:
        report(0)
    return [np.zeros(1)]
run_ensemble([task] * 2, rng=0, executor=None)
for delay in np.linspace(0.01, 0.3, 30):
    try:
        # Python drops an interrupt that lands in a finaliser, so a second one follows.
        signal.setitimer(signal.ITIMER_REAL, delay, 2)
        while True:
            run_ensemble([task] * 3000, rng=0, executor=None)
    except KeyboardInterrupt:
        signal.setitimer(signal.ITIMER_REAL, 0)
"""
    # The process cannot exit while a worker waits for a lock.
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


@pytest.mark.parametrize(
    "work",
    [
        "simulate(model, start, eta=0.2, alpha=[0, 1e4], N=1e6, runs=4)",
        "integrate(model, start, eta=lambda a: 1 + a % 1, alpha=[0, 2e4])",
    ],
    ids=["simulate", "integrate"],
)
def test_long_work_shows_a_bar_and_an_interrupt_ends_it(work):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    program = f"""
import signal
from lib import committee
signal.signal(signal.SIGINT, signal.default_int_handler)
model = committee.Model(K=3, M=4)
start = committee.random_state(model)
committee.{work}
"""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = subprocess.Popen([sys.executable, "-c", program], stderr=terminal)
    os.close(terminal)
    try:
        assert b"%|" in os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        # The work would take minutes, and the process cannot exit while a worker goes on.
        assert process.wait(timeout=120) == -signal.SIGINT
    finally:
        process.kill()
        os.close(screen)


def test_inside_a_users_sweep_there_is_no_second_bar(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    with tqdm(total=2, disable=False), progress_bar(1) as inner:
        assert inner.disable
    with progress_bar(1) as alone:
        assert not alone.disable


def test_a_lambda_in_a_process_pool_is_refused_with_the_remedy():
    model, start = committee.Model(1, 1), committee.State([[1]], [[0]])
    with ProcessPoolExecutor(1) as pool, pytest.raises(TypeError, match="lambda.*top level"):
        committee.simulate(model, start, eta=lambda a: 0 * a, alpha=1, N=9, executor=pool)
