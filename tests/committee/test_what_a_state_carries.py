"""A state remembers its teachers, its own output weights and its time."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from lib import committee, recycled
from lib.committee import Model, State

MODEL, START = Model(3, 4), State(np.eye(3) / 2, 0.1 * np.eye(3, 4))
B, J = np.array([[1, 0, 0], [0.8, 0.6, 0]]), 0.3 * np.array([[1, 0, 1], [0, 1, 1]])
SKEW = Model(2, 2, T=B @ B.T)
simulate = partial(committee.simulate, N=50, rng=0)
both = pytest.mark.parametrize("train", [committee.integrate, simulate], ids=["theory", "runs"])
PLAIN = State(J @ J.T, J @ B.T)


@pytest.mark.parametrize(
    "make",
    [
        lambda: State.from_weights(J, B),
        lambda: State.in_span(J @ B.T, T=B @ B.T),
        lambda: committee.integrate(SKEW, PLAIN, eta=0.1, alpha=0.1).state(0),
        lambda: simulate(SKEW, PLAIN, eta=0.1, alpha=0.1).state(0),
        lambda: committee.minimize_error(SKEW, PLAIN),
    ],
    ids=["weights", "span", "theory", "runs", "minimum"],
)
def test_a_model_with_other_teachers_refuses_a_state_and_says_what_to_pass(make):
    state = make()
    for call in committee.generalization_error, partial(recycled.Committee, alpha=1, eta=1):
        with pytest.raises(ValueError, match=r"pass T=sta..\.T"):
            call(Model(2, 2), state)
        call(Model(2, 2, T=state.T.astype(np.float32)), state)


def test_real_weights_have_the_error_of_their_own_teachers():
    assert committee.generalization_error(SKEW, State.from_weights(J, B)) == pytest.approx(
        0.442, abs=5e-4
    )
    assert committee.generalization_error(Model(2, 2), PLAIN) == pytest.approx(0.180, abs=5e-4)


def test_orthonormal_teachers_in_float32_are_orthonormal():
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(784, 4)).astype(np.float32)).Q.T
    state = State.from_weights(basis[:3], basis)
    assert committee.generalization_error(MODEL, state) == pytest.approx(1 / 6, abs=1e-5)


@pytest.mark.parametrize("variances", [[4], [0.5, 1.5]])
def test_weights_on_white_inputs_are_refused_by_a_model_with_bands(variances):
    with pytest.raises(ValueError, match="assumes white inputs"):
        committee.generalization_error(
            replace(SKEW, input_variances=variances), State.from_weights(J, B)
        )


def test_a_run_on_some_bands_is_refused_by_a_model_with_others():
    state = committee.integrate(Model(3, 4, input_variances=[1, 2]), START, eta=1, alpha=1).state(0)
    with pytest.raises(ValueError, match="spread otherwise"):
        committee.generalization_error(Model(3, 4, input_variances=[2, 1]), state)


def test_untrained_output_weights_are_the_models():
    state = committee.integrate(MODEL, START, eta=0.5, alpha=300).state(-1)
    error = committee.generalization_error(Model(3, 4, normalized=True), state)
    assert error == pytest.approx(0.00558, abs=5e-6)


@both
def test_output_weights_travel_if_they_were_trained_or_given(train):
    def after(start, **options):
        return train(MODEL, start, eta=0.5, alpha=(start.alpha or 0) + 1, **options).state(-1)

    assert after(after(START)).v is None and after(START, eta_v=lambda a: 0 * a).v is None
    for state in after(START, eta_v=0.5), replace(START, v=np.ones(3)):
        np.testing.assert_allclose(after(after(state)).v, state.v, rtol=1e-14)


def test_output_weights_do_not_travel_before_their_training_begins():
    run = committee.integrate(MODEL, START, eta=0.5, eta_v=lambda a: 0.1 * (a > 3), alpha=[3, 4])
    assert run.state(0).v is None and run.state(1).v is not None


@both
@pytest.mark.parametrize("eta", [lambda a: 1 / (a - 1), committee.annealed(1)])
def test_a_rate_that_fails_before_the_first_alpha_names_the_remedy(train, eta):
    with pytest.raises(ValueError, match="starts at α = 0.*pass start_alpha=2"):
        train(MODEL, replace(START, alpha=0), eta=eta, alpha=[2, 3])


def test_the_first_time_reported_is_not_the_start():
    run = committee.integrate(MODEL, START, eta=0.5, alpha=[100, 200, 300])
    assert run.generalization_error[0] == pytest.approx(0.0385, abs=5e-5)


@both
@pytest.mark.parametrize(
    "eta, own, given, expected",
    [
        (0.5, None, None, 0),
        (0.5, None, 1, 1),
        (0.5, 1.5, None, 1.5),
        (0.5, 1.5, 0, 0),
        (0.5, 7, 2, 2),
        (0.5, 2 + 1e-15, None, 2),
        (committee.annealed(1), None, None, 2),
        (committee.annealed(1), 1.5, None, 1.5),
        (lambda a: a**-0.05, None, None, 2),
        (lambda a: np.log1p(1 / a), None, None, 2),
        (lambda a: min(1, 1 / a), None, None, 0),
        (lambda a: np.minimum(1, 1 / a), None, None, 0),
        (lambda a: 1 / (1 + a**0.1), None, None, 0),
        (lambda a: np.sin(a / 2) / a, None, None, 0),
    ],
)
def test_training_starts_when_the_rules_say(train, eta, own, given, expected):
    run = train(MODEL, replace(START, alpha=own), eta=eta, alpha=[2, 3], start_alpha=given)
    whole = train(MODEL, START, eta=eta, alpha=[expected, 2, 3], start_alpha=expected)
    assert run.settings.start_alpha == expected and run.state(-1).alpha == 3
    np.testing.assert_allclose(whole.Q[..., 0, :, :].squeeze(), START.Q, rtol=0, atol=1e-14)
    np.testing.assert_allclose(run.Q, whole.Q[..., 1:, :, :], rtol=0, atol=1e-8)


def test_starts_that_disagree_need_a_time():
    starts = [START, replace(START, alpha=1)]
    with pytest.raises(ValueError, match="pass start_alpha"):
        simulate(MODEL, starts, eta=1, alpha=2)
    assert simulate(MODEL, starts, eta=1, alpha=2, start_alpha=1).settings.start_alpha == 1


def test_the_best_schedule_starts_when_training_does():
    model, start = Model(1, 1, noise=0.5), State([[0.5]], [[0]])
    best = partial(committee.optimal_schedule, model, alpha=[10, 20], knots=2)
    assert best(start).alpha == (0, 20) and best(replace(start, alpha=4)).alpha == (4, 20)
    assert best(start, start_alpha=10).alpha == (10, 20)


def test_a_fixed_set_ignores_a_states_time():
    tasks = [recycled.Committee(MODEL, s, alpha=2, eta=1) for s in (START, replace(START, alpha=1))]
    np.testing.assert_array_equal(*(recycled.simulate(task, 2, N=20, rng=0).Q for task in tasks))


def test_states_are_equal_if_all_that_they_carry_is():
    state = State.from_weights(J, B)
    assert len({state, pickle.loads(pickle.dumps(state)), State.from_weights(J, B), PLAIN}) == 2
    assert replace(START, alpha=1) != START == State(START.Q, START.R)


@both
@pytest.mark.parametrize("alpha", [500, [100, 500], 1000, [1000, 1000]])
def test_a_run_that_would_train_for_no_time_is_refused(train, alpha):
    with pytest.raises(ValueError, match="already at α = 1000.*pass alpha=.*start_alpha=0"):
        train(MODEL, replace(START, alpha=1000), eta=0.05, alpha=alpha)
    with pytest.raises(ValueError, match=r"no bound at 0.*alpha=\[100, 1000\]"):
        train(MODEL, START, eta=committee.annealed(20), alpha=1000)


def test_each_remedy_trains_for_the_time_that_was_meant():
    model = Model(2, 2, noise=0.3)
    start = committee.random_state(model, N=1000, rng=0)
    state = committee.integrate(model, start, eta=1, alpha=1000).state(-1)
    for times in {"alpha": 1500}, {"alpha": [0, 500]}, {"alpha": 500, "start_alpha": 0}:
        run = committee.integrate(model, state, eta=0.05, **times)
        assert run.generalization_error[-1] == pytest.approx(0.00132, abs=5e-6)


@both
@pytest.mark.parametrize("ours, theirs", [(None, [4, 1]), ([4], None), ([4, 1], [8, 2])])
def test_a_run_is_refused_by_a_model_with_other_inputs(train, ours, theirs):
    state = train(Model(3, 4, input_variances=ours), START, eta=0.1, alpha=1).state(0)
    with pytest.raises(ValueError, match="assumes white inputs|other variances"):
        committee.generalization_error(Model(3, 4, input_variances=theirs), state)
