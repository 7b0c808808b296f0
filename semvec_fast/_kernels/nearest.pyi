import numpy as np

BLOCK_ROWS: int
NOT_FINITE: str

def best_keys(
    queries: np.ndarray,
    questions: np.ndarray | None,
    multiply: bool,
    matrix: np.ndarray,
    sketch: np.ndarray | None,
    first_row: int,
    k: int,
) -> np.ndarray: ...
def fill_sketch(matrix: np.ndarray, sketch: np.ndarray) -> None: ...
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
def cosine(a: np.ndarray, b: np.ndarray) -> float: ...
def split_keys(keys: np.ndarray, bound: float) -> tuple[np.ndarray, np.ndarray]: ...
