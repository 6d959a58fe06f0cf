"""What users stored with a release still opens, whole."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lib
from lib import committee, hebbian, recycled
from tests.stored.make_0_2 import contents

FOLDER = Path(__file__).parent / "stored"
STORED = pickle.loads((FOLDER / "released.pickle").read_bytes())
PICKLES = {
    path.parent.name: pickle.loads(path.read_bytes()) for path in FOLDER.glob("*/objects.pickle")
}
FILES = sorted(FOLDER.glob("*/*.nc"))


def load(name):
    return pickle.loads(STORED[name][0])


@pytest.mark.parametrize("name", STORED)
def test_a_released_pickle_loads_with_every_field(name):
    for value in load(name), pickle.loads(pickle.dumps(load(name))):
        assert type(value).__name__.strip("_").lower() == name.split(".")[1].lower()
        assert {key: repr(getattr(value, key)) for key in STORED[name][1]} == STORED[name][1]
        assert repr(value).lower().startswith(name.split(".")[1].lower())


def test_released_objects_still_work():
    model, start, run = (load(f"committee.{name}") for name in ("Model", "State", "Trajectory"))
    assert {model} == {committee.Model(2, 3, w=[1, 2, 3], noise=0.5)}
    again = committee.integrate(model, start, eta=0.5, alpha=run.alpha)
    np.testing.assert_allclose(again.Q, run.Q, rtol=0, atol=1e-8)
    for result in run, load("committee.Simulation"):
        error = committee.generalization_error(model, result.state(-1))
        assert error == pytest.approx(np.atleast_2d(result.generalization_error)[0, -1], abs=1e-14)
    assert load("committee.annealed")(10) == 2
    assert load("committee.FixedPoint").generalization_error == pytest.approx(0.01391971, abs=5e-9)
    assert load("committee.Asymptotics").prefactor(20) == pytest.approx(0.1431, abs=5e-5)


def assert_holds(now, then):
    """A later release may add a field, but loses none. Only addresses in memory may differ."""
    if isinstance(then, dict):
        # An activation keeps its tables as `_shape`, and makes them again.
        for name in then.keys() - {"_shape"}:
            assert_holds(now[name], then[name])
    elif " at 0x" not in str(then):
        assert now == then


@pytest.mark.parametrize("version, name", [(v, n) for v in sorted(PICKLES) for n in PICKLES[v]])
def test_a_pickle_loads_whole_and_pickles_again(version, name):
    stored, expected = PICKLES[version][name]
    value = pickle.loads(stored)
    again = pickle.loads(pickle.dumps(value))
    assert_holds(contents(value), expected)
    assert_holds(contents(again), expected)
    assert repr(again) == repr(value)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_file_loads_whole_and_saves_again(path, tmp_path):
    expected = PICKLES[path.parent.name][path.stem.replace("-", " ")][1]
    lib.save(result := lib.load(path), tmp_path / "again.nc")
    assert_holds(contents(result), expected)
    assert_holds(contents(lib.load(tmp_path / "again.nc")), expected)


def test_every_public_class_of_the_last_release_is_among_them():
    for package in committee, hebbian, recycled:
        classes = {name for name in package.__all__ if isinstance(getattr(package, name), type)}
        stored = {name.split(".")[1] for name in PICKLES["0.4"] if package.__name__[4:] in name}
        assert classes <= stored


def test_each_loads_in_a_process_that_has_imported_nothing_of_lib():
    program = """
import functools, pickle, sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
# Each import runs a module afresh, but need not compile it again.
SourceFileLoader.get_code = functools.cache(SourceFileLoader.get_code)
# Some libraries cannot be imported twice, so only lib is forgotten.
def forget():
    for name in [name for name in sys.modules if name.split(".")[0] == "lib"]:
        del sys.modules[name]
for path in filter(lambda path: path.endswith(".pickle"), sys.argv[1:]):
    for stored, _ in pickle.loads(Path(path).read_bytes()).values():
        forget()
        print(type(pickle.loads(stored)).__name__)
for path in filter(lambda path: path.endswith(".nc"), sys.argv[1:]):
    forget()
    print(type(__import__("lib").load(path)).__name__)
"""
    paths = FOLDER / "released.pickle", *FOLDER.glob("*/objects.pickle"), *FILES
    names = subprocess.check_output([sys.executable, "-c", program, *paths]).split()
    assert len(names) == len(STORED) + sum(map(len, PICKLES.values())) + 22


@pytest.mark.parametrize("kind", ["committee.Trajectory", "committee.Simulation"])
def test_a_stored_run_started_at_its_first_time_and_goes_on(kind):
    for run in lib.load(FOLDER / f"0.2/{kind}.nc"), pickle.loads(PICKLES["0.2"][kind][0]):
        settings, state = run.settings, run.state(-1)
        assert (settings.start_alpha, state.alpha) == (3, 5)
        assert (state.v is None) == (settings.eta_v == 0)
        error = committee.generalization_error(settings.model, state)
        assert error == pytest.approx(np.atleast_2d(run.generalization_error)[0, -1], abs=1e-14)


@pytest.mark.parametrize("path", [p for p in FILES if "Trajectory" in p.name])
def test_stored_settings_repeat_their_trajectory(path):
    run = lib.load(path)
    settings = {name: value for name, value in vars(run.settings).items() if name != "version"}
    again = committee.integrate(alpha=run.alpha, **settings)
    np.testing.assert_allclose(again.bands, run.bands, rtol=0, atol=1e-8)


def test_a_stored_run_without_settings_keeps_its_output_weights():
    assert list(load("committee.Trajectory").state(-1).v) == [1, 2]
