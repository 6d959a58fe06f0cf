import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import expect

from tests.book.chapters import CHAPTERS, PAGES, sources

ILLUSTRATED = [page for page in PAGES if not re.search("reference|summary", page)]
# In the guides a reader edits the code, so they have no sliders.
WITH_SLIDERS = [page for page in ILLUSTRATED if not re.search("/own-|extend", page)]
LAYOUT = Path(__file__).with_name("layout.js").read_text()
DESK = Path(__file__).with_name("desk.js").read_text()
PHONE = {"width": 390, "height": 700}

# All the prose, folded or not, without code and typeset maths.
PROSE = """() => {
  const article = document.querySelector("article.bd-article").cloneNode(true);
  const code = "pre, code, .sig, .field-list strong, script, svg, mjx-container";
  article.querySelectorAll(code).forEach(e => e.remove());
  return article.textContent;
}"""


def visit(tab, site, name, **options):
    page = tab(**options)
    page.goto(f"{site}{name}.html")
    page.evaluate("MathJax.startup.promise")
    return page


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text()))


def test_every_page_is_built_with_or_without_a_browser(html):
    assert [name for name in PAGES if not (html / f"{name}.html").is_file()] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_fits_a_phone_and_has_working_figures(tab, site, html, name):
    """Typesetting a page takes seconds, so one visit serves every check."""
    page = visit(tab, site, name, viewport=PHONE)
    check_it_is_whole_and_fits_a_phone_and_a_desk(page, site, html, name)
    if name in ILLUSTRATED:
        for theme in "dark", "light":
            check_figures_have_captions_and_descriptions_and_contrast(page, theme)
    if name in WITH_SLIDERS:
        check_each_slider_moves_its_own_figure_and_value_from_the_keyboard(page)


def check_it_is_whole_and_fits_a_phone_and_a_desk(page, site, html, name):
    assert (html / f"{name}.html").stat().st_size < 3e6
    assert page.locator("mjx-merror, mjx-mtext[style*=red], .problematic, .stderr").count() == 0
    raw = (
        r"\$|\\[a-zA-Z(\[]+|:::|```|\{(?:eval|admonition|math|ref)\}|:math:|\*\*|np\.float|\bnan\b"
    )
    assert not re.findall(rf".{{0,30}}(?:{raw}).{{0,30}}", page.evaluate(PROSE))
    assert "%|" not in page.inner_text("article.bd-article"), "a progress bar reached the page"

    for link in page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"):
        if link.startswith(site):
            target = html / unquote(urlparse(link).path[1:])
            assert target.is_file(), link
            assert not (anchor := urlparse(link).fragment) or unquote(anchor) in anchors(target), (
                link
            )

    assert page.evaluate(LAYOUT) == []
    assert page.locator("article.bd-article h1:visible").first.bounding_box()["x"] >= 8
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(LAYOUT) == []
    assert page.evaluate(DESK) == []
    expect(page.locator(".scrolls")).to_have_count(0)
    assert page.faults == []


def check_figures_have_captions_and_descriptions_and_contrast(page, theme):
    page.emulate_media(color_scheme=theme)
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    assert page.locator(".cell_output img").count() == 0, "a figure did not go through show"
    assert (figures := page.locator(".book-figure").all())
    for figure in figures:
        assert len(figure.locator("figcaption").text_content()) > 20
        assert len(figure.locator("[role=img]").get_attribute("aria-label")) > 20
        ink, paper = figure.evaluate("""figure => {
          const paper = e => {
            const color = getComputedStyle(e).backgroundColor;
            return color.endsWith(", 0)") ? paper(e.parentElement) : color;
          };
          return [getComputedStyle(figure.querySelector("svg")).color, paper(figure)];
        }""")
        ink, paper = (sum(map(int, re.findall(r"\d+", color)[:3])) / 3 for color in (ink, paper))
        assert (ink - paper) * (1 if theme == "dark" else -1) > 150


def drawn(explorer):
    return explorer.locator("[data-curve]").evaluate_all(
        "paths => paths.map(p => p.getAttribute('d'))"
    )


def check_each_slider_moves_its_own_figure_and_value_from_the_keyboard(page):
    address = page.url
    assert (explorers := page.locator(".explorer").all())
    for explorer in explorers:
        others = [(other, drawn(other)) for other in explorers if other is not explorer]
        for row in explorer.locator("label").all():
            slider, start = row.locator("input"), row.locator("input").input_value()
            seen = []
            for key in "Home", "ArrowRight", "End":
                slider.press(key)
                seen.append((drawn(explorer), row.locator("output").inner_text()))
            assert seen[0][0] != seen[2][0] and seen[0][1] != seen[2][1], row.inner_text()
            assert seen[0][1] != seen[1][1]
            slider.fill(start)
        assert all(drawn(other) == before for other, before in others)
    assert page.url == address and page.faults == []


@pytest.mark.parametrize("name", WITH_SLIDERS)
def test_no_frame_of_an_explorer_has_a_garbled_number_in_its_readout(html, name):
    page = (html / f"{name}.html").read_text()
    assert (
        explorers := re.findall(r'<script type="application/json">(\{"strings".*?)</script>', page)
    )
    for data in map(json.loads, explorers):
        readouts = {data["strings"][frame[-1]] for frame in data["frames"]}
        assert [r for r in readouts if re.search(r"\b(nan|inf)\b|\de\+0[0-3]", r)] == []


def test_without_javascript_the_default_frame_shows(tab, site):
    still = tab(java_script_enabled=False)
    still.goto(f"{site}book/index.html")
    paths = [path.get_attribute("d") for path in still.locator("[data-curve]").all()]
    assert paths[0] and paths == drawn(visit(tab, site, "book/index").locator(".explorer"))


def test_chapters_are_numbered_in_order(tab, site):
    page = visit(tab, site, CHAPTERS[-1])
    titles = page.locator(".bd-sidebar-primary .bd-sidenav a").all_inner_texts()
    numbers = [int(m[1]) for title in titles if (m := re.match(r"(\d+)\. ", title))]
    assert numbers == list(range(1, len(CHAPTERS)))


def test_a_table_that_must_scroll_says_so_and_scrolls_from_the_keyboard(tab, site):
    page = visit(tab, site, "book/reference/performance", viewport={"width": 320, "height": 700})
    table = page.locator(".scrolls").first
    expect(page.locator(".scroll-hint + .scrolls").first).to_be_visible()
    assert table.get_attribute("tabindex") == "0"
    table.press("ArrowRight")
    expect(table).not_to_have_js_property("scrollLeft", 0)
    assert page.url.endswith("performance.html")


def test_the_contents_drawer_closes_after_a_tap(tab, site):
    page = visit(tab, site, "book/committee/framework", viewport=PHONE, has_touch=True)
    page.locator("button.secondary-toggle").tap()
    drawer = page.locator(".bd-sidebar-secondary")
    drawer.get_by_role("link", name="Exercises").tap()
    expect(drawer).to_be_hidden()
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_closing_a_drawer_leaves_the_page_where_it_was(tab, site):
    page = visit(tab, site, "book/reference/notation", viewport=PHONE, has_touch=True)
    page.evaluate("scrollTo(0, 1500)")
    for side, beside in ("primary", PHONE["width"] - 10), ("secondary", 10):
        button = page.locator(f"button.{side}-toggle:visible")
        button.dispatch_event("click")
        expect(page.locator(f".bd-sidebar-{side} :focus")).to_be_visible()
        page.touchscreen.tap(beside, 400)
        expect(button).to_be_focused()
        assert page.evaluate("scrollY") == 1500


def test_the_pdf_buttons_tooltip_is_not_printed(tab, site):
    page = visit(tab, site, "book/reference/files")
    page.get_by_label("Download this page").hover()
    page.locator(".btn-download-pdf-button").hover()
    expect(page.get_by_role("tooltip")).to_be_visible()
    page.emulate_media(media="print")
    assert page.locator(".tooltip").evaluate("tip => getComputedStyle(tip).display") == "none"


def test_the_first_screen_has_the_sliders_and_names_the_floor_only_when_it_is_drawn(tab, site):
    page = visit(tab, site, "book/index", viewport={"width": 1366, "height": 640})
    units, readout = page.get_by_role("slider").first, page.locator(".readout")
    expect(readout).to_be_in_viewport(ratio=1)
    expect(readout).to_have_text("The error ends at 0.0000. The floor is 0.")
    key = page.locator("[data-key]").last
    expect(key).to_be_hidden()
    units.press("ArrowLeft")
    expect(key).to_be_visible()
    expect(readout).to_have_text("The error ends at 0.0184. The floor is 0.0139.")


def test_on_a_phone_a_wrapped_line_hangs_under_its_own_start_and_is_copied_whole(tab, site):
    permissions = ["clipboard-read", "clipboard-write"]
    page = visit(tab, site, "book/committee/framework", viewport=PHONE, permissions=permissions)
    cell = page.locator(".cell_input", has_text="def narrowed")
    line = cell.locator(".line", has_text="np.arcsin")
    first, *rest = line.evaluate("""line => {
      const rows = new Map();
      for (const token of line.children) {
        const { top, left } = token.getBoundingClientRect();
        if (!rows.has(top)) rows.set(top, left);
      }
      return [...rows.values()];
    }""")
    assert rest and min(rest) > first
    cell.locator(".copybtn").dispatch_event("click")
    assert page.evaluate("navigator.clipboard.readText()") in sources(
        "book/committee/framework", "code"
    )


def test_a_dark_page_prints_in_black_with_its_answers_and_without_its_code_bars(tab, site):
    page = visit(tab, site, "book/committee/framework", color_scheme="dark")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    figure = page.locator(".book-figure").first
    expect(figure.locator("svg").first).to_have_css("color", "rgb(0, 0, 0)")
    expect(figure).to_have_css("break-inside", "avoid")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    text = page.inner_text("article.bd-article")
    assert "Show the" not in text and "Even a realizable task has a speed limit" in text
    assert "standard, M = 3: error 0.5000" in text, "a solution's result is missing"
    expect(page.locator("h1:visible")).to_have_text("2. From many weights to a few overlaps")
    assert page.evaluate(LAYOUT) == []
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
