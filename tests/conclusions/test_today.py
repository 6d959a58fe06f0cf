"""Part IV's conclusions, at rates, starts and sizes that its chapters do not show."""

import numpy as np
import pytest

from lib import committee


def escape_time(model, *, eta, lead, until, **options):
    """When a student's lead towards its own teacher reaches half of its last value."""
    start = committee.State(np.eye(model.K) / 2, lead * np.eye(model.K, model.M))
    alpha = np.append(0, np.geomspace(0.1, until, 300))
    run = committee.integrate(model, start, eta=eta, alpha=alpha, tolerance=1e-7, **options)
    ahead = run.R[:, 0, 0] - run.R[:, 0, 1]
    return np.interp(ahead[-1] / 2, np.maximum.accumulate(ahead), alpha)


def relus_advantage(K, **options):
    slow = escape_time(committee.Model(K, K + 1), until=10_000, **options)
    return slow / escape_time(committee.Model(K, K + 1, activation="relu"), until=600, **options)


def test_relus_advantage_grows_with_the_committee_from_a_smaller_lead_too():
    small, large = (relus_advantage(K, eta=1, lead=0.005, first_order=True) for K in (3, 12))
    assert large > 2 * small > 2


@pytest.mark.parametrize("K", [3, 6])
def test_the_kicks_take_back_part_of_relus_advantage(K):
    real, flow = (relus_advantage(K, eta=0.2, lead=0.05, first_order=f) for f in (False, True))
    assert 1 < real < 0.9 * flow


def rate_of_escape(K, M, activation):
    """The growth rate of a tiny lead, long after everything else has settled."""
    model, flow = committee.Model(K, M, activation=activation), {"eta": 1, "first_order": True}
    alike = committee.State(np.eye(K) / 4, np.zeros((K, M)))
    plateau = committee.integrate(model, alike, alpha=[0, 20_000], **flow).state(-1)
    move = 1e-4 * (np.eye(K, M) - np.roll(np.eye(K, M), 1, axis=0))
    moved = committee.State(plateau.Q + move @ move.T, plateau.R + move)
    return np.sum(committee.velocity(model, moved, **flow).R * move) / np.sum(move**2)


@pytest.mark.parametrize("teachers_each", [1, 1.5])
def test_doubling_a_committee_halves_erfs_rate_of_escape_and_leaves_relus(teachers_each):
    for activation, factor in ("erf", 2), ("relu", 1):
        small, large = (rate_of_escape(K, round(teachers_each * K), activation) for K in (6, 12))
        assert small / large == pytest.approx(factor, rel=0.07)


@pytest.mark.parametrize("M, seed", [(2, 0), (4, 1)])
def test_relu_students_of_erf_teachers_become_parallel_but_not_equal(M, seed):
    model = committee.Model(M, M, activation="relu", teacher_activation="erf")
    start = committee.random_state(model, N=10, rng=seed)
    run = committee.integrate(model, start, eta=1, alpha=[0, 300], first_order=True, tolerance=1e-7)
    directions = run.R[-1] / np.sqrt(run.Q[-1].diagonal())[:, None]
    np.testing.assert_allclose(directions, M**-0.5, rtol=0, atol=0.02)
    assert np.ptp(np.sqrt(run.Q[-1].diagonal())) > 0.02


def unequal(K, M, loud, ratio):
    fractions, variances = np.array([loud, 1 - loud]), np.array([ratio, 1])
    scaled = variances / (fractions @ variances)
    return committee.Model(K, M, input_variances=scaled, input_fractions=fractions)


@pytest.mark.parametrize("K, M, eta, loud", [(3, 4, 0.1, 0.1), (3, 4, 1, 0.3), (5, 7, 0.4, 0.02)])
def test_loud_inputs_hasten_the_escape_and_leave_the_residual_error(K, M, eta, loud):
    models = [unequal(K, M, loud, ratio) for ratio in (1, 30)]
    equal, spread = (escape_time(m, eta=eta, lead=0.01, until=1e4) for m in models)
    assert spread < equal / 2
    start = committee.State(np.eye(K) / 2, 0.01 * np.eye(K, M))
    ends = [committee.integrate(m, start, eta=eta, alpha=[0, 1e5]) for m in models]
    assert ends[1].generalization_error[-1] == pytest.approx(ends[0].generalization_error[-1])


def test_from_a_far_smaller_head_start_the_plateau_returns():
    alpha, model = np.linspace(0, 400, 401), unequal(3, 4, 0.1, 100)
    undecided = committee.State(np.eye(3) / 2, np.zeros((3, 4)))
    plateau = committee.integrate(committee.Model(3, 4), undecided, eta=0.5, alpha=[0, 5000])

    def time_on_the_plateau(lead):
        start = committee.State(np.eye(3) / 2, lead * np.eye(3, 4))
        errors = committee.integrate(model, start, eta=0.5, alpha=alpha).generalization_error
        return np.sum(abs(errors / plateau.generalization_error[-1] - 1) < 0.05)

    assert time_on_the_plateau(1e-9) > 20 * time_on_the_plateau(0.05)


def excess(model, start, eta, A):
    run = committee.integrate(model, start, eta=eta, alpha=[0, A], tolerance=1e-9)
    return run.generalization_error[-1] - committee.fixed_point(model).generalization_error


def cosine(peak, A):
    return lambda alpha: peak * np.cos(np.pi * alpha / (2 * A)) ** 2


def ramp(peak, A):
    return committee.piecewise_linear([0, A], [peak, 0])


@pytest.mark.parametrize("K, M, lead", [(3, 4, 0.1), (4, 6, 0.03)])
def test_with_time_to_spare_a_tuned_cosine_or_ramp_beats_a_tuned_constant(K, M, lead):
    model, start = committee.Model(K, M), committee.State(np.eye(K) / 2, lead * np.eye(K, M))
    A, peaks = 1000, np.geomspace(0.05, 1, 10)
    constant = min(excess(model, start, peak, A) for peak in peaks)
    for shape in cosine, ramp:
        assert min(excess(model, start, shape(peak, A), A) for peak in peaks) < constant / 4


@pytest.mark.parametrize("K, A, peak, N", [(3, 900, 0.6, 10**9), (4, 1000, 0.5, 10**6)])
def test_from_random_starts_holding_the_rate_protects_and_tripling_it_does_not(K, A, peak, N):
    model, rng = committee.Model(K, K + 1), np.random.default_rng(0)
    starts = [committee.random_state(model, N=N, rng=rng) for _ in range(6)]
    held, *rivals = (
        np.log([excess(model, start, eta, A) for start in starts])
        for eta in [
            committee.piecewise_linear([0, A / 2, A], [peak, peak, 0]),
            cosine(peak, A),
            cosine(3 * peak, A),
        ]
    )
    for margin in rivals - held - np.log(4):
        assert margin.mean() > 3 * margin.std(ddof=1) / np.sqrt(len(starts))


def ranked(K, M, beta):
    return committee.Model(K, M, w=np.arange(1.0, M + 1) ** -beta, v=np.full(K, 0.2))


def short_start(model, length, seed, N=1000):
    J = np.random.default_rng(seed).normal(0, length / np.sqrt(N), (model.K, N))
    return committee.State(Q=J @ J.T, R=J[:, : model.M])


@pytest.mark.parametrize("M, beta, length, eta_v", [(16, 1, 0.5, 1), (24, 0.8, 0.1, 0.2)])
def test_a_ranked_teacher_leaves_the_tail_of_a_sum(M, beta, length, eta_v):
    K, flow = 4, {"eta": 1, "eta_v": eta_v, "first_order": True, "tolerance": 1e-6}
    model = ranked(K, M, beta)
    run = committee.integrate(model, short_start(model, length, 0), alpha=[0, 2e5], **flow)
    tail = (np.pi - 3) / (6 * np.pi) * np.sum(model.teacher_weights[K - 1 :] ** 2)
    # The estimate is for large K, and is up to 5% too high at K=3.
    assert run.generalization_error[-1] == pytest.approx(tail, rel=0.05)


def test_a_steep_teacher_is_better_copied_and_shared_than_the_tail_of_its_sum():
    K, model = 4, ranked(4, 12, 2)
    flow = {"eta": 1, "eta_v": 1, "first_order": True, "tolerance": 1e-7}
    run = committee.integrate(model, short_start(model, 0.1, 1), alpha=[0, 1e7], **flow)
    tail = (np.pi - 3) / (6 * np.pi) * np.sum(model.teacher_weights[K - 1 :] ** 2)
    assert run.generalization_error[-1] < 0.9 * tail
    cosines = abs(run.R[-1]) / np.sqrt(run.Q[-1].diagonal())[:, None]
    assert cosines.max(axis=0)[:K].min() > 0.9


def test_at_a_small_rate_the_kicks_leave_a_ranked_teachers_staircase_as_it_is():
    model, eta = ranked(4, 12, 1), 0.05
    start, alpha = short_start(model, 0.1, 0), np.append(0, np.geomspace(3, 3000, 40)) / eta
    real, flow = (
        committee.integrate(model, start, eta=eta, eta_v=eta, alpha=alpha, first_order=first)
        for first in (False, True)
    )
    np.testing.assert_allclose(real.generalization_error, flow.generalization_error, rtol=0.05)
