import ast
import code
import doctest
import itertools
import pydoc
import subprocess
import sys
from pathlib import Path

from lib import committee, display, hebbian, papers, recycled


def test_the_numerics_import_no_display_compiler_or_printed_formula():
    program = "import sys; from lib import committee, hebbian, recycled; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "lib.hebbian" in loaded
    assert not {"matplotlib", "ipywidgets", "IPython", "numba", "sympy", "lib.papers"} & {*loaded}
    assert "xarray" not in loaded


def test_an_absolute_tolerance_does_not_inherit_a_relative_one():
    for path in Path(__file__).parent.rglob("test_*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("assert_allclose"):
                given = {keyword.arg for keyword in node.keywords}
                assert "rtol" in given or "atol" not in given, f"{path.name}:{node.lineno}"


LIB = Path(__file__).parents[1] / "lib"
# What each folder of `committee` may import from, besides itself, the first two and the files
# at the top.
BELOW = {
    "_activation": set(),
    "_schedule": set(),
    "_averages": set(),
    "_motion": {"_averages"},
    "_analysis": {"_averages", "_motion"},
    "_simulation": {"_motion"},
    "_ansatz": set(),
}


def imported_from_committee(paths):
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.removeprefix("lib.committee.") for name in names if "lib.committee." in name}


def test_imports_inside_committee_point_one_way():
    assert {path.parent.name for path in LIB.glob("committee/*/*.py")} == BELOW.keys()
    for folder, allowed in (BELOW | {".": set()}).items():
        paths = (LIB / "committee" / folder).glob("[!_]*.py" if folder != "." else "_[!_]*.py")
        used = {name.split(".")[0] for name in imported_from_committee(paths)}
        assert used & BELOW.keys() <= allowed | {folder, "_activation", "_schedule"}, folder


def test_recycled_needs_few_private_modules_of_committee():
    assert len(imported_from_committee(LIB.glob("recycled/*.py"))) <= 4


def test_every_example_can_be_pasted_at_the_prompt():
    """There a block ends only at a blank line, which doctest does not ask for."""
    for path in LIB.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Module):
                continue
            text = ast.get_docstring(node) or ""
            for example in doctest.DocTestParser().get_examples(text):
                lines = text.splitlines()[example.lineno :]
                typed = [
                    lines[0],
                    *itertools.takewhile(lambda l: l.strip()[:3] == "...", lines[1:]),
                ]
                source = "\n".join(line.strip()[4:] for line in typed)
                assert code.compile_command(source) is not None, f"{path.name}: {typed[0]}"


def test_help_shows_the_short_names_of_types():
    for package in (
        committee,
        hebbian,
        recycled,
        display,
        papers.scarpetta_saad,
        papers.inoue_coolen,
    ):
        for name in package.__all__:
            assert "numpy._typing" not in pydoc.render_doc(getattr(package, name)), name
