"""Train a committee on a user's own rows."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lib import committee
from lib._core import checks, tables
from lib._core.checks import Array
from lib._core.ensemble import run_ensemble, workers
from lib._core.record import Record
from lib.committee._schedule import Rate
from lib.recycled._tasks import ORDERS, checked_rate, rate_readers


@dataclass(frozen=True, eq=False, repr=False)
class Training(Record):
    """What `train` measured. Its settings hold a fingerprint of the data, not the data.

    Attributes
    ----------
    t : ndarray of shape (times,)
    training_error : ndarray of shape (runs, times)
        Half the mean squared error on the training rows.
    generalization_error : ndarray of shape (runs, times), or None
        The same on the test rows, against the labels given with them.
    J, v : ndarray of shapes (runs, K, N) and (runs, K)
        The final weights.
    """

    t: Array
    training_error: Array
    J: Array
    v: Array
    generalization_error: Array | None = None

    _axes = {
        "t": "t",
        "training_error": "run t",
        "J": "run student input",
        "v": "run student",
        "generalization_error": "run t",
    }


def _read_sets(inputs: Any, labels: Any, test: Any, J: Any) -> list[tuple[NDArray, Array]]:
    """Return the training rows and their labels, and then those for the test, if any."""
    if test is not None and (not isinstance(test, tuple | list) or len(test) != 2):
        raise TypeError(f"test must be a pair (inputs, labels), not {test!r:.60}")
    sets = [tables.read_examples(inputs, labels)]
    tables.same_columns({"inputs": inputs, "J": J, "the test inputs": test and test[0]})
    if test is not None:
        sets.append(tables.read_examples(test[0], test[1], "the test "))
        if (found := sets[1][0].shape[1]) != (N := sets[0][0].shape[1]):
            raise ValueError(f"the test inputs must have {N} columns, not {found}")
    return sets


def _starts(J: Array, v: Any, runs: int | None) -> tuple[Array, int]:
    """Return the output weights that go with the students J, and the number of runs."""
    if J.ndim > 3:
        raise ValueError(f"J must have shape (K, N) or (runs, K, N), not {J.shape}")
    default, K = len(J) if J.ndim == 3 else 1, J.shape[-2]
    runs = checks.integer("runs", default if runs is None else runs, low=1, high=checks.MAX_RUNS)
    if J.ndim == 3 and runs != len(J):
        raise ValueError(f"runs must be the number of starts in J, {len(J)}, or be left out")
    v = checks.array("v", np.ones(K) if v is None else v, low=-1e8, high=1e8)
    if v.shape not in [(K,), (runs, K)]:
        raise ValueError(f"v must have shape {(K,)} or {(runs, K)}, not {v.shape}")
    return v, runs


def train(
    inputs: ArrayLike,
    labels: ArrayLike,
    J: ArrayLike,
    *,
    t: ArrayLike,
    eta: Rate,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    order: Literal["replace", "shuffle"] = "replace",
    activation: str | committee.Activation = "erf",
    v: ArrayLike | None = None,
    eta_v: Rate = 0,
    weight_decay: float = 0,
    runs: int | None = None,
    rng: Any = None,
    executor: Executor | None = None,
    max_steps: float = checks.MAX_STEPS,
) -> Training:
    r"""Train a committee by gradient descent on your own rows, one row at each step.

    The step is that of `committee.simulate`. `committee.integrate` assumes fresh examples and
    clean test labels, so the two compare directly during the first shuffled pass, t ≤ p/N.

    Parameters
    ----------
    inputs : array_like of shape (p, N)
        One example in each row: an array of any real or boolean type, which may be read-only or
        memory-mapped, a list, or a table of pandas, polars or pyarrow. It is never changed. An
        array in C order of float32, float64 or 8-bit integers is not copied either. Centre it and
        scale it to a variance near 1.
    labels : array_like
        One number for each row, paired by position, as a row or a column.
    J : array_like of shape (K, N) or (runs, K, N)
        The students at t = 0, for every run or for each.
    t : array_like
        Increasing times at which to measure, after round(tN) steps. Each reads every row.
    eta, eta_v : float or callable
        The learning rates of the first layer and of the output weights, as in `Committee`.
    test : pair of array_like, optional
        Other inputs and their labels, on which to measure the generalization error.
    order : {"replace", "shuffle"}
        Draw each row at random, or visit every row once a pass, in a new order each time.
    activation, weight_decay
        As in `committee.Model`.
    v : array_like of shape (K,) or (runs, K), optional
        The output weights at t = 0. None stands for all 1.
    runs : int, optional
        How many networks to train, each in an order of its own. By default, one for each start.
    rng, executor, max_steps
        As in `simulate`.

    Raises
    ------
    OverflowError
        If the weights diverge.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import recycled
    >>> inputs = np.random.default_rng(0).normal(size=(500, 20))
    >>> labels = np.tanh(inputs[:, 0])
    >>> runs = recycled.train(inputs, labels, np.zeros((1, 20)), t=[0, 25], eta=1, runs=2, rng=0)
    >>> runs.training_error.round(2), runs.J.shape
    (array([[0.2, 0. ],
           [0.2, 0. ]]), (2, 1, 20))
    """
    t = checks.times("t", t)
    checks.choice("order", order, ORDERS)
    rates = rate_readers(checked_rate("eta", eta), checked_rate("eta_v", eta_v), t)
    # A model checks these two as everywhere else.
    model = committee.Model(1, 1, activation=activation, weight_decay=weight_decay)
    sets = _read_sets(inputs, labels, test, J)
    N, rows = sets[0][0].shape[1], sum(len(held) for held, _ in sets)
    J = tables.read_weights("J", J, N)
    v, runs = _starts(J, v, runs)
    K = J.shape[-2]
    if model.weight_decay >= N:
        raise ValueError(f"weight_decay must be below the number of inputs, {N}")
    # The start, each run's weights before and after they are joined, and each worker's fields.
    size = J.nbytes + 16 * runs * (K * N + 2 * len(t) + 500) + 32 * workers(runs) * rows * (K + 1)
    checks.within_memory("this training", size, "lower runs or the number of times")
    checks.within_steps(runs * (N * float(t[-1]) + len(t) * rows) * max(1, K * N / 100), max_steps)

    from lib.recycled._own_rows import OwnRows

    ends = np.rint(N * t).astype(np.int64)
    starts = zip(np.broadcast_to(J, (runs, K, N)), np.broadcast_to(v, (runs, K)), strict=True)
    tasks = [OwnRows(sets, order, *start, model, *rates, ends) for start in starts]
    rng, seed = checks.seeded(rng)
    final_J, final_v, training, *tested = run_ensemble(tasks, rng=rng, executor=executor)
    data, *held = (tables.fingerprint(*pair) for pair in sets)
    return Training(t, training, final_J, final_v, *tested)._made_with(
        data=data,
        test=held[0] if held else None,
        J=J,
        v=v,
        **{rate.name: rate.setting() for rate in rates},
        order=order,
        activation=activation,
        weight_decay=model.weight_decay,
        runs=runs,
        seed=seed,
    )
