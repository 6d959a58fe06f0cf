"""Tables are paired by position, so one whose names say otherwise is refused."""

import datetime
import tracemalloc
from functools import partial

import numpy as np
import pandas
import polars
import pytest
from sklearn.datasets import load_diabetes

import lib
from lib import committee, recycled
from lib._core import checks

X, y = (
    (table - table.mean()) / table.std() for table in load_diabetes(return_X_y=True, as_frame=True)
)
J, B = (
    pandas.DataFrame(weights, columns=X.columns)
    for weights in np.random.default_rng(0).normal(size=(2, 2, 10)) / 4
)
train = partial(recycled.train, J=J, t=200, eta=0.05, rng=0)
KINDS = {
    "pandas": lambda table: table,
    "polars": polars.from_pandas,
    "pyarrow": lambda table: polars.from_pandas(table).to_arrow(),
}
each_kind = pytest.mark.parametrize("held", KINDS.values(), ids=KINDS)


def test_labels_with_the_same_index_in_another_order_are_refused_and_both_remedies_work():
    inputs = X.sort_values("bmi")
    for call in [
        partial(train, inputs, y),
        partial(train, inputs, y.to_frame()),
        partial(train, X.sample(300, random_state=0), y.sample(300, random_state=1)),
        partial(train, X, y, test=(inputs, y)),
        partial(committee.from_labels, J, inputs, y),
    ]:
        with pytest.raises(ValueError, match=r"labels.loc\[inputs.index\].*labels.to_numpy\(\)"):
            call()
    assert train(inputs, y.loc[inputs.index]).training_error < 0.3
    assert train(inputs, y.to_numpy()).training_error > 0.45


def test_labels_with_an_index_of_their_own_are_paired_by_position():
    ours, clean = train(X[9:], y[9:].reset_index(drop=True)), train(X[9:], y[9:])
    np.testing.assert_array_equal(ours.J, clean.J)


@each_kind
def test_the_same_columns_in_another_order_are_refused(held):
    back, S = X.columns[::-1], X.cov()
    for call in [
        partial(committee.from_weights, held(J), held(B[back])),
        partial(committee.State.from_weights, held(J), held(B[back])),
        partial(committee.from_weights, J.to_numpy(), held(B), inputs=held(X[back])),
        partial(committee.from_weights, held(J), B.to_numpy(), covariance=held(S.loc[back, back])),
        partial(committee.from_weights, J.to_numpy(), B.iloc[0][back], inputs=held(X)),
        partial(committee.from_weights, J, B, covariance=S.loc[back]),
        partial(committee.from_labels, held(J[back]), held(X), y),
        partial(train, held(X[back]), y),
        partial(train, held(X), y, test=(held(X[back]), y)),
    ]:
        with pytest.raises(ValueError, match="in another order"):
            call()


@each_kind
def test_tables_that_agree_give_what_their_arrays_do(held):
    arrays = committee.from_weights(J.to_numpy(), B.to_numpy(), inputs=X.to_numpy())
    for names in range(10), list("0123456789"), [f"w{k}" for k in range(1, 11)]:
        unnamed = B.set_axis(names, axis=1)
        assert committee.from_weights(held(J), unnamed, inputs=held(X)) == arrays
    found = train(held(X), y, test=(held(X), held(y.to_frame())))
    np.testing.assert_array_equal(found.generalization_error, train(X, y).training_error)


@each_kind
@pytest.mark.parametrize(
    "column, message",
    [
        (datetime.date(2020, 1, 1), "date"),
        (pandas.Timedelta(1), "duration"),
        (pandas.Categorical(["a", "b"] * 221), "categories"),
        ("tall", "text"),
    ],
    ids=["date", "duration", "category", "text"],
)
def test_a_column_that_is_not_numbers_is_named(held, column, message):
    with pytest.raises(TypeError, match=f"column 'sex' holds {message}.*encode it"):
        train(held(X.assign(sex=column)), y)


@each_kind
def test_a_missing_value_is_named(held):
    with pytest.raises(ValueError, match="missing value in row 5, column 'sex'"):
        train(held(X.assign(sex=(X.sex > 0).astype("boolean").mask(X.index == 5))), y)


@pytest.mark.parametrize(
    "inputs, message",
    [
        (X.assign(sex=pandas.Categorical(X.sex.rank(method="dense"))), "'sex' holds categories"),
        (X.rename(columns={"sex": "age"}), "two columns of one name"),
        (polars.from_pandas(X).lazy(), "collect"),
    ],
)
def test_an_ambiguous_table_is_refused(inputs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        train(inputs, y)


def test_train_counts_its_starting_weights_and_stores_them_as_an_array(monkeypatch, tmp_path):
    starts = np.random.default_rng(0).normal(size=(20, 10, 2000))
    run = partial(recycled.train, np.eye(5, 2000), np.ones(5), starts, t=0.01, eta=0.1)
    lib.save(run(), path := tmp_path / "runs.nc")
    np.testing.assert_array_equal(lib.load(path).settings.J, starts, strict=True)
    assert path.stat().st_size < 2 * starts.nbytes + 10**6
    tracemalloc.start()
    run()
    monkeypatch.setattr(checks, "MAX_BYTES", tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    with pytest.raises(ValueError, match="lower runs"):
        run()


def test_the_memory_limit_stays_below_a_hubs(monkeypatch):
    large = partial(committee.random_state, committee.Model(2, 5000))
    monkeypatch.delenv("MEM_LIMIT", raising=False)
    assert large().R.shape == (2, 5000)
    monkeypatch.setenv("MEM_LIMIT", "2000000000")
    with pytest.raises(ValueError, match="above the limit of 1.5 GB"):
        large()
    for no_limit in "2048M", "0", "", "-1", "²":
        monkeypatch.setenv("MEM_LIMIT", no_limit)
        assert large().R.shape == (2, 5000)
