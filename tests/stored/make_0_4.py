"""Write what a user of version 0.4 could store. The folder `0.4` is this program's output there.

The files are never made again: they have to go on loading.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import lib
from lib import committee
from tests.stored import make_0_2, make_0_3


def momentum(W, v, batch):
    J, m = np.split(W, 2, axis=1)
    miss = batch.labels[:, None] - v[:, None] @ J @ batch.inputs.mT
    m = 0.9 * m + v[..., None] * miss @ batch.inputs / batch.N
    return np.concatenate([J + 0.02 * m, m], axis=1), v


def results():
    rng = np.random.default_rng(0)
    inputs, J = rng.normal(size=(60, 6)), rng.normal(size=(2, 6)) / 3
    fitted = committee.from_labels(J, inputs, inputs[:, 0] + rng.normal(size=60), bands=2)
    linear = committee.Model(2, 3, activation="linear", noise=0.1)
    task = linear, committee.State(np.eye(2) / 2, np.eye(2, 3) / 4), momentum
    options = {"alpha": [1, 2], "N": 50, "batch": 3, "extra": 2, "runs": 3, "rng": 0}
    return make_0_3.results() | {
        "committee.Trajectory from labels": committee.integrate(*fitted, eta=0.1, alpha=[1, 2]),
        "committee.StepSimulation": committee.simulate_step(*task, **options),
        "committee.StepSimulation literal": committee.simulate_step(
            *task, method="literal", **options
        ),
    }


if __name__ == "__main__":
    folder, saved = Path(sys.argv[1]), results()
    for name, result in saved.items():
        lib.save(result, folder / f"{name.replace(' ', '-')}.nc")
    run = saved["committee.Trajectory"]
    everything = saved | make_0_2.others(run)
    everything["committee.Averages"] = committee.averages(run.settings.model, run.Q[0], run.R[0])
    everything["committee.Model with N"] = saved["committee.Trajectory from labels"].settings.model
    stored = {
        name: (pickle.dumps(value), make_0_2.contents(value)) for name, value in everything.items()
    }
    (folder / "objects.pickle").write_bytes(pickle.dumps(stored))
