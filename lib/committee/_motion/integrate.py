"""Integrate the equations of motion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array
from lib.committee._history import History
from lib.committee._model import Model
from lib.committee._motion.equations import Equations
from lib.committee._motion.flow import Flow
from lib.committee._motion.soundness import check_close_students, check_path, check_rotations
from lib.committee._motion.stages import Stages
from lib.committee._motion.velocity import check_size
from lib.committee._pairing import split, unpack
from lib.committee._schedule import Rate
from lib.committee._start import read_rates, start_time
from lib.committee._state import State, mended
from lib.committee._step_size import check_later_steps, check_steps

# The parts of the span at which the size of a step is checked, whatever times are reported.
_WATCHED = np.union1d(np.linspace(0, 1, 65), np.geomspace(1e-6, 1, 64))


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(History):
    """A solution of the equations of motion. The first axis of each array counts times.

    `bands` is None unless the model has `input_variances`: see `State`.
    """

    alpha: Array
    Q: Array
    R: Array
    v: Array
    generalization_error: Array
    bands: Array | None = None

    _axes = {
        "alpha": "alpha",
        "Q": "alpha student other_student",
        "R": "alpha student teacher",
        "v": "alpha student",
        "generalization_error": "alpha",
        "bands": "alpha band student unit",
    }

    def state(self, index: int) -> State:
        """Return the state at ``alpha[index]``, to start another experiment from."""
        return self._state(index)


def integrate(
    model: Model,
    start: State,
    *,
    eta: Rate,
    alpha: ArrayLike,
    start_alpha: float | None = None,
    eta_v: Rate = 0,
    first_order: bool = False,
    tolerance: float | None = None,
) -> Trajectory:
    r"""Solve the equations of motion (equation 2), which are exact as N → ∞.

    It returns the overlaps and the generalization error at each of the times `alpha`.

    Parameters
    ----------
    model : Model
        With K(K + M) up to 10⁵.
    start : State
    eta, eta_v : float or callable
        The learning rates of the first layer and of the output weights: each a number, or a
        function of α, which is faster if it takes an array. Its jumps and turns are followed, down
        to pulses that hold a reported time or last 10⁻⁵ of the span.
    alpha : array_like
        The times to report, in increasing order, up to 10¹⁵.
    start_alpha : float, optional
        When training starts. By default that is 0 if the first `alpha` is 0, and otherwise the
        time of a state from a run. A state with no time starts at 0, or at the first `alpha` if a
        rate has no bound at 0, as `annealed` has. A default that would fall after the first
        `alpha`, or leave no time to train, is refused.
    first_order : bool
        Drop the :math:`\eta^2` term, which leaves gradient flow on :math:`\varepsilon_g`.
    tolerance : float, optional
        From 10⁻¹⁴ to 10⁻⁴: the most error that one step may add to any overlap or output weight,
        relative to its size plus a unit, which is usually 1 (see Notes). The default is 10⁻¹⁰, or
        10⁻⁷ with numerical averages, or 10⁻⁵ if their student's slope jumps. It tightens while
        units are nearly alike or the error is small.

    Raises
    ------
    ValueError
        If the model has an N, and one step at these rates is not small. Gradient flow has no steps.
    OverflowError
        If the weights diverge, so that an overlap passes 10⁸.
    RuntimeError
        If the solver does not converge. Rounding can stall it once overlaps pass 10⁶, or once
        parallel ReLUs of very unequal lengths have rested for a time of 10⁵. Also if rounding
        decides how very close students part, or whether quadratic ones find a teacher.

    Notes
    -----
    With closed-form averages the error in :math:`\varepsilon_g` is below 10⁻⁸; `velocity` gives
    the accuracy of the others. Leaving a plateau amplifies rounding along with the start's
    asymmetry, so from the paper's :math:`R \sim 10^{-12}` the time of escape is good to about 1%.
    Students that start a distance d apart differ in Q by only d², so at a large η the error can
    reach 10⁻¹⁵/d². Below d = 10⁻⁵ that error is measured, and refused if it passes 10⁻⁶.

    Those figures are for overlaps near 1. Smaller teachers and noise set a smaller unit, and for
    linear and ReLU units longer teachers set a larger one, so that the answer scales with them.

    A start keeps every symmetry that permutes the units or reverses their signs.

    A real network's first example overwrites a student that is shorter than η/√N. That makes very
    short ReLUs parallel, so only a network of larger N follows the theory from such a start.

    Examples
    --------
    >>> from lib import committee
    >>> model = committee.Model(K=3, M=4)
    >>> start = committee.random_state(model, rng=0)
    >>> run = committee.integrate(model, start, eta=0.2, alpha=[0, 1500, 8000])
    >>> run.generalization_error[1:].round(5)
    array([0.03396, 0.01533])
    """
    bands, v = unpack(model, start, "start")
    check_size(model)
    alpha = checks.times("alpha", alpha)
    checks.number("the last alpha", alpha[-1], high=1e15)
    size = 8 * len(alpha) * (4 * (bands.size + v.size) + 4)
    checks.within_memory("the result", size, "ask for fewer alpha")
    if tolerance is not None:
        tolerance = checks.number("tolerance", tolerance, low=1e-14, high=1e-4)
    first = start_time([start], alpha, start_alpha, eta=eta, eta_v=eta_v)
    rates = read_rates(first, alpha, eta, eta_v)
    equations = Equations(model, first_order)
    tops = [0.0, 0.0] if equations.first_order else [rate.top for rate in rates]
    check_steps(model, bands, v, tops[0], tops[1])
    stages = Stages(Flow(equations, bands, v), *rates, tolerance)

    growing = tops[1] and np.inf > model.N
    watched = np.minimum(first + (alpha[-1] - first) * _WATCHED, alpha[-1]) if growing else alpha
    times = np.union1d(alpha, watched)
    path = stages.solve(times)
    if growing:
        states = stages.flow.unpack(path[times.searchsorted(watched)])
        check_later_steps(model, watched, *states, np.transpose([rate(watched) for rate in rates]))

    bands, v = stages.flow.unpack(path[times.searchsorted(alpha)])
    if tolerance is not None or equations.averages.rough:
        # Anything larger than the solver's ordinary error stays, to be refused.
        most = 100 * model.K * (tolerance or 1e-5) * (stages.flow.unit + bands.max())
        later = alpha > first
        bands[later] = mended(bands[later], equations.inputs.T, most)
    check_path(equations, bands)
    # A length that decays to nothing may end a solver's error below zero.
    own = ..., range(model.K), range(model.K)
    bands[own] = bands[own].clip(0)
    Q, R, kept = split(model, bands)
    error = equations.errors(Q, R, v)
    check_close_students(stages, alpha, error)
    check_rotations(stages)
    return Trajectory(alpha, Q, R, v, error, kept)._made_with(
        model=model,
        start=start,
        start_alpha=first,
        **{rate.name: rate.setting() for rate in rates},
        first_order=equations.first_order,
        tolerance=tolerance,
    )
