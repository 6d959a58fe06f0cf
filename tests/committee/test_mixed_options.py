"""Options that work alone work together, at an ordinary cost."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from lib import committee
from lib.committee._motion import stages
from lib.committee._motion.equations import Equations
from lib.committee._motion.packing import entries, unflatten
from lib.committee._pairing import unpack


def mixed(seed):
    rng = np.random.default_rng(seed)
    K, M = rng.integers(1, 3), rng.integers(1, 4)
    optional = {
        "T": 0.8 * np.eye(M) + 0.2,
        "w": rng.choice([-1, 1], M),
        "noise": 0.3,
        "weight_decay": 0.02,
        "input_variances": rng.uniform(0.1, 1.5, 3),
        "teacher_activation": str(rng.choice(["relu", "sign", "erf", "gelu"])),
    }
    options = {name: value for name, value in optional.items() if rng.random() < 0.5}
    activation = str(rng.choice(["erf", "relu", "tanh", "gelu", "linear"]))
    model = committee.Model(K, M, activation=activation, **options)
    start = committee.random_state(model, N=[None, 100][seed % 2], rng=seed)
    return model, start, rng.uniform(0.1, 0.5), rng.choice([0, 0.4])


def slow_once():
    options = {"T": 0.8 * np.eye(4) + 0.2, "input_variances": [1.127, 0.41, 0.195]}
    model = committee.Model(2, 4, teacher_activation="relu", **options)
    return model, committee.random_state(model, rng=203), 0.6031, 0.5813


@pytest.mark.parametrize("model, start, eta, eta_v", [slow_once(), *map(mixed, range(12))])
def test_a_mixed_model_takes_few_steps_and_matches_an_explicit_solver(
    model, start, eta, eta_v, monkeypatch
):
    monkeypatch.setattr(stages, "_MOST_CALLS", 1500)
    run = committee.integrate(model, start, eta=eta, eta_v=eta_v, alpha=5)
    equations, (bands, v) = Equations(model), unpack(model, start)

    def motion(alpha, y):
        return entries(*equations.motion(*unflatten(y, bands.shape), eta, eta_v))

    end = solve_ivp(motion, (0, 5), entries(bands, v), rtol=1e-5, atol=1e-5).y[:, -1]
    rows, v = unflatten(end, bands.shape)
    ours = np.append(np.hstack([run.Q[0], run.R[0]]), run.v[0])
    np.testing.assert_allclose(ours, np.append(rows.sum(axis=0), v), rtol=0, atol=1e-3)
