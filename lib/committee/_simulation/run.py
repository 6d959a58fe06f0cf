"""Train a network on fresh examples, and record its overlaps on the way."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib._core.ensemble import Report
from lib.committee._model import shapes
from lib.committee._pairing import split
from lib.committee._schedule.reader import RateReader
from lib.committee._simulation import overlap_kernel
from lib.committee._simulation.setup import Setup, per_input, quick_stream, random_weights
from lib.committee._simulation.trainer import Descent, Order, fill_normal, fresh, project


@dataclass(frozen=True)
class Run:
    """One run, in a form that can be sent to another process."""

    setup: Setup
    eta: RateReader
    eta_v: RateReader
    ends: Order
    N: int

    def _recorded(self, states: Iterator[tuple[Array, Array]], report: Report) -> list[Array]:
        """Return the bands, v and the error at each time."""
        setup, times = self.setup, len(self.ends)
        bands, v = np.empty((times, *setup.bands.shape)), np.empty((times, len(setup.v)))
        for index, state in enumerate(states):
            bands[index], v[index] = state
        # A product of matrices may round the overlaps of identical students differently.
        bands = bands[..., setup.twins, :]
        bands[..., : setup.model.K] = bands[..., setup.twins]
        Q, R, _ = split(setup.model, bands)
        return [bands, v, setup.errors(Q, R, v, pause=lambda: report(1))]


def _width(K: int, held: int) -> int:
    """Return a band's coordinates: those `held`, and one for each example of a block.

    A longer block makes each step wider, and a shorter one pays more often for the change of basis.
    Timings put the best near K examples, and at least 4, in whole vectors of four numbers.
    """
    return 4 * math.ceil((held + max(K, 4)) / 4)


class OverlapRun(Run):
    """A run that holds only the few coordinates that decide the overlaps, whatever N is."""

    def __call__(self, rng: Generator, report: Report) -> list[Array]:
        return self._recorded(self._states(quick_stream(rng), report), report)

    def _rule(self, width: int) -> overlap_kernel.Rule:
        setup, model = self.setup, self.setup.model
        return overlap_kernel.Rule(
            student=shapes(model)[0].table,
            teacher=shapes(model)[1].table,
            B=np.ascontiguousarray(setup.teachers),
            correlated=bool(np.tril(setup.teachers, -1).any()),
            w=model.teacher_weights.copy(),
            noise=model.noise,
            per_step=1 / self.N,
            shrink=1 - model.weight_decay / self.N,
            sizes=setup.sizes(self.N).astype(np.int64),
            variances=np.repeat(setup.inputs.variances, width),
            twins=setup.twins,
        )

    def _states(self, rng: Generator, report: Report) -> Iterator[tuple[Array, Array]]:
        setup, N, done = self.setup, self.N, 0
        (bands, K, held), M = setup.bands.shape, setup.model.M
        rule = self._rule(width := _width(K, held))
        # The kernel sees a student's bands as one row, and `by_band` is a view of the same numbers.
        J, v = np.zeros((K, bands * width)), setup.v.copy()
        by_band = J.reshape(K, bands, -1).swapaxes(0, 1)
        by_band[..., :held] = setup.factors[:, M + setup.twins]
        # Short enough to notice an interrupt, long enough to hide the cost of each call.
        most = int(np.clip(3e7 / (J.size + rule.B.size), 1, 100_000))

        for end in self.ends.tolist():
            while done < end:
                report(done / self.ends[-1])
                count = min(most, end - done)
                rates = self.eta.of_steps(done, count, N), self.eta_v.of_steps(done, count, N)
                overlap_kernel.learn(rng, rule, J, v, done, *rates)
                done += count
                setup.range.check(np.vecdot(J, J), v)
            yield np.concatenate([by_band @ by_band.mT, by_band[..., :M] @ rule.B.mT], axis=-1), v


@dataclass(frozen=True)
class WeightRun(Run):
    """A run that holds all the weights."""

    binary: bool
    keep_weights: bool

    def __call__(self, rng: Generator, report: Report) -> list[Array]:
        setup, N = self.setup, self.N
        model, sizes = setup.model, setup.sizes(N)
        B, J = np.split(random_weights(setup.factors, sizes, N, rng), [model.M])
        J, v, gains = J[setup.twins], setup.v.copy(), per_input(setup.inputs.variances, sizes, N)
        trainer = Descent(
            J, self.eta, model.weight_decay, v, self.eta_v, model.activation, setup.range, gains
        )

        def examples(count: int) -> tuple[Array, Array]:
            fill_normal(rng, inputs := np.empty((count, N)))
            inputs = np.sign(inputs) if self.binary else inputs
            return inputs, setup.labels(project(inputs, B), rng)

        def state() -> tuple[Array, Array]:
            parts = np.split(np.vstack([J, B]), sizes.cumsum().astype(int), axis=1)[:-1]
            return np.array([part[: model.K] @ part.T for part in parts]), v

        lessons = fresh(examples, min(1 + 10**5 // N, self.ends[-1]))
        found = self._recorded((state() for _ in trainer.train(lessons, self.ends, report)), report)
        # On the inputs themselves, whose variances differ, the weights have other sizes.
        scales = np.sqrt(np.where(gains > 0, gains, 1))
        return found + [vectors / scales for vectors in (J, B) if self.keep_weights]
