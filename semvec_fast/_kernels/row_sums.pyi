from collections.abc import Callable

import numpy as np

MARGIN: int
SPARE_COLUMNS: int

class Scratch:
    def __init__(
        self,
        n_columns: int,
        item_size: int,
        span: int,
        most_sorted: int,
        aligned_zeros: Callable[..., np.ndarray],
    ) -> None: ...

def unfold_triangle(
    triangle: np.ndarray,
    n_words: int,
    first: int,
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
