"""Say whether two answers are the same, as far as each claims to be right."""

import numpy as np
from scipy.stats import ks_2samp

from lib import recycled

# A sound library fails one statistical comparison in about ten million.
CHANCE, ERRORS = 1e-7, 6


def invariants(result, times=slice(None), s=1):
    """Return what no renumbering changes, in units of s², with a row for each run."""
    parts = [np.atleast_2d(result.generalization_error)[:, times] / s**2]
    if hasattr(result, "Q"):
        parts.append(np.atleast_2d(result.Q.trace(axis1=-2, axis2=-1))[:, times] / s**2)
    if hasattr(result, "Q") and not isinstance(result, recycled.Solution):
        parts.append(np.atleast_2d(np.sum(result.v**2, axis=-1))[:, times])
    return np.hstack(parts)


def uncertainty(result, times, s):
    """Return how far a theory says that its invariants may be off."""
    if not isinstance(result, recycled.Solution):
        return 1e-6 * abs(invariants(result, times, s)).max()
    # Its standard errors come from only eight batches, so the tails are wider.
    error = 8 * result.generalization_sampling + result.generalization_step
    length = (8 * result.Q_sampling + result.Q_step).trace(axis1=-2, axis2=-1)
    return np.append(error[times], length[times]) / s**2 + 1e-6


def assert_alike(one, other, times=(slice(None), slice(None)), s=1):
    """Compare two theories, or the distributions of two sets of runs. `other` is scaled by s."""
    ours, theirs = invariants(one, times[0]), invariants(other, times[1], s)
    if len(ours) == 1:
        allowed = uncertainty(one, times[0], 1) + uncertainty(other, times[1], s)
        assert (abs(ours - theirs) <= allowed).all(), (ours, theirs)
        return
    # A quantity that is the same in every run differs only by rounding.
    fixed = np.ptp(np.vstack([ours, theirs]), axis=0) < 1e-7 * abs(ours).max(axis=0)
    chances = ks_2samp(ours[:, ~fixed], theirs[:, ~fixed], method="asymp").pvalue
    assert (chances > CHANCE).all(), (ours.mean(axis=0), theirs.mean(axis=0))


def assert_identical(one, other, times=(slice(None), slice(None)), s=1):
    """Compare two sets of runs that have one seed."""
    ours, theirs = invariants(one, times[0]), invariants(other, times[1], s)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-12)


def assert_mean(samples, expected, slack):
    """Compare the mean of some runs with a theory, which finite N may miss by the `slack`."""
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    assert (abs(samples.mean(axis=0) - expected) <= ERRORS * error + slack).all()


def assert_same_numbers(one, other, s=1):
    """Compare two answers of an analyst, to the accuracy that ReLU's derivatives are held to."""
    for kind, unit in ("error", s**2), ("plain", 1):
        ours, theirs = np.array(one.get(kind, 0)), np.array(other.get(kind, 0)) / unit
        np.testing.assert_allclose(theirs, ours, rtol=2e-3, atol=1e-9)
