"""Results carry their settings, and come back whole from a file or a pickle."""

import json
import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import xarray

import lib
from lib import committee, hebbian
from tests.committee.cases import random_case
from tests.stored.make_format_1 import example
from tests.test_stored import load as released

MODEL, START = random_case(0, K=2, M=3, noise=0.1, input_variances=[0.3, 1.7])
TRAINING = {"eta": committee.annealed(1 / 3), "alpha": [1, 2, 2, math.pi]}
FORMAT_1 = Path(__file__).parent / "stored/format-1.nc"

RESULTS = {
    "trajectory": lambda: committee.integrate(MODEL, START, tolerance=1e-7, **TRAINING),
    "weights": lambda: committee.simulate(
        MODEL, START, N=20, runs=2, method="literal", keep_weights=True, **TRAINING
    ),
    "own functions": example,
    "an executor and a generator": lambda: committee.simulate(
        MODEL, START, N=20, executor=ThreadPoolExecutor(1), rng=np.random.Philox(key=1), **TRAINING
    ),
    "an infinite wedge": lambda: hebbian.simulate(hebbian.Model(math.inf, 1), [0, 1], N=9, runs=3),
    "from the last release": lambda: released("committee.Simulation"),
}


def assert_same(result, other):
    assert type(result) is type(other)
    for field in fields(result):
        one, two = getattr(result, field.name), getattr(other, field.name)
        np.testing.assert_equal(one, two, strict=True)
    texts = [each.settings and each.settings.to_json() for each in (result, other)]
    assert texts[0] == texts[1]


@pytest.fixture
def saved(tmp_path):
    lib.save(example(), tmp_path / "runs.nc")
    return tmp_path / "runs.nc"


@pytest.mark.parametrize("name", RESULTS)
def test_a_round_trip_is_exact(name, tmp_path):
    result = RESULTS[name]()
    lib.save(result, str(tmp_path / "result.nc"))
    assert_same(lib.load(tmp_path / "result.nc"), result)
    assert_same(pickle.loads(pickle.dumps(result)), result)
    assert [path.name for path in tmp_path.iterdir()] == ["result.nc"]


@pytest.mark.parametrize(
    "rng", [None, 3, 2**80, [1, 2], np.random.PCG64(0).advance(9), np.random.MT19937(1)]
)
def test_loaded_settings_repeat_the_runs(rng, tmp_path):
    runs = committee.simulate(MODEL, [START] * 2, N=20, rng=rng, **TRAINING)
    lib.save(runs, tmp_path / "runs.nc")
    settings = dict(vars(lib.load(tmp_path / "runs.nc").settings))
    assert settings.pop("version") == lib.__version__ and settings["model"] == MODEL
    again = committee.simulate(alpha=runs.alpha, rng=settings.pop("seed"), **settings)
    assert_same(again, runs)


@pytest.mark.parametrize("name", ["committee.Trajectory", "hebbian.Simulation"])
def test_an_older_pickle_has_no_settings(name):
    assert released(name).settings is None and "settings" not in released(name).to_xarray().attrs


def test_the_axes_have_names():
    runs = example()
    dataset = runs.to_xarray()
    assert dataset.R.dims == ("run", "alpha", "student", "teacher")
    mean = dataset.generalization_error.sel(alpha=2).mean("run")
    assert mean == runs.generalization_error[:, -1].mean()
    assert RESULTS["an infinite wedge"]().to_xarray().fields.dims == ("run", "t", "example")


def test_a_schedule_keeps_the_values_that_it_had_when_it_was_used():
    def ramp(alpha):
        return slope * alpha

    slope = 0.25
    run = committee.integrate(MODEL, START, eta=ramp, alpha=[0, 1, 2])
    slope = 9
    assert (run.settings.eta.name, run.settings.eta.values) == ("ramp", (0, 0.25, 0.5))
    assert "ramp, not stored" in repr(run.settings)


def test_the_file_of_format_1_still_loads():
    runs = lib.load(FORMAT_1)
    settings = runs.settings
    assert (settings.version, settings.seed, settings.N, settings.runs) == ("0.2.0", 5, 10, 2)
    assert settings.eta == committee.piecewise_linear([0, 2], [1, 0])
    assert settings.eta_v.values == (0, 0.1, 0.2) and settings.start[1].Q == 0.5
    assert repr(settings.model) == repr(example().settings.model)
    error = committee.generalization_error(example().settings.model, runs.state(-1, run=1))
    assert error == pytest.approx(runs.generalization_error[1, -1], abs=1e-6)
    with pytest.raises(TypeError, match="could not be stored: pass the original"):
        committee.generalization_error(settings.model, runs.state(-1))


def test_a_file_opens_without_lib_and_holds_strict_json(tmp_path):
    lib.save(RESULTS["an infinite wedge"](), tmp_path / "runs.nc")
    program = (
        "import sys, xarray; data = xarray.load_dataset('runs.nc');"
        "assert data.Q.shape == (3, 2) and 'lib' not in sys.modules; print(data.attrs['settings'])"
    )
    text = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert json.loads(text, parse_constant=pytest.fail)["model"]["a"]["text"] == "inf"


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch, failure):
    def interrupted(file):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupted)
    with pytest.raises(failure):
        lib.save(RESULTS["trajectory"](), saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("part", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, part):
    saved.write_bytes(saved.read_bytes()[: int(part * saved.stat().st_size)])
    with pytest.raises(ValueError, match="cut short"):
        lib.load(saved)


def test_a_changed_number_is_noticed(saved):
    number = lib.load(saved).generalization_error[1, -1]
    saved.write_bytes(saved.read_bytes().replace(number.tobytes(), (2 * number).tobytes()))
    with pytest.raises(ValueError, match="damaged"):
        lib.load(saved)


@pytest.mark.parametrize(
    "change, engine, message",
    [
        (lambda data: data.drop_attrs(), "h5netcdf", "not from lib.save"),
        (lambda data: data.drop_attrs(), "scipy", "not from lib.save"),
        (lambda data: data.assign_attrs(unrealizable_format=5), "h5netcdf", "format 5.*upgrade"),
        (lambda data: data.drop_vars("R"), "h5netcdf", "changed since"),
        (lambda data: data.isel(run=0), "h5netcdf", "changed since"),
        (lambda data: data.transpose(), "h5netcdf", "changed since"),
        (lambda data: data.assign_attrs(settings='{"type": "os"}'), "h5netcdf", "changed since"),
        (lambda data: data.isel(alpha=[0, 2]), "h5netcdf", "changed since"),
        (lambda data: data.isel(run=[1, 0]), "h5netcdf", "changed since"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, change, engine, message):
    change(example().to_xarray()).to_netcdf(tmp_path / "other.nc", engine=engine)
    with pytest.raises(ValueError, match=message):
        lib.load(tmp_path / "other.nc")


def packed(data):
    data.generalization_error.encoding = {"scale_factor": 1e-4, "dtype": "i4", "_FillValue": -1}
    return data


def scaled(data):
    data.generalization_error.encoding = {"scale_factor": 1e-4}
    return data


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "change",
    [
        packed,
        scaled,
        lambda data: data.isel(run=[0]),
        lambda data: xarray.concat([data, data], "run"),
        lambda data: data.isel(alpha=[1, 2]),
        lambda data: data.isel(teacher=[0]),
    ],
)
def test_a_file_edited_by_xarray_is_refused_and_left_to_xarray(saved, change, version):
    change(xarray.load_dataset(FORMAT_1 if version == 1 else saved)).to_netcdf(saved)
    with pytest.raises(ValueError, match="changed since.*xarray.load_dataset"):
        lib.load(saved)


def test_nan_in_the_settings_is_refused_without_a_checksum_too(saved):
    data = xarray.load_dataset(FORMAT_1)
    settings = json.dumps(json.loads(data.settings) | {"eta": math.nan})
    data.assign_attrs(settings=settings).to_netcdf(saved)
    with pytest.raises(ValueError, match="changed since"):
        lib.load(saved)


def test_a_flipped_bit_in_the_settings_is_noticed(saved):
    saved.write_bytes(saved.read_bytes().replace(b'"seed": 5', b'"seed": 4'))
    with pytest.raises(ValueError, match="damaged"):
        lib.load(saved)


def test_a_write_that_fails_raises_and_leaves_the_results_in_memory(saved):
    program = """
import resource, lib
runs = lib.load("runs.nc")
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    lib.save(runs, "runs.nc")
except OSError:
    print(runs.settings.seed, lib.load("runs.nc").settings.seed)
"""
    output = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=saved.parent)
    assert output.split() == [b"5", b"5"] and list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_over_a_file_keeps_its_permissions(saved, mode):
    saved.chmod(mode)
    lib.save(lib.load(saved), saved)
    assert saved.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("ending", ["/results/", "/results/.", ""])
def test_a_folders_name_is_refused(tmp_path, ending):
    with pytest.raises(IsADirectoryError, match="must name a file"):
        lib.save(example(), f"{tmp_path}{ending}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["trajectory", "weights", "an infinite wedge"])
def test_settings_equal_their_loaded_copy(name, tmp_path):
    lib.save(result := RESULTS[name](), tmp_path / "result.nc")
    assert lib.load(tmp_path / "result.nc").settings == result.settings


def test_two_lambdas_stay_two_activations(tmp_path):
    student = committee.Activation(lambda x: np.tanh(x), lambda x: np.cosh(x) ** -2)
    teacher = committee.Activation(lambda x: np.sin(x), lambda x: np.cos(x))
    model = committee.Model(1, 1, activation=student, teacher_activation=teacher)
    run = committee.integrate(model, committee.State([[1]], [[0]]), eta=1, alpha=0)
    lib.save(run, tmp_path / "run.nc")
    loaded = lib.load(tmp_path / "run.nc").settings.model
    assert loaded.teacher_activation not in (None, loaded.activation)


def test_bad_arguments_are_named(tmp_path):
    with pytest.raises(TypeError, match="result must be one of committee.Trajectory"):
        lib.save("runs.nc", example())
    with pytest.raises(FileNotFoundError, match="folder that exists"):
        lib.save(example(), tmp_path / "missing/runs.nc")
    with pytest.raises(FileNotFoundError):
        lib.load(tmp_path / "missing.nc")


def test_the_citation_has_this_version():
    citation = (Path(__file__).parents[1] / "CITATION.cff").read_text(encoding="utf-8")
    assert f"version: {lib.__version__}" in citation.splitlines()
