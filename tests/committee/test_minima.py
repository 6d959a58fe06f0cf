"""`minimize_error`, and the minima beyond the ansatz: uneven ones, copying and averaging."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from lib import committee
from lib.committee import Model, State
from lib.committee._analysis import minimize

E_RHO = (np.pi - 3) / (6 * np.pi)


def machine(K, L, normalized=False):
    return Model(K, K + L, normalized=normalized)


def least_error(model, R, **options):
    end = committee.minimize_error(model, State.in_span(R), **options)
    return committee.generalization_error(model, end)


def group_error(m):
    return m / 6 - m**2 / np.pi * np.arcsin(1 / (2 * m))


def copy_average(groups):
    m = np.array(groups)
    return State.in_span(np.repeat(np.diag(1 / np.sqrt(m * (2 * m - 1))), m, axis=1), v=m)


def sharing_error(K, L):
    """The least error over the ansatz's three overlaps and one common output weight."""

    def error(x):
        R = np.where(np.eye(K, K + L), x[0], np.repeat(x[1:3], [K, L]))
        return committee.generalization_error(machine(K, L), State.in_span(R, v=np.full(K, x[3])))

    return optimize.minimize(error, [1, 0, 1 / K, 1], method="SLSQP", tol=1e-14).fun


def within_error_bars(samples, expected):
    """Say whether the mean over runs is within four standard errors of `expected`."""
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    return (abs(samples.mean(axis=0) - expected) < 4 * error).all()


@pytest.mark.parametrize("normalized", [False, True])
def test_descent_from_outside_the_span_ends_at_the_fixed_point(normalized):
    model = machine(4, 2, normalized)
    point = committee.fixed_point(model)
    end = committee.minimize_error(model, State(np.eye(4) / 2, 0.3 * np.eye(4, 6)))
    assert end.v is None
    assert_allclose(end.Q, point.state().Q, rtol=0, atol=1e-4)
    assert_allclose(end.R, point.state().R, rtol=0, atol=1e-4)
    error = committee.generalization_error(model, end)
    assert_allclose(error, point.generalization_error, rtol=1e-10)


@pytest.mark.parametrize("train_v", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"T": [[1, 0.3, 0], [0.3, 2, 0.5], [0, 0.5, 1]], "w": [1, 1.5, -0.5], "v": [2, 1]},
        {"T": [[1, 1, 0], [1, 1, 0], [0, 0, 1]]},
        {"activation": "relu"},
        {"noise": 0.5},
        {"input_variances": [0.5, 1.5]},
    ],
    ids=lambda settings: " ".join(settings),
)
def test_gradient_flow_cannot_lower_a_minimum(settings, train_v):
    model = Model(2, 3, **settings)
    start = committee.random_state(model, N=20, rng=0)
    end = committee.minimize_error(model, start, train_v=train_v)
    flow = committee.integrate(
        model, end, eta=1, eta_v=float(train_v), alpha=[0, 100], first_order=True
    )
    assert flow.generalization_error[0] < committee.generalization_error(model, start)
    assert_allclose(*flow.generalization_error, rtol=0, atol=1e-9)
    assert_allclose(*flow.R, rtol=0, atol=1e-4)
    assert (end.v is not None) == train_v


def test_a_minimum_may_lie_outside_the_teachers_span():
    """Two students that are too loud for their teacher do best to point apart."""
    model = Model(2, 1, v=[1, 1], w=[1], activation="quadratic", teacher_activation="relu")
    inside = State.in_span([[0.3], [0.2]])
    rest = committee.integrate(model, inside, eta=1, alpha=3, first_order=True).state(0)
    for start in State(np.eye(2) / 2, inside.R), inside:
        end = committee.minimize_error(model, start)
        assert np.trace(end.Q - end.R @ end.R.T) > 0.01
        errors = [committee.generalization_error(model, state) for state in (end, rest)]
        assert errors[0] < errors[1] - 1e-3


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_minimum_does_not_depend_on_the_units_of_the_output(scale):
    model = Model(1, 2, v=[scale], w=[scale, scale])
    end = committee.minimize_error(model, State.in_span([[0.5, 0.1]]), train_v=True)
    assert_allclose(end.v, [2 * scale], rtol=1e-4)
    assert_allclose(end.R, [[6**-0.5] * 2], rtol=1e-4)


def test_a_student_with_no_weights_finds_its_teacher():
    assert least_error(Model(1, 1), [[0]]) < 1e-14


def test_minimize_error_refuses_what_it_cannot_serve(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Biased(Model):
        bias: float = 0.0

    start = State.in_span(0.3 * np.eye(2, 3))
    with pytest.raises(ValueError, match="needs weight_decay=0.0: use integrate"):
        committee.minimize_error(Model(2, 3, weight_decay=0.1), start)
    with pytest.raises(ValueError, match="needs bias=0.0"):
        committee.minimize_error(Biased(2, 3, bias=1), start)
    with pytest.raises(ValueError, match="start.R must have shape"):
        committee.minimize_error(Model(2, 4), start)
    with pytest.raises(TypeError, match="train_v"):
        committee.minimize_error(Model(2, 3), start, train_v="yes")
    monkeypatch.setattr(minimize, "_MAX_STEPS", 2)
    with pytest.raises(RuntimeError, match="did not come to rest"):
        committee.minimize_error(Model(2, 3), start)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("K", [2, 3, 4, 5, 6, 10, 100, 10**3, 10**4, 10**5])
def test_saddles_are_confined_to_two_students_or_a_few_normalized_ones(K, normalized):
    onset = {2: 1, 3: 6, 4: 21} if normalized else {2: 1}
    for L in {5, 6, 20, 21, *np.geomspace(1, 1000 * K, 10).round()}:
        modes = committee.spectrum(machine(K, L, normalized))
        assert modes.stable == (onset.get(K, np.inf) > L)
        assert modes.families[0] == "uneven" or K > 100


@pytest.mark.parametrize(
    ("K", "L", "normalized", "stable", "beaten"),
    [
        (2, 2, False, False, True),
        (3, 4, False, True, False),
        (4, 10, False, True, False),
        (3, 2, True, True, False),
        (3, 3, True, True, True),
        (4, 6, True, True, False),
        (4, 10, True, True, True),
    ],
)
def test_random_starts_beat_the_ansatz_where_a_generalist_does(K, L, normalized, stable, beaten):
    model, rng = machine(K, L, normalized), np.random.default_rng(0)
    symmetric = (1 - 1e-9) * committee.fixed_point(model).generalization_error
    generalist = np.eye(K, K + L)
    generalist[-1, K - 1 :] = 1 / np.sqrt(L + 1)
    least = min(least_error(model, rng.normal(0, 0.3, (K, K + L))) for _ in range(10))
    assert committee.spectrum(model).stable == stable
    assert (least_error(model, generalist) < symmetric) == (least < symmetric) == beaten


def test_gradient_descent_from_an_uneven_start_decays_as_the_full_equations_say():
    model = Model(3, 4)
    five, R = committee.ansatz_asymptotics(model), committee.fixed_point(model).state().R
    start = State.in_span(R + np.outer([0.3, -0.3, 0], [0, 0, 0, 1]))
    options = {"eta": committee.annealed(five.eta_optimal), "alpha": [100, 2000]}
    late = committee.simulate(model, start, N=200, runs=12, rng=0, **options).generalization_error
    assert within_error_bars(
        late[:, 1], committee.integrate(model, start, **options).generalization_error[1]
    )
    assert not within_error_bars(
        late[:, 1], five.residual_error + five.prefactor(five.eta_optimal) / 2000
    )


@pytest.mark.parametrize("groups", [[1], [7], [1, 1, 2], [2, 2], [1, 3, 5]], ids=str)
def test_every_division_of_the_teachers_is_at_rest_with_the_closed_form_error(groups):
    model, state = Model(len(groups), sum(groups)), copy_average(groups)
    pull = committee.velocity(model, state, eta=1, eta_v=1, first_order=True)
    assert max(abs(part).max() for part in (pull.Q, pull.R, pull.v)) < 1e-13
    expected = group_error(np.array(groups)).sum()
    assert committee.generalization_error(model, state) == pytest.approx(expected, abs=1e-13)


def test_a_groups_error_is_concave_and_tends_to_that_of_its_remainders():
    m = np.arange(1, 101)
    assert (np.diff(group_error(m), 2) < 0).all()
    assert group_error(100) - 100 * E_RHO == pytest.approx(-1 / (4800 * np.pi), rel=1e-4)


@pytest.mark.parametrize(("K", "L"), [(2, 1), (3, 1), (5, 3), (20, 20)])
def test_a_common_output_weight_helps_but_leaves_the_remainders(K, L):
    untrained = committee.fixed_point(machine(K, L)).generalization_error
    assert L * E_RHO < sharing_error(K, L) < untrained


@pytest.mark.parametrize(
    ("K", "L"), [(1, 3), (2, 2), (3, 1), (3, 4), (4, 1), (5, 1), (6, 2), (7, 2)]
)
def test_free_minimisation_finds_the_better_of_copying_and_sharing(K, L):
    starts = np.random.default_rng(1).normal(0, 0.3, (30, K, K + L))
    least = min(least_error(machine(K, L), R, train_v=True) for R in starts)
    assert least == pytest.approx(min(group_error(L + 1), sharing_error(K, L)), abs=1e-8)


def test_gradient_descent_turns_the_averaging_unit_down_as_the_equations_say():
    model, start = Model(3, 4), copy_average([1, 1, 2])
    options = {"eta": 0.3, "eta_v": 0.3, "alpha": [0, 300]}
    runs = committee.simulate(model, start, N=1000, runs=12, rng=0, **options)
    assert within_error_bars(runs.v[:, 1], committee.integrate(model, start, **options).v[1])
    assert not within_error_bars(runs.v[:, 1, 2], 2)


@pytest.mark.parametrize(
    "model, start",
    [
        (Model(2, 2), State(np.eye(2) / 2, np.zeros((2, 2)))),
        (Model(3, 3), State.in_span(np.zeros((3, 3)))),
        (Model(2, 2, activation="quadratic"), State.in_span(np.zeros((2, 2)))),
        (Model(2, 2, activation="relu"), State.in_span(np.full((2, 2), 0.3))),
    ],
    ids=["even", "identical", "silent squares", "identical relus"],
)
def test_a_symmetric_start_does_not_end_on_a_saddle(model, start):
    assert committee.generalization_error(model, committee.minimize_error(model, start)) < 1e-10
