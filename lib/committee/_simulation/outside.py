"""Notice a step that changes a variable outside itself, and find the variable's name."""

import dis
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

Variables = Iterator[tuple[str, Any]]


@lru_cache(maxsize=256)
def _global_names(code: CodeType) -> frozenset[str]:
    names = set()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "STORE_GLOBAL"):
            names.add(instruction.argval)
        elif isinstance(instruction.argval, CodeType):
            names |= _global_names(instruction.argval)
    return frozenset(names)


def _of_function(function: FunctionType) -> Variables:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        # A variable that has no value yet is left out until it gets one.
        with suppress(ValueError):
            yield name, cell.cell_contents
    for name in _global_names(code):
        if name in function.__globals__:
            yield name, function.__globals__[name]
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        if parameter.default is not parameter.empty:
            yield name, parameter.default
    yield from vars(function).items()


def _inside(value: Any) -> Variables:
    """Yield what a function, a partial, a method or an object that is called holds."""
    if isinstance(value, FunctionType):
        yield from _of_function(value)
    elif isinstance(value, partial):
        yield from value.keywords.items()
        yield from (("an argument of partial", held) for held in (value.func, *value.args))
    elif inspect.ismethod(value):
        yield "the method", value.__func__
        yield from getattr(value.__self__, "__dict__", {}).items()
    else:
        yield "__call__", type(value).__call__
        yield from getattr(value, "__dict__", {}).items()


def _reached(step: Callable[..., Any]) -> Variables:
    """Yield every variable that the step reaches through functions of its author's."""
    first = step
    while isinstance(first, partial):
        first = first.func
    # A library's functions may keep caches, which are none of our business.
    modules, waiting, seen = {getattr(first, "__module__", None), "__main__"}, [step], {id(step)}
    while waiting:
        for name, value in _inside(waiting.pop()):
            own = isinstance(value, FunctionType) and value.__module__ in modules
            if own or isinstance(value, partial):
                if id(value) not in seen:
                    seen.add(id(value))
                    waiting.append(value)
            # These pickle as their names alone, and finding a ufunc's module is slow.
            elif not isinstance(value, ModuleType | np.ufunc):
                yield name, value


def fingerprints(step: Callable[..., Any]) -> set[tuple[str, bytes]]:
    """Return the name and a hash of each of those variables that can be pickled."""
    found = set()
    for name, value in _reached(step):
        # Pickling runs an object's own code, which may raise anything.
        with suppress(Exception):
            found.add((name, hashlib.sha256(cloudpickle.dumps(value)).digest()))
    return found
