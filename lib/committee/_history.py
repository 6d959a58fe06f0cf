"""What the results of `integrate` and `simulate` share: a start, and states to go on from."""

from typing import Any, Self

import numpy as np

from lib._core import checks
from lib._core.checks import Array
from lib._core.record import Record
from lib.committee._pairing import origin
from lib.committee._state import State


class History(Record):
    alpha: Array
    Q: Array
    R: Array
    v: Array
    bands: Array | None

    def _made_with(self, **arguments: Any) -> Self:
        # A result stored by version 0.2 began at its first time.
        if "eta" in arguments:
            arguments.setdefault("start_alpha", float(self.alpha[0]))
        return super()._made_with(**arguments)

    def _state(self, index: int, *run: int) -> State:
        index = checks.index("index", index, len(self.alpha))
        at, settings = (*run, index), self.settings
        Q, R, v, bands = self.Q[at], self.R[at], self.v[at], self.bands
        bands = None if bands is None else bands[at]
        if settings is None:
            return State(Q, R, v, bands, alpha=self.alpha[index])
        start = settings.start[run[0]] if isinstance(settings.start, list) else settings.start
        moved = not np.allclose(v, settings.model.student_weights, rtol=1e-14, atol=0)
        own = start.v is not None or moved
        return State(
            Q, R, v if own else None, bands, alpha=self.alpha[index], **origin(settings.model)
        )
