"""The generalization error and the equations of motion, at one state."""

from __future__ import annotations

from dataclasses import dataclass

from lib._core.checks import Array
from lib._core.result import Result
from lib.committee._model import Model
from lib.committee._motion.equations import Equations
from lib.committee._motion.flow import fused_arguments
from lib.committee._motion.packing import entries, unflatten
from lib.committee._pairing import split, unpack
from lib.committee._schedule import constant
from lib.committee._state import State
from lib.committee._step_size import check_steps

MAX_SIZE = 1e5


@dataclass(frozen=True, eq=False, repr=False)
class Velocity(Result):
    """The rates of change dQ/dα, dR/dα and dv/dα, as ``.Q``, ``.R`` and ``.v``.

    `bands` is None unless the model has `input_variances`: see `State`.
    """

    Q: Array
    R: Array
    v: Array
    bands: Array | None = None


def check_size(model: Model) -> None:
    """Refuse a model whose equations, which cost K²(K + M)², would take days to integrate."""
    if (size := model.K * (model.K + model.M)) > MAX_SIZE:
        raise ValueError(
            f"the full equations take K(K + M) up to {MAX_SIZE:.0f}, not {size}: "
            "use simulate, or the functions that rest on the ansatz"
        )


def generalization_error(model: Model, state: State) -> float:
    r"""Return :math:`\varepsilon_g = \langle(\zeta - \phi)^2\rangle/2`, for the clean teacher.

    For erf units, with :math:`C = [[Q, R], [R^T, T]]` and :math:`s = (-v, w)`,

    .. math:: \varepsilon_g = \frac1\pi \sum_{ab} s_a s_b
              \arcsin\frac{C_{ab}}{\sqrt{(1 + C_{aa})(1 + C_{bb})}}.

    Equations B1 and B2 are special cases.

    Notes
    -----
    For overlaps of order 1 the absolute error is below :math:`10^{-15} (\sum_a |s_a|)^2`. For other
    activations, see `velocity`.

    Examples
    --------
    A silent student misses 1/6 for each teacher unit.

    >>> from lib import committee
    >>> silent = committee.State(Q=[[0]], R=[[0, 0, 0]])
    >>> round(committee.generalization_error(committee.Model(K=1, M=3), silent), 12)
    0.5
    """
    v = unpack(model, state)[1]
    return float(Equations(model).error(state.Q[None], state.R[None], v[None])[0])


def velocity(
    model: Model, state: State, *, eta: float, eta_v: float = 0, first_order: bool = False
) -> Velocity:
    r"""Return the right-hand side of the equations of motion (equation 2).

    With :math:`\delta_i = v_i\, g'(x_i)(\zeta - \phi)` and weight decay :math:`\gamma`,

    .. math::
        \begin{aligned}
        dR_{in}/d\alpha &= \eta\langle\delta_i y_n\rangle - \gamma R_{in}, \\
        dQ_{ik}/d\alpha &= \eta\langle\delta_i x_k + \delta_k x_i\rangle \\
        &\quad + \eta^2\langle\delta_i\delta_k\rangle - 2\gamma Q_{ik}, \\
        dv_i/d\alpha &= \eta_v\langle g(x_i)(\zeta - \phi)\rangle.
        \end{aligned}

    With `input_variances`, a band of variance λ that holds a fraction f of the inputs takes its
    own part of the drift times λ, and the kicks times fλ².

    Parameters
    ----------
    model : Model
        With K(K + M) up to 10⁵.
    state : State
    eta, eta_v : float
        The learning rates of the first layer and of the output weights.
    first_order : bool
        Drop the :math:`\eta^2` term, which leaves gradient flow on :math:`\varepsilon_g`.

    Notes
    -----
    Student and teacher that are both erf, linear or quadratic have closed forms, exact up to
    rounding, and two ReLUs are right to 10⁻⁷. So are erf and ReLU students of a linear teacher.
    tanh is a sum of a few erfs, so up to K + M = 64 it has closed forms too, beside tanh, erf or a
    linear teacher. Any other pair is averaged numerically, which is far slower.

    For tanh and for numerical averages, the error and the drift are right to 10⁻⁶ of the outputs'
    mean square. The kicks are right to 3·10⁻⁴ of the largest for tanh, and otherwise to 3·10⁻³ for
    K + M up to 10, and to 10⁻² beyond. Wide fields and steep activations get finer rules, and are
    refused if those are not enough.

    Examples
    --------
    >>> from lib import committee
    >>> silent = committee.State(Q=[[0]], R=[[0]])
    >>> committee.velocity(committee.Model(K=1, M=1), silent, eta=1).R.round(4)
    array([[0.4502]])
    """
    bands, v = unpack(model, state)
    check_size(model)
    equations = Equations(model, first_order)
    rates = constant("eta", eta), constant("eta_v", eta_v)
    if not equations.first_order:
        check_steps(model, bands, v, *rates)
    if fused := fused_arguments(equations):
        from lib.committee._motion.fused import motion

        change, v_change = unflatten(motion(entries(bands, v), *fused, *rates), bands.shape)
    else:
        change, v_change = equations.motion(bands, v, *rates)
    Q_change, R_change, kept = split(model, change)
    return Velocity(Q_change, R_change, v_change, kept)
