"""A reader asks several questions on "Run your own experiment", and interrupts a sweep."""

import json
import re
import time
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

import lib
from lib import committee
from tests.book.chapters import sources

PAGE = "book/beyond/own-experiment"
IMPORTS, QUESTION, POINTS, SWEEP, *DRAW = sources(PAGE, "code")
SUGGESTED = re.search(r"(?s)```python\n(.*?)```", "".join(sources(PAGE, "markdown")))[1]
SIZES, WEIGHTS, ACTIVATIONS, SCHEDULES = SUGGESTED.split("\n\n")
ONE_PLACE = "along = {0: {}}"


def edited(cell, *edits):
    for old, new in edits:
        assert old in cell
        cell = cell.replace(old, new)
    return cell


SHORT = "(0, 400, 41)", "(0, 4, 5)"
SMALL = edited(
    QUESTION, ("[0.25, 0.5, 1]", "[0.5]"), ("range(6)", "range(2)"), ("N=300", "N=30"), SHORT
)


@contextmanager
def kernel(folder):
    manager, client = start_new_kernel(cwd=folder)
    try:
        yield manager, client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def run(client, *cells):
    for cell in cells:
        reply = client.execute(cell, reply=True, timeout=600)["content"]
        assert reply["status"] == "ok", reply["evalue"]


def written(folder, pattern="*"):
    return {file: file.stat().st_mtime_ns for file in folder.glob(pattern) if file.is_file()}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Run the page with some lines added to its question, and return its names."""
    monkeypatch.chdir(tmp_path)
    names = {}

    def ask(*lines, points=POINTS):
        for cell in IMPORTS, SMALL, *lines, points, SWEEP, *DRAW:
            exec(cell, names)
        assert_legible(names["figure"])
        return dict(names)

    return ask


def assert_legible(figure):
    figure.draw_without_rendering()
    (ax,), (legend,) = figure.axes, figure.legends
    for part in legend, ax.xaxis, ax.yaxis:
        assert all(figure.bbox.contains(*corner) for corner in part.get_tightbbox().corners())
    assert not legend.get_tightbbox().overlaps(ax.bbox)
    level = [text for text in ax.get_xticklabels() if not text.get_rotation()]
    assert not any(a.get_tightbbox().overlaps(b.get_tightbbox()) for a, b in combinations(level, 2))
    # The page's text colour must show against the legend, in a dark theme too.
    assert legend.get_frame().get_facecolor()[3] == 0


def texts(labels):
    return [label.get_text() for label in labels]


def circles(page, curve=0):
    return page["ax"].containers[curve].lines[0].get_xydata()


def late_error(result):
    return result.generalization_error[:, 2:].mean()


def test_each_question_runs_its_own_settings_and_keeps_its_own_figure(ask, capsys):
    def sweep(name, values, **cells):
        page = ask(f"axis, along = {name!r}, {{x: {{{name!r}: x}} for x in {values}}}", **cells)
        assert str(page["folder"] / "figure.pdf") in capsys.readouterr().out
        return page, [(s.model.weight_decay, s.model.noise) for s in page["saved"]]

    first, ran = sweep("weight_decay", [0, 0.01])
    assert ran == [(0, 0.7), (0.01, 0.7)]
    folder = first["folder"]
    before = written(folder) | written(folder.parent)

    second, ran = sweep("noise", [0, 0.01])
    assert ran == [(0, 0), (0, 0.01)]
    assert second["ax"].get_xlabel() == "noise" and "noise =" not in second["caption"]
    assert list(second["ax"].lines[0].get_xdata()) == [0, 0.01]

    # A setting that only a later cell mentions counts too.
    noisier = edited(POINTS, ("Model(**settings)", "Model(**settings | {'noise': 1})"))
    third, ran = sweep("weight_decay", [0, 0.01], points=noisier)
    assert ran == [(0, 1), (0.01, 1)]

    fourth, _ = sweep("weight_decay", [0, 0.01, 0.02])
    assert len({page["folder"] for page in (first, second, third, fourth)}) == 4
    after = written(folder) | written(folder.parent)
    assert before.items() <= after.items() and len(after) == len(before) + 2 + 2 + 1


def test_a_sweep_of_N_trains_networks_of_the_sizes_on_its_axis(ask):
    page = ask(SIZES)
    assert [s.N for s in page["saved"]] == [30, 300, 3000] and "N =" not in page["caption"]
    expected = [(runs.settings.N, late_error(runs)) for runs in page["results"].values()]
    np.testing.assert_allclose(circles(page), expected)
    assert page["ax"].get_xscale() == "log"


def test_numbers_are_drawn_in_order_of_size_and_curves_in_the_readers_order(ask):
    page = ask(
        "along = {x: {'eta_v': x / 100} for x in np.array([10, 2, 5])}",
        "curves = {x: {'eta': x / 100} for x in [5, 10]}",
    )
    assert texts(page["figure"].legends[0].texts) == ["5", "10"]
    for curve, eta in enumerate([0.05, 0.1]):
        found = [runs for runs in page["results"].values() if runs.settings.eta == eta]
        expected = sorted((100 * runs.settings.eta_v, late_error(runs)) for runs in found)
        np.testing.assert_allclose(circles(page, curve), expected)


@pytest.mark.parametrize(
    "question, labels, setting, values",
    [
        (WEIGHTS, ["equal", "unequal"], lambda s: s.model.teacher_weights[1], [1, 3]),
        (ACTIVATIONS, ["erf", "relu"], lambda s: s.model.activation, ["erf", "relu"]),
        (
            "along = {'three students, no noise': {'K': 3, 'noise': 0}, 2: {'K': 2}}",
            ["three students, no noise", "2"],
            lambda s: (s.model.K, s.model.noise),
            [(3, 0), (2, 0.7)],
        ),
    ],
    ids=["w", "activation", "several at once"],
)
def test_any_settings_are_drawn_above_their_label(ask, question, labels, setting, values):
    page = ask(question)
    assert texts(page["ax"].get_xticklabels()) == labels
    assert [setting(s) for s in page["saved"]] == values
    expected = list(enumerate(map(late_error, page["results"].values())))
    np.testing.assert_allclose(circles(page), expected)
    assert page["ax"].lines[0].get_linestyle() == "None" and "Dashes" in page["caption"]


def test_either_rate_may_be_a_schedule_and_an_edit_to_it_runs_again(ask):
    page = ask(ONE_PLACE, SCHEDULES, "usual['eta_v'] = ramp")
    assert texts(page["figure"].legends[0].texts) == ["constant", "ramp"]
    assert "Finished: 2 of 2 points" in page["caption"] and page["mean"].simulated.count() == 2
    assert all(s.eta_v(400) == 0 for s in page["saved"])
    page = ask(ONE_PLACE, edited(SCHEDULES, ("[0.5, 0]", "[0.3, 0]")), "usual['eta_v'] = ramp")
    assert page["saved"][1].eta(0) == page["saved"][0].eta_v(0) == 0.3


def test_files_are_reused_until_the_library_changes(ask, tmp_path, monkeypatch):
    source = tmp_path / "lib/__init__.py"
    source.parent.mkdir()
    monkeypatch.setattr(lib, "__file__", str(source))
    files = []
    for text in "one", "one", "two":
        source.write_text(text)
        ask(ONE_PLACE, "usual['activation'] = 'relu'")
        files.append(written(tmp_path, "sweeps/*.nc"))
    assert files[0] == files[1] and [len(each) for each in files] == [1, 1, 2]


@pytest.mark.parametrize(
    "settings, message",
    [
        ("{'eta_v': rate}", "'mine'.* no file can hold: use committee.piecewise_linear"),
        ("{'eta_v': lambda alpha: 0.1}", "no file can hold"),
        ("{'activation': committee.Activation(np.sin, np.cos)}", "no file can hold"),
        ("{'eta': 1}", "both set {'eta'}"),
        ("{'nosie': 1}", "nosie"),
        ("{'eta_v': -1}", "eta_v"),
        ("{}, 25 * 'a': {}", "24 characters"),
    ],
)
def test_a_bad_point_is_refused_before_any_work(ask, tmp_path, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ask("def rate(alpha): return 0.1", f"along = {{'sound': {{}}, 'mine': {settings}}}")
    assert not list(tmp_path.iterdir())


def test_the_pages_remedy_for_a_function_works(ask):
    remedy = re.search(r"values instead: `(.*?)`", " ".join(sources(PAGE, "markdown")))[1]
    own = "times = [0, 1, 4]\ndef rate(alpha): return 1 / (1 + alpha)"
    page = ask(ONE_PLACE, own, f"curves = {{'mine': {{'eta': {remedy}}}}}")
    assert page["saved"][0].eta == committee.piecewise_linear([0, 1, 4], [1, 0.5, 0.2])


def test_an_interrupted_sweep_says_so_and_resumes_in_a_fresh_kernel(tmp_path):
    question, files = (
        edited(SMALL, ("[0.5]", "[0.5, 1]"), ("N=30", "N=300"), SHORT[::-1]),
        tmp_path / "sweeps",
    )
    with kernel(tmp_path) as (manager, client):
        run(client, IMPORTS, question, POINTS)
        client.execute(SWEEP, stop_on_error=False)
        deadline = time.monotonic() + 300
        while len(written(files, "?" * 12 + ".nc")) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        manager.interrupt_kernel()
        assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"

    (folder,), finished = files.glob("*/"), written(files, "*.nc")
    with kernel(tmp_path) as (_, client):
        run(client, IMPORTS, f"folder = Path({str(folder)!r})", *DRAW)
        assert f"Unfinished: {len(finished)} of 10" in (folder / "caption.txt").read_text()
        run(client, f"assert int(mean.simulated.count()) == {len(finished)} and ax.get_title()")

        run(client, question, POINTS, SWEEP, *DRAW)
        assert "Finished: 10 of 10" in (folder / "caption.txt").read_text()
    assert finished.items() <= written(files, "*.nc").items()
    points = json.loads((folder / "plan.json").read_text())["points"]
    assert len({lib.load(files / name).settings.seed for *_, name in points}) == 10
