from numpy import ndarray

class Replicas:
    def __init__(
        self, weights: ndarray, place: ndarray, copied: ndarray, n_copied: ndarray, in_rounds: bool
    ) -> None: ...
    def merge(self, part: int) -> None: ...
