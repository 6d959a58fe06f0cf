"""The derivatives that an implicit solver needs for Newton's method.

They may be rough: a poor one slows the solver, but does not change what it converges to.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from lib._core.checks import Array
from lib.committee._motion.flow import Flow
from lib.committee._step_size import loudest_gain

# Takes the time and y, and writes dy/dα into its third argument. The last says: with the kicks.
Motion = Callable[[float, Array, Array, bool], None]

# Up to this many variables a dense Jacobian is quicker than Krylov iterations.
_DENSE = 100


def _dense(motion: Motion, step: float, scales: Array) -> dict[str, Any]:
    def jacobian(time: float, y: Array, change: Array, out: Array, _: Any) -> None:
        # The solver's own differences scale with each entry, and are noise where one is near 0.
        steps, moved = step * (scales + np.abs(y)), np.empty(out.shape)
        for point, row in zip(y + np.diag(steps), moved, strict=True):
            motion(time, point, row, True)
        out[:] = (moved - change).T / steps

    return {"jacfn": jacobian}


def _drift_products(motion: Motion, units: Array) -> dict[str, Any]:
    from sksundae.cvode import CVODEJacTimes

    here = np.empty(len(units))

    def prepare(time: float, y: Array, change: Array, _: Any) -> None:
        motion(time, y, here, False)

    def multiply(time: float, y: Array, change: Array, along: Array, out: Array, _: Any) -> None:
        step = 1e-8 * (1 + np.abs(y / units).max()) / (np.abs(along / units).max() or 1)
        motion(time, y + step * along, out, False)
        out[:] = (out - here) / step

    return {"jactimes": CVODEJacTimes(prepare, multiply)}


def _heat(flow: Flow, y: Array, eta: float) -> float:
    """Return η Σ v²⟨g′²⟩/2: roughly, the part of the drift's gain that the kicks undo."""
    return eta * loudest_gain(flow.equations.model, *flow.unpack(y)) / 2


def newton_options(
    flow: Flow, motion: Motion, y: Array, eta: float, tolerance: float
) -> dict[str, Any]:
    """Return the solver's options for a stage that sets out from y, at rates up to `eta`."""
    if len(y) <= _DENSE:
        return _dense(motion, max(1e-8, 1e2 * tolerance), flow.scales(y))
    krylov = {"linsolver": "gmres", "krylov_dim": 40}
    # In a wide network the kicks take nearly all the time. While they are weak, leave them out.
    if flow.fused or flow.equations.first_order or _heat(flow, y, eta) > 0.3:
        return krylov
    return krylov | _drift_products(motion, flow.units)
