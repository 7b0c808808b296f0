from typing import Any

import numpy as np

from semvec_fast._kernels.gibbs import Sampler

MAX_BATCH: int
CHUNK_WIDTH: int
SCRATCH_ROWS: int

class SparseSampler(Sampler):
    def __init__(
        self,
        grid: Any,
        n_topics: int,
        doc_rows: np.ndarray,
        lists: np.ndarray,
        word_starts: np.ndarray,
        word_sizes: np.ndarray,
        word_entries: np.ndarray,
    ) -> None: ...
