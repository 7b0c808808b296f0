import numpy as np

MARGIN: int
SPARE_COLUMNS: int

class Scratch:
    def __init__(self, n_columns: int, item_size: int, span: int) -> None: ...

def count_windows(
    sequence: np.ndarray,
    positions: np.ndarray,
    left: int,
    right: int,
    weights: np.ndarray,
    whole: bool,
    starts: np.ndarray,
    scratch: Scratch,
    lengths: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> int: ...
def add_rows(
    sources: list[tuple[np.ndarray, ...]],
    scratch: Scratch,
    lengths: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> int: ...
