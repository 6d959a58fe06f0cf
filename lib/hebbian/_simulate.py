"""Hebbian learning in a real network, through the explicit solution of equation 5."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lib._core import checks
from lib._core.checks import Array
from lib._core.ensemble import Report, run_ensemble, workers
from lib._core.record import Record
from lib.hebbian._model import Model, check_model, start_across
from lib.hebbian._wedge import error_at_angle, wedge

# Small enough to stay in the cache, and to hear an interrupt within a tenth of a second.
_WORDS, _PATTERNS, _TIMES, _STEPS = 16, 32768, 48, 2**20


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Record):
    """What `simulate` measured. In every array but `t`, the first axis counts runs.

    Attributes
    ----------
    t : ndarray of shape (times,)
    Q, R : ndarray of shape (runs, times)
    generalization_error : ndarray of shape (runs, times)
        Equation 1 at the measured Q and R, against the clean teacher. It treats the fields
        of a new input as Gaussian, which is right to O(1/N).
    training_error : ndarray of shape (runs, times)
        The fraction of stored labels that the student gets wrong. A zero field counts as half.
    fields : ndarray of shape (runs, times, p)
        The student's field on each training example.
    teacher_fields, labels : ndarray of shape (runs, p)
        The teacher's field on each training example, and its stored label.
    """

    t: Array
    Q: Array
    R: Array
    generalization_error: Array
    training_error: Array
    fields: Array
    teacher_fields: Array
    labels: Array

    _axes = {
        "t": "t",
        **dict.fromkeys(["Q", "R", "generalization_error", "training_error"], "run t"),
        "fields": "run t example",
        "teacher_fields": "run example",
        "labels": "run example",
    }


def draw_task(
    model: Model, N: int, rng: np.random.Generator, report: Report
) -> tuple[Array, Array, NDArray[np.uint32], Array]:
    """Draw the teacher, the start, the packed inputs, and −1 for each label to be flipped."""
    p = round(model.alpha * N)
    B, other = rng.standard_normal((2, N))
    B /= math.sqrt(np.sum(B**2))
    other -= np.sum(other * B) * B
    start = model.R0 * B + start_across(model) * other / math.sqrt(np.sum(other**2))
    inputs = np.empty((math.ceil(N / 32), p), np.uint32)
    for word in inputs:
        word[:] = rng.integers(2**32, size=p, dtype=np.uint32)
        report(0)
    return B, start, inputs, np.where(rng.random(p) < model.flip, -1.0, 1.0)


def _blocks(inputs: NDArray[np.uint32]) -> Iterator[tuple[NDArray[np.uint32], slice, slice]]:
    """Yield each block of the inputs, with the components and the patterns that it holds."""
    for mu, w in product(range(0, inputs.shape[1], _PATTERNS), range(0, len(inputs), _WORDS)):
        patterns = slice(mu, mu + _PATTERNS)
        block = np.ascontiguousarray(inputs[w : w + _WORDS, patterns])
        yield block, slice(32 * w, 32 * (w + _WORDS)), patterns


def _run(model: Model, N: int, steps: Array, rng: np.random.Generator, report: Report) -> tuple:
    from lib.hebbian._bits import add_fields, add_patterns

    B, start, inputs, flips = draw_task(model, N, rng, report)
    p, padding = len(flips), -N % 32
    B, start = np.pad(B, (0, padding)), np.pad(start, (0, padding))
    y = np.zeros(p)
    for block, rows, patterns in _blocks(inputs):
        add_fields(block, B[rows].reshape(-1, 1), y[patterns].reshape(-1, 1))
        report(0)
    labels = flips * wedge(model.a, y)

    log_sigma = math.log1p(-model.gamma / N)
    counts, step = np.zeros(p), 0
    Q, R, wrong = np.empty((3, len(steps)))
    fields = np.empty((len(steps), p))
    for group in np.array_split(np.arange(len(steps)), math.ceil(len(steps) / _TIMES)):
        amounts = np.empty((p, len(group)))
        for column, last in enumerate(steps[group]):
            while (size := min(int(last) - step, _STEPS)) > 0:
                discounts = np.exp(log_sigma * np.arange(size - 1, -1, -1))
                counts *= math.exp(log_sigma * size)
                counts += np.bincount(rng.integers(p, size=size), discounts, p)
                step += size
                report(group[0] / len(steps))
            amounts[:, column] = model.eta / N * labels * counts

        J = np.outer(start, np.exp(log_sigma * steps[group]))
        for block, rows, patterns in _blocks(inputs):
            add_patterns(block, amounts[patterns], J[rows])
            report(group[0] / len(steps))
        J[N:] = 0
        x = np.zeros_like(amounts)
        for block, rows, patterns in _blocks(inputs):
            add_fields(block, J[rows], x[patterns])
            report((group[0] + len(group) / 2) / len(steps))
        Q[group], R[group] = np.sum(J**2, axis=0), np.sum(B[:, None] * J, axis=0)
        wrong[group] = (1 - np.mean(np.sign(x) * labels[:, None], axis=0)) / 2
        fields[group] = x.T
    E_g = error_at_angle(model.a, R, np.sqrt(np.maximum(Q - R**2, 0)))
    return Q, R, E_g, wrong, fields, y, labels


def simulate(
    model: Model,
    t: ArrayLike,
    *,
    N: int,
    runs: int = 1,
    rng: Any = None,
    executor: Executor | None = None,
    max_steps: float = checks.MAX_STEPS,
) -> Simulation:
    r"""Train real networks by equation 2, each with its own teacher and ±1 training set.

    By equation 5, :math:`J = \sigma^m J(0) + (\eta/N) \sum_\mu c_\mu T^\mu \xi^\mu`, where
    :math:`\sigma = 1 - \gamma/N` and :math:`c_\mu` is a discounted count of the draws of example μ.
    A step therefore costs O(1), and each time in `t` costs two products with the training set.
    The result is that of the step-by-step rule on the same draws, to rounding error.

    Parameters
    ----------
    model : Model
        Its α must be finite. The training set has round(αN) examples, at one bit a component.
    t : array_like
        Increasing times at which to measure, after round(tN) steps. Learning starts at t = 0.
    N : int
        The input dimension: from 2 to 10⁹, and above γ.
    runs : int
        The number of independent networks, up to 10⁵.
    rng : int or numpy.random.Generator, optional
    executor : concurrent.futures.Executor, optional
        Who does the runs; by default, a thread on each core. An interrupt stops threads, but in
        other processes it only cancels the runs that have not begun.
    max_steps : float
        The most steps to accept, over all runs. A measurement counts as one step for every 1000
        components in the training set.

    Examples
    --------
    >>> from lib import hebbian
    >>> runs = hebbian.simulate(hebbian.Model(a=1, alpha=0.5), [0, 1, 4], N=200, runs=2, rng=0)
    >>> runs.training_error.shape, runs.fields.shape
    ((2, 3), (2, 3, 100))
    """
    check_model(model)
    t = checks.times("t", t)
    N = checks.integer("N", N, low=2, high=1e9)
    runs = checks.integer("runs", runs, low=1, high=checks.MAX_RUNS)
    if model.alpha == math.inf:
        raise ValueError("a simulation stores its training set, so alpha must be finite")
    p = model.alpha * N
    if p <= 0.5:
        raise ValueError(f"N={N} leaves no example at alpha={model.alpha:g}: raise N or alpha")
    if model.gamma >= N:
        raise ValueError(f"N must exceed gamma={model.gamma:g}, but it is {N}")
    working = p * (N + 31) / 8 + 32 * (p + N) * (min(len(t), _TIMES) + 2)
    checks.within_memory(
        f"{runs} × {len(t)} measurements at N={N}, alpha={model.alpha:g}",
        workers(runs) * working + 16 * runs * (p + 4) * (len(t) + 2),
        "lower N, alpha, runs or the number of times",
    )
    checks.within_steps(runs * N * (float(t[-1]) + len(t) * p / 1000), max_steps)
    task = partial(_run, model, N, np.rint(N * t))
    rng, seed = checks.seeded(rng)
    found = run_ensemble([task] * runs, rng=rng, executor=executor)
    return Simulation(t, *found)._made_with(model=model, N=N, runs=runs, seed=seed)
