"""The linearised equations, and the largest stable rate."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import erf

from lib import committee
from lib.committee import Activation, Model, State
from tests.committee.cases import random_case

OWN = {
    "erf": Activation(lambda x: erf(x / 2**0.5), lambda x: (2 / np.pi) ** 0.5 * np.exp(-x * x / 2)),
    "relu": Activation(lambda x: np.maximum(x, 0), lambda x: x > 0),
}


def teacher(K):
    return State.in_span(np.eye(K))


def listed(bands, v):
    """Return a state's entries, or their rates of change, in the documented order."""
    K = len(v)
    return np.concatenate([*(np.append(b[np.triu_indices(K)], b[:, K:]) for b in bands), v])


@pytest.mark.parametrize("activation", ["erf", "relu", "linear", "quadratic"])
@pytest.mark.parametrize("variances", [[1], [0.3, 1.7]], ids=["white", "bands"])
def test_the_jacobian_predicts_a_central_difference_of_the_velocity(activation, variances):
    options = {"noise": 0.3, "weight_decay": 0.2, "input_variances": variances}
    model, state = random_case(1, K=2, M=3, activation=activation, **options)
    rates, rng = {"eta": 0.7, "eta_v": 0.4}, np.random.default_rng(0)
    bands = np.divide(variances, sum(variances))[:, None, None] * np.hstack([state.Q, state.R])
    push, push_v = rng.standard_normal(bands.shape), rng.standard_normal(2)
    push[..., :2] += push[..., :2].mT

    def velocity(step):
        moved = bands + step * push
        there = State(*np.split(moved.sum(axis=0), [2], axis=1), model.v + step * push_v, moved)
        change = committee.velocity(model, there, **rates)
        return listed(change.bands, change.v)

    linear = committee.jacobian(model, state, **rates)
    expected = (velocity(1e-6) - velocity(-1e-6)) / 2e-6
    accuracy = (1e-3 if activation == "relu" else 1e-7) * abs(expected).max()
    np.testing.assert_allclose(
        linear.matrix @ listed(push, push_v), expected, rtol=0, atol=accuracy
    )
    assert linear.variables[1] == "Q[0,1] of band 0" and linear.variables[-1] == "v[1]"
    assert linear.eigenvalues.sum() == pytest.approx(np.trace(linear.matrix))


@pytest.mark.parametrize("K, M", [(1, 1), (2, 3), (3, 3), (3, 4), (4, 7)])
def test_at_the_fixed_point_it_has_the_spectrum_that_symmetry_predicts(K, M):
    model = Model(K, M)
    modes, state = committee.spectrum(model), committee.fixed_point(model).state()
    linear = committee.jacobian(model, state, eta=1, first_order=True)
    expected = np.repeat(modes.eigenvalues, modes.multiplicities)
    np.testing.assert_allclose(linear.eigenvalues, expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("name, kicks", [("erf", 0.01), ("relu", 0.1)])
@pytest.mark.parametrize(
    "state",
    [teacher(2), State.in_span([[0.8, 0.1], [0.3, 0.6]]), State(np.eye(2), np.eye(2) / 3 + 0.1)],
    ids=["teacher", "in the span", "inside"],
)
def test_numerical_averages_give_the_jacobian_of_the_closed_forms(name, kicks, state):
    for first_order, accuracy in (True, 1e-3), (False, kicks):
        ours, exact = (
            committee.jacobian(Model(2, 2, activation=g), state, eta=1, first_order=first_order)
            for g in (OWN[name], name)
        )
        assert abs(ours.matrix - exact.matrix).max() < accuracy * abs(exact.matrix).max()


@pytest.mark.parametrize("R", [[[0, 0], [1, 0]], [[0.5, 0.1], [1, 0.2]]], ids=["zero", "parallel"])
@pytest.mark.parametrize("eta", [1e-3, 1])
@pytest.mark.parametrize("activation", ["relu", OWN["relu"]], ids=str)
def test_a_corner_of_the_equations_is_refused(R, eta, activation):
    with pytest.raises(ValueError, match="not differentiable"):
        committee.jacobian(Model(2, 2, activation=activation), State.in_span(R), eta=eta)
    committee.jacobian(Model(2, 2), State.in_span(R), eta=eta)


@pytest.mark.parametrize(
    "activation, expected, accuracy",
    [
        ("erf", math.pi * math.sqrt(5 / 3), 1e-7),
        # A small error outside the span changes as −2η⟨g′²⟩ + η²⟨g′⁴⟩.
        ("linear", 2, 1e-7),
        ("quadratic", 2 * 4 / 48, 1e-7),
        ("relu", 2, 1e-3),
        (OWN["erf"], math.pi * math.sqrt(5 / 3), 1e-3),
    ],
    ids=str,
)
def test_one_unit_has_the_largest_rate_of_the_closed_form(activation, expected, accuracy):
    largest = committee.eta_max(Model(1, 1, activation=activation), teacher(1))
    assert largest == pytest.approx(expected, rel=accuracy)


def test_a_silent_student_of_a_silent_teacher_is_linear():
    assert committee.eta_max(Model(1, 1, w=[0]), State([[0]], [[0]])) == pytest.approx(math.pi)


def test_one_band_rescales_the_largest_rate():
    assert committee.eta_max(Model(3, 3), teacher(3)) == pytest.approx(1.620675, abs=1e-6)
    loud = Model(3, 3, input_variances=[4])
    assert committee.eta_max(loud, teacher(3)) == pytest.approx(1.620675 / 4, abs=1e-6)


def test_networks_keep_the_teacher_just_below_the_largest_rate_and_lose_it_just_above():
    model, start = Model(3, 3), State(np.eye(3) + 1e-3 * np.eye(3), np.eye(3))
    largest = committee.eta_max(model, teacher(3))
    below, above = (
        committee.simulate(
            model, start, eta=factor * largest, alpha=[0, 200], N=2000, runs=4, rng=0
        )
        for factor in (0.95, 1.05)
    )
    assert (below.generalization_error[:, 1] < below.generalization_error[:, 0] / 10).all()
    assert (above.generalization_error[:, 1] > above.generalization_error[:, 0] * 10).all()


@pytest.mark.parametrize("model", [Model(3, 4), Model(2, 2, noise=0.3)], ids=repr)
def test_with_lasting_kicks_learning_comes_to_rest_only_below_the_largest_rate(model):
    minimum = committee.fixed_point(model).state()
    largest = committee.eta_max(model, minimum)
    start = State.in_span(minimum.R * np.linspace(1, 1.01, model.K)[:, None])
    growth = []
    for factor in 0.99, 1.01:
        eta = committee.piecewise_linear([0, 3000], [0, factor * largest])
        Q = committee.integrate(model, start, eta=eta, alpha=[0, 1e8, 1e9]).Q[:, 0, 0]
        growth.append(Q[2] / Q[1])
    assert growth[0] == pytest.approx(1, abs=1e-3) and growth[1] > 2


def test_a_minimum_found_by_descent_is_good_enough():
    model = Model(2, 3, activation="relu")
    found = [committee.random_state(model, N=20, rng=seed) for seed in (0, 1)]
    rates = [committee.eta_max(model, committee.minimize_error(model, s)) for s in found]
    assert rates[0] == pytest.approx(rates[1], rel=1e-3)


@pytest.mark.parametrize(
    "model, state, message",
    [
        (Model(2, 3), committee.fixed_point(Model(2, 3)).state(), "local minimum"),
        (Model(2, 2), State.in_span(0.98 * np.eye(2)), "local minimum"),
        (Model(2, 2), State(np.eye(2) / 2, np.zeros((2, 2))), "local minimum"),
        (Model(2, 2, weight_decay=0.1), teacher(2), "needs weight_decay=0"),
        (Model(2, 2, T=np.ones((2, 2))), State(np.ones((2, 2)), np.ones((2, 2))), "T must be"),
        (Model(50, 50), teacher(50), "variables must be at most 3000"),
    ],
)
def test_eta_max_refuses_what_it_cannot_serve(model, state, message):
    with pytest.raises(ValueError, match=message):
        committee.eta_max(model, state)


def test_the_output_weights_rescale_the_largest_rate():
    model = Model(2, 2)
    rates = [committee.eta_max(m, teacher(2)) for m in (model, replace(model, normalized=True))]
    assert rates[1] == pytest.approx(4 * rates[0], rel=1e-6)


@pytest.mark.parametrize("noise", [0.5, 5, 50])
def test_a_noisy_unit_runs_off_at_the_rate_of_the_closed_form(noise):
    """A long student learns only where x is near 0, over which its density is flat.

    There dQ/dα ∝ −2η∫g′gx + η²∫g′²(g² + σ²), and the first two integrals are equal.
    """
    expected = 2 / (noise**2 + 2 / math.pi * math.asin(1 / 3))
    assert committee.eta_max(Model(1, 1, noise=noise), teacher(1)) == pytest.approx(
        expected, rel=1e-4
    )


def surplus(K, M, seed, **options):
    model = Model(K, M, **options)
    return model, committee.minimize_error(model, committee.random_state(model, N=1000, rng=seed))


@pytest.mark.parametrize("seed", range(4))
def test_surplus_relus_act_as_one_unit_with_a_larger_step(seed):
    """Students that share a teacher move together, so √2 of an output weight stands for two."""
    v = np.sqrt([2, 1])
    merged = committee.jacobian(Model(2, 2, activation="relu", v=v, w=v), teacher(2), eta=0.8138)
    assert abs(merged.eigenvalues.real.max()) < 5e-4
    assert committee.eta_max(*surplus(3, 2, seed, activation="relu")) == pytest.approx(
        0.8138, rel=1e-3
    )
    assert committee.eta_max(*surplus(5, 1, seed, activation="relu")) == pytest.approx(
        2 / 5, rel=1e-3
    )


@pytest.mark.parametrize("share", [0.5, 1e-2, 2e-3])
def test_it_does_not_matter_how_surplus_relus_share_their_teachers_length(share):
    state = State.in_span([[share, 0], [1 - share, 0], [0, 1]])
    assert committee.eta_max(Model(3, 2, activation="relu"), state) == pytest.approx(
        0.8138, rel=1e-3
    )


@pytest.mark.parametrize("faint", [[0, 1e-5, 0], [-1e-9, 0, 0], [0, -6e-7, 8e-7], [0, 0, 0]])
def test_a_surplus_relu_that_has_shrunk_to_nothing_has_no_direction_to_decide_the_rate(faint):
    J = np.array([[1, 0, 0], [0, 1, 0], faint])
    with pytest.raises(ValueError, match="do not confirm"):
        committee.eta_max(Model(3, 2, activation="relu"), State(J @ J.T, J[:, :2]))


@pytest.mark.parametrize("K, M, activation", [(3, 2, "relu"), (6, 2, "erf"), (3, 2, "quadratic")])
def test_networks_with_surplus_units_keep_their_teacher_up_to_the_largest_rate(K, M, activation):
    model, best = surplus(K, M, 1, activation=activation)
    largest, start = committee.eta_max(model, best), State(best.Q + 1e-6 * np.eye(K), best.R)
    below, above = (
        committee.simulate(
            model, start, eta=factor * largest, alpha=[0, 25], N=10**4, runs=2, rng=0
        ).generalization_error
        for factor in (0.92, 1.08)
    )
    assert (below[:, 1] < below[:, 0] / 3).all() and (above[:, 1] > 3 * above[:, 0]).all()


@pytest.mark.parametrize("K, M, activation", [(3, 2, "relu"), (6, 2, "erf"), (3, 2, "quadratic")])
def test_a_valley_along_which_noise_drives_the_student_is_refused_as_one(K, M, activation):
    with pytest.raises(ValueError, match="valley of minima"):
        committee.eta_max(*surplus(K, M, 1, activation=activation, noise=0.2))


@pytest.mark.parametrize("T", [1e-6, 0.01, 1e6])
@pytest.mark.parametrize("teacher, expected", [("linear", 2), ("relu", 2.172)])
def test_the_largest_rate_of_a_noisy_relu_does_not_depend_on_its_units(T, teacher, expected):
    units = {"activation": "relu", "teacher_activation": teacher}
    model = Model(1, 1, T=[[T]], noise=0.3 * T**0.5, **units)
    assert committee.eta_max(model, State([[T]], [[T]])) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_rate_that_the_equations_do_not_confirm_is_refused(seed):
    """These minima lie on a ring along which the error changes by less than 10⁻¹¹."""
    model = Model(2, 3, T=0.1 * np.eye(3))
    best = committee.minimize_error(model, committee.random_state(model, N=100, rng=seed))
    with pytest.raises(ValueError, match="do not confirm"):
        committee.eta_max(model, best)


def test_one_student_is_not_told_to_be_fewer():
    model = Model(1, 1, w=[300], noise=90, teacher_activation="linear")
    with pytest.raises(ValueError, match="saturated students. Use integrate") as refusal:
        committee.eta_max(model, committee.minimize_error(model, teacher(1)))
    assert "fewer" not in str(refusal.value)


def test_a_descent_leaves_a_saddle_that_is_nearly_level():
    model = Model(2, 3, T=np.eye(3) / 2)
    best = committee.minimize_error(model, State.in_span(0.4 * np.eye(2, 3) + 0.025, T=model.T))
    assert committee.generalization_error(model, best) == pytest.approx(0.00454840, abs=5e-9)
    assert committee.jacobian(model, best, eta=1, first_order=True).eigenvalues[0] < 0


def test_the_largest_rate_of_a_perfect_student_on_bands_is_where_a_mode_starts_to_grow():
    model = Model(2, 2, input_variances=[0.2, 3], input_fractions=[0.7, 0.3], w=[1, 2], v=[1, 2])
    largest = committee.eta_max(model, teacher(2))
    below, above = (
        committee.jacobian(model, teacher(2), eta=factor * largest).eigenvalues.real.max()
        for factor in (0.9999, 1.0001)
    )
    assert below < 0 < above


def test_relus_with_free_output_weights_find_the_minimum_of_fixed_ones():
    """A ReLU's length does the work of its output weight, which leaves a valley."""
    model = Model(4, 8, activation="relu")
    start = committee.random_state(model, N=100, rng=0)
    free, fixed = (committee.minimize_error(model, start, train_v=flag) for flag in (True, False))
    assert committee.generalization_error(model, free) == pytest.approx(
        committee.generalization_error(model, fixed), abs=1e-9
    )


def test_the_branch_does_not_jump_to_overlaps_that_no_vectors_have():
    model = Model(2, 1, T=[[1.53]], v=[1.2, 0.635], w=[0.671], noise=0.707)
    best = committee.minimize_error(model, State.in_span([[1.2146], [-0.7241]], T=model.T))
    largest = committee.eta_max(model, best)

    def length(eta):
        ramp = committee.piecewise_linear([0, 1e7], [0, eta])
        return committee.integrate(model, best, eta=ramp, alpha=1e8).Q[0, 0, 0]

    assert length(0.95 * largest) < 2 * best.Q[0, 0] < length(1.05 * largest)


@pytest.mark.parametrize("K", [2, 3])
def test_noisy_linear_students_act_as_one_although_their_minimum_is_a_valley(K):
    model = Model(K, 3, noise=0.1, activation="linear")
    best = committee.minimize_error(model, State.in_span(0.8 * np.eye(K, 3) + 0.05))
    assert committee.eta_max(model, best) == pytest.approx(2 / K, rel=1e-4)
