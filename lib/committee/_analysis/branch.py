"""Follow the stationary state that grows out of a minimum, as the rate rises from zero."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from lib._core.checks import Array
from lib.committee._analysis.linearise import Terms
from lib.committee._analysis.stationary import nearby_rest
from lib.committee._pairing import possible
from lib.committee._range import MAX_OVERLAP

# A state that has grown so many times over is on its way to infinity.
_RUNNING_OFF = 100
# Far more than a search's own error, and far less than the distance to another branch.
_SLACK = 1e-3


class Rest(NamedTuple):
    """A rate, the variables x at which learning rests, and the slopes of the terms there."""

    eta: float
    x: Array
    slopes: Array

    @property
    def size(self) -> float:
        return float(1 + np.abs(self.x).max())

    @property
    def growth(self) -> float:
        """The rate at which the least stable mode grows, divided by η."""
        return float(np.linalg.eigvals(self.slopes[0] + self.eta * self.slopes[1]).real.max())

    def resolution(self, terms: Terms) -> float:
        """Return the least growth that the slopes can tell from none."""
        return float(1e-2 * terms.accuracy[0] * np.abs(self.slopes[0]).max())


def _nearly_possible(terms: Terms, x: Array) -> bool:
    """The equations also rest at overlaps that no vectors have. A true state may be on the edge."""
    bands = terms.unpack(x)[0]
    lengthening = _SLACK * (terms.unit + bands.max()) * np.eye(*bands.shape[1:])
    return possible(terms.full.model, bands + lengthening)


def next_rest(terms: Terms, last: Rest, eta: float) -> Rest | None:
    """Return the state of rest at another rate, if there is one nearby and it is stable."""
    x, rests = nearby_rest(terms, last.x, last.slopes, eta)
    move = np.abs(x - last.x).max() / last.size
    # A long jump may have landed on another branch.
    if not rests or move > 0.2 or np.abs(x).max() > MAX_OVERLAP:
        return None
    if move < 1e-4 * terms.accuracy[0]:
        x, slopes = last.x, last.slopes
    elif (moved := terms.slopes(x)) is None:
        return None
    else:
        slopes = moved
    found = Rest(eta, x, slopes)
    growth, resolution = found.growth, found.resolution(terms)
    # Along a level valley the search may end anywhere, and that changes no rate.
    on_the_branch = growth >= -resolution or _nearly_possible(terms, x)
    return found if growth <= resolution and on_the_branch else None


def follow(terms: Terms, first: Rest, top: float) -> list[Rest]:
    """Return stable states at rising rates, up to `top` or to where they are lost or unstable."""
    branch, step = [first], 0.1 * (first.eta or 1 / np.abs(first.slopes[0]).max())
    shortest = 1e-8 * step
    while (last := branch[-1]).eta < top and last.size < 10 * _RUNNING_OFF * first.size:
        if found := next_rest(terms, last, min(last.eta + step, top)):
            branch.append(found)
            step = min(1.2 * step, max(step, found.eta / 4))
        elif (step := step / 3) < 0.02 * terms.accuracy[0] * last.eta + shortest:
            break
    return branch


def runs_off(branch: list[Rest]) -> bool:
    return branch[-1].size > _RUNNING_OFF * branch[0].size


def last_rate(branch: list[Rest]) -> float:
    """Return the rate at which the branch ends, even if it does so by running off to infinity."""
    rates, sizes = np.transpose([(rest.eta, rest.size) for rest in branch])
    if not runs_off(branch):
        return float(rates[-1])
    # Far out, the rate is a smooth function of one over the students' length. The search crowds
    # its points at the end, so only one is kept for each 10% of size.
    spaced = np.unique(np.log(sizes) // 0.1, return_index=True)[1]
    far = spaced[sizes[spaced] > sizes[-1] / 30]
    fit = Polynomial.fit(sizes[far] ** -0.5, rates[far], 4)
    return float(fit(np.linspace(0, sizes[-1] ** -0.5, 100)).max())
