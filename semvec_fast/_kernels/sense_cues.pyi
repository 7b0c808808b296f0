from collections.abc import Sequence
from typing import Any

from numpy import ndarray

from semvec_fast._kernels.records import Encoded, Groups

class Tables:
    def __init__(self, **tables: Any) -> None: ...
    def add(
        self,
        groups: Groups,
        text: Encoded,
        start: int,
        stop: int,
        weights: Sequence[float],
        logits: ndarray,
    ) -> None: ...
