"""Rounding never decides where learning goes."""

import numpy as np
import pytest
from scipy.linalg import circulant, hadamard

from lib import committee
from lib.committee import Model, State
from lib.committee._motion.equations import Equations
from lib.committee._motion.symmetry import symmetric_packing
from lib.committee._pairing import unpack


@pytest.mark.parametrize("w, v", [([1, 1], [1, 1]), ([1, -1], [1, 1]), ([-1, 1], [1, -1])])
def test_reversing_a_unit_and_its_output_weight_changes_nothing(w, v):
    start = State(np.diag([0.2, 0.4]), np.zeros((2, 2)))
    run = committee.integrate(Model(2, 2, v=v, w=w), start, eta=1, alpha=[1e4, 1e7])
    assert run.generalization_error == pytest.approx(0.02066, abs=5e-6)


def test_a_tiny_seed_ends_the_plateau_at_the_same_time_under_a_reversed_teacher():
    start, alpha = committee.random_state(Model(2, 2), rng=0), np.arange(1500)
    ends = [
        np.argmax(
            committee.integrate(
                Model(2, 2, w=w), State(start.Q, start.R * w), eta=1, alpha=alpha
            ).generalization_error
            < 0.01
        )
        for w in ([1, 1], [1, -1])
    ]
    assert ends[0] == pytest.approx(ends[1], rel=0.01) and ends[0] > 300


def test_even_units_find_their_teachers_only_from_a_seed():
    model = Model(1, 1, activation="quadratic")
    none, tiny = (
        committee.integrate(model, State([[0.5]], [[R]]), eta=0.01, alpha=1e5) for R in (0, 1e-12)
    )
    assert none.R == 0 and pytest.approx(1) == tiny.R


def test_a_cycle_of_three_units_is_kept():
    R = np.hstack([circulant([0.2, 0.1, 0]), circulant([0, 0.15, 0.05])])
    run = committee.integrate(Model(3, 6), State(np.eye(3) / 2, R), eta=0.2, alpha=1e7)
    assert np.ptp(run.Q[0].diagonal()) == 0


@pytest.mark.parametrize("seed", range(60))
def test_the_equations_keep_every_equality_that_is_assumed(seed):
    """Small whole numbers make many coincidences. Only some of them are symmetries."""
    rng = np.random.default_rng(seed)
    K, M = rng.integers(1, 5, 2)
    J = hadamard(8)[:K] if seed % 5 == 0 else rng.integers(-1, 2, (K, 8)) * (rng.random(8) < 0.5)
    weights = {"v": rng.choice([1, 1, -1, 0], K), "w": rng.choice([1, 1, -1], M)}
    activation = ["erf", "relu", "quadratic"][seed % 3]
    model = Model(K, M, activation=activation, input_variances=[1, 2][: 1 + seed % 2], **weights)
    equations, (bands, v) = Equations(model), unpack(model, State(J @ J.T / 16, J[:, :M] / 4))
    packing = symmetric_packing(equations, bands, v)
    for _ in range(4):
        for kept, actual in zip(packing.unpack(packing.pack(bands, v)), (bands, v), strict=True):
            np.testing.assert_allclose(kept, actual, rtol=0, atol=1e-7)
        change, v_change = equations.motion(bands, v, 0.3, 0.3)
        bands, v = bands + 0.02 * change, v + 0.02 * v_change


def close_students(distance):
    rng = np.random.default_rng(0)
    J = rng.normal(0, 0.2, 10) + distance * rng.normal(0, 0.3, (3, 10))
    return State.from_weights(J, np.eye(4, 10))


def test_students_whose_parting_rounding_would_decide_are_refused():
    with pytest.raises(RuntimeError, match="exactly identical or at least 1e-5 apart"):
        committee.integrate(
            Model(3, 4), close_students(1e-8), eta=1, alpha=np.linspace(0, 2000, 41)
        )


def test_close_students_are_served_while_they_stay_together():
    close, identical = (
        committee.integrate(Model(3, 4), close_students(d), eta=1, alpha=20) for d in (1e-8, 0)
    )
    assert close.generalization_error == pytest.approx(identical.generalization_error, abs=1e-8)


@pytest.mark.parametrize("alpha", [1e3, 1e7])
def test_an_escape_from_a_symmetry_under_rotations_is_refused(alpha):
    def error(direction, alpha):
        start = State(np.diag([0.2, 0.3]), np.outer([1, 2], direction) / 64)
        model = Model(2, 2, activation="quadratic")
        return committee.integrate(model, start, eta=0.02, alpha=alpha).generalization_error[0]

    assert error([5, 0], alpha) == pytest.approx(1.3236, abs=5e-5)
    assert error([3, 4], 50) == pytest.approx(error([5, 0], 50), abs=1e-8)
    with pytest.raises(RuntimeError, match="rounding decides.*full rank"):
        error([3, 4], alpha)


@pytest.mark.parametrize("lengths", [[1e-6] * 3, [1e-12] * 3, [1e-7, 1e-3, 0.5]], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_very_short_relus_learn_as_real_networks_do(lengths, seed, capfd):
    """The mean of 8 networks may miss by 4 standard errors, and 1% for the finite N.

    A step has to be short beside the students, so the networks begin at N = 10¹⁵, and N falls as
    they grow. Even that is too few for a length of 10⁻¹², which should learn as 10⁻⁶ does.
    """
    model, directions = (
        Model(3, 3, activation="relu"),
        np.random.default_rng(seed).normal(size=(3, 100)),
    )

    def start(lengths):
        return State.from_weights(directions / 10 * np.c_[lengths], np.eye(3, 100))

    theory = committee.integrate(model, start(lengths), eta=0.3, alpha=[1, 5]).generalization_error
    states = [start([1e-6] * 3 if max(lengths) < 1e-6 else lengths)] * 8
    for N in 10.0 ** np.arange(15, 4, -1):
        runs = committee.simulate(model, states, eta=0.3, alpha=1e4 / N, N=N, rng=0)
        states = [runs.state(0, run=run) for run in range(8)]
    runs = committee.simulate(model, states, eta=0.3, alpha=[1, 5], N=10**4, rng=0)
    miss = runs.generalization_error - theory
    assert (abs(miss.mean(axis=0)) < 4 * miss.std(axis=0, ddof=1) / 8**0.5 + 0.01 * theory).all()
    assert capfd.readouterr() == ("", "")
