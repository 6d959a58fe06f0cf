"""Run a user's step on all N coordinates, or on a few that stand for them exactly.

A step that commutes with rotations does the same in any orthonormal basis, and white Gaussian
inputs look the same in all of them. So the basis may be chosen anew for each few examples: the
teachers' span first, then that of the other rows, and then one more axis for each example.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib._core.progress import progress_bar
from lib.committee._simulation.own_step import (
    Batch,
    Step,
    Trials,
    returned,
    with_spare_axis,
    without_spare_axis,
)
from lib.committee._simulation.setup import Setup, random_weights

# So many examples share one change of basis. With more, each step has too many coordinates.
TOGETHER = 24
_DIVERGED = "the weights diverged, taking an overlap past 1e8: make the step smaller"


def narrowed(W: Array, M: int) -> Array:
    """Return the rows W in as few coordinates as they need, besides the teachers' M."""
    outside = W[..., M:]
    return np.concatenate([W[..., :M], outside @ np.linalg.qr(outside.mT).Q], axis=-1)


def few_coordinates(runs: int, count: int, held: int, N: int, rng: Generator) -> Array:
    """Return `count` Gaussian inputs, on the `held` axes and as few new ones as they need.

    By Bartlett's decomposition, input k is standard Gaussian on the new axes before k, and all the
    rest of its length lies along axis k. Once all N axes are in use, it is Gaussian on each.
    """
    new = np.arange(min(count, N - held))
    inputs = np.zeros((runs, count, held + len(new)))
    gaussian = np.tri(*inputs.shape[1:], held - 1, dtype=bool)
    inputs[:, gaussian] = rng.standard_normal((runs, gaussian.sum()))
    inputs[:, new, held + new] = np.sqrt(rng.chisquare(N - held - new, (runs, len(new))))
    return inputs


class StepRuns:
    """All the runs at once. W holds the students and any extra rows, and B the teachers."""

    def __init__(
        self, setups: Sequence[Setup], extra: int, N: int, literal: bool, rng: Generator
    ) -> None:
        self.setup, self.N, self.literal, self.rng = setups[0], N, literal, rng
        self.K, self.M = self.setup.model.K, self.setup.model.M
        vectors = [
            random_weights(s.factors, s.sizes(N), N, rng) if literal else s.factors[0]
            for s in setups
        ]
        # Students that start identical are made so to the last digit.
        J = np.array([rows[self.M :][s.twins] for rows, s in zip(vectors, setups, strict=True)])
        self.B = np.array([rows[: self.M, : N if literal else self.M] for rows in vectors])
        self.W, self.v = np.pad(J, [(0, 0), (0, extra), (0, 0)]), np.array([s.v for s in setups])

    def _with_teachers(self, rows: Array) -> Array:
        return rows[..., : self.B.shape[-1]] @ self.B.mT

    def _labels(self, inputs: Array) -> Array:
        y = self._with_teachers(inputs).reshape(-1, self.M)
        return self.setup.labels(y, self.rng).reshape(inputs.shape[:2])

    def _examples(self, count: int) -> tuple[Array, Array]:
        """Return inputs and labels for each run, and put W in the inputs' coordinates."""
        if self.literal:
            inputs = self.rng.standard_normal((len(self.W), count, self.N))
            return inputs, self._labels(inputs)
        W = narrowed(self.W, self.M)
        inputs = few_coordinates(len(W), count, W.shape[-1], self.N, self.rng)
        self.W = with_spare_axis(W, d := inputs.shape[-1])
        return with_spare_axis(inputs, d), self._labels(inputs)

    def _batches(self, first: int, end: int, size: int) -> Iterator[Batch]:
        """Yield the batches of the steps from `first` up to `end`."""
        most = 1 if self.literal else max(1, TOGETHER // size)
        for done in range(first, end, most):
            count = min(most, end - done)
            inputs, labels = self._examples(count * size)
            for k in range(count):
                these, alpha = slice(k * size, (k + 1) * size), (done + k) * size / self.N
                yield Batch(inputs[:, these], labels[:, these], self.N, alpha, self.rng)
            students = self.W[:, : self.K]
            self.setup.range.check(np.vecdot(students, students), self.v)
            if not self.literal:
                self.W = without_spare_axis(self.W, alpha)

    def _learn(self, step: Step, batch: Batch) -> None:
        self.W, self.v = returned(step(self.W, self.v, batch), self.W, self.v)
        # One number shows both faults. Weights that diverge pass this long before they overflow.
        if not (size := np.vdot(self.W, self.W) + np.vdot(self.v, self.v)) < 1e60:
            if np.isnan(size):
                raise ValueError(f"step returned NaN at α = {batch.alpha:g}, as 0/0 would")
            raise OverflowError(_DIVERGED)

    @np.errstate(all="ignore")
    def train(self, step: Step, ends: Sequence[int], size: int) -> list[Array]:
        """Return WWᵀ, WBᵀ and v for each run, after each number of steps in `ends`."""
        trials, done, records = Trials(step, ends[-1] - 1), 0, []
        with progress_bar(ends[-1]) as bar:
            for end in ends:
                for batch in self._batches(done, end, size):
                    if done == trials.next and not self.literal:
                        trials.check(self.W, self.v, batch, done)
                    self._learn(step, batch)
                    done += 1
                    bar.update()
                records.append((self.W @ self.W.mT, self._with_teachers(self.W), self.v.copy()))
        trials.check_memory()
        return [np.stack(quantity, axis=1) for quantity in zip(*records, strict=True)]
