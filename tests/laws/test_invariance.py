"""The laws that hold between two statements of one problem: names, spelling and units."""

import re
from dataclasses import replace

import numpy as np
import pytest

from lib import committee, recycled
from tests.laws import subjects
from tests.laws.compare import assert_alike, assert_identical, assert_same_numbers
from tests.laws.problems import HOMOGENEOUS, draw, renamed, respelled, scaled
from tests.laws.subjects import ANALYSTS, THEORIES, TRAINERS, problem_for

each_subject = pytest.mark.parametrize("subject", [*TRAINERS, *ANALYSTS])


def answer(subject, problem, rng):
    """Return None where `eta_max` says that it cannot confirm a rate, as its law allows."""
    if subject in TRAINERS:
        return subject(problem, [problem.end], rng=rng)
    try:
        return subject(problem)
    except ValueError as error:
        if subject is subjects.eta_max and "do not confirm" in str(error):
            return None
        raise


def assert_one_answer(subject, one, other, seed, refused, s=1, exactly=False):
    ours = answer(subject, one, seed)
    theirs = answer(subject, other, seed if exactly else [seed, 1])
    if ours is None or theirs is None:
        refused()
    elif subject in ANALYSTS:
        assert_same_numbers(ours, theirs, s)
    else:
        (assert_identical if exactly and subject not in THEORIES else assert_alike)(
            ours, theirs, s=s
        )


@each_subject
@pytest.mark.draws(1)
def test_names(subject, seed, refused):
    problem = problem_for(subject, seed)
    assert_one_answer(
        subject, problem, renamed(problem, np.random.default_rng(seed)), seed, refused
    )


@each_subject
@pytest.mark.draws(1)
def test_spelling(subject, seed, refused):
    problem = problem_for(subject, seed, bands=1)
    assert_one_answer(subject, problem, respelled(problem), seed, refused, exactly=True)


def advised_rate(problem, bands):
    with pytest.raises(ValueError, match="is not small") as refusal:
        subjects.from_weights(replace(problem, eta=1e6), [1], N=problem.N, bands=bands)
    return re.search(r"eta at or below ([\d.e+-]+)", str(refusal.value))[1]


def test_spelling_of_the_bands_does_not_move_the_limit_on_a_step(seed):
    problem = draw(seed)
    sizes = np.array([1, problem.N - 1])
    problem = replace(
        problem, sizes=sizes, variances=np.array([seed % 100 + 10, 1]), states_bands=True
    )
    assert advised_rate(problem, 1) == advised_rate(problem, 32)


@pytest.mark.parametrize(
    "call",
    [
        lambda task, N: committee.random_state(task[0], N=N),
        lambda task, N: committee.simulate(*task, eta=0.01, alpha=1, N=N),
        lambda task, N: committee.simulate_step(*task, lambda W, v, _: (W, v), alpha=1, N=N),
        lambda task, N: recycled.simulate(recycled.Committee(*task, alpha=1, eta=0.01), 1, N=N),
    ],
    ids=["random_state", "simulate", "simulate_step", "recycled.simulate"],
)
@pytest.mark.draws(1)
def test_spelling_of_two_sizes_is_refused(call, seed, refused):
    problem = draw(seed, decay=0)
    call(task := problem.task(N=problem.N), problem.N)
    with pytest.raises(ValueError, match=f"N must be the model's own, {problem.N}"):
        call(task, 10 * problem.N)
    refused()


@each_subject
@pytest.mark.draws(3)
def test_units(subject, seed, refused):
    problem = problem_for(subject, seed, pairs=HOMOGENEOUS)
    # The ends of the range come first.
    s = 10.0 ** ([-6, 6, 3.9][seed] if seed < 3 else np.random.default_rng(seed).uniform(-6, 6))
    try:
        answer(subject, scaled(problem, s), seed)
    except (ValueError, OverflowError) as error:
        assert (advice := re.search(r"divide .* by ([\d.e+]+\d)", str(error))), error
        s /= float(advice[1])
        refused()
    assert_one_answer(subject, problem, scaled(problem, s), seed, refused, s=s, exactly=True)
