"""Train networks on fresh examples, and record their overlaps on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib._core.ensemble import Report
from lib.committee._pairing import split
from lib.committee._schedule.reader import RateReader
from lib.committee._simulation import overlap_kernel
from lib.committee._simulation.draws import Rule, fill_normal
from lib.committee._simulation.setup import Setup, per_input, random_weights
from lib.committee._simulation.trainer import Descent, Order, fresh, project, table_of

SIDE_BY_SIDE = 16


@dataclass(frozen=True)
class Runs:
    """A few runs, one for each setup, in a form that can be sent to another process."""

    setups: Sequence[Setup]
    eta: RateReader
    eta_v: RateReader
    ends: Order
    N: int

    def _recorded(self, states: Iterator[tuple[Array, Array]], report: Report) -> list[Array]:
        """Return the bands, v and the error, for each run and time."""
        setup, size = self.setups[0], (len(self.setups), len(self.ends))
        bands, v = np.empty((*size, *setup.bands.shape)), np.empty((*size, len(setup.v)))
        for index, state in enumerate(states):
            bands[:, index], v[:, index] = state
        Q, R, _ = split(setup.model, bands)
        errors = [setup.errors(*run, pause=lambda: report(1)) for run in zip(Q, R, v, strict=True)]
        return [bands, v, np.array(errors)]


class OverlapRuns(Runs):
    """Runs that hold only the few coordinates that decide the overlaps, whatever N is."""

    def __call__(self, rngs: Sequence[Generator], report: Report) -> list[Array]:
        return self._recorded(self._states(rngs, report), report)

    def _rule(self) -> Rule:
        setup, model = self.setups[0], self.setups[0].model
        return Rule(
            student=table_of(model.activation),
            teacher=table_of(model.teacher_activation or model.activation),
            B=setup.teachers.copy(),
            w=model.teacher_weights.copy(),
            noise=model.noise,
            shrink=1 - model.weight_decay / self.N,
            variances=setup.inputs.variances.copy(),
            sizes=setup.sizes(self.N),
        )

    def _states(self, rngs: Sequence[Generator], report: Report) -> Iterator[tuple[Array, Array]]:
        rule, setups, N, done = self._rule(), self.setups, self.N, 0
        K, M = len(setups[0].v), len(rule.w)
        rows = np.stack([setup.factors[:, M:].mT for setup in setups], axis=-1)
        J = np.ascontiguousarray(np.pad(rows, [(0, 0), (0, 1), (0, 0), (0, 0)]))
        v = np.stack([setup.v for setup in setups], axis=-1)
        # Each length of tuple is compiled anew, so there are only two.
        streams = (*rngs, *[rngs[0]] * (SIDE_BY_SIDE - len(rngs))) if len(rngs) > 1 else (rngs[0],)
        # Short enough to notice an interrupt, long enough to hide the cost of each call.
        most = int(np.clip(1e7 / (J[..., 0].size + rule.B.size), 1, 12_000))
        # Identical students stay so. Rounding would part them and invent an escape from the
        # plateau, so they are made equal again before it has had time to grow.
        tied = [run for run, setup in enumerate(setups) if len(set(setup.twins)) < K]
        most = min(most, 10 * N) if tied else most

        for end in self.ends:
            while done < end:
                report(done / self.ends[-1])
                times = self.eta.first + np.arange(done, min(done + most, end)) / N
                rates = self.eta(times) / N, self.eta_v(times) / N
                overlap_kernel.learn(streams, rule, J, v, *rates)
                done += len(times)
                for run in tied:
                    J[..., run], v[:, run] = (
                        J[..., setups[run].twins, run],
                        v[setups[run].twins, run],
                    )
                setups[0].range.check(np.einsum("bair,bair->ir", J, J), v)
            students = J.transpose(3, 0, 2, 1).copy()
            yield np.concatenate([students @ students.mT, students[..., :M] @ rule.B.mT], -1), v.T


@dataclass(frozen=True)
class WeightRun(Runs):
    """One run that holds all the weights."""

    binary: bool
    keep_weights: bool

    def __call__(self, rngs: Sequence[Generator], report: Report) -> list[Array]:
        (setup,), (rng,), N = self.setups, rngs, self.N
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
        return found + [vectors[None] / scales for vectors in (J, B) if self.keep_weights]
