import numpy as np

def candidates(
    ids: np.ndarray,
    bounds: np.ndarray,
    segment: int,
    start: int,
    stop: int,
    rarity: np.ndarray,
    threshold: float,
    part: int,
    part_mask: int,
) -> np.ndarray: ...

class PairIndex:
    def __init__(self, rows: np.ndarray, seconds: np.ndarray, merged: np.ndarray) -> None: ...
    def merge(
        self, ids: np.ndarray, bounds: np.ndarray, segment: int, start: int, stop: int
    ) -> tuple[np.ndarray, np.ndarray]: ...
