"""One real network with its teacher and its training set."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lib._core.checks import Array
from lib._core.ensemble import Report
from lib.committee._simulation.setup import per_input, random_weights
from lib.committee._simulation.trainer import Descent, Order, Trainer, fresh, project, stretch
from lib.recycled import _steps
from lib.recycled._learners import Learner, PerceptronLearner


@dataclass
class _PerceptronTrainer(Trainer):
    """A perceptron that learns by a named rule, or by a user's own."""

    learner: PerceptronLearner

    def learn(self, inputs: NDArray, labels: Array, order: Order, times: Array) -> None:
        (J,), learner, N = self.J, self.learner, self.J.size
        rates, shrink = self.eta(times) / N, 1 - self.weight_decay / N
        if isinstance(learner.rule, str):
            _steps.perceptron(inputs, labels, order, J, shrink, rates, learner.rule)
        else:
            for mu, rate in zip(order, rates, strict=True):
                xi = inputs[mu].astype(float)
                if not abs(x := J @ xi) < 1e110:
                    break
                J *= shrink
                J += rate * learner.delta(np.array([[x]]), labels[mu, None]).item() * xi
        learner.check_range(np.einsum("ij,ij->i", self.J, self.J), learner.v)


def _trainer(learner: Learner, J: Array, v: Array, sizes: Array) -> Trainer:
    if isinstance(learner, PerceptronLearner):
        return _PerceptronTrainer(J, learner.eta, learner.decay, learner)
    setup, activation = learner.setup, learner.model.activation
    gains = per_input(setup.inputs.variances, sizes, J.shape[1])
    return Descent(J, learner.eta, learner.decay, v, learner.eta_v, activation, setup.range, gains)


def _signs(count: int, N: int, rng: Generator) -> NDArray[np.int8]:
    """Return inputs of ±1, from one random bit each."""
    words = rng.integers(2**64, size=count * N // 64 + 1, dtype=np.uint64)
    inputs = np.unpackbits(words.view(np.uint8), count=count * N).view(np.int8).reshape(count, N)
    inputs *= 2
    inputs -= 1
    return inputs


def run(
    learner: Learner, sizes: Array, N: int, p: int, ends: Order, rng: Generator, report: Report
) -> list[Array]:
    """Train one network, and measure it on p examples after each number of steps in `ends`."""
    B, students = np.split(random_weights(learner.factors, sizes, N, rng), [learner.M])
    # Students that start identical are made so to the last digit, and then stay so.
    J, v = students[learner.twins], learner.v.copy()
    trainer, most, records = _trainer(learner, J, v, sizes), stretch(J), []

    def examples(count: int) -> tuple[NDArray[np.int8], Array]:
        inputs = _signs(count, N, rng)
        return inputs, learner.labels(project(inputs, B), rng)

    inputs, y, labels = np.empty((p, N), np.int8), np.empty((p, learner.M)), np.empty(p)
    for block in (slice(first, min(first + most, p)) for first in range(0, p, most)):
        report(0)
        inputs[block] = _signs(block.stop - block.start, N, rng)
        y[block] = project(inputs[block], B)
        labels[block] = learner.labels(y[block], rng)

    endless = learner.alpha == math.inf
    lessons = (
        fresh(examples, most) if endless else trainer.visits(inputs, labels, learner.order, rng)
    )
    for done in trainer.train(lessons, ends, report):
        x = trainer.fields(inputs, partial(report, done / max(ends[-1], 1)))
        # Unlike a product of matrices, these sums round alike for identical students.
        Q, R = np.vecdot(J[:, None], J), np.vecdot(J[:, None], B)
        records.append((Q, R, v.copy(), learner.training_error(x, labels, v), x))
    Q, R, v, training, fields = map(np.array, zip(*records, strict=True))
    return [Q, R, v, learner.generalization_error(Q, R, v), training, fields, y, labels]
