"""Simulate any update rule that is written for real weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array
from lib._core.settings import NotStored
from lib.committee._model import Model
from lib.committee._simulation.own_step import Step
from lib.committee._simulation.setup import Setup, setups_for
from lib.committee._simulation.simulate import Simulation
from lib.committee._simulation.step_runs import TOGETHER, StepRuns
from lib.committee._start import input_size
from lib.committee._state import State


@dataclass(frozen=True, eq=False, repr=False)
class StepSimulation(Simulation):
    """A `Simulation` of the students, with the overlaps of any extra rows, or None for those.

    If the extra rows are a running mean of the students, ``State(Q_extra[run, time],
    R_extra[run, time])`` is its state.

    Attributes
    ----------
    Q_extra, R_extra, Q_across : ndarray of shapes (runs, times, extra, ·)
        The extra rows' overlaps with each other, with the teachers and with the students.
    """

    Q_extra: Array | None = None
    R_extra: Array | None = None
    Q_across: Array | None = None

    _axes = Simulation._axes | {
        "Q_extra": "run alpha extra other_extra",
        "R_extra": "run alpha extra teacher",
        "Q_across": "run alpha extra student",
    }


def _check_cost(
    setups: list[Setup], ends: Array, N: int, batch: int, extra: int, literal: bool, limit: float
) -> None:
    """Refuse a simulation that would need too much memory or too many steps."""
    model, runs = setups[0].model, len(setups)
    rows, examples = model.K + extra + model.M, batch if literal else max(batch, TOGETHER)
    d = N if literal else min(N, rows + examples)
    # A step makes a few copies of W and of its inputs, and a trial of it several more.
    memory = runs * ((6 if literal else 12) * (rows + examples) * d + 4 * len(ends) * rows**2)
    checks.within_memory("this simulation", 8 * memory, "lower batch, runs, N or len(alpha)")
    # A call of Python takes as long as a hundred compiled steps.
    each = 100 + runs * rows * batch * d / 100
    checks.within_steps(float(ends[-1]) * each + runs * len(ends) * rows**2 * d / 100, limit)


def simulate_step(
    model: Model,
    start: State | Sequence[State],
    step: Step,
    *,
    alpha: ArrayLike,
    N: int,
    batch: int = 1,
    extra: int = 0,
    runs: int | None = None,
    rng: Any = None,
    method: Literal["fast", "literal"] = "fast",
    max_steps: float = checks.MAX_STEPS,
) -> StepSimulation:
    r"""Train networks of N inputs by your own update rule, at a cost that does not depend on N.

    Write ``step(W, v, batch)`` in NumPy as you would for real weights, and return the new
    ``(W, v)``. It may work in place. It gets all the runs at once:

    - W, of shape (runs, K + extra, d), holds the students, and then rows that start at zero;
    - v, of shape (runs, K), holds the output weights;
    - ``batch.inputs`` has shape (runs, batch, d), and ``batch.labels``, noise included,
      (runs, batch);
    - ``batch.N`` is the number of inputs, which d is not, ``batch.alpha`` is the examples seen so
      far over N, and ``batch.rng`` is for masks and the like.

    Parameters
    ----------
    model : Model
        It gives the teacher, the noise and the activation with which the error is measured. The
        inputs are white, and any weight decay belongs in the step.
    start : State or sequence of State
        For every run, or for each. Training starts at α = 0, whatever time a state comes from.
    step : callable
    alpha : array_like
        Increasing times at which to measure, after round(αN/batch) steps.
    N : int
        The number of inputs, from K + M to 10¹⁵.
    batch, extra : int
        The examples in each step, and the further rows of W, as for momentum or a running mean.
    runs : int, optional
        Up to 10⁵. By default there is one for each start. All runs share one generator.
    rng : int or numpy.random.Generator, optional
    method : {"fast", "literal"}
        "fast" has exactly the distribution of "literal", for which d = N, provided that the step
        commutes with rotations of the inputs, works in float64 and keeps nothing between calls.
        "literal" takes any step, such as Adam's.
    max_steps : float
        As in `simulate`. A call of the step counts as a hundred or more.

    Raises
    ------
    ValueError
        If the step returns NaN, or if the fast method cannot serve it.
    OverflowError
        If the weights diverge, so that an overlap passes 10⁸.

    Notes
    -----
    The fast method tries the step on a rotated and padded copy: at each of the first steps, at the
    last, and at random ones, at most 256 apart. A step that treats weights separately is also
    caught in between, however seldom it does so. One that only seldom reads N from a shape is not.

    A step costs about (K + M + extra + batch) × batch, so there is little to gain once the batch
    nears N.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import committee
    >>> def momentum(W, v, batch):
    ...     J, m = W[:, :1], W[:, 1:]
    ...     miss = batch.labels[:, None] - J @ batch.inputs.mT
    ...     m = 0.9 * m + miss @ batch.inputs / batch.N
    ...     return np.concatenate([J + 0.1 * m, m], axis=1), v
    >>> model, start = committee.Model(1, 1, activation="linear"), committee.State([[0]], [[0]])
    >>> runs = committee.simulate_step(
    ...     model, start, momentum, alpha=[0, 1], N=10**4, batch=8, extra=1, runs=4, rng=0
    ... )
    >>> runs.generalization_error.mean(axis=0).round(1)
    array([0.5, 0.2])
    """
    start = list(start) if isinstance(start, Sequence | np.ndarray) else start
    setups = setups_for(model, start, runs)
    if model.weight_decay:
        raise ValueError("simulate_step needs weight_decay=0: put the decay in the step")
    if not callable(step):
        raise TypeError(f"step must be a function of (W, v, batch), not {step!r:.60}")
    K, N, alpha = model.K, input_size(model, N), checks.times("alpha", alpha)
    batch, extra = checks.integer("batch", batch, low=1), checks.integer("extra", extra, low=0)
    literal = checks.choice("method", method, ["fast", "literal"]) == "literal"
    with np.errstate(over="ignore"):
        ends = np.rint(alpha * N / batch)
    _check_cost(setups, ends, N, batch, extra, literal, max_steps)
    if alpha[-1] and not ends[-1]:
        raise ValueError(
            f"alpha must reach one step, at batch/N = {batch / N:g}, not {alpha[-1]:g}"
        )
    setups[0].check_averages()

    rng, seed = checks.seeded(rng)
    training = StepRuns(setups, extra, N, literal, rng)
    among, across, v = training.train(step, ends.astype(np.int64).tolist(), batch)
    Q, R = among[..., :K, :K], across[..., :K, :]
    error = np.array([setups[0].errors(*run) for run in zip(Q, R, v, strict=True)])
    others = [among[..., K:, K:], across[..., K:, :], among[..., K:, :K]] if extra else []
    return StepSimulation(alpha, Q, R, v, error, None, None, None, *others)._made_with(
        model=model,
        start=start,
        step=NotStored.of(step),
        N=N,
        batch=batch,
        extra=extra,
        runs=len(setups),
        seed=seed,
        method=method,
    )
