"""One run on a user's own rows, in a form that can be sent to another process."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lib import committee
from lib._core.checks import Array
from lib._core.ensemble import Report
from lib.committee._schedule.reader import RateReader
from lib.committee._simulation.trainer import Descent, Order, range_for_labels


@dataclass(frozen=True)
class OwnRows:
    # The training rows with their labels, and then any others to measure.
    sets: list[tuple[NDArray, Array]]
    order: str
    J: Array
    v: Array
    model: committee.Model
    eta: RateReader
    eta_v: RateReader
    ends: Order

    def __call__(self, rng: Generator, report: Report) -> list[Array]:
        """Return the final J and v, and the error on each set at each time."""
        J, v, model, errors = self.J.copy(), self.v.copy(), self.model, []
        allowed = range_for_labels(self.sets[0][1], J)
        trainer = Descent(J, self.eta, model.weight_decay, v, self.eta_v, model.activation, allowed)
        lessons = trainer.visits(*self.sets[0], self.order, rng)
        for done in trainer.train(lessons, self.ends, report):
            pause = partial(report, done / max(self.ends[-1], 1))
            errors.append(
                [trainer.error(trainer.fields(rows, pause), labels) for rows, labels in self.sets]
            )
        if not np.isfinite(errors).all():
            raise allowed.error()
        return [J, v, *np.transpose(errors)]
