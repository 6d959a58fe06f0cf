"""The minimum of the generalization error that lies downhill from a state."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg, optimize

from lib._core import checks
from lib._core.checks import Array
from lib.committee._averages.choice import averages_for
from lib.committee._model import Model
from lib.committee._motion.equations import Equations
from lib.committee._motion.velocity import check_size
from lib.committee._pairing import unpack
from lib.committee._scale import loudness, overlap_unit
from lib.committee._state import State

_MAX_STEPS = 10_000
_ROUNDING = 1e-13
# The steepest slope to accept at the end, where the outputs' mean square is 1.
_FLAT = 1e-4
# The size of a shake, in units of a weight.
_SHAKE = 1e-2
# So many steps that gain nothing shrink a trust region ten thousandfold.
_PATIENCE = 8


def _coordinates(overlaps: Array, scale: float) -> Array:
    """Return vectors, one to a row, that have these overlaps in as few dimensions as possible."""
    values, vectors = np.linalg.eigh(overlaps)
    kept = values > _ROUNDING * scale
    return vectors[:, kept] * np.sqrt(values[kept])


def _resolution(model: Model) -> float:
    """Return the least fall of the error, in its units, that is more than the averages' own."""
    averages = averages_for(model)
    return averages.tolerance if averages.sampled else _ROUNDING


def _along_valleys(cost: Callable[[Array], tuple[float, Array]], x: Array, flat: float) -> Array:
    """Go on by Newton's method in a trust region, until the slope is below `flat`.

    A line search stops in a valley that is curved and nearly level. This method does not, and it
    follows a direction of negative curvature however slight the slope along it.
    """
    calls, recent = 0, deque[float](maxlen=_PATIENCE)

    def curvature(x: Array, along: Array) -> Array:
        nonlocal calls
        calls, step = calls + 2, 1e-5 / np.linalg.norm(along)
        return (cost(x + step * along)[1] - cost(x - step * along)[1]) / (2 * step)

    def stop_if_stalled(intermediate_result: optimize.OptimizeResult) -> None:
        recent.append(intermediate_result.fun)
        if calls > _MAX_STEPS or (len(recent) == _PATIENCE and recent[0] - recent[-1] < flat / 100):
            raise StopIteration

    return optimize.minimize(
        cost,
        x,
        jac=True,
        hessp=curvature,
        method="trust-ncg",
        callback=stop_if_stalled,
        options={"gtol": flat, "initial_trust_radius": _SHAKE},
    ).x


def minimize_error(model: Model, start: State, *, train_v: bool = False) -> State:
    r"""Return the local minimum of the generalization error that lies downhill from `start`.

    It solves :math:`\partial\varepsilon_g/\partial J_i = 0` by a truncated Newton method, with no
    ansatz. Learning comes to rest at such a state as its rate goes to zero. But the steps are not
    those of learning, so where there are several minima, `integrate` may reach another. A descent
    may stop on a saddle, so it is shaken, and goes on along any direction that curves downwards,
    until it finds nothing lower.

    Parameters
    ----------
    model : Model
        With no weight decay, and K(2K + M) up to 10⁵. Label noise and the variances of the inputs
        change how a student learns, but not the error at given overlaps, and so not its minima.
    start : State
    train_v : bool
        Minimise over the output weights too.

    Raises
    ------
    RuntimeError
        If the descent has not come to rest after 10⁴ evaluations. With `train_v` there may be no
        minimum to find, if the error keeps falling as output weights grow.

    Notes
    -----
    With closed-form averages the error is right to about 10⁻¹² of the outputs' mean square, and the
    overlaps only to about 10⁻⁴, since a minimum is flat. Numerical averages, which `velocity`
    describes, are less accurate and take a hundred times as long.

    Examples
    --------
    One student with a free output weight speaks for two teachers.

    >>> from lib import committee
    >>> model, start = committee.Model(K=1, M=2), committee.State.in_span([[0.5, 0.1]])
    >>> best = committee.minimize_error(model, start, train_v=True)
    >>> best.R.round(3), best.v.round(3)
    (array([[0.408, 0.408]]), array([2.]))
    """
    v = unpack(model, start, "start")[1]
    if model.weight_decay:
        raise ValueError(
            "minimize_error needs weight_decay=0.0: use integrate with first_order=True"
        )
    train_v = checks.flag("train_v", train_v)
    error, Q, R, v = _descend(model, start.Q, start.R, v, train_v, shake=0)
    while True:
        lower, *shaken = _descend(model, Q, R, v, train_v, shake=_SHAKE)
        if lower > error - _resolution(model) * loudness(model, v, Q):
            break
        error, (Q, R, v) = lower, shaken
    return State(Q, R, v if train_v else start.v, T=model.teacher_overlaps)


def _descend(
    model: Model, Q: Array, R: Array, v: Array, train_v: bool, shake: float
) -> tuple[float, Array, Array, Array]:
    """Return the error, and Q, R and v where it rests."""
    # Write all the vectors in one orthonormal basis, in which the teachers' span comes first.
    T = model.teacher_overlaps
    B = _coordinates(T, T.max())
    inverse = np.linalg.pinv(B)
    inside = R @ inverse.T
    outside = _coordinates(Q - inside @ inside.T, Q.max())
    if shake and outside.shape[1] < model.K:
        # The way down may lead out of all the directions in use.
        outside = np.column_stack([outside, np.zeros(model.K)])
    J, extra = np.hstack([inside, outside]), outside.shape[1]

    # Silent teachers along the other axes make dR/dα report the whole gradient.
    B, inverse = (linalg.block_diag(part, np.eye(extra)) for part in (B, inverse))
    padded = replace(
        model,
        M=model.M + extra,
        T=B @ B.T,
        v=v,
        w=np.append(model.teacher_weights, np.zeros(extra)),
        normalized=False,
        input_variances=None,
        input_fractions=None,
        teacher_bands=None,
    )
    check_size(padded)
    # In these units the tolerances do not depend on how loud the two networks are.
    unit, J_unit = loudness(model, v, Q), np.sqrt(overlap_unit(model, Q))
    v_unit = np.sqrt(unit / (model.K + model.M)) / J_unit
    equations = Equations(padded, first_order=True)

    def overlaps(x: Array) -> tuple[Array, Array, Array]:
        students = J_unit * x[: J.size].reshape(J.shape)
        return students @ students.T, students @ B.T, v_unit * x[J.size :] if train_v else v

    def error_and_gradient(x: Array) -> tuple[float, Array]:
        Q, R, v = overlaps(x)
        error = float(equations.error(Q[None], R[None], v[None])[0])
        change, v_change = equations.motion(np.hstack([Q, R])[None], v, eta=1, eta_v=1)
        J_change = change[0, :, model.K :] @ inverse.T
        gradient = -np.append(J_unit * J_change, v_unit * v_change if train_v else [])
        return error / unit, gradient / unit

    x = np.append(J / J_unit, v / v_unit if train_v else [])
    # Not L-BFGS-B, whose tiny threaded solves make it ten times slower on a busy machine.
    end = optimize.minimize(
        error_and_gradient,
        x + shake * np.random.default_rng(0).standard_normal(len(x)),
        jac=True,
        method="TNC",
        options={"ftol": 0, "xtol": 0, "gtol": 1e-9, "maxCGit": 50, "maxfun": _MAX_STEPS},
    )
    if end.nfev >= _MAX_STEPS or not (np.abs(end.jac) < _FLAT).all():
        raise RuntimeError("the descent did not come to rest: try another start")
    x = _along_valleys(error_and_gradient, end.x, _resolution(model)) if shake else end.x
    Q, R, v = overlaps(x)
    return error_and_gradient(x)[0] * unit, Q, R[:, : model.M], v
