"""States at which learning rests."""

import numpy as np
from scipy import optimize
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from lib._core.checks import Array
from lib.committee._analysis.linearise import Terms
from lib.committee._model import Model
from lib.committee._pairing import origin, possible, split, unpack
from lib.committee._schedule import constant
from lib.committee._state import State, mended
from lib.committee._step_size import check_steps

_MOST_SEARCHES = 12


def nearby_rest(terms: Terms, x: Array, slopes: Array, eta: float) -> tuple[Array, bool]:
    """Search from x, where the terms have these `slopes`. Return the end, and whether it rests."""
    weights, decay = np.array([1, eta]), terms.decay / (eta or 1)

    def motion(y: Array) -> Array:
        """dy/dα divided by η, which has a limit at small rates."""
        return weights @ terms(y) - decay * y

    # A symmetry can leave a valley of such states, along which nothing moves.
    matrix = np.tensordot(weights, slopes, 1) - np.diag(decay)
    inverse = np.linalg.pinv(matrix, rtol=1e-2 * terms.accuracy[0])
    still = 1e-5 * terms.accuracy[0] * np.abs(slopes[0]).max() * (1 + np.abs(x).max())
    with np.errstate(all="ignore"):
        found = optimize.root(
            lambda y: inverse @ motion(y),
            x,
            jac=lambda y: np.eye(len(x)),
            tol=1e-12,
            options={"maxfev": 40, "factor": 0.1},
        ).x
        return found, bool(np.abs(motion(found)).max() <= 100 * still)


def _tidied(terms: Terms, x: Array) -> Array:
    """Merge students that nearly coincide, and drop what little is outside the teachers' span.

    At small rates those remnants may fade so slowly that no search could tell when they are gone.
    """
    (bands, v), inverse = terms.unpack(x), np.linalg.inv(terms.first.inputs.T)
    Q, R = bands[..., : len(v)], bands[..., len(v) :]
    lengths = Q.sum(axis=0).diagonal()
    close = lengths + lengths[:, None] - 2 * Q.sum(axis=0) <= 1e-5 * lengths.max()
    mean = close / close.sum(axis=1, keepdims=True)
    Q[:], R[:] = mean @ Q @ mean.T, mean @ R
    values, vectors = np.linalg.eigh(Q - R @ inverse @ R.mT)
    Q -= vectors * np.where(values < 1e-3 * Q.max(), values, 0)[:, None] @ vectors.mT
    return terms.pack(bands, v)


def _evened(bands: Array, v: Array) -> Array:
    """Return the mean of a state over all exchanges of students that have not yet specialised."""
    K = len(v)
    Q, R = bands[..., :K], bands[..., K:]
    whole = R.sum(axis=0)
    alike = (cdist(whole, whole) <= 0.5 * np.linalg.norm(whole, axis=1)) & (v == v[:, None])
    group = connected_components(alike, directed=False)[1]
    # Each kind of overlap gets its mean: the lengths in a group, or the pairs from two groups.
    kinds = (2 * (K * group[:, None] + group) + np.eye(K, dtype=int)).ravel()
    Q = np.array([np.bincount(kinds, band.ravel())[kinds] for band in Q])
    same = group == group[:, None]
    Q, R = (Q / np.bincount(kinds)[kinds]).reshape(-1, K, K), same / same.sum(axis=0) @ R
    return np.concatenate([Q, R], axis=2)


def _search(terms: Terms, x: Array, eta: float) -> Array | None:
    """Return the bands at which Newton's method from x rests, if some vectors have them."""
    rests, slopes = False, None
    for _ in range(_MOST_SEARCHES):
        # Where students with a corner merge there are no slopes, but the last ones still serve.
        slopes = slopes if (new := terms.slopes(x)) is None else new
        if slopes is None:
            break
        before, (x, rests) = x, nearby_rest(terms, x if eta else _tidied(terms, x), slopes, eta)
        if not np.abs(x - before).max() > 1e-3 * terms.accuracy[0]:
            break
    if not rests:
        return None
    (bands, v), inputs = terms.unpack(x), terms.first.inputs
    bands = mended(bands, inputs.T, len(v) * terms.accuracy[0] * (terms.unit + bands.max()))
    return bands if possible(terms.first.model, bands) else None


def stationary_state(model: Model, start: State, *, eta: float) -> State:
    r"""Return the state near `start` at which learning rests, whether it is stable or a saddle.

    A plateau is such a saddle, so a state from the middle of one is a good `start`. `jacobian` then
    gives the rate of escape. The output weights stay fixed.

    Parameters
    ----------
    model : Model
        As for `jacobian`.
    start : State
    eta : float
        A constant rate. Zero stands for the limit of small rates, which needs a model without
        weight decay.

    Raises
    ------
    RuntimeError
        If no such state is found near `start`.

    Notes
    -----
    With closed-form averages the overlaps are right to 10⁻⁶, and otherwise as the averages of
    `velocity` allow.

    Examples
    --------
    >>> from lib import committee
    >>> model = committee.Model(K=3, M=4)
    >>> run = committee.integrate(model, committee.random_state(model, rng=0), eta=0.2, alpha=1500)
    >>> plateau = committee.stationary_state(model, run.state(0), eta=0.2)
    >>> round(committee.generalization_error(model, plateau), 8)
    0.03396142
    """
    (bands, v), eta = unpack(model, start, "start"), constant("eta", eta)
    if eta == 0 and model.weight_decay:
        raise ValueError("eta must be above 0 with weight_decay, which alone would leave nothing")
    check_steps(model, bands, v, eta)
    terms = Terms(model, bands, v, trained=False, kicks=eta > 0)
    found, evened = _search(terms, terms.start, eta), _evened(bands, v)
    # On a plateau the students even out very slowly, and Newton's method may go to another root.
    uneven = np.abs(evened - bands).max()
    if uneven > 1e-6 * terms.unit and (found is None or np.abs(found - bands).max() > uneven / 10):
        found = found if (even := _search(terms, terms.pack(evened, v), eta)) is None else even
    if found is None:
        raise RuntimeError(
            "no stationary state was found near start: take one from a run that has come closer "
            "to rest, or lower eta"
        )
    Q, R, kept = split(model, found)
    return State(Q, R, start.v, kept, **origin(model))
