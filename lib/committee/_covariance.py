"""Turn the second moments of a user's inputs into a few bands."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lib._core import checks, tables
from lib._core.checks import Array
from lib.committee._model import Model
from lib.committee._pairing import origin
from lib.committee._range import overlaps
from lib.committee._state import State


def second_moments(rows: NDArray) -> Array:
    """Return XᵀX/p, unless the mean is far beyond what sampling would leave of a mean of zero."""
    p, N = rows.shape
    checks.within_memory("the covariance", 48 * N**2, "use fewer inputs")
    total, S = 0.0, np.zeros((N, N))
    for _, block in tables.blocks(rows):
        total, S = total + block.sum(axis=0), S + block.T @ block
    mean, S = np.divide(total, p), S / p
    spread = S - np.outer(mean, mean)
    # For a true mean of zero, p|mean|² is about the trace, give or take the norm.
    together = p * mean @ mean > 2.5 * spread.trace() + 20 * np.linalg.norm(spread)
    # One input, such as a column of ones, can hide among many. One that is rarely on may seem
    # constant in a small sample, so each is granted at least a typical variance.
    alone = p * mean**2 > 50 * np.maximum(spread.diagonal(), spread.trace() / N)
    if together or alone.any():
        column = int(np.argmax(abs(mean) * (alone if alone.any() else 1)))
        raise ValueError(
            f"inputs must have a mean of zero, but that of column {column} is {mean[column]:.3g}: "
            "centre them with inputs = inputs - inputs.mean(axis=0), and if the columns have "
            "different units, divide each by its deviation too"
        )
    return S


def spectrum(name: str, S: Array) -> tuple[Array, Array]:
    """Return the variances that are not zero, in increasing order, and their directions."""
    checks.within_memory("the covariance", 48 * len(S) ** 2, "use fewer inputs")
    variances, directions = np.linalg.eigh((S + S.T) / 2)
    if abs(S - S.T).max() > 1e-5 * abs(S).max() or variances[0] < -1e-5 * abs(variances[-1]):
        raise ValueError(f"{name} must be symmetric and positive semidefinite")
    if not 1e-4 <= variances[-1] <= 1e8:
        raise ValueError(
            f"the largest variance of {name} must be from 1e-4 to 1e8, not {variances[-1]:.3g}: "
            "scale the inputs to a variance near 1"
        )
    kept = variances > 1e-13 * variances[-1]
    return variances[kept], directions[:, kept]


def _band_starts(variances: Array, shares: Array, count: int) -> NDArray[np.intp]:
    """Divide increasing variances into at most `count` bands, and return where each begins."""
    # The kicks add to each direction's share, in proportion to its variance.
    shares = shares / shares.sum() + variances / variances.sum()
    # A direction matters as far as it shows above the slower ones, which are still to be learned.
    weights = (shares / (shares.cumsum() + 0.002 * shares.sum())) ** 2
    starts, logs = np.arange(len(variances)), np.log(variances)
    # Merge the two neighbours that spread the least together (Ward's method).
    while len(starts) > 1:
        masses = np.add.reduceat(weights, starts)
        gaps = np.diff(np.add.reduceat(weights * logs, starts) / masses)
        if len(starts) <= count and gaps.min() > 1e-9:
            break
        cost = np.where(gaps > 1e-9, gaps**2 / (1 / masses[1:] + 1 / masses[:-1]), 0)
        starts = np.delete(starts, cost.argmin() + 1)
    return starts


def in_bands(
    model: Model, weights: Array, variances: Array, directions: Array, count: int
) -> tuple[Model, State]:
    """Return the model with bands, and the start, for students stacked on teachers."""
    K, N = model.K, weights.shape[1]
    W = weights @ directions * np.sqrt(variances)
    # Each direction's part of the overlaps. None is taken for zero, so that each can be a weight.
    shares = np.sum(W**2, axis=0)
    shares += 1e-12 * (shares.sum() or 1) * variances / variances.sum()
    starts = _band_starts(variances, shares, count)
    overlaps("the fields' variances", np.vecdot(W, W))
    C = np.array([part @ part.T for part in np.split(W, starts[1:], axis=1)])
    # A band learns at the mean variance of what there is to learn in it, above all the miss Σ s h.
    s = np.append(-model.student_weights, model.teacher_weights)
    learned = (s @ W) ** 2 / (np.mean(s**2) or 1) + 0.3 * shares
    rates = np.add.reduceat(learned * variances, starts) / np.add.reduceat(learned, starts)
    # Its fraction keeps Σλ²/N, which sets its kicks. If the fractions would then add up to more
    # than 1, the quiet bands, whose kicks count the least, give up what they have too much.
    fractions = np.add.reduceat(variances**2, starts) / N / rates**2
    spare = np.maximum(fractions - np.diff(starts, append=len(variances)) / N, 0)
    fractions -= np.diff(np.minimum(spare.cumsum(), max(fractions.sum() - 1, 0)), prepend=0)
    model = replace(
        model,
        input_variances=np.maximum(rates, 1e-8),
        input_fractions=fractions,
        teacher_bands=C[:, K:, K:],
        input_eigenvalues=variances if model.N == N else None,
    )
    Q, R = np.split(C[:, :K].sum(axis=0), [K], axis=1)
    return model, State(Q, R, bands=C[:, :K], **origin(model))
