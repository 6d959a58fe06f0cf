"""Other activations and update rules, the best schedule, and wide networks."""

from functools import partial

import numpy as np

from lib import committee
from tests.benchmarks import wide_cases
from tests.benchmarks.timing import FIGURE_1, alone, report, seconds, training
from tests.committee import steps


def activations():
    own = committee.Activation(np.sin, np.cos)
    names = ["erf", "relu", "linear", "quadratic", "tanh", "gelu", own]
    models = [committee.Model(3, 4, activation=name) for name in names]
    erf, *others, ours = seconds(*(training(1e6, 1e4, model, eta=0.01) for model in models))
    measured = f"at most {max(others) / erf:.2f}× (your own: {ours / erf:.2f}×)"
    report("A step with another activation", measured, "2×", max(others) <= 2 * erf)

    start, alpha = committee.random_state(FIGURE_1, N=1000, rng=0), np.linspace(0, 4000, 101)
    pairs = [("relu", "relu"), ("tanh", "tanh"), ("gelu", "gelu"), ("erf", "sign")]
    for student, teacher in [*pairs, ("relu", "erf"), ("gelu", "relu"), ("relu", "sign")]:
        model = committee.Model(3, 4, activation=student, teacher_activation=teacher)
        curve = partial(committee.integrate, model, start, eta=0.2, alpha=alpha)
        (time,), limit = seconds(curve, rounds=1), 1 if student == teacher == "relu" else 30
        report(f"{student} on {teacher} to α=4000", f"{time:.2g} s", f"{limit} s", time <= limit)

    model = committee.Model(8, 10, activation="relu")
    start = committee.random_state(model, N=1000, rng=0)
    (time,) = seconds(partial(committee.integrate, model, start, eta=0.1, alpha=1e4), rounds=3)
    report("ReLU, K=8, M=10, to α=10⁴", f"{time:.1f} s", "4.3 s", time <= 4.3)


def own_step():
    start = committee.random_state(FIGURE_1, N=1000, rng=0)
    for step, extra in (steps.plain, 0), (steps.momentum, 3):
        run = partial(committee.simulate_step, FIGURE_1, start, step, extra=extra, runs=16, rng=0)
        jobs = [partial(run, alpha=5000 / N, N=N) for N in (10**4, 10**8)]
        jobs += [partial(run, alpha=0.01, N=10**4, method="literal")]
        fast, huge, literal = seconds(*jobs, rounds=5) / [5000, 5000, 100]
        measured = (
            f"{fast * 1e6:.0f} µs ({huge * 1e6:.0f} µs at N=10⁸) against {literal * 1e3:.1f} ms: "
            f"{literal / fast:.0f}×"
        )
        report(f"`simulate_step`, {step.__name__}, N=10⁴", measured, "40×", literal >= 40 * fast)

    banded = committee.Model(3, 4, input_variances=[0.25, 0.5, 1, 2])
    run = partial(committee.simulate_step, banded, start, steps.plain, N=10**4, runs=16, rng=0)
    jobs = partial(run, alpha=0.5), partial(run, alpha=0.01, method="literal")
    fast, literal = seconds(*jobs, rounds=5) / [5000, 100]
    measured = f"{fast * 1e6:.0f} µs against {literal * 1e3:.1f} ms: {literal / fast:.0f}×"
    report("`simulate_step`, four bands, N=10⁴", measured, "30×", literal >= 30 * fast)

    sizes = np.array([1, 4, 12, 24, 48, 96, 384])
    run = partial(committee.simulate_step, FIGURE_1, start, steps.plain, N=10**4, runs=16, rng=0)
    costs = seconds(*(partial(run, alpha=2, batch=size) for size in sizes), rounds=3) / 2e4
    measured = ", ".join(
        f"{c * 1e6:.1f} µs at {size}" for c, size in zip(costs, sizes, strict=True)
    )
    met = 12 <= sizes[costs.argmin()] <= 48
    report("`simulate_step`, an example by the batch", measured, "least at a few dozen", met)


def control():
    start = committee.State(np.eye(3) / 2, 0.01 * np.eye(3, 4))
    search = partial(committee.optimal_schedule, FIGURE_1, start, alpha=[0, 600])
    (time,) = seconds(search, rounds=2)
    end = committee.integrate(FIGURE_1, start, eta=search(), alpha=[0, 600]).generalization_error[
        -1
    ]
    met = time <= 10 and end <= 0.014103
    report("The best schedule", f"{time:.1f} s, to {end:.7f}", "10 s, 0.014103", met)


def wide():
    small, large = (
        partial(wide_cases.learn, *size, tolerance=1e-6) for size in [(16, 50), (32, 100)]
    )
    first, second = seconds(small, large, rounds=3)
    miss = np.abs(small() / wide_cases.learn(16, 50, tolerance=1e-9) - 1).max()
    report(
        "K=16, M=50",
        f"{first:.2f} s, right to {miss:.0e}",
        "5 s, 10⁻³",
        first <= 5 and miss <= 1e-3,
    )
    memory = alone("wide", 32)["MB"]
    measured = f"{second:.1f} s: {second / first:.1f} times longer, {memory:.0f} MB"
    report("K=32, M=100", measured, "12 times, 1 GB", second <= 12 * first and memory <= 1000)
    cost = alone("wide", 64)
    measured = f"{cost['seconds']:.0f} s, {cost['MB']:.0f} MB"
    report("K=64, M=256, first order", measured, "120 s", cost["seconds"] <= 120)
