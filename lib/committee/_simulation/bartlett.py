"""Where the random numbers of a few Gaussian inputs go, by Bartlett's decomposition.

Each band has some axes that hold the weights, and one new axis for each input. Input k is Gaussian
on the held axes and on the new ones before k. All the rest of its length lies along new axis k, so
its square is χ² with a degree of freedom for each axis that is left. A band has no more axes than
inputs, and is zero on any others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lib._core.checks import Array


class Places(NamedTuple):
    """Places in the flattened inputs, each of which has its bands side by side."""

    gaussian: NDArray[np.intp]
    # The root of a χ² goes to each of these, with so many degrees of freedom.
    own: NDArray[np.intp]
    freedoms: Array


def places(count: int, held: int, sizes: Array, d: int) -> Places:
    """Return the places for `count` inputs of d coordinates, in bands of these `sizes`."""
    k, band, axis = np.indices((count, len(sizes), held + count))
    place, left = (k * d + band * (held + count) + axis), sizes[band] - axis
    gaussian, own = (left > 0) & (axis < held + k), (left > 0) & (axis == held + k)
    return Places(place[gaussian], place[own], left[own])
