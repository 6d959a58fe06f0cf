"""What runs of a user's step keep: their scalars, their divergence, and all that goes on."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import lib
from lib import committee
from lib.committee import Model, State
from tests.committee.steps import adagrad, descent, momentum, plain
from tests.committee.test_simulate_step import BANDED, MODEL, START, assert_alike, simulate
from tests.stored import make_0_4
from tests.test_storage import assert_same

both_methods = pytest.mark.parametrize("method", ["fast", "literal"])
KEPT = {"count": 0, "squares": [0.1, 0.1], "type": [[1, 2, 3]], "best": np.inf, "flag": True}


def keeping(W, v, batch):
    """Momentum with a second moment for each unit, and every way to change a scalar."""
    (J, m), kept = np.split(W, 2, axis=1), batch.scalars
    m = 0.9 * m + (G := descent(J, v, batch))
    kept["count"] += 1
    kept["squares"] = kept["squares"] + np.vecdot(G, G)
    kept["type"][:, 0, 0] = batch.alpha
    kept["flag"] = 0
    return np.concatenate([J + 0.05 * m / kept["squares"][..., None] ** 0.5, m], axis=1), v * 0.999


@both_methods
def test_scalars_are_recorded_at_each_time(method):
    runs = simulate(keeping, alpha=[0, 1, 2], batch=4, extra=2, scalars=KEPT, method=method)
    kept = runs.scalars
    assert (kept["count"] == [0, 15, 30]).all() and (kept["flag"] == [1, 0, 0]).all()
    assert kept["squares"].shape == (3, 3, 2) and (np.diff(kept["squares"], axis=1) > 0).all()
    assert (kept["type"][:, 2] == [[116 / 60, 2, 3]]).all() and np.isinf(kept["best"]).all()
    assert KEPT["squares"] == [0.1, 0.1] and simulate(plain).scalars is None


def assigning(name, value):
    def step(W, v, batch):
        batch.scalars[name] = value
        return W, v

    return step


@both_methods
@pytest.mark.parametrize(
    "step, message",
    [
        (adagrad, r"KeyError: 'sum'.*the scalars \['b'\]"),
        (assigning("other", 1), "must not add or remove a scalar, such as 'other'"),
        (assigning("b", np.ones(3)), r"keep the shape \(3, 3\) of the scalar 'b'"),
        (assigning("b", np.nan), "NaN at α = 0 in run 0"),
    ],
)
def test_a_scalar_that_is_misused_is_named(step, message, method):
    with pytest.raises(ValueError, match=message):
        simulate(step, scalars={"b": [1, 2, 3]}, method=method)


@pytest.mark.parametrize("model, N", [(MODEL, 60), (BANDED, 25), (BANDED, 100)])
def test_runs_that_go_on_from_a_file_are_the_unbroken_runs(model, N, tmp_path):
    run = partial(committee.simulate_step, model, step=keeping, N=N, rng=0)
    options = {"batch": 2, "extra": 2, "scalars": KEPT, "runs": 600, "start_alpha": 1}
    lib.save(half := run(START, alpha=[1.1, 1.4], **options), tmp_path / "half.nc")
    assert_same(loaded := lib.load(tmp_path / "half.nc"), half)
    rest, whole = run(loaded, alpha=[1.4, 1.8]), run(START, alpha=[1.8], rng=1, **options)
    assert_same(rest, run(pickle.loads(pickle.dumps(half)), alpha=[1.4, 1.8]))
    np.testing.assert_allclose(rest.Q_extra[:, 0], half.Q_extra[:, -1], rtol=0, atol=1e-12)
    assert_alike(rest, whole)
    for name in "count", "type":
        np.testing.assert_array_equal(rest.scalars[name][:, -1], whole.scalars[name][:, -1])
    lib.save(rest, tmp_path / "rest.nc")
    assert_same(lib.load(tmp_path / "rest.nc"), rest)
    assert rest.settings.earlier[0]["alpha"] == 1.4 and rest.state(-1, run=7).alpha == 1.8


def test_rounding_to_whole_steps_loses_no_example():
    run = partial(committee.simulate_step, MODEL, step=plain, N=60)
    whole, runs = run(START, alpha=np.arange(1, 8), batch=8), run(START, alpha=1, batch=8)
    for alpha, examples in zip(whole.alpha[1:], whole.examples[1:], strict=True):
        assert (runs := run(runs, alpha=alpha)).examples == examples
    assert run(runs, alpha=8, batch=1).examples == 8 * 60


def test_a_short_row_goes_on_beside_a_long_one():
    def scaled(W, v, batch):
        J = W[:, :2] + (G := descent(W[:, :2], v, batch))
        return np.concatenate([J, W[:, 2:] + np.array([[1e-9], [1e9]]) * G], axis=1), v

    half = simulate(scaled, extra=2)
    rest = committee.simulate_step(MODEL, half, scaled, alpha=[2, 3], N=60)
    np.testing.assert_allclose(rest.Q_extra[:, 0], half.Q_extra[:, -1], rtol=1e-9)


def test_identical_students_go_on_identical():
    run = partial(committee.simulate_step, BANDED, step=momentum, N=100, rng=0)
    half = run(State(np.zeros((2, 2)), np.zeros((2, 3))), alpha=1, extra=2, runs=2)
    assert not np.ptp(run(half, alpha=2).R, axis=2).any()


def test_a_result_of_version_0_4_goes_on():
    old = lib.load(Path(make_0_4.__file__).parent / "0.4/committee.StepSimulation.nc")
    rest = committee.simulate_step(old.settings.model, old, make_0_4.momentum, alpha=[2, 3], N=50)
    np.testing.assert_allclose(rest.Q_across[:, 0], old.Q_across[:, -1], rtol=0, atol=1e-12)
    assert list(rest.examples) == [99, 150]


@pytest.mark.parametrize(
    "change, message",
    [
        ({"N": 61}, "N must be that of the runs that go on, 60: pass N=60"),
        ({"extra": 1}, "extra must be that .* leave it out"),
        ({"runs": 4}, "runs must be that"),
        ({"scalars": {"sum": 1}}, "scalars must be that"),
        ({"start_alpha": 0}, "start_alpha must be that"),
        ({"alpha": [0, 3]}, r"already at α = 2.*alpha=\[2, 5\]"),
        ({"alpha": 2}, "already at α = 2"),
        ({"model": BANDED}, "pass start.settings.model"),
        ({"model": Model(2, 3, T=2 * np.eye(3))}, "pass start.settings.model"),
        ({"method": "literal", "start": None}, "cannot go on"),
    ],
)
def test_runs_that_could_not_go_on_as_they_were_are_refused(change, message):
    half = simulate(adagrad, scalars={"sum": 0.1}, method=change.get("method", "fast"))
    given = (
        {"model": MODEL, "alpha": 3, "N": 60, "scalars": {"sum": 0.1}} | change | {"start": half}
    )
    with pytest.raises(ValueError, match=message):
        committee.simulate_step(step=adagrad, **given)


RATES = np.array([8, 0.5, 1, 30])


def at_each_rate(W, v, batch):
    """One linear unit is stable below η = 2. Its extra row and its scalar grow huge."""
    J, total = W[:, :1], W[:, 1:]
    G = (batch.labels[:, None] - J @ batch.inputs.mT) @ batch.inputs / batch.N
    batch.scalars["count"] += 1e30
    # All runs have one count, so any will do.
    rates = RATES[:, None, None] * (batch.scalars["count"][0] > 0)
    return np.concatenate([J + rates * G, total + 1e20 * G], axis=1), v


@both_methods
@pytest.mark.parametrize("bands", [{}, {"input_variances": [0.5, 1.5]}], ids=["white", "bands"])
def test_runs_that_diverge_are_named_or_kept_as_infinite(method, bands, tmp_path):
    model, start = Model(1, 1, activation="linear", **bands), State([[0]], [[0]])
    run = partial(committee.simulate_step, model, step=at_each_rate, N=100, rng=0, method=method)
    options = {"alpha": [0, 3], "extra": 1, "scalars": {"count": 0}, "runs": 4}
    with pytest.raises(OverflowError, match=r'in run 3 at α = 0\.\d+,.*overflow="inf"'):
        run(start, **options)
    lib.save(runs := run(start, overflow="inf", **options), tmp_path / "runs.nc")
    assert_same(lib.load(tmp_path / "runs.nc"), runs)
    for array in runs.generalization_error, runs.R, runs.Q_extra, runs.scalars["count"]:
        assert np.isfinite(array[:, 0]).all() and np.isfinite(array[1:3]).all()
        assert (array[[0, 3], 1] == np.inf).all()
    assert (runs.generalization_error[1:3, 1] < 0.2).all() and runs.state(1, run=1).alpha == 3
    with pytest.raises(ValueError, match="run 3 has diverged"):
        runs.state(1, run=3)
    if method == "fast":
        later = run(runs, alpha=4)
        assert np.isinf(later.generalization_error[:, 0]).tolist() == [True, False, False, True]


def test_runs_that_have_all_diverged_stop_and_stay_so():
    run = partial(committee.simulate_step, MODEL, step=lambda W, v, _: (9 * W, v), N=10**6)
    runs = run(START, alpha=100, runs=2, overflow="inf")
    assert np.isinf([runs.generalization_error, run(runs, alpha=200).generalization_error]).all()
