"""How large the overlaps may be, and what to tell someone whose overlaps are larger."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array

# The closed forms subtract products of two overlaps, so beyond this no digit would be left.
MAX_OVERLAP = 1e8


def bounded(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    return checks.array(name, value, shape=shape, low=-MAX_OVERLAP, high=MAX_OVERLAP)


def smaller_units(size: float) -> str:
    """Return the advice that brings overlaps of this size near 1."""
    factor = 10.0 ** round(math.log10(min(size, 1e300)) / 2)
    return f"divide the weights, the labels and any noise by {factor:g}"


def check_resolved(what: str, size: float) -> None:
    """Refuse fields that a simulator's activations, which are right to 10⁻¹⁶, cannot resolve."""
    if 0 < size < 1e-20:
        raise ValueError(
            f"{what} must be at least 1e-20, or 0, not {size:.3g}: multiply the weights, the "
            f"labels and any noise by {10.0 ** -round(math.log10(size) / 2):g}"
        )


def overlaps(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """Return `value` as an array of overlaps that are in range."""
    array = checks.array(name, value, shape=shape)
    if (size := abs(array).max(initial=0)) > MAX_OVERLAP:
        raise ValueError(
            f"{name} must be at most {MAX_OVERLAP:g} in size, not {size:.9g}: {smaller_units(size)}"
        )
    return array


class Range(NamedTuple):
    """The `limit` at which training stops, and the `remedy` to offer then."""

    limit: float = MAX_OVERLAP
    remedy: str = "lower eta or eta_v, or stop earlier"

    def passed(self, lengths: Array, v: Array) -> Array:
        """Say, for each run, whether the students' squared `lengths` or v are beyond the limit."""
        return np.asarray(((lengths > self.limit) | (abs(v) > self.limit)).any(axis=-1))

    def error(self, where: str = "") -> OverflowError:
        return OverflowError(
            f"the weights diverged{where}, taking an overlap past {self.limit:.3g}: {self.remedy}"
        )

    def check(self, lengths: Array, v: Array) -> None:
        """Stop once the weights are too large, or NaN."""
        if self.passed(lengths, v).any() or np.isnan(lengths + v).any():
            raise self.error()
