from typing import Any

import numpy as np

from semvec_fast._kernels.gibbs import Sampler

MAX_BATCH: int
SCRATCH_ROWS: int

class DenseSampler(Sampler):
    def __init__(
        self,
        grid: Any,
        n_topics: int,
        doc_counts: np.ndarray,
        word_counts: np.ndarray,
    ) -> None: ...
