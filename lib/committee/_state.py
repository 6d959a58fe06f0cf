"""The order parameters, and the test that real vectors can have them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpotrf

from lib._core import checks, tables
from lib._core.checks import Array
from lib._core.result import Result, same_fields
from lib._core.settings import storable
from lib.committee._range import bounded, overlaps

# Loose enough for float32 input that lies on the boundary, such as Q = RRᵀ.
_ROUNDING = 1e-6


def covariance(name: str, value: ArrayLike, shape: tuple[int, int] | None = None) -> Array:
    """Return `value` as an exactly symmetric matrix that some vectors have as their overlaps."""
    matrix = overlaps(name, value, shape)
    if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1]:
        raise ValueError(f"{name} must be a square matrix, but its shape is {matrix.shape}")
    if np.abs(matrix - matrix.T).max() > _ROUNDING * np.abs(matrix).max():
        raise ValueError(f"{name} must be symmetric")
    if not semidefinite(matrix):
        raise ValueError(f"no vectors have the overlaps {name}: it must be positive semidefinite")
    return checks.array(name, (matrix + matrix.T) / 2)


def semidefinite(matrix: Array, unit: float = 1) -> bool:
    """Say whether some vectors have these overlaps, up to rounding in that `unit`."""
    # Each vector has its own allowance, so that a long one cannot hide a fault among short ones.
    # The floor is the integrator's error. The ceiling keeps every arcsine's argument below 1.
    padded = matrix.copy()
    allowance = 1e-9 * unit + _ROUNDING * abs(matrix.diagonal())
    padded.flat[:: len(matrix) + 1] += np.minimum(allowance, 0.5 * max(1, unit))
    return dpotrf(padded)[1] == 0


def same_overlaps(one: Array, other: Array) -> bool:
    """Say whether two covariances, or two stacks of them, agree to within float32's rounding."""
    lengths = np.sqrt(abs(other.diagonal(axis1=-2, axis2=-1)))
    # A long sum in float32 is rounded many times.
    slack = 10 * _ROUNDING * lengths[..., None] * lengths[..., None, :]
    return one.shape == other.shape and bool((abs(one - other) <= slack).all())


def triangular_factor(C: Array, rank: ArrayLike = np.inf) -> Array:
    """Return a lower-triangular F with FFᵀ = C. Unlike Cholesky's, it allows a singular C.

    C may be a stack. If its `rank` is known, F has no more columns than that but for zeros.
    """
    values, vectors = np.linalg.eigh(C)
    # With the largest first, the columns that are zero come last, and stay so.
    values, vectors = values[..., ::-1], vectors[..., ::-1]
    roots = np.sqrt(values.clip(0)) * (np.arange(C.shape[-1]) < np.expand_dims(rank, -1))
    F = np.linalg.qr((vectors * roots[..., None, :]).mT, mode="r").mT
    return F * np.where(F.diagonal(axis1=-2, axis2=-1) < 0, -1, 1)[..., None, :]


def joint(Q: Array, R: Array, T: Array) -> Array:
    """Return [[Q, R], [Rᵀ, T]], the covariance of all the fields, or a stack of them."""
    return np.concatenate([np.concatenate([Q, R], -1), np.concatenate([R.mT, T], -1)], -2)


def mended(rows: Array, T: Array, most: float = np.inf) -> Array:
    """Return [Q, R], or a stack of them, with no student shorter than its part in the span.

    What is negative of Q − R T⁻¹ Rᵀ is dropped, but no more than `most` in any direction.
    """
    K = rows.shape[-2]
    Q, R = rows[..., :K], rows[..., K:]
    mixture = R @ np.linalg.pinv(T, hermitian=True)
    values, vectors = np.linalg.eigh(Q - mixture @ R.mT)
    Q = Q + vectors * np.clip(-values, 0, most)[..., None, :] @ vectors.mT
    # Where T is singular, R has to be the overlaps of such a mixture too.
    return np.concatenate([(Q + Q.mT) / 2, mixture @ T], axis=-1)


def _parts(bands: Array, whole: Array) -> Array:
    """Return `bands`, if they are symmetric in the students and add up to the `whole` [Q, R]."""
    if bands.shape[1:] != whole.shape:
        raise ValueError(f"bands must be a stack of shape {whole.shape}, not {bands.shape}")
    Q, slack = bands[..., : len(whole)], _ROUNDING * np.abs(whole).max() + 1e-9
    if np.abs(Q - Q.mT).max(initial=0) > slack or np.abs(bands.sum(axis=0) - whole).max() > slack:
        raise ValueError("bands must each have a symmetric Q, and add up to [Q, R]")
    return bands


@storable("committee.State")
@dataclass(frozen=True, eq=False, repr=False)
class State(Result):
    r"""The order parameters :math:`Q_{ik} = J_i \cdot J_k` and :math:`R_{in} = J_i \cdot B_n`.

    Some vectors must have these overlaps, to within float32's rounding, and none may pass 10⁸.

    Parameters
    ----------
    Q : array_like of shape (K, K)
    R : array_like of shape (K, M)
    v : array_like of shape (K,), optional
        The student's output weights, which override the model's. None stands for the model's. A
        state from a run has them only if they were trained, or given in the run's start.
    bands : array_like of shape (bands, K, K + M), optional
        For a model with `input_variances`: each band's part of the matrix [Q, R]. The parts add up
        to the whole. None stands for students that are spread evenly over the inputs.
    T, teacher_bands, input_variances : array_like, optional
        The teachers and the inputs that the overlaps refer to, as in `Model`. A state from weights
        or from a run has them, and a model with others refuses it.
    white : bool
        True if those inputs all have variance 1.
    alpha : float, optional
        The time at which a run reached this state. Further training goes on from there.

    Examples
    --------
    >>> from lib import committee
    >>> state = committee.State.from_weights(J=[[3, 4, 0]], B=[[1, 0, 0], [0, 0, 1]])
    >>> state.Q, state.R
    (array([[25.]]), array([[3., 0.]]))
    """

    Q: Array
    R: Array
    v: Array | None = None
    bands: Array | None = None
    T: Array | None = None
    teacher_bands: Array | None = None
    white: bool = False
    alpha: float | None = None
    input_variances: Array | None = None

    def __init__(
        self,
        Q: ArrayLike,
        R: ArrayLike,
        v: ArrayLike | None = None,
        bands: ArrayLike | None = None,
        *,
        T: ArrayLike | None = None,
        teacher_bands: ArrayLike | None = None,
        white: bool = False,
        alpha: ArrayLike | None = None,
        input_variances: ArrayLike | None = None,
    ) -> None:
        Q, R = covariance("Q", Q), overlaps("R", R)
        if R.ndim != 2 or len(R) != len(Q) or R.size == 0:
            raise ValueError(f"R must have shape ({len(Q)}, M), but its shape is {R.shape}")
        K, M = R.shape
        given: dict[str, Any] = {"Q": Q, "R": R, "v": None if v is None else bounded("v", v, (K,))}
        if bands is not None:
            given["bands"] = _parts(bounded("bands", bands), np.hstack([Q, R]))
        if T is not None:
            given["T"] = bounded("T", T, (M, M))
        count = len(given.get("bands", ()))
        if teacher_bands is not None:
            given["teacher_bands"] = bounded("teacher_bands", teacher_bands, (count, M, M))
        if input_variances is not None:
            given["input_variances"] = bounded("input_variances", input_variances, (count,))
        if checks.flag("white", white):
            given["white"] = True
        if alpha is not None:
            given["alpha"] = checks.number("alpha", alpha, low=0)
        vars(self).update(given)

    def __eq__(self, other: object) -> bool:
        return same_fields(self, other)

    def __hash__(self) -> int:
        return hash(tuple(self.R.flat))

    @classmethod
    def from_weights(cls, J: ArrayLike, B: ArrayLike, *, v: ArrayLike | None = None) -> State:
        """Return the state of students J, of shape (K, N), and teachers B, of shape (M, N).

        The inputs are white. The model needs these teachers' overlaps: pass it ``T=state.T``.
        """
        tables.same_columns({"J": J, "B": B})
        J, B = checks.array("J", J), checks.array("B", B)
        if J.ndim != 2 or B.ndim != 2 or J.shape[1] != B.shape[1]:
            raise ValueError(
                f"J and B must have shapes (K, N) and (M, N), not {J.shape} and {B.shape}"
            )
        checks.within_memory("the overlaps", 8 * (len(J) + len(B)) ** 2, "put one unit in each row")
        overlaps("the squared lengths of J and B", np.append(np.vecdot(J, J), np.vecdot(B, B)))
        return cls(J @ J.T, J @ B.T, v, T=B @ B.T, white=True)

    @classmethod
    def in_span(
        cls, R: ArrayLike, *, T: ArrayLike | None = None, v: ArrayLike | None = None
    ) -> State:
        """Return the state of students inside the teachers' span, Q = R T⁻¹ Rᵀ (equation 4).

        T is the teachers' overlaps. None stands for the identity.
        """
        R = overlaps("R", R)
        if R.ndim != 2 or R.size == 0:
            raise ValueError(f"R must have shape (K, M), but its shape is {R.shape}")
        checks.within_memory("Q", 8 * len(R) ** 2, "put one student in each row of R")
        if T is None:
            return cls(R @ R.T, R, v)
        T = covariance("T", T, (R.shape[1], R.shape[1]))
        return cls(R @ np.linalg.pinv(T, hermitian=True) @ R.T, R, v, T=T)
