import numpy as np

from semvec_fast._kernels.row_sums import Scratch

def count_windows(
    sequence: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    left: int,
    right: int,
    weights: np.ndarray,
    whole: bool,
    offsets: np.ndarray,
    scratch: Scratch,
    lengths: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> int: ...
