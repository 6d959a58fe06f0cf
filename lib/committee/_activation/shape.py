"""An activation as the numerics need it: on arrays, as a table, and with its features located."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PPoly

from lib._core.checks import Array
from lib._core.elementwise import Elementwise
from lib.committee._activation.quadrature import BENDS, gaussian_rule, panel_errors

Function = Callable[[Array], Array]

# Cells are evenly spaced in x/(1 + |x|), so they reach far and are narrow where g bends.
CELLS = 2048
# Each cubic goes through four points inside its cell, so none looks across a break.
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(4)
FIT = np.linalg.inv(np.vander(POINTS, increasing=True))
_TRIALS = np.array([-6.1, -2.3, -1.2, -0.7, -0.2, 0.1, 0.6, 1.3, 2.4, 6.2])
_MOST_KNOTS = 128


class Shape:
    """`g` and `slope` take arrays. `corners` holds the fields at which g need not be smooth."""

    def __init__(self, name: str, g: Any, slope: Any, breaks: Any) -> None:
        self.name, self.corners = name, np.union1d(breaks, [0.0])
        self.has_slope = slope is not None
        self.g, self.slope = (
            self._on_arrays("g", g),
            self._on_arrays("slope", slope or np.zeros_like),
        )
        self._knots = {0: np.union1d(self.corners, BENDS)}

    def _on_arrays(self, name: str, given: Any) -> Function:
        function = Elementwise(f"{name} of {self.name}", given, _TRIALS)
        if function.takes_arrays:
            return function
        # The averages need millions of values, which are too many to ask for one by one.
        right, centre, half = self.cells(16 * CELLS)
        from_left_edge = np.linalg.inv(np.vander(POINTS + 1, increasing=True))
        cubics = self._cubics(function, centre, half, from_left_edge)
        with np.errstate(all="ignore"):
            cubics /= half[:, None] ** np.arange(4)
        return PPoly(cubics.T[::-1], np.append(centre[0] - half[0], right))

    def cells(self, count: int = CELLS) -> tuple[Array, Array, Array]:
        """Return each cell's right edge, centre and half-width."""
        squeezed = np.linspace(-1, 1, count + 1)[1:-1]
        edges = np.union1d(squeezed / (1 - abs(squeezed)), self.corners)
        return edges[1:], (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2

    # A function may overflow far out, where no field is likely to go.
    @staticmethod
    @np.errstate(all="ignore")
    def _cubics(function: Function, centre: Array, half: Array, fit: NDArray) -> Array:
        return function(centre[:, None] + half[:, None] * POINTS) @ fit.T

    @cached_property
    def table(self) -> Array:
        """A row for each cell: right edge, centre, 1/half-width, and cubics for g and g′.

        A cubic's variable runs from −1 to 1 across its cell, and its constant term comes first.
        The outermost cubics go on for ever.
        """
        right, centre, half = self.cells()
        cubics = [self._cubics(f, centre, half, FIT) for f in (self.g, self.slope)]
        # Far beyond the last cell, a straight line's rounding errors would bend it.
        for cubic in cubics:
            cubic[abs(cubic) < 1e-14 * abs(cubic).max(axis=1, keepdims=True)] = 0
        return np.column_stack([np.append(right[:-1], np.inf), centre, 1 / half, *cubics])

    def _jumps(self, function: Function) -> bool:
        below, above = function(self.corners + np.array([[-1e-10], [1e-10]]))
        return bool((abs(above - below) > 1e-7 * (1 + abs(below))).any())

    @cached_property
    def jumps(self) -> bool:
        """Whether g jumps."""
        return self._jumps(self.g)

    @cached_property
    def smooth(self) -> bool:
        """Whether g is known to have neither a jump nor a corner."""
        return self.has_slope and not self.jumps and not self._jumps(self.slope)

    @cached_property
    def parity(self) -> int:
        """1 if g is even, −1 if it is odd, and otherwise 0."""
        centre = self.cells()[1]
        x = centre[abs(centre) < 30]
        here, mirrored = self.g(x), self.g(-x)
        signs = [s for s in (1, -1) if np.allclose(mirrored, s * here, rtol=1e-13, atol=1e-15)]
        return signs[0] if signs else 0

    def knots(self, doublings: int) -> Array:
        """Return where to cut `gaussian_rule`, for fields of a deviation up to 2**doublings."""
        if doublings not in self._knots:
            knots = self.knots(doublings - 1)
            for deviation in 2.0**doublings * np.array([0.6, 0.7, 0.85, 1]):
                knots = self._refined(knots, deviation)
            self._knots[doublings] = knots
        return self._knots[doublings]

    @np.errstate(all="ignore")
    def _refined(self, knots: Array, deviation: float) -> Array:
        """Halve the worst panel until averages of the kind that we need are right."""
        z, mass = gaussian_rule(knots / deviation)
        size = np.sqrt(self.g(deviation * z) ** 2 @ mass) or 1.0

        def integrands(z: Array) -> Array:
            g, rise = self.g(deviation * z) / size, self.slope(deviation * z) * deviation / size
            return np.array([g, g * z, g * g, g * rise * z, rise * rise])

        while len(knots) <= _MOST_KNOTS:
            centres, errors = panel_errors(integrands, knots / deviation)
            if errors.sum() < 5e-7:
                return knots
            if (worst := deviation * centres[errors.argmax()]) in knots:
                break
            knots = np.union1d(knots, [worst])
        raise ValueError(
            f"{self.name} varies or grows too fast to be averaged over fields of variance "
            f"{deviation**2:.3g}: stretch it, or keep the overlaps smaller, as by a lower eta"
        )
