"""The laws that hold between runs of a trainer: agreement, reporting, going on and the like."""

from dataclasses import replace

import numpy as np
import pytest

from lib import committee, hebbian, recycled
from tests.laws import subjects
from tests.laws.compare import assert_alike, assert_identical, assert_mean, invariants
from tests.laws.problems import CLOSED, draw, with_twins
from tests.laws.subjects import SIMULATORS, THEORIES, TRAINERS, problem_for


def steps_within(problem, seed, count):
    """Return the times of some steps before the end."""
    steps = np.random.default_rng(seed).integers(1, round(problem.end * problem.N), count)
    return np.sort(steps) / problem.N


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_agreement_of_a_simulator_with_a_plain_loop(simulator, seed):
    problem = problem_for(simulator, seed, pairs=[*CLOSED, ("gelu", "relu")])
    runs = simulator(problem, [problem.end], rng=seed)
    assert_alike(runs, subjects.plain_loop(problem, [problem.end], rng=[seed, 1]))


def test_agreement_of_train_with_a_plain_loop(seed):
    """In its first shuffled pass over new rows, it is on-line learning."""
    p, rng = draw(seed), np.random.default_rng(seed)
    options = p.options | {"eta": p.eta, "eta_v": p.eta_v, "order": "shuffle", "rng": rng}
    tables = [replace(p, table=rng.normal(size=p.table.shape)).examples() for _ in range(50)]
    runs = [recycled.train(*table, p.J, t=p.end, **options) for table in tables]
    found = subjects.of_weights(p, np.array([r.J for r in runs]), np.array([r.v for r in runs]))
    assert_alike(found, subjects.plain_loop(p, [p.end], rng=rng))


@pytest.mark.parametrize(
    "simulator, multiple, options",
    [
        (subjects.simulate, 200, {}),
        (subjects.simulate_step, 20, {}),
        (subjects.recycled_simulate, 20, {"size": np.inf}),
    ],
)
def test_agreement_of_large_networks_with_the_theory(simulator, multiple, options, seed):
    """Finite N moves a mean by a part of order 1/N, for which 20/N is allowed."""
    problem = problem_for(simulator, seed)
    alpha, N = [problem.end / 2], multiple * problem.N
    theory = invariants(subjects.integrate(problem, alpha))[0]
    runs = simulator(problem, alpha, rng=seed, runs=32, N=N, **options)
    assert_mean(invariants(runs), theory, 20 / N * theory)


@pytest.mark.parametrize(
    "theory, options", [(subjects.from_weights, {}), (subjects.recycled_solve, {"size": np.inf})]
)
def test_agreement_of_the_theories(theory, options, seed):
    problem = problem_for(theory, seed)
    ours, plain = (
        theory(problem, [problem.end], **options),
        subjects.integrate(problem, problem.end),
    )
    # The theory of a fixed set is documented to 1%, beside its sampling error.
    allowed = 8 * getattr(ours, "generalization_sampling", 0)
    np.testing.assert_allclose(
        ours.generalization_error,
        plain.generalization_error,
        rtol=0.01 if options else 1e-6,
        atol=np.max(allowed),
    )


def test_agreement_of_from_labels_with_the_labels(seed):
    """A student at zero misses each label whole, however much of them is noise."""
    p, rng = draw(seed), np.random.default_rng(seed)
    inputs = p.examples()[0][: rng.integers(2 * p.N + 10, 8 * p.N + 10)]
    labels = rng.choice([0, 0.3, 2]) * inputs @ p.B[0] + rng.normal(size=len(inputs))
    inputs, labels = inputs - inputs.mean(axis=0), labels - labels.mean()
    model, start = committee.from_labels(
        0 * p.J, inputs, labels, **p.options | {"activation": "erf"}
    )
    predicted = committee.generalization_error(model, start) + model.noise**2 / 2
    assert predicted == pytest.approx(np.mean(labels**2) / 2, rel=1e-9)


def wedge(seed):
    a, alpha, eta, gamma, Q0 = np.random.default_rng(seed).uniform(0.2, 2, 5)
    return hebbian.Model(a=a, alpha=alpha, eta=eta, gamma=gamma / 2, Q0=Q0)


def hebb_simulate(model, t, **options):
    return hebbian.simulate(model, t, N=300, **options)


def perceptron_simulate(model, t, **options):
    return recycled.simulate(recycled.Perceptron(model), t, N=300, **options)


@pytest.mark.parametrize("simulator", [hebb_simulate, perceptron_simulate])
def test_agreement_of_hebbs_rule_with_its_theory(simulator, seed):
    model = wedge(seed)
    runs = simulator(model, [2], runs=32, rng=seed)
    assert_mean(runs.generalization_error, hebbian.generalization_error(model, 2), 2 / 300)
    assert_mean(runs.training_error, hebbian.training_error(model, 2), 2 / 300)


@pytest.mark.parametrize("simulator", [hebb_simulate, perceptron_simulate])
def test_reporting_and_independence_of_hebbs_rule(simulator, seed):
    few = simulator(wedge(seed), [2], runs=2, rng=seed)
    many = simulator(wedge(seed), [0, 0.37, 1, 2], runs=3, rng=seed)
    np.testing.assert_allclose(few.Q[:, -1], many.Q[:2, -1], rtol=1e-9)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_reporting(trainer, seed):
    problem = problem_for(trainer, seed)
    few, many = (
        trainer(problem, [*between, problem.end], rng=seed, runs=3)
        for between in ([], steps_within(problem, seed, 4))
    )
    last = [-1], [-1]
    (assert_alike if trainer in THEORIES else assert_identical)(few, many, last)


def outcome(call):
    try:
        call()
    except ValueError as error:
        assert "is not small" in str(error)
        return "refused"
    return "answered"


@pytest.mark.draws(6)
def test_reporting_does_not_move_the_limit_on_a_step(seed, refused):
    """A small head that grows makes the first layer's steps larger, until its rate is cut."""
    rng, p = np.random.default_rng(seed), draw(seed, [("linear", "linear")], units=1, bands=1)
    p = replace(p, v=p.v / 10, w=p.w * rng.uniform(5, 40), J=p.B / 3, decay=0)
    (model, start), eta = p.task(N=p.N), p.N * rng.uniform(5e-4, 5e-3)
    rates = {"eta": committee.piecewise_linear([0, 19, 20], [eta, eta, 0]), "eta_v": p.N / 100}
    found = {
        outcome(lambda alpha=alpha: committee.integrate(model, start, alpha=alpha, **rates))
        for alpha in ([20], [10, 20], np.linspace(0, 20, 41))
    }
    assert len(found) == 1
    if found == {"refused"}:
        refused()


@pytest.mark.parametrize("trainer", [subjects.integrate, *SIMULATORS])
def test_going_on(trainer, seed):
    """Both halves have the same seed, as people give them."""
    problem = problem_for(trainer, seed)
    (middle,), end = steps_within(problem, seed, 1), problem.end
    half = trainer(problem, [middle], rng=seed)
    if trainer is subjects.integrate:
        start = half.state(-1)
    else:
        start = [half.state(-1, run=run) for run in range(len(half.Q))]
    rest = trainer(problem, [middle, end], rng=seed, start=start)
    assert_identical(half, rest, ([-1], [0]))
    assert_alike(whole := trainer(problem, [end], rng=[seed, 1]), rest, ([-1], [-1]))
    if trainer is subjects.integrate:
        np.testing.assert_allclose(rest.Q[-1], whole.Q[-1], rtol=0, atol=1e-8)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_going_on_meets_new_examples(simulator, seed):
    """If it met the old ones again, one run's two halves would go alike."""
    problem = problem_for(simulator, seed, eta=0.01, eta_v=0, decay=0, noise=1)
    step, start = 5 / problem.N, problem.task()[1]
    first = simulator(problem, [step], rng=seed)
    second = simulator(problem, [2 * step], rng=seed, start=replace(start, alpha=step))
    moves = [np.argsort(np.argsort(runs.R[:, 0, 0, 0])) for runs in (first, second)]
    # The correlation of the ranks of 100 independent pairs has a standard error of 0.1.
    assert abs(np.corrcoef(*moves)[0, 1]) < 0.55


def test_going_on_with_train(seed):
    p = draw(seed, eta=0.01)
    half, whole = subjects.train(p, [1], rng=seed), subjects.train(p, [2], rng=[seed, 1])
    options = p.options | {"v": half.v, "eta": p.eta, "eta_v": p.eta_v, "test": p.examples()}
    assert_alike(whole, recycled.train(*p.examples(), half.J, t=[1], rng=[seed, 2], **options))


@pytest.mark.parametrize(
    "trainer",
    [subjects.integrate, subjects.recycled_solve, *SIMULATORS, subjects.recycled_simulate],
)
def test_symmetry(trainer, seed):
    """To the last digit, since an unstable plateau would make anything of the least difference."""
    problem = with_twins(problem_for(trainer, seed))
    R = trainer(problem, [problem.end], rng=seed, runs=3).R
    np.testing.assert_array_equal(R[..., 0, :], R[..., -1, :])


@pytest.mark.parametrize("simulator", [*SIMULATORS, subjects.recycled_simulate, subjects.train])
def test_independence(simulator, seed):
    problem = problem_for(simulator, seed)
    if simulator in (subjects.simulate_step, subjects.simulate_step_literally):
        # These runs share a generator, so only their distribution can be the same.
        start, runs = problem.task()[1], subjects.RUNS
        others = committee.State(0 * start.Q, 0 * start.R)
        among = simulator(problem, [1], rng=[seed, 1], runs=2 * runs, start=[start, others] * runs)
        ours = replace(
            among, **{n: getattr(among, n)[::2] for n in ["Q", "R", "v", "generalization_error"]}
        )
        assert_alike(simulator(problem, [1], rng=seed), ours)
    else:
        alone, among = (simulator(problem, [1], rng=seed, runs=runs) for runs in (1, 9))
        np.testing.assert_array_equal(invariants(alone)[0], invariants(among)[0])
