from functools import partial

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import fsolve

from lib import committee
from lib.committee._motion import newton
from tests.benchmarks import textbook
from tests.committee.cases import random_case, seeded_start

MODEL = committee.Model(K=3, M=4)


def reference(start, eta, alpha):
    C = np.block([[start.Q, start.R], [start.R.T, np.eye(start.R.shape[1])]])
    return textbook.errors(C, len(start.Q), eta, np.asarray(alpha, float))


def test_figure_1_lingers_at_the_symmetric_saddle_and_ends_at_the_reference_error():
    def symmetric(x):
        return np.block(
            [[x[0] * np.eye(3) + x[1], np.full((3, 4), x[2])], [np.full((4, 3), x[2]), np.eye(4)]]
        )

    root = fsolve(
        lambda x: textbook.velocity(symmetric(x), 3, 0.2)[0, [0, 1, 3]], [0.05, 0.27, 0.27]
    )
    saddle = committee.State(symmetric(root)[:3, :3], symmetric(root)[:3, 3:])
    start = committee.random_state(MODEL, rng=0)
    run = committee.integrate(MODEL, start, eta=0.2, alpha=[0, 2400, 1e9])
    _, plateau, end = run.generalization_error
    # The slowest approach to the saddle is not over when the escape begins.
    assert plateau == pytest.approx(committee.generalization_error(MODEL, saddle), abs=2e-6)
    assert end == pytest.approx(0.01533238, abs=5e-9)


@pytest.mark.parametrize("dense", [2000, 0])
def test_the_error_is_right_to_1e_8_through_the_escape(dense, monkeypatch):
    monkeypatch.setattr(newton, "_DENSE", dense)
    start, alpha = seeded_start(MODEL, 1e-3), np.linspace(0, 4000, 81)
    run = committee.integrate(MODEL, start, eta=0.2, alpha=alpha)
    np.testing.assert_allclose(
        run.generalization_error, reference(start, 0.2, alpha), rtol=0, atol=1e-8
    )


@pytest.mark.parametrize("dense", [100, 0])
def test_the_papers_start_leaves_the_plateau_on_time(dense, monkeypatch):
    monkeypatch.setattr(newton, "_DENSE", dense)
    start, alpha = committee.random_state(MODEL, rng=0), np.linspace(0, 6000, 1201)
    ours = committee.integrate(MODEL, start, eta=0.2, alpha=alpha).generalization_error
    escapes = [alpha[np.argmax(e < 0.025)] for e in (ours, reference(start, 0.2, alpha))]
    assert escapes[0] == pytest.approx(escapes[1], rel=0.01) and escapes[1] > 3000


def test_a_saddle_that_no_swap_of_two_units_preserves_is_left_on_time():
    model, alpha = committee.Model(2, 6), np.linspace(0, 3e7, 401)
    R = committee.fixed_point(model).state().R + 1e-10 * np.outer([1, -1], [0, 0, 1, 1, 1, 1])
    start = committee.State.in_span(R)
    ours = committee.integrate(model, start, eta=1e-3, alpha=alpha).generalization_error
    theirs = reference(start, 1e-3, alpha)
    escapes = [np.argmin(np.diff(e[20:])) + 20 for e in (ours, theirs)]
    assert theirs[20] - theirs[-1] > 1e-6 and abs(escapes[0] - escapes[1]) <= 0.01 * escapes[1]


@pytest.mark.parametrize("R", [0.1 * np.eye(2, 4), [[0, 0.1, 0, 0.2], [0.2, 0, 0.1, 0]]])
def test_students_that_mirror_each_other_on_different_teachers_stay_so(R):
    model, start = committee.Model(2, 4), committee.State(np.eye(2) / 2, R)
    run = committee.integrate(model, start, eta=0.2, alpha=[0, 2e5, 1e9])
    assert (run.Q[:, 0, 0] == run.Q[:, 1, 1]).all()
    if start.R.max() == 0.1:
        assert run.generalization_error[1:] == pytest.approx(0.03804092, abs=5e-9)


def test_the_answer_does_not_depend_on_the_times_asked_for():
    start = committee.random_state(MODEL, rng=0)
    few, many = (
        committee.integrate(MODEL, start, eta=0.2, alpha=np.linspace(0, 3600, n)) for n in (2, 901)
    )
    np.testing.assert_array_equal(few.R[-1], many.R[-1])


@pytest.mark.parametrize("seed, tolerance", [(1e-4, 1e-6), (1e-4, 1e-4), (1e-8, 1e-5)])
def test_a_loose_tolerance_follows_a_smaller_asymmetry(seed, tolerance):
    alpha = np.linspace(0, 4000, 401)
    start = committee.State(np.eye(3) / 2, seed * np.eye(3, 4))
    loose, tight = (
        committee.integrate(MODEL, start, eta=0.2, alpha=alpha, tolerance=t)
        for t in (tolerance, None)
    )
    escapes = [alpha[np.argmax(run.generalization_error < 0.025)] for run in (loose, tight)]
    assert escapes[0] == pytest.approx(escapes[1], rel=0.03) and escapes[1] > 500


def test_a_seed_below_the_solvers_tolerance_still_ends_the_plateau_on_time():
    silent = committee.State(np.zeros((3, 3)), np.zeros((3, 4)))
    plateau = committee.integrate(MODEL, silent, eta=0.2, alpha=[0, 1e3]).state(-1)
    spread = committee.State(plateau.Q + 0.01 * np.eye(3), plateau.R)
    plateau = committee.integrate(MODEL, spread, eta=0.2, alpha=[0, 1e4]).state(-1)
    start = committee.State(plateau.Q, plateau.R + 1e-12 * np.eye(3, 4))
    alpha = np.linspace(0, 6000, 601)
    ours = committee.integrate(MODEL, start, eta=0.2, alpha=alpha).generalization_error
    escapes = [alpha[np.argmax(e < 0.025)] for e in (ours, reference(start, 0.2, alpha))]
    assert escapes[0] == pytest.approx(escapes[1], rel=0.01) and escapes[1] > 2000


@pytest.mark.parametrize(
    "J",
    [
        np.zeros((3, 5)),
        np.tile([0.1, 0.2, 0.3, 0, 0.4], (3, 1)),
        np.eye(3, 5) / 2 + np.eye(3, 5, 1) / 7,
    ],
    ids=["Q = 0", "identical students", "inside the teachers' span"],
)
def test_singular_starts_follow_the_textbook_equations(J):
    start, alpha = committee.State.from_weights(J, np.eye(4, 5)), [0, 1, 10, 50]
    run = committee.integrate(MODEL, start, eta=0.5, alpha=alpha)
    np.testing.assert_allclose(
        run.generalization_error, reference(start, 0.5, alpha), rtol=0, atol=5e-9
    )


def test_identical_students_stay_identical_for_ever():
    J = np.tile([0.1, 0.2, 0.3, 0, 0.4], (3, 1))
    run = committee.integrate(
        MODEL, committee.State.from_weights(J, np.eye(4, 5)), eta=0.2, alpha=[0, 1e9]
    )
    assert np.ptp(run.Q[-1]) == 0 and not np.ptp(run.R[-1], axis=0).any()


def test_annealing_to_1e9_keeps_the_linear_theorys_prefactor():
    theory, alpha = committee.ansatz_asymptotics(MODEL), np.array([100, 1e7, 1e9])
    start = committee.fixed_point(MODEL).state()
    run = committee.integrate(MODEL, start, eta=committee.annealed(20), alpha=alpha)
    excess = alpha * (run.generalization_error - theory.residual_error)
    np.testing.assert_allclose(excess[1:], theory.prefactor(20), rtol=1e-3)


def test_diverging_weights_are_followed_and_then_refused():
    start = seeded_start(MODEL, 0.1)
    run = committee.integrate(MODEL, start, eta=20, alpha=[0, 200])
    assert run.Q[-1, 0, 0] > 1000
    np.testing.assert_allclose(
        run.generalization_error, reference(start, 20, [0, 200]), rtol=0, atol=1e-8
    )
    with pytest.raises(OverflowError, match="diverged.*lower eta"):
        committee.integrate(MODEL, start, eta=1e6, alpha=[0, 1000])


@pytest.mark.parametrize("seed", range(12))
def test_gradient_flow_never_raises_the_error(seed):
    model, start = random_case(seed)
    alpha = np.linspace(0, 200, 50)
    run = committee.integrate(model, start, eta=1, eta_v=seed % 2, alpha=alpha, first_order=True)
    assert np.diff(run.generalization_error).max() < 1e-10


@pytest.mark.parametrize("seed", range(12))
def test_overlaps_stay_those_of_real_vectors(seed):
    model, start = random_case(seed, noise=0.1 * (seed % 3), weight_decay=0.01 * (seed % 2))
    run = committee.integrate(model, start, eta=0.5, eta_v=0.1, alpha=np.linspace(0, 500, 20))
    for Q, R in zip(run.Q, run.R, strict=True):
        assert np.linalg.eigvalsh(np.block([[Q, R], [R.T, model.T]]))[0] > -1e-8


def test_schedules_for_both_layers_match_an_explicit_solver():
    model, start = random_case(1, 2, 3, noise=0.2, weight_decay=0.01)

    def flow(alpha, y):
        state = committee.State(y[:4].reshape(2, 2), y[4:10].reshape(2, 3), y[10:])
        rate = committee.velocity(model, state, eta=3 / alpha, eta_v=1 / alpha)
        return np.concatenate([rate.Q.ravel(), rate.R.ravel(), rate.v])

    y = np.concatenate([start.Q.ravel(), start.R.ravel(), model.v])
    expected = solve_ivp(flow, (5, 50), y, "DOP853", rtol=1e-11, atol=1e-12).y[:, -1]
    run = committee.integrate(
        model, start, eta=committee.annealed(3), eta_v=lambda a: 1 / a, alpha=[5, 50]
    )
    np.testing.assert_allclose(
        [*run.Q[-1].flat, *run.R[-1].flat, *run.v[-1]], expected, rtol=0, atol=1e-8
    )


def test_a_pulse_after_a_pause_is_not_stepped_over():
    start = seeded_start(MODEL, 0.1)
    pulse = committee.integrate(
        MODEL, start, eta=lambda a: 0.5 * (abs(a - 505) < 5), alpha=[0, 1000]
    )
    direct = committee.integrate(MODEL, start, eta=0.5, alpha=[0, 10])
    np.testing.assert_allclose(pulse.R[-1], direct.R[-1], rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    "schedule, area",
    [(lambda a: a * np.exp(-a), 1), (lambda a: 1.0 * (abs(a - 0.51) < 0.01), 0.02)],
    ids=["warm-up", "early pulse"],
)
def test_a_schedule_that_is_zero_at_every_reported_time_still_acts(schedule, area):
    # Under gradient flow only the area under the schedule matters.
    flow = partial(committee.integrate, MODEL, seeded_start(MODEL, 0.1), first_order=True)
    expected = flow(eta=1, alpha=[0, area]).R
    np.testing.assert_allclose(flow(eta=schedule, alpha=[0, 1e9]).R, expected, rtol=0, atol=1e-8)


def test_a_schedule_may_fall_to_zero_at_the_last_time():
    first, last = 0.3, 0.9
    assert first + (last - first) > last
    flow = partial(committee.integrate, MODEL, seeded_start(MODEL, 0.1), first_order=True)
    ramp = flow(eta=lambda a: last - a, alpha=[last], start_alpha=first)
    np.testing.assert_allclose(ramp.R, flow(eta=1, alpha=[0.18]).R, rtol=0, atol=1e-9)


@pytest.mark.parametrize("decay", [1, 1e8])
def test_weight_decay_alone_shrinks_the_students_to_nothing(decay):
    model, start = committee.Model(3, 4, weight_decay=decay), seeded_start(MODEL, 0.1)
    alpha = np.append(np.arange(100) / decay, 1e6)
    run = committee.integrate(model, start, eta=0, alpha=alpha)
    expected = np.exp(-2 * decay * alpha)[:, None, None] * start.Q
    np.testing.assert_allclose(run.Q, expected, rtol=0, atol=1e-9)
    assert run.Q.diagonal(axis1=1, axis2=2).min() >= 0
    for index in range(len(alpha)):
        error = committee.generalization_error(model, run.state(index))
        assert error == pytest.approx(run.generalization_error[index], abs=1e-15)


def test_annealing_from_a_huge_rate_matches_an_explicit_solver():
    start = seeded_start(MODEL, 0.1)

    def flow(log_alpha, y):
        state = committee.State(y[:9].reshape(3, 3), y[9:].reshape(3, 4))
        rate = committee.velocity(MODEL, state, eta=20 * np.exp(-log_alpha))
        return np.exp(log_alpha) * np.append(rate.Q, rate.R)

    span, y = np.log([1e-6, 1e-5]), np.append(start.Q, start.R)
    expected = solve_ivp(flow, span, y, "DOP853", rtol=1e-10, atol=1e-10, first_step=1e-12).y
    run = committee.integrate(MODEL, start, eta=committee.annealed(20), alpha=[1e-6, 1e-5])
    np.testing.assert_allclose(run.Q[-1].ravel(), expected[:9, -1], rtol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_students_too_close_to_tell_apart_never_give_impossible_overlaps(seed):
    J = 1e-10 * np.random.default_rng(seed).standard_normal((3, 10))
    start = committee.State.from_weights(J, np.eye(4, 10))
    # The sign of a rounding error decides between the two outcomes.
    try:
        run = committee.integrate(MODEL, start, eta=1, alpha=np.linspace(0, 2000, 400))
    except RuntimeError as refusal:
        assert "exactly identical" in str(refusal)
    else:
        assert np.linalg.eigvalsh(run.Q - run.R @ run.R.swapaxes(1, 2)).min() > -1e-4
