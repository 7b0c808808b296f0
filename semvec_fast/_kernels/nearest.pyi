import numpy as np

def best_keys(
    matrix: np.ndarray,
    first_row: int,
    cues: np.ndarray,
    k: int,
    questions: np.ndarray | None = None,
    multiply: bool = False,
) -> np.ndarray: ...
def best_sparse_keys(
    term_offsets: np.ndarray,
    documents: np.ndarray,
    weights: np.ndarray,
    n_documents: int,
    query_offsets: np.ndarray,
    terms: np.ndarray,
    query_weights: np.ndarray,
    k: int,
) -> np.ndarray: ...
def split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
