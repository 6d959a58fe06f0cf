"""The schedule that leaves the least error when the examples run out."""

from __future__ import annotations

import math
from itertools import takewhile

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from lib._core import checks
from lib._core.checks import Array
from lib._core.progress import progress_bar
from lib.committee._analysis.adjoint import error_and_gradient
from lib.committee._model import Model
from lib.committee._motion.equations import Equations
from lib.committee._motion.flow import Flow
from lib.committee._motion.soundness import nudge_matters
from lib.committee._motion.stages import Stages
from lib.committee._motion.tolerance import unit_asymmetry
from lib.committee._pairing import unpack
from lib.committee._scale import loudness
from lib.committee._schedule import PiecewiseLinear, Rate, piecewise_linear
from lib.committee._schedule.reader import RateReader
from lib.committee._start import start_time
from lib.committee._state import State
from lib.committee._step_size import check_steps, loudest_gain, small_step_limits

MAX_KNOTS, MAX_VARIABLES = 200, 500
_MOST_TRIALS = 600
# The solver cannot tell apart errors below this part of the outputs' mean square.
_RESOLVED = 1e-8
# The slope to aim for and the steepest to accept, as parts of the first guess's.
_FLAT, _FLAT_ENOUGH = 1e-4, 1e-2
# Heights to try, as doublings of a natural rate. Only a narrow range may leave a plateau in time.
_HEIGHTS = np.r_[-13:-3:2, -3 : 3.1 : 1 / 3]
_FURTHER_APART = "a start whose units are further apart, as from random_state(model, N=...)"


def _knots(first: float, last: float, knots: int | ArrayLike) -> Array:
    if not first < checks.number("the last alpha", last, high=1e15):
        raise ValueError(f"alpha must end after the start, {first:g}, as in alpha=[0, 600]")
    if checks.array("knots", knots).ndim == 0:
        return np.linspace(first, last, checks.integer("knots", knots, low=2, high=MAX_KNOTS))
    times = np.union1d(checks.array("knots", knots, low=first, high=last), [first, last])
    checks.number("the number of knots", len(times), high=MAX_KNOTS)
    return times


def _check_overlaps(bands: Array) -> None:
    if bands.size > MAX_VARIABLES:
        most = MAX_VARIABLES // bands[0].size
        remedy = f"fewer bands, as with bands={most} in from_weights or from_labels"
        raise ValueError(
            f"the number of overlaps, K(K + M) in each band, must be at most {MAX_VARIABLES}, not "
            f"{bands.size}: use {remedy if most else 'fewer units'}"
        )


class _Search:
    """Trial schedules, each given by its rates at the knots. The cost is ln ε_g."""

    def __init__(self, flow: Flow, knots: Array, eta_v: Rate) -> None:
        self.flow, self.knots, self.eta_v = flow, knots, RateReader("eta_v", eta_v, knots[0], knots)
        model, (bands, v) = flow.equations.model, flow.unpack(flow.start)
        self.floor = _RESOLVED * loudness(model, v)
        self.diverged = math.log(self.floor) + 50
        self.natural = 1 / (loudest_gain(model, bands, v) or 1.0)
        self.most = small_step_limits(model, bands, v)[0]
        self.trials: list[tuple[float, float, Array, Array]] = []

    def _stages(self, knots: Array, rates: Array) -> Stages:
        eta = RateReader("eta", piecewise_linear(knots, rates), knots[0], knots)
        return Stages(self.flow, eta, self.eta_v, None)

    def _plain_cost(self, knots: Array, rates: Array) -> float:
        try:
            path = self._stages(knots, rates).solve(knots[-1:])
        except (OverflowError, RuntimeError):
            return self.diverged
        return math.log(self.flow.errors(path)[0] + self.floor)

    def _tuned(self, shape: Array) -> tuple[float, Array]:
        """Return the least cost among the multiples of some rates, and that multiple."""
        # Each knot is a stage for the solver, so those on a straight line are left out.
        turns = np.diff(np.diff(shape) / np.diff(self.knots)) * np.ptp(self.knots)
        corners = np.r_[True, abs(turns) > 1e-9, True]

        def scaled(doublings: float) -> Array:
            return min(self.natural * 2**doublings, self.most) * shape

        def cost(doublings: float) -> float:
            return self._plain_cost(self.knots[corners], scaled(doublings)[corners])

        # Above a height that diverges, all do.
        costs = [*takewhile(lambda found: found < self.diverged, map(cost, _HEIGHTS))]
        if not costs:
            return self.diverged, shape
        best = int(np.argmin(costs))
        around = _HEIGHTS[max(best - 1, 0) : best + 2][[0, -1]]
        end = optimize.minimize_scalar(cost, bounds=around, options={"xatol": 0.02})
        least, doublings = min((end.fun, end.x), (costs[best], _HEIGHTS[best]))
        return least, scaled(doublings)

    def _ramp(self, part: float) -> Array:
        """Return rates of 1 that fall to 0 over this last `part` of the time."""
        return np.minimum((self.knots[-1] - self.knots) / np.ptp(self.knots) / part, 1)

    def check_start(self) -> None:
        """Refuse a start that leaves a plateau in time from an asymmetry near rounding."""
        if unit_asymmetry(self.flow, self.flow.start) > 1e-9:
            return
        cost, rates = self._tuned(self._ramp(0.15))
        if cost < self.diverged and nudge_matters(
            self._stages(self.knots, rates), 1e-10 * self.flow.units
        ):
            raise RuntimeError(
                "rounding decides when this start leaves its plateau, so no schedule can be tuned "
                f"to it: use {_FURTHER_APART}"
            )

    def first_guess(self) -> Array:
        """Return the best of the simple schedules."""
        left, ramps = self._ramp(1), map(self._ramp, (1, 0.4, 0.15))
        shapes = np.unique([np.ones_like(left), np.sin(np.pi / 2 * left) ** 2, *ramps], axis=0)
        cost, rates = min(map(self._tuned, shapes), key=lambda found: found[0])
        if cost == self.diverged:
            raise RuntimeError(
                "every trial schedule diverged: lower eta_v, or the start's overlaps"
            )
        return rates

    def cost(self, rates: Array) -> tuple[float, Array]:
        """Return the cost and its gradient. A schedule that diverges costs a great deal."""
        try:
            error, gradient = error_and_gradient(self._stages(self.knots, rates), self.knots)
        except (OverflowError, RuntimeError):
            return self.diverged, np.zeros(len(rates))
        return math.log(error + self.floor), gradient / (error + self.floor)

    def smooth_cost(self, rates: Array) -> tuple[float, Array]:
        """Return the same, without the roughness of the solver's error, which stalls an optimiser.

        Near the optimum that error hides the change from the best trial so far. The gradients
        still show it, by the trapezoid rule.
        """
        cost, gradient = self.cost(rates)
        smooth = cost
        if self.trials:
            least, old_cost, old_rates, old_gradient = min(self.trials, key=lambda trial: trial[0])
            measured = cost - old_cost
            inferred = float((gradient + old_gradient) @ (rates - old_rates)) / 2
            agree = abs(inferred - measured) < self.floor / math.exp(old_cost)
            smooth = least + (inferred if agree else measured)
        self.trials.append((smooth, cost, rates, gradient))
        return smooth, gradient


def optimal_schedule(
    model: Model,
    start: State,
    *,
    alpha: ArrayLike,
    start_alpha: float | None = None,
    knots: int | ArrayLike = 16,
    eta_v: Rate = 0,
) -> PiecewiseLinear:
    r"""Return a `piecewise_linear` schedule η(α) that minimises the final generalization error.

    Parameters
    ----------
    model : Model
        With closed-form averages (see `velocity`) and up to 500 overlaps. If it has an N, the
        search keeps to rates at which one step is small.
    start : State
        The optimum belongs to this start, and knows when its plateau will end.
    alpha, start_alpha
        As in `integrate`. The schedule runs from the start to the last `alpha`.
    knots : int or array_like
        How many evenly spaced points the schedule has, from 2 to 200, or their times.
    eta_v : float or callable
        The rate of the output weights, which is not optimised.

    Raises
    ------
    RuntimeError
        If the search does not converge. Rounding spoils the gradient if the student leaves a
        plateau from an asymmetry below about 10⁻⁶. Such an escape from the paper's start is
        refused before the search.

    Notes
    -----
    The search tunes the height of a constant, a ramp, a cosine, and constants that end in a ramp,
    each drawn through the knots. From the best it follows gradients of the adjoint equations to a
    local optimum. It ends early if the error falls below what the solver can resolve, which is 10⁻⁸
    of :math:`\sum v^2 + \sum w^2`, in the units that `integrate` describes.

    Examples
    --------
    >>> from lib import committee
    >>> model, start = committee.Model(K=1, M=1, noise=0.5), committee.State([[0.5]], [[0]])
    >>> best = committee.optimal_schedule(model, start, alpha=[0, 20], knots=3)
    >>> best([0, 10, 20]).round(2)
    array([1.02, 0.3 , 0.15])
    """
    bands, v = unpack(model, start, "start")
    _check_overlaps(bands)
    equations, alpha = Equations(model), checks.times("alpha", alpha)
    times = _knots(start_time([start], alpha, start_alpha, eta_v=eta_v), alpha[-1], knots)
    if equations.averages.sampled:
        raise ValueError(
            "optimal_schedule needs closed-form averages: activation must be 'erf', 'relu', "
            "'linear' or 'quadratic', or 'tanh' with K + M up to 64, and teacher_activation the "
            "same"
        )
    search = _Search(Flow(equations, bands, v), times, eta_v)
    check_steps(model, bands, v, 0, search.eta_v.top)
    search.check_start()
    guess = search.first_guess()
    # A knot that governs a longer time has more effect, so its rate is counted in smaller units.
    spacing = np.gradient(times)
    units = guess.max() * spacing.mean() / spacing
    # Of two guesses, at least one is far enough from the optimum to show how steep the cost is.
    steep = max(np.abs(units * search.cost(k * guess)[1]).max() for k in (1, 1.25)) or 1.0
    resolved = math.log(2 * search.floor)

    with progress_bar(_MOST_TRIALS) as bar:

        def scaled(x: Array) -> tuple[float, Array]:
            bar.update()
            cost, gradient = search.smooth_cost(units * x)
            return cost / steep, units * gradient / steep * (cost > resolved)

        options = {"gtol": _FLAT, "ftol": 0, "maxcor": 50, "maxfun": _MOST_TRIALS}
        bounds = optimize.Bounds(0, search.most / units)
        end = optimize.minimize(scaled, guess / units, jac=True, bounds=bounds, options=options)
    # A rate may press against its bound.
    if not np.abs(end.jac.clip(end.x - bounds.ub, end.x)).max() < _FLAT_ENOUGH:
        raise RuntimeError(
            f"the search for a schedule did not converge: use fewer knots, or {_FURTHER_APART}"
        )
    return piecewise_linear(times, np.minimum(units * end.x, search.most))
