"""The equations of motion as a solver wants them: a function of one vector y."""

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib.committee._model import shapes
from lib.committee._motion.equations import Equations
from lib.committee._motion.packing import entries
from lib.committee._motion.symmetry import symmetric_packing
from lib.committee._pairing import split
from lib.committee._scale import overlap_unit, range_of

# What `fused` serves. A model that sets any other field gets the plain equations.
_FUSED = "K", "M", "N", "T", "v", "w", "noise", "weight_decay", "normalized", "activation"
# It is the faster below this many overlaps.
_FUSED_SIZE: dict[object, int] = {"erf": 1000, "relu": 100}
# A student is very short below this squared length, in the problem's units.
_SHORT = 1e-4


def fused_arguments(equations: Equations) -> tuple | None:
    """Return the model as `fused.motion` takes it, if that serves it and is the faster."""
    model = equations.model
    most = _FUSED_SIZE.get(model.activation, 0) if isinstance(model.activation, str) else 0
    if most <= model.K * (model.K + model.M) or checks.other_fields(model, _FUSED):
        return None
    relu = model.activation == "relu" or None
    return relu, equations.T, equations.w, model.noise, model.weight_decay, equations.first_order


class Flow:
    """The motion from one start, with one variable for each set of entries that stay equal."""

    def __init__(self, equations: Equations, bands: Array, v: Array) -> None:
        self.equations, self.packing = equations, symmetric_packing(equations, bands, v)
        self._drift = Equations(equations.model, first_order=True)
        self.start, self.unpack = self.packing.pack(bands, v), self.packing.unpack
        self.unit, self.range = overlap_unit(equations.model), range_of(equations.model, bands, v)
        # The unit of each variable.
        self.units = entries(np.full(bands.shape, self.unit), np.ones(len(v)))[self.packing.first]
        student = shapes(equations.model)[0]
        self._short = self._squares(self.start).min() < _SHORT and not student.smooth
        self.fused = fused_arguments(equations)
        if self.fused:
            from lib.committee._motion.fused import packed_motion

            packing = self.packing
            self._kernel, self._layout = packed_motion, (packing.first, packing.group, packing.sign)

    def scales(self, y: Array) -> Array:
        """Return the size against which each variable's error counts, which is usually its unit.

        Where a slope jumps, a student's direction matters however short it is. So one that starts
        very short has its overlaps measured against its length, until it has grown.
        """
        if not self._short:
            return self.units
        bands, v = self.unpack(y)
        squares = np.maximum(self._squares(y), self._squares(self.start))
        students = np.where(squares > 0, np.sqrt(squares / _SHORT).clip(max=1), 1)
        units = np.pad(students, (0, bands.shape[2] - len(v)), constant_values=1)
        sizes = np.broadcast_to(np.outer(students, units), bands.shape)
        return self.units * entries(sizes, np.ones_like(v))[self.packing.first]

    def _squares(self, y: Array) -> Array:
        return self.unpack(y)[0].sum(axis=0).diagonal() / self.unit

    def errors(self, points: Array) -> Array:
        """Return ε_g for each y in a stack."""
        bands, v = self.unpack(points)
        return self.equations.error(*split(self.equations.model, bands)[:2], v)

    def write(self, y: Array, eta: float, eta_v: float, out: Array, kicks: bool = True) -> None:
        """Write dy/dα into `out`. Without `kicks`, the η² term may be left out."""
        if self.fused:
            largest = self._kernel(*self._layout, y, out, *self.fused, eta, eta_v)
        else:
            largest = np.abs(y).max()
            # A solver may try impossible overlaps. It answers a NaN with a shorter step.
            with np.errstate(all="ignore"):
                equations = self.equations if kicks else self._drift
                out[:] = self.packing.pack(*equations.motion(*self.unpack(y), eta, eta_v))
        if largest > self.range.limit:
            raise self.range.error()
