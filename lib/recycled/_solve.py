"""Solve the theory several times over, to remove the time step and measure the uncertainty."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lib._core import checks
from lib._core.checks import Array
from lib._core.ensemble import run_ensemble, workers
from lib.recycled._learners import CommitteeLearner, Learner, learner_for
from lib.recycled._results import Solution
from lib.recycled._tasks import Committee, Perceptron

BATCHES = 8
MAX_PLACES = 4000
_SAMPLES, _RESOLVED = 480_000, 1e-6
# Where each batch holds its results from the two time steps.
_FINE, _COARSE = 0, 1


def _grid(t: Array, dt: float, K: int) -> tuple[Array, NDArray[np.int64]]:
    """Return times from 0 in steps of at most `dt`, and the places of `t`, which are even."""
    # A short J turns quickly, so the steps start small: they are even in c, for t = c²/(c + ramp).
    ramp = 10 * dt
    clock = np.append(0, t / 2 + np.sqrt(t) * np.sqrt(t + 4 * ramp) / 2)
    with np.errstate(over="ignore"):
        counts = 2 * np.ceil(np.diff(clock) / (2 * dt))
    if not K * counts.sum() <= MAX_PLACES:
        raise ValueError(
            f"the theory remembers up to {MAX_PLACES // K} steps at K={K}, but these times need "
            f"{counts.sum():.4g} at dt={dt:.3g}: ask for fewer or earlier times, raise dt, or use "
            "simulate"
        )
    stops = counts.cumsum().astype(np.int64)
    c = np.interp(np.arange(stops[-1] + 1), np.append(0, stops), clock)
    return c**2 / (c + ramp), stops


def _check_memory(learner: Learner, t: Array, samples: int, steps: int) -> None:
    """Refuse histories that would not fit. For each example, n entries take n²/4 + 25n bytes."""
    K, M, batch = learner.K, learner.M, samples / BATCHES
    rate, passes = batch / min(learner.alpha, 1), t[-1] / learner.alpha
    # A measurement needs room for one more draw.
    draws = rate * t[-1] + batch
    examples = min(learner.alpha * rate, draws)
    # The mean square of a Poisson count is its mean times one more than its mean.
    squares = min(draws * (passes + 3), examples * (steps + 1) ** 2)
    histories = K**2 * squares / 4 + draws * (33 * K + 16) + examples * (24 * M + 32)
    checks.within_memory(
        f"the theory up to t={t[-1]:g}",
        workers(BATCHES) * (histories + 16 * (K * steps) ** 2) + 3 * samples * len(t) * K,
        "lower samples or the last time, or use simulate",
    )


def _extrapolated(Q: Array, R: Array, *errors: Array) -> list[Array]:
    """Return each batch's values at a step of zero. The second axes hold (fine, coarse).

    The error is proportional to the step, so 2 × fine − coarse cancels it. The students' length
    and the errors may grow or shrink exponentially, so for those the same is done to the logarithm.
    """

    def ratio(fine: Array, coarse: Array) -> Array:
        return np.divide(fine, coarse, out=np.ones_like(fine), where=coarse > 0)

    lengths = ratio(*np.sqrt(abs(Q.trace(axis1=-2, axis2=-1))).swapaxes(0, 1))[..., None, None]
    scaled = [(Q, lengths**2), (R, lengths), *((e, ratio(*e.mean(axis=0))) for e in errors)]
    return [scale * (2 * pair[:, _FINE] - scale * pair[:, _COARSE]) for pair, scale in scaled]


def _check_batches(
    learner: Learner, t: Array, samples: int, Q: Array, R: Array, error: Array
) -> None:
    """Refuse batches that went different ways, so that their mean error is no student's."""
    together = learner.generalization_error(
        Q.mean(axis=0), R.mean(axis=0), np.tile(learner.v, (len(t), 1))
    )
    allowed = 0.01 * max(1, math.sqrt(_SAMPLES / learner.K / samples)) * together
    allowed += _RESOLVED * learner.unit
    if (apart := abs(error.mean(axis=0) - together) > allowed).any():
        raise RuntimeError(
            f"by t={t[apart][0]:g} the sampling's own noise has ended a plateau: start the units "
            "further apart, raise samples or stop earlier, or at alpha=inf use committee.integrate"
        )


def _solved(learner: Learner, t: Array, samples: int, dt: float, seed: Any) -> dict[str, Array]:
    """Return the arrays of a `Solution`."""
    grid, stops = _grid(t, dt, learner.K)
    _check_memory(learner, t, samples, len(grid))

    from lib.recycled._cavity import on_two_grids

    batch = partial(on_two_grids, learner, samples // BATCHES, grid, stops)
    Q, R, error, training, x, y, labels = run_ensemble([batch] * BATCHES, rng=seed, executor=None)
    _check_batches(learner, t, samples, Q[:, _FINE], R[:, _FINE], error[:, _FINE])
    found = {
        "v": np.tile(learner.v, (len(t), 1)),
        "fields": np.concatenate(x, axis=1),
        "teacher_fields": np.concatenate(y),
        "labels": np.concatenate(labels),
    }
    pairs = {"Q": Q, "R": R, "generalization": error, "training": training}
    for (name, pair), best in zip(pairs.items(), _extrapolated(Q, R, error, training), strict=True):
        found[name if name in ("Q", "R") else f"{name}_error"] = best.mean(axis=0)
        found[f"{name}_sampling"] = best.std(axis=0, ddof=1) / math.sqrt(BATCHES)
        found[f"{name}_step"] = abs(np.mean(best - pair[:, _FINE], axis=0))
    return found


def _settled(
    solved: Callable[[float], dict[str, Array]], dt: float, names: Sequence[str], resolved: float
) -> tuple[dict[str, Array], float]:
    """Return a solution whose errors of these `names` have settled, and its time step."""
    found = solved(dt)
    # What a correction leaves is of the order of its square.
    if all((found[f"{n}_step"] < 0.1 * found[f"{n}_error"] + 10 * resolved).all() for n in names):
        return found, dt
    rough = solved(2 * dt)
    # What remains falls as the square of the step, so it is a third of the last change.
    while any(
        (
            abs(found[f"{n}_error"] - rough[f"{n}_error"]) / 3
            > 0.01 * found[f"{n}_error"] + found[f"{n}_sampling"] + resolved
        ).any()
        for n in names
    ):
        dt /= 2
        rough, found = found, solved(dt)
    return found, dt


def solve(
    task: Perceptron | Committee,
    t: ArrayLike,
    *,
    samples: int | None = None,
    dt: float | None = None,
    rng: Any = None,
) -> Solution:
    r"""Return the course of learning as N → ∞, from the theory of one typical example.

    The example's field is a Gaussian plus the response to its own kicks. The averages over it are
    taken by sampling, with two time steps, and extrapolated to a step of zero. Nothing is fitted.

    Parameters
    ----------
    task : Perceptron or Committee
        Without `input_variances` and `eta_v`, which only `simulate` serves.
    t : array_like
        Increasing times. Learning starts at t = 0, and may take 4000/K steps, of which each time
        needs at least two.
    samples : int, optional
        How many typical examples to measure, from 8000 up. The default is 480000/K. Four times as
        many halve the sampling error.
    dt : float, optional
        The longest time step. The default is 0.06 divided by an estimate of the fastest rate in
        the task. Where the correction for that step is large, it is halved until the errors settle.
    rng : int or numpy.random.Generator, optional

    Raises
    ------
    OverflowError
        If the weights diverge, as in `simulate`.
    RuntimeError
        If the student leaves a plateau through the sampling's own noise, which disturbs the
        overlaps by about √(8/samples).

    Notes
    -----
    In the cases that we test, up to t = 20, the defaults give a perceptron's errors to 0.003 and a
    committee's to 2% (its generalization error at α = ∞ to 1%). A committee's errors have an
    absolute error of 10⁻⁶ besides, in the units that `committee.integrate` describes. The result
    states its own uncertainty, which is largest for the training error at α ≤ 1.

    The work has two parts. Sampling grows as t while t < α, and as t³ once the examples have been
    drawn some tens of times. The kernels that the examples share cost (Kt/dt)³.

    Examples
    --------
    >>> from lib import hebbian, recycled
    >>> task = recycled.Perceptron(hebbian.Model(a=0, alpha=1), rule="adatron")
    >>> theory = recycled.solve(task, [0, 2], samples=80_000, rng=0)
    >>> theory.generalization_error.round(2)
    array([0.5 , 0.41])
    """
    t = checks.times("t", t)
    learner = learner_for(task, t)
    if isinstance(learner, CommitteeLearner):
        if not learner.setup.white:
            raise ValueError(
                "the theory of a fixed set needs input_variances=None and no teacher_bands: use "
                "recycled.simulate"
            )
        if learner.eta_v.top > 0:
            raise ValueError("the theory of a fixed set needs eta_v=0: use recycled.simulate")
        learner.setup.check_steps(learner.eta.top)
    if samples is None:
        samples = max(_SAMPLES // learner.K, 8000)
    samples = checks.integer("samples", samples, low=8000, high=1e9)
    source, seed = checks.seeded(rng)

    def solved(dt: float) -> dict[str, Array]:
        # Every time step gets the same sample.
        return _solved(learner, t, samples, checks.number("dt", dt, low=1e-100, high=1e100), seed)

    if dt is None:
        dt = 0.06 / max(learner.speed() * max(1, 1 / learner.alpha) + learner.decay, 1e-9)
        # A perceptron's training error counts signs, and does not settle smoothly.
        errors = (
            ["generalization", "training"] if isinstance(task, Committee) else ["generalization"]
        )
        found, dt = _settled(solved, dt, errors, _RESOLVED * learner.unit)
    else:
        found = solved(dt)
    # A caller's own generator moves on, so that the next call differs.
    source.integers(2**63, size=4)
    if isinstance(task, Perceptron):
        # AdaTron drives some fields towards zero, until their signs are no longer resolved.
        blur = 3 * np.sqrt(learner.jitter * abs(found["Q"]))
        found["training_step"] += np.mean(abs(found["fields"]) < blur, axis=(1, 2))
    return Solution._of(task, learner, {"t": t} | found, samples=samples, dt=float(dt), seed=seed)
