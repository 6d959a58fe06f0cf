"""How the final error depends on the rate at every time, from one solution run backwards.

Write the equations of motion as dy/dα = f(y, η). The adjoint λ(α) = ∂ε_g(end)/∂y(α) starts at the
end as the error's gradient, and obeys dλ/dα = −λ·∂f/∂y. A change δη(α) of the rate then changes
the final error by ∫ λ·∂f/∂η δη dα.
"""

import math

import numpy as np
from scipy.interpolate import make_interp_spline

from lib._core.checks import Array
from lib.committee._motion.flow import Flow
from lib.committee._motion.stages import STALLED, Stages

_STEP = 1e-8


def _slopes(flow: Flow, y: Array, eta: float, eta_v: float) -> Array:
    """Return a row of ∂f/∂y for each entry of y, and then ∂f/∂η, with y and f in their units."""
    f, steps = np.empty((len(y) + 3, len(y))), _STEP * (1 + np.abs(y) / flow.units)
    for point, out in zip([*(y + np.diag(steps * flow.units)), y], f, strict=False):
        flow.write(point, eta, eta_v, out)
    # f is quadratic in η, so a central difference of any width is exact.
    width = eta or 1.0
    flow.write(y, eta + width, eta_v, f[-2])
    flow.write(y, eta - width, eta_v, f[-1])
    f /= flow.units
    return np.vstack([(f[:-3] - f[-3]) / steps[:, None], (f[-2] - f[-1]) / (2 * width)])


def _backwards(stages: Stages, alpha: Array, path: Array, adjoint: Array) -> tuple[Array, Array]:
    """Cross one stage, in which η is linear. Return λ at its start, and ∂ε_g/∂η at its two ends."""
    from sksundae.cvode import CVODE

    # The slopes are smooth, so a spline through some of the solver's steps will do.
    kept = np.unique(np.linspace(0, len(alpha) - 1, 6 + len(alpha) // 8).round().astype(int))
    length, inside = alpha[-1] - alpha[0], alpha[kept].clip(math.nextafter(alpha[0], math.inf))
    rates = stages.eta(inside), stages.eta_v(inside)
    slopes = [_slopes(stages.flow, *at) for at in zip(path[kept], *rates, strict=True)]
    back = (alpha[-1] - alpha[kept]) / length
    spline = make_interp_spline(back[::-1], length * np.array(slopes[::-1]), min(5, len(kept) - 1))

    def motion(back: float, z: Array, out: Array) -> None:
        out[:-1] = spline(back) @ z[:-2]
        out[-2], out[-1] = back * out[-2], (1 - back) * out[-2]

    size = np.abs(adjoint).max() or 1.0
    solver = CVODE(motion, rtol=1e-7, atol=1e-8, max_num_steps=100_000)
    solution = solver.solve(np.array([0, 0.5, 1]), np.append(adjoint / size, [0, 0]))
    if not solution.success:
        raise RuntimeError(STALLED)
    return size * solution.y[-1, :-2], size * solution.y[-1, -2:]


def error_and_gradient(stages: Stages, knots: Array) -> tuple[float, Array]:
    """Return the final error, and its derivative by the rate at each knot of the schedule."""
    flow, steps = stages.flow, stages.steps()
    end = steps[-1][1][-1]
    nudges = _STEP * (1 + np.abs(end) / flow.units)
    errors = flow.errors(np.vstack([end, end + np.diag(nudges * flow.units)]))
    adjoint, gradient = (errors[1:] - errors[0]) / nudges, np.zeros(len(knots))
    for alpha, path in reversed(steps):
        adjoint, at_ends = _backwards(stages, alpha, path, adjoint)
        gradient += [np.interp(alpha[[0, -1]], knots, hat) @ at_ends for hat in np.eye(len(knots))]
    return float(errors[0]), gradient
