from collections.abc import Iterator
from typing import Any

import numpy as np

from semvec_fast._kernels.spans import Spans

class Samples:
    names: Spans
    def __init__(self, samples: Iterator[Any], input_type: str, first: int, size: int) -> None: ...
    def values(self) -> np.ndarray | None: ...
