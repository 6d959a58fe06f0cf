"""Solve a flow by SUNDIALS' CVODE, in stages with smooth rates and a tolerance of their own."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lib._core.checks import Array
from lib._core.progress import progress_bar
from lib.committee._motion.flow import Flow
from lib.committee._motion.newton import newton_options
from lib.committee._motion.tolerance import resolving, stage_limits
from lib.committee._schedule.reader import RateReader
from lib.committee._step_size import loudest_gain

_MOST_CALLS = 300_000
STALLED = (
    "the solver did not converge: lower eta or stop earlier if the weights grow large, "
    "or pass a larger tolerance if a schedule is noisy, as one in float32 is"
)


class _Stage:
    """The equations during one stage, whose time counts from its beginning."""

    def __init__(
        self, stages: "Stages", begin: float, end: float, show: Callable[[float], None]
    ) -> None:
        self.flow, self.eta, self.eta_v = stages.flow, stages.eta, stages.eta_v
        self.begin, self.end, self.show, self.calls = begin, end, show, 0
        self.steady = None if self.eta.varies or self.eta_v.varies else self.rates(0)

    def rates(self, time: float) -> tuple[float, float]:
        """Return η and η_v. One that jumps at either end is read on this side of the jump."""
        alpha = min(max(self.begin + time, math.nextafter(self.begin, self.end)), self.end)
        return self.eta.at(alpha), self.eta_v.at(alpha)

    def motion(self, time: float, y: Array, out: Array, kicks: bool) -> None:
        """Write dy/dα into `out`."""
        self.flow.write(y, *(self.steady or self.rates(time)), out, kicks)
        self.calls += 1
        # The fused loop is so quick that looking after every call would slow it down.
        if not self.flow.fused or self.calls % 256 == 0:
            self._look(time, y, out)

    def _look(self, time: float, y: Array, change: Array) -> None:
        """Move the progress bar, and stop a solver that has stalled or is about to."""
        self.show(time / (self.end - self.begin))
        if self.calls > _MOST_CALLS:
            raise RuntimeError(STALLED)
        # Units that grow faster than linearly can blow up within the last digits of the time.
        if not self.flow.fused and 1e3 < np.abs(y).max() < 1e-10 * time * np.abs(change).max():
            raise self.flow.range.error()


@dataclass(frozen=True)
class Stages:
    flow: Flow
    eta: RateReader
    eta_v: RateReader
    tolerance: float | None

    def solve(self, alpha: Array, start: Array | None = None) -> Array:
        """Return y at each of the times `alpha`, from the flow's own start or another."""
        y, ends = self.flow.start if start is None else start, self._ends()
        path, begin = np.tile(y, (len(alpha), 1)), ends[0]
        with progress_bar(len(ends) - 1) as bar:
            for stage, end in enumerate(ends[1:]):

                def show(fraction: float, stage: int = stage) -> None:
                    bar.update(max(0, stage + fraction - bar.n))

                while begin < end:
                    first, last = np.searchsorted(alpha, [begin, end], side="right")
                    wanted = alpha[first:last] - begin
                    # Given only two times, the solver would return every step.
                    times = np.union1d(wanted, np.array([0, 0.5, 1]) * (end - begin))
                    reached, found = self._cross(_Stage(self, begin, end, show), y, times)
                    wanted = wanted[wanted <= reached[-1]]
                    path[first : first + len(wanted)] = found[reached.searchsorted(wanted)]
                    y, begin = found[-1], end if reached[-1] == times[-1] else begin + reached[-1]
        return path

    def steps(self) -> list[tuple[Array, Array]]:
        """Return, for each stage, the times of all the solver's steps and y at each."""
        y, ends, stages = self.flow.start, self._ends(), []
        for begin, end in zip(ends[:-1], ends[1:], strict=True):
            stage = _Stage(self, begin, end, lambda _: None)
            times, path = self._cross(stage, y, np.array([0, end - begin]))
            # A stage may be shorter than the rounding of its times.
            alpha, distinct = np.unique(begin + times, return_index=True)
            stages.append((alpha, path[distinct]))
            y = path[-1]
        return stages

    def _speed(self, y: Array, eta: float, eta_v: float) -> float:
        """Return roughly how fast the quickest overlaps relax."""
        model = self.flow.equations.model
        first_layer = eta * loudest_gain(model, *self.flow.unpack(y))
        return float(first_layer + eta_v * self.flow.unit + model.weight_decay)

    def _ends(self) -> list[float]:
        """Return the first time, and then the end of each stage."""
        first, last, start = self.eta.first, self.eta.last, self.flow.start
        speed = max(self._speed(start, self.eta.top, self.eta_v.top), 1e-15)
        # The tolerance is reconsidered whenever the time elapsed has grown fourfold, and before
        # that while very short students grow.
        shortest = np.min(self.flow.scales(start) / self.flow.units)
        early = 100.0 ** -np.arange(2, 2 - math.log(shortest, 100))
        checkpoints = first + np.append(early, 100 * 4.0 ** np.arange(100)) / speed
        ends = np.concatenate(
            [[first, last], checkpoints, self.eta.landmarks, self.eta_v.landmarks]
        )
        return np.unique(ends.clip(first, last)).tolist()

    def _cross(self, stage: _Stage, y: Array, times: Array) -> tuple[Array, Array]:
        """Return the stage's `times` and y at each. Two times stand for every step.

        The stage ends early if ε_g falls too low for its tolerance.
        """
        from sksundae.cvode import CVODE

        if times[-1] < 1e-100:
            return times, np.tile(y, (len(times), 1))
        # The solver hands `userdata` to `motion` as `kicks`.
        solver = CVODE(stage.motion, userdata=True, **self._options(stage, y, times[-1]))
        solution = solver.solve(times, y)
        if not solution.success:
            raise RuntimeError(STALLED)
        return solution.t, solution.y

    def _options(self, stage: _Stage, y: Array, length: float) -> dict[str, object]:
        """Return the solver's tolerances and steps for a stage that sets out from y."""
        rates, scales = [stage.rates(0), stage.rates(length)], self.flow.scales(y)
        speed = self._speed(y, *np.max(rates, axis=0))
        stage.motion(0, y, change := np.empty(len(y)), True)
        travel = length * np.abs(change / scales).max()
        tolerance, step = stage_limits(self.flow, self.tolerance, y, length, speed, travel)

        def unresolved(time: float, y: Array, out: Array, _: bool) -> None:
            out[0] = math.log(10 * resolving(self.flow, y) / tolerance)

        return {
            "rtol": tolerance,
            "atol": tolerance * scales,
            # The solver's own guess depends on the first time asked for.
            "first_step": 1e-6 * length / (1 + speed * length + travel),
            "max_step": step if step < length else 0,
            "max_num_steps": _MOST_CALLS,
            **newton_options(self.flow, stage.motion, y, max(rates)[0], tolerance),
            **({"eventsfn": unresolved, "num_events": 1} if tolerance > 1e-9 else {}),
        }
