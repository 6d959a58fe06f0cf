"""A model and a start, in the form that the simulators work from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lib._core import checks
from lib._core.checks import Array
from lib.committee._activation.shape import Shape
from lib.committee._bands import Bands
from lib.committee._model import Model, band_sizes, input_bands, shapes
from lib.committee._motion.equations import Equations
from lib.committee._pairing import split, unpack
from lib.committee._range import Range
from lib.committee._scale import overlap_unit, range_of
from lib.committee._state import State, triangular_factor
from lib.committee._step_size import check_steps, gain


def identical_students(rows: Array, v: Array) -> NDArray[np.intp]:
    """Return, for each student, the first that has the same row and output weight."""
    seen: dict[bytes, int] = {}
    keys = np.column_stack([rows, v]) + 0
    return np.array([seen.setdefault(key.tobytes(), i) for i, key in enumerate(keys)])


@dataclass(frozen=True, eq=False)
class Setup:
    model: Model
    bands: Array
    v: Array

    @classmethod
    def of(cls, model: Model, start: State, name: str = "start") -> Self:
        return cls(model, *unpack(model, start, name))

    @cached_property
    def inputs(self) -> Bands:
        return input_bands(self.model)

    @cached_property
    def twins(self) -> NDArray[np.intp]:
        return identical_students(np.hstack(list(self.bands)), self.v)

    @cached_property
    def teachers(self) -> Array:
        """Each band's teachers, as the rows of a triangular matrix."""
        return np.array([triangular_factor(T) for T in self.inputs.T])

    @cached_property
    def factors(self) -> Array:
        """Each band's teachers and then its students, as rows, in an orthonormal basis."""
        (K, M), B = (self.model.K, self.model.M), self.teachers
        Q, R = np.split(self.bands, [K], axis=2)
        along = R @ np.linalg.pinv(B, rtol=1e-7).mT
        across = np.array([triangular_factor(rest) for rest in Q - along @ along.mT])
        return np.block([[B, np.zeros((len(B), M, K))], [along, across]])

    def sizes(self, N: int) -> Array:
        """Return how many of N inputs each band has."""
        if self.model.weight_decay >= N:
            raise ValueError(f"N must exceed weight_decay={self.model.weight_decay:g}, not {N}")
        return band_sizes(self.model, N, self.model.K + self.model.M)

    @property
    def student(self) -> Shape:
        return shapes(self.model)[0]

    @cached_property
    def range(self) -> Range:
        return range_of(self.model, self.bands, self.v)

    @property
    def white(self) -> bool:
        """Whether the inputs are one band of variance 1, however the model says so."""
        variances, fractions, _ = self.inputs
        return len(variances) == 1 and np.allclose([variances, fractions], 1, rtol=1e-9, atol=0)

    @property
    def unit(self) -> float:
        return overlap_unit(self.model, self.bands.sum(axis=0).diagonal())

    def gain(self) -> float:
        return gain(self.model, self.bands, self.v)

    def check_steps(self, eta: float) -> None:
        check_steps(self.model, self.bands, self.v, eta)

    def labels(self, y: Array, rng: Generator) -> Array:
        """Return the noisy label for each row of the teachers' fields."""
        clean = shapes(self.model)[1].g(y) @ self.model.teacher_weights
        return clean + self.model.noise * rng.standard_normal(len(y))

    def check_averages(self) -> None:
        """Refuse fields that are too wide to average now, and not after the work."""
        Q, R, _ = split(self.model, self.bands[None])
        self.errors(Q, R, self.v[None])

    def errors(self, Q: Array, R: Array, v: Array, **options: Any) -> Array:
        """Return ε_g for each state in a stack."""
        return Equations(self.model).errors(Q, R, v, **options)


def setups_for(model: Model, start: Any, runs: int | None) -> list[Setup]:
    """Return where each run starts."""
    if runs is not None:
        runs = checks.integer("runs", runs, low=1, high=checks.MAX_RUNS)
    if not isinstance(start, list):
        return [Setup.of(model, start)] * (runs or 1)
    count = checks.integer("the number of starts", len(start), low=1, high=checks.MAX_RUNS)
    if runs not in (None, count):
        raise ValueError(f"runs must be the number of starts, {count}, or be left out, not {runs}")
    return [Setup.of(model, each, f"start[{run}]") for run, each in enumerate(start)]


def random_weights(factors: Array, sizes: Array, N: int, rng: Generator) -> Array:
    """Return the `factors` as vectors of N weights, in a basis drawn at random in each band."""
    parts = [
        factor @ np.linalg.qr(rng.standard_normal((int(size), len(factor)))).Q.T
        for factor, size in zip(factors, sizes, strict=True)
    ]
    return np.hstack([*parts, np.zeros((factors.shape[1], N - int(sizes.sum())))])


def per_input(variances: Array, sizes: Array, N: int) -> Array:
    """Return the variance of each of N inputs."""
    return np.repeat(np.append(variances, 0), np.append(sizes, N - sizes.sum()).astype(int))
