"""The best schedule for a fixed budget."""

import pickle

import numpy as np
import pytest

from lib import committee
from lib.committee import Model, State, piecewise_linear
from lib.committee._analysis import control
from lib.committee._motion.equations import Equations
from lib.committee._motion.flow import Flow
from lib.committee._pairing import unpack
from tests.committee.cases import random_case

MODEL, START = Model(3, 4), State(np.eye(3) / 2, 0.01 * np.eye(3, 4))


def final(model, start, knots, rates, **options):
    eta = piecewise_linear(knots, rates)
    run = committee.integrate(
        model, start, eta=eta, alpha=knots[-1], start_alpha=knots[0], **options
    )
    return run.generalization_error[-1]


@pytest.fixture(scope="module")
def best():
    return committee.optimal_schedule(MODEL, START, alpha=[0, 600])


@pytest.mark.parametrize(
    "options, eta_v",
    [
        ({}, 0),
        ({"noise": 0.3, "weight_decay": 0.01}, lambda alpha: 0.1 * (alpha < 17)),
        ({"activation": "relu"}, 0.1),
        ({"activation": "linear", "input_variances": [0.2, 1.8]}, 0),
        ({"activation": "quadratic"}, 0),
    ],
    ids=["erf", "every option", "relu", "linear on bands", "quadratic"],
)
def test_the_adjoint_gradient_is_the_finite_difference(options, eta_v):
    model, start = random_case(2, K=2, M=3, **options)
    knots = np.array([5.0, 7, 20, 45])
    rates = np.array([0.5, 0.2, 0.4, 0.1]) / (30 if model.activation == "quadratic" else 1)
    search = control._Search(Flow(Equations(model), *unpack(model, start)), knots, eta_v)
    steps = 1e-3 * np.diag(rates)
    above, below = (
        np.log([final(model, start, knots, rates + sign * step, eta_v=eta_v) for step in steps])
        for sign in (1, -1)
    )
    expected = (above - below) / (2 * steps.diagonal())
    found = search.cost(rates)[1]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * abs(expected).max())


def test_the_reference_problem_ends_at_the_reference_error_or_lower(best):
    assert 0.013920 < final(MODEL, START, best.alpha, best.eta) <= 0.014103


def test_no_small_change_improves_the_result(best):
    least, rng = final(MODEL, START, best.alpha, best.eta), np.random.default_rng(0)
    for change in 0.02 * np.vstack([np.eye(16), -np.eye(16), rng.standard_normal((10, 16))]):
        rates = np.maximum(best.eta + change, 0)
        assert final(MODEL, START, best.alpha, rates) > least - 1e-9


def test_the_result_pickles_and_prints(best):
    assert pickle.loads(pickle.dumps(best)) == best == eval(repr(best), vars(committee))


def test_networks_follow_the_schedule_within_four_standard_errors():
    model, start, alpha = Model(1, 1, noise=0.5), State([[0.5]], [[0]]), [0, 5, 10, 20]
    task = {"eta": committee.optimal_schedule(model, start, alpha=alpha, knots=5), "alpha": alpha}
    theory = committee.integrate(model, start, **task).generalization_error[1:]
    runs = committee.simulate(model, start, N=2000, runs=20, rng=0, **task).generalization_error
    miss = runs[:, 1:] - theory
    assert (abs(miss.mean(axis=0)) < 4 * miss.std(axis=0, ddof=1) / 20**0.5).all()


def test_a_linear_student_has_the_optimum_of_the_closed_form():
    """dε/dα = −2ηε + η²(ε + σ²/2) falls fastest at η = ε/(ε + σ²/2), at every time."""
    model, start = Model(1, 1, activation="linear", noise=1), State([[0]], [[0]])
    best = committee.optimal_schedule(model, start, alpha=[0, 6], knots=13)
    error = committee.integrate(model, start, eta=best, alpha=best.alpha).generalization_error
    np.testing.assert_allclose(best.eta, error / (error + 0.5), rtol=0.02)


def test_trials_that_diverge_do_not_stop_the_search(capfd):
    model, start = Model(1, 2, activation="quadratic"), State([[0.5]], [[0.2, 0.1]])
    best = committee.optimal_schedule(model, start, alpha=[0, 30], knots=[1, 10])
    assert best.alpha == (0, 1, 10, 30)
    least = final(model, start, best.alpha, best.eta)
    for factor in 0.9, 1.1:
        assert final(model, start, best.alpha, factor * np.array(best.eta)) > least
    # The search tries ramps from this rate and from higher ones.
    with pytest.raises(OverflowError, match="diverged"):
        final(model, start, [0, 30], [0.5, 0])
    assert capfd.readouterr() == ("", "")


def test_the_search_steps_back_from_a_trial_that_diverges(monkeypatch, best):
    calls, solve = [], control.error_and_gradient

    def fragile(stages, knots):
        calls.append(stages.eta.top)
        if len(calls) in (4, 11):
            raise OverflowError
        return solve(stages, knots)

    monkeypatch.setattr(control, "error_and_gradient", fragile)
    again = committee.optimal_schedule(MODEL, START, alpha=[0, 600])
    np.testing.assert_allclose(again.eta, best.eta, rtol=0, atol=0.01)


def test_a_search_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(control, "_MOST_TRIALS", 2)
    with pytest.raises(RuntimeError, match="did not converge"):
        committee.optimal_schedule(MODEL, START, alpha=[0, 600])


@pytest.mark.parametrize(
    "model, options, message",
    [
        (Model(3, 4, activation="gelu"), {}, "closed-form"),
        (Model(3, 4, teacher_activation="relu"), {}, "closed-form"),
        (MODEL, {"alpha": 0}, r"alpha=\[0, 600\]"),
        (MODEL, {"alpha": [0, np.inf]}, "alpha must be finite"),
        (MODEL, {"knots": 1}, "knots must be .* at least 2"),
        (MODEL, {"knots": [700]}, "knots must be .* at most 600"),
        (MODEL, {"eta_v": -1}, "eta_v must be"),
    ],
)
def test_a_bad_task_is_refused_by_name(model, options, message):
    with pytest.raises(ValueError, match=message):
        committee.optimal_schedule(model, START, **({"alpha": [0, 600]} | options))


def test_uneven_knots_and_a_long_budget_reach_an_optimum_too():
    knots = np.append(0, np.geomspace(100, 3000, 8))
    rates = np.array(committee.optimal_schedule(MODEL, START, alpha=[0, 3000], knots=knots).eta)
    excess = final(MODEL, START, knots, rates) - 0.01391971
    for factors in 1 + 0.1 * np.vstack([np.eye(9), -np.eye(9)]):
        assert final(MODEL, START, knots, factors * rates) - 0.01391971 > excess * (1 - 1e-4)


def test_a_knot_may_lie_a_rounding_error_from_another():
    model, start = Model(1, 1, noise=0.5), State([[0.5]], [[0]])
    close = [0, 10, np.nextafter(10, 11), 20]
    search = control._Search(Flow(Equations(model), *unpack(model, start)), np.array(close), 0)
    assert np.isfinite(search.cost(np.ones(4))[1]).all()


@pytest.fixture(scope="module")
def one_unit():
    """A task, and its best schedule."""
    task = Model(1, 1, noise=0.5), State([[0.5]], [[0]])
    return task, committee.optimal_schedule(*task, alpha=[0, 200], knots=6)


@pytest.mark.parametrize("seed", range(4))
def test_the_solvers_own_error_does_not_stall_the_search(monkeypatch, one_unit, seed):
    """The search allows for differences of 2·10⁻⁸ in this model, and these stay below that."""
    task, exact = one_unit
    rng, solve = np.random.default_rng(seed), control.error_and_gradient

    def rough(stages, knots):
        error, gradient = solve(stages, knots)
        return error + rng.uniform(-9e-9, 9e-9), gradient

    monkeypatch.setattr(control, "error_and_gradient", rough)
    # Anything short of the slope that the search aims for is now an error.
    monkeypatch.setattr(control, "_FLAT_ENOUGH", control._FLAT)
    again = committee.optimal_schedule(*task, alpha=[0, 200], knots=6)
    np.testing.assert_allclose(again.eta, exact.eta, rtol=0, atol=control._FLAT)


@pytest.mark.parametrize("K, seed, budget", [(2, 0, 100), (2, 1, 130), (3, 0, 300)])
def test_the_search_never_loses_to_a_tuned_simple_schedule(K, seed, budget):
    model = Model(K, K, noise=0.1)
    start = committee.random_state(model, N=1000, rng=seed)
    best = committee.optimal_schedule(model, start, alpha=[0, budget])
    cosine = np.linspace(0, 1, 16), (1 + np.cos(np.linspace(0, np.pi, 16))) / 2
    shapes = ([0, 1], [1, 1]), ([0, 1], [1, 0]), ([0, 0.85, 1], [1, 1, 0]), cosine
    simple = min(
        final(model, start, budget * np.array(times), height * np.array(rates))
        for times, rates in shapes
        for height in np.arange(0.25, 3, 0.125)
    )
    assert final(model, start, best.alpha, best.eta) < simple


@pytest.mark.parametrize("K, M, budget", [(2, 2, 600), (3, 4, 4000)])
def test_a_start_whose_escape_rounding_decides_is_refused_before_the_search(
    K, M, budget, monkeypatch
):
    monkeypatch.setattr(control._Search, "first_guess", pytest.fail)
    with pytest.raises(RuntimeError, match=r"rounding decides.*random_state\(model, N="):
        committee.optimal_schedule(
            Model(K, M), committee.random_state(Model(K, M), rng=0), alpha=budget
        )
