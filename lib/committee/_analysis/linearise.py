"""Differentiate the equations of motion, without leaving the overlaps that vectors can have.

Learning often rests on the edge of those overlaps, where a change of Q or R alone is impossible.
So the differences come from moving the students themselves: towards a teacher, or out of the span.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lib._core.checks import Array
from lib._core.progress import progress_bar
from lib.committee._analysis.richardson import richardson
from lib.committee._model import Model
from lib.committee._motion.equations import Equations
from lib.committee._motion.packing import Packing
from lib.committee._scale import overlap_unit
from lib.committee._state import joint

MAX_VARIABLES = 3000


class Terms:
    """The equations as dx/dα = η·drift + η²·kicks − weight decay.

    x is a free `Packing` of the overlaps divided by their `unit`, with v if that is `trained`.
    For v, the drift is what η_v times the unit multiplies.
    """

    def __init__(self, model: Model, bands: Array, v: Array, trained: bool, kicks: bool) -> None:
        self.trained, self.packing = trained, Packing.free(bands.shape, None if trained else v)
        self.unit = overlap_unit(model, bands.sum(axis=0).diagonal())
        undecayed = replace(model, weight_decay=0)
        self.first, self.full = Equations(undecayed, True), Equations(undecayed, not kicks)
        self.start = self.pack(bands, v)
        self.accuracy = np.array(self.first.averages.slope_accuracy)
        if len(self.start) > MAX_VARIABLES:
            raise ValueError(
                f"the number of variables must be at most {MAX_VARIABLES}, not {len(self.start)}: "
                f"use fewer {'bands or ' * (len(bands) > 1)}units"
            )
        if np.linalg.cond(self.first.inputs.T).max() > 1e8:
            raise ValueError(
                "T must be invertible, and so must any teacher_bands, or the entries of R are not "
                "free to vary: give from_weights fewer bands, so that each holds all the teachers"
            )
        # Each overlap among the variables, as its band, its student and its other unit.
        overlaps = self.packing.first[self.packing.first < bands.size]
        self.places = np.transpose(np.unravel_index(overlaps, bands.shape))
        # Weight decay shrinks both of the vectors in Q, and one of those in R.
        shrinking = np.broadcast_to(1 + (np.arange(bands.shape[2]) < model.K), bands.shape)
        self.decay = model.weight_decay * self.packing.pack(shrinking, np.zeros(model.K))

    def pack(self, bands: Array, v: Array) -> Array:
        return self.packing.pack(bands / self.unit, v)

    def unpack(self, x: Array) -> tuple[Array, Array]:
        bands, v = self.packing.unpack(x)
        return self.unit * bands, v

    def __call__(self, x: Array) -> Array:
        """Return the drift and the kicks, as two rows."""
        at = *self.unpack(x), 1, 1 / self.unit
        drift = self.pack(*self.first.motion(*at))
        whole = drift if self.full.first_order else self.pack(*self.full.motion(*at))
        return np.array([drift, whole - drift])

    def _moves(self, x: Array, step: float) -> Iterator[Array]:
        """Yield as many independent changes of x as it has entries, all of them possible."""
        bands, v = self.unpack(x)
        K, whole = len(v), bands.sum(axis=0)
        C, units = joint(whole[:, :K], whole[:, K:], self.first.T), np.eye(whole.shape[1])
        length = np.sqrt(max(self.unit, whole.max()))
        for band, i, a in self.places:
            if a < K:
                # Students i and a gain the same new component, of squared length `step`.
                both = np.maximum(units[i], units[a])
                change = step * length**2 * np.outer(both, both)
            else:
                # Student i gains a little of teacher a.
                gain = step * length / np.sqrt(C[a, a]) * np.outer(units[i], units[a])
                change = gain @ C + C @ gain.T + gain @ C @ gain.T
            yield self.pack(np.eye(len(bands))[band, :, None, None] * change[:K], np.zeros(K))
        if self.trained:
            yield from step * np.eye(len(x))[-K:]

    def _quotients(self, x: Array, step: float) -> Array:
        here, moves, changes = self(x), np.array(list(self._moves(x, step))), []
        with progress_bar(len(moves)) as bar:
            for move in moves:
                changes.append(self(x + move) - here)
                bar.update()
        return np.linalg.solve(moves, np.stack(changes, axis=1)).mT

    def slopes(self, x: Array) -> Array | None:
        """Return the Jacobians of the drift and of the kicks, or None if they do not exist."""
        best, least = np.empty((2, len(x), len(x))), np.full(2, np.inf)
        above: list[Array] = []
        # Sampled kicks are too noisy for short steps, so they keep the best of the long ones.
        sampled = self.first.averages.sampled
        table = richardson(partial(self._quotients, x), 0.16 if sampled else 0.004, rows=12)
        for level, row in enumerate(table):
            size = np.abs(row[0]).max(axis=(1, 2))
            for entry, earlier in zip(row[1:], above, strict=False):
                # Each term is judged alone, unless it is next to nothing.
                error = abs(entry - earlier).max(axis=(1, 2)) / (size + 1e-3 * max(size) + 1e-300)
                better = (error < least) & [True, level < 5 or not sampled]
                best[better], least[better] = entry[better], error[better]
            above = row
            if (least < self.accuracy / [100, 1 if sampled else 100]).all():
                break
        return best if (least < self.accuracy).all() else None
