"""A state under a model: whether the two belong together, and the state's part in each band."""

from typing import Any

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._bands import Bands
from lib.committee._model import Model, check_model, input_bands
from lib.committee._scale import overlap_unit
from lib.committee._state import State, joint, same_overlaps, semidefinite


def origin(model: Model) -> dict[str, Any]:
    """Return what a state that was reached under this model remembers of it."""
    T, inputs = model.teacher_overlaps, input_bands(model)
    if model.input_variances is None:
        return {"T": T, "white": True}
    return {"T": T, "teacher_bands": inputs.T, "input_variances": inputs.variances}


def _check_origin(model: Model, inputs: Bands, state: State, name: str) -> None:
    """Refuse a state whose overlaps were taken with other teachers, or over other inputs."""
    bare = f"or State({name}.Q, {name}.R, {name}.v) to use these overlaps as they are"
    if state.white and (inputs.variances != 1).any():
        raise ValueError(
            f"{name} assumes white inputs, but the model has input_variances: use "
            f"committee.from_weights(J, B, covariance=S), {bare}"
        )
    if state.T is not None and not same_overlaps(state.T, model.teacher_overlaps):
        raise ValueError(
            f"{name} has teachers with other overlaps than the model's: pass T={name}.T to the "
            f"Model, {bare}"
        )
    if state.bands is not None and len(state.bands) != len(inputs.T):
        raise ValueError(
            f"{name} has {len(state.bands)} bands, but the model's inputs have {len(inputs.T)}: "
            f"pass the model that it came from, {bare}"
        )
    if state.teacher_bands is not None and not same_overlaps(state.teacher_bands, inputs.T):
        raise ValueError(
            f"{name} has teachers that are spread otherwise over the bands than the model's: pass "
            f"the model that it came from, {bare}"
        )
    if state.input_variances is not None and not np.allclose(
        state.input_variances, inputs.variances, rtol=1e-5, atol=0
    ):
        raise ValueError(
            f"{name} is from inputs of other variances than the model's: pass the model that it "
            f"came from, {bare}"
        )


def _spread(model: Model, inputs: Bands, state: State) -> Array:
    """Return each band's [Q, R], for students whose part outside the teachers' span is even."""
    rows, shares = np.concatenate([state.Q, state.R], axis=1), inputs.shares[:, None, None]
    if model.teacher_bands is None:
        return shares * rows
    # The part inside the span is a mixture of the teachers, and is spread as they are.
    T = model.teacher_overlaps
    mixture = state.R @ np.linalg.pinv(T, hermitian=True)
    uneven = mixture @ (inputs.T - shares * T)
    return shares * rows + np.concatenate([uneven @ mixture.T, uneven], axis=2)


def unpack(model: Model, state: State, name: str = "state") -> tuple[Array, Array]:
    """Return each band's [Q, R], and v, once the state is known to be possible for the model."""
    check_model(model)
    checks.instance(name, state, State)
    if state.R.shape != (model.K, model.M):
        raise ValueError(f"{name}.R must have shape {(model.K, model.M)}, not {state.R.shape}")
    inputs = input_bands(model)
    _check_origin(model, inputs, state, name)
    bands = _spread(model, inputs, state) if state.bands is None else state.bands
    if not possible(model, bands):
        raise ValueError(
            f"no vectors have the overlaps in {name}: Q − R T⁻¹ Rᵀ must be positive "
            "semidefinite, so raise Q or lower R"
        )
    return bands, model.student_weights if state.v is None else state.v


def possible(model: Model, bands: Array) -> bool:
    """Say whether some vectors have these overlaps, in every band, with its teachers."""
    K, unit = model.K, overlap_unit(model)
    C = joint(bands[..., :K], bands[..., K:], input_bands(model).T)
    return all(semidefinite(part, unit) for part in C)


def split(model: Model, bands: Array) -> tuple[Array, Array, Array | None]:
    """Return Q, R and the bands as a result holds them: None if the inputs are all alike."""
    rows = bands.sum(axis=-3)
    Q, R = rows[..., : model.K], rows[..., model.K :]
    return Q, R, None if model.input_variances is None else bands
