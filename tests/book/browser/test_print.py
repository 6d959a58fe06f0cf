"""What reaches the paper."""

from io import BytesIO
from unicodedata import normalize

from pypdf import PdfReader

from tests.book.browser.test_html import visit


def letters(text):
    """Drop the spaces, line breaks and ligatures, which a PDF chooses for itself."""
    return "".join(normalize("NFKC", text).split())


def test_the_pdf_has_every_solutions_result_though_nothing_was_unfolded(tab, site):
    page = visit(tab, site, "book/committee/annealing")
    results = page.locator(".tag_solution .cell_output pre").all_text_contents()
    assert len(results) >= 3 and page.locator(".bd-article details[open]").count() == 0
    sheets = PdfReader(BytesIO(page.pdf())).pages
    printed = letters("".join(sheet.extract_text() for sheet in sheets))
    lines = [line for result in results for line in result.splitlines()]
    assert [line for line in lines if letters(line) not in printed] == []
