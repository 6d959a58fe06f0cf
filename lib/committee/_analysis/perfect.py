"""The largest rate at which a perfect student stays perfect, with clean labels.

The drift only ever lowers the error, so the danger is in what the kicks leave outside the
teachers' span. Let X be those parts' overlaps. While it is small,

    dX/dα = −η(HX + XH) + η² kicks(X),    H_ik = v_i v_k ⟨g′(x_i) g′(x_k)⟩,

and the kicks are linear in X. So X grows once η times the largest eigenvalue of the map
X → (H· + ·H)⁻¹ kicks(X) passes 1. Surplus units give H flat directions, but those neither change
the output nor receive kicks, and can be left out.
"""

import math
from dataclasses import replace

import numpy as np

from lib._core.checks import Array
from lib.committee._analysis.richardson import richardson
from lib.committee._model import Model, input_bands
from lib.committee._motion.equations import Equations


def _linear_kicks(equations: Equations, C: Array, v: Array, X: Array) -> Array:
    """Return the kicks' derivative along X."""
    here, padded = equations.kicks(C, v), np.pad(X, (0, len(X)))
    # Where a slope jumps, a step must not turn even the shortest student far.
    lengths = C.diagonal()[C.diagonal() > 0] if C.any() else np.ones(1)
    size = lengths.min() if equations.averages.rough else lengths.max()

    def quotient(step: float) -> Array:
        return (equations.kicks(C + step * padded, v) - here) / step

    # Sampled kicks are too noisy to extrapolate far.
    *_, row = richardson(quotient, 1e-3 * size, rows=3 if equations.averages.sampled else 5)
    return row[-1]


def own_copy(model: Model, Q: Array, v: Array) -> Model:
    """Return a model whose teacher is the student, which for a perfect one is the same task."""
    if model.activation == "relu":
        # Only the slopes matter, which do not depend on a ReLU's length.
        lengths = np.sqrt(np.where(Q.diagonal() > 0, Q.diagonal(), 1))
        Q = Q / np.outer(lengths, lengths)
    copy = Model(len(v), len(v), T=Q, v=v, w=v, activation=model.activation)
    if model.input_variances is None:
        return copy
    inputs = input_bands(model)
    variances, fractions, T = inputs.variances, inputs.fractions, inputs.shares[:, None, None] * Q
    return replace(copy, input_variances=variances, input_fractions=fractions, teacher_bands=T)


def perfect_limit(equations: Equations) -> float:
    """Return that rate for the equations of such a copy, from the matrix of the map."""
    v, inputs, C = equations.w, equations.inputs, np.tile(equations.T, (2, 2))
    K = len(v)
    curvatures, axes = np.linalg.eigh(np.outer(v, v) * equations.averages.pairs(C)[1][:, :K])
    if not (kept := curvatures > 1e-4 * curvatures[-1]).any():
        return math.inf
    curvatures, axes = curvatures[kept], axes[:, kept]
    # An X has to be the overlaps of some vectors, so the basis is made of outer products.
    upper, unit = np.triu_indices(len(curvatures)), np.eye(len(curvatures))
    basis = [np.outer(both, both) for both in np.maximum(unit[upper[0]], unit[upper[1]])]
    kicks = np.array([_linear_kicks(equations, C, v, axes @ X @ axes.T) for X in basis])
    images = axes.T @ kicks @ axes / (curvatures + curvatures[:, None])
    matrix = np.linalg.solve(np.array(basis)[:, *upper], images[:, *upper])
    largest = np.linalg.eigvals(matrix).real.max()
    # Each band's part of X rests where its own kicks and drift balance, and the parts add up.
    return float(1 / (largest * inputs.fractions @ inputs.variances))
