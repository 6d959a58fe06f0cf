"""Train real weights on any inputs and labels, in any order. No teacher is needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lib._core.checks import Array
from lib._core.compiler import compiled, inlined, vectorised
from lib._core.ensemble import Report
from lib.committee._activation import Activation, shape_of
from lib.committee._range import MAX_OVERLAP, Range, check_resolved
from lib.committee._schedule.reader import RateReader
from lib.committee._simulation.units import ERF, activate

Order = NDArray[np.int64]
# Inputs, their labels, and the rows to learn from next. There is always another.
Lessons = Iterator[tuple[NDArray, Array, Order]]


def table_of(activation: str | Activation) -> Array:
    return ERF if activation == "erf" else shape_of(activation).table


def range_for_labels(labels: Array, J: Array) -> Range:
    """Return the range of weights that learn a user's labels, which come in any units."""
    size = float(np.max([np.mean(labels**2), *np.vecdot(J, J)]))
    check_resolved("the mean square of labels, or the squared length of a row of J,", size)
    remedy = "scale the inputs to a variance near 1, or lower eta or eta_v"
    return Range(MAX_OVERLAP * max(1, size), remedy)


def stretch(J: Array) -> int:
    """Return a number of steps that hides the cost of a call, and yet lets an interrupt in."""
    return int(np.clip(8e6 / J.size, 1, 8192))


@compiled
def fill_normal(rng: Generator, out: Array) -> None:
    """Draw whole inputs, faster than NumPy does."""
    for step in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[step, j] = rng.standard_normal()


def fresh(examples: Callable[[int], tuple[NDArray, Array]], count: int) -> Lessons:
    """Make new examples, `count` at a time, and use each once."""
    while True:
        yield *examples(count), np.arange(count)


@inlined
def _load(inputs: NDArray, mu: int, xi: Array, vectors: Array, fields: Array) -> None:
    """Put row mu in `xi`, so that its type no longer matters, and write its fields."""
    for j in range(len(xi)):
        xi[j] = inputs[mu, j]
    for a in range(len(vectors)):
        field = 0.0
        for j in range(len(xi)):
            field += vectors[a, j] * xi[j]
        fields[a] = field


@vectorised
def project(inputs: NDArray, vectors: Array) -> Array:
    """Return the field of each input on each of the `vectors`."""
    fields, xi = np.empty((len(inputs), len(vectors))), np.empty(inputs.shape[1])
    for mu in range(len(inputs)):
        _load(inputs, mu, xi, vectors, fields[mu])
    return fields


@vectorised
def _descend(
    inputs: NDArray,
    labels: Array,
    order: Order,
    J: Array,
    v: Array,
    table: Array,
    rates: Array,
    rates_v: Array,
    shrink: float,
    gains: Array,
) -> None:
    """Take one step of equation 1 for each row in `order`."""
    K, N = J.shape
    xi, x, g, slope = np.empty(N), np.empty(K), np.empty(K), np.empty(K)
    for step, mu in enumerate(order):
        _load(inputs, mu, xi, J, x)
        activate(table, x, g, slope)
        miss = labels[mu]
        for i in range(K):
            miss -= v[i] * g[i]
        for j in range(len(gains)):
            xi[j] *= gains[j]
        for i in range(K):
            amount = rates[step] * v[i] * slope[i] * miss
            v[i] += rates_v[step] * g[i] * miss
            for j in range(N):
                J[i, j] = shrink * J[i, j] + amount * xi[j]


@dataclass
class Trainer(ABC):
    """Takes students J, one to a row, through examples in some order, and changes them in place."""

    J: Array
    eta: RateReader
    weight_decay: float

    @abstractmethod
    def learn(self, inputs: NDArray, labels: Array, order: Order, times: Array) -> None:
        """Take a step for each row in `order`, at these times."""

    def visits(self, inputs: NDArray, labels: Array, order: str, rng: Generator) -> Lessons:
        """Go through the rows in shuffled passes, or draw them with replacement."""
        while True:
            if order == "shuffle":
                yield inputs, labels, rng.permutation(len(inputs))
            else:
                yield inputs, labels, rng.integers(len(inputs), size=stretch(self.J))

    def train(self, lessons: Lessons, ends: Order, report: Report) -> Iterator[int]:
        """Learn, and stop for a measurement after each number of steps in `ends`."""
        done, order, most = 0, np.empty(0, np.int64), stretch(self.J)
        for end in ends:
            while done < end:
                report(done / ends[-1])
                if not len(order):
                    inputs, labels, order = next(lessons)
                count = min(end - done, most, len(order))
                times = self.eta.first + np.arange(done, done + count) / self.J.shape[1]
                self.learn(inputs, labels, order[:count], times)
                done, order = done + count, order[count:]
            yield done

    def fields(self, inputs: NDArray, pause: Callable[[], object]) -> Array:
        """Return the students' fields on all the inputs, and `pause` now and then."""
        fields, most = np.empty((len(inputs), len(self.J))), stretch(self.J)
        for first in range(0, len(inputs), most):
            pause()
            fields[first : first + most] = project(inputs[first : first + most], self.J)
        return fields


@dataclass
class Descent(Trainer):
    """A committee that learns by gradient descent. Its output weights v change in place too.

    If there are `gains`, each input learns at that multiple of the rate. That makes inputs of
    variance 1 stand for inputs whose variances are the gains.
    """

    v: Array
    eta_v: RateReader
    activation: str | Activation
    range: Range
    gains: Array | None = None

    def learn(self, inputs: NDArray, labels: Array, order: Order, times: Array) -> None:
        J, v, N = self.J, self.v, self.J.shape[1]
        rates, shrink = (self.eta(times) / N, self.eta_v(times) / N), 1 - self.weight_decay / N
        gains = np.empty(0) if self.gains is None else self.gains
        _descend(inputs, labels, order, J, v, table_of(self.activation), *rates, shrink, gains)
        self.range.check(np.einsum("ij,ij->i", J, J), v)

    @np.errstate(over="ignore", invalid="ignore")
    def error(self, fields: Array, labels: Array) -> float:
        """Return half the mean squared miss, on examples that have these fields."""
        return float(np.mean((labels - shape_of(self.activation).g(fields) @ self.v) ** 2)) / 2
