"""Where the runs of a user's step set out from: some states, or the end of earlier runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._model import Model
from lib.committee._pairing import origin
from lib.committee._simulation.own_step import Scalars
from lib.committee._simulation.setup import Setup, Starts
from lib.committee._simulation.step_result import StepSimulation
from lib.committee._state import State


@dataclass(frozen=True)
class Outset:
    """The first axis of each array counts runs. One that has diverged has infinite values."""

    setup: Setup
    # In each band: those of the students and the extra rows, with themselves and the teachers.
    overlaps: Array
    v: Array
    scalars: Scalars
    # The clock was set to `first`, and has counted so many examples since.
    first: float
    examples: float
    # The size of a batch, unless the caller gives another.
    batch: int
    # The settings that describe the beginning, and any calls since.
    history: dict[str, Any]

    def steps(self, alpha: Array, N: int, batch: int) -> Array:
        """Return the steps to take until each time, rounded as they would be in one long run."""
        whole, part = divmod(self.examples / batch, 1)
        with np.errstate(over="ignore"):
            return np.maximum(np.rint((alpha - self.first) * N / batch - part) - whole, 0)


def _clean_scalars(scalars: Any) -> Scalars:
    if not isinstance(scalars := {} if scalars is None else scalars, Mapping):
        raise TypeError(f'scalars must be a dict, such as {{"count": 0}}, not {scalars!r:.60}')
    clean = {}
    for name, value in scalars.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(
                f"scalars must have names that Python variables could, not {name!r:.60}"
            )
        # A flag is kept as 0 or 1.
        value = 1.0 * value if isinstance(value, bool | np.bool_) else value
        clean[name] = checks.array(f"scalars[{name!r}]", value, allow_inf=True)
        if not clean[name].size:
            raise ValueError(f"scalars[{name!r}] must hold at least one number")
    return clean


def _listed(scalars: Scalars) -> dict[str, Any]:
    return {name: value.tolist() for name, value in scalars.items()}


def from_states(starts: Starts, extra: Any, scalars: Any) -> Outset:
    """Return runs whose extra rows are zero, and which all have these scalars."""
    setups, scalars = starts.setups, _clean_scalars(scalars)
    extra = checks.integer("extra", 0 if extra is None else extra, low=0)
    runs, (bands, K, units) = len(setups), setups[0].bands.shape
    size = 8 * runs * bands * (units + extra) ** 2
    checks.within_memory("this simulation", size, "lower extra or runs")
    students = np.insert(np.array([setup.bands for setup in setups]), [K] * extra, 0, axis=-1)
    return Outset(
        setup=setups[0],
        overlaps=np.pad(students, [(0, 0), (0, 0), (0, extra), (0, 0)]),
        v=np.array([setup.v for setup in setups]),
        scalars={name: np.broadcast_to(a, (runs, *a.shape)) for name, a in scalars.items()},
        first=starts.first,
        examples=0,
        batch=1,
        history={"start": starts.given, "scalars": _listed(scalars), "earlier": []},
    )


def _setup(model: Model, then: Model) -> Setup:
    """Return a set-up for the model, if it has the teachers and inputs of an earlier one."""
    K, M, count = then.K, then.M, np.size(then.input_variances)
    bands = None if then.input_variances is None else np.zeros((count, K, K + M))
    silent = State(np.zeros((K, K)), np.zeros((K, M)), bands=bands, **origin(then))
    try:
        return Setup.of(model, silent)
    except ValueError as error:
        raise ValueError(
            "model must have the sizes, the teachers' overlaps and the inputs of the runs that go "
            "on: pass start.settings.model"
        ) from error


def from_result(
    model: Model, result: StepSimulation, alpha: Array, scalars: Any, **given: Any
) -> Outset:
    """Return the runs of a result at its last time. What is `given` has to be theirs, or None."""
    then, now = result.settings, float(result.alpha[-1])
    if then is None or result.examples is None:
        raise ValueError("start must be a result as simulate_step or lib.load returned it")
    if then.method == "literal":
        raise ValueError(
            'a run with method="literal" cannot go on, since its overlaps do not say how its '
            "weights lie, which matters to a step such as Adam's: ask for all the times in one call"
        )
    given["scalars"] = None if scalars is None else _listed(_clean_scalars(scalars))
    theirs = vars(then) | {"start_alpha": now}
    for name, value in given.items():
        if value is not None and not np.array_equal(value, theirs[name]):
            remedy = f"pass N={then.N}" if name == "N" else "leave it out"
            raise ValueError(
                f"{name} must be that of the runs that go on, {theirs[name]}: {remedy}"
            )
    if alpha[-1] <= now or (alpha[0] < now and not math.isclose(alpha[0], now)):
        raise ValueError(
            f"the runs in start are already at α = {now:g}, so alpha must go on from there, as in "
            f"alpha=[{now:g}, {now + (alpha[-1] or 1):g}]"
        )
    leg = {
        "alpha": now,
        "model": then.model,
        "step": then.step,
        "batch": then.batch,
        "seed": then.seed,
    }
    return Outset(
        setup=_setup(model, then.model),
        overlaps=result._last_overlaps(),
        v=result.v[:, -1],
        scalars={name: array[:, -1] for name, array in (result.scalars or {}).items()},
        first=then.start_alpha,
        examples=float(result.examples[-1]),
        batch=then.batch,
        history={"start": then.start, "scalars": then.scalars, "earlier": [*then.earlier, leg]},
    )
