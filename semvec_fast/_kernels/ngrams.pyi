from collections.abc import Callable

import numpy as np

from semvec_fast._kernels.spans import Spans

def look_up(words: Spans, ids: np.ndarray, offsets: np.ndarray) -> Spans: ...
def word_ngrams(
    tokens: Spans,
    low: int,
    high: int,
    max_skip: int,
    check_size: Callable[[float], object],
    n_following: int = 0,
) -> Spans: ...
def char_ngrams(
    documents: Spans,
    low: int,
    high: int,
    within_words: bool,
    check_size: Callable[[float], object],
    n_following: int = 0,
) -> Spans: ...
