"""The theory for a table that has labels and no teacher."""

import numpy as np
import pytest

from lib import committee, recycled
from lib.committee._averages.choice import averages_for


def table(p, N, seed=0):
    """Return students, correlated inputs, and labels that are linear but for noise of 0.5."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(p, N)) * np.linspace(0.3, 1.5, N)
    labels = inputs @ rng.normal(size=N) / N**0.5 + 0.5 * rng.normal(size=p)
    return rng.normal(size=(2, N)) / 2 / N**0.5, inputs, labels


@pytest.mark.parametrize("activation", ["erf", "relu", "linear", "tanh"])
def test_it_predicts_the_test_error_of_the_first_pass_in_closed_form(activation):
    """The fit's own error is N/p = 2% of the noise, and 8000 test rows add 1.6% more."""
    (J, inputs, labels), t, p = table(13_000, 100), [1, 5, 40], 5000
    options = {"activation": activation, "v": [1, -1]}
    model, start = committee.from_labels(J, inputs[:p], labels[:p], bands=8, **options)
    theory = committee.integrate(model, start, eta=0.2, alpha=t, tolerance=1e-6)
    options |= {"test": (inputs[p:], labels[p:]), "order": "shuffle", "runs": 16, "rng": 0}
    real = recycled.train(inputs[:p], labels[:p], J, t=t, eta=0.2, **options).generalization_error
    predicted = theory.generalization_error + model.noise**2 / 2
    np.testing.assert_allclose(real.mean(axis=0), predicted, rtol=0.02 + 4 * 0.02)
    assert not averages_for(model).sampled and model.N == 100


def test_the_noise_allows_for_the_fitted_weights():
    """With 40 weights on 60 rows the residuals show a third of it. 4 standard errors are 13%."""
    found = [committee.from_labels(*table(60, 40, seed), bands=1)[0].noise for seed in range(100)]
    assert np.mean(np.square(found)) == pytest.approx(0.25, rel=0.13)


def test_the_teacher_is_the_least_squares_fit_even_with_columns_that_repeat():
    J, inputs, labels = table(50, 6)
    inputs[:, 0], inputs[:, 1] = 0, inputs[:, 2]
    fit = inputs @ np.linalg.lstsq(inputs, labels)[0]
    model, start = committee.from_labels(J, inputs.tolist(), labels[:, None])
    shrunk = np.sqrt(1 - model.noise**2 * 4 / (fit @ fit))
    np.testing.assert_allclose(start.R[:, 0], shrunk * J @ inputs.T @ fit / 50)
    assert model.noise**2 == pytest.approx(np.sum((labels - fit) ** 2) / (50 - 4))


def test_a_table_that_is_stacked_on_itself_is_the_same_table():
    J, inputs, labels = table(30, 10)
    once, twice = (
        committee.from_labels(J, np.tile(inputs, (k, 1)), np.tile(labels, k)) for k in (1, 2)
    )
    assert twice[0].noise == pytest.approx(once[0].noise)
    np.testing.assert_allclose(twice[1].R, once[1].R)


def test_a_mean_in_the_labels_is_noise_to_an_odd_student_and_refused_for_another():
    J, inputs, labels = table(4000, 10)
    assert committee.from_labels(J, inputs, labels + 2)[0].noise ** 2 == pytest.approx(
        4.25, abs=0.2
    )
    with pytest.raises(ValueError, match=r"labels must have a mean of zero.*labels - labels.mean"):
        committee.from_labels(J, inputs, labels + 2, activation="relu")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"labels": np.ones(49)}, "one number for each of the 50 rows"),
        ({"labels": [np.nan] * 50}, "labels has a missing value in row 0"),
        ({"inputs": table(50, 6)[1] + 5}, "centre them"),
        ({"inputs": table(6, 6)[1], "labels": np.ones(6)}, "6 distinct rows.*16 rows would do"),
        ({"J": np.ones((2, 2, 6))}, "J must have shape"),
        ({"noise": 0.1}, "noise follows from"),
        ({"w": [1]}, "w follows from"),
        ({"teacher_activation": "erf"}, "teacher_activation follows from"),
        ({"N": 1000}, "N must be left out, or be np.inf"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    given = dict(zip(["J", "inputs", "labels"], table(50, 6), strict=True))
    with pytest.raises((TypeError, ValueError), match=message):
        committee.from_labels(**given | change)
