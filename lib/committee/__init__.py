"""Soft committee machines trained by on-line gradient descent (Scarpetta & Saad)."""

import sys

from lib.committee._activation import Activation
from lib.committee._analysis.control import optimal_schedule
from lib.committee._analysis.eta_max import eta_max
from lib.committee._analysis.minimize import minimize_error
from lib.committee._analysis.stability import Jacobian, jacobian
from lib.committee._analysis.stationary import stationary_state
from lib.committee._ansatz.annealing import Asymptotics, ansatz_asymptotics
from lib.committee._ansatz.fixed_point import FixedPoint, fixed_point
from lib.committee._ansatz.series import (
    AsymptoticsSeries,
    FixedPointSeries,
    asymptotics_series,
    fixed_point_series,
)
from lib.committee._ansatz.spectrum import Spectrum, spectrum
from lib.committee._ansatz.stationary import residual_error
from lib.committee._ansatz.strong import StrongLimit, strong_limit
from lib.committee._model import Model
from lib.committee._motion.averages import Averages, averages
from lib.committee._motion.integrate import Trajectory, integrate
from lib.committee._motion.velocity import Velocity, generalization_error, velocity
from lib.committee._schedule import annealed, piecewise_linear
from lib.committee._simulation.simulate import Simulation, simulate
from lib.committee._simulation.simulate_step import simulate_step
from lib.committee._simulation.step_result import StepSimulation
from lib.committee._start import random_state
from lib.committee._state import State
from lib.committee._weights import from_labels, from_weights

# Stored pickles look for public classes in modules of these names, which no new module may take.
_STORED = """_annealing _equations _fixed_point _integrate _series _simulate _spectrum
_dynamics _dynamics.integrate _dynamics.stability _dynamics.velocity"""
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in _STORED.split()})

# In the order of the API reference.
__all__ = [
    "Model",
    "Activation",
    "State",
    "random_state",
    "from_weights",
    "from_labels",
    "generalization_error",
    "velocity",
    "Velocity",
    "averages",
    "Averages",
    "jacobian",
    "Jacobian",
    "stationary_state",
    "minimize_error",
    "eta_max",
    "integrate",
    "Trajectory",
    "annealed",
    "piecewise_linear",
    "optimal_schedule",
    "simulate",
    "Simulation",
    "simulate_step",
    "StepSimulation",
    "fixed_point",
    "FixedPoint",
    "residual_error",
    "ansatz_asymptotics",
    "Asymptotics",
    "spectrum",
    "Spectrum",
    "strong_limit",
    "StrongLimit",
    "fixed_point_series",
    "FixedPointSeries",
    "asymptotics_series",
    "AsymptoticsSeries",
]
