"""Measure the performance page's figures: ``make bench``, or ``make bench PARTS=steps``."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from lib import committee
from lib.committee._motion import fused
from tests.benchmarks import hebbian_cases, textbook
from tests.benchmarks.extensions import activations, control, own_step, wide
from tests.benchmarks.few_rows import few_rows
from tests.benchmarks.own_rows import own_rows, small_steps
from tests.benchmarks.recycled_cases import recycled
from tests.benchmarks.release import release
from tests.benchmarks.timing import FIGURE_1, ROOT, alone, report, seconds, training


def steps():
    for name, eta in [("constant", 0.2), ("annealed", committee.annealed(20))]:
        jobs = training(1e6, 1e4, eta=eta), training(3000, 1e4, eta=eta, method="literal")
        fast, literal = seconds(*jobs, rounds=15) / [1e6, 3000]
        measured = f"{fast * 1e9:.0f} ns against {literal * 1e6:.1f} µs: {literal / fast:.0f}×"
        report(f"One step, {name} rate", measured, "300×", literal >= 300 * fast)
    # At one fixed point, since the cost of erf depends on the size of the fields.
    jobs = [training(1e6, 10**power) for power in (2, 4, 6, 8)]
    start = committee.fixed_point(FIGURE_1).state()
    jobs = [partial(job.func, FIGURE_1, start, **job.keywords) for job in jobs]
    costs = seconds(*jobs, rounds=25)  # In fewer, the machine's noise alone can exceed the target.
    spread = costs.max() / costs.min() - 1
    report("The step from N=10² to 10⁸", f"within {spread:.0%}", "20%", spread <= 0.2)
    sizes = np.array([10, 50, 100])
    jobs = [training(3e7 // K**2, 1e4, committee.Model(K, K)) for K in sizes]
    costs = seconds(*jobs) / (3e7 // sizes**2)
    whole, top = (np.log(costs[2] / costs[i]) / np.log(100 / sizes[i]) for i in (0, 1))
    measured = f"K^{whole:.2f} (K^{top:.2f} from 50 to 100)"
    report("The step from K=M=10 to 100", measured, "K², not K³", max(whole, top) < 2.3)


def cores():
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        slow, fast = seconds(*(training(3e5, 1e4, runs=16, executor=pool) for pool in (one, two)))
    report("16 runs on two cores", f"{slow / fast:.2f}×", "1.7×", slow >= 1.7 * fast)


def stacked(state):
    return np.block([[state.Q, state.R], [state.R.T, np.eye(state.R.shape[1])]])


def equations():
    model = committee.Model(K=10, M=10)
    state = committee.random_state(model, N=100, rng=0)
    entries, C = np.append(np.hstack([state.Q, state.R]), np.ones(10)), stacked(state)
    arguments = entries, None, np.eye(10), np.ones(10), 0.0, 0.0, False, 0.2, 0.0
    ours, loops, public = seconds(
        lambda: fused.motion(*arguments),
        lambda: textbook.velocity(C, 10, 0.2),
        lambda: committee.velocity(model, state, eta=0.2),
        rounds=1000,
    )
    measured = (
        f"{ours * 1e6:.0f} µs against {loops * 1e6:.0f} µs: {loops / ours:.1f}× "
        f"({public * 1e6:.0f} µs with `velocity`'s checks)"
    )
    report("Equations of motion, K=M=10", measured, "4×", loops >= 4 * ours)

    # These overlaps are just impossible, where `averages` has the most to do.
    state = committee.fixed_point(FIGURE_1).state()
    parts, whole = seconds(
        lambda: committee.averages(FIGURE_1, state.Q - 1e-6, state.R),
        lambda: committee.velocity(FIGURE_1, state, eta=0.2),
        rounds=1000,
    )
    measured = f"{parts * 1e6:.0f} µs against {whole * 1e6:.0f} µs: {parts / whole:.1f} calls"
    report("`averages` against `velocity`", measured, "3 calls", parts <= 3 * whole)

    rng = np.random.default_rng(0)
    start = committee.State(np.diag(rng.uniform(0, 0.5, 3)), rng.uniform(0, 1e-3, (3, 4)))
    alpha = np.linspace(0, 4000, 201)
    solve = partial(committee.integrate, FIGURE_1, start, eta=0.2, alpha=alpha)
    ours, euler = seconds(
        solve, lambda: textbook.euler(stacked(start), 3, 0.2, 0.1, 40_000), rounds=15
    )
    error = np.abs(solve().generalization_error - textbook.errors(stacked(start), 3, 0.2, alpha))
    measured = (
        f"{ours * 1e3:.0f} ms against {euler * 1e3:.0f} ms: {euler / ours:.1f}×, "
        f"error {error.max():.0e}"
    )
    report("Figure 1 to α=4000", measured, "10×, 10⁻⁸", euler >= 10 * ours and error.max() < 1e-8)


def ansatz():
    for function in committee.fixed_point, committee.ansatz_asymptotics:
        # A new L each time, so that no cache can answer.
        Ls = iter(np.repeat(np.arange(1, 9), 2))
        small, large = seconds(
            *(
                lambda K=K, f=function, Ls=Ls: f(committee.Model(K, K + next(Ls)))
                for K in (10, 10**5)
            )
        )
        measured = f"{large * 1e3:.1f} ms against {small * 1e3:.1f} ms: {large / small:.1f}×"
        report(
            f"`{function.__name__}`, K=10⁵ against 10", measured, "within 3×", large <= 3 * small
        )


def hebbian():
    fast, literal = seconds(
        lambda: hebbian_cases.fast(5000), lambda: hebbian_cases.literal(5000), rounds=3
    )
    memory = alone("hebbian", 5000)["MB"]
    measured = f"{fast:.2f} s against {literal:.2f} s: {literal / fast:.1f}×, {memory:.0f} MB"
    report("Hebbian run, N=5000", measured, "4×, 300 MB", literal >= 4 * fast and memory < 300)
    memory = alone("hebbian", 20_000)["MB"]
    report("Hebbian run, N=20000", f"{memory:.0f} MB", "1 GB", memory < 1000)


def notebooks():
    costs = {path.stem: alone("notebook", path) for path in sorted(ROOT.glob("book/*/*.ipynb"))}
    costs["index"] = alone("notebook", ROOT / "book/index.ipynb")
    print(*(f"{name}: {cost}" for name, cost in costs.items()), sep="\n", file=sys.stderr)
    for work, key, unit, budget in [
        ("Slowest slider", "slider", "s", 0.3),
        ("Slowest notebook, one core", "seconds", "s", 60),
        ("Largest notebook", "MB", "MB", 1000),
    ]:
        worst, name = max((cost[key], name) for name, cost in costs.items())
        report(work, f"{worst:.3g} {unit} ({name})", f"{budget} {unit}", worst <= budget)


def book():
    with tempfile.TemporaryDirectory() as output:
        begin = time.perf_counter()
        command = ["jupyter-book", "build", "-W", "--path-output", output, ROOT]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        minutes = (time.perf_counter() - begin) / 60
    report("The whole book", f"{minutes:.1f} min", "6 min", minutes <= 6)


if __name__ == "__main__":
    library = (
        steps,
        cores,
        equations,
        ansatz,
        hebbian,
        activations,
        control,
        wide,
        recycled,
        own_rows,
        small_steps,
        few_rows,
        own_step,
        release,
    )
    parts = {f.__name__: f for f in (*library, notebooks, book)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(parts)}")
    chosen = parser.parse_args().parts or list(parts)
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    with threadpool_limits(1):
        for name in chosen:
            parts[name]()
