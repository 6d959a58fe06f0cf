"""A model and a start, in the form that the simulators work from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from lib._core import checks
from lib._core.checks import Array
from lib.committee._activation.shape import Shape
from lib.committee._bands import Bands
from lib.committee._model import Model, band_sizes, input_bands, shapes
from lib.committee._motion.equations import Equations
from lib.committee._pairing import split, unpack
from lib.committee._range import Range, check_resolved
from lib.committee._scale import overlap_unit, range_of
from lib.committee._schedule import Rate
from lib.committee._simulation.twins import Twins, identical_rows
from lib.committee._start import input_size, start_time
from lib.committee._state import State, triangular_factor
from lib.committee._step_size import check_steps, gain


def factored(overlaps: Array, teachers: Array, sizes: Array | float = np.inf) -> Array:
    """Return each band's teachers and then its other vectors, as rows, in an orthonormal basis.

    `overlaps` has those vectors' overlaps with each other and with the teachers, for each band, and
    may be a stack. A band of few inputs, by its entry in `sizes`, uses only as many coordinates.
    """
    count, M = overlaps.shape[-2], teachers.shape[-1]
    among, with_teachers = np.split(overlaps, [count], axis=-1)
    along = with_teachers @ np.linalg.pinv(teachers, rtol=1e-7).mT
    # Each vector is measured by its own length, so that a long one's rounding hides no short one.
    squares = among.diagonal(axis1=-2, axis2=-1)
    lengths = np.sqrt(np.where(squares > 0, squares, 1))[..., None]
    rest = (among - along @ along.mT) / lengths / lengths.mT
    rows = np.concatenate([along, lengths * triangular_factor(rest, np.subtract(sizes, M))], -1)
    B = np.pad(teachers, [(0, 0), (0, 0), (0, count)])
    return np.concatenate([np.broadcast_to(B, (*rows.shape[:-2], M, M + count)), rows], axis=-2)


@dataclass(frozen=True, eq=False)
class Setup:
    model: Model
    bands: Array
    v: Array

    @classmethod
    def of(cls, model: Model, start: State, name: str = "start") -> Self:
        setup = cls(model, *unpack(model, start, name))
        check_resolved("the largest overlap", setup.unit)
        return setup

    @cached_property
    def inputs(self) -> Bands:
        return input_bands(self.model)

    @cached_property
    def twins(self) -> Twins:
        return identical_rows(np.column_stack([*self.bands, self.v]))

    @cached_property
    def teachers(self) -> Array:
        """Each band's teachers, as the rows of a triangular matrix."""
        return triangular_factor(self.inputs.T)

    @cached_property
    def factors(self) -> Array:
        """Each band's teachers and then its students, as rows, in an orthonormal basis."""
        return factored(self.bands, self.teachers)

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

    def errors(self, Q: Array, R: Array, v: Array, **options: Any) -> Array:
        """Return ε_g for each state in a stack."""
        return Equations(self.model).errors(Q, R, v, **options)


def _setups_for(model: Model, start: Any, runs: int | None) -> list[Setup]:
    """Return where each run starts."""
    if runs is not None:
        runs = checks.integer("runs", runs, low=1, high=checks.MAX_RUNS)
    if not isinstance(start, list):
        return [Setup.of(model, start)] * (runs or 1)
    count = checks.integer("the number of starts", len(start), low=1, high=checks.MAX_RUNS)
    if runs not in (None, count):
        raise ValueError(f"runs must be the number of starts, {count}, or be left out, not {runs}")
    return [Setup.of(model, each, f"start[{run}]") for run, each in enumerate(start)]


class Starts(NamedTuple):
    """What a user has `given` as the start, each run's set-up, and when training begins."""

    given: State | list[State]
    setups: list[Setup]
    first: float


def starts_of(
    model: Model, start: Any, runs: int | None, alpha: Array, start_alpha: Any, **rates: Rate
) -> Starts:
    start = list(start) if isinstance(start, Sequence | np.ndarray) else start
    setups, states = _setups_for(model, start, runs), start if isinstance(start, list) else [start]
    return Starts(start, setups, start_time(states, alpha, start_alpha, **rates))


def checked_size(setup: Setup, N: int) -> int:
    """Return N. Too few inputs, or fields too wide to average, are refused before the work."""
    setup.sizes(N := input_size(setup.model, N))
    Q, R, _ = split(setup.model, setup.bands[None])
    setup.errors(Q, R, setup.v[None])
    return N


def quick_stream(rng: Generator, *salt: Any) -> Generator:
    """Return the quickest of NumPy's generators, since random numbers take a third of a step."""
    return Generator(np.random.SFC64([*rng.integers(2**63, size=4), *salt]))


def stream_from(rng: Generator, alpha: float) -> Generator:
    """Return the generator for training that begins at this time.

    So a run that goes on with the seed that it began with does not meet its old examples again.
    """
    return quick_stream(rng, np.float64(alpha).view(np.uint64))


def random_weights(factors: Array, sizes: Array, N: int, rng: Generator) -> Array:
    """Return the `factors` as vectors of N weights, in a basis drawn at random in each band."""
    parts = []
    for factor, size in zip(factors, sizes.astype(int), strict=True):
        used = factor[:, :size]
        parts.append(used @ np.linalg.qr(rng.standard_normal((size, used.shape[1]))).Q.T)
    return np.hstack([*parts, np.zeros((factors.shape[1], N - int(sizes.sum())))])


def per_input(variances: Array, sizes: Array, N: int) -> Array:
    """Return the variance of each of N inputs."""
    return np.repeat(np.append(variances, 0), np.append(sizes, N - sizes.sum()).astype(int))
