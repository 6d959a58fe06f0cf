"""The law of rest, checked by `integrate` and `jacobian` alone."""

from dataclasses import replace

import numpy as np
import pytest

from lib import committee
from tests.laws.problems import HOMOGENEOUS, draw

PAIRS = [*HOMOGENEOUS, *[("erf", "erf")] * 4, ("quadratic", "quadratic")]


def minimum(seed):
    """Return a model and a minimum. Half have equal teachers, whose symmetry makes saddles."""
    problem, rng = draw(seed, PAIRS, bands=2, decay=0), np.random.default_rng([seed, 1])
    size = rng.choice([0.01, 0.1, 0.5, 1, 2])
    K, M = len(problem.v), len(problem.w)
    if seed % 2:
        model, start = replace(
            problem, B=problem.B * size**0.5, noise=problem.noise * size**0.5
        ).task()
    else:
        units = {"activation": problem.student, "teacher_activation": problem.teacher}
        model = committee.Model(K, M, T=size * np.eye(M), noise=problem.noise * size**0.5, **units)
        start = committee.State.in_span(size * (0.8 * np.eye(K, M) + 0.05), T=model.T)
    return model, committee.minimize_error(model, start)


def shaken(model, state, distance):
    """Move each student by about this part of a teacher's length, in a random direction."""
    K, M, T = model.K, model.M, model.teacher_overlaps
    B = np.pad(np.linalg.cholesky(T), [(0, 0), (0, 2 * K)])
    inside = state.R @ np.linalg.solve(T, B)
    values, vectors = np.linalg.eigh(state.Q - inside @ inside.T)
    J = inside + np.pad(vectors * values.clip(0) ** 0.5, [(0, 0), (M, K)])
    J += distance * T.max() ** 0.5 * np.random.default_rng(0).normal(size=J.shape)
    return committee.State(J @ J.T, J @ B.T)


def silent_error(model):
    zero = committee.State(np.zeros((model.K, model.K)), np.zeros((model.K, model.M)))
    return committee.generalization_error(model, zero)


@pytest.mark.draws(8)
def test_a_minimum_has_no_falling_direction(seed):
    model, best = minimum(seed)
    # `integrate` holds the error to 10⁻⁸, and an error of less than that has nowhere to fall.
    error, allowed = committee.generalization_error(model, best), 1e-8 * silent_error(model)
    if error > allowed:
        start = shaken(model, best, 1e-3)
        # Only the flat valleys of smooth units take long. Parallel ReLUs rest on a corner, where
        # the solver's steps stay short, and `integrate` may refuse so long a time.
        alpha = 1e4 if model.activation == "relu" else 1e7
        flow = committee.integrate(model, start, eta=1, alpha=alpha, first_order=True)
        assert flow.generalization_error[0] > error - allowed


def grows(model, state, eta):
    """Say whether a perfect student's error grows from a small disturbance."""
    state = shaken(model, state, 3e-4)
    first = error = committee.generalization_error(model, state)
    # In legs, since an error that has died out is slow to follow on a ReLU's corner.
    for length in np.geomspace(1, 1e5, 16) / eta:
        if not 1e-3 * first < error < 30 * first:
            break
        try:
            state = committee.integrate(model, state, eta=eta, alpha=[0, length]).state(1)
        except OverflowError:
            return True
        error = committee.generalization_error(model, state)
    return error >= 30 * first


@pytest.mark.draws(8)
def test_learning_rests_just_below_eta_max_and_not_just_above(seed, refused):
    model, best = minimum(seed)
    try:
        largest = committee.eta_max(model, best)
    except ValueError as error:
        assert "do not confirm" in str(error)
        return refused()
    below, above = 0.95 * largest, 1.05 * largest
    if not model.noise and committee.generalization_error(model, best) < 1e-9 * silent_error(model):
        assert not grows(model, best, below) and grows(model, best, above)
        return None

    ramp = committee.piecewise_linear([0, 1e6 / largest], [0, below])
    run = committee.integrate(
        model, shaken(model, best, 1e-4), eta=ramp, alpha=[1e7 / largest, 1e8 / largest]
    )
    assert run.generalization_error[1] == pytest.approx(run.generalization_error[0], rel=1e-2)
    try:
        beyond = committee.stationary_state(model, rest := run.state(1), eta=above)
    except RuntimeError:
        return None
    # Any state of rest that is left is unstable, or lies on another branch.
    far = abs(beyond.Q - rest.Q).max() > 0.1 * rest.Q.max()
    assert far or committee.jacobian(model, beyond, eta=above).eigenvalues[0].real > 0
    return None
