"""A reader who comes for one section runs the page's first cell, and then only that section."""

import re

import pytest

from tests.book.chapters import read, sources
from tests.book.test_reader import captions, kernel  # noqa: F401

OPTIMISER = "book/beyond/own-optimiser"


def sections(page):
    """Return the code under each heading, folded cells included, after the page's first cell."""
    found, heading = {}, None
    for cell in read(page).cells:
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall(r"(?m)^#+ (.+)", cell.source)][-1]
        elif "remove-cell" not in cell.metadata.get("tags", []):
            found.setdefault(heading, []).append(cell.source)
    first = next(iter(found.values())).pop(0)
    return {heading: [first, *cells] for heading, cells in found.items() if cells}


ALONE = {
    **sections(OPTIMISER),
    **sections("book/beyond/extend-the-theory"),
    "Try your own table": sections("book/today/real-data")["Try your own table"],
}
# The race is the longest section, and its own test runs it alone.
RACE = ALONE.pop("A race with momentum and Muon")


@pytest.mark.parametrize("heading", ALONE)
def test_a_section_needs_only_the_first_cell(kernel, heading):  # noqa: F811
    with kernel() as run:
        assert [output for cell in ALONE[heading] for output in run(cell)]


def test_the_fourth_optimiser_that_the_page_suggests_joins_the_race(kernel):  # noqa: F811
    (entry,) = re.findall(r"(?s)```python\n(.*?)```", "\n".join(sources(OPTIMISER, "markdown")))
    first, entrants, race, drawing = RACE
    # A short race is enough, and in it some rates never leave the plateau.
    short = race.replace("end=500", "end=100")
    assert short != race and entrants.endswith("}")
    with kernel() as run:
        shown = [run(cell) for cell in (first, f"{entrants[:-1]}{entry}}}", short, drawing)]
    (caption,) = captions(shown[-1])
    assert re.search(r"for Muon, 0\.0\d+ and 0\.0\d+ for centred", caption)
