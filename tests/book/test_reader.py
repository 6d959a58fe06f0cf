"""What a reader does to a notebook: run cells again, move sliders, and change parameters."""

import re
import tomllib
from contextlib import contextmanager
from html import unescape
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

import lib.display
from tests.book.chapters import NOTEBOOKS, ROOT, read
from tests.book.shared_results import kept, share_results

CASES = [
    pytest.param(f"book/{page}", change, id=f"{page}-{change.get('name', index)}")
    for file in sorted((ROOT / "tests/book/changes").glob("*.toml"))
    for page, changes in tomllib.loads(file.read_text(encoding="utf-8")).items()
    for index, change in enumerate(changes)
]
# A case that lists its `cells` runs only those. The others run from the top of the page.
CHANGES = [case for case in CASES if "cells" not in case.values[1]]
LATER = [
    pytest.param(page, change, edits, id=f"{case.id}-{index}")
    for case in CASES
    for page, change in [case.values]
    if "cells" in change
    for index, edits in enumerate(change.get("each", [[]]))
]
# The first change to each whole chapter, which is the one that also runs a second time.
WHOLE = dict(case.values for case in reversed(CHANGES) if case.values[1].get("whole"))

# Remember what each explorer draws at its first position and at one corner, when it is made.
WATCH = """
from lib.display import _explorer

def _watch(canvas, sliders, frame, *rest, live=_explorer._live):
    for position in [slider.start for slider in sliders], [0] * len(sliders):
        _drawn.append((frame, position, frame(position)))
    return live(canvas, sliders, frame, *rest)

_drawn, _explorer._live = [], _watch
"""
COMPARE = "assert all(frame(position) == before for frame, position, before in _drawn)"


@pytest.fixture
def kernel(monkeypatch, tmp_path, sharing):
    """A reader's kernel. `run(source)` returns what a cell shows, apart from widgets."""
    for name, value in (sharing | {"BOOK_MODE": "live", "TQDM_DISABLE": "1"}).items():
        monkeypatch.setenv(name, value)

    @contextmanager
    def start():
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        client = NotebookClient(notebook, timeout=600, coalesce_streams=True)

        def run(source):
            outputs = client.execute_cell(nbformat.v4.new_code_cell(source), 0).outputs
            shown = [output.get("data") or {"text/plain": output.text} for output in outputs]
            kinds = "text/html", "text/markdown", "text/plain"
            return [
                next(data[kind] for kind in kinds if kind in data)
                for data in shown
                if "application/vnd.jupyter.widget-view+json" not in data
            ]

        with client.setup_kernel(cwd=tmp_path):
            yield run

    return start


def code(page):
    return [cell for cell in read(page).cells if cell.cell_type == "code"]


def run_all_and_again(run, cells):
    """Return what each cell shows, once each explorer and each cell has given the same again."""
    run(WATCH)
    first = [run(cell.source) for cell in cells]
    run(COMPARE)
    for cell, before in reversed(list(zip(cells, first, strict=True))):
        same = run(cell.source) == before
        assert same, f"this cell shows something else when it is run again:\n{cell.source}"
    return first


def captions(outputs):
    """A figure's caption is an output of its own. A table's ends the table's output."""
    return [output for output in outputs if re.match(r'<\w+ class="book-caption"', output)]


@pytest.mark.parametrize("page", [page for page in NOTEBOOKS if code(page) and page not in WHOLE])
def test_after_run_all_each_explorer_and_each_cell_gives_the_same_again(kernel, page):
    """The other pages go through this with a parameter changed, which saves running them twice."""
    with kernel() as run:
        run_all_and_again(run, code(page))


def test_every_chapter_with_a_figure_has_a_change_to_try():
    drawing = [p for p in NOTEBOOKS if any(" alt=" in cell.source for cell in code(p))]
    assert sorted(drawing) == sorted({change.values[0] for change in CHANGES})


def words(html):
    return unescape(re.sub(r"(?s)<style.*?</style>|<.*?>|\$", "", html))


def changed(page, change):
    """Return a page's code, with `old` turned into `new` in a visible cell, or a `folded` one."""
    cells = code(page)
    tags = ["hide-input"] if change.get("folded") else []
    cell = next(
        c for c in cells if change["old"] in c.source and c.metadata.get("tags", []) == tags
    )
    cell.source = cell.source.replace(change["old"], change["new"], 1)
    return cells


@pytest.mark.parametrize("page, change", [c for c in CHANGES if "refused" not in c.values[1]])
def test_figures_and_captions_follow_a_visible_parameter(kernel, page, change):
    """The opening caption `says` one thing and `drops` another, or any output `shows` a phrase."""
    cells, shown = changed(page, change), []
    with kernel() as run:
        if change is WHOLE.get(page):
            shown = sum(run_all_and_again(run, cells), [])
        else:
            for cell in cells:
                shown += run(cell.source)
                if captions(shown) and not change.get("whole"):
                    break
    assert not [output for output in shown if r'class="math"' in output], "Colab shows raw TeX"
    everything = words(" ".join(shown))
    assert not re.findall(r".{0,30}\b(?:nan|inf)\b.{0,30}", everything)
    assert "says" in change or "shows" in change
    if "says" in change:
        opening = words(captions(shown)[0])
        assert change["says"] in opening and change["drops"] not in opening
    if "shows" in change:
        assert change["shows"] in everything


@pytest.mark.parametrize("page, change", [c for c in CHANGES if "refused" in c.values[1]])
def test_a_value_out_of_bounds_is_refused_by_name(kernel, page, change):
    with kernel() as run, pytest.raises(CellExecutionError) as error:
        for cell in changed(page, change):
            run(cell.source)
    assert change["refused"] in error.value.evalue


def drawn(page, phrases, edits, monkeypatch):
    """Edit visible cells, and run the first cell with each phrase. Return what was drawn last."""
    cells, shown = code(page), SimpleNamespace(names={"__name__": "__main__"})
    chosen = [next(cell for cell in cells if phrase in cell.source) for phrase in phrases]
    for old, new in edits:
        cell = next(c for c in chosen if old in c.source and not c.metadata.get("tags"))
        cell.source = cell.source.replace(old, new, 1)

    def show(*axes, caption, alt):
        vars(shown).update(ax=axes[0], caption=caption)

    def explore(lines, curves, *, sliders, caption, alt, readout=None):
        vars(shown).update(curves=curves, sliders=sliders, caption=caption)

    monkeypatch.setattr(lib.display, "show", show)
    monkeypatch.setattr(lib.display, "explore", explore)
    for cell in chosen:
        exec(cell.source, shown.names)
    return shown


@pytest.mark.parametrize("page, change, more", LATER)
def test_a_later_figure_draws_what_was_run(page, change, more, monkeypatch):
    """A case's `check` reads the figure as `shown`, and as `other` after the edits in `versus`."""
    share_results(kept, monkeypatch.setattr)

    def run(*last):
        return drawn(page, change["cells"], [*change["edits"], *more, *last], monkeypatch)

    if "refused" in change:
        with pytest.raises(ValueError, match=re.escape(change["refused"])):
            run()
    else:
        other = run(*change["versus"]) if "versus" in change else None
        exec(change["check"], {"shown": run(), "other": other, "np": np, "approx": pytest.approx})


def test_the_recipe_for_the_fields_agrees_with_networks_that_have_wrong_labels(kernel):
    cells = changed("book/hebbian/fields", {"old": "gamma=0.5)", "new": "gamma=0.5, flip=0.4)"})
    # The chapter's eight runs scatter too much to tell.
    cells[0].source = cells[0].source.replace("runs=8", "runs=128")
    with kernel() as run:
        printed = next(out for cell in cells for out in run(cell.source) if "recipe:" in out)
    (recipe, error), (networks, other) = (
        map(float, pair) for pair in re.findall(r"([\d.]+) ± ([\d.]+)", printed)
    )
    assert abs(recipe - networks) < 3 * (error + other) < 0.1
