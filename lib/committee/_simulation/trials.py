"""Try a step on copies of the runs, and refuse it if a few coordinates cannot stand for all N.

The step has to depend on nothing but its arguments, treat each run alone, and commute with
rotations. The trials have random numbers of their own, so they change no run.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lib._core.checks import Array
from lib.committee._simulation.coordinates import padded, reflected, unit_vector
from lib.committee._simulation.outside import fingerprints
from lib.committee._simulation.own_step import MISFITS, Batch, Networks, Step, after, misfit

Runs = NDArray[np.bool_]

_LITERAL = 'To run it as it is, on all N coordinates, pass method="literal"'
_HOMES = (
    "Keep a number in scalars and a vector in the extra rows of W, read the time from "
    "batch.alpha, and draw from batch.rng"
)
# A trial is padded towards N coordinates while it has no more numbers than this, and while a call
# takes no more seconds. A step may cost the cube of the coordinates, so only a clock can tell.
MOST_NUMBERS, _MOST_SECONDS = 2 * 10**6, 0.03
# The steps between two such trials handle this many times the numbers of one.
_WORK_BETWEEN = 100


class Trial(NamedTuple):
    """A step's arguments, and the seed of its generator."""

    networks: Networks
    batch: Batch
    seed: int

    def moved(self, move: Callable[[Array], Array]) -> "Trial":
        """Return the trial with all its vectors moved."""
        networks = self.networks._replace(W=move(self.networks.W))
        return Trial(networks, self.batch._replace(inputs=move(self.batch.inputs)), self.seed)


def _differ(one: Networks, other: Networks, before: Networks, N: int) -> Runs:
    """Say, for each run, whether two results of a step differ by more than rounding."""
    # An input has a length of √N, which magnifies the rounding of its fields.
    part, runs = 1e-9 + 1e-11 * math.sqrt(N), len(one.W)
    same = np.ones(runs, bool)
    for ours, theirs, old in zip(one[:2], other[:2], before[:2], strict=True):
        vectors = np.array([ours - theirs, ours - old, old]).reshape(3, runs, -1, old.shape[-1])
        apart, moved, size = np.sqrt(np.vecdot(vectors, vectors))
        same &= (apart <= part * moved + 1e-13 * size.max(axis=1, keepdims=True)).all(axis=1)
    for name, ours in one.scalars.items():
        # A number that is a small difference of large ones has their rounding.
        close = np.isclose(ours, other.scalars[name], rtol=10 * part, atol=1e-3 * part)
        same &= close.reshape(runs, -1).all(axis=1)
    return ~same


class Trials:
    """The first steps are all tried, and then some at random, and the `last`."""

    def __init__(self, step: Step, last: int) -> None:
        self.step, self.last, self.rng = step, last, np.random.default_rng(0)
        self.next = self._next_look = self._next_wide = self._widest = 0
        self._outside = fingerprints(step)
        self._first: tuple[Trial, Networks, Runs] | None = None

    def _call(self, trial: Trial, rng: Generator | None = None) -> Networks:
        networks, (inputs, labels, N, alpha, *_) = trial.networks.map(np.copy), trial.batch
        rng = rng or np.random.default_rng(trial.seed)
        batch = Batch(inputs.copy(), labels.copy(), N, alpha, rng, dict(networks.scalars))
        return after(self.step, networks, batch)

    def _draws_alike(self, one: Trial, other: Trial) -> bool:
        """Say whether the step takes as many random numbers in both, and not just by chance."""
        for seed in range(10):
            ours, theirs = np.random.default_rng(seed), np.random.default_rng(seed)
            self._call(one, ours)
            self._call(other, theirs)
            if ours.bit_generator.state != theirs.bit_generator.state:
                return False
        return True

    def check(self, networks: Networks, batch: Batch, done: int, alive: Runs) -> None:
        """Try the step that is about to be taken, after `done` others."""
        # A perfect student's miss would be all rounding, which no two bases agree on.
        trial = Trial(networks._replace(W=1.001 * networks.W), batch, done)
        try:
            answer = self._call(trial)
        except MISFITS as error:
            self._explain(error, trial)
        if done >= self._next_look:
            self._look_outside()
            self._next_look = 2 * done
        # A run that is about to diverge will say so itself.
        judged = alive & np.isfinite(answer.W.sum(axis=(1, 2)) + answer.v.sum(axis=1))
        for value in answer.scalars.values():
            judged &= ~np.isnan(value).reshape(len(judged), -1).any(axis=1)
        if self._first is None:
            # The run goes on to change these arrays in place.
            kept = batch._replace(labels=batch.labels.copy())
            self._first = (
                Trial(trial.networks.map(np.copy), kept, done).moved(np.copy),
                answer,
                judged,
            )
        self._check_runs_apart(trial, answer, judged)
        self._check_rotation(trial, answer, judged, done)
        gap = 1 if done < 8 or not judged.any() else int(self.rng.integers(1, min(done, 256)))
        self.next = min(done + gap, max(self.last, done + 1))

    def _explain(self, error: Exception, trial: Trial) -> NoReturn:
        """Refuse a step that fails, and advise all N coordinates only if it works on those."""
        self._look_outside()
        N, works = trial.batch.N, False
        if self._room(trial) >= N:
            with suppress(*MISFITS):
                works = bool(self._call(trial.moved(lambda rows: padded(rows, N))))
        if not works:
            raise misfit(error, trial.networks) from error
        self._refuse_length(error, trial.networks.W.shape[-1])

    def _refuse_length(self, error: Exception, d: int) -> NoReturn:
        self.check_memory()
        raise ValueError(
            f"step fails on {d} coordinates: {str(error).strip()}. If the cause is a vector of its "
            f"own, whose length has to vary with theirs, keep it in the extra rows of W. {_LITERAL}"
        ) from error

    def _check_runs_apart(self, trial: Trial, answer: Networks, judged: Runs) -> None:
        """Disturb some of the runs, and refuse the step if its answer for another changes."""
        (W, v, scalars), batch = trial.networks, trial.batch
        chosen = self.rng.random(len(W)) < 0.5 * (len(W) > 1)

        def mixed(ours: Array, other: Array) -> Array:
            return np.where(chosen.reshape(-1, *[1] * (ours.ndim - 1)), other, ours)

        # Large labels make any shared limit bite. Another run's scalars are sure to be valid.
        scalars = {name: mixed(a, np.roll(a, 1, axis=0)) for name, a in scalars.items()}
        networks = Networks(mixed(W, 1.1 * W), mixed(v, 1.1 * v), scalars)
        labels = mixed(batch.labels, 30 * batch.labels)
        disturbed = Trial(networks, batch._replace(labels=labels), trial.seed)
        try:
            other = self._call(disturbed)
        except MISFITS:
            # It has not been asked to cope with such runs.
            return
        if (_differ(answer, other, trial.networks, batch.N) & judged & ~chosen).any():
            self._check_repeat(trial, answer, judged)
            # A step that draws more numbers for one run gives the next other ones, and no harm.
            if self._draws_alike(trial, disturbed):
                raise ValueError(
                    "step lets one run change another, as a sum, mean or norm over all of an array "
                    "does. The first axis counts runs, so name the others, as in "
                    "np.linalg.norm(G, axis=(1, 2), keepdims=True)"
                )

    def _room(self, trial: Trial) -> int:
        """Return the most coordinates that a trial may have."""
        runs, rows, _ = trial.networks.W.shape
        return MOST_NUMBERS // (runs * (rows + trial.batch.inputs.shape[1]))

    def _check_rotation(self, trial: Trial, answer: Networks, judged: Runs, done: int) -> None:
        """Refuse the step unless rotating before it and rotating after it come to the same."""
        few, N = trial.networks.W.shape[-1], trial.batch.N
        d = min(few + 3, N)
        one, two = unit_vector(self.rng, d), unit_vector(self.rng, d)

        def rotated(rows: Array) -> Array:
            return reflected(reflected(padded(rows, d), one), two)

        turned, expected = trial.moved(rotated), answer._replace(W=rotated(answer.W))

        def check(width: int) -> None:
            try:
                found = self._call(turned.moved(lambda rows: padded(rows, width)))
            except MISFITS as error:
                self._refuse_length(error, width)
            found = found._replace(W=found.W[..., :d])
            if (_differ(expected, found, turned.networks, N) & judged).any():
                self.refuse_rotation(trial.batch.alpha)

        # More zeros show a step that reads N from a shape, even if only past some threshold.
        if not self._widest:
            self._widest = _widened(check, d, max(d, min(N, self._room(trial))))
        elif done >= self._next_wide or done == self.last:
            check(self._widest)
        else:
            check(d)
            return
        self._next_wide = done + _WORK_BETWEEN * self._widest // d

    def refuse_rotation(self, alpha: float) -> NoReturn:
        self.check_memory()
        raise ValueError(
            f"by α = {alpha:g}, step does not commute with rotations, so a few coordinates cannot "
            "stand for N. Most often it treats each weight separately, as Adam, a sign or noise on "
            "each weight do. If not, it may:\n"
            "- read N from a shape, as a mean over the weights does, instead of from batch.N;\n"
            "- keep a number in W instead of in scalars, or keep a vector outside W;\n"
            "- orthogonalise a matrix of too low a rank, as Muon does with a batch below K;\n"
            f"- round to less than float64.\n{_LITERAL}"
        )

    def _look_outside(self) -> None:
        if changed := fingerprints(self.step) ^ self._outside:
            names = ", ".join(sorted({name for name, _ in changed}))
            raise ValueError(
                f"step keeps state outside its arguments, in {names}, and the fast method also "
                f"calls it on trial copies in other bases. {_HOMES}. {_LITERAL}"
            )

    def _check_repeat(self, trial: Trial, answer: Networks, judged: Runs) -> None:
        self._look_outside()
        if (_differ(answer, self._call(trial), trial.networks, trial.batch.N) & judged).any():
            raise ValueError(
                "step gives two answers for the same arguments, so it keeps state outside them. "
                f"{_HOMES}. {_LITERAL}"
            )

    def check_memory(self) -> None:
        """Refuse the step unless all outside it is as it was, and it repeats its first answer."""
        if self._first is not None:
            self._check_repeat(*self._first)


def _widened(check: Callable[[int], None], width: int, most: int) -> int:
    """Check at ever more coordinates while that is quick, and return the last number."""
    while True:
        began = time.thread_time()
        check(width)
        seconds = time.thread_time() - began
        if width == most or seconds > _MOST_SECONDS:
            return width
        # Equal ratios, so that no check is spent on a width just short of the last.
        ratio = 2 if seconds > _MOST_SECONDS / 16 else 4
        width = math.ceil(most / ratio ** (math.ceil(math.log(most / width, ratio) - 1e-9) - 1))
