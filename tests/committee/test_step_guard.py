"""The fast method is right for a step, or refuses it by its true cause."""

import itertools
import threading
from functools import partial

import numpy as np
import pytest

from lib import committee
from lib.committee import Model, State
from tests.committee.steps import adam, descent, momentum, muon
from tests.committee.test_simulate_step import assert_alike, simulate


def with_buffer():
    kept = [0]

    def step(W, v, batch):
        kept[0] = 0.9 * kept[0] + descent(W, v, batch)
        return W + 0.1 * kept[0], v

    return step


def with_counter():
    calls = itertools.count()
    return lambda W, v, batch: (W + descent(W, v, batch) * (1 if next(calls) < 99 else 0.1), v)


def changed(change):
    return lambda W, v, batch: (W + change(descent(W, v, batch), W, batch), v)


NOT_SERVED = {
    "sign": (changed(lambda G, W, b: np.sign(G) / b.N), "treats each weight separately"),
    "a faint lasso": (changed(lambda G, W, b: G - 1e-4 * np.sign(W) / b.N), "each weight"),
    "noise": (changed(lambda G, W, b: G + b.rng.normal(size=W.shape) / b.N), "noise on each"),
    "shape": (changed(lambda G, W, b: G * b.N / W.shape[-1]), "read N from a shape"),
    "later": (changed(lambda G, W, b: G if b.alpha < 1.97 else np.sign(G) / b.N), "α = 1.9"),
    "periodic": (
        changed(lambda G, W, b: G.clip(0) if round(b.alpha * b.N) % 10 == 9 else G),
        "does not commute",
    ),
    "noise, once": (
        changed(lambda G, W, b: G + (b.alpha == 1.5) * b.rng.normal(size=W.shape) / b.N),
        "α = 1.5",
    ),
    "pruning, once": (changed(lambda G, W, b: G - (b.alpha == 1.5) * W * (W < 0.03)), "α = 1.5"),
    "float32": (changed(lambda G, W, b: G.astype(np.float32)), "float64"),
    "a number in W": (changed(lambda G, W, b: G + 1e-3), "instead of in scalars"),
    "the global generator": (changed(lambda G, W, b: G * np.random.rand()), "batch.rng"),  # noqa: NPY002
    "own generator": (changed(lambda G, W, b: G * np.random.default_rng().random()), "batch.rng"),
    "whole vector": (changed(lambda G, W, b: G * np.ones(b.N)), "fails on .* coordinates"),
}


@pytest.mark.parametrize("name", [*NOT_SERVED, "buffer", "counter", "adam", "muon of low rank"])
def test_a_step_that_does_not_commute_with_rotations_runs_only_literally(name):
    def case():
        return (
            NOT_SERVED
            | {
                "buffer": (with_buffer(), "in kept.*extra rows of W"),
                "counter": (with_counter(), "state outside.*batch.alpha"),
                "adam": (adam, "Adam"),
                "muon of low rank": (muon, "too low a rank"),
            }
        )[name]

    run = partial(simulate, N=1000, extra={"adam": 4, "muon of low rank": 2}.get(name, 0))
    with pytest.raises(ValueError, match=f'(?s){case()[1]}.*method="literal"'):
        run(case()[0])
    assert np.isfinite(run(case()[0], alpha=0.05, method="literal").generalization_error).all()


def lookahead(hold=lambda kept: kept):
    """Every 240 steps, go half way back to a copy that is kept outside."""
    slow = hold({})

    def step(W, v, batch):
        W = W + 0.5 * descent(W, v, batch)
        if round(batch.alpha * batch.N) % 240 == 0:
            W = (W + slow.get(W.shape, W)) / 2
            slow[W.shape] = W.copy()
        return W, v

    return step


def logged(log):
    def step(W, v, batch):
        log.append(batch.labels.mean())
        return W, v

    return step


class Decaying:
    calls = 0

    def __call__(self, W, v, batch):
        self.calls += 1
        return W, v * (1 if self.calls < 600 else 0.99)


CALLS = [0]


def count():
    CALLS[0] += 1


def counted_by_a_helper(W, v, batch):
    count()
    return W, v


def with_default(W, v, batch, losses=[]):  # noqa: B006
    losses.append(0)
    return W, v


@pytest.mark.parametrize(
    "step, name",
    [
        (lookahead(), "slow"),
        (logged([]), "log"),
        (Decaying(), "calls"),
        (Decaying().__call__, "calls"),
        (counted_by_a_helper, "CALLS"),
        (with_default, "losses"),
        (partial(with_default, losses=[]), "losses"),
    ],
)
def test_state_outside_the_step_is_named_at_once(step, name):
    """These runs would take hours."""
    with pytest.raises(ValueError, match=f"outside its arguments, in {name},.*in scalars"):
        simulate(step, alpha=500, N=10**6)


def test_the_literal_method_calls_a_step_once_for_each_batch():
    simulate(logged(log := []), alpha=1, N=200, method="literal")
    assert len(log) == 200


def test_state_that_cannot_be_pickled_is_found_by_what_it_does():
    held = {"lock": threading.Lock(), "calls": 0}

    def moves_v(W, v, batch):
        held["calls"] += 1
        return W, v * (1 if held["calls"] < 100 else 0.99)

    with pytest.raises(ValueError, match="two answers.*scalars"):
        simulate(moves_v, N=200)
    with pytest.raises(ValueError, match="two answers|keep a vector outside W"):
        simulate(lookahead(lambda kept: kept | held), alpha=6, N=200)


def clipped(axis):
    def step(W, v, batch):
        G = descent(W, v, batch)
        return W + G / np.maximum(1, np.linalg.norm(G, axis=axis, keepdims=True) / 0.05), v

    return step


def shared_rate(W, v, batch):
    rate = 1 / (1 + batch.scalars["loss"].mean())
    batch.scalars["loss"] = batch.labels[:, 0] ** 2
    return W + rate * descent(W, v, batch), v


@pytest.mark.parametrize(
    "step", [clipped(None), shared_rate, changed(lambda G, W, b: G.mean(axis=0))]
)
def test_a_step_in_which_one_run_changes_another_is_refused_unless_there_is_no_other(step):
    run = partial(simulate, step, N=200, scalars={"loss": 0})
    with pytest.raises(ValueError, match=r"one run change another.*axis=\(1, 2\)"):
        run(runs=16)
    run(runs=1), run(runs=16, alpha=0.1, method="literal")


@pytest.mark.parametrize("N, threshold", [(200, 0.05), (10**4, 0.008)])
def test_a_mean_over_the_weights_is_refused_though_only_the_real_N_crosses_its_threshold(
    N, threshold
):
    def step(W, v, batch):
        loud = np.mean(W**2, axis=(1, 2), keepdims=True) > threshold**2
        return W + np.where(loud, 0.5, 0.05) * descent(W, v, batch), v

    task = Model(2, 3, noise=0.1), State(0.4 * np.eye(2), 0.2 * np.eye(2, 3)), step
    with pytest.raises(ValueError, match="(?s)by α = 0,.*as a mean over the weights does"):
        committee.simulate_step(*task, alpha=6, N=N, runs=4)


def test_a_batch_larger_than_N_has_no_direction_without_variance():
    def tuned(W, v, batch):
        moments = batch.inputs.mT @ batch.inputs / 200
        rate = 2 / np.linalg.eigvalsh(moments)[:, [0, -1]].sum(axis=1)
        miss = batch.labels[:, None] - W @ batch.inputs.mT
        return W + rate[:, None, None] * miss @ batch.inputs / 200, v

    task = Model(1, 1, activation="linear"), State([[0]], [[0]]), tuned
    run = partial(committee.simulate_step, *task, alpha=40, N=20, batch=200, runs=100)
    assert_alike(fast := run(rng=0), run(rng=1, method="literal"))
    assert fast.generalization_error.mean() < 1e-4


@pytest.mark.parametrize("method", ["fast", "literal"])
@pytest.mark.parametrize("N", [200, 10**5])
def test_a_wrong_extra_is_not_sent_to_the_literal_method(method, N):
    with pytest.raises(ValueError, match=r"K \+ extra = 2 \+ 0 rows.*set extra") as refusal:
        simulate(momentum, alpha=10 / N, N=N, method=method)
    assert "literal" not in str(refusal.value)


def sharpness_aware(W, v, batch):
    G = descent(W, v, batch)
    uphill = W - 0.05 * G / np.linalg.norm(G, axis=(1, 2), keepdims=True)
    return W + 0.5 * descent(uphill, v, batch), v


def natural(W, v, batch):
    """This one forms a matrix of the coordinates, so a trial cannot afford all N of them."""
    moments = batch.inputs.mT @ batch.inputs / batch.N + np.eye(W.shape[-1])
    return W + np.linalg.solve(moments, descent(W, v, batch).mT).mT, v


def newton_schulz(W, v, batch):
    X = descent(W, v, batch)
    X = X / np.linalg.norm(X, axis=(1, 2), keepdims=True)
    for _ in range(5):
        A = X @ X.mT
        X = 3.4445 * X + (2.0315 * A @ A - 4.775 * A) @ X
    return W + 0.1 * X / batch.N**0.5, v


def locked(lock):
    def step(W, v, batch):
        with lock:
            return W + descent(W, v, batch), v

    return step


def draws_by_the_label(W, v, batch):
    """One run's label decides which random numbers the next run gets, but not their law."""
    repeats = batch.rng.poisson(abs(batch.labels[:, :1, None]))
    return W + repeats * descent(W, v, batch) / 10, v


@pytest.mark.parametrize(
    "step",
    [
        sharpness_aware,
        natural,
        newton_schulz,
        clipped((1, 2)),
        locked(threading.Lock()),
        draws_by_the_label,
    ],
)
@pytest.mark.parametrize("N", [200, 10**4])
def test_a_sound_step_is_accepted(step, N):
    errors = simulate(step, alpha=[0, 1200 / N], N=N, batch=4, runs=8).generalization_error
    assert errors[:, 1].mean() < errors[:, 0].mean()
