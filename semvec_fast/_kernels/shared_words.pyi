from numpy import ndarray

from semvec_fast._kernels.records import Encoded, Groups

class Counter:
    def __init__(
        self, *, synsets: ndarray, words: ndarray, word_offsets: ndarray, n_words: int
    ) -> None: ...
    def count(self, groups: Groups, text: Encoded, start: int, stop: int, out: ndarray) -> None: ...
