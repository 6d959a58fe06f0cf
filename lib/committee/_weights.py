"""A model and a start for a user's own weights, inputs and labels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks, tables
from lib._core.checks import Array
from lib.committee._bands import MAX_BANDS
from lib.committee._covariance import in_bands, second_moments, spectrum
from lib.committee._linear_fit import linear_fit
from lib.committee._model import Model, check_model, shapes
from lib.committee._state import State


def _model(students: Array, M: int, options: dict[str, Any], **known: Any) -> Model:
    """Return a model with the user's `options`, which may not touch what the data decide."""
    decided = {"T", "input_variances", "input_fractions", "input_eigenvalues", "teacher_bands"}
    if taken := options.keys() & {*decided, *known}:
        raise TypeError(f"{min(taken)} follows from the weights and the data: leave it out")
    if students.ndim != 2:
        raise ValueError(f"J must have shape (K, N), not {students.shape}")
    K, N = students.shape
    model = Model(K, M, **{"N": N} | options, **known)
    if model.N not in (N, np.inf):
        raise ValueError(f"N must be left out, or be np.inf, since the weights have {N} inputs")
    check_model(model)
    return model


def from_weights(
    J: ArrayLike,
    B: ArrayLike,
    *,
    inputs: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    bands: int = 32,
    **options: Any,
) -> tuple[Model, State]:
    r"""Return a model and a start for these very students and teachers, on such inputs.

    The theory then describes Gaussian inputs with the same second moments S. Real ones follow it
    only as far as their fields, above all the teachers', are nearly Gaussian: check that by a
    short run of `recycled.train`. The model keeps its N, and so refuses a rate at which one step
    is not small.

    Parameters
    ----------
    J, B : array_like of shapes (K, N) and (M, N)
        The students and the teachers, one to a row.
    inputs : array_like of shape (p, N), optional
        Examples, one to a row, held in any way that `recycled.train` takes. Their mean must be
        zero, up to sampling noise.
    covariance : array_like of shape (N, N), optional
        S itself, which may be singular. With neither this nor `inputs`, the inputs are white.
    bands : int
        The most bands to use, from 1 to 64.
    **options
        Other arguments of `Model`, such as `w`, `v`, `noise` or `activation`. ``N=np.inf`` asks
        for the limit of many inputs with this spectrum, at any rate.

    Notes
    -----
    Each eigenvector of S holds a part of the overlaps, which learns at η times its eigenvalue.
    Eigenvalues that are close are grouped into bands. With 32 bands, the error differs from that
    with no grouping by at most 1%, or by 10⁻⁴ of its value at the start if that is more.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import committee
    >>> k = np.arange(1, 101)
    >>> J, B = 0.1 * np.cos(np.outer([1, 2], k)), 0.1 * np.sin(np.outer([1, 2, 3], k))
    >>> model, start = committee.from_weights(J, B, covariance=np.diag(20 / k))
    >>> committee.integrate(model, start, eta=0.3, alpha=[0, 1]).generalization_error.round(2)
    array([0.53, 0.23])
    """
    count = checks.integer("bands", bands, low=1, high=MAX_BANDS)
    if inputs is not None and covariance is not None:
        raise TypeError("pass inputs or covariance, not both")
    name, rows = "inputs", None if inputs is None else tables.read_rows("inputs", inputs)
    if covariance is not None:
        name, rows = "covariance", tables.read_covariance("covariance", covariance)
    tables.same_columns({"inputs": inputs, "covariance": covariance, "J": J, "B": B})
    students = tables.read_weights("J", J, None if rows is None else rows.shape[1])
    teachers = tables.read_weights("B", B, students.shape[-1])
    model = _model(students, len(teachers), options)
    if rows is None:
        white = State.from_weights(students, teachers)
        return replace(model, T=white.T), white
    S = rows if inputs is None else second_moments(rows)
    return in_bands(model, np.vstack([students, teachers]), *spectrum(name, S), count)


def from_labels(
    J: ArrayLike, inputs: ArrayLike, labels: ArrayLike, *, bands: int = 32, **options: Any
) -> tuple[Model, State]:
    r"""Return a model and a start for these students, on a table that has labels and no teacher.

    It is `from_weights` with the only teacher that a covariance can see: the least-squares linear
    fit of the labels. The rest of them is ``model.noise``, so the error against held-out labels is
    predicted by ``generalization_error + model.noise**2 / 2``. A network that finds something
    nonlinear in the labels does better than that: check by `recycled.train`.

    Parameters
    ----------
    J : array_like of shape (K, N)
    inputs, labels : array_like of shapes (p, N) and (p,)
        The training rows, held in any way that `recycled.train` takes. There must be half as many
        again as there are independent columns, and at least ten more. The inputs must have a mean
        of zero, up to sampling noise. So must the labels, unless the activation is odd, like erf,
        so that the student cannot learn a mean. The labels' root mean square is at most 10⁴.
    bands : int
        As in `from_weights`.
    **options
        The student's arguments of `Model`, such as `v` or `activation`, or ``N=np.inf``.

    Notes
    -----
    With r fitted weights, the noise's variance σ² is the residual sum of squares over p − r. The
    fit has absorbed some noise too, which adds σ²r/p to its variance, so the teacher is shrunk to
    take that off. A student at zero is then predicted half the mean squared label, as it should
    be. A row that is repeated with its label counts once in p. The limits page says how good the
    prediction is from few rows.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import committee
    >>> rng = np.random.default_rng(0)
    >>> inputs = rng.normal(size=(5000, 20))
    >>> labels = inputs[:, 0] + 0.5 * rng.normal(size=5000)
    >>> J = rng.normal(size=(2, 20)) / 10
    >>> model, start = committee.from_labels(J, inputs, labels, activation="relu")
    >>> round(model.noise, 1), model.teacher_overlaps.round(1)
    (0.5, array([[1.]]))
    """
    count = checks.integer("bands", bands, low=1, high=MAX_BANDS)
    rows, values = tables.read_examples(inputs, labels)
    tables.same_columns({"inputs": inputs, "J": J})
    students = tables.read_weights("J", J, rows.shape[1])
    variances, directions = spectrum("inputs", second_moments(rows))
    teacher, noise = linear_fit(rows, values, variances, directions)
    model = _model(students, 1, options, noise=noise, teacher_activation="linear", w=None)
    # Five standard errors are beyond what sampling would leave of a mean of zero.
    if shapes(model)[0].parity != -1 and len(values) * values.mean() ** 2 > 25 * values.var():
        raise ValueError(
            f"labels must have a mean of zero, not {values.mean():.3g}, since this student could "
            "learn it and a linear teacher has none: pass labels - labels.mean()"
        )
    return in_bands(model, np.vstack([students, teacher]), variances, directions, count)
