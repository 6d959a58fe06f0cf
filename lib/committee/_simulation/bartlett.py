"""A few Gaussian inputs on a few coordinates, by Bartlett's decomposition.

Each band has some axes that hold the weights, and one new axis for each input. Input k is Gaussian
on the held axes and on the new ones before k. All the rest of its length lies along new axis k, so
its square is χ² with a degree of freedom for each axis that is left. A band has no more axes than
inputs, and is zero on any others.
"""

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array


class Bartlett:
    """Draws `count` inputs of d coordinates, with bands of these `sizes` side by side."""

    def __init__(self, count: int, held: int, sizes: Array, d: int) -> None:
        k, band, axis = np.indices((count, len(sizes), held + count))
        left, place = sizes[band] - axis, (k, band * (held + count) + axis)
        gaussian, own = (left > 0) & (axis < held + k), (left > 0) & (axis == held + k)
        self.gaussians, self.freedoms = int(gaussian.sum()), left[own]
        # For each coordinate, its place in a list of a zero, the Gaussians and the lengths.
        numbers = np.zeros(k.shape, np.intp)
        numbers[gaussian] = 1 + np.arange(self.gaussians)
        numbers[own] = 1 + self.gaussians + np.arange(len(self.freedoms))
        self.places = np.zeros((count, d), np.intp)
        self.places[place] = numbers

    def draw(self, runs: int, rng: Generator) -> Array:
        """Return inputs of variance 1, of shape (runs, count, d)."""
        gaussians = rng.standard_normal((runs, self.gaussians))
        lengths = np.sqrt(rng.chisquare(self.freedoms, (runs, len(self.freedoms))))
        return np.hstack([np.zeros((runs, 1)), gaussians, lengths]).take(self.places, axis=1)
