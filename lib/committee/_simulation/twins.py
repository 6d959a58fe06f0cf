"""Keep identical students identical, for as long as only rounding would part them.

A plateau magnifies any difference, so rounding would invent an escape from it. `twins` gives, for
each row of each run, the first row that has been equal to it all along.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lib._core.checks import Array
from lib.committee._simulation.own_step import Networks, Scalars

Twins = NDArray[np.intp]

# Rounding parts two rows by far less than this part of their length in a few steps, and a rule
# that treats them differently, such as dropout, by far more.
_ROUNDING = 1e-10


def identical_rows(rows: Array) -> Twins:
    """Return, for each row, the first that is equal to it."""
    seen: dict[bytes, int] = {}
    # Adding zero makes −0 into 0.
    return np.array([seen.setdefault(row.tobytes(), i) for i, row in enumerate(rows + 0)])


def _copied(rows: Array, twins: Twins) -> Array:
    """Return the rows, of shape (runs, rows, ...), with each replaced by its first twin."""
    return rows[np.arange(len(rows))[:, None], twins]


def _still_twins(rows: Array, twins: Twins) -> Twins:
    """Return `twins`, without the pairs that a rule has parted."""
    flat = rows.reshape(*twins.shape, -1)
    allowed = _ROUNDING * np.linalg.norm(flat, axis=-1)
    while (parted := np.linalg.norm(flat - _copied(flat, twins), axis=-1) > allowed).any():
        # Those that have left one row may still be together, so the first of them leads the rest.
        companions = (twins[:, :, None] == twins[:, None]) & parted[:, None]
        twins = np.where(parted, companions.argmax(axis=-1), twins)
    return twins


class Ties(NamedTuple):
    """The twins in W, in v, and in each scalar that has an entry for each student, as biases do."""

    W: Twins
    v: Twins
    scalars: dict[str, Twins]

    @classmethod
    def of(cls, overlaps: Array, v: Array, scalars: Scalars) -> Self:
        """Return the twins among rows that have these overlaps in each run and band."""
        (runs, _, rows, _), K = overlaps.shape, v.shape[1]
        # An extra row has no output weight, so it is no student's twin.
        heads = np.pad(v, [(0, 0), (0, rows - K)], constant_values=np.inf)
        keys = np.dstack([overlaps.swapaxes(1, 2).reshape(runs, rows, -1), heads])
        twins = np.array([identical_rows(run) for run in keys])
        theirs = [name for name, array in scalars.items() if array.shape[1:2] == (K,)]
        return cls(twins, twins[:, :K], dict.fromkeys(theirs, twins[:, :K]))

    def needed(self) -> bool:
        """Say whether any two students are still twins."""
        K = self.v.shape[1]
        return bool((self.W[:, :K] != np.arange(K)).any())

    def remaining(self, networks: Networks) -> "Ties":
        """Return the ties between what is still equal but for rounding."""
        scalars = {n: _still_twins(networks.scalars[n], twins) for n, twins in self.scalars.items()}
        return Ties(_still_twins(networks.W, self.W), _still_twins(networks.v, self.v), scalars)

    def applied(self, networks: Networks) -> Networks:
        """Return the networks with all twins equal."""
        scalars = {n: _copied(networks.scalars[n], twins) for n, twins in self.scalars.items()}
        W, v = _copied(networks.W, self.W), _copied(networks.v, self.v)
        return Networks(W, v, networks.scalars | scalars)

    def evened(self, overlaps: Array) -> Array:
        """Return overlaps that are equal for twins, which a product of matrices may not be."""
        overlaps = np.take_along_axis(overlaps, self.W[:, None, :, None], axis=2)
        overlaps[..., : self.W.shape[1]] = np.take_along_axis(overlaps, self.W[:, None, None], 3)
        return overlaps
