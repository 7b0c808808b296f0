import numpy as np

MAX_SIDE_BY_SIDE: int

class FoldIn:
    def __init__(
        self,
        weights: np.ndarray,
        alpha: np.ndarray,
        scratch: np.ndarray,
        max_passes: int,
        tolerance: float,
    ) -> None: ...
    def infer(
        self, offsets: np.ndarray, words: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> None: ...
    def log_likelihood(
        self, offsets: np.ndarray, words: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> float: ...

def hold_out_half(
    offsets: np.ndarray, words: np.ndarray, counts: np.ndarray, held_out: np.ndarray
) -> None: ...
