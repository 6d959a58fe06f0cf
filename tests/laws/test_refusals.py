"""An error names only arguments that the caller passed or could pass, and its remedy works."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pytest

from lib import committee, recycled
from tests.laws import subjects
from tests.laws.problems import draw, scaled


def arguments(*functions):
    return {name for function in functions for name in inspect.signature(function).parameters}


PUBLIC = [getattr(package, name) for package in (committee, recycled) for name in package.__all__]
# The arguments that are no ordinary word, so that a message which has one means the argument.
TECHNICAL = {name for name in arguments(*PUBLIC) if "_" in name or name in "JBQRT"}


def refusal(call, *callers):
    """Return the message of a call that the user made through these functions."""
    with pytest.raises((ValueError, OverflowError)) as caught:
        call()
    message = str(caught.value)
    assert set(re.findall(r"\w+", message)) & TECHNICAL <= arguments(*callers), message
    return message


def number(pattern, message):
    assert (found := re.search(pattern.replace("#", r"(\d[\d.e+-]*\d|\d)"), message)), message
    return float(found[1])


def test_a_step_that_is_not_small(seed, refused):
    p = draw(seed, eta=1e3, eta_v=0)
    callers = committee.from_weights, committee.integrate
    message = refusal(lambda: subjects.from_weights(p, [1], N=p.N), *callers)
    subjects.from_weights(replace(p, eta=number("eta at or below #", message)), [1], N=p.N)
    refused()


@pytest.mark.parametrize(
    "simulator", [subjects.simulate, subjects.simulate_step, subjects.recycled_simulate]
)
def test_a_band_of_too_few_inputs(simulator, seed, refused):
    p = draw(seed)
    p = replace(
        p, sizes=np.array([1, p.N - 1]), variances=np.array([1, 0.1]), states_bands=True, eta=0.001
    )
    p = replace(p, B=p.B[:1], w=p.w[:1])
    message = refusal(lambda: simulator(p, [0.1], runs=1), committee.simulate)
    simulator(p, [0.1], runs=1, N=number("raise it to #", message))
    refused()


@pytest.mark.parametrize(
    "subject, maker",
    [
        (subjects.from_weights, committee.from_weights),
        (subjects.from_labels, committee.from_labels),
    ],
)
def test_labels_as_large_as_prices(subject, maker, seed, refused):
    p = scaled(draw(seed, [("linear", "linear")]), 1e5)
    message = refusal(lambda: subject(p, [1]), maker, committee.integrate)
    subject(scaled(p, 1 / number("divide .* by #", message)), [1])
    refused()


@pytest.mark.parametrize(
    "simulator", [subjects.simulate, subjects.recycled_simulate, subjects.train]
)
@pytest.mark.draws(1)
def test_labels_too_small_to_resolve(simulator, seed, refused):
    p = scaled(draw(seed, [("linear", "linear")], eta_v=0), 1e-20)
    message = refusal(lambda: simulator(p, [1], runs=1), recycled.train)
    simulator(scaled(p, number("multiply .* by #", message)), [1], runs=1)
    refused()


@pytest.mark.draws(3)
def test_too_few_rows(seed, refused):
    """Centring the rows lowers their rank, and so does repeating some."""
    rng = np.random.default_rng(seed)
    N = rng.integers(20, 80)
    inputs, J = rng.normal(size=(4 * N, N)), np.zeros((1, N))
    labels = inputs[:, 0] + 0.5 * rng.normal(size=4 * N)

    def fit(rows):
        return committee.from_labels(
            J, inputs[rows] - inputs[rows].mean(axis=0), labels[rows], bands=2
        )

    rows = np.tile(np.arange(rng.integers(N // 3, N + 2)), 1 + seed % 3)
    message = refusal(lambda: fit(rows), committee.from_labels)
    assert fit(np.arange(int(number("# rows would do", message))))[0].noise > 0.1
    refused()


@pytest.mark.draws(1)
def test_too_many_overlaps_for_a_schedule(seed, refused):
    rng = np.random.default_rng(seed)
    K = rng.integers(4, 9)
    inputs, J = rng.normal(size=(400, 100)), rng.normal(size=(K, 100)) / 10

    def task(**options):
        return committee.from_labels(J, inputs, inputs[:, 0], activation="linear", **options)

    callers = committee.from_labels, committee.optimal_schedule
    message = refusal(lambda: committee.optimal_schedule(*task(), alpha=1), *callers)
    # With this many bands, the call gets as far as its next check.
    with pytest.raises(ValueError, match="knots"):
        committee.optimal_schedule(*task(bands=number("bands=#", message)), alpha=1, knots=1)
    refused()
