"""Large normalized committees that miss a fixed share of their teachers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lib import committee
from lib.committee import Model

E_RHO = (np.pi - 3) / (6 * np.pi)


def machine(K, L, normalized=False):
    return Model(K, K + L, normalized=normalized)


@pytest.mark.parametrize("l", [0.01, 0.3, 1, 10, 100])
def test_finite_committees_approach_the_strong_limit_as_one_over_their_size(l):
    limit = committee.strong_limit(l)

    def distance(K):
        model = machine(K, round(l * K), normalized=True)
        point, theory = committee.fixed_point(model), committee.ansatz_asymptotics(model)
        rates = np.array([limit.eta_optimal, 100 + 2 * limit.eta_optimal])
        ratios = [
            point.R / limit.R,
            *(K * getattr(point, name) / getattr(limit, name) for name in "SUC"),
            K * theory.residual_error / limit.residual_error,
            *K**2 * np.sort(theory.eigenvalues[:2]) / np.sort(limit.eigenvalues),
            theory.eta_critical / K**2 / limit.eta_critical,
            theory.eta_optimal / K**2 / limit.eta_optimal,
            *theory.prefactor(rates * K**2) / limit.prefactor(rates),
        ]
        return np.array(ratios) - 1

    near, nearer = distance(10**4), distance(10**5)
    assert abs(nearer).max() < 1e-3
    assert_allclose(near, 10 * nearer, rtol=0.02, atol=1e-7)


@pytest.mark.parametrize("l", [0.01, 1, 100])
def test_in_the_strong_limit_a_generic_start_has_the_critical_rate_of_the_ansatz(l):
    generic = committee.spectrum(machine(10**5, round(l * 1e5), normalized=True)).eta_critical
    assert generic / 1e10 == pytest.approx(committee.strong_limit(l).eta_critical, rel=1e-3)


def test_each_task_has_one_limiting_length():
    t = np.linspace(0.01, 2**-0.5, 1000)
    w = 2**0.5 * t * ((1 - t**4) ** -0.5 - 1) / ((1 - t**2 / 2) ** -0.5 - 1)
    assert (np.diff(w) > 0).all()
    assert w[-1] == pytest.approx(1)
    R = [committee.strong_limit(l).R for l in 1 / w[:-1:50] - 1]
    assert_allclose(R, (t / np.sqrt(1 - t**2))[:-1:50], rtol=1e-7)


def test_the_strong_limit_starts_from_a_perfect_copy():
    limit = committee.strong_limit(0)
    overlaps = [limit.R, limit.S, limit.C, limit.residual_error]
    assert_allclose(overlaps, [1, 0, 0, 0], rtol=0, atol=1e-14)
    assert limit.eta_critical == pytest.approx(18 * np.pi / (8 * 3**0.5 - 9), rel=1e-12)


@pytest.mark.parametrize("l", [1e5, 1e6])
def test_the_strong_limit_has_the_stated_powers_of_l(l):
    limit = committee.strong_limit(l)
    found = [limit.R, limit.residual_error, limit.eta_optimal, limit.prefactor(limit.eta_optimal)]
    expected = [
        l ** (-1 / 3) / 2**0.5,
        E_RHO / l,
        2 * np.pi * l ** (4 / 3),
        2 * E_RHO * l ** (1 / 3),
    ]
    assert_allclose(found, expected, rtol=2e-3)


def test_the_limiting_prefactor_is_infinite_up_to_the_critical_rate():
    limit = committee.strong_limit(1)
    rates = [0, limit.eta_critical, np.nextafter(limit.eta_critical, np.inf)]
    assert np.isinf(limit.prefactor(rates)).tolist() == [True, True, False]


@pytest.mark.parametrize("l", [-0.1, 2e6, np.nan, [1, 2]], ids=str)
def test_the_strong_limit_refuses_a_ratio_outside_its_range(l):
    with pytest.raises(ValueError, match="l must"):
        committee.strong_limit(l)


@pytest.mark.parametrize("K, l", [(5 * 10**8, 1), (10**6, 999)])
def test_the_largest_committees_are_within_a_few_over_K_of_the_strong_limit(K, l):
    model, limit = machine(K, l * K, normalized=True), committee.strong_limit(l)
    assert pytest.approx(limit.R, rel=5 / K) == committee.fixed_point(model).R
    optimal = committee.ansatz_asymptotics(model).eta_optimal
    assert optimal / K**2 == pytest.approx(limit.eta_optimal, rel=5 / K)
