"""Read a user's rows and labels, however they are held. Large arrays are not copied."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import combinations
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from lib._core.checks import Array


def blocks(rows: NDArray) -> Iterator[tuple[int, Array]]:
    """Yield the number of a row, and a few rows from it on in float64."""
    step = 1 + 10**5 // max(rows[:1].size, 1)
    for first in range(0, len(rows), step):
        yield first, np.ascontiguousarray(rows[first : first + step], float)


def _table(name: str, value: Any) -> Any:
    """Return a table or a column of pandas, polars or pyarrow as narwhals sees it, or None."""
    try:
        table = nw.from_native(value, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise ValueError(f"{name} has two columns of one name: rename or drop one") from None
    if isinstance(table, nw.LazyFrame):
        raise TypeError(f"{name} must be in memory: pass {name}.collect()")
    return table if isinstance(table, nw.DataFrame | nw.Series) else None


def _not_numbers(name: str, column: Any, held: str) -> TypeError:
    return TypeError(
        f"{name} must hold real numbers, but column {column!r} holds {held}: drop it or encode it"
    )


def _from_objects(name: str, column: Any, values: NDArray) -> Array:
    """Return a column of Python objects as floats, with NaN for what is missing."""
    from pandas import isna

    missing = isna(values)
    for kind in set(map(type, values[~missing])):
        if not issubclass(kind, Real | Decimal | np.bool_):
            held = "text" if issubclass(kind, str | bytes) else f"{kind.__name__} values"
            raise _not_numbers(name, column, held)
    return np.where(missing, np.nan, values).astype(float)


def _from_column(name: str, column: nw.Series, categories: bool) -> NDArray:
    kind = column.dtype
    if kind in (nw.Categorical, nw.Enum) and not categories:
        raise _not_numbers(name, column.name, "categories")
    if kind.is_temporal() or kind.is_nested():
        raise _not_numbers(name, column.name, f"{type(kind).__name__.lower()} values")
    values = column.to_numpy()
    plain = values.dtype.kind in "biufc"
    return values if plain else _from_objects(name, column.name, values.astype(object))


def _numbers(name: str, value: Any, categories: bool = False) -> NDArray:
    """Return an array of a real type that compiled loops can read.

    With `categories`, a column of categories that are numbers stands for those numbers.
    """
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} must be dense: pass {name}.toarray()")
    if np.ma.is_masked(value):
        value = value.astype(float).filled(np.nan)
    elif isinstance(table := _table(name, value), nw.Series):
        value = _from_column(name, table, categories)
    elif table is not None and table.columns:
        value = np.column_stack([_from_column(name, c, categories) for c in table.iter_columns()])
    try:
        given = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if given.dtype.kind in "OUS" and 0 < given.ndim <= 2 and given.size:
        columns = enumerate(np.asarray(value, object).reshape(len(given), -1).T)
        return np.column_stack([_from_objects(name, *c) for c in columns]).reshape(given.shape)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {value!r:.60}")
    if given.dtype in (np.float32, np.float64, np.uint8, np.int8):
        return given
    return given.astype(np.float32 if np.can_cast(given.dtype, np.float32) else float)


def _finite(name: str, rows: NDArray, columns: list | None = None) -> None:
    for first, block in blocks(rows):
        if not np.isfinite(block).all():
            row, *column = place = np.argwhere(~np.isfinite(block))[0].tolist()
            where = f", column {columns[column[0]] if columns else column[0]!r}" if column else ""
            fault = "a missing value" if np.isnan(block[*place]) else "infinity"
            raise ValueError(
                f"{name} has {fault} in row {first + row}{where}: fill it in or drop it"
            )


def _index(name: str, value: Any) -> Any:
    """Return the names of a table's rows, which only pandas gives them, or None."""
    return None if (table := _table(name, value)) is None else nw.maybe_get_index(table)


def _input_names(name: str, value: Any) -> list | None:
    """Return the names of a table's columns, or of the entries of one unit's weights."""
    if isinstance(table := _table(name, value), nw.DataFrame):
        return table.columns
    return None if (index := _index(name, value)) is None else list(index)


def _numbered(names: Iterable) -> bool:
    """Say whether names only count, from 0 or from 1, as those made up for an array do."""
    numbers = [re.sub(r"^\D*", "", str(name)) for name in names]
    return any(numbers == [str(first + k) for k in range(len(numbers))] for first in (0, 1))


def same_columns(tables: dict[str, Any]) -> None:
    """Refuse tables that name the inputs differently, since they are paired by position."""
    named = [(name, names) for name in tables if (names := _input_names(name, tables[name]))]
    for (one, ours), (other, theirs) in combinations(named, 2):
        if ours == theirs:
            continue
        if not (odd := set(ours) ^ set(theirs)):
            raise ValueError(
                f"the columns of {other} are those of {one} in another order: select them in one "
                f"order, as by table[{one}.columns]"
            )
        if set(ours) & set(theirs) or not (_numbered(ours) or _numbered(theirs)):
            raise ValueError(
                f"{other} must have the columns of {one}, but only one has "
                f"{next(name for name in ours + theirs if name in odd)!r}: rename it, or pass an "
                "array to pair them by position"
            )


def _reordered(one: Any, other: Any) -> bool:
    """Say whether two indices, which may be None, have names in common at different places.

    An index that only counts may be a fresh one, so it has to hold just the other's names.
    """
    if one is None or other is None or len(one) != len(other) or one.equals(other):
        return False
    ours, theirs = set(one), set(other)
    if _numbered(one) or _numbered(other):
        return ours == theirs
    return any(name != twin and name in theirs for name, twin in zip(one, other, strict=True))


def read_rows(name: str, value: Any) -> NDArray:
    """Return a read-only table with one example in each row."""
    rows = _numbers(name, value)
    if rows.ndim != 2 or rows.size == 0:
        remedy = f": flatten each, as by {name}.reshape({len(rows)}, -1)" if rows.ndim > 2 else ""
        raise ValueError(
            f"{name} must have one example in each row, not shape {rows.shape}{remedy}"
        )
    rows = np.ascontiguousarray(rows).view()
    rows.flags.writeable = False
    _finite(name, rows, _input_names(name, value))
    return rows


def read_covariance(name: str, value: Any) -> Array:
    """Return a table that has a row and a column for each input."""
    rows, index = read_rows(name, value), _index(name, value)
    if len(rows) != rows.shape[1]:
        raise ValueError(
            f"{name} must have shape {rows.shape[1:] * 2}, not {rows.shape}: or pass inputs="
        )
    if index is not None and _reordered(index, value.columns):
        raise ValueError(
            f"the rows of {name} are its columns in another order: pass {name}.loc[{name}.columns]"
        )
    return rows.astype(float)


def read_examples(inputs: Any, labels: Any, which: str = "") -> tuple[NDArray, Array]:
    """Return some rows, and one label for each. `which` comes before their names in a message."""
    rows_name, name = f"{which}inputs", f"{which}labels"
    rows, values = read_rows(rows_name, inputs), _numbers(name, labels, categories=True)
    if values.shape not in [(count := len(rows),), (count, 1), (1, count)]:
        raise ValueError(
            f"{name} must be one number for each of the {count} rows, not of shape {values.shape}"
        )
    if _reordered(_index(rows_name, inputs), _index(name, labels)):
        raise ValueError(
            f"{name} have the index of {rows_name} in another order: pass labels.loc[inputs.index] "
            "to pair them by index, or labels.to_numpy() to pair them by position"
        )
    _finite(name, values := values.astype(float).ravel())
    return rows, values


def read_weights(name: str, value: Any, N: int | None = None) -> Array:
    """Return a read-only copy of some weights, one unit to a row. A flat list is one unit."""
    weights = np.atleast_2d(_numbers(name, value)).astype(float, order="C")
    if weights.size == 0 or N not in (None, weights.shape[-1]):
        raise ValueError(
            f"{name} must have a row for each unit and a column for each of the {N or 'N'} inputs, "
            f"not shape {weights.shape}"
        )
    _finite(name, weights.reshape(-1, weights.shape[-1]))
    weights.flags.writeable = False
    return weights


def fingerprint(*tables: NDArray) -> str:
    """Return a hash of the tables' shapes and values, whatever their types."""
    digest = hashlib.sha256(repr([table.shape for table in tables]).encode())
    for table in tables:
        for _, block in blocks(table):
            # Most large tables are exact in float32, and half the bytes take half the time.
            with np.errstate(over="ignore"):
                short = block.astype(np.float32)
            digest.update((short if np.array_equal(short, block) else block).data)
    return digest.hexdigest()
