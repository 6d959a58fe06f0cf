"""States of rest: plateaus, and the ends of runs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lib import committee
from lib.committee import Model, State


def on_plateau(model, eta, alpha, seed=0):
    return committee.integrate(
        model, committee.random_state(model, rng=seed), eta=eta, alpha=alpha
    ).state(0)


@pytest.mark.parametrize("seed, alpha", [(0, 1500), (1, 300), (2, 2500)])
def test_figure_1s_plateau_is_a_saddle(seed, alpha):
    model = Model(3, 4)
    plateau = committee.stationary_state(model, on_plateau(model, 0.2, alpha, seed), eta=0.2)
    assert committee.generalization_error(model, plateau) == pytest.approx(0.03396142, abs=5e-9)
    assert committee.jacobian(model, plateau, eta=0.2).eigenvalues[0].real > 1e-3


@pytest.mark.parametrize("K", [2, 3, 5])
def test_at_small_rates_the_plateau_is_saad_and_sollas(K):
    plateau = committee.stationary_state(Model(K, K), on_plateau(Model(K, K), 0.2, 1000), eta=0)
    assert_allclose(plateau.Q, 1 / (2 * K - 1), rtol=0, atol=1e-6)
    assert_allclose(plateau.R, (K * (2 * K - 1)) ** -0.5, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "model, accuracy",
    [
        (Model(2, 2, noise=0.3), 1e-6),
        (Model(3, 2, noise=0.3, weight_decay=0.01), 1e-6),
        (Model(1, 3, activation="relu", input_variances=[0.5, 1.5]), 1e-6),
        (Model(1, 2, activation="tanh"), 1e-6),
        (Model(1, 2, activation=committee.Activation(np.tanh, lambda x: np.cosh(x) ** -2)), 1e-4),
    ],
    ids=str,
)
def test_it_finds_where_a_run_ends(model, accuracy):
    run = committee.integrate(
        model, committee.random_state(model, N=20, rng=0), eta=0.5, alpha=[600, 1e5]
    )
    found = committee.stationary_state(model, run.state(0), eta=0.5)
    assert_allclose(found.Q, run.Q[1], rtol=0, atol=accuracy)
    assert found.v is None and found.alpha is None


def test_what_has_no_state_of_rest_is_refused():
    teacher = State([[1]], [[1]])
    with pytest.raises(ValueError, match="eta must be above 0 with weight_decay"):
        committee.stationary_state(Model(1, 1, weight_decay=0.1), teacher, eta=0)
    with pytest.raises(RuntimeError, match="no stationary state"):
        committee.stationary_state(Model(1, 1, noise=1, activation="linear"), teacher, eta=3)
    with pytest.raises(RuntimeError, match="no stationary state"):
        committee.stationary_state(Model(1, 1, noise=5), teacher, eta=1)


@pytest.mark.parametrize("seed, alpha", [(5, 150), (5, 210), (0, 150), (0, 210), (0, 300)])
def test_the_flattest_part_of_a_plateau_leads_to_its_symmetric_state(seed, alpha):
    model = Model(5, 5)
    start = committee.random_state(model, N=10**4, rng=seed)
    state = committee.integrate(model, start, eta=0.3, alpha=alpha).state(0)
    # A start with the symmetry keeps it, and so ends on the plateau.
    end = committee.integrate(model, State(np.eye(5) / 4, np.zeros((5, 5))), eta=0.3, alpha=1e5)
    assert_allclose(
        committee.stationary_state(model, state, eta=0.3).Q, end.Q[0], rtol=0, atol=1e-6
    )
