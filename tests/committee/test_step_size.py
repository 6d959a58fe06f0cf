"""A model that knows its N accepts only rates at which the theory describes that network."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import erf
from sklearn.datasets import load_breast_cancer, load_wine

import lib
from lib import committee, recycled

WINE = load_wine().data
COVARIANCES = {
    "power law": np.diag((k := np.arange(1.0, 61)) ** -2 / np.mean(k**-2)),
    "breast cancer": np.corrcoef(load_breast_cancer().data.T),
    "correlated": 0.7 * np.eye(100) + 0.3,
    "white": np.eye(12),
}
G = {
    "erf": lambda y: erf(y / 2**0.5),
    "relu": lambda y: y.clip(0),
    "linear": lambda y: y,
    "quadratic": np.square,
}


def weights(N, seed=0):
    return np.random.default_rng(seed).normal(size=(2, 2, N)) / N**0.5


def advice(task, pattern=r"eta at or below ([\d.e-]+),", eta=1e3):
    with pytest.raises(ValueError, match="one step .* is not small") as refusal:
        committee.integrate(*task, eta=eta, alpha=1)
    return float(re.search(pattern, str(refusal.value))[1])


def misses(S, activation, seed, runs=24):
    """Return the real mean over the theory, at four times, at the largest rate that it accepts."""
    N, rng, options = len(S), np.random.default_rng(seed), {"activation": activation}
    (J, B), t = weights(N, seed), np.array([10, 30, 100, 300]) / N
    task = committee.from_weights(J, B, covariance=S, noise=0.2, bands=8, **options)
    theory = committee.integrate(*task, eta=(eta := advice(task)), alpha=t, tolerance=1e-6)
    inputs, real = rng.multivariate_normal(np.zeros(N), S, (runs, 800)), []
    for rows, clean in zip(inputs, G[activation](inputs @ B.T).sum(axis=2), strict=True):
        examples = rows[:300], clean[:300] + 0.2 * rng.normal(size=300)
        options |= {"test": (rows[300:], clean[300:]), "order": "shuffle", "rng": rng}
        real += [*recycled.train(*examples, J, t=t, eta=eta, **options).generalization_error]
    return np.mean(real, axis=0) / theory.generalization_error


@pytest.mark.parametrize("activation", G)
def test_at_the_largest_accepted_rate_the_theory_is_typically_within_a_quarter(activation):
    """Each ratio has a standard error near 7%, so their median is good to about 2%."""
    ratios = [misses(S, activation, seed) for seed, S in enumerate(COVARIANCES.values())]
    assert np.median(abs(np.log(ratios))) < np.log(1.25)


@pytest.mark.parametrize("name", COVARIANCES)
def test_a_large_step_is_refused_and_each_remedy_works(name):
    S, options = COVARIANCES[name], {"activation": "relu", "noise": 0.2, "bands": 4}
    J, B = weights(len(S))
    task = committee.from_weights(J, B, covariance=S, **options)
    c = advice(task, r"multiply the inputs by ([\d.e-]+) ", eta=1)
    end = partial(committee.integrate, alpha=1, tolerance=1e-8)
    scaled = end(*committee.from_weights(J / c, B / c, covariance=c**2 * S, **options), eta=1)
    assert pytest.approx(end(*task, eta=c**2).Q, rel=1e-5) == scaled.Q
    assert advice(task, eta=1) == pytest.approx(c**2, rel=0.1)
    limit = end(*committee.from_weights(J, B, covariance=S, N=np.inf, **options), eta=1)
    np.testing.assert_array_equal(limit.Q, end(replace(task[0], N=np.inf), task[1], eta=1).Q)


def test_wine_that_is_only_centred_is_refused_and_standardised_wine_is_served():
    with pytest.raises(ValueError, match="centre them.*divide each by its deviation"):
        committee.from_weights(*weights(13), inputs=WINE)
    centred = WINE - WINE.mean(axis=0)
    assert advice(committee.from_weights(*weights(13), inputs=centred), eta=0.2) < 1e-4
    assert advice(committee.from_weights(*weights(13), inputs=centred / WINE.std(axis=0))) > 0.2


def test_every_theory_keeps_to_small_steps(tmp_path):
    model, teacher = committee.Model(1, 1, noise=0.5, N=5), committee.State([[1]], [[1]])
    pulse = committee.piecewise_linear([0.5, 0.51, 0.52], [0.1, 3, 0.1])
    lib.save(committee.integrate(model, teacher, eta=0.1, alpha=1), tmp_path / "run.nc")
    assert lib.load(tmp_path / "run.nc").settings.model.N == 5
    for call in [
        partial(committee.velocity, model, teacher, eta=3),
        partial(committee.velocity, model, teacher, eta=0, eta_v=9),
        partial(committee.integrate, model, teacher, eta=pulse, alpha=1),
        partial(committee.jacobian, model, teacher, eta=3),
        partial(committee.stationary_state, model, teacher, eta=3),
        partial(committee.eta_max, model, teacher),
        partial(recycled.solve, recycled.Committee(model, teacher, alpha=1, eta=3), 1),
    ]:
        with pytest.raises(ValueError, match="with N=5 inputs one step.*N=np.inf"):
            call()
    task = replace(model, noise=0.1), committee.State([[0.5]], [[0]])
    assert max(committee.optimal_schedule(*task, alpha=5, knots=3).eta) < 1.1 * advice(task)
    assert committee.eta_max(committee.Model(1, 1, N=1000), teacher) == pytest.approx(4.05578)


def test_output_weights_that_grow_are_held_to_it_too():
    model = committee.Model(1, 1, activation="linear", w=[30], v=[0.1], N=10)
    eta = committee.piecewise_linear([0, 39, 40], [0.02, 0.02, 0])
    learn = partial(committee.integrate, model, committee.State.in_span([[0.3]]), eta=eta)
    assert learn(alpha=40).v == 0.1
    for alpha in [0, 40], [0, 20, 40]:
        with pytest.raises(ValueError, match="one step at eta(_v)?=.* is not small.*by α"):
            learn(eta_v=1.9, alpha=alpha)


@pytest.mark.parametrize("fractions", [[20, 80], [1, 1], [0.3, 0.8]])
def test_counts_and_percentages_do_not_pass_as_fractions(fractions):
    bands = {"input_variances": [4, 1], "teacher_bands": [np.eye(2) / 2] * 2}
    with pytest.raises(ValueError, match="add up to at most 1.*divide counts by N"):
        committee.Model(2, 2, input_fractions=fractions, **bands)


def test_the_ansatz_serves_a_model_that_knows_its_N():
    model, plain = committee.from_weights(weights(20)[0], np.eye(3, 20))[0], committee.Model(2, 3)
    assert committee.fixed_point(model).R == committee.fixed_point(plain).R
    assert committee.residual_error(model, eta=0.1) == committee.residual_error(plain, eta=0.1)
    with pytest.raises(ValueError, match="with N=20 inputs one step"):
        committee.residual_error(model, eta=1.5)


def test_a_quadratic_student_of_many_teachers_does_not_diverge_at_an_accepted_rate():
    rng, S = np.random.default_rng(1), 0.7 * np.eye(30) + 0.3
    J, B = np.split(rng.normal(size=(5, 30)) / 30**0.5, [1])
    task = committee.from_weights(J / 2, B, covariance=S, activation="quadratic")
    theory = committee.integrate(*task, eta=(eta := advice(task)), alpha=10).generalization_error
    inputs = rng.multivariate_normal(np.zeros(30), S, 20_000)
    options = {"t": 10, "eta": eta, "activation": "quadratic", "runs": 40, "rng": 0}
    real = recycled.train(inputs, np.square(inputs @ B.T).sum(axis=1), J / 2, **options)
    assert real.training_error.mean() == pytest.approx(theory[0], rel=0.25)
