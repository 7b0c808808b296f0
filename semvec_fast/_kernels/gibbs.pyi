from typing import Any

import numpy as np

class Sampler:
    def set_priors(self, alpha: np.ndarray, beta: float, beta_sum: float) -> None: ...
    def visit(
        self,
        progress: np.ndarray,
        stop: int,
        group: int,
        totals: np.ndarray,
        new_totals: np.ndarray,
        scratch: np.ndarray,
        sample: bool,
        seed: int,
        sweep: int,
    ) -> None: ...
    def read_rows(
        self,
        of_words: bool,
        rows: np.ndarray,
        offsets: np.ndarray,
        topics: np.ndarray,
        counts: np.ndarray,
    ) -> None: ...

def measure(
    ids: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    row_counts: np.ndarray,
    lengths: np.ndarray,
) -> None: ...
def arrange(
    grid: Any,
    ids: np.ndarray,
    offsets: np.ndarray,
    doc_rows: np.ndarray,
    row_starts: np.ndarray,
    text_topics: np.ndarray,
    into_grid: bool,
) -> None: ...
def tally(topics: np.ndarray, counts: np.ndarray, histogram: np.ndarray) -> None: ...
