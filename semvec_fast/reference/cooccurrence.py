"""Windowed counts and their PMI, in plain NumPy and SciPy."""

import numpy as np
from scipy import sparse


def count_windows(
    ids: np.ndarray,
    bounds: np.ndarray,
    n_words: int,
    window: int,
    side: str = "both",
    weighting: str = "count",
) -> sparse.csr_matrix:
    """Pairs at each distance within the segments ids[bounds[i]:bounds[i + 1]]."""
    lengths = np.diff(bounds)
    segment = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    right = sparse.csr_matrix((n_words, n_words), dtype=np.int32)
    for distance in range(1, min(window + 1, lengths.max(initial=0))):
        together = segment[:-distance] == segment[distance:]
        pairs = ids[:-distance][together], ids[distance:][together]
        weights = {"harmonic": 1 / distance, "linear": (window + 1 - distance) / window}
        values = np.full(len(pairs[0]), weights.get(weighting, np.int32(1)))
        right += sparse.csr_matrix((values, pairs), shape=right.shape)
    matrix = right if side == "right" else right.T.tocsr() if side == "left" else right + right.T
    return matrix.sign() if weighting == "binary" else matrix


def association(
    counts: sparse.csr_matrix, measure: str, smoothing: float = 1.0, shift: float = 1.0
) -> sparse.csr_matrix:
    """The pmi, ppmi or npmi of a matrix that stores no zeros."""
    row_sums = np.asarray(counts.sum(axis=1), float).ravel()
    column_sums = np.asarray(counts.sum(axis=0), float).ravel()
    contexts = column_sums**smoothing * (column_sums > 0)
    expected = np.repeat(row_sums * shift / contexts.sum(), np.diff(counts.indptr))
    expected *= contexts[counts.indices]
    scores = np.log(counts.data / expected)
    if measure == "npmi":
        scores /= np.log(row_sums.sum() / counts.data)
    result = sparse.csr_matrix((scores, counts.indices.copy(), counts.indptr.copy()), counts.shape)
    if measure == "ppmi":
        np.maximum(scores, 0, out=result.data)
        result.eliminate_zeros()
    return result
