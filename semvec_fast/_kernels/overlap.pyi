from numpy import ndarray

class Scorer:
    def __init__(
        self,
        words: ndarray,
        word_offsets: ndarray,
        links: ndarray,
        link_offsets: ndarray,
        rarity: ndarray,
        vectors: ndarray,
        decay: ndarray,
        spread: float,
        floor: float,
    ) -> None: ...
    def score(
        self,
        text: ndarray,
        spans: ndarray,
        bag_words: ndarray,
        bag_weights: ndarray,
        bag_offsets: ndarray,
        bags: ndarray,
        targets: ndarray,
        groups: ndarray,
        synsets: ndarray,
        group_offsets: ndarray,
        offsets: ndarray,
        out: ndarray,
    ) -> None: ...

def best_in_rows(values: ndarray, offsets: ndarray) -> ndarray: ...
def softmax_rows(values: ndarray, offsets: ndarray) -> ndarray: ...
