import numpy as np

def add_margins(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    row_sums: np.ndarray,
    column_sums: np.ndarray,
) -> bool: ...
def score_pairs(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    row_factors: np.ndarray,
    column_factors: np.ndarray,
    least_ratio: float,
    total: float,
    lengths: np.ndarray,
    kept_columns: np.ndarray,
    scores: np.ndarray,
) -> bool: ...
