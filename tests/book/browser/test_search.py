"""The search, asked what a reader would ask."""

import re

import pytest
from playwright.sync_api import expect

# Each question, and the pages that have to be among its first three results.
QUESTIONS = {
    "optimal annealing rate": ["committee/annealing", "claims.html#eta-optimal"],
    "critical learning rate for annealing": ["committee/annealing"],
    "weight decay": ["hebbian/long-times"],
    "Figure 4": ["committee/annealing", "claims"],
    "Eq. 13": ["committee/annealing", "claims.html#equation-13"],
    "overtraining": ["hebbian/long-times"],
    "Why is there a plateau?": ["committee/solutions"],
    "how long does the plateau last": ["committee/real-network"],
    "residual error": ["committee/fixed-point"],
    "equations of motion": ["committee/framework"],
    "order parameters": ["committee/framework"],
    "reversed wedge": ["hebbian/teacher"],
    "training error": ["hebbian/training-error"],
    "label noise": ["beyond/noise"],
    "early stopping": ["beyond/overfitting"],
    "AdaTron": ["beyond/any-rule"],
    "symmetry breaking": ["beyond/symmetry-breaking"],
    "Hessian": ["beyond/symmetry-breaking"],
    "ReLU": ["today/activations"],
    "correlated inputs": ["today/unequal-inputs"],
    "learning rate schedule": ["today/best-schedule"],
    "neural scaling laws": ["today/scaling-laws"],
    "finite size effects": ["committee/real-network"],
    "how do I save results": ["reference/files"],
    "Why does learning get stuck on a plateau? What causes the plateau?": ["committee/solutions"],
    "How does label noise affect the generalization error?": ["beyond/noise"],
    "What is an order parameter?": ["committee/framework", "primer/perceptron"],
    "maximum learning rate": ["solutions.html#the-price-of-a-constant-rate", "eta_max"],
    "equation 20.11": ["beyond/any-rule"],
    "(20.11)": ["beyond/any-rule"],
    "Eq. (12.3)": ["rule.html#the-overlap-with-the-teacher"],
    "overparameterization": ["solutions.html#too-few-enough-too-many"],
    "Which learning rate schedule should I use?": ["best-schedule.html#which-learning-rate"],
    "mini-batch": ["beyond/own-optimiser"],
    "momentum": ["beyond/own-optimiser"],
    "dropout": ["beyond/own-optimiser"],
    "Adam": ["beyond/own-optimiser"],
    "How do I simulate dropout?": ["own-optimiser.html#dropout"],
    "Adam optimizer": ["own-optimiser.html#adam"],
    "AdamW": ["own-optimiser.html#adam"],
    "RMSprop": ["own-optimiser.html#adam"],
    "Can I use my own dataset?": ["real-data.html#try-your-own-table"],
    "dataset": ["today/real-data"],
    "continual learning": ["extend-the-theory.html#change-the-teacher"],
    "What mistakes did the paper make?": ["claims"],
    "Why does the error not go to zero?": ["committee/fixed-point"],
    "20.609": ["claims"],
    "13.87": ["committee/annealing"],
    "residual_error": ["api-committee.html#lib.committee.residual_error"],
}


@pytest.fixture
def search(tab, site):
    """Return a function that gives the results of a query. One visit serves them all."""
    page = tab()
    page.goto(f"{site}search.html?q=Akaike")
    expect(page.locator(".search-summary")).to_contain_text("Search finished", timeout=30_000)

    def results(query):
        page.evaluate(
            "query => { Search.output.replaceChildren(); return Search.query(query) }", query
        )
        return page.locator("ul.search > li")

    yield results
    assert page.faults == []


def links(results):
    return results.locator("> a").evaluate_all("all => all.map(a => a.href)")


def test_the_page_that_answers_is_among_the_first_three(search):
    page, missed = search("Akaike").page, {}
    # Typesetting the excerpts would take nearly all of the time.
    page.evaluate("() => { MathJax.typesetPromise = () => {} }")
    for question, answers in QUESTIONS.items():
        first = links(search(question))[:3]
        if not all(any(answer in link for link in first) for answer in answers):
            missed[question] = first
    assert missed == {}


def test_a_result_quotes_a_passage_with_the_words_in_any_spelling(search):
    for query, chapter, excerpt in [
        ("40.3", "committee/annealing", "40.3"),
        ("13.870", "committee/annealing", "13.870"),
        ("SGD", "committee/framework", "gradient descent"),
        ("online", "committee/introduction", "on-line"),
        ("specialized", "committee/solutions", "specialis"),
    ]:
        results = search(query)
        result = results.filter(has=results.page.locator(f"a[href*='{chapter}']"))
        expect(result.locator(".context")).to_contain_text(excerpt, ignore_case=True)


def test_an_equations_number_is_matched_whole(search):
    ledger = search("Eq. 1").filter(has_text="The ledger")
    rows = [name for name in ledger.locator("a").all_inner_texts() if "Eq" in name]
    assert rows and [name for name in rows if re.search(r"Eq\. 1\d", name)] == []
    assert links(search("Eq. 99")) == []


def test_an_optimizer_is_not_everything_optimal(search):
    results = search("optimizer")
    assert "own-optimiser" in links(results)[0]
    marked = {word.lower() for word in results.locator(".highlighted").all_inner_texts()}
    assert marked and marked <= {"optimiser", "optimisers", "optimizer", "optimizers"}


def test_the_maths_in_excerpts_is_typeset(search):
    results = search("input")
    assert results.page.evaluate(
        r"[...MathJax.startup.document.math].some(m => m.math.includes('\\boldsymbol'))"
    )
    assert results.locator("mjx-merror, mjx-mtext[style*=red]").count() == 0
    assert "\\" not in "".join(results.all_inner_texts())
