import numpy as np

def count_windows(
    ids: np.ndarray,
    offsets: np.ndarray,
    place_offsets: np.ndarray,
    places: np.ndarray,
    window: int,
    start: int,
    stop: int,
    identity: np.ndarray,
    covered: np.ndarray,
    counts: np.ndarray,
) -> None: ...
