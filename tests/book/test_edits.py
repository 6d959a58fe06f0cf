"""After a reader's edit, a later figure draws what was run. Only the code that it needs is run."""

import ast
import dis
import re
from types import CodeType, SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from tests.book.chapters import read


def names(code, *operations):
    found = {op.argval for op in dis.get_instructions(code) if op.opname in operations}
    inner = [names(each, *operations) for each in code.co_consts if isinstance(each, CodeType)]
    return found.union(*inner)


def drawn(page, call, *edits):
    """Edit visible cells, and return what the last statement that begins with `call` shows."""
    cells = [cell for cell in read(f"book/{page}").cells if cell.cell_type == "code"]
    for old, new in edits:
        cell = next(c for c in cells if old in c.source and not c.metadata.get("tags"))
        cell.source = cell.source.replace(old, new, 1)
    nodes = [node for cell in cells for node in ast.parse(cell.source).body]
    last = max(i for i, node in enumerate(nodes) if ast.unparse(node).startswith(call))

    needed, kept = set(), []
    for node in reversed(nodes[: last + 1]):
        code = compile(ast.Module([node], []), page, "exec")
        uses, sets = names(code, "LOAD_NAME", "LOAD_GLOBAL"), names(code, "STORE_NAME")
        if isinstance(node, ast.For):  # it may fill a dictionary
            sets |= set(re.findall(r"(\w+)\[\w+\] = ", ast.unparse(node)))
        checks = ast.unparse(node).startswith("recycled.train(")
        if not kept or checks or sets & needed:
            kept.append(code)
            needed |= uses

    shown = SimpleNamespace(names={})

    def show(*axes, caption, alt):
        vars(shown).update(ax=axes[0], caption=caption)

    def explore(lines, curves, *, sliders, caption, alt, readout=None):
        vars(shown).update(curves=curves, sliders=sliders, caption=caption)

    for code in reversed(kept):
        shown.names.update(show=show, explore=explore, table=lambda *rows, caption: None)
        with patch("lib.display.show", show):  # for a function that imports it itself
            exec(code, shown.names)
    return shown


NARROW = ("64, 1\n", "13, 1\n"), ("[2, 3, 4, 6, 8, 12, 16]", "[3, 4]"), ("starts=4", "starts=2")
ONE_BETA = "[0.75, 1, 1.25]", "[1]"


def test_the_predicted_arrivals_follow_the_rate_as_the_measured_ones_do():
    faster = '"eta": 1, "eta_v": 1', '"eta": 4, "eta_v": 4'
    slow, fast = (
        drawn("today/scaling-laws", "draw_times", *NARROW, ONE_BETA, *rate).ax.lines
        for rate in ([], [faster])
    )
    for line in 0, -1:
        np.testing.assert_allclose(slow[line].get_ydata() / fast[line].get_ydata(), 4, rtol=0.03)


def test_a_caption_says_when_the_kicks_are_kept():
    kicks = '"first_order": True', '"first_order": False'
    assert "with the kicks" in drawn("today/scaling-laws", "draw_widths", *NARROW, kicks).caption


def test_no_budget_is_offered_that_training_has_not_reached():
    short = drawn("today/scaling-laws", "explore_budget", *NARROW, ("500_000", "20_000"))
    assert max(short.sliders["budget"].values) == 10_000


def test_a_teacher_whose_tail_has_no_sum_is_refused():
    with pytest.raises(ValueError, match="beta > 0.5"):
        drawn("today/scaling-laws", "draw_floors", *NARROW, ("[0.75, 1, 1.25]", "[0.5]"))


def test_the_escape_is_drawn_against_the_rate_times_the_time():
    halfway = []
    for rate in "eta=1,", "eta=2,":
        edits = ("(2, 3, 6, 12)", "(2, 3)"), ("start, eta=1,", f"start, {rate}"), ("1e-7", "1e-4")
        (time, share), _ = drawn("today/activations", "explore_escape", *edits).curves(3)
        halfway.append(np.interp(0.5, np.maximum.accumulate(share), time))
    assert halfway[1] == pytest.approx(halfway[0], rel=0.01)


def test_floors_and_networks_stand_at_their_own_numbers_of_missing_units():
    edits = (
        ("find_floors(8,", "find_floors(2,"),
        ("range(K + 1)", "[1, 3]"),
        ("L % 2 == 0", "L > 1"),
        ("N=100", "N=20"),
    )
    line, markers, *_ = drawn("today/activations", "draw_floors", *edits).ax.lines
    assert list(line.get_xdata()) == [1, 3] and list(markers.get_xdata()) == [3]


def test_a_bands_overlap_is_divided_by_its_share_at_any_mean_variance():
    louder = "variances / (fractions @ variances)", "2 * variances / (fractions @ variances)"
    small = ("[1, 10, 30, 100]", "[1, 10]"), ("N=1000", "N=80"), ("eta = 0.5", "eta = 0.2")
    found = drawn("today/unequal-inputs", "explore_bands", louder, *small)
    (_, loud), _, (_, quiet), _ = found.curves(1)
    whole = found.names["results"][1][0].R[1:, 0, 0]
    np.testing.assert_allclose([loud, quiet], [whole, whole], rtol=0, atol=1e-6)


def test_the_power_of_the_decay_is_measured_over_the_readers_times():
    edits = ("1e7, 1e8]", "1e7, 1e9]"), ("np.arange(1, 8)", "np.array([7])")
    found = drawn("beyond/symmetry-breaking", "draw_powers", *edits)
    assert "10^{9}" in found.caption and "10^{8}" not in found.caption
    assert found.ax.lines[-1].get_ydata()[-1] == pytest.approx(1, abs=0.02)


def test_each_layers_rate_is_reported_as_it_was_run():
    edits = ('("trained", rate)', '("trained", 0.1)'), ("N=200", "N=20")
    caption = drawn("beyond/both-layers", "draw_both_layers", *edits).caption
    assert r"$\eta$ goes from 0.4 to 0.0006, and $\eta_v$ is 0.1." in caption


def test_resting_networks_are_averaged_over_the_times_that_the_caption_names():
    edits = (
        ("np.arange(61)", "np.arange(0, 61, 3)"),
        ("N=500", "N=20"),
        ("1.04, 27", "1, 2"),
        ("0.2, 1, 5", "0.2, 1, 1"),
    )
    found = drawn("beyond/noise", "draw_residuals", *edits)
    errors = found.names["settled"]["missing unit"][0].generalization_error
    assert r"\alpha=21$" in found.caption
    assert found.ax.lines[1].get_ydata()[0] == pytest.approx(errors[:, 7:].mean())


def test_a_rate_that_is_given_to_the_task_is_the_one_reported():
    edits = (
        ("rule=rule)", "rule=rule, eta=0.5)"),
        ("32_000, dt=0.125", "8_000, dt=0.25"),
        ("1, 64, 25", "0.5, 1, 2"),
    )
    assert r"\eta=0.5" in drawn("beyond/any-rule", "draw_race", *edits, ("N=500", "N=20")).caption
    edits = (
        ("rule=name), 200, N=200", "rule=name, eta=0.5), 20, N=20"),
        ("a, np.inf, eta=1", "a, 8"),
    )
    assert r"\alpha=8$ and $\eta=0.5" in drawn("beyond/any-rule", "draw_ends", *edits).caption


def test_the_first_pass_ends_where_the_reader_has_split_the_rows():
    edits = ("2 * rows // 3", "640"), ("range(12)", "range(1)")
    assert drawn("today/real-data", "draw_trial", *edits).ax.lines[-1].get_xdata()[0] == 10


def own_table(name="breast_cancer", spoil="", *edits):
    load = "load_breast_cancer(return_X_y=True, as_frame=True)"
    new = load.replace("breast_cancer", name) + f"\n{spoil}"
    splits = "seed in range(6)", "seed in range(1)"
    return drawn("today/real-data", "your_ratios", (load, new), splits, *edits)


@pytest.mark.parametrize("activation", ["erf", "relu"])
@pytest.mark.parametrize("name", ["wine", "breast_cancer", "diabetes"])
def test_a_readers_table_is_learned_and_roughly_predicted(name, activation):
    edits = ('activation="erf"', f"activation={activation!r}"), ("0.1, 300, 15", "0.1, 30, 5")
    found = own_table(name, "y = y.to_frame()", *edits)
    theory, networks, *_ = found.ax.lines
    assert networks.get_xdata()[-1] == pytest.approx(30) and activation in found.caption
    assert networks.get_ydata()[-1] < 0.7 * networks.get_ydata()[0]
    # A few hundred rows are not Gaussian, and a third of them measure an error only roughly.
    np.testing.assert_allclose(networks.get_ydata(), theory.get_ydata(), rtol=0.35)


def test_the_units_of_a_readers_columns_do_not_matter():
    short = "0.1, 300, 15", "0.1, 10, 3"
    plain, stretched = (
        own_table("wine", spoil, short).ax.lines for spoil in ("", "X['hue'] = 1e4 * X['hue'] + 7")
    )
    for line in 0, 1:
        np.testing.assert_allclose(plain[line].get_ydata(), stretched[line].get_ydata(), rtol=1e-4)


@pytest.mark.parametrize("activation", ["erf", "linear"])
def test_with_exactly_linear_labels_the_errors_axis_still_has_numbers(activation):
    edit = 'activation="erf"', f"activation={activation!r}"
    ax = own_table("wine", "y = X['hue'] - X['ash']", edit).ax
    ax.figure.draw_without_rendering()
    low, high = ax.get_ylim()
    ticks = [tick for tick in ax.get_yticklabels() if low < tick.get_position()[1] < high]
    assert high / low < 1e6 and sum(bool(tick.get_text()) for tick in ticks) >= 3


@pytest.mark.parametrize(
    "spoil, message",
    [
        ("X = X.mask(X == X.iloc[5, 2])", "row 5, column 'mean perimeter'"),
        ("X = X.to_numpy()[500:]", "each of the 69 rows"),
        ("X = X.sort_values('mean area')", "order"),
    ],
)
def test_a_readers_table_is_checked_before_it_is_cut_or_scaled(spoil, message):
    with pytest.raises(ValueError, match=message):
        own_table(spoil=spoil)
