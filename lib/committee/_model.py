"""The student and its teacher, and the inputs that they see."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib._core import checks
from lib._core.checks import Array
from lib._core.result import brief, same_fields
from lib._core.settings import storable
from lib.committee._activation import Activation, check_activation, shape_of
from lib.committee._activation.shape import Shape
from lib.committee._bands import Bands, clean_bands, clean_eigenvalues
from lib.committee._range import MAX_OVERLAP, bounded
from lib.committee._state import State, covariance

# Pickles of version 0.1 look for both classes here.
__all__ = ["Model", "State"]


@storable("committee.Model")
@dataclass(frozen=True, eq=False, repr=False)
class Model:
    r"""A soft committee machine with K hidden units that learns from one with M.

    The student computes :math:`\phi = \sum_i v_i\, g(x_i)` and the teacher
    :math:`\zeta = \sum_n w_n\, g(y_n)`, by default with
    :math:`g(x) = \operatorname{erf}(x/\sqrt2)`.

    Parameters
    ----------
    K, M : int
        The student's and the teacher's hidden units, from 1 to 10⁹. K may exceed M.
    T : array_like of shape (M, M), optional
        The teachers' overlaps. None stands for the identity.
    v, w : array_like of shapes (K,) and (M,), optional
        The student's and the teacher's output weights. None stands for all 1.
    noise : float
        The standard deviation of Gaussian noise added to each training label.
        The generalization error is measured against the clean teacher.
    weight_decay : float
        Each step multiplies the student's vectors by ``1 - weight_decay / N``.
    normalized : bool
        Shorthand for v = 1/K and w = 1/M.
    activation : str or Activation
        The student's g: "erf", "relu", "linear", "quadratic" (x²), "tanh", "gelu" (xΦ(x)), or your
        own. `velocity` states the accuracy for each.
    teacher_activation : str or Activation, optional
        The teacher's g, which may also be "sign". None stands for the student's.
    input_variances : array_like, optional
        Splits the inputs into up to 64 bands, with these variances, from 10⁻⁸ to 10⁸. Q, R and T
        are then the covariances of the fields, as in Q = JΣJᵀ. None stands for variance 1.
    input_fractions : array_like, optional
        The share of the inputs in each band, adding up to 1. None stands for equal shares.
    teacher_bands : array_like of shape (bands, M, M), optional
        Each band's part of the teachers' overlaps. Their sum is T, so leave that out. The fractions
        may then add up to less than 1, as some inputs may never vary. None stands for teachers
        that are spread evenly over the inputs.
    N : int or inf
        How many inputs the real network has, which `from_weights` fills in. The theory is the same
        for any N, but refuses a rate at which one step of that network is not small. A simulation
        refuses another N.
    input_eigenvalues : array_like, optional
        The eigenvalues of that network's input covariance, which `from_weights` fills in. They,
        and not the bands that group them, then decide whether a step is small.

    Notes
    -----
    Every number but K and M is at most 10⁸ in size. Functions that use the full matrices take
    K + M up to 10⁴.

    Examples
    --------
    >>> from lib import committee
    >>> model = committee.Model(K=2, M=4, normalized=True)
    >>> model.L, model.student_weights
    (2, array([0.5, 0.5]))
    """

    K: int
    M: int
    _: KW_ONLY
    T: ArrayLike | None = None
    v: ArrayLike | None = None
    w: ArrayLike | None = None
    noise: float = 0.0
    weight_decay: float = 0.0
    normalized: bool = False
    activation: str | Activation = "erf"
    teacher_activation: str | Activation | None = None
    input_variances: ArrayLike | None = None
    input_fractions: ArrayLike | None = None
    teacher_bands: ArrayLike | None = None
    N: float = math.inf
    input_eigenvalues: ArrayLike | None = None

    def __post_init__(self) -> None:
        K = checks.integer("K", self.K, low=1, high=1e9)
        M = checks.integer("M", self.M, low=1, high=1e9)
        clean: dict[str, Any] = {
            "K": K,
            "M": M,
            "noise": checks.number("noise", self.noise, low=0, high=MAX_OVERLAP),
            "weight_decay": checks.number(
                "weight_decay", self.weight_decay, low=0, high=MAX_OVERLAP
            ),
            "normalized": checks.flag("normalized", self.normalized),
        }
        N = checks.number("N", self.N, low=1, allow_inf=True)
        clean["N"] = math.inf if math.isinf(N) else checks.integer("N", N, low=1)
        if self.input_eigenvalues is not None:
            clean["input_eigenvalues"] = clean_eigenvalues(self.input_eigenvalues, N)
        if self.T is not None:
            clean["T"] = covariance("T", self.T, (M, M))
        for name, size in [("v", K), ("w", M)]:
            if (weights := getattr(self, name)) is None:
                continue
            if self.normalized:
                raise ValueError(f"normalized=True sets v and w: leave out {name} or normalized")
            clean[name] = bounded(name, weights, (size,))
        check_activation("activation", self.activation, learns=True)
        if self.teacher_activation is not None:
            check_activation("teacher_activation", self.teacher_activation, learns=False)
            if self.teacher_activation == self.activation:
                clean["teacher_activation"] = None
        bands = self.input_variances, self.input_fractions, self.teacher_bands
        if any(part is not None for part in bands):
            clean |= clean_bands(M, clean.get("T"), *bands)
        vars(self).update(clean)

    @classmethod
    def _from_file(cls, input_fractions: Any, **others: Any) -> Model:
        """Rebuild a stored model. Up to format 2, its fractions could add up to more than 1."""
        if input_fractions is None:
            return cls(**others)
        fractions = checks.array("input_fractions", input_fractions, low=0, strict=True)
        model = cls(input_fractions=fractions / fractions.sum(), **others)
        vars(model).update(input_fractions=fractions)
        return model

    @property
    def L(self) -> int:
        """The degree of unrealizability, M − K."""
        return self.M - self.K

    @property
    def teacher_overlaps(self) -> Array:
        """T as an M×M array."""
        if self.T is not None:
            return np.asarray(self.T)
        checks.within_memory(f"T at M={self.M}", 8 * self.M**2, "use a smaller M")
        return np.eye(self.M)

    @property
    def student_weights(self) -> Array:
        """v as an array of length K."""
        return self._weights(self.v, self.K)

    @property
    def teacher_weights(self) -> Array:
        """w as an array of length M."""
        return self._weights(self.w, self.M)

    def _weights(self, given: ArrayLike | None, size: int) -> Array:
        if given is not None:
            return np.asarray(given)
        return np.full(size, 1 / size if self.normalized else 1.0)

    def __repr__(self) -> str:
        settings = [
            f"{field.name}={brief(getattr(self, field.name))}"
            for field in fields(self)
            if not np.array_equal(getattr(self, field.name), np.asarray(field.default))
        ]
        return f"Model({', '.join(settings)})"

    def __eq__(self, other: object) -> bool:
        return same_fields(self, other)

    def __hash__(self) -> int:
        return hash((self.K, self.M, self.noise, self.weight_decay, self.normalized))


def shapes(model: Model) -> tuple[Shape, Shape]:
    """Return the student's activation and the teacher's."""
    return shape_of(model.activation), shape_of(model.teacher_activation or model.activation)


def input_bands(model: Model) -> Bands:
    """Return the model's bands. Inputs that are all alike make one."""
    if model.input_variances is None:
        return Bands(np.ones(1), np.ones(1), model.teacher_overlaps[None])
    variances, given = np.asarray(model.input_variances), model.input_fractions
    fractions = np.full(len(variances), 1 / len(variances)) if given is None else np.asarray(given)
    if model.teacher_bands is not None:
        return Bands(variances, fractions, np.asarray(model.teacher_bands))
    even = Bands(variances, fractions / fractions.sum(), model.teacher_overlaps)
    return even._replace(T=even.shares[:, None, None] * even.T)


def band_sizes(model: Model, N: int, least: int) -> Array:
    """Return how many of N inputs each band has. Any that are left over never vary."""
    if model.N not in (N, math.inf):
        raise ValueError(
            f"N must be the model's own, {model.N}, not {N}: for a network of another size, pass "
            "N=np.inf to from_weights or dataclasses.replace"
        )
    fractions = input_bands(model).fractions
    sizes = np.diff(np.rint(N * fractions.cumsum()), prepend=0)
    if sizes.min() < least:
        enough = f"{np.ceil((least + 1) / fractions.min()):.0f}"
        remedy = f"raise it to {enough}, or use fewer bands"
        if math.isfinite(model.N):
            remedy = (
                f"{enough} would do, for a model with N=np.inf, but is another network. To train "
                f"your own network of {model.N} inputs, use recycled.train"
            )
        raise ValueError(
            f"N must give each band at least {least} inputs, not {sizes.min():.0f}: {remedy}"
        )
    return sizes


def check_model(model: Model) -> None:
    """Refuse a subclass's own fields, and full matrices that would not fit in memory."""
    checks.instance("model", model, Model)
    checks.supported(model, "lib.committee", Model.__dataclass_fields__)
    bands = 1 if model.input_variances is None else np.size(model.input_variances)
    checks.within_memory(
        f"the overlaps at K={model.K}, M={model.M}",
        80 * (model.K + model.M) ** 2 * bands,
        "use fewer units, or the functions that rest on the ansatz",
    )
