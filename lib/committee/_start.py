"""Where and when learning starts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._model import Model, band_sizes, check_model, input_bands
from lib.committee._pairing import split
from lib.committee._schedule import Rate
from lib.committee._schedule.reader import RateReader, unbounded
from lib.committee._state import State, triangular_factor


def start_time(starts: Sequence[State], alpha: Array, start_alpha: Any, **rates: Rate) -> float:
    """Return the time at which training begins, by the rule that `integrate` states."""
    first = float(alpha[0])
    if start_alpha is not None:
        if (given := checks.number("start_alpha", start_alpha, low=0)) > first:
            raise ValueError(
                f"start_alpha must be at most the first alpha, {first:g}, not {given:g}"
            )
        return given
    if first == 0:
        return 0.0
    untimed = first if any(unbounded(name, rate) for name, rate in rates.items()) else 0.0
    times = {untimed if start.alpha is None else start.alpha for start in starts}
    if len(times) > 1:
        raise ValueError(
            f"the starts belong to different times, from {min(times):g} to {max(times):g}: "
            "pass start_alpha to say when all of them begin"
        )
    # A state's time may miss the first alpha by a rounding error.
    begin = first if math.isclose(own := times.pop(), first) else own
    if begin == alpha[-1] and starts[0].alpha is None:
        raise ValueError(
            f"a rate with no bound at 0 starts at the first alpha, so alpha={first:g} would train "
            f"for no time: give the start too, as in alpha=[{first / 10:g}, {first:g}]"
        )
    if begin > first or begin == alpha[-1]:
        raise ValueError(
            f"the start is already at α = {own:g}, so alpha={first:g} would train for no time: to "
            f"go on for {first:g} more, pass alpha={own + first:g}, or pass start_alpha=0 to "
            "restart the clock"
        )
    return begin


def read_rates(first: float, alpha: Array, eta: Rate, eta_v: Rate) -> tuple[RateReader, RateReader]:
    """Return readers of both rates, for training that begins at `first`."""
    try:
        return RateReader("eta", eta, first, alpha), RateReader("eta_v", eta_v, first, alpha)
    except ValueError as error:
        if first == alpha[0] or not (callable(eta) or callable(eta_v)):
            raise
        raise ValueError(
            f"{error}. This training starts at α = {first:g}: to start it at the first alpha, pass "
            f"start_alpha={alpha[0]:g}"
        ) from error


def input_size(model: Model, N: int) -> int:
    """Return N, if it has room for every student and teacher to point its own way."""
    N = checks.integer("N", N, low=1, high=1e15)
    if model.K + model.M > N:
        raise ValueError(f"N must be at least K + M = {model.K + model.M}, not {N}")
    return N


def _random_rows(K: int, T: Array, size: int, rng: np.random.Generator) -> Array:
    """Return [Q, R] of K standard Gaussian vectors with `size` components."""
    # Bartlett's decomposition: their coordinates in a basis built from the teachers and them.
    M, outside = len(T), min(K, size - len(T))
    J = np.tril(rng.standard_normal((K, M + outside)), M - 1)
    J[:outside, M:] += np.diag(np.sqrt(rng.chisquare(size - M - np.arange(outside))))
    return np.hstack([J @ J.T, J[:, :M] @ triangular_factor(T).T])


def random_state(model: Model, *, N: int | None = None, rng: Any = None) -> State:
    r"""Draw a state to start from, with each :math:`Q_{ii}` uniform in [0, 0.5].

    Parameters
    ----------
    model : Model
    N : int, optional
        Without it this is the paper's start: :math:`Q_{ik} = 0` for i ≠ k, and each
        :math:`R_{in}` uniform in [0, 10⁻¹²]. With it the students point in random directions
        in N dimensions, as in a real network, so those overlaps are of order :math:`N^{-1/2}`, or
        larger if a few inputs hold most of the variance. Each band needs M inputs.
    rng : int or numpy.random.Generator, optional

    Examples
    --------
    >>> from lib import committee
    >>> committee.random_state(committee.Model(K=3, M=4), N=1000, rng=0).R.shape
    (3, 4)
    """
    check_model(model)
    K, M, rng = model.K, model.M, checks.generator(rng)
    norms = rng.uniform(0, 0.5, K)
    if N is None:
        return State(np.diag(norms), rng.uniform(0, 1e-12, (K, M)))
    inputs = input_bands(model)
    sizes = band_sizes(model, input_size(model, N), M).astype(int)
    bands = np.array([_random_rows(K, *band, rng) for band in zip(inputs.T, sizes, strict=True)])

    def stretch(scales: Array) -> None:
        bands[:] *= scales[..., None]
        bands[..., :K] *= scales[..., None, :]

    stretch(np.sqrt(inputs.variances)[:, None])
    stretch(np.sqrt(norms / bands.sum(axis=0).diagonal()))
    Q, R, kept = split(model, bands)
    return State(Q, R, bands=kept)
