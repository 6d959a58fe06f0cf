"""Turn what people type into clean numbers, or refuse it with a reason."""

import json
import math
import os
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

MAX_BYTES = 8e9
MAX_STEPS = 1e11
MAX_RUNS = 100_000


def array(
    name: str,
    value: Any,
    *,
    shape: tuple[int, ...] | None = None,
    low: float = -math.inf,
    high: float = math.inf,
    strict: bool = False,
    allow_inf: bool = False,
) -> Array:
    """Return a read-only float64 copy of `value`. With `strict`, `low` itself is refused."""
    if any(map(np.ma.is_masked, value if isinstance(value, list | tuple) else [value])):
        raise ValueError(f"{name} must have no masked entries: fill them in, or leave them out")
    try:
        given = np.asarray(value)
        # Python's largest integers, and fractions, arrive as objects.
        if given.dtype.kind not in "iufO" or value is None:
            raise TypeError
        result = given.astype(np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise TypeError(
            f"{name} must be a real number or a rectangular array of them, not {value!r:.60}"
        ) from None
    if shape is not None and result.shape != shape:
        wanted = f"have shape {shape}" if shape else "be a single number"
        raise ValueError(f"{name} must {wanted}, but its shape is {result.shape}")
    valid = (result > low if strict else result >= low) & (result <= high)
    if not allow_inf:
        valid &= np.isfinite(result)
    if not valid.all():
        rules = [] if allow_inf else ["finite"]
        if low > -math.inf:
            rules.append(f"{'above' if strict else 'at least'} {low:g}")
        if high < math.inf:
            rules.append(f"at most {high:g}")
        allowed = " and ".join(rules) or "a number"
        # Every digit, or a value just beyond a limit would print as the limit itself.
        culprit = str(result[~valid][0]).removesuffix(".0")
        raise ValueError(f"{name} must be {allowed}, not {culprit}")
    result.flags.writeable = False
    return result


def number(
    name: str, value: Any, *, low: float = -math.inf, high: float = math.inf, **options: bool
) -> float:
    """Return `value` as a float, within the limits that `array` takes."""
    # Checking through an array would cost as much as evaluating the equations of motion.
    if type(value) in (float, int) and low <= value < high < math.inf and not options:
        return float(value)
    return float(array(name, value, shape=(), low=low, high=high, **options))


def integer(name: str, value: Any, *, low: int, high: float = math.inf) -> int:
    """Return `value` as an int. A float such as 1e4 passes if it is whole."""
    result = number(name, value, low=low, high=high)
    if not result.is_integer():
        raise ValueError(f"{name} must be a whole number, not {result!r}")
    return int(result)


def index(name: str, value: Any, size: int) -> int:
    """Return `value` as a position among `size` things, counted from either end."""
    return integer(name, value, low=-size, high=size - 1)


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool, so that the string "no" does not count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def choice(name: str, value: Any, allowed: list[str]) -> str:
    """Return `value`, if it is one of the `allowed` words."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r:.60}")
    return value


def instance(name: str, value: Any, kind: type) -> None:
    """Refuse an argument of the wrong class, such as the other half's `Model`."""
    if not isinstance(value, kind):
        package = kind.__module__.split("._")[0]
        raise TypeError(f"{name} must be a {package}.{kind.__name__}, not {value!r:.60}")


def other_fields(model: Any, names: Collection[str]) -> dict[str, Any]:
    """Return the default of each field that a model sets, other than the `names`."""
    fields = model.__dataclass_fields__
    return {
        name: default
        for name in sorted(fields.keys() - names)
        if getattr(model, name) is not (default := fields[name].default)
        and not np.array_equal(getattr(model, name), default)
    }


def supported(
    model: Any, solver: str, names: Collection[str], remedy: str = "leave it out"
) -> None:
    """Refuse a model that sets a field other than the `names` that a solver declares it serves."""
    if others := other_fields(model, names):
        needs = " and ".join(f"{name}={default!r}" for name, default in others.items())
        raise ValueError(f"{solver} needs {needs}: {remedy}")


def times(name: str, value: Any, *, allow_inf: bool = False) -> Array:
    """Return one time, or several in increasing order, as a one-dimensional array."""
    result = np.atleast_1d(array(name, value, low=0, allow_inf=allow_inf))
    if result.ndim != 1 or result.size == 0:
        raise ValueError(f"{name} must be a time or a list of times, not of shape {result.shape}")
    if (result[1:] < result[:-1]).any():
        raise ValueError(f"{name} must be in increasing order: sort it first")
    return result


def within_memory(what: str, size: float, remedy: str) -> None:
    """Refuse work that would need too much memory; `size` is in bytes."""
    # JupyterHub, and so Binder, kills a kernel at MEM_LIMIT. Python itself needs a part of that.
    # Some hubs set it to 0 or to text, which states no limit in bytes.
    stated = os.environ.get("MEM_LIMIT", "")
    limit = min(MAX_BYTES, 0.75 * (stated.isdecimal() and float(stated) or math.inf))
    if size > limit:
        raise ValueError(
            f"{what} would need {size / 1e9:.3g} GB, above the limit of {limit / 1e9:.3g} GB: "
            f"{remedy}"
        )


def within_steps(steps: float, max_steps: Any) -> None:
    """Refuse a simulation of more than `max_steps` steps, summed over its runs."""
    # Steps are counted in 64-bit integers.
    limit = min(number("max_steps", max_steps, low=0, allow_inf=True), 1e18)
    if steps > limit:
        raise ValueError(
            f"this simulation would cost {steps:.3g} steps, above max_steps={limit:.3g}: "
            "lower N, runs or the last time, or raise max_steps (up to 1e18)"
        )


def generator(rng: Any) -> np.random.Generator:
    """Return the random generator that `rng` stands for."""
    try:
        if isinstance(rng, np.random.RandomState):
            raise TypeError
        if isinstance(rng, dict):
            bits = getattr(np.random, rng["bit_generator"])()
            bits.state = rng
            return np.random.Generator(bits)
        return np.random.default_rng(rng)
    except (TypeError, ValueError, KeyError, AttributeError):
        raise ValueError(
            f"rng must be None, a whole number from 0 up or a NumPy Generator, not {rng!r:.60}"
        ) from None


def seeded(rng: Any) -> tuple[np.random.Generator, int | dict[str, Any]]:
    """Return that generator, and a seed that repeats it: a number, or the generator's state."""
    rng = np.random.SeedSequence().entropy if rng is None else rng
    source = generator(rng)
    if isinstance(rng, int | np.integer):
        return source, int(rng)
    return source, json.loads(json.dumps(source.bit_generator.state, default=np.ndarray.tolist))
