"""The products of the truncated SVD. Blocks have the shape (blocks, length, 16)."""

from typing import Any

import numpy as np


def gram_product(matrix: Any, block: np.ndarray) -> np.ndarray:
    return matrix.T @ (matrix @ block)


def sparse_product(matrix: Any, dense: np.ndarray) -> np.ndarray:
    return matrix @ dense


def inner_products(blocks: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.hstack(list(blocks)).T @ other


def combine(blocks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.hstack(list(blocks)) @ weights


def sum_by_group(matrix: Any, groups: np.ndarray, n_groups: int) -> np.ndarray:
    return np.vstack([np.asarray(matrix[groups == g].sum(axis=0)) for g in range(n_groups)])
