"""What can be seen in a notebook without running it."""

import ast
import importlib
import re
import symtable
import unicodedata
from collections import Counter
from itertools import pairwise

import pytest

from tests.book.chapters import CHAPTERS, NOTEBOOKS, PAGES, ROOT, read, sources

each_notebook = pytest.mark.parametrize("page", NOTEBOOKS)


def prose(page):
    if page in NOTEBOOKS:
        return "\n\n".join(sources(page, "markdown"))
    return re.sub(r"(?ms)^```\w+\n.*?^```$", "", (ROOT / f"{page}.md").read_text(encoding="utf-8"))


def bound(cell):
    symbols = symtable.symtable(cell, "cell", "exec").get_symbols()
    return {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}


def test_every_notebook_is_in_the_table_of_contents():
    found = [*ROOT.glob("book/*.ipynb"), *ROOT.glob("book/[a-z]*/*.ipynb")]
    assert sorted(found) == sorted(ROOT / f"{page}.ipynb" for page in NOTEBOOKS)


@each_notebook
def test_a_notebook_has_no_outputs(page):
    assert not any(cell.get("outputs") for cell in read(page).cells)


@each_notebook
def test_a_notebook_uses_only_public_names(page):
    nodes = list(ast.walk(ast.parse("\n".join(sources(page, "code")))))
    modules, used = {}, []
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "lib":
            for alias in node.names:
                used.append((node.module, alias.name))
                modules[alias.asname or alias.name] = f"{node.module}.{alias.name}"
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            used.append((modules.get(node.value.id, ""), node.attr))
    for module, name in used:
        assert "._" not in module
        if re.fullmatch(r"lib\.(\w+|papers\.[a-z_]+)", module):
            assert name in importlib.import_module(module).__all__, f"{module}.{name}"


@each_notebook
def test_no_top_level_name_is_bound_in_two_cells(page):
    counts = Counter(name for cell in sources(page, "code") for name in bound(cell))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("page", [page for page in NOTEBOOKS if page != "book/index"])
def test_a_folded_cell_only_draws(page):
    """Solutions and removed checks have other tags. The front page's explorer is the exception."""
    solvers = "integrate|simulate|solve|train|optimal_schedule|minimize_error"
    called = [
        ast.unparse(node.func)
        for cell in read(page).cells
        if "hide-input" in cell.metadata.get("tags", [])
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Call)
    ]
    assert [name for name in called if re.search(rf"(?<!linalg\.)\b({solvers})$", name)] == []


def shown(page):
    return [cell for cell in read(page).cells if "remove-cell" not in cell.metadata.get("tags", [])]


@each_notebook
def test_a_question_stands_directly_above_its_explorer(page):
    for above, cell in pairwise(shown(page)):
        if cell.cell_type == "code" and re.search(r"\bexplore\(", cell.source):
            last = above.source.strip().split("\n\n")[-1]
            assert above.cell_type == "markdown" and re.search(r"(?s)\*\*.+\*\*", last), last
            assert "hide-input" in cell.metadata.get("tags", []), last


@pytest.mark.parametrize("page", CHAPTERS)
def test_a_chapter_shows_little_code_before_its_first_picture(page):
    code = [cell for cell in shown(page) if cell.cell_type == "code"]
    first = next(i for i, cell in enumerate(code) if " alt=" in cell.source)
    visible = [cell for cell in code[: first + 1] if not cell.metadata.get("tags")]
    # These two have to make their inputs first.
    most = 35 if page.endswith(("unequal-inputs", "real-data")) else 25
    assert sum(len(cell.source.splitlines()) for cell in visible) <= most


@pytest.mark.parametrize("page", PAGES)
def test_the_prose_needs_nothing_but_plain_jupyter(page):
    myst = r"(?m)^:::|^```\{|\{\w+\}`|^\$\$ \(|^\([\w-]+\)=$"
    assert not re.findall(myst, prose(page))


@each_notebook
def test_an_exercise_keeps_its_code_and_its_result_folded(page):
    cells = read(page).cells
    exercises = [i for i, cell in enumerate(cells) if "## Exercises" in cell.source]
    for cell in cells[min(exercises, default=len(cells)) :]:
        if cell.cell_type == "code":
            assert cell.metadata.jupyter.source_hidden
            for node in ast.parse(cell.source).body:
                assert re.match(r"@solution\n|check_prose\(|@check_prose\n", ast.unparse(node))


@pytest.mark.parametrize("page", CHAPTERS)
def test_our_equations_carry_their_chapters_number(page):
    tags = re.findall(r"\\tag\{(.*?)\}", prose(page))
    assert tags == [f"{CHAPTERS.index(page)}.{n + 1}" for n in range(len(tags))]


@pytest.mark.parametrize("page", CHAPTERS)
def test_a_difference_from_a_paper_links_to_its_row_of_the_ledger(page):
    for box in re.findall(r'(?s)<div class="differs.*?</div>', prose(page)):
        rows = re.findall(r"claims\.ipynb#([\w-]+)", box)
        assert rows and not {"committee-machines", "hebbian-learning"} & {r.lower() for r in rows}


@each_notebook
def test_a_citation_links_to_its_entry(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose("book/reference/bibliography"))
    for words, anchor in re.findall(r"\[([^]]+)\]\(\S*bibliography\.md#?(.*?)\)", prose(page)):
        assert words == "bibliography" or anchor in [h.replace(" ", "-") for h in headings], words
        # JupyterLab does not follow an anchor with accents.
        plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
        assert not anchor[-4:].isdigit() or plain.startswith(anchor.split("-")[0]), words
