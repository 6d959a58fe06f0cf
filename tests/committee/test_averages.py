"""The averages from which a user builds new equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from lib import committee
from lib.committee import Model, State
from tests.committee.cases import random_case


@pytest.mark.parametrize("activation", ["erf", "relu", "linear", "quadratic", "tanh", "gelu"])
def test_the_averages_rebuild_the_velocity(activation):
    model, state = random_case(0, 2, 3, noise=0.3, weight_decay=0.1, activation=activation)
    state = State(state.Q, state.R, v=[0.7, -1.2])
    found = committee.averages(model, state.Q.tolist(), state.R, v=state.v)
    drift = 0.5 * found.pull @ np.block([[state.Q, state.R], [state.R.T, model.T]])
    expected = committee.velocity(model, state, eta=0.5, eta_v=0.3)
    for ours, theirs in [
        (drift[:, :2] + drift[:, :2].T + 0.25 * found.kicks - 0.2 * state.Q, expected.Q),
        (drift[:, 2:] - 0.1 * state.R, expected.R),
        (0.3 * found.output_pull, expected.v),
        (found.error, committee.generalization_error(model, state)),
    ]:
        assert_allclose(ours, theirs, rtol=0, atol=1e-13)


@pytest.mark.parametrize("activation, eta", [("erf", 0.8), ("relu", 0.3), ("quadratic", 0.02)])
@pytest.mark.parametrize("K, M", [(2, 2), (3, 4), (3, 2)])
def test_a_users_equations_run_at_the_default_tolerances_of_solve_ivp(activation, eta, K, M):
    model = Model(K, M, activation=activation)
    start = committee.random_state(model, N=20, rng=0)

    def motion(alpha, y):
        C = y.reshape(K + M, K + M)
        found = committee.averages(model, C[:K, :K], C[:K, K:])
        A = np.pad(eta * found.pull, [(0, M), (0, 0)])
        return (A @ C + C @ A.T + np.pad(eta**2 * found.kicks, (0, M))).ravel()

    C = np.block([[start.Q, start.R], [start.R.T, np.eye(M)]])
    C = solve_ivp(motion, (0, 300), C.ravel()).y[:, -1].reshape(C.shape)
    exact = committee.integrate(model, start, eta=eta, alpha=300).generalization_error[0]
    assert committee.averages(model, C[:K, :K], C[:K, K:]).error == pytest.approx(
        exact, rel=0.02, abs=2e-3
    )


@pytest.mark.parametrize("activation", ["erf", "relu", "gelu"])
@pytest.mark.parametrize("T", [None, [[1, 1], [1, 1]]])
def test_impossible_overlaps_get_the_averages_of_the_edge(activation, T):
    model, R = Model(2, 2, T=T, activation=activation), np.array([[0.5, 0.5], [-0.2, -0.2]])
    edge = State.in_span(R, T=T)
    ours, theirs = (committee.averages(model, Q, R) for Q in (edge.Q - 0.3 * np.eye(2), edge.Q))
    assert ours.error == pytest.approx(committee.generalization_error(model, edge), abs=1e-7)
    assert_allclose(ours.kicks, theirs.kicks, rtol=0, atol=1e-3 * theirs.kicks.max())


@pytest.mark.parametrize(
    "Q, R, message",
    [
        ([[1]], [[0, 0]], "R must have shape"),
        ([1], [[0]], "Q must have shape"),
        ([[np.nan]], [[0]], "Q must be finite"),
    ],
)
def test_wrong_shapes_and_nan_are_refused(Q, R, message):
    with pytest.raises(ValueError, match=message):
        committee.averages(Model(1, 1), Q, R)
