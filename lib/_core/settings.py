"""What decided a result, in a form that outlives the program that made it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from types import SimpleNamespace
from typing import Any, NoReturn, TypeVar

import numpy as np

import lib
from lib._core.result import brief

Class = TypeVar("Class", bound=type)

_NAMES: dict[type, str] = {}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "number": lambda text: float(text),
    "dict": lambda items: dict(items),
}


def storable(name: str) -> Callable[[Class], Class]:
    """Let settings hold a dataclass. Files have its `name` and its fields, so keep both."""

    def register(kind: Class) -> Class:
        _NAMES[kind], _BUILDERS[name] = name, getattr(kind, "_from_file", kind)
        return kind

    return register


@storable("function")
@dataclass(frozen=True, eq=False)
class NotStored:
    """What is kept of a user's function: its name and, for a schedule, its reported `values`.

    Different functions may share those, so it equals nothing but itself.
    """

    name: str
    values: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if self.values is not None:
            vars(self).update(values=tuple(self.values))

    @classmethod
    def of(cls, function: Callable[..., Any], values: Any = None) -> "NotStored":
        return cls(getattr(function, "__name__", type(function).__name__), values)

    def __call__(self, *arguments: Any) -> NoReturn:
        raise TypeError(f"your function {self.name} could not be stored: pass the original instead")

    def __repr__(self) -> str:
        values = "" if self.values is None else f", with {len(self.values)} of its values"
        return f"<your function {self.name}, not stored{values}>"


def is_storable(value: Any) -> bool:
    return isinstance(value, tuple(_NAMES))


def _plain(value: Any) -> Any:
    """Return `value` in the terms of strict JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_storable(value):
        kind = next(kind for kind in type(value).__mro__ if kind in _NAMES)
        return {"type": _NAMES[kind]} | {
            f.name: _plain(getattr(value, f.name)) for f in fields(kind)
        }
    if isinstance(value, dict) and "type" in value:
        # A user's own key must not be taken for ours.
        return {"type": "dict", "items": _plain(list(value.items()))}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return {"type": "number", "text": str(value)}
    return _plain(NotStored.of(value)) if callable(value) else value


def _rebuilt(items: dict[str, Any]) -> Any:
    return _BUILDERS[items.pop("type")](**items) if "type" in items else items


class Settings(SimpleNamespace):
    """The arguments that decided a result, as attributes, and the `version` of the library."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**({"version": lib.__version__} | arguments))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("settings record what was done, and cannot be changed")

    def __repr__(self) -> str:
        shown = (f"{name}={brief(value)}" for name, value in vars(self).items())
        return f"Settings({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Settings) or vars(self).keys() != vars(other).keys():
            return False
        return all(np.array_equal(value, vars(other)[name]) for name, value in vars(self).items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the arguments that are arrays. They may be large, so the JSON leaves them out."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def to_json(self) -> str:
        # A null keeps an array's place.
        return json.dumps(_plain(vars(self) | dict.fromkeys(self.arrays())), allow_nan=False)

    @staticmethod
    def from_json(text: str, arrays: dict[str, np.ndarray] | None = None) -> "Settings":
        return Settings(**json.loads(text, object_hook=_rebuilt) | (arrays or {}))

    def __reduce__(self) -> tuple[Any, ...]:
        # A lambda would not pickle, and another function might not be there to unpickle.
        return Settings.from_json, (self.to_json(), self.arrays())
