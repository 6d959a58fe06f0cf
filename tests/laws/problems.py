"""Ordinary problems, drawn at random, and other ways to state the same one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import erf, ndtr
from scipy.stats import ortho_group

from lib import committee


def bell(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


# Each activation, its slope, and about the largest g′² that a student meets.
UNITS = {
    "erf": (lambda x: erf(x / 2**0.5), lambda x: 2 * bell(x), 0.64),
    "relu": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0), 1),
    "linear": (lambda x: x, np.ones_like, 1),
    "tanh": (np.tanh, lambda x: np.cosh(x) ** -2, 1),
    "quadratic": (np.square, lambda x: 2 * x, 200),
    "gelu": (lambda x: x * ndtr(x), lambda x: ndtr(x) + x * bell(x), 1.3),
}
# Students and teachers for which scaling the weights scales the output.
HOMOGENEOUS = [("linear", "linear"), ("relu", "relu"), ("relu", "linear")]
CLOSED = [*HOMOGENEOUS, *[("erf", "erf")] * 3, ("erf", "linear"), ("tanh", "tanh")]
CLOSED += [("quadratic", "quadratic")]
ROWS = 400


@dataclass(frozen=True)
class Problem:
    """Real weights J and B, on inputs that come in bands of these `sizes` and `variances`."""

    J: np.ndarray
    B: np.ndarray
    v: np.ndarray
    w: np.ndarray
    sizes: np.ndarray
    variances: np.ndarray
    student: str
    teacher: str
    noise: float
    decay: float
    eta: object
    eta_v: float
    end: float
    # Standard Gaussian numbers: a row for each example, and the last column for its noise.
    table: np.ndarray
    # Takes vectors to the basis in which a user holds them.
    rotation: np.ndarray
    # Two choices of wording.
    states_bands: bool
    v_in_state: bool = False

    @property
    def N(self):
        return int(self.sizes.sum())

    @property
    def deviations(self):
        return np.repeat(self.variances, self.sizes) ** 0.5

    @property
    def options(self):
        """The arguments of `Model` that describe the student."""
        return {"v": self.v, "activation": self.student, "weight_decay": self.decay}

    @property
    def teaching(self):
        return {"w": self.w, "teacher_activation": self.teacher, "noise": self.noise}

    def rate(self, alpha):
        return self.eta(alpha) if callable(self.eta) else self.eta

    def task(self, **changes):
        """Return the model and the start, with the overlaps worked out by hand."""
        K, W = len(self.J), np.vstack([self.J, self.B]) * self.deviations
        parts = np.split(W, self.sizes.cumsum()[:-1], axis=1)
        # Unlike a matrix product, this gives identical students identical overlaps.
        C = np.array([np.sum(part[:, None] * part, axis=-1) for part in parts])
        (Q, R), options = np.split(C[:, :K].sum(axis=0), [K], axis=1), self.options | self.teaching
        v = options.pop("v") if self.v_in_state else None
        if self.states_bands:
            options |= {"input_variances": self.variances, "input_fractions": self.sizes / self.N}
            options |= {"teacher_bands": C[:, K:, K:]}
        else:
            options |= {"T": C[0, K:, K:]}
        model = committee.Model(K, len(self.B), **options | changes)
        return model, committee.State(Q, R, v, C[:, :K] if self.states_bands else None)

    def labels(self, inputs, normals):
        return UNITS[self.teacher][0](inputs @ self.B.T) @ self.w + self.noise * normals

    def examples(self):
        """Return a user's table of inputs, and its labels."""
        inputs = self.table[:, :-1] * self.deviations
        return inputs @ self.rotation, self.labels(inputs, self.table[:, -1])


def draw(seed, pairs=CLOSED, *, units=3, bands=3, **fixed):
    """Return a problem with up to so many units and bands, and with some fields `fixed`."""
    rng = np.random.default_rng(seed)
    (K, M), count = rng.integers(1, units + 1, 2), rng.integers(1, bands + 1)
    student, teacher = pairs[rng.integers(len(pairs))]
    sizes = rng.integers(K + M, 16, count) + rng.integers(0, 2) * 30 // count
    variances = np.exp(rng.uniform(-2, 1.5, count)) if count > 1 else np.ones(1)
    N, v = sizes.sum(), rng.uniform(0.5, 1.5, K)
    J, B = np.split(rng.normal(size=(K + M, N)) / np.sqrt(sizes @ variances), [K])
    gain, end = UNITS[student][2] * (v @ v), rng.integers(N, 3 * N) / N
    eta = rng.uniform(0.05, 0.5) / gain / variances.max()
    schedule = committee.piecewise_linear([0, end / 3, end], eta * rng.random(3))
    problem = Problem(
        J=J * rng.choice([0.05, 0.5, 1]),
        B=B,
        v=v,
        w=rng.uniform(0.5, 1.5, M),
        sizes=sizes,
        variances=variances,
        student=student,
        teacher=teacher,
        noise=rng.choice([0, 0.1, 0.5]),
        decay=rng.choice([0, 0, 0.2]),
        eta=schedule if rng.random() < 0.3 else eta,
        eta_v=rng.choice([0, 0, 0.1]) / K / max(1, UNITS[student][2]),
        end=end,
        table=rng.normal(size=(ROWS, N + 1)),
        rotation=np.eye(N),
        states_bands=count > 1,
    )
    return replace(problem, **fixed)


def renamed(problem, rng):
    """Renumber the students, teachers, bands and rows, and rotate the inputs."""
    p = problem
    students, teachers, bands = (rng.permutation(len(x)) for x in (p.J, p.B, p.sizes))
    columns = np.split(np.arange(p.N), p.sizes.cumsum()[:-1])
    columns = np.concatenate([columns[band] for band in bands])
    return replace(
        p,
        J=p.J[students][:, columns],
        B=p.B[teachers][:, columns],
        v=p.v[students],
        w=p.w[teachers],
        sizes=p.sizes[bands],
        variances=p.variances[bands],
        table=rng.permutation(p.table)[:, [*columns, -1]],
        rotation=ortho_group.rvs(p.N, random_state=rng),
    )


def scaled(problem, s):
    p = problem
    return replace(p, J=s * p.J, B=s * p.B, noise=s * p.noise, eta_v=p.eta_v / s**2)


def respelled(problem):
    """State white inputs as a band, put v in the state, and write the rate as a function."""
    return replace(problem, states_bands=True, v_in_state=True, eta=lambda a: problem.rate(a))


def with_twins(problem):
    """Add a student that is identical to the first, at half the rate, which keeps it stable."""
    p = problem
    J, v = np.vstack([p.J, p.J[0]]), np.append(p.v, p.v[0])
    # Each band needs one more input.
    wider = np.insert(np.arange(p.N), p.sizes.cumsum() - 1, p.sizes.cumsum() - 1)
    return replace(
        p,
        J=J[:, wider],
        B=p.B[:, wider],
        v=v,
        sizes=p.sizes + 1,
        eta=lambda a: p.rate(a) / 2,
        table=np.random.default_rng(0).normal(size=(ROWS, len(wider) + 1)),
        rotation=np.eye(len(wider)),
    )
