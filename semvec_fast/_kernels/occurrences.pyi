import numpy as np

def lay_out(
    ids: np.ndarray,
    bounds: np.ndarray,
    start: int,
    stop: int,
    places: np.ndarray,
    markers: bool,
    sequence: np.ndarray | None = None,
    new_bounds: np.ndarray | None = None,
    at: int = 0,
) -> int: ...
def mark_starts(bounds: np.ndarray) -> np.ndarray: ...
def count_words(sequence: np.ndarray, counts: np.ndarray) -> None: ...
def sort_positions(
    sequence: np.ndarray,
    start: int,
    stop: int,
    low: int,
    high: int,
    cursors: np.ndarray,
    positions: np.ndarray,
) -> None: ...
