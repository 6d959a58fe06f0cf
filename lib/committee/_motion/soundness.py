"""Hold a solver's path to what real vectors could do, and to what rounding has not decided."""

import numpy as np

from lib._core.checks import Array
from lib.committee._model import shapes
from lib.committee._motion.equations import Equations
from lib.committee._motion.packing import unflatten
from lib.committee._motion.stages import Stages
from lib.committee._pairing import possible, split
from lib.committee._scale import overlap_unit

_APART = "start the students exactly identical or at least 1e-5 apart, in float64"


def check_path(equations: Equations, bands: Array) -> None:
    """Refuse a path that no vectors could follow: exactly at its end, and cheaply all along."""
    (Q, R, _), unit = split(equations.model, bands), overlap_unit(equations.model)
    # No eigenvalue of T exceeds a row's absolute sum, so this is at least Q − R T⁻¹ Rᵀ.
    outside = Q - R @ R.mT / max(unit, np.abs(equations.T).sum(axis=1).max())
    slack = 1e-5 * (unit + Q.max(axis=(1, 2)))
    all_along = np.isfinite(bands).all() and (np.linalg.eigvalsh(outside)[:, 0] > -slack).all()
    if not (all_along and possible(equations.model, bands[-1])):
        raise RuntimeError(
            "the solver's errors grew into overlaps that no vectors have: lower eta or tolerance, "
            f"or {_APART}"
        )


def _errors(stages: Stages, alpha: Array, start: Array) -> Array:
    bands, v = stages.flow.unpack(stages.solve(alpha, start))
    equations = stages.flow.equations
    return equations.errors(*split(equations.model, bands)[:2], v)


def nudge_matters(stages: Stages, nudge: Array | float) -> bool:
    """Say whether adding up to `nudge` to each variable moves the error by 1% at any time."""
    start, first, last = stages.flow.start, stages.eta.first, stages.eta.last
    # Both runs may end alike, and differ only in when they leave a plateau.
    alpha = (first + (last - first) * np.geomspace(1e-15, 1, 1000)).clip(first, last)
    nudged = start + nudge * np.random.default_rng(0).random(len(start))
    error, again = _errors(stages, alpha, start), _errors(stages, alpha, nudged)
    return bool((abs(again - error) > 0.01 * error + 1e-4 * error.max()).any())


def check_rotations(stages: Stages) -> None:
    """Refuse an escape from a symmetry under rotations, which only rounding can have caused.

    Even units, such as quadratic ones, may never learn a direction that no student leans towards.
    Unlike a symmetry that permutes units, that one is not kept exactly.
    """
    flow, model = stages.flow, stages.flow.equations.model
    if all(shape.parity != 1 for shape in shapes(model)):
        return
    R = split(model, flow.unpack(flow.start)[0])[1]
    if np.linalg.matrix_rank(R, rtol=1e-11) < min(R.shape) and nudge_matters(
        stages, 1e-12 * flow.start
    ):
        raise RuntimeError(
            "rounding decides whether these students learn a direction of the teachers that none "
            "of them leans towards: start from an R of full rank, as random_state gives"
        )


def check_close_students(stages: Stages, alpha: Array, error: Array) -> None:
    """If two students start very close, solve again with a nudge above rounding, and compare."""
    flow, model = stages.flow, stages.flow.equations.model
    Q = split(model, flow.unpack(flow.start)[0])[0]
    group = unflatten(flow.packing.group, flow.packing.shape)[0][..., : model.K]
    lengths, sizes = Q.diagonal(), max(1, Q.max() / flow.unit) * flow.scales(flow.start)
    # Students that are one and the same vector share a variable, and cannot part.
    distinct = group[0] != group[0].diagonal()
    if not (distinct & (lengths + lengths[:, None] - 2 * abs(Q) < 1e-10 * sizes[group[0]])).any():
        return
    nudged, own = flow.start.copy(), group.diagonal(axis1=1, axis2=2)
    nudged[own] += 1e-13 * sizes[own]
    allowed = max(1e-6, 10 * (stages.tolerance or 0), 100 * flow.equations.averages.tolerance)
    apart = abs(_errors(stages, alpha, nudged) - error)
    if not (apart <= allowed * max(flow.unit, error.max())).all():
        raise RuntimeError(f"rounding decides how these students part: {_APART}")
