import numpy as np

def tally(
    offsets: np.ndarray,
    columns: np.ndarray,
    amounts: np.ndarray | None = None,
    renumbering: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def weigh(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    idf: np.ndarray | None,
    sublinear: bool,
    saturation: tuple[float, float, float] | None,
    norm: int,
) -> bool: ...
def count_columns(columns: np.ndarray, totals: np.ndarray) -> None: ...
