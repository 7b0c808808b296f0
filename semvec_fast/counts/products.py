"""Threaded products with a sparse or dense matrix, and among blocks of 16 vectors."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros
from semvec_fast._core.matrices import csr_parts
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import products
from semvec_fast._kernels.products import BLOCK_WIDTH, TILE_ROWS
from semvec_fast._kernels.rows import count_columns

Operator = Callable[[np.ndarray, np.ndarray], None]  # reads one block and overwrites another

MIN_TASK = 4_000_000  # multiply-adds that repay handing a task to a thread
MAX_TASK = 500_000_000  # and that still let Ctrl-C through
PANEL_ROWS, PANEL_ENTRIES = 1 << 14, 1 << 22  # so many rows of a block stay in a core's cache


def multiply(matrix: Any, dense: np.ndarray, workers: Workers) -> np.ndarray:
    """matrix @ dense in the precision of `dense`. A sparse matrix comes from `as_csr`."""
    if matrix.shape[1] != len(dense):
        raise ValueError(f"X has {matrix.shape[1]:,} columns, but the model has {len(dense):,}")
    if not sparse.issparse(matrix):
        return matrix.astype(dense.dtype, copy=False) @ dense
    offsets, columns, values = csr_parts(matrix)
    dense = np.ascontiguousarray(dense)
    out = np.empty((matrix.shape[0], dense.shape[1]), dense.dtype)

    def fill(rows: tuple[int, int]) -> None:
        start, stop = rows
        entries = slice(offsets[start], offsets[stop])
        products.sparse_product(
            offsets[start : stop + 1] - offsets[start],
            columns[entries],
            values[entries].astype(dense.dtype, copy=False),
            dense,
            out[start:stop],
        )

    workers.map(fill, split_rows(offsets, 2 * MIN_TASK // dense.shape[1] + 1))
    return out


def sum_by_group(matrix: Any, groups: np.ndarray, n_groups: int, workers: Workers) -> np.ndarray:
    """The float64 sum of each group's rows. It does not depend on the number of threads."""
    n_rows, shape = len(groups), (n_groups, matrix.shape[1])
    if not sparse.issparse(matrix):
        members = (np.ones(n_rows), (groups, np.arange(n_rows)))
        return sparse.csr_matrix(members, shape=(n_groups, n_rows)) @ matrix
    offsets, columns, values = csr_parts(matrix)
    groups = groups.astype(np.int64, copy=False)

    def add(rows: tuple[int, int]) -> np.ndarray:
        sums, (start, stop) = np.zeros(shape), rows
        bounds = offsets[start : stop + 1]
        products.add_rows_to_groups(bounds, columns, values, groups[start:stop], sums)
        return sums

    ranges = split_rows(offsets, max(MIN_TASK // 4, 8 * n_groups * matrix.shape[1]))
    return sum(workers.stream(add, ranges), np.zeros(shape))


def sparse_gram(matrix: sparse.csr_matrix, dtype: Any, workers: Workers) -> Operator:
    """x -> A'Ax. Each thread adds up the products of its own panels of rows."""
    (n_rows, n_columns), n_entries = matrix.shape, matrix.nnz
    n_parts = min(workers.n_threads, n_entries * BLOCK_WIDTH // MIN_TASK, n_entries // n_columns)
    n_parts = max(n_parts, 1)
    share = n_entries // (4 * n_parts) if n_parts > 1 else n_entries
    size = min(PANEL_ENTRIES, max(share, 4 * n_columns, PANEL_ROWS))
    padding = -(-size // PANEL_ROWS) * np.arange(n_rows + 1)  # limits the rows as well
    ranges = split_rows(matrix.indptr + padding, size)
    panels = workers.map(partial(_panel, *csr_parts(matrix), n_columns, dtype), ranges)
    panels.sort(key=lambda panel: -len(panel[-1]))
    for first in range(n_parts, len(panels), 2 * n_parts):  # dealt back and forth, for even shares
        panels[first : first + n_parts] = reversed(panels[first : first + n_parts])
    per_round = n_parts * max(1, MAX_TASK // (size * BLOCK_WIDTH))
    images = aligned_zeros((n_parts, max(b - a for a, b in ranges), BLOCK_WIDTH), dtype)
    spare = aligned_zeros((n_parts - 1, n_columns, BLOCK_WIDTH), dtype)

    def apply(block: np.ndarray, out: np.ndarray) -> None:
        def add_panels(first: int, number: int) -> None:
            part = spare[number - 1] if number else out
            for columns, offsets, rows, values in panels[
                first + number : first + per_round : n_parts
            ]:
                products.add_gram_product(
                    columns, offsets, rows, values, block, images[number], part
                )

        def collect(bounds: tuple[int, int]) -> None:
            rows = slice(*bounds)
            for part in spare:
                out[rows] += part[rows]
                part[rows] = 0

        out[:] = 0
        for first in range(0, len(panels), per_round):
            workers.map(partial(add_panels, first), range(n_parts))
        workers.map(collect, _even_ranges(n_columns, n_parts))

    return apply


def _panel(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    dtype: Any,
    rows: tuple[int, int],
) -> tuple[np.ndarray, ...]:
    """Some rows by column: the columns in use, their offsets, and each entry's row and value."""
    bounds = offsets[rows[0] : rows[1] + 1]
    entries = slice(bounds[0], bounds[-1])
    columns, values = columns[entries], values[entries].astype(dtype, copy=False)
    places = np.zeros(n_columns + 1, np.int64)
    count_columns(columns, places[1:])
    used = np.flatnonzero(places[1:] > 0).astype(np.int32)
    starts = np.zeros(len(used) + 1, np.uint32)
    np.cumsum(places[1:][used], out=starts[1:])
    places[used] = starts[:-1]
    packed = np.empty(len(values), np.uint16), np.empty_like(values)
    products.pack_panel(bounds - bounds[0], columns, values, places, *packed)
    return used, starts, *packed


def dense_gram(matrix: np.ndarray, explicit: bool) -> Operator:
    """x -> A'Ax through BLAS. Forming A'A is faster for few columns, and less precise."""
    n_rows, n_columns = matrix.shape
    gram = matrix.T @ matrix if explicit else None
    strip = max(256, 2**20 // n_columns)  # rows that stay in the cache between the two products

    def apply(block: np.ndarray, out: np.ndarray) -> None:
        if gram is not None:
            np.matmul(gram, block, out=out)
            return
        out[:] = 0
        for start in range(0, n_rows, strip):
            rows = matrix[start : start + strip]
            out += rows.T @ (rows @ block)

    return apply


def minus_outer_product(operator: Operator, vector: np.ndarray) -> Operator:
    """G - vv'. It turns A'A into that of the centred A, for v = sqrt(rows) * column means."""

    def apply(block: np.ndarray, out: np.ndarray) -> None:
        operator(block, out)
        out -= np.outer(vector, _weighted_sum(vector, block))

    return apply


def between_centrings(operator: Operator, length: int, dtype: Any) -> Operator:
    """PGP, where P subtracts a vector's mean. It turns AA' into that of the centred A."""
    averaging = np.full(length, 1 / length, dtype)

    def apply(block: np.ndarray, out: np.ndarray) -> None:
        operator(block - _weighted_sum(averaging, block), out)
        out -= _weighted_sum(averaging, out)

    return apply


def _weighted_sum(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.einsum("i,ij->j", weights, rows)  # BLAS would leave its own threads spinning


def empty_blocks(n_vectors: int, length: int, dtype: Any) -> np.ndarray:
    """Zero vectors in whole blocks of whole tiles."""
    n_rows = -(-length // TILE_ROWS) * TILE_ROWS
    return aligned_zeros((-(-n_vectors // BLOCK_WIDTH), n_rows, BLOCK_WIDTH), dtype)


def to_blocks(vectors: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Copies the columns of `vectors` into the leading blocks."""
    for first in range(0, vectors.shape[1], BLOCK_WIDTH):
        part = vectors[:, first : first + BLOCK_WIDTH]
        blocks[first // BLOCK_WIDTH, : len(part), : part.shape[1]] = part
    return blocks


def from_blocks(blocks: np.ndarray, n_vectors: int, length: int) -> np.ndarray:
    return blocks[:, :length].transpose(1, 0, 2).reshape(length, -1)[:, :n_vectors]


def inner_products(blocks: np.ndarray, other: np.ndarray, workers: Workers) -> np.ndarray:
    """Each vector of `blocks` times each vector of the block `other`, as float64."""

    def part(tiles: tuple[int, int]) -> np.ndarray:
        out = aligned_zeros((len(blocks) * BLOCK_WIDTH, BLOCK_WIDTH), blocks.dtype)
        products.add_inner_products(blocks, other, out, *tiles)
        return out

    return np.array(workers.map(part, _tile_ranges(blocks, 1, workers)), np.float64).sum(axis=0)


def combine(blocks: np.ndarray, weights: np.ndarray, out: np.ndarray, workers: Workers) -> None:
    """Each column of `weights` mixes the vectors of `blocks` into a vector of the blocks `out`."""
    packed = to_blocks(weights, empty_blocks(weights.shape[1], len(weights), blocks.dtype))

    def part(tiles: tuple[int, int]) -> None:
        scratch = empty_blocks(weights.shape[1], TILE_ROWS, blocks.dtype)
        products.combine(blocks, packed, out, scratch, *tiles)

    workers.map(part, _tile_ranges(blocks, len(out), workers))


def _tile_ranges(blocks: np.ndarray, n_targets: int, workers: Workers) -> list[tuple[int, int]]:
    work = blocks.size * BLOCK_WIDTH * n_targets
    n_rounds = work // (workers.n_threads * MAX_TASK) + 1
    n_parts = min(workers.n_threads * n_rounds, work // MIN_TASK + 1)
    return _even_ranges(blocks.shape[1] // TILE_ROWS, n_parts)


def _even_ranges(count: int, n_parts: int) -> list[tuple[int, int]]:
    return list(pairwise(count * part // n_parts for part in range(n_parts + 1)))
