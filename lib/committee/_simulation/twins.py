"""Keep identical students identical, for as long as only rounding would part them.

A plateau magnifies any difference, so rounding would invent an escape from it. `twins` gives, for
each row of each run, the first row that has been equal to it all along.
"""

import numpy as np
from numpy.typing import NDArray

from lib._core.checks import Array

Twins = NDArray[np.intp]

# Rounding parts two rows by far less than this part of their length in a few steps, and a rule
# that treats them differently, such as dropout, by far more.
_ROUNDING = 1e-10


def identical_rows(rows: Array) -> Twins:
    """Return, for each row, the first that is equal to it."""
    seen: dict[bytes, int] = {}
    # Adding zero makes −0 into 0.
    return np.array([seen.setdefault(row.tobytes(), i) for i, row in enumerate(rows + 0)])


def any_twins(twins: Twins) -> bool:
    return bool((twins != np.arange(twins.shape[-1])).any())


def copied(rows: Array, twins: Twins) -> Array:
    """Return the rows, of shape (runs, rows, ...), with each replaced by its first twin."""
    return rows[np.arange(len(rows))[:, None], twins]


def still_twins(rows: Array, twins: Twins) -> Twins:
    """Return `twins`, without the pairs that a rule has parted."""
    flat = rows.reshape(*twins.shape, -1)
    allowed = _ROUNDING * np.linalg.norm(flat, axis=-1)
    while (parted := np.linalg.norm(flat - copied(flat, twins), axis=-1) > allowed).any():
        # Those that have left one row may still be together, so the first of them leads the rest.
        companions = (twins[:, :, None] == twins[:, None]) & parted[:, None]
        twins = np.where(parted, companions.argmax(axis=-1), twins)
    return twins
