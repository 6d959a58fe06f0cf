"""The theory for a user's own weights and inputs."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import erf
from sklearn.datasets import load_digits

import lib
from lib import committee, recycled
from lib.committee import _bands, _weights

k = np.arange(1, 101)
J, B, S = 0.1 * np.cos(np.outer([1, 2], k)), 0.1 * np.sin(np.outer([1, 2, 3], k)), np.diag(20 / k)
PIXELS = load_digits().data
DIGITS = (PIXELS - PIXELS.mean(axis=0)) / PIXELS.var(axis=0).mean() ** 0.5


@pytest.fixture
def errors(monkeypatch):
    for module in _bands, _weights:
        monkeypatch.setattr(module, "MAX_BANDS", 100)

    def of(J, B, alpha, eta, **options):
        task = committee.from_weights(J, B, **options)
        return committee.integrate(*task, eta=eta, alpha=alpha, tolerance=1e-8).generalization_error

    return of


def test_a_power_law_gives_the_reference_errors(errors):
    expected, found = (
        [0.525949, 0.232000, 0.041106, 0.008172],
        partial(errors, J, B, [0, 1, 10, 100], 0.3),
    )
    np.testing.assert_allclose(found(covariance=S, bands=100), expected, rtol=0, atol=1e-6)
    np.testing.assert_allclose(found(covariance=S), expected, rtol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_32_bands_are_within_a_percent_on_digits_some_of_whose_pixels_never_vary(errors, seed):
    weights = np.split(np.random.default_rng(seed).normal(size=(5, 64)) / 8, [2])
    found = partial(errors, *weights, np.geomspace(0.1, 1000, 13), 0.2, inputs=DIGITS)
    np.testing.assert_allclose(found(), found(bands=64), rtol=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_32_bands_follow_a_student_all_the_way_to_its_teacher(errors, seed):
    weights = np.random.default_rng(seed).normal(size=(2, 2, 64)) / [[[80]], [[8]]]
    found = partial(errors, *weights, [0, 1, 10, 100, 300, 1000], 0.5, inputs=DIGITS)
    ours, exact = found(), found(bands=64)
    assert (abs(ours - exact) < np.maximum(0.01 * exact, 1e-4 * exact[0])).all()


def test_32_bands_of_784_match_the_linear_equations_of_a_teacher_in_the_quiet_inputs(errors):
    """Each direction's part e of the miss follows de/dα = −2ηλe + η²λ²Σe/N."""
    N, alpha = 784, [1, 10, 20]
    variances = (k := 1 / np.arange(1, N + 1)) / k.mean()
    exact = solve_ivp(
        lambda _, e: variances**2 * e.sum() / N - 2 * variances * e,
        (0, 20),
        np.full(N, 1 / N),
        t_eval=alpha,
        rtol=1e-8,
        atol=1e-13,
    ).y.sum(axis=0)
    options = {"covariance": np.diag(variances), "activation": "linear"}
    found = errors(np.zeros(N), (N * variances) ** -0.5, alpha, 1, **options)
    np.testing.assert_allclose(found, exact / 2, rtol=0.01)


def test_gradient_descent_on_gaussian_inputs_follows_an_uneven_teacher():
    """The mean of 24 runs may miss by 4 standard errors. An even teacher is far off."""
    N, rng, t = 400, np.random.default_rng(0), [2, 8]
    variances = np.repeat([0, 0.2, 2.5], [100, 200, 100])
    turn = np.linalg.qr(rng.normal(size=(N, N))).Q
    students, teachers = rng.normal(size=(2, 2, N)) / N**0.5
    students, teachers = students @ turn, teachers * np.where(variances < 1, 3, 0.5) @ turn
    mixing = variances[:, None] ** 0.5 * turn
    model, start = committee.from_weights(students, teachers, covariance=mixing.T @ mixing)
    found = []
    for _ in range(24):
        inputs = rng.standard_normal((8 * N + 2000, N)) @ mixing
        labels = erf(inputs @ teachers.T / 2**0.5).sum(axis=1)
        test = inputs[:2000], labels[:2000]
        run = recycled.train(
            inputs[2000:],
            labels[2000:],
            students,
            t=t,
            eta=0.4,
            test=test,
            order="shuffle",
            rng=rng,
        )
        found.append(run.generalization_error[0])
    even = committee.Model(
        2, 2, T=model.T, input_variances=[0.2, 2.5], input_fractions=[2 / 3, 1 / 3]
    )
    uneven, spread = (
        committee.integrate(*task, eta=0.4, alpha=t).generalization_error
        for task in [(model, start), (even, committee.State(start.Q, start.R))]
    )
    allowed = 4 * np.std(found, axis=0, ddof=1) / 24**0.5
    assert (abs(np.mean(found, axis=0) - uneven) < allowed).all()
    assert (abs(np.mean(found, axis=0) - spread) > 3 * allowed).all()


def test_white_inputs_need_no_covariance():
    plain, given = (
        committee.integrate(*committee.from_weights(J, B, w=[1, 2, 3], **more), eta=0.3, alpha=5)
        for more in ({}, {"covariance": np.eye(100)})
    )
    assert plain.bands is None
    np.testing.assert_allclose(plain.R, given.R, rtol=0, atol=1e-8)


def test_its_results_are_saved_and_go_on(tmp_path):
    run = committee.integrate(*committee.from_weights(J, B, covariance=S), eta=0.3, alpha=[1, 2])
    lib.save(run, tmp_path / "run.nc")
    loaded = lib.load(tmp_path / "run.nc")
    rest = committee.integrate(loaded.settings.model, loaded.state(0), eta=0.3, alpha=2)
    assert loaded.settings == run.settings
    np.testing.assert_allclose(rest.bands[0], run.bands[1], rtol=0, atol=1e-8)


def test_every_other_function_serves_it_or_refuses_it_by_name():
    model, start = committee.from_weights(J, B, covariance=S)
    best = committee.generalization_error(model, least := committee.minimize_error(model, start))
    flow = committee.integrate(model, least, eta=1, alpha=10, first_order=True)
    assert flow.generalization_error[0] == pytest.approx(best, abs=1e-9)
    runs = committee.simulate(
        replace(model, N=np.inf), start, eta=0.3, alpha=1, N=2000, runs=8, rng=0
    ).generalization_error
    theory = committee.integrate(model, start, eta=0.3, alpha=1).generalization_error
    assert abs(runs.mean() - theory) < 4 * runs.std(ddof=1) / 8**0.5
    task = recycled.Committee(model, start, alpha=1, eta=1)
    for call, message in [
        (partial(committee.fixed_point, model), "teacher_bands"),
        (partial(committee.jacobian, model, start, eta=0.3), "teacher_bands"),
        (partial(committee.eta_max, model, least), "teacher_bands"),
        (partial(committee.stationary_state, model, least, eta=0), "teacher_bands"),
        (
            partial(committee.simulate, model, start, eta=1, alpha=1, N=100),
            "each band.*your own network of 100 inputs, use recycled.train",
        ),
        (partial(committee.random_state, model, N=100), "each band"),
        (partial(recycled.solve, task, 1), "teacher_bands"),
        (partial(recycled.simulate, task, 1, N=100), "each band"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [10, 300])
def test_a_sample_of_centred_inputs_is_accepted(rows, seed):
    rng = np.random.default_rng(seed)
    for inputs in rng.permutation(DIGITS)[:rows], rng.normal(size=(rows, 64)) / k[:64] ** 2:
        assert committee.from_weights(J[:, :64], B[:, :64], inputs=inputs)[1].R.shape == (2, 3)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"inputs": PIXELS}, r"inputs = inputs - inputs.mean\(axis=0\)"),
        ({"inputs": DIGITS + 0.1}, "mean of zero"),
        ({"inputs": DIGITS[:200] + np.eye(64)[0]}, "column 0 is 1"),
        ({"inputs": 0 * DIGITS}, "scale the inputs"),
        ({"inputs": DIGITS[:, 1:]}, "J must have .* 63 inputs"),
        ({"inputs": DIGITS, "covariance": np.eye(64)}, "not both"),
        ({"covariance": DIGITS}, "covariance must have shape"),
        ({"covariance": np.tri(64)}, "symmetric"),
        ({"covariance": np.eye(64) - 0.5}, "semidefinite"),
        ({"inputs": DIGITS, "bands": 65}, "bands must be"),
        ({"T": np.eye(3)}, "T follows from the weights"),
    ],
)
def test_bad_inputs_are_refused_by_name(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        committee.from_weights(J[:, :64], B[:, :64], **options)
