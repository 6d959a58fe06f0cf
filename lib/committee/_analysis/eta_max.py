"""The largest rate at which a minimum is stable."""

import math

import numpy as np

from lib._core.checks import Array
from lib.committee._analysis.branch import Rest, follow, last_rate, next_rest, runs_off
from lib.committee._analysis.disturbance import Probe, disturbed
from lib.committee._analysis.linearise import Terms
from lib.committee._analysis.minimize import minimize_error
from lib.committee._analysis.perfect import own_copy, perfect_limit
from lib.committee._model import Model, shapes
from lib.committee._motion.equations import Equations
from lib.committee._motion.velocity import generalization_error
from lib.committee._pairing import split, unpack
from lib.committee._scale import loudness
from lib.committee._schedule import MAX_RATE
from lib.committee._state import State
from lib.committee._step_size import BY_NAME, loudest_gain, small_step_limits

_UNCONFIRMED = (
    "the equations of motion do not confirm a largest rate at this state. It may lie in a valley "
    "of minima, or nearly so, along which the kicks drive it: surplus units make one, and so do "
    "very short teachers and saturated students. Use integrate at the rates that you want to try"
)
# A state rests if it stays within this part of its size.
_NEAR = 1e-2
# A state that is given need be no nearer to its minimum than this.
_ACCURACY = 1e-3


def _either_side(terms: Terms, eta: float) -> tuple[float, float]:
    """Return a rate just below and one just above, as near as the kicks' accuracy allows."""
    margin = max(0.02, terms.accuracy[1])
    return (1 - margin) * eta, (1 + margin) * eta


def _perfect(terms: Terms, state: State, v: Array) -> State | None:
    """Return the minimum at `state`, if it has no error and the labels are clean."""
    model, equations = terms.full.model, terms.full
    scale = loudness(model, v, state.Q)
    none = 10 * equations.averages.tolerance * scale
    if model.noise or (error := generalization_error(model, state)) > 1e-5 * scale:
        return None
    best = minimize_error(model, state) if error > 1e-15 * scale else state
    # Along a valley the descent may go far, but then it gains nothing.
    near = error < none or np.abs(best.R - state.R).max() <= 2 * _ACCURACY * (
        terms.unit + state.Q.max()
    )
    return best if near and generalization_error(model, best) <= none else None


def _has_a_faint_student(model: Model, Q: Array, v: Array) -> bool:
    """Say whether a student is zero to the accuracy of a state, which leaves its direction open."""
    teachers = model.teacher_weights**2 * model.teacher_overlaps.diagonal()
    faintest = teachers[teachers > 0].min(initial=teachers.max())
    return bool(((v**2 * Q.diagonal())[v != 0] < _ACCURACY**2 * faintest).any())


def _of_a_perfect_student(terms: Terms, best: State, v: Array) -> float | None:
    """Return the largest rate, if a small error dies out just below it and grows just above."""
    # The slope of a ReLU depends on its direction, however short it is.
    if not shapes(terms.full.model)[0].smooth and _has_a_faint_student(terms.full.model, best.Q, v):
        return None
    equations = Equations(model := own_copy(terms.full.model, best.Q, v))
    if math.isinf(largest := perfect_limit(equations)):
        return None

    def error(bands: Array) -> float:
        return float(equations.error(*split(model, bands[None])[:2], v[None])[0])

    # The disturbance has to stand well above the solver's own errors.
    size, bands = max(1e-7, 100 * equations.averages.tolerance), np.tile(equations.inputs.T, 2)
    start = disturbed(equations, bands, size)
    below, above = _either_side(terms, largest)
    quickest = 1 / (largest * loudest_gain(model, bands, v))
    # The mode that decides is slower by the margin, and the quietest band may hold it up too.
    slowest = quickest * 10 * equations.inputs.variances.max() / equations.inputs.variances.min()
    probe, grown = Probe(equations, start, v, quickest, slowest, error), 10 * error(start)
    return largest if probe.exceeds(grown, above) and not probe.exceeds(grown, below) else None


def _on_a_corner(model: Model, Q: Array) -> bool:
    """Say whether students whose slope jumps have no length, or are parallel."""
    lengths = np.outer(Q.diagonal(), Q.diagonal())
    parallel = (Q * abs(Q) >= (1 - 1e-5) * lengths).sum() > len(Q)
    return not shapes(model)[0].smooth and bool(parallel or Q.diagonal().min() < 1e-10 * Q.max())


def _settled(terms: Terms, state: State, v: Array) -> Rest | None:
    """Return the isolated minimum at `state`, or None for one that is not isolated."""
    model, x = terms.full.model, terms.start
    slopes = None if _on_a_corner(model, state.Q) else terms.slopes(x)
    found = None if slopes is None or not slopes.any() else next_rest(terms, Rest(0, x, slopes), 0)
    if found and np.abs(found.x - x).max() <= 2 * _ACCURACY * found.size:
        return found
    lowest = generalization_error(model, minimize_error(model, state))
    fall = generalization_error(model, state) - lowest
    if fall < 10 * terms.full.averages.tolerance * loudness(model, v, state.Q):
        return None
    raise ValueError("state must be a local minimum of the error: find one by minimize_error")


def _along_the_branch(terms: Terms, state: State, v: Array) -> float | None:
    """Return the rate at which the branch ends, if learning rests just below it and not above."""
    if (minimum := _settled(terms, state, v)) is None:
        return None
    branch = follow(terms, minimum, MAX_RATE)
    below, above = _either_side(terms, largest := last_rate(branch))
    # A valley's branch ends as soon as the kicks can be told from rounding, which is no answer.
    if (above - largest) * np.abs(branch[-1].slopes[1]).max() < branch[-1].resolution(terms):
        return None
    rest = follow(terms, [each for each in branch if each.eta <= below][-1], below)[-1]
    # On the way to infinity, Newton's method may give out before it is quite so near.
    if not (rest.eta == below > 0 or runs_off(branch)):
        return None

    def distance(bands: Array) -> float:
        return float(np.abs(terms.pack(bands, v) - rest.x).max() / rest.size)

    start = disturbed(terms.full, terms.unpack(rest.x)[0], _NEAR / 100)
    rates = np.abs(rest.slopes[0]).max(), max(-rest.growth, rest.resolution(terms))
    probe = Probe(
        terms.full, start, v, 1 / (rest.eta * rates[0]), 1 / (rest.eta * rates[1]), distance
    )
    # If the branch went on, the state at the upper rate would be twice as far as its last one.
    far = 10 if runs_off(branch) else _NEAR + 3 * distance(terms.unpack(branch[-1].x)[0])
    return largest if not probe.exceeds(_NEAR, rest.eta) and probe.exceeds(far, above) else None


def _confirmed(terms: Terms, state: State, v: Array) -> float | None:
    if not v.any():
        return math.inf
    if best := _perfect(terms, state, v):
        return _of_a_perfect_student(terms, best, v)
    return _along_the_branch(terms, state, v)


def eta_max(model: Model, state: State) -> float:
    r"""Return the largest constant rate up to which learning can rest near a minimum of the error.

    The kicks move the stationary state away from the minimum as η rises from 0, unless the student
    is perfect and the labels are clean. That state is followed until it vanishes, or until one of
    its modes grows. The output weights stay fixed.

    The answer is then put to the equations of motion. A state that is slightly disturbed has to
    come back at a rate 2% lower, and has to leave at a rate 2% higher.

    Parameters
    ----------
    model : Model
        As for `jacobian`, with no weight decay.
    state : State
        A local minimum, to within 10⁻³, as from `minimize_error` or ``fixed_point(model).state()``.
        A perfect student may have surplus units.

    Raises
    ------
    ValueError
        If the state is no minimum, or if that test fails. It does in a valley of minima along
        which kicks drive the state, such as surplus units make with noisy labels. A surplus ReLU
        that has shrunk to nothing is refused too, since the answer depends on its direction.

    Notes
    -----
    The accuracy is that of `jacobian`. It is 10⁻⁴ if the state runs off to infinity, as noisy erf
    units do, and 10⁻³ with surplus units. Where the kicks are less accurate than 2%, the test's two
    rates are further apart to match.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import committee
    >>> teacher = committee.State.in_span(np.eye(3))
    >>> round(committee.eta_max(committee.Model(K=3, M=3), teacher), 5)
    1.62067
    """
    bands, v = unpack(model, state)
    if model.weight_decay:
        raise ValueError("eta_max needs weight_decay=0: use jacobian")
    terms = Terms(model, bands, v, trained=False, kicks=True)
    try:
        largest = _confirmed(terms, state, v)
    except RuntimeError as error:
        # A solver's own advice is about arguments that this function does not have.
        raise ValueError(_UNCONFIRMED) from error
    if largest is None:
        raise ValueError(_UNCONFIRMED)
    if largest > (most := small_step_limits(model, bands, v)[0]):
        raise ValueError(
            f"with N={model.N} inputs one step is small only up to eta={most:.3g}, and the theory "
            f"is stable that far: try larger rates by recycled.train. {BY_NAME}"
        )
    return largest
