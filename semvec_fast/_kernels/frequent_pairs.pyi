import numpy as np

MAX_WINDOW: int

def count_triangle(
    sequence: np.ndarray,
    starts: np.ndarray,
    start: int,
    stop: int,
    window: int,
    n_words: int,
    triangle: np.ndarray,
) -> None: ...
def mirror_rows(
    offsets: np.ndarray,
    first_row: int,
    cursors: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray | None = None,
) -> None: ...
def spread_rows(offsets: np.ndarray, new_starts: np.ndarray, entries: np.ndarray) -> None: ...
