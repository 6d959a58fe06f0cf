"""Call a user's step, and hold what it returns to the shapes that it was given."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from lib._core.checks import Array

Scalars = dict[str, Array]


class Batch(NamedTuple):
    """The examples of one step, as `simulate_step` describes them."""

    inputs: Array
    labels: Array
    N: int
    alpha: float
    rng: Generator
    scalars: Scalars


Step = Callable[[Array, Array, Batch], tuple[Array, Array]]
# What a step raises when its arguments are not those that it expects.
MISFITS = ValueError, IndexError, KeyError


class Networks(NamedTuple):
    """All that a step changes. The first axis of each array counts runs."""

    W: Array
    v: Array
    scalars: Scalars

    def map(self, change: Callable[[Array], Array]) -> "Networks":
        scalars = {name: change(value) for name, value in self.scalars.items()}
        return Networks(change(self.W), change(self.v), scalars)

    def arrays(self) -> list[Array]:
        return [self.W, self.v, *self.scalars.values()]


def _scalars(now: dict[str, Any], before: Scalars) -> Scalars:
    """Return the entries that a step has changed in place or assigned, as arrays of their own."""
    if now.keys() != before.keys():
        odd = min(now.keys() ^ before.keys(), key=str)
        raise ValueError(
            f"step must not add or remove a scalar, such as {odd!r}: list it in scalars"
        )
    kept = {}
    for name, old in before.items():
        new = np.array(now[name], float)
        if new.ndim and new.shape != old.shape:
            raise ValueError(
                f"step must keep the shape {old.shape} of the scalar {name!r}, whose first axis "
                f"counts runs, not make it {new.shape}"
            )
        kept[name] = new if new.ndim else np.full(old.shape, new)
    return kept


def after(step: Step, networks: Networks, batch: Batch) -> Networks:
    """Take the step, which may change `networks` in place. `batch` has a dict of its scalars."""
    W, v, scalars = networks
    found = step(W, v, batch)
    if not isinstance(found, tuple | list) or len(found) != 2:
        raise TypeError(f"step must return the pair (W, v), not {type(found).__name__}")
    new_W, new_v = np.asarray(found[0], float), np.asarray(found[1], float)
    if new_W.shape != W.shape or new_v.shape != v.shape:
        name, new, old = ("W", new_W, W) if new_W.shape != W.shape else ("v", new_v, v)
        raise ValueError(f"step must return {name} of shape {old.shape}, not {new.shape}")
    return Networks(
        new_W, new_v, _scalars(batch.scalars, scalars) if scalars or batch.scalars else {}
    )


def misfit(error: Exception, networks: Networks) -> ValueError:
    """Explain the failure of a step that fails on any number of coordinates."""
    K, rows = networks.v.shape[1], networks.W.shape[1]
    return ValueError(
        f"step fails with {type(error).__name__}: {str(error).strip()}. It was given W with "
        f"K + extra = {K} + {rows - K} rows, and the scalars {list(networks.scalars)}: if it "
        "expects others, set extra or scalars"
    )
