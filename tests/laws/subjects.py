"""Every public function that trains or analyses, behind one face, so that a law is written once.

A trainer takes a problem and times, and returns the library's result. An analyst takes a problem,
and returns numbers that are errors, or that no scaling changes.
"""

from types import SimpleNamespace

import numpy as np

from lib import committee, recycled
from tests.laws.problems import CLOSED, UNITS, draw

RUNS = 100


def descent(problem, J, v, inputs, labels, alpha, N):
    """Take one step of gradient descent in each run. `inputs` has the shape (runs, 1, N)."""
    g, slope, _ = UNITS[problem.student]
    x = J @ inputs.mT
    miss = labels[:, None] - v[:, None] @ g(x)
    J = (1 - problem.decay / N) * J + problem.rate(alpha) / N * (
        v[..., None] * slope(x) * miss
    ) @ inputs
    return J, v + problem.eta_v / N * (g(x) * miss)[..., 0]


def plain_loop(problem, alpha, rng=0, runs=RUNS):
    """The reference: it shares nothing with the library but the formula for the error."""
    p, rng, states, done = problem, np.random.default_rng(rng), [], 0
    J, v = np.tile(p.J, (runs, 1, 1)), np.tile(p.v, (runs, 1))
    for end in np.rint(np.multiply(alpha, p.N)):
        while done < end:
            inputs = rng.normal(size=(runs, 1, p.N)) * p.deviations
            labels = p.labels(inputs, rng.normal(size=(runs, 1)))
            J, v = descent(p, J, v, inputs, labels, done / p.N, p.N)
            done += 1
        states.append((J, v))
    return of_weights(p, *(np.stack(x, axis=1) for x in zip(*states, strict=True)))


def of_weights(problem, J, v):
    """Return the overlaps and the errors of weights, whose first axes count runs and times."""
    J, B, model = J * problem.deviations, problem.B * problem.deviations, problem.task()[0]
    Q, R = J @ J.mT, J @ B.T
    errors = [
        committee.averages(model, Q[at], R[at], v=v[at]).error for at in np.ndindex(v.shape[:2])
    ]
    return SimpleNamespace(Q=Q, R=R, v=v, generalization_error=np.reshape(errors, v.shape[:2]))


def integrate(problem, alpha, rng=None, runs=None, start=None):
    model, own = problem.task()
    return committee.integrate(
        model, start or own, eta=problem.eta, eta_v=problem.eta_v, alpha=alpha
    )


def from_weights(problem, alpha, rng=None, runs=None, N=np.inf, bands=32):
    p, turn = problem, problem.rotation
    inputs = {"covariance": turn.T * p.deviations**2 @ turn} if p.states_bands else {}
    options = p.options | p.teaching | inputs
    task = committee.from_weights(p.J @ turn, p.B @ turn, N=N, bands=bands, **options)
    return committee.integrate(*task, eta=p.eta, eta_v=p.eta_v, alpha=alpha)


def from_labels(problem, alpha, rng=None, runs=None):
    p = problem
    inputs, labels = p.examples()
    # Only a student that is odd can be given labels that have a mean.
    examples = inputs - inputs.mean(axis=0), labels - labels.mean()
    task = committee.from_labels(p.J @ p.rotation, *examples, N=np.inf, bands=4, **p.options)
    return committee.integrate(*task, eta=p.eta, eta_v=p.eta_v, alpha=alpha)


def simulate(problem, alpha, rng=0, runs=RUNS, start=None, N=None, method="fast"):
    (model, own), rates = problem.task(), {"eta": problem.eta, "eta_v": problem.eta_v}
    options = {"alpha": alpha, "N": N or problem.N, "runs": runs, "rng": rng, "method": method}
    return committee.simulate(model, start or own, **rates, **options)


def simulate_step(problem, alpha, rng=0, runs=RUNS, start=None, N=None, method="fast"):
    def step(W, v, batch):
        return descent(problem, W, v, batch.inputs, batch.labels, batch.alpha, batch.N)

    model, own = problem.task(weight_decay=0)
    options = {"alpha": alpha, "N": N or problem.N, "runs": runs, "rng": rng, "method": method}
    return committee.simulate_step(model, start or own, step, **options)


def simulate_literally(*arguments, **options):
    return simulate(*arguments, method="literal", **options)


def simulate_step_literally(*arguments, **options):
    return simulate_step(*arguments, method="literal", **options)


def recycled_simulate(problem, alpha, rng=0, runs=RUNS // 2, N=None, size=3):
    task = recycled.Committee(*problem.task(), alpha=size, eta=problem.eta, eta_v=problem.eta_v)
    return recycled.simulate(task, alpha, N=N or problem.N, runs=runs, rng=rng)


def recycled_solve(problem, alpha, rng=0, runs=None, size=3):
    task = recycled.Committee(*problem.task(), alpha=size, eta=problem.eta)
    return recycled.solve(task, alpha, samples=8000, rng=rng)


def train(problem, alpha, rng=0, runs=RUNS // 2):
    p = problem
    examples, options = p.examples(), p.options | {"eta": p.eta, "eta_v": p.eta_v, "runs": runs}
    return recycled.train(*examples, p.J @ p.rotation, t=alpha, test=examples, rng=rng, **options)


SIMULATORS = [simulate, simulate_literally, simulate_step, simulate_step_literally]
THEORIES = [integrate, from_weights, from_labels, recycled_solve]
TRAINERS = [*THEORIES, *SIMULATORS, recycled_simulate, train]


def generalization_error(problem):
    return {"error": committee.generalization_error(*problem.task())}


def velocity(problem):
    model, state = problem.task()
    change = committee.velocity(model, state, eta=problem.rate(0), eta_v=problem.eta_v)
    return {"error": change.Q.trace(), "plain": change.v.sum()}


def averages(problem):
    model, state = problem.task()
    found = committee.averages(model, state.Q, state.R, v=state.v)
    return {"error": [found.error, found.kicks.sum()], "plain": found.pull.sum()}


def jacobian(problem):
    found = committee.jacobian(*problem.task(), eta=problem.rate(0), eta_v=problem.eta_v)
    return {"plain": found.matrix.trace()}


def minimum(problem):
    model, start = problem.task()
    return model, committee.minimize_error(model, start)


def minimize_error(problem):
    return {"error": committee.generalization_error(*minimum(problem))}


def stationary_state(problem):
    (model, start), eta = problem.task(), problem.rate(0)
    near = committee.integrate(model, start, eta=eta, alpha=30 / problem.decay).state(0)
    rest = committee.stationary_state(model, near, eta=eta)
    return {"error": committee.generalization_error(model, rest)}


def eta_max(problem):
    return {"plain": committee.eta_max(*minimum(problem))}


def optimal_schedule(problem):
    task = problem.task()
    best = committee.optimal_schedule(*task, alpha=problem.end, knots=2)
    return {"error": committee.integrate(*task, eta=best, alpha=problem.end).generalization_error}


ANALYSTS = [generalization_error, velocity, averages, jacobian, stationary_state]
ANALYSTS += [minimize_error, eta_max, optimal_schedule]

# What each function documents that it needs, as arguments of `draw`. With one student and one
# teacher there is one minimum, so that two searches have to end alike. A schedule takes hundreds of
# runs, so it gets the units whose equations are quickest, and a quadratic student of a linear
# teacher would have slow numerical averages.
NEEDS = {
    from_labels: {"pairs": [pair for pair in CLOSED if pair[0] != "quadratic"]},
    recycled_solve: {"bands": 1, "units": 2, "eta_v": 0},
    stationary_state: {"units": 1, "decay": 0.2},
    minimize_error: {"units": 1, "decay": 0},
    eta_max: {"units": 1, "decay": 0},
    optimal_schedule: {"units": 1, "bands": 1, "noise": 0.3, "pairs": [("relu", "relu")]},
}


def problem_for(subject, seed, **fixed):
    """Each function gets other problems, so that a few draws cover more ground."""
    needs = NEEDS.get(subject, {})
    pairs = [pair for pair in fixed.get("pairs", CLOSED) if pair in needs.get("pairs", [pair])]
    return draw([seed, *subject.__name__.encode()], **needs | fixed | {"pairs": pairs})
