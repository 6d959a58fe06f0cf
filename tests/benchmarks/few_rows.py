"""How few rows `from_labels` can do with: the measurement behind its rule."""

from itertools import product
from unittest import mock

import numpy as np

from lib import committee, recycled
from tests.benchmarks.timing import report

TABLES = 40


def worst_ratio(N, p, signal, rng):
    """Return the prediction over the real error of a linear student, where the two differ most."""
    B, inputs = rng.normal(size=N), rng.normal(size=(p, N))
    B *= signal / np.linalg.norm(B)
    labels = inputs @ B + rng.normal(size=p)
    examples, J = (inputs - inputs.mean(axis=0), labels - labels.mean()), np.zeros((1, N))
    model, start = committee.from_labels(J, *examples, activation="linear", bands=4, N=np.inf)
    times, options = np.array([0.5, 1]) * p / N, {"activation": "linear", "order": "shuffle"}
    theory = committee.integrate(model, start, eta=0.3, alpha=times, tolerance=1e-6)
    ends = [recycled.train(*examples, J, t=t, eta=0.3, rng=rng, **options).J[0, 0] for t in times]
    # On Gaussian inputs the error against new labels is known exactly.
    real = (np.sum((ends - B) ** 2, axis=1) + 1) / 2
    ratios = (theory.generalization_error + model.noise**2 / 2) / real
    return ratios[abs(np.log(ratios)).argmax()]


def few_rows():
    rng = np.random.default_rng(0)
    # The rule is lifted, to see what it refuses.
    with mock.patch("lib.committee._linear_fit._fewest_rows", lambda weights: weights + 1):
        for rows in 1.1, 1.25, 1.5, 3:
            ratios = [
                worst_ratio(N, round(rows * N), signal, rng)
                for N, signal, _ in product([20, 100], [0.3, 2], range(TABLES))
            ]
            factors = np.exp(abs(np.log(ratios)))
            median, far = np.median(factors), np.mean(factors > 2)
            measured = f"a factor {median:.2f} in the median, and above 2 in {far:.0%}"
            target = "refused" if rows < 1.5 else "above 2 in at most 5%"
            met = rows < 1.5 or far <= 0.05
            report(f"`from_labels`, {rows} rows a column", measured, target, met)
