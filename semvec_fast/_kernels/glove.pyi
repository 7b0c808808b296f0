import numpy as np

def deal_pairs(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    row_positions: np.ndarray,
    seed: int,
    key: int,
    starts: np.ndarray,
    pairs: np.ndarray,
    pair_counts: np.ndarray,
) -> None: ...
def train_pairs(
    positions: np.ndarray,
    counts: np.ndarray,
    first_word: int,
    first_context: int,
    vectors: np.ndarray,
    states: np.ndarray,
    dim: int,
    log_x_max: float,
    alpha: float,
    rate: float,
    bias_rate: float,
    batch_size: int,
) -> float: ...
