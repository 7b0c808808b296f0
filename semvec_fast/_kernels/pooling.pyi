import numpy as np

def weighted_means(
    ids: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    matrix: np.ndarray,
    out: np.ndarray,
) -> None: ...
