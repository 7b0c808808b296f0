"""Matrices that are hard for an SVD in different ways."""

import numpy as np


def term_counts(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.gamma(2, 1, n_rows), 5 / np.arange(1, n_columns + 1))
    return rng.poisson(rates).astype(float)


def with_values(values, n_rows=400, n_columns=330):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(n, len(values))))[0] for n in (n_rows, n_columns))
    return left * values @ right.T


def scaled_columns():
    matrix = term_counts(400, 330)
    matrix[:, [3, 50]] *= [1e9, 1e5]
    return matrix


def far_from_the_origin():
    matrix = term_counts(400, 330)
    matrix[:, 7] += 1e9
    return matrix


MATRICES = {
    "tall": lambda: term_counts(500, 330),
    "wide": lambda: term_counts(330, 500),
    "thin": lambda: term_counts(900, 23),
    "flat": lambda: term_counts(23, 900),
    "noise": lambda: np.random.default_rng(0).normal(size=(400, 330)),
    "rank 3": lambda: with_values([5, 2, 1]),
    "rank 3, wide": lambda: with_values([5, 2, 1]).T,
    "zero": lambda: np.zeros((330, 340)),
    "identity": lambda: np.eye(330),
    "constant": lambda: np.ones((330, 400)),
    "graded": lambda: with_values(0.3 ** np.arange(60)),
    "scaled columns": scaled_columns,
    "scaled rows": lambda: scaled_columns().T,
    "far from the origin": far_from_the_origin,
    "huge": lambda: term_counts(400, 330) * 1e200,
    "minute": lambda: term_counts(400, 330) * 1e-200,
    "mostly empty columns": lambda: np.kron(term_counts(400, 330), [0, 1, 0]),
}
