"""Simulate any update rule that is written for real weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array
from lib._core.settings import NotStored
from lib.committee._model import Model
from lib.committee._simulation.own_step import Networks, Step
from lib.committee._simulation.setup import checked_size, starts_of, stream_from
from lib.committee._simulation.step_result import StepSimulation
from lib.committee._simulation.step_runs import StepRuns, layout
from lib.committee._simulation.step_start import Outset, from_result, from_states
from lib.committee._simulation.trials import MOST_NUMBERS
from lib.committee._state import State


def _check_cost(outset: Outset, ends: Array, N: int, batch: int, literal: bool, most: Any) -> None:
    """Refuse a simulation that would need too much memory or too many steps."""
    (runs, bands, _, rows), (examples, d) = outset.overlaps.shape, layout(outset, N, batch, literal)
    scalars = sum(array.size for array in outset.scalars.values())
    # A step makes a few copies of W and of its inputs, and a trial of it several more.
    copies = (6 if literal else 16) * (runs * (rows + examples) * d + scalars)
    widened = 0 if literal else 8 * min(MOST_NUMBERS, runs * (rows + batch) * N)
    records = 4 * len(ends) * (runs * bands * rows**2 + scalars)
    remedy = "lower batch, runs, N or len(alpha)"
    checks.within_memory("this simulation", 8 * (copies + widened + records), remedy)
    # A call of Python takes as long as a hundred compiled steps.
    each = 100 + (runs * rows * batch * d + scalars) / 100
    checks.within_steps(float(ends[-1]) * each + runs * len(ends) * rows**2 * d / 100, most)


def _result(
    outset: Outset, alpha: Array, records: list[Networks], examples: Array
) -> StepSimulation:
    setup, K = outset.setup, outset.setup.model.K
    overlaps, v, *scalars = (
        np.stack(arrays, axis=1) for arrays in zip(*map(Networks.arrays, records), strict=True)
    )
    alive, error = np.isfinite(v).all(axis=-1), np.full(v.shape[:2], np.inf)
    students = overlaps[..., :K, :].sum(axis=2)[alive]
    error[alive] = setup.errors(students[..., :K], students[..., -setup.model.M :], v[alive])
    named = dict(zip(outset.scalars, scalars, strict=True)) or None
    return StepSimulation._of(
        setup.model,
        alpha,
        overlaps,
        v=v,
        generalization_error=error,
        scalars=named,
        examples=examples,
    )


def simulate_step(
    model: Model,
    start: State | Sequence[State] | StepSimulation,
    step: Step,
    *,
    alpha: ArrayLike,
    N: int,
    batch: int | None = None,
    extra: int | None = None,
    scalars: Mapping[str, ArrayLike] | None = None,
    runs: int | None = None,
    rng: Any = None,
    start_alpha: float | None = None,
    method: Literal["fast", "literal"] = "fast",
    overflow: Literal["raise", "inf"] = "raise",
    max_steps: float = checks.MAX_STEPS,
) -> StepSimulation:
    r"""Train networks of N inputs by your own update rule, written as for real weights.

    The cost of one step does not depend on N, but a unit of α takes N/batch steps. Write
    ``step(W, v, batch)`` in NumPy, and return the new ``(W, v)``. It may work in place. It gets all
    the runs at once:

    - W, of shape (runs, K + extra, d), holds the students, and then rows that start at zero;
    - v, of shape (runs, K), holds the output weights;
    - ``batch.inputs`` has shape (runs, batch, d), and ``batch.labels``, noise included,
      (runs, batch);
    - ``batch.scalars`` is a dict of arrays whose first axis counts runs: change an entry in place,
      or assign it;
    - ``batch.N`` is the number of inputs, which d is not, ``batch.alpha`` is the start's time plus
      the examples seen over N, and ``batch.rng`` is for masks and the like.

    Parameters
    ----------
    model : Model
        It gives the teacher, the noise, the inputs, and the activation with which the error is
        measured. W holds real weights and the inputs have the model's variances, so a step is the
        same for any `input_variances`. Any weight decay belongs in the step.
    start : State, sequence of State, or StepSimulation
        A state for every run or for each. Or a result, fresh or loaded, whose runs then go on from
        its last time with their extra rows and scalars, as if they had never stopped. The step may
        be another, but N must be the same. A result of the literal method cannot go on.
    step : callable
    alpha, start_alpha
        As in `integrate`. Each time is rounded to a whole step.
    N : int
        The number of inputs, as in `simulate`.
    batch : int, optional
        The examples in each step: 1, or as many as in the runs that go on.
    extra : int, optional
        Further rows of W, for vectors such as a momentum or a running mean. None by default.
    scalars : dict, optional
        Named numbers, or small arrays, that each run starts with: a counter, a running loss, a
        rate, a second moment for each unit, or biases. The result has them at each time.
    runs : int, optional
        Up to 10⁵. By default there is one for each start. All runs share one generator.
    rng : int or numpy.random.Generator, optional
    method : {"fast", "literal"}
        "fast" has exactly the distribution of "literal", for which d = N, provided that the step
        commutes with rotations of the inputs, works in float64, treats each run alone and changes
        nothing but its arguments. "literal" takes any step, and calls it once for each batch. It
        draws the weights' orientation at random, within each band. That matters to a step which
        treats each weight separately, such as Adam's.
    overflow : {"raise", "inf"}
        With "inf", a run that diverges has an infinite error, overlaps and scalars from then on,
        and the others finish. It keeps its place among the step's arguments, with finite values
        that mean nothing.
    max_steps : float
        As in `simulate`. A call of the step counts as a hundred or more.

    Raises
    ------
    ValueError
        If the step returns NaN, or if the fast method cannot serve it.
    OverflowError
        If a run diverges, so that a student's overlap passes 10⁸. Extra rows and scalars may be
        larger.

    Notes
    -----
    ``generalization_error`` is that of the model's network, with the students and v. A step that
    adds to the network, by biases for example, has to measure its own error, in a scalar.

    Students that start identical stay so, unless the step treats them differently.

    The fast method tries the step on copies: at each of the first steps, at the last, and at random
    ones, at most 256 apart. Some copies are padded to N coordinates, or as far as is cheap. A step
    that treats weights separately is also caught in between, however seldom it does so. One that
    only seldom reads N from a shape, or mixes the runs, may not be.

    A step costs a call of Python, and about (K + M + extra + batch) × batch operations for each
    band and run. So for some tens of runs, an example is cheapest in a batch of a few dozen, and
    there is little to gain over the literal method once the batch nears N.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import committee
    >>> def momentum(W, v, batch):
    ...     J, m = W[:, :1], W[:, 1:]
    ...     miss = batch.labels[:, None] - J @ batch.inputs.mT
    ...     m = 0.9 * m + miss @ batch.inputs / batch.N
    ...     batch.scalars["steps"] += 1
    ...     return np.concatenate([J + 0.1 * m, m], axis=1), v
    ...
    >>> model, start = committee.Model(1, 1, activation="linear"), committee.State([[0]], [[0]])
    >>> options = {"batch": 8, "extra": 1, "scalars": {"steps": 0}, "runs": 4, "rng": 0}
    >>> runs = committee.simulate_step(model, start, momentum, alpha=[0, 1], N=10**4, **options)
    >>> runs.generalization_error.mean(axis=0).round(1)
    array([0.5, 0.2])
    >>> later = committee.simulate_step(model, runs, momentum, alpha=[2], N=10**4)
    >>> later.scalars["steps"][:, -1]
    array([2500., 2500., 2500., 2500.])
    """
    alpha = checks.times("alpha", alpha)
    if isinstance(start, StepSimulation):
        given = {"N": N, "extra": extra, "runs": runs, "start_alpha": start_alpha}
        outset = from_result(model, start, alpha, scalars, **given)
    else:
        outset = from_states(starts_of(model, start, runs, alpha, start_alpha), extra, scalars)
    if model.weight_decay:
        raise ValueError("simulate_step needs weight_decay=0: put the decay in the step")
    if not callable(step):
        raise TypeError(f"step must be a function of (W, v, batch), not {step!r:.60}")
    N = checked_size(outset.setup, N)
    batch = checks.integer("batch", outset.batch if batch is None else batch, low=1)
    literal = checks.choice("method", method, ["fast", "literal"]) == "literal"
    tolerant = checks.choice("overflow", overflow, ["raise", "inf"]) == "inf"
    ends, now = outset.steps(alpha, N, batch), outset.first + outset.examples / N
    _check_cost(outset, ends, N, batch, literal, max_steps)
    if alpha[-1] > outset.first and not ends[-1]:
        raise ValueError(
            f"alpha must reach one step, at α = {now + batch / N:g}, not {alpha[-1]:g}"
        )

    rng, seed = checks.seeded(rng)
    training = StepRuns(outset, N, batch, literal, tolerant, stream_from(rng, now))
    records = training.train(step, ends.astype(np.int64).tolist())
    return _result(outset, alpha, records, outset.examples + ends * batch)._made_with(
        model=model,
        **outset.history,
        start_alpha=outset.first,
        step=NotStored.of(step),
        N=N,
        batch=batch,
        extra=outset.overlaps.shape[2] - model.K,
        runs=len(outset.v),
        seed=seed,
        method=method,
        overflow=overflow,
    )
