"""Run independent simulations on every core, with a progress bar and a prompt stop."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import (
    FIRST_EXCEPTION,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib._core.progress import progress_bar

Report = Callable[[float], None]
Task = Callable[[np.random.Generator, Report], Sequence[Array]]


def workers(runs: int) -> int:
    """Return how many runs are in memory at once, unless the caller brings an executor."""
    # Unlike os.cpu_count, this one knows the process's affinity and its container's quota.
    from joblib import cpu_count

    return min(runs, cpu_count()) if runs > 1 else 1


def _unheard(fraction: float) -> None:
    """Stand in for the report of a run in another process, which cannot reach the bar."""


class _Ensemble:
    """Runs under way. `done` says how far each is, and `stopped` ends them."""

    def __init__(self, tasks: Sequence[Task], streams: list[np.random.Generator]) -> None:
        self.tasks, self.streams = tasks, streams
        self.done, self.stopped = np.zeros(len(streams)), False
        # Receives the list of results, or the error that ended the runs.
        self.outcome: SimpleQueue[Any] = SimpleQueue()

    def report(self, run: int, fraction: float) -> None:
        if self.stopped:
            raise CancelledError
        self.done[run] = fraction

    def supervise(self, executor: Executor | None) -> None:
        futures = {}
        try:
            pool = executor or ThreadPoolExecutor(workers(len(self.streams)))
            local = isinstance(pool, ThreadPoolExecutor)
            for run, stream in enumerate(self.streams):
                self.report(run, 0)
                listener = partial(self.report, run) if local else _unheard
                futures[pool.submit(self.tasks[run], stream, listener)] = run
            pending = set(futures)
            while pending:
                if self.stopped:
                    raise CancelledError
                finished, pending = wait(pending, timeout=0.2, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                    self.done[futures[future]] = 1
            self.outcome.put([future.result() for future in futures])
        except BaseException as error:
            self.stopped = True
            for future in futures:
                future.cancel()
            self.outcome.put(error)


def _check_executor(executor: Any, task: Task) -> None:
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures executor, not {executor!r:.60}: "
            "for Dask, pass client.get_executor()"
        )
    if isinstance(executor, ProcessPoolExecutor):
        try:
            # The callback keeps large arrays from being copied for this trial.
            pickle.dumps(task, protocol=5, buffer_callback=lambda _: None)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise TypeError(
                "a process pool cannot pickle a lambda or a nested function: define your rate, "
                f"rule or activation at the top level of a module, or leave out executor ({error})"
            ) from error


def run_ensemble(tasks: Sequence[Task], *, rng: Any, executor: Executor | None) -> list[Array]:
    """Return the arrays of each ``task(rng, report)``, with a new first axis that counts the runs.

    Each run has a stream of its own, so the results do not depend on who runs them. A task calls
    ``report(fraction_done)`` often: that moves the bar, and raises after an interrupt. The default
    workers are threads, so a task's inner loop has to release the GIL.
    """
    _check_executor(executor, tasks[0])
    # The generator's own spawn would look only at its seed, and ignore its state.
    parent = np.random.default_rng(checks.generator(rng).integers(2**63, size=4))
    ensemble, outcome = _Ensemble(tasks, parent.spawn(len(tasks))), None
    try:
        # An interrupt can land while this thread holds a future's lock, which is then never
        # released. So only another thread, which no interrupt reaches, touches the futures.
        Thread(target=ensemble.supervise, args=[executor], daemon=True).start()
        with progress_bar(len(tasks)) as bar:
            while outcome is None:
                with suppress(Empty):
                    outcome = ensemble.outcome.get(timeout=0.2)
                bar.update(ensemble.done.sum() - bar.n)
    finally:
        ensemble.stopped = True
    if isinstance(outcome, BaseException):
        raise outcome
    return [np.stack(quantity) for quantity in zip(*outcome, strict=True)]
