"""The coordinates in which a user's step sees the weights: all N, or a few that stand for them.

A step that commutes with rotations does the same in any orthonormal basis, and the inputs of one
band look the same in all of them. So each band's basis may be chosen anew for each few examples:
the teachers' span first, then that of the other rows, and then one more axis for each example.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib.committee._simulation.bartlett import Bartlett
from lib.committee._simulation.setup import Setup, per_input, random_weights
from lib.committee._state import narrowed


def padded(rows: Array, d: int) -> Array:
    """Return the rows with zeros added, up to d coordinates."""
    wide = np.zeros((*rows.shape[:-1], d))
    wide[..., : rows.shape[-1]] = rows
    return wide


def reflected(rows: Array, mirror: Array) -> Array:
    """Return the rows with their part along the unit vector `mirror` reversed."""
    # One long product is quicker than one for each run.
    along = rows.reshape(-1, len(mirror)) @ mirror
    return rows - np.dot(along[:, None], 2 * mirror[None]).reshape(rows.shape)


def unit_vector(rng: Generator, d: int) -> Array:
    vector = rng.standard_normal(d)
    return vector / math.sqrt(vector @ vector)


def few(bands: int, rows: int, count: int) -> int:
    """Return how many coordinates stand for all, with `count` examples in each basis."""
    return bands * (rows + count) + 1


class Coordinates(ABC):
    """W is where the runs start. It has real weights, so each band's variance enters an overlap."""

    W: Array

    @abstractmethod
    def examples(self, W: Array) -> tuple[Array, Array, Array]:
        """Return W and the next inputs in one basis, and the teachers' fields on those inputs."""

    @abstractmethod
    def overlaps(self, W: Array) -> Array:
        """Return each run's and band's overlaps of the rows W with themselves and the teachers."""

    def stray(self, W: Array) -> Array:
        """Return how far each run has moved where no step that commutes with rotations could."""
        return np.zeros(len(W))


class AllCoordinates(Coordinates):
    """The N weights themselves, in an orientation that is drawn at random for each run."""

    def __init__(self, setup: Setup, factors: Array, N: int, count: int, rng: Generator) -> None:
        sizes, self.rng, self.count = setup.sizes(N), rng, count
        self.deviations = np.sqrt(per_input(setup.inputs.variances, sizes, N))
        self.edges = sizes.cumsum().astype(int)
        vectors = np.array([random_weights(run, sizes, N, rng) for run in factors])
        vectors /= np.where(self.deviations > 0, self.deviations, 1)
        self.B, self.W = (part.copy() for part in np.split(vectors, [setup.model.M], axis=1))
        self.white = bool((self.deviations == 1).all())

    def examples(self, W: Array) -> tuple[Array, Array, Array]:
        inputs = self.rng.standard_normal((len(W), self.count, W.shape[-1]))
        if not self.white:
            inputs *= self.deviations
        return W, inputs, inputs @ self.B.mT

    def overlaps(self, W: Array) -> Array:
        vectors = np.concatenate([W, self.B], axis=1) * self.deviations
        bands = np.split(vectors, self.edges, axis=-1)[:-1]
        return np.stack([band[:, : W.shape[1]] @ band.mT for band in bands], axis=1)


class FewCoordinates(Coordinates):
    """The bands side by side, each with the `held` axes of its rows and one for each example.

    Then comes a spare axis, which neither weights nor inputs have a part in. A mirror, new for
    each basis, spreads it over all the others, so that a step which treats the coordinates
    separately, or remembers a vector from an earlier basis, strays onto it.
    """

    def __init__(self, setup: Setup, factors: Array, N: int, count: int, rng: Generator) -> None:
        (_, self.bands, self.held, _), self.M = factors.shape, setup.model.M
        self.rng, self.width = rng, self.held + count
        self.deviations = np.sqrt(setup.inputs.variances)[:, None, None]
        self.teachers, self.d = setup.teachers, few(self.bands, self.held, count)
        self.bartlett = Bartlett(count, self.held, setup.sizes(N), self.d)
        self.scales = np.append(np.repeat(self.deviations, self.width), 0)
        self.mirror = np.zeros(self.d)
        self.W = self._joined(factors[:, :, self.M :] / self.deviations)

    def _joined(self, bands: Array) -> Array:
        """Lay the bands, of shape (runs, bands, rows, held), side by side."""
        runs, _, rows, _ = bands.shape
        return padded(padded(bands, self.width).swapaxes(1, 2).reshape(runs, rows, -1), self.d)

    def _in_bands(self, rows: Array) -> Array:
        return rows[..., :-1].reshape(*rows.shape[:2], self.bands, self.width).swapaxes(1, 2)

    def examples(self, W: Array) -> tuple[Array, Array, Array]:
        runs, M, bands = len(W), self.M, self._in_bands(reflected(W, self.mirror))
        W = self._joined(np.concatenate([bands[..., :M], narrowed(bands[..., M:])], axis=-1))

        inputs = self.bartlett.draw(runs, self.rng)
        y = np.sum(self._in_bands(inputs)[..., :M] @ self.teachers.mT, axis=1)

        self.mirror = np.append(unit_vector(self.rng, self.d - 1), 1) / math.sqrt(2)
        return reflected(W, self.mirror), reflected(inputs * self.scales, self.mirror), y

    def overlaps(self, W: Array) -> Array:
        bands = self._in_bands(reflected(W, self.mirror)) * self.deviations
        return np.concatenate([bands @ bands.mT, bands[..., : self.M] @ self.teachers.mT], axis=-1)

    def stray(self, W: Array) -> Array:
        spare = W[..., -1] - math.sqrt(2) * (W @ self.mirror)
        return np.sqrt(np.vecdot(spare, spare) / (np.vecdot(W, W).sum(axis=1) + 1e-300))
