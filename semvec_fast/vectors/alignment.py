"""Compares two spaces by orthogonal Procrustes. The functions are methods of `WordVectors`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from semvec_fast.vectors.arguments import Within, check_amount
from semvec_fast.vectors.neighbours import unit_rows

if TYPE_CHECKING:
    from semvec_fast.vectors.word_vectors import WordVectors

Anchors = Within | Mapping[str, str]
_BLOCK = 4096


def align(
    vectors: "WordVectors", target: "WordVectors", *, anchors: Anchors = None
) -> "WordVectors":
    """New vectors, rotated to lie as near to `target` as they can. Their cosines do not change.

    The fit uses all shared words, or those among `anchors`: words, a number of first words, or a
    dict from these words to the target's, such as translations.
    """
    rotated = vectors.matrix @ _rotation(vectors, target, anchors)
    rotated.flags.writeable = False  # so that it is not copied
    return type(vectors)(
        vectors.words, rotated, counts=vectors.counts, preparation=vectors.preparation
    )


def most_changed(
    vectors: "WordVectors",
    target: "WordVectors",
    k: int = 10,
    *,
    within: Within = None,
    anchors: Anchors = None,
) -> list[tuple[str, float]]:
    """The shared words that lie furthest from their place in `target` after `align`.

    Each comes with its cosine distance. Rare words move by chance, so use `within` to keep to
    frequent ones.
    """
    k = check_amount("k", k)
    rotation = _rotation(vectors, target, anchors)
    rows, target_rows = _shared_rows(vectors, target, within, "within")
    blocks = _unit_blocks(vectors, target, rows, target_rows)
    cosines = np.concatenate(
        [np.einsum("ij,ij->i", own @ rotation, other) for own, other in blocks]
    )
    furthest = np.argsort(cosines, kind="stable")[:k]
    return [(vectors.words[rows[i]], 1 - min(float(cosines[i]), 1)) for i in furthest]


def _rotation(vectors: "WordVectors", target: "WordVectors", anchors: Anchors) -> np.ndarray:
    """The orthogonal R that minimises |AR - B| is UV', where USV' = A'B."""
    if not hasattr(target, "most_changed"):
        raise TypeError(f"target must be WordVectors, not {type(target).__name__}")
    if target.dim != vectors.dim:
        raise ValueError(f"target must also have {vectors.dim} dimensions, not {target.dim}")
    product = np.zeros((vectors.dim, vectors.dim))
    for own, other in _unit_blocks(
        vectors, target, *_shared_rows(vectors, target, anchors, "anchors")
    ):
        product += own.T @ other
    left, _, right = np.linalg.svd(product)
    return (left @ right).astype(np.float32)


def _shared_rows(
    vectors: "WordVectors", target: "WordVectors", chosen: Anchors, name: str
) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(chosen, Mapping):
        rows, target_rows = vectors.indices(chosen), target.indices(chosen.values())
    else:
        subset = vectors._subset(chosen, name)
        rows = np.arange(len(vectors)) if subset is None else subset
        target_rows = target.indices(vectors.words[row] for row in rows.tolist())
    shared = (rows >= 0) & (target_rows >= 0)
    if not shared.any():
        where = "; pass pairs of words as anchors" if chosen is None else f" among {name}"
        raise ValueError(f"the two spaces have no word in common{where}")
    return rows[shared], target_rows[shared]


def _unit_blocks(
    vectors: "WordVectors", target: "WordVectors", rows: np.ndarray, target_rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        yield unit_rows(vectors.matrix[rows[block]]), unit_rows(target.matrix[target_rows[block]])
