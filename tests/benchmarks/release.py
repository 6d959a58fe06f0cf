"""Work that is timed beside version 0.4. Run as a program, it times whichever `lib` it finds."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from lib import committee
from tests.benchmarks.timing import FIGURE_1, ROOT, report, seconds, training
from tests.committee.steps import momentum, plain

VERSION_0_4, TURNS = "a4514e1", 5


def kernel(K, M, runs=1, **bands):
    steps = 2e7 // (K * (K + M) + 20)
    options = {"eta": 0.6 / K, "runs": runs, "executor": ThreadPoolExecutor(1)}
    return training(steps, 1e4, committee.Model(K, M, **bands), **options), steps * runs


def own_step(step, extra):
    task = FIGURE_1, committee.random_state(FIGURE_1, N=1000, rng=0), step
    options = {"alpha": 4, "N": 10**4, "extra": extra, "runs": 16, "rng": 0}
    return partial(committee.simulate_step, *task, **options), 4 * 10**4


# Each work's job, and how many times as fast as before it should be.
WORKS = {
    "K=3, M=4": (partial(kernel, 3, 4), 1.8),
    "K=3, M=4, among 16 runs": (partial(kernel, 3, 4, runs=16), 1 / 1.15),
    "K=M=1": (partial(kernel, 1, 1), 1),
    "K=3, M=4, four bands": (partial(kernel, 3, 4, input_variances=[0.25, 0.5, 1, 2]), 1),
    "K=16, M=50": (partial(kernel, 16, 50), 1),
    "K=M=40": (partial(kernel, 40, 40), 1),
    "`simulate_step`, plain descent": (partial(own_step, plain, 0), 1),
    "`simulate_step`, momentum": (partial(own_step, momentum, 3), 1),
}


def _timed(folder):
    """Time a step of each work in a fresh process, whose `lib` is the one in `folder`."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    output = subprocess.check_output([sys.executable, "-P", __file__], env=environment)
    return np.array(output.split(), float)


def release():
    with tempfile.TemporaryDirectory() as old:
        files = subprocess.check_output(["git", "archive", VERSION_0_4, "lib"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=files, check=True)
        times = np.min([[_timed(old), _timed(ROOT)] for _ in range(TURNS)], axis=0)
    for (work, (_, gain)), before, now in zip(WORKS.items(), *times, strict=True):
        measured = f"{now * 1e9:.0f} ns against {before * 1e9:.0f} ns in 0.4: {before / now:.2f}×"
        report(f"A step, {work}", measured, f"{gain:.2g}×", before >= gain * now)


if __name__ == "__main__":
    # On one core, so that version 0.4 puts all 16 runs side by side.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    jobs, steps = zip(*(job() for job, _ in WORKS.values()), strict=True)
    print(*seconds(*jobs, rounds=3) / steps)
