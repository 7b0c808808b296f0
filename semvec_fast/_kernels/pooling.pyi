import numpy as np

def weighted_means(
    ids: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray | None,
    matrix: np.ndarray,
    out: np.ndarray,
    totals: np.ndarray,
) -> None: ...
