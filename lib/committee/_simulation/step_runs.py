"""Take all the runs of a user's step through their examples, and record them on the way."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib._core.progress import progress_bar
from lib.committee._scale import range_of
from lib.committee._simulation.coordinates import AllCoordinates, FewCoordinates, few
from lib.committee._simulation.own_step import MISFITS, Batch, Networks, Step, after, misfit
from lib.committee._simulation.setup import factored
from lib.committee._simulation.step_start import Outset
from lib.committee._simulation.trials import Trials
from lib.committee._simulation.twins import Ties

# So many examples share one change of basis. With more, each step has too many coordinates.
_TOGETHER = 24
# A step has strayed if more than this part of W is on the spare axis. Rounding puts 10⁻¹⁵ there.
_STRAY = 1e-10
_REMEDY = 'make the step smaller, or pass overflow="inf" to let the other runs finish'


def layout(outset: Outset, N: int, batch: int, literal: bool) -> tuple[int, int]:
    """Return how many examples are drawn at a time, and how many coordinates the step sees."""
    count = batch if literal else batch * max(1, _TOGETHER // batch)
    _, bands, _, rows = outset.overlaps.shape
    return count, N if literal else min(N, few(bands, rows, count))


class StepRuns:
    """All the runs at once. One that has diverged keeps its place, as a copy of another."""

    def __init__(
        self, outset: Outset, N: int, batch: int, literal: bool, tolerant: bool, rng: Generator
    ) -> None:
        self.outset, self.N, self.batch, self.rng = outset, N, batch, rng
        self.literal, self.tolerant, self.setup = literal, tolerant, outset.setup
        self.K, self.alive = self.setup.model.K, np.isfinite(outset.v[:, 0])
        self.living = int(self.alive.sum())
        self.range = range_of(self.setup.model, self.setup.bands, self.setup.v, _REMEDY)
        # Real weights up to this squared length have overlaps that are in range.
        self.safe = self.range.limit / max(1, self.setup.inputs.variances.max())

        # Until it has coordinates, the start has overlaps in the place of W.
        start = Networks(outset.overlaps, outset.v, outset.scalars).map(self._with_stand_ins)
        count, d = layout(outset, N, batch, literal)
        factors = factored(start.W, self.setup.teachers, self.setup.sizes(N))
        kind = AllCoordinates if d == N else FewCoordinates
        self.coordinates = kind(self.setup, factors, N, count, rng)
        self.networks, ties = start._replace(W=self.coordinates.W), Ties.of(*start)
        self.ties = ties if ties.needed() else None
        if self.ties:
            self.networks = self.networks._replace(W=ties.applied(self.networks).W)

    def _with_stand_ins(self, array: Array) -> Array:
        """Return a copy in which each run that has diverged is the first that has not."""
        if not self.living:
            return np.zeros(array.shape)
        return array[np.where(self.alive, np.arange(len(array)), self.alive.argmax())]

    def _alpha(self, done: int) -> float:
        return self.outset.first + (self.outset.examples + done * self.batch) / self.N

    def _check_stray(self, trials: Trials, done: int) -> None:
        if (self.coordinates.stray(self.networks.W)[self.alive] > _STRAY).any():
            trials.refuse_rotation(self._alpha(done - 1))

    def _examples(self) -> Iterator[tuple[Array, Array]]:
        """Change to a new basis, and return the inputs and labels of each step in it."""
        if self.ties:
            ties = self.ties.remaining(self.networks)
            self.networks, self.ties = ties.applied(self.networks), ties if ties.needed() else None
        W, inputs, y = self.coordinates.examples(self.networks.W)
        self.networks = self.networks._replace(W=W)
        labels = self.setup.labels(y.reshape(-1, y.shape[-1]), self.rng)
        inputs = inputs.reshape(len(W), -1, self.batch, W.shape[-1])
        return zip(
            inputs.swapaxes(0, 1), labels.reshape(inputs.shape[:3]).swapaxes(0, 1), strict=True
        )

    def _check_range(self, alpha: float) -> None:
        """Raise for NaN, and for a run that has diverged unless that is tolerated."""
        W, v, scalars = self.networks
        # One number clears nearly every step.
        small = np.vdot(W, W) + np.vdot(v, v) <= self.safe
        if small and not (scalars and any(np.isnan(value).any() for value in scalars.values())):
            return
        runs, squares = len(W), np.vecdot(W, W)
        flat = np.hstack([squares, v, *(value.reshape(runs, -1) for value in scalars.values())])
        lengths = squares[:, : self.K]
        if (lengths[self.alive] > self.safe).any():
            overlaps = self.coordinates.overlaps(W[:, : self.K]).sum(axis=1)
            lengths = np.where(np.isinf(lengths), np.inf, overlaps.diagonal(axis1=1, axis2=2))
        # Extra rows and scalars may be large, as sums are. Infinity breeds NaN, so it comes first.
        diverged = self.range.passed(lengths, v) | np.isinf(squares).any(axis=1)
        diverged |= np.isinf(W).any(axis=(1, 2))
        undefined = np.isnan(flat).any(axis=1) & ~diverged
        if (faulty := undefined & self.alive).any():
            raise ValueError(
                f"step returned NaN at α = {alpha:g} in run {faulty.argmax()}, as 0/0 would"
            )
        if (lost := diverged & self.alive).any() and not self.tolerant:
            raise self.range.error(f" in run {lost.argmax()} at α = {alpha:g}")
        if (diverged | undefined).any():
            self.alive &= ~diverged
            self.living = int(self.alive.sum())
            self.networks = self.networks.map(self._with_stand_ins)

    def _record(self) -> Networks:
        """Return the overlaps in place of W, with v and the scalars."""
        networks, overlaps = self.networks, self.coordinates.overlaps(self.networks.W)
        if self.ties:
            ties = self.ties.remaining(networks)
            networks, overlaps = ties.applied(networks), ties.evened(overlaps)
        return networks._replace(W=overlaps).map(lambda a: np.where(self.alive, a.T, np.inf).T)

    @np.errstate(all="ignore")
    def train(self, step: Step, ends: Sequence[int]) -> list[Networks]:
        """Return a record after each number of steps in `ends`."""
        trials, done, records = Trials(step, ends[-1] - 1), 0, []
        examples: Iterator[tuple[Array, Array]] = iter(())
        with progress_bar(ends[-1]) as bar:
            for end in ends:
                while done < end and self.living:
                    if (example := next(examples, None)) is None:
                        self._check_stray(trials, done)
                        example = next(examples := self._examples())
                    self._learn(step, trials, *example, done)
                    done += 1
                    bar.update()
                records.append(self._record())
        if done and not self.literal:
            self._check_stray(trials, done)
            trials.check_memory()
        return records

    def _learn(self, step: Step, trials: Trials, inputs: Array, labels: Array, done: int) -> None:
        networks = self.networks
        batch = Batch(inputs, labels, self.N, self._alpha(done), self.rng, dict(networks.scalars))
        if done == trials.next and not self.literal:
            trials.check(networks, batch, done, self.alive)
        try:
            self.networks = after(step, networks, batch)
        except MISFITS as error:
            if done:
                raise
            raise misfit(error, networks) from error
        self._check_range(batch.alpha)
