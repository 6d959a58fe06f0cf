"""Extrapolate difference quotients to a step of zero, by Richardson's method.

It runs in the root of the step, because an angle grows as the root of a change in the overlaps.
"""

from collections.abc import Callable, Iterator

from lib._core.checks import Array

# Further columns would only magnify rounding.
_MOST_ORDERS = 5


def richardson(quotient: Callable[[float], Array], step: float, rows: int) -> Iterator[list[Array]]:
    """Yield the rows of the table. Each has a quarter of the last one's step, so half its root.

    A row begins with the plain quotient, and each further entry is free of one more power.
    """
    row: list[Array] = []
    for level in range(rows):
        above, row = row, [quotient(step / 4**level)]
        for order, earlier in enumerate(above[:_MOST_ORDERS], 1):
            row.append(row[-1] + (row[-1] - earlier) / (2**order - 1))
        yield row
