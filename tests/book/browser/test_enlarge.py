"""A figure over the whole window."""

import pytest
from playwright.sync_api import expect

from tests.book.browser.test_html import PHONE, drawn, visit

LAPTOP = {"width": 1366, "height": 640}


def enlarge(figure):
    figure.locator("xpath=..").get_by_role("button", name="Enlarge").click()
    return figure.page.get_by_role("dialog")


def wait_until_closed(page):
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.wait_for_function(
        "!(history.state?.enlarged >= 0) && history.scrollRestoration === 'auto'"
    )


def widths(figure):
    return figure.locator("[role=img] > svg").evaluate_all(
        "panels => panels.map(panel => panel.getBoundingClientRect().width)"
    )


def test_no_figure_shrinks_and_each_is_in_view_or_says_that_it_scrolls(tab, site):
    page = visit(tab, site, "book/committee/annealing")
    scrolling = []
    for viewport in PHONE, LAPTOP:
        page.set_viewport_size(viewport)
        for figure in page.locator(".book-figure").all():
            before = widths(figure)
            dialog = enlarge(figure)
            assert min(widths(figure)) >= max(before)
            for part in dialog.locator("button, input, .readout").all():
                expect(part).to_be_in_viewport(ratio=0.99)
            last = dialog.locator("[role=img] > svg").last
            if dialog.get_by_text("Scroll to see").is_visible():
                scrolling.append(viewport)
                expect(last).not_to_be_in_viewport(ratio=1)
                last.evaluate("panel => panel.scrollIntoView()")
            expect(last).to_be_in_viewport(ratio=0.99)
            page.keyboard.press("Escape")
            wait_until_closed(page)
    assert PHONE in scrolling and page.faults == []


def test_closing_keeps_the_place_of_a_reader_who_came_by_a_link_to_a_section(tab, site):
    page = tab(viewport=PHONE)
    page.goto(f"{site}book/committee/summary.html#the-results")
    page.evaluate("MathJax.startup.promise")
    figure = page.locator(".book-figure")
    closings = [
        ("the-results", page.go_back),
        ("where-the-subject-has-gone", page.get_by_role("button", name="Close").click),
        ("the-results", lambda: page.keyboard.press("Escape")),
    ]
    for section, close in closings:
        page.evaluate("section => (location.hash = section)", section)
        expect(figure).not_to_be_in_viewport()
        figure.evaluate("figure => figure.scrollIntoView({ block: 'center' })")
        place = figure.bounding_box()["y"]
        enlarge(figure)
        close()
        wait_until_closed(page)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert figure.bounding_box()["y"] == pytest.approx(place, abs=1)


def test_it_opens_again_after_a_reload_or_forward_and_one_back_closes_it(tab, site):
    page = visit(tab, site, "book/committee/summary", viewport=LAPTOP)
    figure = page.locator(".book-figure")
    figure.evaluate("figure => figure.scrollIntoView({ block: 'center' })")
    place = figure.bounding_box()["y"]
    dialog = enlarge(figure)
    for come_again in page.reload, page.go_forward:
        come_again()
        expect(dialog.locator(".book-figure")).to_be_visible()
        page.go_back()
        wait_until_closed(page)
        assert figure.bounding_box()["y"] == pytest.approx(place, abs=1)
    assert page.faults == []


def test_its_buttons_fit_a_finger_and_a_double_tap_on_close_only_closes(tab, site):
    page = visit(tab, site, "book/index", viewport=PHONE, has_touch=True)
    boxes = [page.get_by_role("button", name="Enlarge").bounding_box()]
    dialog = enlarge(page.locator(".book-figure"))
    boxes += [button.bounding_box() for button in dialog.get_by_role("button").all()]
    assert len(boxes) == 4 and all(min(box["width"], box["height"]) >= 44 for box in boxes)
    page.evaluate("scrollTo(0, 0)")
    # The page's clock stands still, so that a busy machine cannot part the two taps.
    page.clock.install(time=0)
    page.clock.pause_at(60)
    close = boxes[-1]
    # The search button lies under the left half of Close.
    spot = close["x"] + close["width"] / 4, close["y"] + close["height"] / 2
    search = page.locator(".search-button__wrapper input")
    for _ in range(2):
        page.touchscreen.tap(*spot)
    expect(dialog).to_be_hidden()
    expect(search).to_be_hidden()
    page.clock.run_for(1000)
    page.touchscreen.tap(*spot)
    expect(search).to_be_visible()


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_it_zooms_scrolls_by_key_keeps_its_sliders_and_goes_back(tab, site, viewport):
    page = visit(tab, site, "book/index", viewport=viewport)
    drawing, explorer = page.locator(".book-figure svg"), page.locator(".explorer")
    button = page.get_by_role("button", name="Enlarge")
    button.focus()
    small, before = drawing.bounding_box(), drawn(explorer)
    button.press("Enter")
    dialog, fitted = page.get_by_role("dialog"), drawing.bounding_box()["width"]
    assert fitted > small["width"]
    for _ in range(3):
        dialog.get_by_role("button", name="Zoom in").click()
    assert drawing.bounding_box()["width"] > 3 * fitted
    expect(dialog.get_by_text("Scroll to see")).to_be_visible()
    picture = dialog.locator("[role=img]")
    for key, offset in ("ArrowRight", "scrollLeft"), ("PageDown", "scrollTop"):
        was = picture.evaluate(f"e => e.{offset}")
        page.keyboard.press(key)
        expect(picture).not_to_have_js_property(offset, was)
    dialog.get_by_role("slider").first.press("Home")
    assert drawn(explorer) != before
    page.keyboard.press("Escape")
    expect(button).to_be_focused()
    assert drawing.bounding_box() == small and page.faults == []


def test_back_closes_it_and_closing_leaves_no_step_in_the_history(tab, site):
    page = visit(tab, site, "book/reference/files")
    page.goto(f"{site}book/index.html")
    dialog = enlarge(page.locator(".book-figure"))
    page.go_back()
    expect(dialog).to_be_hidden()
    assert page.url.endswith("index.html")
    enlarge(page.locator(".book-figure")).get_by_role("button", name="Close").click()
    wait_until_closed(page)
    page.go_back()
    assert page.url.endswith("files.html")


def test_a_click_on_the_picture_opens_it_and_a_tap_does_not(tab, site):
    page = visit(tab, site, "book/index", viewport=PHONE, has_touch=True)
    page.locator(".book-figure svg").tap()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.locator(".book-figure svg").click()
    expect(page.get_by_role("dialog")).to_be_visible()


def test_printing_while_it_is_open_prints_the_chapter(tab, site):
    page = visit(tab, site, "book/primer/perceptron")
    pages = page.pdf().count(b"/Type /Page\n")
    dialog = enlarge(page.locator(".book-figure").first)
    assert page.pdf().count(b"/Type /Page\n") == pages > 3
    expect(dialog).to_be_hidden()
