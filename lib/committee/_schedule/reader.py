"""Read a learning rate over a span of time, and refuse any value that a rate cannot have."""

from functools import cached_property
from typing import Any

import numpy as np

from lib._core.checks import Array
from lib._core.elementwise import Elementwise
from lib._core.settings import NotStored, is_storable
from lib.committee._schedule import MAX_RATE, PiecewiseLinear, Rate, _Annealed, constant
from lib.committee._schedule.landmarks import FINE, fractions, landmarks, turns

# A rate such as min(1, 10/α) has a limit at 0 but no value, so it is read here instead.
_JUST_ABOVE_0 = 1e-30


@np.errstate(all="ignore")
def unbounded(name: str, rate: Rate) -> bool:
    """Say whether a rate grows without bound as the time goes to 0."""
    if not callable(rate) or isinstance(rate, NotStored):
        return False
    times = np.array([1e-10, 1e-20, _JUST_ABOVE_0])
    try:
        early, earlier, earliest = Elementwise(name, rate, times)(times.copy())
    except ValueError:
        return False
    # Towards a limit the rises shrink. Even a logarithm's do not.
    return bool(
        earliest == np.inf or earliest - earlier > 0.9 * (earlier - early) > 1e-9 * early >= 0
    )


class RateReader:
    """A constant or a function, from the time `first` to the last of the `reported` times.

    A function is sampled at once, so that a bad one is refused before the work starts.
    """

    def __init__(self, name: str, rate: Rate, first: float, reported: Array) -> None:
        self.name, self.first, self.last, self.reported = name, first, float(reported[-1]), reported
        self.varies = callable(rate)
        self.rate: Any = rate if callable(rate) else constant(name, rate)
        if not callable(rate):
            return
        if first == 0 and unbounded(name, rate):
            raise ValueError(f"{name} grows without bound as α → 0, so it needs alpha above 0")
        # A solver asks for one time after another, and these points need no more checks.
        self._points = (
            np.array([rate.alpha, rate.eta]) if isinstance(rate, PiecewiseLinear) else None
        )
        grid = self._grid(0)
        trials = np.append(np.linspace(grid[0], grid[-1], 8), grid[:: 1 + len(grid) // 8])
        self._function = Elementwise(name, rate, trials.clip(_JUST_ABOVE_0))
        # A first look finds the scale against which a negative rate is more than rounding.
        rates = self._read(grid)
        self._scale = max(float(rates.max()), 0)
        self._checked(grid, rates)

    @cached_property
    def top(self) -> float:
        """The largest rate."""
        if not self.varies:
            return self.rate
        # The rate just after a jump is at the next float.
        marks = np.append(self.landmarks, np.nextafter(self.landmarks, np.inf))
        return float(self(marks.clip(self.first, self.last)).max(initial=self._scale))

    def __call__(self, alpha: Array) -> Array:
        """Return the rate at each of the times `alpha`."""
        if not self.varies:
            return np.full(alpha.shape, self.rate)
        return self._checked(alpha, self._read(alpha))

    def of_steps(self, done: int, count: int, N: int) -> Array:
        """Return the rates of so many steps after `done` others, with N in a unit of time."""
        if not self.varies:
            return np.full(count, self.rate)
        return self(self.first + np.arange(done, done + count, dtype=float) / N)

    def at(self, alpha: float) -> float:
        """Return the rate at one time."""
        if not self.varies:
            return self.rate
        if self._points is not None:
            return float(np.interp(alpha, self._points[0], self._points[1]))
        # The full checks cost more than the equations, so a plainly good rate goes without them.
        rate = np.asarray(self._function.at(max(alpha, _JUST_ABOVE_0)))
        good = rate.dtype == float and rate.size == 1 and 0 <= rate.item() <= MAX_RATE
        return float((rate if good else self(np.array([alpha]))).item())

    def setting(self) -> Any:
        """Return what a result keeps of this rate."""
        if not self.varies or is_storable(self.rate):
            return self.rate
        values = self(self.reported)
        # A rate that rises from nothing is not quite zero just above 0.
        return NotStored.of(self.rate, np.where(values > 1e-25 * self._scale, values, 0).tolist())

    # Whatever is not finite is refused, with a better message than NumPy's warning.
    @np.errstate(all="ignore")
    def _read(self, alpha: Array) -> Array:
        rates = self._function(np.maximum(alpha, _JUST_ABOVE_0))
        self._refuse(alpha, rates, ~(abs(rates) <= MAX_RATE), f"finite and at most {MAX_RATE:g}")
        return rates

    def _checked(self, alpha: Array, rates: Array) -> Array:
        # A ramp down to zero may end a rounding error below it.
        self._refuse(alpha, rates, rates < -1e-12 * self._scale, "at least 0")
        return np.maximum(rates, 0)

    def _refuse(self, alpha: Array, rates: Array, bad: Any, rule: str) -> None:
        if bad.any():
            raise ValueError(
                f"the rate returned by {self.name} must be {rule}, not {rates[bad][0]} at time "
                f"{alpha[bad][0]:g}"
            )

    def _grid(self, count: int) -> Array:
        """Return times at which to sample the rate, with the reported ones among them."""
        times = np.minimum(self.first + (self.last - self.first) * fractions(count), self.last)
        return np.insert(times, times.searchsorted(self.reported), self.reported)

    @cached_property
    def landmarks(self) -> Array:
        """The times at which the rate jumps or turns. A jump's is the last before it."""
        if not self.varies or isinstance(self.rate, _Annealed):
            return np.empty(0)
        if self._points is not None:
            return self._points[0]
        for count in FINE, 4 * FINE, 16 * FINE:
            rates = self(times := self._grid(count))
            if (seen := len(turns(rates))) > FINE / 2.5:
                break
            # Look more closely, until a quarter of the samples shows as many turns as all do.
            # A pulse that holds a reported time is found at any spacing, so those are all kept.
            fewer = (np.arange(len(times)) % 4 == 0) | np.isin(times, self.reported)
            if seen <= len(turns(rates[fewer])):
                return landmarks(self, times, rates)
        raise ValueError(
            f"{self.name} jumps or turns too often to be followed: integrate it in shorter "
            "stages, smooth it, or pass its corners to piecewise_linear"
        )
