"""The teacher that a covariance can see in a user's labels: a linear one, with noise."""

import math

import numpy as np
from numpy.typing import NDArray

from lib._core import checks, tables
from lib._core.checks import Array
from lib.committee._range import overlaps


def _fewest_rows(weights: int) -> int:
    """Return how many rows a fit needs. The limits page has the measurements behind this."""
    return max(math.ceil(1.5 * weights), weights + 10)


def _distinct(rows: NDArray, labels: Array) -> int:
    """Count the examples, but not their copies, which show nothing more of the noise."""
    examples = zip(rows, labels.tolist(), strict=True)
    return len({hash((row.tobytes(), label)) for row, label in examples})


def linear_fit(
    rows: NDArray, labels: Array, variances: Array, directions: Array
) -> tuple[Array, float]:
    """Return a teacher and the deviation of its noise, which together are as loud as the labels.

    The rows' second moments have these `variances` along these `directions`, and none elsewhere.
    """
    p, fitted = _distinct(rows, labels), len(variances)
    # Rows that are too few span as many directions as there are of them, or one less if centred.
    if p < _fewest_rows(fitted):
        raise ValueError(
            f"inputs has {p} distinct rows, which are too few to tell the labels' noise from a "
            f"linear fit of {fitted} weights: use fewer columns, or more rows. For these columns, "
            f"{_fewest_rows(rows.shape[1])} rows would do"
        )
    checks.array("labels", labels, low=-1e100, high=1e100)
    loud = float(overlaps("the mean square of labels", np.mean(labels**2)))
    moments = sum(labels[first : first + len(b)] @ b for first, b in tables.blocks(rows))
    weights = directions @ (moments / len(rows) @ directions / variances)
    fit = np.concatenate([block @ weights for _, block in tables.blocks(rows)])
    # The fit has absorbed a part fitted/p of the noise, which goes back from the one to the other.
    noise = min(np.mean((labels - fit) ** 2) * p / (p - fitted), loud)
    return weights * math.sqrt((loud - noise) / (np.mean(fit**2) or 1)), math.sqrt(noise)
