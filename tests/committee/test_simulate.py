"""Each statistical check allows 4.5 standard errors, which chance exceeds once in 150,000."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import erf

from lib import committee
from lib.committee._simulation import overlap_kernel
from lib.committee._simulation.run import OverlapRun
from lib.committee._simulation.setup import Setup
from tests.committee.cases import random_case, seeded_start

MODEL = committee.Model(K=3, M=4)


def z_scores(a, b):
    return (a.mean(axis=0) - b.mean(axis=0)) / np.sqrt((a.var(axis=0) + b.var(axis=0)) / len(a))


def last(runs):
    return np.hstack([x[:, -1].reshape(len(x), -1) for x in (runs.Q, runs.R, runs.v)])


SINGULAR = (
    committee.Model(2, 2, T=[[1, 1], [1, 1]]),
    committee.State(np.zeros((2, 2)), np.zeros((2, 2))),
)


@pytest.mark.parametrize(
    "model, start, N",
    [
        (MODEL, seeded_start(MODEL, 0.2), 9),
        (committee.Model(2, 3, normalized=True), seeded_start(committee.Model(2, 3), 0.2), 5),
        (*random_case(0, 3, 2, noise=0.3, weight_decay=0.2), 8),
        (*SINGULAR, 6),
        (*random_case(1, 2, 2, input_variances=[2, 0.5], input_fractions=[0.4, 0.6]), 10),
    ],
    ids=["standard", "normalized at N = K + M", "every option", "singular", "smallest band"],
)
def test_fast_and_literal_agree_in_mean_and_variance_at_small_N(model, start, N):
    options = {"eta": committee.annealed(3), "eta_v": 0.3, "alpha": [2, 4], "N": N, "runs": 3000}
    fast = last(committee.simulate(model, start, rng=1, **options))
    literal = last(committee.simulate(model, start, rng=2, method="literal", **options))
    assert np.abs(z_scores(fast, literal)).max() < 4.5
    assert np.abs(z_scores(*((x - x.mean(axis=0)) ** 2 for x in (fast, literal)))).max() < 4.5


def test_one_literal_step_is_equation_1():
    model, start = random_case(0, 2, 3, weight_decay=0.5)
    options = {
        "eta": 0.7,
        "N": 20,
        "rng": 0,
        "method": "literal",
        "inputs": "binary",
        "keep_weights": True,
    }
    before, after = (committee.simulate(model, start, alpha=[0, a], **options) for a in (0, 0.05))
    J, B = before.J[0], before.B[0]
    step = after.J[0] - (1 - 0.5 / 20) * J
    xi = np.sign(step[0])  # The input, up to a sign on which the step does not depend.
    miss = model.w @ erf(B @ xi / np.sqrt(2)) - model.v @ erf(J @ xi / np.sqrt(2))
    delta = model.v * np.sqrt(2 / np.pi) * np.exp(-((J @ xi) ** 2) / 2) * miss
    np.testing.assert_allclose(step, 0.7 / 20 * np.outer(delta, xi), rtol=0, atol=1e-14)
    np.testing.assert_allclose(B @ B.T, model.T, rtol=0, atol=1e-13)
    np.testing.assert_allclose(before.R[0, 0], start.R, rtol=0, atol=1e-13)
    np.testing.assert_allclose(after.Q[0, -1], after.J[0] @ after.J[0].T, rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    "model, start, options",
    [
        (MODEL, seeded_start(MODEL, 0.3), {"eta": 0.5, "alpha": [0, 2, 10, 40]}),
        (
            *random_case(4, 4, 2, noise=0.4, weight_decay=0.02),
            {"eta": 0.5, "eta_v": 0.3, "alpha": [0, 2, 10]},
        ),
        (
            committee.Model(3, 4, normalized=True),
            seeded_start(MODEL, 0.3),
            {"eta": 5, "alpha": [0, 2, 20]},
        ),
    ],
)
def test_large_networks_follow_the_equations(model, start, options):
    theory = committee.integrate(model, start, **options)
    runs = committee.simulate(model, start, N=10_000, runs=64, rng=0, **options)
    for name in "Q", "R", "generalization_error":
        samples = getattr(runs, name)[:, 1:]
        miss = np.abs(samples.mean(axis=0) - getattr(theory, name)[1:])
        assert (miss < 4.5 * samples.std(axis=0, ddof=1) / 8).all()


def test_binary_inputs_follow_the_same_equations():
    start, options = seeded_start(MODEL, 0.3), {"eta": 0.5, "alpha": [0, 3]}
    runs = committee.simulate(
        MODEL, start, N=500, runs=64, rng=0, method="literal", inputs="binary", **options
    )
    error, theory = runs.generalization_error[:, -1], committee.integrate(MODEL, start, **options)
    assert abs(error.mean() - theory.generalization_error[-1]) < 4.5 * error.std(ddof=1) / 8


def test_fluctuations_fall_as_the_root_of_N():
    start = seeded_start(MODEL, 0.3)
    small, large = (
        committee.simulate(MODEL, start, eta=0.5, alpha=[0, 2], N=N, runs=400, rng=N)
        .R[:, -1, 0, 0]
        .std()
        for N in (100, 10_000)
    )
    # The logarithm of each spread has the standard error 1/√800.
    assert abs(np.log(small / large / 10)) < 4.5 * np.sqrt(2 / 800)


def test_the_plateau_grows_as_log_N_over_twice_the_growth_rate():
    model, alpha = committee.Model(K=2, M=2), np.arange(0, 301)
    start = committee.State(np.eye(2) / 2, np.zeros((2, 2)))

    def escape(error):
        assert (error[..., -1] < 0.01).all()
        return alpha[np.argmax(error < 0.01, axis=-1)]

    # Sixteen times N divides the random seed by four, so the equations predict the delay.
    seeded = (committee.State(start.Q, size * np.eye(2)) for size in (4e-3, 1e-3))
    early, late = (
        escape(committee.integrate(model, s, eta=1, alpha=alpha).generalization_error)
        for s in seeded
    )
    small, large = (
        escape(
            committee.simulate(
                model, start, eta=1, alpha=alpha, N=N, runs=48, rng=N
            ).generalization_error
        )
        for N in (200, 3200)
    )
    error = np.sqrt((small.var() + large.var()) / 47)
    assert abs(large.mean() - small.mean() - (late - early)) < 4.5 * error < late - early


def test_a_real_start_has_the_overlaps_of_random_directions():
    model = committee.Model(2, 2, T=[[2, 1], [1, 1]])
    rng = np.random.default_rng(0)
    states = [committee.random_state(model, N=6, rng=rng) for _ in range(2000)]
    squares = np.array(
        [
            [s.Q[0, 1] ** 2 / s.Q[0, 0] / s.Q[1, 1], *(s.R[1] ** 2 / s.Q[1, 1]), s.Q[0, 0]]
            for s in states
        ]
    )
    error = squares.std(axis=0) / np.sqrt(2000)
    assert (np.abs(squares.mean(axis=0) - [1 / 6, 2 / 6, 1 / 6, 0.25]) < 4.5 * error).all()


def test_students_that_differ_by_a_trifle_keep_that_difference():
    """Without learning, only the changes of basis act. A factor of Q would leave 10⁻⁸, or 0."""
    J = np.zeros((2, 12))
    J[:, :4] = np.random.default_rng(0).normal(size=4)
    J[1, 3] += 1e-12
    rule = OverlapRun(Setup.of(committee.Model(2, 2), SINGULAR[1]), None, None, None, 50)._rule(12)
    rule, still = rule._replace(twins=np.arange(2)), np.zeros(1000)
    overlap_kernel.learn(np.random.default_rng(0), rule, J, np.ones(2), 0, still, still)
    assert np.linalg.norm(J[0] - J[1]) == pytest.approx(1e-12, rel=0.01, abs=0)


@pytest.mark.parametrize("freedoms", [1, 2, 3, 30, 10**6])
def test_the_kernels_chi_square_is_chi_square(freedoms):
    """Chance gives so small a p-value once in 100,000."""
    rng = np.random.default_rng(0)
    draws = [overlap_kernel._chi_square.py_func(rng, freedoms) for _ in range(20_000)]
    assert stats.kstest(draws, stats.chi2(freedoms).cdf).pvalue > 1e-5


@pytest.mark.parametrize("method", ["fast", "literal"])
def test_identical_students_are_not_parted_by_rounding(method):
    J = np.array([[1, 2, 0, 1, 3], [2, 0, 1, 0, 1], [1, 2, 0, 1, 3]]) / 8
    model, start = committee.Model(3, 4), committee.State.from_weights(J, np.eye(4, 5))
    options = {"eta": 1, "eta_v": 0.1, "alpha": [0, 3000], "N": 20, "rng": 0}
    R = committee.simulate(model, start, method=method, **options).R[0, -1]
    np.testing.assert_allclose(R[0], R[2], rtol=0, atol=1e-12)
    assert np.abs(R[0] - R[1]).max() > 0.1


def test_each_of_several_starts_has_a_run_of_its_own():
    model, task = committee.Model(2, 3), {"eta": 0.5, "alpha": [0, 3], "N": 50, "rng": 0}
    starts = [committee.random_state(model, N=50, rng=seed) for seed in range(3)]
    together = committee.simulate(model, tuple(starts), **task)
    for run, start in enumerate(starts):
        alone = committee.simulate(model, start, runs=3, **task)
        np.testing.assert_array_equal(together.R[run], alone.R[run])
    for start, options, message in [
        (starts, {"runs": 2}, "runs must be the number of starts, 3"),
        ([], {}, "number of starts must be .* at least 1"),
        ([starts[0], None], {}, r"start\[1\] must be a lib.committee.State"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            committee.simulate(model, start, **task, **options)
