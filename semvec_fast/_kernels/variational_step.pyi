import numpy as np

def take_rows(
    starts: np.ndarray,
    all_columns: np.ndarray,
    all_counts: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None: ...
def group_by_word(
    offsets: np.ndarray,
    columns: np.ndarray,
    slot_of: np.ndarray,
    words: np.ndarray,
    word_offsets: np.ndarray,
    places: np.ndarray,
) -> int: ...
def weigh_words(
    words: np.ndarray,
    table: np.ndarray,
    scale: float,
    prior: float,
    topic_factors: np.ndarray,
    betas: np.ndarray,
) -> None: ...
def add_expected_counts(
    words: np.ndarray,
    word_offsets: np.ndarray,
    places: np.ndarray,
    offsets: np.ndarray,
    ratios: np.ndarray,
    thetas: np.ndarray,
    betas: np.ndarray,
    scale: float,
    table: np.ndarray,
) -> None: ...
def infer_documents(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    betas: np.ndarray,
    alpha: np.ndarray,
    max_passes: int,
    tolerance: float,
    numbers: np.ndarray,
    index_scratch: np.ndarray,
    scratch: np.ndarray,
    ratios: np.ndarray,
    thetas: np.ndarray,
    expected: np.ndarray,
    log_likelihoods: np.ndarray,
) -> None: ...
