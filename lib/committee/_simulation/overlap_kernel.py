"""Steps of gradient descent on a few coordinates, which stand for all N exactly, compiled.

Gaussian inputs look the same in every orthonormal basis, so the basis may be chosen anew for each
block of c examples: M axes for the teachers' span, K for the rest of the students', and one new
axis for each example. For white inputs, a block is this::

    J = np.pad(J, [(0, 0), (0, c)])
    for k in range(c):
        length = np.sqrt(rng.chisquare(N - M - K - k))
        xi = np.r_[rng.standard_normal(M + K + k), length, np.zeros(c - k - 1)]
        x, y = J @ xi, B @ xi[:M]
        miss = w @ g(y) + noise * rng.standard_normal() - v @ g(x)
        J = shrink * J + eta / N * np.outer(v * slope(x) * miss, xi)
        v = v + eta_v / N * g(x) * miss
    J = np.hstack([J[:, :M], np.linalg.qr(J[:, M:].T, mode="r").T])

With unequal inputs each band has such axes of its own, and the bands lie side by side.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.random import Generator
from numpy.typing import NDArray

from lib._core.checks import Array
from lib._core.compiler import inlined, vectorised
from lib.committee._simulation.units import from_table


class Rule(NamedTuple):
    """What a step needs to know of the model."""

    # The activations' tables.
    student: Array
    teacher: Array
    # For each band, the teachers as rows of a lower triangular matrix, for inputs of variance 1.
    B: Array
    w: Array
    noise: float
    # What weight decay multiplies J by.
    shrink: float
    # For each band: its inputs' standard deviation, and their number.
    deviations: Array
    sizes: Array
    # For each student, the first that is identical to it.
    twins: NDArray[np.intp]


@inlined
def _draw(rng: Generator, rule: Rule, held: int, xi: Array, labels: Array) -> None:
    """Draw a block's inputs by Bartlett's decomposition, and their labels."""
    B, w, M, width = rule.B, rule.w, len(rule.w), held + len(xi)
    for k in range(len(xi)):
        label = rule.noise * rng.standard_normal() if rule.noise else 0.0
        for band in range(len(B)):
            first, deviation, left = (
                band * width,
                rule.deviations[band],
                rule.sizes[band] - held - k,
            )
            # A band has no more axes than inputs.
            for a in range(first, first + held + k + min(int(left), 0)):
                xi[k, uint64(a)] = deviation * rng.standard_normal()
            if left > 0:
                xi[k, first + held + k] = deviation * math.sqrt(2 * rng.standard_gamma(left / 2))
        for n in range(M):
            y = 0.0
            for band in range(len(B)):
                for m in range(n + 1):
                    y += B[band, n, m] * xi[k, uint64(band * width + m)]
            label += w[n] * from_table(rule.teacher, y)[0]
        labels[k] = label


@inlined
def _narrow(J: Array, first: int, end: int, R: Array) -> None:
    """Put the columns from `first` to `end` into the first K of them, by modified Gram–Schmidt.

    Unlike a factor of the overlaps, this keeps the difference of two very close students.
    """
    K, columns = len(J), range(uint64(first), uint64(end))
    for i in range(K):
        square = 0.0
        for a in columns:
            square += J[i, a] * J[i, a]
        R[i, i] = length = math.sqrt(square)
        for k in range(i + 1, K):
            along = 0.0
            for a in columns:
                along += J[k, a] * J[i, a]
            part = along / square if square else 0.0
            for a in columns:
                J[k, a] -= part * J[i, a]
            R[k, i] = part * length
        for a in columns:
            J[i, a] = 0.0
        for k in range(i + 1):
            J[i, uint64(first + k)] = R[i, k]


@vectorised
def learn(
    rng: Generator,
    rule: Rule,
    J: Array,
    v: Array,
    xi: Array,
    labels: Array,
    done: int,
    rates: Array,
    rates_v: Array,
) -> None:
    """Take one step for each of `rates`, after `done` others.

    J has a row for each student. `xi` and `labels` hold the present block, which lasts from one
    call to the next, so that where a call ends changes nothing.
    """
    (K, d), M, c, shrink, table = J.shape, len(rule.w), len(xi), rule.shrink, rule.student
    width, k = M + K + c, done % c
    g, slope, R = np.empty(K), np.empty(K), np.empty((K, K))
    for step in range(len(rates)):
        if k == 0:
            for first in range(0, d, width):
                _narrow(J, first + M, first + width, R)
            # Rounding there would part identical students, and invent an escape from the plateau.
            for i in range(K):
                for a in range(d if rule.twins[i] != i else 0):
                    J[i, a] = J[rule.twins[i], a]
            _draw(rng, rule, M + K, xi, labels)
        miss = labels[k]
        for i in range(K):
            x = 0.0
            for a in range(d):
                x += J[i, a] * xi[uint64(k), a]
            g[i], slope[i] = from_table(table, x)
            miss -= v[i] * g[i]
        for i in range(K):
            amount = rates[step] * v[i] * slope[i] * miss
            v[i] += rates_v[step] * g[i] * miss
            for a in range(d):
                J[i, a] = shrink * J[i, a] + amount * xi[uint64(k), a]
        k = k + 1 if k + 1 < c else 0
