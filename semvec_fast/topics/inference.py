"""Topic shares of new documents under fixed topics, and the held-out likelihood built on them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import aligned_zeros, padded_copy, padded_width
from semvec_fast._core.checks import check_memory
from semvec_fast._core.matrices import csr_parts
from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import topic_inference

MAX_PASSES = 50
TOLERANCE = 1e-3  # of a document's tokens that may still move in the last pass
_CELLS_PER_TASK = 1 << 20


def infer_topics(
    counts: sparse.csr_matrix, word_weights: np.ndarray, alpha: np.ndarray, n_threads: int
) -> np.ndarray:
    """p(topic|document). `word_weights` is p(word|topic), one padded row per word."""
    shape = (counts.shape[0], len(alpha))
    check_memory(4.0 * math.prod(shape), "the topic shares", "transform the documents in parts")
    shares = np.empty(shape, np.float32)

    def infer(folder: Any, rows: slice, *documents: np.ndarray) -> None:
        folder.infer(*documents, shares[rows])

    _map_documents(infer, counts, word_weights, alpha, n_threads)
    return shares


def completion_log_likelihood(
    counts: sparse.csr_matrix, word_weights: np.ndarray, alpha: np.ndarray, n_threads: int
) -> float:
    """The mean log probability of half of each document's tokens, given the other half."""

    def complete(folder: Any, rows: slice, *documents: np.ndarray) -> tuple[float, int]:
        offsets, words, values = documents
        held_out = np.empty_like(values)
        topic_inference.hold_out_half(offsets, words, values, held_out)
        observed = values - held_out
        used = np.flatnonzero(observed)
        shares = np.empty((len(offsets) - 1, word_weights.shape[1]), np.float32)
        folder.infer(used.searchsorted(offsets), words[used], observed[used], shares)
        total = folder.log_likelihood(offsets, words, held_out, shares)
        return total, int(held_out.sum(dtype=np.int64))

    parts = _map_documents(complete, counts, word_weights, alpha, n_threads)
    n_held_out = sum(n_tokens for _, n_tokens in parts)
    if n_held_out == 0:
        raise ValueError("no document in X has two words that the model knows, so none is scored")
    return math.fsum(total for total, _ in parts) / n_held_out


def _map_documents(
    task: Callable[..., Any],
    counts: sparse.csr_matrix,
    word_weights: np.ndarray,
    alpha: np.ndarray,
    n_threads: int,
) -> list[Any]:
    if not len(alpha) or word_weights.shape != (counts.shape[1], padded_width(len(alpha))):
        raise ValueError("alpha_, words_ and topic_word_ no longer fit each other; fit again")
    offsets, words, values = csr_parts(counts)
    prior, width = padded_copy(alpha[None])[0], word_weights.shape[1]
    n_bytes = 4.0 * width * np.diff(offsets).max(initial=0)
    check_memory(n_bytes, "the longest document's topics", "split that document")

    def run(part: tuple[int, int]) -> Any:
        bounds = offsets[part[0] : part[1] + 1]
        entries = slice(bounds[0], bounds[-1])
        n_rows = int(np.diff(bounds).max()) + 3
        n_tables = min(topic_inference.MAX_SIDE_BY_SIDE, 1 + _CELLS_PER_TASK // (n_rows * width))
        scratch = aligned_zeros((n_tables, n_rows, width))
        folder = topic_inference.FoldIn(word_weights, prior, scratch, MAX_PASSES, TOLERANCE)
        documents = bounds - bounds[0], words[entries], values[entries].astype(np.int32)
        return task(folder, slice(*part), *documents)

    with Workers(n_threads) as workers:
        work = offsets + np.arange(len(offsets))  # an empty document has a row of shares too
        return workers.map(run, split_rows(work, max(1, _CELLS_PER_TASK // (width + 64))))
