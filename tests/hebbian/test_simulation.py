"""The simulator against the literal rule, and the theory against the simulator."""

import math
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import fields
from multiprocessing import get_context

import numpy as np
import pytest
from scipy.integrate import simpson

from lib import hebbian
from lib._core.ensemble import run_ensemble
from lib.hebbian import Model, _simulate

MODEL = Model(0.8, 1.5, eta=1.3, gamma=0.5, Q0=2, R0=-0.5, flip=0.1)


def literal_run(model, t, N, seed):
    """Apply equation 2 step by step to the draws of the simulator's first run."""
    streams = []
    run_ensemble([lambda rng, report: streams.append(rng) or []], rng=seed, executor=None)
    (rng,) = streams
    B, J, packed, flips = _simulate.draw_task(model, N, rng, lambda done: None)
    inputs = np.array([2.0 * (packed[i // 32] >> i % 32 & 1) - 1 for i in range(N)]).T
    y = inputs @ B
    labels = flips * np.sign(y * (model.a - y) * (model.a + y))
    history = [J]
    for mu in rng.integers(len(inputs), size=round(N * t[-1])):
        history.append(
            (1 - model.gamma / N) * history[-1] + model.eta / N * labels[mu] * inputs[mu]
        )
    return B, np.array([history[round(N * time)] for time in t]), inputs, labels


@pytest.mark.parametrize("N", [2, 32, 101, 600])
@pytest.mark.parametrize("small_blocks", [False, True])
def test_the_simulator_is_the_literal_rule_on_the_same_draws(N, small_blocks, monkeypatch):
    if small_blocks:
        for name, size in {"_WORDS": 2, "_PATTERNS": 70, "_TIMES": 2, "_STEPS": 33}.items():
            monkeypatch.setattr(_simulate, name, size)
    t = [0, 0.3, 0.3, 1, 4.5]
    B, J, inputs, labels = literal_run(MODEL, t, N, seed=N)
    run = hebbian.simulate(MODEL, t, N=N, rng=N)
    assert (run.labels[0] == labels).all()
    assert run.teacher_fields[0] == pytest.approx(inputs @ B, abs=1e-12)
    assert run.fields[0] == pytest.approx(J @ inputs.T, abs=1e-11)
    assert run.Q[0] == pytest.approx(np.sum(J**2, axis=1), abs=1e-11)
    assert run.R[0] == pytest.approx(J @ B, abs=1e-11)
    assert run.training_error[0] == pytest.approx(np.mean(J @ inputs.T * labels < 0, axis=1))
    assert [run.Q[0, 0], run.R[0, 0]] == pytest.approx([2, -0.5])


def test_the_reported_generalization_error_is_the_error_on_new_inputs():
    model, N, tests = Model(0.4, 3, gamma=0.5, flip=0.2), 200, 100_000
    B, J, _, _ = literal_run(model, [5], N, seed=0)
    new = 2 * np.random.default_rng(1).integers(2, size=(tests, N), dtype=np.int8) - 1
    counted = np.mean(new @ J[0] * hebbian.wedge(model.a, new @ B) < 0)
    reported = hebbian.simulate(model, 5, N=N, rng=0).generalization_error[0, 0]
    # Four binomial standard errors, which is 0.006.
    assert reported == pytest.approx(counted, abs=4 * 0.5 / tests**0.5)


@pytest.mark.parametrize(
    "model",
    [Model(1, 0.5, gamma=0.5), Model(0, 1), Model(math.inf, 2, gamma=1, Q0=0, flip=0.25), MODEL],
    ids=repr,
)
def test_theory_lies_within_four_standard_errors_of_forty_runs(model):
    t = np.array([0.5, 2, 6])
    runs = hebbian.simulate(model, t, N=2000, runs=40, rng=0)
    state = hebbian.overlaps(model, t)
    x = np.linspace(0, 1, 41)
    pairs = [
        (runs.Q / state.Q, 1),
        (runs.R / state.Q**0.5, state.r),
        (runs.generalization_error, hebbian.generalization_error(model, t)),
        (runs.training_error, hebbian.training_error(model, t)),
        (
            np.mean(np.abs(runs.fields) < 1, axis=2),
            2 * simpson(hebbian.field_density(model, t[:, None], x), x=x),
        ),
    ]
    for measured, theory in pairs:
        standard_error = measured.std(axis=0, ddof=1) / math.sqrt(40)
        assert (standard_error < 0.01).all()
        assert (np.abs(measured.mean(axis=0) - theory) < 4 * standard_error).all()


def test_a_seed_gives_the_same_runs_whoever_does_the_work():
    options = {"N": 150, "runs": 3, "rng": 7}
    expected = hebbian.simulate(MODEL, [1, 2], **options)
    assert len(set(expected.Q[:, 0])) == 3
    for pool in (ThreadPoolExecutor(1), ProcessPoolExecutor(2, get_context("spawn"))):
        with pool:
            result = hebbian.simulate(MODEL, (1, 2), executor=pool, **options)
        result = pickle.loads(pickle.dumps(result))
        for field in fields(result):
            assert (getattr(result, field.name) == getattr(expected, field.name)).all()


def test_a_simulated_student_with_no_weights_guesses():
    run = hebbian.simulate(Model(1, 1, Q0=0), 0, N=50, rng=0)
    assert run.training_error == run.generalization_error == 0.5


@pytest.mark.parametrize(
    "change, message",
    [
        ({"t": [2, 1]}, "increasing"),
        ({"t": math.inf}, "t must be finite"),
        ({"N": 1}, "N must be"),
        ({"N": 10.5}, "whole number"),
        ({"runs": 0}, "runs must be"),
        ({"rng": -1}, "rng must be"),
        ({"model": Model(1, math.inf)}, "alpha must be finite"),
        ({"model": Model(1, 0.001)}, "no example"),
        ({"model": Model(1, 1, gamma=100)}, "exceed gamma"),
        ({"N": 10**6}, "GB"),
        ({"t": 1e12}, "max_steps"),
        ({"t": 1e300, "max_steps": math.inf}, "up to 1e18"),
        ({"t": [0] * 1000, "max_steps": 1000}, "max_steps"),
        ({"max_steps": 99}, "max_steps"),
    ],
)
def test_impossible_simulations_are_refused_before_they_start(change, message):
    with pytest.raises(ValueError, match=message):
        hebbian.simulate(**{"model": MODEL, "t": 1, "N": 100} | change)
