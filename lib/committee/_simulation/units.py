"""An activation in a compiled loop: erf on vector instructions, any other by its table."""

import math

import numpy as np
from numpy import uint64
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from lib._core.checks import Array
from lib._core.compiler import inlined, vectorised
from lib.committee._activation.shape import CELLS

# An empty table stands for erf. Beyond this field, it is 1 to the last digit.
ERF, _FAR = np.empty((0, 0)), 8.5
_EXP = tuple(1 / math.factorial(n) for n in range(16))
# erfc(x/√2) e^{x²/2}, in powers of a variable t that runs from −1 to 1 as x goes from 0 to _FAR.
_t = np.cos(np.linspace(0, np.pi, 200))
_FIT = Chebyshev.fit(_t, erfcx(4 * (1 + _t) / (1 + 8 / _FAR - _t) / math.sqrt(2)), 15)
_TAIL = tuple(_FIT.convert(kind=Polynomial).coef)


@inlined
def _cubic(c: tuple[float, ...], first: int, t: float) -> float:
    return c[first] + t * (c[first + 1] + t * (c[first + 2] + t * c[first + 3]))


@inlined
def _series(c: tuple[float, ...], t: float) -> float:
    """Return a polynomial of 16 terms. A loop over them would stop the caller vectorising."""
    q = (t * t) * (t * t)
    return (_cubic(c, 0, t) + q * _cubic(c, 4, t)) + q * q * (
        _cubic(c, 8, t) + q * _cubic(c, 12, t)
    )


@inlined
def _erf(field: float) -> tuple[float, float]:
    """Return g and g′ without a branch."""
    x = min(abs(field), _FAR)
    bell = _series(_EXP, x * x * (-1 / 32)) ** 16
    tail = bell * _series(_TAIL, (x * (1 + 8 / _FAR) - 4) / (x + 4))
    return np.sign(field) * (1 - tail), math.sqrt(2 / math.pi) * bell


@inlined
def from_table(table: Array, h: float) -> tuple[float, float]:
    """Return g and g′ of one field."""
    # The cells are evenly spaced in x/(1 + |x|), but each break adds one.
    guess = (h / (1 + abs(h)) + 1) * (CELLS / 2)
    row = uint64(min(guess - 1, len(table) - 1) if guess > 1 else 0)
    while h > table[row, 0]:
        row += uint64(1)
    t = (h - table[row, 1]) * table[row, 2]
    g = table[row, 3] + t * (table[row, 4] + t * (table[row, 5] + t * table[row, 6]))
    return g, table[row, 7] + t * (table[row, 8] + t * (table[row, 9] + t * table[row, 10]))


@vectorised
def activate(table: Array, h: Array, g: Array, slope: Array) -> None:
    """Write g and g′ of each field in `h`."""
    if len(table) == 0:
        for a in range(len(h)):
            g[a], slope[a] = _erf(h[a])
    else:
        for a in range(len(h)):
            g[a], slope[a] = from_table(table, h[a])
