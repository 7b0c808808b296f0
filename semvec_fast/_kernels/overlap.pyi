from collections.abc import Sequence
from typing import Any

from numpy import ndarray

from semvec_fast._kernels.records import Encoded, Groups

class Bags: ...

class Scorer:
    def __init__(self, **tables: Any) -> None: ...
    def bags(self, text: Encoded, documents: list[int]) -> Bags: ...
    def add(
        self,
        groups: Groups,
        text: Encoded,
        bags: Bags,
        start: int,
        stop: int,
        weights: Sequence[float],
        logits: ndarray,
    ) -> None: ...
