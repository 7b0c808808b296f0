import numpy as np

def index_tokens(
    ids: np.ndarray,
    bounds: np.ndarray,
    start: int,
    stop: int,
    places: np.ndarray,
    markers: bool,
    cursors: np.ndarray,
    sequence: np.ndarray | None = None,
    positions: np.ndarray | None = None,
    at: int = 0,
) -> int: ...
