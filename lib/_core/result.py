"""How results print and compare."""

import textwrap
from dataclasses import fields
from typing import Any

import numpy as np

_MOST_SHOWN = 36


def brief(value: Any) -> str:
    """Return the repr of `value`, or only the shape of a large array."""
    if isinstance(value, np.ndarray) and value.size > _MOST_SHOWN:
        return f"<array of shape {value.shape}>"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name!r}: {brief(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list) and (len(value) > 1 or np.size(value) > _MOST_SHOWN):
        return f"<list of {len(value)}>"
    return repr(float(value) if isinstance(value, float) else value)


def same_fields(one: Any, other: Any) -> bool:
    """Say whether two dataclasses that hold arrays are of one kind, and equal in every field."""
    return type(one) is type(other) and all(
        np.array_equal(getattr(one, field.name), getattr(other, field.name))
        for field in fields(one)
    )


class Result:
    """A base for dataclasses of arrays: one field to a line, and only the shape of a large one."""

    def __repr__(self) -> str:
        lines = [
            f"{name}={brief(value)},".replace("\n", "\n" + " " * len(f"{name}="))
            for name, value in vars(self).items()
            if name != "settings"
        ]
        body = textwrap.indent("\n".join(lines), "    ")
        return f"{type(self).__name__}(\n{body}\n)"
