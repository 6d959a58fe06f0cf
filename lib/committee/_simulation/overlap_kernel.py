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

With unequal inputs each band has such axes of its own, and the bands lie side by side. Each input
is divided by its deviation, and each weight multiplied by it. All inputs then have variance 1, and
a band of variance λ learns at λ times the rate.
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
    # For each band, the teachers as rows of a lower triangular matrix.
    B: Array
    # Whether anything lies below those diagonals.
    correlated: bool
    w: Array
    noise: float
    # 1/N, which multiplies the rates.
    per_step: float
    # What weight decay multiplies J by.
    shrink: float
    # The number of inputs in each band, and the variance of each coordinate's band.
    sizes: NDArray[np.int64]
    variances: Array
    # For each student, the first that is identical to it.
    twins: NDArray[np.intp]


@inlined
def _chi_square(rng: Generator, freedoms: float) -> float:
    """Draw by Marsaglia and Tsang's method, as numba does, but with a closer bound."""
    if freedoms < 2:
        return rng.standard_normal() ** 2
    d = freedoms / 2 - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        z, u = rng.standard_normal(), rng.random()
        t = c * z
        # They accept if ln u < 3d [ln(1 + t) − t + t²/2 − t³/3]. For t > −1/2, Taylor's remainder
        # puts that above −12dt⁴, which nearly always decides without a logarithm.
        quickly = t > -0.5 and u < 1 - 12 * d * t**4
        if quickly or (t > -1 and math.log(u) < 3 * d * (math.log1p(t) - t + t**2 / 2 - t**3 / 3)):
            return 2 * d * (1 + t) ** 3


@inlined
def _narrow(J: Array, first: int, end: int, R: Array) -> None:
    """Put the columns from `first` to `end` into the first K of them, by modified Gram–Schmidt.

    Unlike a factor of the overlaps, this keeps the difference of two very close students.
    """
    # Unsigned indices cannot count from the end, which saves a test in the inner loops.
    K, left, right = len(J), uint64(first), uint64(end)
    for i in range(K):
        square = 0.0
        for a in range(left, right):
            square += J[i, a] * J[i, a]
        R[i, i] = length = math.sqrt(square)
        for k in range(i + 1, K):
            along = 0.0
            for a in range(left, right):
                along += J[k, a] * J[i, a]
            part = along / square if square else 0.0
            for a in range(left, right):
                J[k, a] -= part * J[i, a]
            R[k, i] = part * length
        for a in range(left, right):
            J[i, a] = 0.0
        for a in range(uint64(i + 1)):
            J[i, left + a] = R[i, a]


@vectorised
def learn(
    rng: Generator, rule: Rule, rows: Array, v: Array, done: int, rates: Array, rates_v: Array
) -> None:
    """Take one step for each of `rates`, after `done` others. `rows` holds J, and is changed.

    The blocks follow the count of steps, so where a call ends changes nothing.
    """
    student, teacher, B, correlated, w, noise, per_step, shrink, sizes, variances, twins = rule
    # numba aligns its own arrays for vector instructions, which a wide network needs.
    J = rows.copy()
    (K, d), M, bands = J.shape, len(w), len(B)
    width = d // bands
    c = width - M - K
    k, xi, push = done % c, np.zeros(d), np.empty(d)
    x, g, slope, R = np.empty(K), np.empty(K), np.empty(K), np.empty((K, K))
    for step in range(len(rates)):
        if k == 0:
            for band in range(bands):
                _narrow(J, band * width + M, (band + 1) * width, R)
            # Rounding there would part identical students, and invent an escape from the plateau.
            for i in range(K):
                for a in range(d if twins[i] != i else 0):
                    J[i, a] = J[twins[i], a]
            for a in range(d):
                xi[a] = 0.0

        # By Bartlett's decomposition, the input is Gaussian on the axes in use, and the rest of its
        # length lies along one more. A band has no more axes than inputs.
        axes = M + K + k
        for band in range(bands):
            first, size = band * width, sizes[band]
            for a in range(uint64(first), uint64(first + min(axes, size))):
                xi[a] = rng.standard_normal()
            if size > axes:
                xi[uint64(first + axes)] = math.sqrt(_chi_square(rng, size - axes))
        # The last band's later axes are still zero, and are skipped in whole vectors of four.
        used = uint64(d - (width - axes - 1) // 4 * 4)

        miss = noise * rng.standard_normal() if noise else 0.0
        for n in range(M):
            y = B[0, n, n] * xi[n]
            # White inputs and orthogonal teachers are the usual case, and need no loops.
            if correlated or bands > 1:
                y = 0.0
                for band in range(bands):
                    for m in range(uint64(0 if correlated else n), uint64(n + 1)):
                        y += B[band, n, m] * xi[uint64(band * width) + m]
            miss += w[n] * from_table(teacher, y)[0]
        for i in range(K):
            field = 0.0
            for a in range(used):
                field += J[i, a] * xi[a]
            x[i] = field
        # In a loop of their own, the readings of the table do not wait for each other.
        for i in range(K):
            g[i], slope[i] = from_table(student, x[i])
            miss -= v[i] * g[i]
        miss *= per_step
        for a in range(used):
            push[a] = variances[a] * xi[a]
        for i in range(K):
            amount = rates[step] * v[i] * slope[i] * miss
            v[i] += rates_v[step] * g[i] * miss
            for a in range(used):
                J[i, a] = shrink * J[i, a] + amount * push[a]
        k = k + 1 if k + 1 < c else 0
    for i in range(K):
        for a in range(d):
            rows[i, a] = J[i, a]
