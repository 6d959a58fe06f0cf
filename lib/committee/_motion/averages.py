"""The averages that the equations of motion are built from, for a user's own equations."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpotrf

from lib._core.checks import Array
from lib._core.result import Result
from lib.committee._model import Model, check_model
from lib.committee._motion.equations import Equations
from lib.committee._motion.velocity import check_size
from lib.committee._range import bounded, overlaps
from lib.committee._state import joint, mended


@dataclass(frozen=True, eq=False, repr=False)
class Averages(Result):
    r"""Averages over the fields h = (x, y), with Δ = ζ − φ and :math:`\delta_i = v_i g'(x_i)Δ`.

    Attributes
    ----------
    error : float
        The generalization error ⟨Δ²⟩/2, without the labels' noise.
    pull : ndarray of shape (K, K + M)
        :math:`p_{ia} = \langle\partial\delta_i/\partial h_a\rangle`. For any Gaussian field u, such
        as that of a vector which the model lacks,
        :math:`\langle\delta_i u\rangle = \sum_a p_{ia}\langle h_a u\rangle`.
    kicks : ndarray of shape (K, K)
        :math:`\langle\delta_i\delta_k\rangle`, with the labels' noise.
    output_pull : ndarray of shape (K,)
        :math:`\langle g(x_i)Δ\rangle`, which moves the output weights.
    """

    error: float
    pull: Array
    kicks: Array
    output_pull: Array


def averages(model: Model, Q: ArrayLike, R: ArrayLike, *, v: ArrayLike | None = None) -> Averages:
    r"""Return the averages that `velocity` is built from, with the accuracy stated there.

    With C = [[Q, R], [Rᵀ, T]] and white inputs, :math:`\langle\delta h^T\rangle` is ``pull @ C``.
    The trial points of a solver such as ``solve_ivp`` stray outside the overlaps that vectors can
    have. So this takes plain arrays, and for impossible ones it uses possible ones nearby.

    Parameters
    ----------
    model : Model
        Its weight decay and its bands do not enter the averages.
    Q, R : array_like of shapes (K, K) and (K, M)
    v : array_like of shape (K,), optional
        Output weights in place of the model's.

    Examples
    --------
    >>> from lib import committee
    >>> found = committee.averages(committee.Model(K=1, M=1), Q=[[0]], R=[[0]])
    >>> round(found.error, 4), found.pull.round(4)
    (0.1667, array([[-0.6366,  0.4502]]))
    """
    check_model(model)
    check_size(model)
    K, equations = model.K, Equations(model)
    v = model.student_weights if v is None else bounded("v", v, (K,))
    Q, R = overlaps("Q", Q, (K, K)), overlaps("R", R, (K, model.M))
    C = joint((Q + Q.T) / 2, R, equations.T)
    # Cholesky's method fails on what is not positive definite.
    if dpotrf(C)[1]:
        rows = mended(C[:K], equations.T)
        C = joint(rows[:, :K], rows[:, K:], equations.T)
    error = equations.error(C[None, :K, :K], C[None, :K, K:], v[None])
    pull, output_pull = equations.pulls(C, v)
    return Averages(float(error[0]), pull, equations.kicks(C, v), output_pull)
