import numpy as np

def best_keys(
    matrix: np.ndarray,
    first_row: int,
    cues: np.ndarray,
    k: int,
    questions: np.ndarray | None = None,
    multiply: bool = False,
) -> np.ndarray: ...
def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
