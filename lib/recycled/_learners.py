"""The two kinds of task behind one face, so that the theory and the simulator are written once.

A perceptron has K = M = 1. Fields have a row for each example and a column for each unit.
"""

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array
from lib.committee._simulation.setup import Setup
from lib.hebbian._model import start_across
from lib.hebbian._wedge import error_at_angle, wedge
from lib.recycled._tasks import Committee, Perceptron, rate_readers, rule_on_arrays


class PerceptronLearner:
    # The share of a field's variance that the theory does not resolve.
    jitter = 1e-13
    # The size against which an error counts as small.
    unit = 1.0

    def __init__(self, task: Perceptron, t: Array) -> None:
        self.model, self.rule, self._delta = task.model, task.rule, rule_on_arrays(task.rule)
        self.K, self.M, self.v, self.twins = 1, 1, np.ones(1), np.zeros(1, int)
        self.alpha, self.decay = task.model.alpha, task.model.gamma
        self.eta, self.eta_v = rate_readers(task.model.eta if task.eta is None else task.eta, 0, t)
        self.order = task.order
        # Each band's teachers and then its students, as rows, in an orthonormal basis.
        self.factors = np.array([[[1, 0], [self.model.R0, start_across(self.model)]]])

    def sizes(self, N: int) -> Array:
        """Return how many of N inputs each band has."""
        if self.decay >= N:
            raise ValueError(f"N must exceed the weight decay, {self.decay:g}, but it is {N}")
        return np.array([N])

    def labels(self, y: Array, rng: Generator) -> Array:
        return wedge(self.model.a, y[:, 0]) * np.where(rng.random(len(y)) < self.model.flip, -1, 1)

    def delta(self, x: Array, labels: Array) -> Array:
        return self._delta(x[:, 0], labels)[:, None]

    def training_error(self, x: Array, labels: Array, v: Array) -> float:
        return float(1 - np.mean(np.sign(x[:, 0]) * labels)) / 2

    def generalization_error(self, Q: Array, R: Array, v: Array) -> Array:
        return error_at_angle(self.model.a, R, np.sqrt(np.maximum(Q - R**2, 0)))[:, 0, 0]

    def speed(self) -> float:
        """Return roughly how fast the rule changes the fields, relative to their size."""
        # A step of fixed length soon makes J as long as itself, whatever η is.
        if self.rule in ("hebb", "perceptron"):
            return 1
        # The slope is taken across a field's own width, over which a jump is spread.
        width = max(1, np.sqrt(self.model.Q0))
        x, labels = np.meshgrid(width * np.linspace(-1.5, 1.5, 13), [-1.0, 1.0])
        rise = self._delta(x + width / 2, labels) - self._delta(x - width / 2, labels)
        slope = float(np.sqrt(np.mean(rise**2))) / width
        return max(1, self.eta.top * max(1, slope))

    def check_range(self, lengths: Array, v: Array) -> None:
        """Stop once the squared `lengths` are out of range, or NaN."""
        if not lengths.item() <= 1e200:
            raise OverflowError("the weights diverged, and Q passed 1e200: lower eta")
        if self.model.Q0 > 1e-200 > lengths.item():
            raise OverflowError("the weights shrank until Q fell below 1e-200: stop earlier")


class CommitteeLearner:
    # With less, rounding spoils the theory of students that are nearly alike.
    jitter = 1e-7

    def __init__(self, task: Committee, t: Array) -> None:
        self.model, self.setup = model, setup = task.model, Setup.of(task.model, task.start)
        self.K, self.M, self.v, self.twins = model.K, model.M, setup.v, setup.twins
        self.alpha, self.decay, self.factors = task.alpha, model.weight_decay, setup.factors
        (self.eta, self.eta_v), self.order = rate_readers(task.eta, task.eta_v, t), task.order
        self.sizes, self.labels, self.generalization_error = setup.sizes, setup.labels, setup.errors
        self.unit, self.check_range = setup.unit, setup.range.check

    def _miss(self, x: Array, labels: Array, v: Array) -> Array:
        return labels - self.setup.student.g(x) @ v

    def delta(self, x: Array, labels: Array) -> Array:
        return self.v * self.setup.student.slope(x) * self._miss(x, labels, self.v)[:, None]

    def training_error(self, x: Array, labels: Array, v: Array) -> float:
        return float(np.mean(self._miss(x, labels, v) ** 2)) / 2

    def speed(self) -> float:
        """Return η Σ v² ⟨g′²⟩, the rate at which a miss is corrected."""
        return self.eta.top * self.setup.gain()


Learner = PerceptronLearner | CommitteeLearner


def learner_for(task: Perceptron | Committee, t: Array) -> Learner:
    """Return the task's learner, for training from time 0 to the last of `t`."""
    if isinstance(task, Perceptron):
        return PerceptronLearner(task, t)
    if isinstance(task, Committee):
        return CommitteeLearner(task, t)
    raise TypeError(f"task must be a lib.recycled.Perceptron or Committee, not {task!r:.60}")
