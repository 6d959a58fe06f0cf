"""Give each law its random problems, and count how the cases came out."""

from collections import Counter

import pytest


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("draws")
        times = 100 if metafunc.config.getoption("--thorough") else 1
        metafunc.parametrize("seed", range(times * (mark.args[0] if mark else 2)))


@pytest.fixture
def refused(record_property):
    """Call this to count a case as refused, where its law allows that."""
    return lambda: record_property("refused", True)


def pytest_terminal_summary(terminalreporter):
    counts = Counter(
        "wrong" if report.failed else "refused" if report.user_properties else "answered"
        for outcome in ("passed", "failed")
        for report in terminalreporter.stats.get(outcome, [])
        if report.nodeid.startswith("tests/laws")
    )
    if counts:
        terminalreporter.line(
            "The laws: " + ", ".join(f"{counts[n]} {n}" for n in ("answered", "refused", "wrong"))
        )
