"""Part III's conclusions, at rates, starts and sizes that its chapters do not show."""

import numpy as np
import pytest

from lib import committee, hebbian, recycled


def mean_and_error(values):
    return np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))


def is_above(higher, lower):
    """Whether two independent samples' means differ by three standard errors."""
    (a, da), (b, db) = mean_and_error(higher), mean_and_error(lower)
    return a - b > 3 * np.hypot(da, db)


@pytest.mark.parametrize("K, L, seed", [(3, 1, 0), (3, 1, 1), (4, 2, 0), (5, 5, 0)])
def test_any_nearby_start_ends_up_in_an_uneven_mode_the_slowest_of_all(K, L, seed):
    model = committee.Model(K, K + L)
    best, modes = committee.fixed_point(model).state().R, committee.spectrum(model)
    start = committee.State.in_span(best + np.random.default_rng(seed).normal(0, 0.01, best.shape))
    alpha = np.array([0, 10, 11]) / -modes.eigenvalues[0]
    run = committee.integrate(model, start, eta=1, alpha=alpha, first_order=True)
    _, before, after = np.linalg.norm(run.R - best, axis=(1, 2))
    assert modes.families[0] == "uneven"
    assert np.log(before / after) == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize("K, M, eta, seed", [(3, 4, 0.2, 1), (3, 4, 0.4, 2), (2, 4, 0.4, 3)])
def test_a_small_committee_with_both_layers_trained_copies_and_averages(K, M, eta, seed):
    def rate(alpha):
        return np.minimum(eta, 600 / np.maximum(alpha, 1))

    model = committee.Model(K, M)
    start = committee.random_state(model, N=20, rng=seed)
    run = committee.integrate(model, start, eta=rate, eta_v=rate, alpha=[0, 1e6])
    # The loud unit is still creeping up when the run ends.
    np.testing.assert_allclose(np.sort(run.v[-1]), [*[1] * (K - 1), M - K + 1], rtol=0.02)


@pytest.mark.parametrize("l", [0.3, 5])
def test_normalized_committees_approach_the_strong_limit_as_one_over_K(l):
    limit = committee.strong_limit(l)
    gaps = []
    for K in 100, 1000:
        five = committee.ansatz_asymptotics(committee.Model(K, K + round(l * K), normalized=True))
        floor, rate = K * five.residual_error, five.eta_optimal / K**2
        gaps.append([floor / limit.residual_error - 1, rate / limit.eta_optimal - 1])
    np.testing.assert_allclose(np.divide(*gaps), 10, rtol=0.1)


@pytest.mark.parametrize("K, L", [(30, 1), (30, 10), (100, 1)])
def test_missing_units_shake_a_large_committee_as_noise_does_at_large_rates_too(K, L):
    model, rates = committee.Model(K, K + L), np.array([0.01, 1, 3]) / K
    floor = committee.fixed_point(model).generalization_error
    twin = committee.Model(K, K, noise=np.sqrt(2 * floor))
    excess = committee.residual_error(model, eta=rates) - floor
    np.testing.assert_allclose(excess, committee.residual_error(twin, eta=rates), rtol=0.01)


@pytest.mark.parametrize("a, alpha", [(0.7, 32), (0.5, np.inf)])
def test_adatron_over_trains_at_a_low_rate(a, alpha):
    task = recycled.Perceptron(hebbian.Model(a, alpha, eta=0.1), rule="adatron")
    errors = recycled.simulate(task, 2.0 ** np.arange(11), N=200, runs=6, rng=0)
    errors = errors.generalization_error
    assert is_above(errors[:, -1], errors[:, errors.mean(axis=0).argmin()])


@pytest.mark.parametrize("eta, R0", [(0.1, 0), (3, 0), (1, 0.5)])
def test_the_perceptron_rule_rests_at_one_tilt_whatever_its_rate_and_start(eta, R0):
    a, t = 0.7, np.linspace(300, 600, 16)
    task = recycled.Perceptron(hebbian.Model(a, np.inf, eta=eta, R0=R0), rule="perceptron")
    runs = recycled.simulate(task, t, N=400, runs=12, rng=0)
    r, error = mean_and_error((runs.R / np.sqrt(runs.Q)).mean(axis=1))
    assert abs(r - (1 - 2 * np.exp(-(a**2) / 2))) < 4 * error


@pytest.mark.parametrize("a, R0", [(1.5, 0), (2, 0.9)])
def test_annealing_shortens_a_perceptron_and_leaves_its_tilt(a, R0):
    t, fresh = np.linspace(300, 600, 16), hebbian.Model(a, np.inf, R0=R0)
    task = recycled.Perceptron(fresh, rule="perceptron", eta=lambda t: 10 / (10 + t))
    runs = recycled.simulate(task, t, N=400, runs=12, rng=0)
    r, error = mean_and_error((runs.R / np.sqrt(runs.Q)).mean(axis=1))
    assert abs(r - (1 - 2 * np.exp(-(a**2) / 2))) < 4 * error
    assert np.sqrt(runs.Q[:, -1]).max() < 10 / (10 + t[-1])


def test_from_other_starts_a_little_decay_gains_a_few_per_cent_at_a_high_rate():
    def score(decay, seed):
        teacher = {"T": [[1, 0.3], [0.3, 2]], "w": [1, 1.5], "noise": 0.7}
        model = committee.Model(4, 2, weight_decay=decay, **teacher)
        start, alpha = committee.random_state(model, N=300, rng=seed), np.linspace(200, 400, 21)
        run = committee.integrate(model, start, eta=1, eta_v=0.02, alpha=alpha, tolerance=1e-6)
        return run.generalization_error.mean()

    none, little, more = np.array([[score(d, s) for s in range(6, 12)] for d in (0, 0.001, 0.003)])
    gain, error = mean_and_error(1 - little / none)
    assert 3 * error < gain < 0.09 - 3 * error and little.mean() < more.mean()


def on_a_set(K, M, *, alpha, eta, lead, t, N=150, runs=8):
    start = committee.State(np.eye(K) / 2, lead * np.eye(K, M))
    task = recycled.Committee(committee.Model(K, M), start, alpha=alpha, eta=eta)
    return recycled.simulate(task, t, N=N, runs=runs, rng=0)


@pytest.mark.parametrize("K, eta, lead", [(2, 1, 0), (2, 0.25, 0.1), (3, 1, 0.1)])
@pytest.mark.parametrize("alpha", [1, 4])
def test_on_a_small_set_the_time_to_stop_follows_the_rate_and_not_the_size(K, eta, lead, alpha):
    t = np.array([2, 24, 512]) / eta
    errors = on_a_set(K, K + 1, alpha=alpha, eta=eta, lead=lead, t=t, runs=12).generalization_error
    for other in 0, 2:
        # The same networks at two times, so the difference is taken run by run.
        gain, error = mean_and_error(errors[:, other] - errors[:, 1])
        assert gain > 3 * error


def share(M, alpha, lead, eta=1, runs=16):
    """The share of two students' difference that lies along the teachers."""
    found = on_a_set(2, M, alpha=alpha, eta=eta, lead=lead, t=512 / eta, N=250, runs=runs)
    Q, R = found.Q[:, -1], found.R[:, -1]
    return np.sum((R[:, 0] - R[:, 1]) ** 2, axis=1) / (Q[:, 0, 0] - 2 * Q[:, 0, 1] + Q[:, 1, 1])


def test_a_head_start_lowers_the_data_that_specialisation_needs_and_most_when_matched():
    helped = share(2, 6, lead=0.1, runs=32)
    assert is_above(helped, share(2, 6, lead=0, runs=32))
    assert is_above(helped, share(3, 6, lead=0.1))
    assert is_above(share(3, 7, lead=0.1, runs=32), share(3, 7, lead=0, runs=32))


@pytest.mark.parametrize("M", [2, 3])
def test_at_half_the_rate_the_students_still_specialise_between_the_same_sizes(M):
    (low, below), (high, above) = (mean_and_error(share(M, a, 0, eta=0.5)) for a in (5, 14))
    assert low + 3 * below < 0.5 < high - 3 * above


@pytest.mark.parametrize("K, L", [(3, 2), (5, 1), (10, 10)])
def test_a_missing_unit_opens_nearly_the_gap_that_noise_does(K, L):
    model = committee.Model(K, K + L)
    point = committee.fixed_point(model)
    state = point.state()
    soft = 1 + state.Q.diagonal()
    hessian = 2 / np.pi / np.sqrt(np.outer(soft, soft) - state.Q**2)
    gap = np.trace(np.linalg.solve(hessian, committee.velocity(model, state, eta=1).Q))
    assert gap == pytest.approx(2 * K * point.generalization_error, rel=0.15)
