import numpy as np

def best_keys(
    cues: np.ndarray,
    questions: np.ndarray | None,
    multiply: bool,
    matrix: np.ndarray,
    first_row: int,
    k: int,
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
def unit_rows(rows: np.ndarray) -> np.ndarray: ...
def split_keys(keys: np.ndarray, bound: float) -> tuple[np.ndarray, np.ndarray]: ...
