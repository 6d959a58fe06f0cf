"""Any update rule, on a few coordinates or on all of them."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest

import lib
from lib import committee
from lib._core import checks
from lib.committee import Model, State
from lib.committee._simulation.setup import starts_of
from lib.committee._simulation.step_runs import layout
from lib.committee._simulation.step_start import from_states
from tests.committee.cases import random_case
from tests.committee.steps import adagrad, adam, descent, dropout, momentum, muon, plain, sphere
from tests.test_storage import assert_same

MODEL, START = Model(2, 3), State(np.eye(2) / 2, 0.3 * np.eye(2, 3))
BANDED = Model(2, 3, input_variances=[0.25, 4], input_fractions=[0.8, 0.2])
simulate = partial(committee.simulate_step, MODEL, START, alpha=[1, 2], N=60, runs=3, rng=0)


def measured(runs):
    """Return a row of everything that was measured at the last time, for each run."""
    names = "Q R v generalization_error Q_extra R_extra Q_across".split()  # noqa: SIM905
    arrays = [array for name in names if (array := getattr(runs, name, None)) is not None]
    return np.hstack([array[:, -1].reshape(len(array), -1) for array in arrays])


def assert_alike(one, other):
    """Means and variances may miss by 4.5 standard errors, which chance exceeds once in 150,000."""
    samples = measured(one), measured(other)
    for a, b in samples, [(x - x.mean(axis=0)) ** 2 for x in samples]:
        error = np.sqrt(a.var(axis=0) / len(a) + b.var(axis=0) / len(b))
        assert (abs(a.mean(axis=0) - b.mean(axis=0)) <= 4.5 * error + 1e-12).all()


@pytest.mark.parametrize(
    "model, step, options, expected",
    [
        (MODEL, plain, {}, [0.1267, 0.0324]),
        (MODEL, momentum, {"batch": 2, "extra": 2}, [0.1656, 0.0349]),
        (MODEL, sphere, {}, [0.1355, 0.0380]),
        (MODEL, muon, {"batch": 8, "extra": 2}, [0.3526, 0.0648]),
        (MODEL, adagrad, {"scalars": {"sum": 0.1}}, [0.1372, 0.0332]),
        (BANDED, plain, {}, [0.1063, 0.0471]),
        (BANDED, muon, {"batch": 8, "extra": 2}, [0.2170, 0.0730]),
        (BANDED, adagrad, {"scalars": {"sum": 0.1}}, [0.1040, 0.0506]),
    ],
)
def test_it_gives_the_errors_of_4000_literal_runs(model, step, options, expected):
    """Within 4 standard errors of the difference. The reference's own are 0.0004 and 0.0001."""
    runs = committee.simulate_step(
        model, START, step, alpha=[2, 8], N=60, runs=300, rng=0, **options
    )
    errors = runs.generalization_error
    allowed = 4 * np.hypot(errors.std(axis=0) / 300**0.5, [4e-4, 1e-4])
    assert (abs(errors.mean(axis=0) - expected) < allowed).all()


@pytest.mark.parametrize(
    "step, N, batch, extra",
    [
        (momentum, 5, 1, 2),
        (momentum, 6, 3, 2),
        (momentum, 9, 30, 2),
        (momentum, 34, 1, 2),
        (muon, 12, 4, 2),
        (dropout, 32, 2, 0),
        (sphere, 40, 30, 0),
    ],
)
def test_means_and_spreads_are_those_of_literal_training_at_small_N(step, N, batch, extra):
    options = {"alpha": max(30, 3 * batch) / N, "N": N, "batch": batch, "extra": extra}
    model, start = random_case(0, 2, 3, noise=0.3)
    run = partial(committee.simulate_step, model, start, step, runs=1500, **options)
    assert_alike(run(rng=0), run(rng=1, method="literal"))


@pytest.mark.parametrize("sizes", [(5, 70), (6, 7, 90), (9, 12)], ids=str)
def test_bands_too_small_for_all_the_rows_are_those_of_literal_training(sizes):
    bands = {
        "input_variances": [4, 0.3, 1][: len(sizes)],
        "input_fractions": np.divide(sizes, N := sum(sizes)),
    }
    task = *random_case(0, 2, 3, noise=0.3, **bands), momentum
    run = partial(committee.simulate_step, *task, alpha=60 / N, N=N, batch=2, extra=2, runs=800)
    assert_alike(run(rng=0), run(rng=1, method="literal"))


def test_a_covariance_from_a_user_is_served_even_if_some_inputs_never_vary():
    J, B = np.split(np.random.default_rng(0).normal(size=(5, 80)) / 9, [2])
    for variances in np.ones(80), np.repeat([2, 0.5, 0], [20, 50, 10]):
        task = committee.from_weights(J, B, covariance=np.diag(variances))
        options = {"alpha": 0.5, "N": 80, "runs": 400}
        ours = committee.simulate_step(*task, plain, rng=0, **options)
        assert_alike(ours, committee.simulate(*task, eta=0.7, rng=1, **options))


def test_a_running_mean_has_its_own_overlaps_and_the_step_knows_the_time():
    def follow(W, v, batch):
        batch.scalars["last"] = batch.alpha
        J = W[:, :2] + descent(W[:, :2], v, batch)
        return np.concatenate([J, 2 * J], axis=1), v

    runs = simulate(
        follow, alpha=[3, 3.5], start_alpha=3, N=64, batch=8, extra=2, scalars={"last": 0}
    )
    assert (runs.scalars["last"] == [0, 3 + 24 / 64]).all() and list(runs.examples) == [0, 32]
    assert not runs.Q_extra[:, 0].any()
    for ours, expected in (runs.Q_extra, 4 * runs.Q), (runs.R_extra, 2 * runs.R):
        np.testing.assert_allclose(ours[:, 1], expected[:, 1], rtol=1e-12)
    np.testing.assert_allclose(runs.Q_across[:, 1], 2 * runs.Q[:, 1], rtol=1e-12)


def test_the_number_of_coordinates_does_not_grow_with_N():
    # A step may not use that number, so it is read where the runs keep it.
    outset = from_states(starts_of(MODEL, START, 3, np.ones(1), None), 2, None)
    assert layout(outset, 10**15, 1, False) == layout(outset, 100, 1, False) == (24, 32)


def test_adam_learns_on_all_coordinates():
    errors = simulate(adam, alpha=[0, 20], extra=4, method="literal").generalization_error
    assert (errors[:, 1] < errors[:, 0] / 4).all()


@pytest.mark.parametrize("N", [100, 10**8])
def test_a_perfect_student_is_not_mistaken_for_a_bad_step(N):
    def unscaled(W, v, batch):
        J, m = np.split(W, 2, axis=1)
        m = 0.5 * m + batch.N * descent(J, v, batch)
        return np.concatenate([J + 0.1 * m / batch.N, m], axis=1), v

    task = Model(2, 2), State.in_span(np.eye(2))
    runs = committee.simulate_step(*task, unscaled, alpha=500 / N, N=N, extra=2, rng=0)
    assert runs.generalization_error.max() < 1e-14


@pytest.mark.parametrize("method", ["fast", "literal"])
@pytest.mark.parametrize("step, extra", [(plain, 0), (momentum, 3), (dropout, 0)])
def test_only_a_rule_that_treats_them_differently_parts_identical_students(step, extra, method):
    """Left to itself, rounding takes plain descent's rows of R a whole unit apart by α = 3000."""
    task = Model(3, 3), State(np.zeros((3, 3)), np.zeros((3, 3))), step
    R = committee.simulate_step(*task, alpha=30, N=40, extra=extra, rng=0, method=method).R
    assert np.ptp(R, axis=2).max() > 0.01 if step is dropout else not np.ptp(R, axis=2).any()


def test_identical_students_keep_identical_biases():
    def biased(W, v, batch):
        x = W @ batch.inputs.mT + batch.scalars["b"][..., None]
        delta = np.cosh(x) ** -2 * (batch.labels[:, None] - v[:, None] @ np.tanh(x))
        # One student's sum is rounded otherwise.
        batch.scalars["b"] += delta[..., 0] / batch.N * [1, 1 + 1e-15]
        return W + delta @ batch.inputs / batch.N, v

    task = MODEL, State(np.zeros((2, 2)), np.zeros((2, 3))), biased
    b = committee.simulate_step(*task, alpha=20, N=60, scalars={"b": [0.1, 0.1]}, rng=0).scalars[
        "b"
    ]
    assert b[0, 0, 0] == b[0, 0, 1] != 0.1


@pytest.mark.parametrize("extra, step", [(0, plain), (2, momentum)])
def test_the_result_is_saved_and_its_seed_repeats_it(extra, step, tmp_path):
    starts = [committee.random_state(MODEL, N=60, rng=seed) for seed in range(2)]
    run = partial(committee.simulate_step, MODEL, starts, step, alpha=[0, 1], N=60, extra=extra)
    lib.save(runs := run(), tmp_path / "runs.nc")
    assert_same(loaded := lib.load(tmp_path / "runs.nc"), runs)
    assert_same(pickle.loads(pickle.dumps(runs)), runs)
    assert_same(run(rng=loaded.settings.seed), runs)
    np.testing.assert_allclose(runs.R[:, 0], [start.R for start in starts], rtol=0, atol=1e-15)
    assert loaded.settings.step.name == step.__name__ and loaded.state(1, run=1).alpha == 1


def interrupted(W, v, batch):
    if batch.alpha > 0.5:
        raise KeyboardInterrupt
    return W, v


@pytest.mark.parametrize("method", ["fast", "literal"])
@pytest.mark.parametrize(
    "step, error, message",
    [
        (lambda W, v, b: W, TypeError, r"the pair \(W, v\)"),
        (lambda W, v, b: (W[0], v), ValueError, r"return W of shape \(3, 2, .*not \(2, "),
        (lambda W, v, b: (W, v[0]), ValueError, r"return v of shape \(3, 2\)"),
        (lambda W, v, b: (W * np.sqrt(0.5 - b.alpha), v), ValueError, "NaN at α = 0.51.* in run 0"),
        (lambda W, v, b: (1.2 * W, v), OverflowError, "diverged"),
        (lambda W, v, b: (W * np.vecdot(W, W)[..., None] * 9, v), OverflowError, "diverged"),
        (lambda W, v, b: (W, 2 * v), OverflowError, "diverged"),
        (interrupted, KeyboardInterrupt, None),
        ("momentum", TypeError, "step must be a function"),
    ],
)
def test_a_bad_step_is_named(step, error, message, method):
    with pytest.raises(error, match=message):
        simulate(step, method=method)


@pytest.mark.parametrize(
    "model, options, message",
    [
        (Model(2, 3, weight_decay=0.1), {}, "weight_decay=0: put the decay in the step"),
        (BANDED, {"N": 20}, "N must give each band at least 5"),
        (MODEL, {"overflow": "ignore"}, "overflow must be"),
        (MODEL, {"start_alpha": 2}, "start_alpha must be at most"),
        (MODEL, {"scalars": {"a b": 0}}, "scalars must have names"),
        (MODEL, {"scalars": {"a": np.nan}}, r"scalars\['a'\] must be a number"),
        (MODEL, {"scalars": {"a": []}}, "at least one number"),
        (MODEL, {"batch": 0}, "batch must be"),
        (MODEL, {"batch": 1000}, "alpha must reach one step"),
        (MODEL, {"extra": 0.5}, "extra must be"),
        (MODEL, {"N": 4}, "N must be at least"),
        (MODEL, {"N": 1e10}, "max_steps"),
        (MODEL, {"N": 1e9, "method": "literal"}, "GB"),
        (MODEL, {"method": "exact"}, "method must be"),
    ],
)
def test_a_bad_task_is_refused_before_any_step(model, options, message):
    with pytest.raises(ValueError, match=message):
        committee.simulate_step(model, START, pytest.fail, **{"alpha": 1, "N": 60} | options)


@pytest.mark.parametrize("options", [{"batch": 300}, {"runs": 500}, {"method": "literal"}])
def test_it_needs_no_more_memory_than_it_allows_for(options, monkeypatch):
    run = partial(simulate, momentum, alpha=3 * options.get("batch", 9) / 1e4, N=1e4, extra=2)
    run(**options)
    tracemalloc.start()
    run(**options)
    monkeypatch.setattr(checks, "MAX_BYTES", tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    with pytest.raises(ValueError, match="GB"):
        run(**options)
