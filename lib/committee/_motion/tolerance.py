"""How small an error the solver may make in a step, and how long a step may be.

Its implicit steps cross a plateau quickly, but long ones damp any growing mode that is smaller than
their tolerance, and would then sit on the plateau for ever. So the tolerance follows the smallest
difference between units. Sampled kicks are too noisy for that, and get short steps instead. The
tolerance also follows ε_g, or the solver's own errors would make a false floor.
"""

import math

import numpy as np

from lib._core.checks import Array
from lib.committee._motion.flow import Flow
from lib.committee._motion.symmetry import asymmetry
from lib.committee._pairing import split
from lib.committee._scale import loudness

# Float64 leaves the solver no room below this.
_TIGHTEST = 1e-14
# A difference is followed faithfully if it is this many times the tolerance.
_MARGIN = 100
# The default for closed forms, which gives ε_g the documented 10⁻⁸.
_CLOSED_FORMS = 1e-10
# Sampled kicks of a slope that jumps change in steps of about this size, so less would stall.
_ROUGH = 1e-5
# The default tolerance keeps that accuracy through an escape from a difference of this size, and
# with this many variables. It tightens in proportion for smaller differences or more variables.
_WIDE_APART, _FEW_VARIABLES = 1e-3, 20
# Short steps are no shorter than to give a stage this many, which bounds the time.
_MOST_SHORT_STEPS = 1000
# What rounding adds to a variable while it relaxes once: a tenth of float64's precision.
_ROUNDING = 1e-17


def unit_asymmetry(flow: Flow, y: Array) -> float:
    (bands, v), equations = flow.unpack(y), flow.equations
    Q, R, _ = split(equations.model, bands / flow.unit)
    return asymmetry(Q, R, v, equations.T / flow.unit, equations.w)


def resolving(flow: Flow, y: Array) -> float:
    """Return the tolerance that resolves ε_g at y, down to what closed forms are held to."""
    scale = loudness(flow.equations.model, flow.unpack(y)[1])
    return max(float(flow.errors(y[None])[0]) / scale / _MARGIN, _CLOSED_FORMS)


def stage_limits(
    flow: Flow, asked: float | None, y: Array, length: float, speed: float, travel: float
) -> tuple[float, float]:
    """Return the tolerance and the longest step for a stage that sets out from y.

    The stage lasts `length`, in which y moves about `travel`.
    """
    averages, kicked = flow.equations.averages, not flow.equations.first_order
    least, step = unit_asymmetry(flow, y), math.inf
    sizes = abs(y) / flow.units
    if asked is not None:
        # The solver bounds a root mean square, which among many entries hides a few large errors.
        loosest = asked / math.sqrt(len(y))
        wanted = least / _MARGIN / math.sqrt(len(y))
    else:
        # Near a symmetry of many units at once, most entries have a close neighbour.
        gaps = np.sort(np.diff(np.unique(sizes)))
        crowding = len(y) * gaps[len(gaps) // 4] if len(gaps) else math.inf
        loosest = _ROUGH if averages.rough and kicked else averages.tolerance
        closeness = min(1, min(least, crowding, travel) / _WIDE_APART)
        wanted = loosest * closeness * min(1, _FEW_VARIABLES / len(y))
    if averages.sampled and kicked:
        wanted = loosest
        if max(least, unit_asymmetry(flow, flow.start)) < _MARGIN * loosest and least > _TIGHTEST:
            step = max(1 / speed if speed else math.inf, length / _MOST_SHORT_STEPS)
    if loosest > _CLOSED_FORMS:
        loosest = min(loosest, resolving(flow, y))
    # Asking for less than a stage's rounding errors would only shorten the steps.
    rounding = _ROUNDING * speed * length * max(1, sizes.max()) ** 2
    return max(min(loosest, max(wanted, rounding)), _TIGHTEST), min(step, length)
