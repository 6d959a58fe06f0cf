"""Train real networks of N inputs on a fixed training set."""

from __future__ import annotations

import math
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.ensemble import run_ensemble, workers
from lib.recycled._learners import learner_for
from lib.recycled._results import Simulation
from lib.recycled._tasks import Committee, Perceptron


def simulate(
    task: Perceptron | Committee,
    t: ArrayLike,
    *,
    N: int,
    runs: int = 1,
    rng: Any = None,
    executor: Executor | None = None,
    max_steps: float = checks.MAX_STEPS,
) -> Simulation:
    """Train real networks step by step, each with its own teacher and its own set of ±1 inputs.

    A step costs KN operations, and each time in `t` costs one pass over the set. A rule of your
    own runs in Python, at some ten microseconds a step.

    Parameters
    ----------
    task : Perceptron or Committee
        The set has round(αN) examples, at one byte a component. At α = ∞ every step has a new
        example, and the training error and the fields are those of N others, never drawn.
    t : array_like
        Increasing times at which to measure, after round(tN) steps. Learning starts at t = 0.
    N : int
        The number of inputs: at least K + M, and above the weight decay.
    runs : int
        The number of independent networks, up to 10⁵.
    rng : int or numpy.random.Generator, optional
    executor : concurrent.futures.Executor, optional
        Who does the runs; by default, a thread on each core. An interrupt stops threads, but in
        other processes it only cancels the runs that have not begun.
    max_steps : float
        The most steps to accept, over all runs. A step or a measurement counts as one for every
        100 weights that it reads.

    Raises
    ------
    OverflowError
        If a committee's overlaps pass 10⁸, or a perceptron's Q leaves the range 10⁻²⁰⁰ to 10²⁰⁰.

    Examples
    --------
    >>> from lib import hebbian, recycled
    >>> task = recycled.Perceptron(hebbian.Model(a=1, alpha=0.5), rule="adatron")
    >>> runs = recycled.simulate(task, [0, 1, 4], N=200, runs=2, rng=0)
    >>> runs.training_error.shape, runs.fields.shape
    ((2, 3), (2, 3, 100))
    """
    t = checks.times("t", t)
    learner = learner_for(task, t)
    K, M, alpha = learner.K, learner.M, learner.alpha
    N = checks.integer("N", N, low=K + M, high=1e9)
    runs = checks.integer("runs", runs, low=1, high=checks.MAX_RUNS)
    sizes, p = learner.sizes(N), N if alpha == math.inf else alpha * N
    if p <= 0.5:
        raise ValueError(f"N={N} leaves no example at alpha={alpha:g}: raise N or alpha")
    records = p * (len(t) * K + M + 1) + len(t) * K * (K + M + 2)
    checks.within_memory(
        f"{runs} × {len(t)} measurements at N={N}, alpha={alpha:g}",
        workers(runs) * (N * (p + 32 * (K + M)) + 8 * records) + 16 * runs * records,
        "lower N, alpha, runs or the number of times",
    )
    checks.within_steps(runs * (N * float(t[-1]) + len(t) * p) * max(1, K * N / 100), max_steps)

    from lib.recycled._network import run

    job = partial(run, learner, sizes, N, round(p), np.rint(N * t).astype(np.int64))
    rng, seed = checks.seeded(rng)
    found = run_ensemble([job] * runs, rng=rng, executor=executor)
    arrays = dict(zip(Simulation._axes, [t, *found], strict=True))
    return Simulation._of(task, learner, arrays, N=N, runs=runs, seed=seed)
