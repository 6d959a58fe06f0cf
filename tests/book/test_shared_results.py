"""Sharing results among a notebook's runs must hide nothing that the runs could show."""

import os
import subprocess
import sys

import pytest

SETUP = """
import os, runpy
import numpy as np
from lib import committee, recycled

runpy.run_path(os.environ["PYTHONSTARTUP"], run_name="__main__")
model = committee.Model(1, 2)
start = committee.State([[0.5]], [[0.1, 0]])

def end(eta=1, rng=0):
    return committee.simulate(model, start, eta=eta, alpha=[0, 1], N=20, rng=rng).Q[0, -1, 0, 0]

def stepped(step, **options):
    runs = committee.simulate_step(model, start, step, alpha=[0, 1], N=20, rng=0, **options)
    return runs.Q[0, -1, 0, 0]

def trained(label):
    runs = recycled.train(np.eye(3), [1, 0, label], np.ones((1, 3)), t=[1, 5], eta=0.1, rng=0)
    return runs.training_error[0, -1]
"""


@pytest.fixture
def run(sharing, tmp_path):
    environment = os.environ | sharing | {"BOOK_RESULTS": str(tmp_path)}
    return lambda code: subprocess.check_output(
        [sys.executable, "-c", SETUP + code], env=environment, text=True
    )


def test_another_process_gets_the_same_result_without_solving_again(run, tmp_path):
    first = run("print(end(), end(eta=2), end(rng=1))")
    written = {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()}
    assert len(set(first.split())) == len(written) == 3
    assert run("print(end(), end(eta=2), end(rng=1))") == first
    assert {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()} == written


def test_a_missing_seed_a_shared_generator_and_a_redefined_function_still_show(run, tmp_path):
    printed = run("""
rng = np.random.default_rng(5)
print(end(rng=None), end(rng=None), end(rng=rng), end(rng=rng))
for height in 1, 2:
    def rate(alpha):
        return height + 0 * alpha
    print(end(rate))
""")
    assert len(set(printed.split())) == 6 and not list(tmp_path.iterdir())


STEPS = """
def cell(code):
    exec(compile(code, f"cell-{os.getpid()}.py", "exec"), globals())

cell('''
table = np.array([0.99])
def factor(power=1):
    return [table[0] ** power for _ in "."][0]
def shrinking(by):
    return lambda W, v, batch: (W * by * factor(), v)
''')
print(stepped(shrinking(1)), stepped(shrinking(0.9)), trained(1), trained(2))
for edit in "table[0] = 0.98", "factor.__defaults__ = (3,)", "def factor(): return np.cos(0.3)":
    cell(edit)
    print(stepped(shrinking(1)))
cell("def factor(): return np.sin(0.3)")
print(stepped(shrinking(1)))
"""


def test_a_step_is_shared_between_kernels_until_anything_that_it_reaches_changes(run, tmp_path):
    first = run(STEPS)
    written = {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()}
    assert len(set(first.split())) == len(written) == 8
    assert run(STEPS) == first
    assert {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()} == written


def test_a_step_that_has_effects_or_hidden_inputs_is_never_shared(run, tmp_path):
    run("""
import time
from random import random
from numpy.random import rand

log, rng = [], np.random.default_rng(0)
class Rate:
    value = 1
def imports():
    import time
def recurs(depth=1):
    return depth and recurs(depth - 1)

for effect in [
    lambda: log.append(1), lambda: rng.random(), lambda: np.random.rand(), lambda: rand(),
    lambda: np.random.default_rng().random(), lambda: random(), lambda: time.time(),
    lambda: print(end=""), lambda: Rate.value, imports, recurs,
]:
    stepped(lambda W, v, batch: (effect(), (W, v))[1], method="literal")
""")
    assert not list(tmp_path.iterdir())
