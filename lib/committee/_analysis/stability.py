"""The linearised equations of motion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lib._core import checks
from lib._core.checks import Array
from lib._core.result import Result
from lib.committee._analysis.linearise import Terms
from lib.committee._model import Model
from lib.committee._pairing import unpack
from lib.committee._schedule import constant
from lib.committee._state import State
from lib.committee._step_size import check_steps


@dataclass(frozen=True, eq=False, repr=False)
class Jacobian(Result):
    """The equations of motion, linearised about a state.

    Attributes
    ----------
    matrix : ndarray
        Entry (a, b) is the derivative of variable a's rate of change by variable b.
    variables : tuple of str
        The upper triangle of Q and then R, row by row, as in "Q[0,1]", and then v if it is trained.
        With `input_variances` there is a Q and an R for each band, as in "R[1,0] of band 2".
    eigenvalues : ndarray
        In decreasing order of their real parts. The array is complex only if one of them is.
    """

    matrix: Array
    variables: tuple[str, ...]
    eigenvalues: NDArray[np.inexact]


def _names(model: Model, terms: Terms) -> tuple[str, ...]:
    K, of_band = model.K, "" if model.input_variances is None else " of band {}"
    names = [
        (f"Q[{i},{a}]" if a < K else f"R[{i},{a - K}]") + of_band.format(band)
        for band, i, a in terms.places
    ]
    return *names, *(f"v[{i}]" for i in range(K * terms.trained))


def jacobian(
    model: Model, state: State, *, eta: float, eta_v: float | None = None, first_order: bool = False
) -> Jacobian:
    r"""Linearise `velocity` about a state, which may lie on the edge of the possible ones.

    A small displacement u from a stationary state obeys :math:`du/d\alpha = \mathcal M u`, and
    grows if an eigenvalue of :math:`\mathcal M` has a positive real part.

    Parameters
    ----------
    model : Model
        With an invertible T, and up to 3000 variables.
    state : State
    eta : float
    eta_v : float, optional
        If it is given, the output weights are variables too.
    first_order : bool
        Drop the :math:`\eta^2` term.

    Raises
    ------
    ValueError
        If the equations have no derivative there, as for a ReLU student of no length.

    Notes
    -----
    Relative to the largest entry, the matrix is right to 10⁻⁷ for erf, linear and quadratic units,
    and to 10⁻³ for ReLU. With numerical averages the drift's part is right to 10⁻³, and the kicks'
    to 1%, or 10% if the student's slope jumps.

    Examples
    --------
    >>> from lib import committee
    >>> teacher = committee.State(Q=[[1]], R=[[1]])
    >>> linear = committee.jacobian(committee.Model(K=1, M=1), teacher, eta=1)
    >>> linear.variables, linear.eigenvalues.round(4)
    (('Q[0,0]', 'R[0,0]'), array([-0.1225, -0.5539]))
    """
    bands, v = unpack(model, state)
    eta, rate_v = constant("eta", eta), 0.0 if eta_v is None else constant("eta_v", eta_v)
    kicked = not checks.flag("first_order", first_order) and eta > 0
    if not first_order:
        check_steps(model, bands, v, eta, rate_v)
    terms = Terms(model, bands, v, trained=eta_v is not None, kicks=kicked)
    if (slopes := terms.slopes(terms.start)) is None:
        raise ValueError(
            "the equations are not differentiable at this state, as when a student whose slope "
            "jumps has no length or is parallel to another: move the state a little"
        )
    drift, kicks = slopes
    rates = terms.packing.pack(np.full(bands.shape, eta), np.full(len(v), rate_v * terms.unit))
    matrix = rates[:, None] * drift + eta**2 * kicks - np.diag(terms.decay)
    eigenvalues = np.sort(np.linalg.eigvals(matrix))[::-1]
    units = terms.packing.pack(np.full(bands.shape, terms.unit), np.ones(len(v)))
    return Jacobian(units[:, None] * matrix / units, _names(model, terms), eigenvalues)
