"""The book's pages, as its table of contents lists them."""

import re
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))
NOTEBOOKS = [page for page in PAGES if (ROOT / f"{page}.ipynb").exists()]
# The warm-up comes first, and counts as chapter 0.
CHAPTERS = [page for page in PAGES[1:] if not re.search("reference|/own-|extend", page)]


def read(page):
    return nbformat.read(ROOT / f"{page}.ipynb", 4)


def sources(page, kind):
    return [cell.source for cell in read(page).cells if cell.cell_type == kind]
