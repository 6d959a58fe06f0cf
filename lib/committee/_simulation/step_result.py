"""What `simulate_step` returns, which is also all that its runs need to go on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._model import Model
from lib.committee._simulation.simulate import Simulation
from lib.committee._state import State

# A scalar is stored as a variable whose name starts so.
_SCALAR = "scalars_"


@dataclass(frozen=True, eq=False, repr=False)
class StepSimulation(Simulation):
    """A `Simulation` of the students, with whatever else their step has kept.

    Pass it to `simulate_step` as `start`, and its runs go on. If the extra rows are a running mean
    of the students, ``State(Q_extra[run, time], R_extra[run, time])`` is its state.

    Attributes
    ----------
    Q_extra, R_extra, Q_across : ndarray of shapes (runs, times, extra, ·), or None
        The extra rows' overlaps with each other, with the teachers and with the students. With
        `input_variances` they are covariances of fields, as Q and R are.
    extra_bands : ndarray of shape (runs, times, bands, extra, K + extra + M), or None
        With `input_variances`: each band's part of [Q_across, Q_extra, R_extra].
    scalars : dict of ndarray of shapes (runs, times, ...), or None
        Each of the step's own numbers.
    examples : ndarray of shape (times,)
        How many examples each run has seen since ``settings.start_alpha``.
    """

    Q_extra: Array | None = None
    R_extra: Array | None = None
    Q_across: Array | None = None
    extra_bands: Array | None = None
    scalars: dict[str, Array] | None = None
    examples: Array | None = None

    _axes = Simulation._axes | {
        "Q_extra": "run alpha extra other_extra",
        "R_extra": "run alpha extra teacher",
        "Q_across": "run alpha extra student",
        "extra_bands": "run alpha band extra row",
        "examples": "alpha",
    }

    def state(self, index: int, *, run: int = 0) -> State:
        """Return one run's students at ``alpha[index]``, without its extra rows and scalars."""
        at = checks.index("run", run, len(self.Q)), checks.index("index", index, len(self.alpha))
        if np.isinf(self.generalization_error[at]):
            raise ValueError(
                f"run {run} has diverged by α = {self.alpha[at[1]]:g}, so it has no state: choose "
                "a run and an index at which generalization_error is finite"
            )
        return super().state(index, run=run)

    @classmethod
    def _of(cls, model: Model, alpha: Array, overlaps: Array, **others: Any) -> Self:
        """Return the result for these `overlaps` of all the rows with themselves and the teachers.

        Their axes count runs, times and bands.
        """
        K, rows, banded = model.K, overlaps.shape[-2], model.input_variances is not None
        whole = overlaps.sum(axis=2)
        found = {"Q": whole[..., :K, :K], "R": whole[..., :K, rows:]}
        if banded:
            found["bands"] = np.delete(overlaps[..., :K, :], np.s_[K:rows], axis=-1)
        if rows > K:
            parts = np.split(whole[..., K:, :], [K, rows], axis=-1)
            found |= dict(zip(["Q_across", "Q_extra", "R_extra"], parts, strict=True))
        if banded and rows > K:
            found["extra_bands"] = overlaps[..., K:, :]
        return cls(alpha, **found | others)

    def _last_overlaps(self) -> Array:
        """Return those overlaps at the last time, for each run and band."""

        def last(bands: Array | None, *parts: Any) -> Array:
            whole = np.concatenate([part[:, -1, None] for part in parts], axis=-1)
            return whole if bands is None else bands[:, -1]

        students, K = last(self.bands, self.Q, self.R), self.Q.shape[-1]
        if self.Q_extra is None:
            return students
        extra = last(self.extra_bands, self.Q_across, self.Q_extra, self.R_extra)
        students = np.concatenate([students[..., :K], extra[..., :K].mT, students[..., K:]], -1)
        return np.concatenate([students, extra], axis=-2)

    def _made_with(self, **arguments: Any) -> Self:
        # A result stored by version 0.4 began at 0, and had one size of batch.
        if self.examples is None:
            steps = np.rint(self.alpha * arguments["N"] / arguments["batch"])
            vars(self).update(examples=steps * arguments["batch"])
            arguments = {"start_alpha": 0.0, "scalars": {}, "earlier": []} | arguments
        return super()._made_with(**arguments)

    def _variables(self) -> dict[str, tuple[list[str], Array]]:
        named = super()._variables()
        for name, array in (self.scalars or {}).items():
            axes = [f"axis_{axis}_of_{name}" for axis in range(array.ndim - 2)]
            named[_SCALAR + name] = ["run", "alpha", *axes], array
        return named

    @classmethod
    def _from_variables(cls, arrays: dict[str, Array]) -> Self:
        scalars = {n.removeprefix(_SCALAR): a for n, a in arrays.items() if n.startswith(_SCALAR)}
        others: dict[str, Any] = {n: a for n, a in arrays.items() if not n.startswith(_SCALAR)}
        return cls(**others, scalars=scalars or None)
