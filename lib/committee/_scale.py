"""The units of a problem. A solver measures its errors in them, so that its answers scale too."""

import numpy as np

from lib._core.checks import Array
from lib.committee._model import Model
from lib.committee._range import Range, smaller_units

# With overlaps this large from the start, a stable run may pass the limit.
_LARGE = 1e4


def _homogeneous(model: Model) -> bool:
    """Say whether scaling all the weights just scales the outputs."""
    return {model.activation, model.teacher_activation or "linear"} <= {"linear", "relu"}


def _taught_size(model: Model, v: Array) -> float:
    """Return about the squared length at which homogeneous students match their labels."""
    labels = model.teacher_weights**2 @ model.teacher_overlaps.diagonal() + model.noise**2
    return float(labels / (v @ v or 1))


def overlap_unit(model: Model, Q: Array | float = 0) -> float:
    """Return the size against which an overlap counts as small, for students of overlaps Q.

    Most activations bend at fields near 1, so for them it is never more than 1.
    """
    teachers = model.teacher_overlaps.diagonal()
    size = max(teachers.max(), model.noise**2, np.max(Q)) or 1
    longest = min(teachers.min(), _taught_size(model, model.student_weights))
    return float(min(size, max(1, longest) if _homogeneous(model) else 1))


def loudness(model: Model, v: Array, Q: Array | float = 0) -> float:
    """Return Σv² + Σw² in those units, which is the size against which an error counts as small."""
    weights = float(v @ v + model.teacher_weights @ model.teacher_weights) or 1.0
    return weights * overlap_unit(model, Q)


def range_of(model: Model, bands: Array, v: Array, remedy: str = Range().remedy) -> Range:
    """Return the range of the weights, for training that starts from this state."""
    size = max(bands.sum(axis=0).diagonal().max(), _taught_size(model, v))
    if _homogeneous(model) and size > _LARGE:
        remedy = f"{smaller_units(size)}, since they are large in any case. If it recurs, {remedy}"
    return Range(remedy=remedy)
