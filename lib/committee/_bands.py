"""Inputs in bands: how fast each band learns, and how much of the teachers it holds."""

from typing import Any, NamedTuple

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._range import overlaps
from lib.committee._state import covariance, same_overlaps

MAX_BANDS = 64


class Bands(NamedTuple):
    """Each band's variance λ, its fraction f of the inputs, and the teachers' overlaps in it."""

    variances: Array
    fractions: Array
    T: Array

    @property
    def shares(self) -> Array:
        """Each band's part of the overlaps of vectors that are spread evenly, fλ/Σfλ."""
        return self.fractions * self.variances / (self.fractions @ self.variances)


def clean_eigenvalues(value: Any, N: float) -> Array:
    """Return the eigenvalues of a covariance of N inputs. Those that are zero may be left out."""
    eigenvalues = checks.array("input_eigenvalues", value, low=0, high=1e8)
    if eigenvalues.ndim != 1 or len(eigenvalues) > N or not eigenvalues.any():
        raise ValueError("input_eigenvalues must list at most N variances, not all of them zero")
    return eigenvalues


def clean_bands(M: int, T: Array | None, variances: Any, fractions: Any, teachers: Any) -> dict:
    """Return the fields of a `Model` that describe its bands."""
    if variances is None:
        raise ValueError(
            "input_fractions or teacher_bands needs input_variances, one for each band"
        )
    variances = np.atleast_1d(checks.array("input_variances", variances, low=1e-8, high=1e8))
    if variances.ndim != 1 or not 0 < variances.size <= MAX_BANDS:
        raise ValueError(
            f"input_variances must list 1 to {MAX_BANDS} bands, but its shape is {variances.shape}"
        )
    if fractions is not None:
        fractions = np.atleast_1d(checks.array("input_fractions", fractions, low=0, strict=True))
        if fractions.shape != variances.shape:
            raise ValueError(f"input_fractions must be {len(variances)} numbers, one for each band")
        if (total := fractions.sum()) > 1 + 1e-6 or (teachers is None and total < 1 - 1e-6):
            raise ValueError(
                f"input_fractions must add up to {'1' if teachers is None else 'at most 1'}, not "
                f"{total:g}: divide counts by N, and percentages by 100"
            )
    clean = {"input_variances": variances, "input_fractions": fractions}
    if teachers is None:
        return clean
    given = overlaps("teacher_bands", teachers, (len(variances), M, M))
    teachers = [covariance(f"teacher_bands[{band}]", part) for band, part in enumerate(given)]
    total = overlaps("the sum of teacher_bands", sum(teachers))
    if T is not None and not same_overlaps(T, total):
        raise ValueError("teacher_bands must add up to T: leave T out, or pass T=None")
    return clean | {"teacher_bands": overlaps("teacher_bands", teachers), "T": total}
