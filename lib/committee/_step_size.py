"""The theory needs many small steps. For a model that knows its N, hold the rates to that.

One example moves the weights along the loudest input, of variance λ, far enough to undo a part
(ηλ/N) Σ v²g′² of the miss there. The theory drops terms of that relative size.
"""

import math

import numpy as np

from lib._core.checks import Array
from lib.committee._activation.quadrature import BENDS, gaussian_rule
from lib.committee._model import Model, input_bands, shapes

# The limits page has the measurements behind this.
LARGEST_STEP = 0.2
# The steepest slope is sought within this many deviations, which hold 99% of the fields.
_REACH = 2.5
# Near instability the limit falls, but by no more than this factor. Those measurements set it too.
_MOST_CAUTION = 4
# Stands in for a gain of zero, at which any rate makes a small step.
_NO_GAIN = 1e-100
BY_NAME = "For the limit of many inputs, pass N=np.inf to from_weights or dataclasses.replace"


def _longest(model: Model, bands: Array) -> float:
    """Return the largest variance of a student's or a teacher's field."""
    return float(max(bands.sum(axis=0).diagonal().max(), model.teacher_overlaps.max()))


def gain(model: Model, bands: Array, v: Array, *, steepest: bool = False) -> float:
    """Return Σ v²g′². Times the rate and an input's variance, it is how fast a miss is corrected.

    g′² is a mean over a student's fields, or the `steepest` that a student is likely to meet.
    """
    slope, longest = shapes(model)[0].slope, _longest(model, bands)
    if steepest:
        # A few students may have to grow to speak for many teachers.
        share = abs(model.teacher_weights).sum() / (abs(v).sum() or math.inf)
        grown = max(longest, share * model.teacher_overlaps.max())
        squares = slope(np.linspace(-_REACH, _REACH, 101) * math.sqrt(grown)) ** 2
    else:
        # Either a short student or a long one may be the steeper.
        z, mass = gaussian_rule(BENDS)
        squares = slope(np.sqrt([[longest / 2], [longest]]) * z) ** 2 @ mass
    return float(squares.max() * (v @ v))


def loudest_gain(model: Model, bands: Array, v: Array) -> float:
    """Return how fast a miss is corrected in the band of the largest variance, at a rate of 1."""
    return gain(model, bands, v) * float(input_bands(model).variances.max())


def _variances(model: Model) -> tuple[float, float, float]:
    """Return the inputs' largest variance, their mean variance and its mean square."""
    if model.input_eigenvalues is None:
        variances, fractions, _ = input_bands(model)
    else:
        variances = np.asarray(model.input_eigenvalues)
        fractions = np.full(len(variances), 1 / model.N)
    return float(variances.max()), float(fractions @ variances), float(fractions @ variances**2)


def small_step_limits(model: Model, bands: Array, v: Array) -> tuple[float, float]:
    """Return the η and the η_v up to which one step from about this state is small."""
    if math.isinf(model.N):
        return math.inf, math.inf
    largest, mean, mean_square = _variances(model)
    loudest, typical = largest / model.N, mean_square / mean / model.N
    # The kicks undo a part η·gain·mean/2 of the drift. So the step along a typical input also has
    # to be small beside what is left of that.
    beside_kicks = min(typical + LARGEST_STEP * mean / 2, _MOST_CAUTION * typical)
    first_gain = gain(model, bands, v, steepest=True) or _NO_GAIN
    # An output weight's input is g, at a field of about one deviation.
    outputs = shapes(model)[0].g(np.array([-1, 1]) * math.sqrt(_longest(model, bands)))
    second_gain = len(v) * float(np.max(outputs**2)) or _NO_GAIN
    eta = LARGEST_STEP / first_gain / max(loudest, beside_kicks)
    return float(eta), LARGEST_STEP * model.N / second_gain


def _rounded_down(value: float) -> str:
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return f"{unit * math.floor(value / unit):.2g}"


def _too_large(model: Model, name: str, rate: float, remedy: str) -> ValueError:
    return ValueError(
        f"with N={model.N} inputs one step at {name}={rate:.3g} is not small, so the theory does "
        f"not hold: {remedy}. recycled.train takes any rate. {BY_NAME}"
    )


def check_steps(model: Model, bands: Array, v: Array, eta: float, eta_v: float = 0) -> None:
    """Refuse rates at which the theory does not describe a network of the model's N inputs."""
    most, most_v = small_step_limits(model, bands, v)
    if eta > most:
        remedy = (
            f"keep eta at or below {_rounded_down(most)}, or multiply the inputs by "
            f"{_rounded_down(math.sqrt(most / eta))} and divide the weights by that. If the "
            "columns have different units, standardise each first"
        )
        raise _too_large(model, "eta", eta, remedy)
    if eta_v > most_v:
        raise _too_large(model, "eta_v", eta_v, f"keep eta_v at or below {_rounded_down(most_v)}")


def check_later_steps(model: Model, alpha: Array, bands: Array, v: Array, rates: Array) -> None:
    """Do the same along a path, on which each layer's growth makes the other's steps larger."""
    for time, *state, both in zip(alpha, bands, v, rates, strict=True):
        limits = small_step_limits(model, *state)
        for name, rate, most in zip(["eta", "eta_v"], both, limits, strict=True):
            if rate > most:
                # At another rate the weights grow otherwise, so no number can be promised.
                remedy = f"by α = {time:.3g} the weights have grown too large for it, so lower it"
                raise _too_large(model, name, rate, remedy)
