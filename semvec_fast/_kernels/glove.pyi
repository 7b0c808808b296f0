import numpy as np

def deal_pairs(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    row_slots: np.ndarray,
    column_slots: np.ndarray,
    seed: int,
    key: int,
    starts: np.ndarray,
    pairs: np.ndarray,
) -> None: ...
def train_pairs(
    pairs: np.ndarray,
    vectors: np.ndarray,
    states: np.ndarray,
    dim: int,
    log_x_max: float,
    alpha: float,
    rate: float,
    bias_rate: float,
    batch_size: int,
) -> float: ...
