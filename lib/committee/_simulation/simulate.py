"""Train real networks of N inputs, and record their overlaps."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array
from lib._core.ensemble import run_ensemble, workers
from lib.committee._history import History
from lib.committee._model import Model
from lib.committee._pairing import split
from lib.committee._schedule import Rate
from lib.committee._simulation.setup import Setup, checked_size, starts_of, stream_from
from lib.committee._start import read_rates
from lib.committee._state import State


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(History):
    """Simulated runs. The first axis of each array but `alpha` counts runs, the second times.

    With ``keep_weights=True``, `J` and `B` hold each run's final vectors, of shapes
    (runs, K, N) and (runs, M, N). `bands` is None unless the model has `input_variances`: see
    `State`.
    """

    alpha: Array
    Q: Array
    R: Array
    v: Array
    generalization_error: Array
    J: Array | None = None
    B: Array | None = None
    bands: Array | None = None

    _axes = {
        "alpha": "alpha",
        "Q": "run alpha student other_student",
        "R": "run alpha student teacher",
        "v": "run alpha student",
        "generalization_error": "run alpha",
        "J": "run student input",
        "B": "run teacher input",
        "bands": "run alpha band student unit",
    }

    def state(self, index: int, *, run: int = 0) -> State:
        """Return one run's state at ``alpha[index]``, to start another experiment from."""
        return self._state(index, checks.index("run", run, len(self.Q)))


def _check_cost(
    setup: Setup, steps: Array, N: int, runs: int, literal: bool, keep: bool, max_steps: float
) -> None:
    """Refuse a simulation that would need too much memory or too many steps."""
    model, (bands, K, units) = setup.model, setup.bands.shape
    size = units * N if literal else bands * (K * units + (0 if model.T is None else model.M**2))
    weights = size * (4 * workers(runs) + 2 * runs * keep)
    records = (2 * bands + 1) * runs * len(steps) * K * (units + 2)
    checks.within_memory("this simulation", 8 * (weights + records), "lower N, runs or len(alpha)")
    learning = float(steps[-1]) * max(1, size / 100)
    measuring = len(steps) * (K * size + units**2) / 100
    checks.within_steps(runs * (learning + measuring), max_steps)


def simulate(
    model: Model,
    start: State | Sequence[State],
    *,
    eta: Rate,
    alpha: ArrayLike,
    N: int,
    runs: int | None = None,
    rng: Any = None,
    start_alpha: float | None = None,
    eta_v: Rate = 0,
    method: Literal["fast", "literal"] = "fast",
    inputs: Literal["gaussian", "binary"] = "gaussian",
    keep_weights: bool = False,
    executor: Executor | None = None,
    max_steps: float = checks.MAX_STEPS,
) -> Simulation:
    r"""Train networks of N inputs by on-line gradient descent (equation 1).

    Each step draws a fresh input and sets
    :math:`J_i \leftarrow (1 - \gamma/N) J_i + (\eta/N)\,\delta_i\,\xi`, where :math:`\gamma` is
    the weight decay. For any other rule, see `simulate_step`.

    Parameters
    ----------
    model, eta, alpha, start_alpha, eta_v
        As in `integrate`. Each time is rounded to a step.
    start : State or sequence of State
        Where every run starts, or one start for each run, so that the scatter of the runs includes
        that of the starts. Students that start identical, as at Q = 0, stay so. Starts from
        different times need `start_alpha`.
    N : int
        The number of inputs, from K + M to 10¹⁵, and the model's own if it has one. A unit of α is
        N steps. Each band of `input_variances` needs K + M inputs, and the bands come in order.
    runs : int, optional
        Up to 10⁵. By default there is one for each start.
    rng : int or numpy.random.Generator, optional
    method : {"fast", "literal"}
        "fast" follows only the overlaps, at a cost of K(K + M) a step and band whatever N is, and
        has exactly the distribution of "literal", which updates all KN weights.
    inputs : {"gaussian", "binary"}
        Binary inputs are ±1, and need the literal method.
    keep_weights : bool
        Return the final J and B. This needs the literal method.
    executor : concurrent.futures.Executor, optional
        Who does the runs; by default, a thread on each core. An interrupt stops threads, but in
        other processes it only cancels the runs that have not begun.
    max_steps : float
        The most steps to accept, over all runs. A step of a large model, or a measurement,
        counts as several: one for every 100 numbers that it reads.

    Raises
    ------
    OverflowError
        If the weights diverge, so that an overlap passes 10⁸.

    Notes
    -----
    The error is computed from the overlaps, so it is exact for Gaussian inputs, and for binary ones
    as N → ∞. The activation is read from a table of cubics, so your own costs no more than a
    built-in one. For erf and tanh it is right to 10⁻⁹.

    Examples
    --------
    >>> from lib import committee
    >>> model = committee.Model(K=3, M=4)
    >>> start = committee.random_state(model, N=1000, rng=0)
    >>> runs = committee.simulate(model, start, eta=0.2, alpha=[0, 5, 10], N=1000, runs=4, rng=0)
    >>> runs.R.shape
    (4, 3, 3, 4)
    """
    alpha = checks.times("alpha", alpha)
    start, setups, first = starts_of(model, start, runs, alpha, start_alpha, eta=eta, eta_v=eta_v)
    N, runs = checked_size(setups[0], N), len(setups)
    literal = checks.choice("method", method, ["fast", "literal"]) == "literal"
    binary = checks.choice("inputs", inputs, ["gaussian", "binary"]) == "binary"
    keep_weights = checks.flag("keep_weights", keep_weights)
    if (binary or keep_weights) and not literal:
        raise ValueError('inputs="binary" and keep_weights=True need method="literal"')
    with np.errstate(over="ignore"):
        steps = np.rint((alpha - first) * N)
    _check_cost(setups[0], steps, N, runs, literal, keep_weights, max_steps)
    rates = read_rates(first, alpha, eta, eta_v)

    from lib.committee._simulation.run import OverlapRun, WeightRun

    kind, options = (WeightRun, (binary, keep_weights)) if literal else (OverlapRun, ())
    tasks = [kind(setup, *rates, steps.astype(np.int64), N, *options) for setup in setups]
    rng, seed = checks.seeded(rng)
    found = run_ensemble(tasks, rng=stream_from(rng, first), executor=executor)
    bands, v, error, *weights = found
    Q, R, kept = split(model, bands)
    J, B = weights or (None, None)
    return Simulation(alpha, Q, R, v, error, J, B, kept)._made_with(
        model=model,
        start=start,
        start_alpha=first,
        **{rate.name: rate.setting() for rate in rates},
        N=N,
        runs=runs,
        seed=seed,
        method=method,
        inputs=inputs,
        keep_weights=keep_weights,
    )
