"""Disturb a state of rest, and see by the equations of motion whether learning leaves it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lib._core.checks import Array
from lib.committee._motion.equations import Equations
from lib.committee._motion.flow import Flow
from lib.committee._motion.stages import Stages
from lib.committee._scale import overlap_unit
from lib.committee._schedule.reader import RateReader
from lib.committee._state import joint

# A disturbance has died out once it is this part of the bound that it was not to exceed.
_SETTLED = 1e-4
# Otherwise it is followed for about this many times as long as the slowest mode takes to relax.
_PATIENCE = 1000
# After so many times the quickest mode's time, rounding keeps the solver's steps from growing.
_BEYOND_ROUNDING = 1e8


def disturbed(equations: Equations, bands: Array, size: float) -> Array:
    """Change each overlap by about this part of its size, in a way that breaks every symmetry."""
    K, rng = bands.shape[1], np.random.default_rng(0)
    C = joint(bands[..., :K], bands[..., K:], equations.inputs.T)
    squares = C.sum(axis=0).diagonal()
    lengths = np.sqrt(np.where(squares > 0, squares, overlap_unit(equations.model)))
    # Each student gains a little of every vector, and a new direction of its own.
    mixing = np.eye(len(lengths))
    mixing[:K] += size * rng.uniform(-1, 1, bands.shape[1:]) * np.outer(lengths[:K], 1 / lengths)
    moved = (mixing @ C @ mixing.T)[:, :K]
    new = size * np.diag(rng.uniform(0.5, 1, K) * lengths[:K] ** 2)
    moved[..., :K] += equations.inputs.shares[:, None, None] * new
    moved[..., :K] = (moved[..., :K] + moved[..., :K].mT) / 2
    return moved


class Probe(NamedTuple):
    """Learning from a disturbed state, watched by a `measure` of the bands.

    The state's modes take from the `quickest` to the `slowest` time to relax.
    """

    equations: Equations
    bands: Array
    v: Array
    quickest: float
    slowest: float
    measure: Callable[[Array], float]

    def exceeds(self, bound: float, eta: float) -> bool:
        """Say whether learning at this rate ever takes the measure beyond the `bound`."""
        flow = Flow(self.equations, self.bands, self.v)
        y = flow.start
        # In ever longer legs, so that a run need not be followed once it has left, or has settled.
        longest = min(_PATIENCE * self.slowest, _BEYOND_ROUNDING * self.quickest)
        for length in np.exp(np.arange(np.log(10 * self.quickest), np.log(longest))):
            times = np.geomspace(0.01, 1, 8) * length
            rates = RateReader("eta", eta, 0, times), RateReader("eta_v", 0, 0, times)
            try:
                path = Stages(flow, *rates, None).solve(times, y)
            except OverflowError:
                return True
            measures = [self.measure(bands) for bands in flow.unpack(path)[0]]
            if max(measures) > bound or measures[-1] < _SETTLED * bound:
                return max(measures) > bound
            y = path[-1]
        return False
