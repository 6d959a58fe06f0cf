"""Update rules as a user writes them, for erf units."""

import numpy as np
from scipy.special import erf


def descent(J, v, batch):
    """Return the sum over the batch of δξᵀ/N."""
    x = J @ batch.inputs.mT
    miss = batch.labels[:, None] - v[:, None] @ erf(x / 2**0.5)
    return v[..., None] * (2 / np.pi) ** 0.5 * np.exp(-x * x / 2) * miss @ batch.inputs / batch.N


def plain(W, v, batch):
    W += 0.7 * descent(W, v, batch)
    return W, v


def momentum(W, v, batch):
    J, m = W[:, : v.shape[1]], W[:, v.shape[1] :]
    m = 0.95 * m + 0.05 * descent(J, v, batch)
    return np.concatenate([J + 0.7 * m, m], axis=1), v


def sphere(W, v, batch):
    W = W + descent(W, v, batch)
    return W / np.linalg.norm(W, axis=-1, keepdims=True), v


def muon(W, v, batch):
    J, m = np.split(W, 2, axis=1)
    U, _, Vh = np.linalg.svd(m := 0.8 * m + descent(J, v, batch), full_matrices=False)
    return np.concatenate([J + 0.15 * U @ Vh / batch.N**0.5, m], axis=1), v


def dropout(W, v, batch):
    return W + 0.5 * descent(W, v * (batch.rng.random(v.shape) < 0.8) / 0.8, batch), v


def adagrad(W, v, batch):
    G, kept = descent(W, v, batch), batch.scalars
    kept["sum"] += (G * G).sum(axis=(1, 2))
    return W + 0.5 * G / np.sqrt(kept["sum"])[:, None, None], v


def adam(W, v, batch):
    J, m, square = np.split(W, 3, axis=1)
    m, square = 0.9 * m + 0.1 * (G := descent(J, v, batch)), 0.99 * square + 0.01 * G**2
    return np.concatenate([J + 0.1 / batch.N * m / (square**0.5 + 1e-12), m, square], axis=1), v
