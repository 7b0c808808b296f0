import numpy as np

BLOCK_WIDTH: int
TILE_ROWS: int

def add_inner_products(
    blocks: np.ndarray, other: np.ndarray, out: np.ndarray, first_tile: int, last_tile: int
) -> None: ...
def combine(
    blocks: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    scratch: np.ndarray,
    first_tile: int,
    last_tile: int,
) -> None: ...
def pack_panel(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
    packed_rows: np.ndarray,
    packed_values: np.ndarray,
) -> None: ...
def add_gram_product(
    columns: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    block: np.ndarray,
    image: np.ndarray,
    out: np.ndarray,
) -> None: ...
def sparse_product(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None: ...
def add_rows_to_groups(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    groups: np.ndarray,
    sums: np.ndarray,
) -> None: ...
