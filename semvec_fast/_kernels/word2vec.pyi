from numpy import ndarray

from semvec_fast._kernels.replicas import Replicas

BATCH_TOKENS: int
BATCH_STEPS: int
SCRATCH_ROWS: int

class Trainer:
    def __init__(
        self,
        replicas: Replicas,
        ids: ndarray,
        offsets: ndarray,
        sampling: ndarray,
        noise: ndarray,
        frozen: ndarray,
        window: int,
        margin: int,
        negative: int,
        cbow: bool,
        batches_per_merge: int,
    ) -> None: ...
    def train(
        self, thread: int, start: int, stop: int, rate: float, seed: int, scratch: ndarray
    ) -> tuple[float, int]: ...

def update(
    weights: ndarray,
    context: ndarray,
    word: int,
    noise: ndarray,
    rate: float,
    cbow: bool,
    scratch: ndarray,
) -> float: ...
def fill_alias_table(shares: ndarray, table: ndarray) -> None: ...
