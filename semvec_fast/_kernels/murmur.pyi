from typing import Any

import numpy as np

from semvec_fast._kernels.spans import Spans

def hash_spans(spans: Spans, seed: int) -> np.ndarray: ...
def murmurhash3_32(key: Any, seed: int = 0, positive: bool = False) -> Any: ...
def choose_columns(
    hashes: np.ndarray, n_columns: int, like_spark: bool
) -> tuple[np.ndarray, np.ndarray]: ...
