"""What a classifier sees of a target. A sparse feature is a 64-bit hash, so no words are saved."""

import reprlib
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semvec_fast._core.matrices import as_dense, build_csr
from semvec_fast.senses.lexicon import FUNCTION_WORDS, Lexicon
from semvec_fast.senses.ragged import offsets_of
from semvec_fast.senses.selectors import Selectors
from semvec_fast.senses.targets import Targets
from semvec_fast.vectors.neighbours import unit_rows

_REACH = 20  # of the bag of words, on each side
_AROUND = [*range(-_REACH, 0), *range(1, _REACH + 1)]
_WINDOW = [-3, -2, -1, 1, 2, 3]
_MULTIPLIER = 0x5851F42D4C957F2D
_FUNCTION_CLASSES = {FUNCTION_WORDS[word]: word for word in ("the", "him", "he", "is")}
_EDGE = 1  # the hash beyond a sentence's ends; 0 is no feature
# The sizes of the features, which set how strongly each is regularised. Chosen on held-out SemCor.
_IN_BAG, _IN_PLACE, _POOLED, _EMBEDDED = 0.3, 0.6, 1.2, 6.0


class Features(NamedTuple):
    """A row for each target. Column j of `codes` has the value `values[j]`."""

    codes: np.ndarray
    values: np.ndarray
    dense: np.ndarray
    embedding_dim: int

    def matrix(self, rows: np.ndarray, known_codes: np.ndarray) -> sparse.csr_matrix:
        """The dense columns, then one for each of the sorted `known_codes`."""
        codes, (n_rows, width) = self.codes[rows], (len(rows), self.dense.shape[1])
        places = known_codes[:-1].searchsorted(codes)
        kept = np.hstack([np.ones((n_rows, width), bool), known_codes[places] == codes])
        columns = np.hstack([np.tile(np.arange(width), (n_rows, 1)), places + width])
        values = np.hstack([self.dense[rows], np.tile(self.values, (n_rows, 1))])
        n_columns = width + len(known_codes)
        matrix = build_csr(offsets_of(kept.sum(axis=1)), columns[kept], values[kept], n_columns)
        matrix.sum_duplicates()
        return matrix


def extract(targets: Targets, lexicon: Lexicon, selectors: Selectors | None) -> Features:
    def hashes(describe: Callable[[str], str], offsets: list[int], outside: int) -> np.ndarray:
        around = targets.around(lambda token: [_hash(describe(token))], offsets, outside)
        return around.astype(np.int64)

    def content(token: str) -> str:
        word = token.lower()
        return lexicon.stem(word) if word[:1].isalnum() and word not in FUNCTION_WORDS else ""

    words = hashes(str.lower, _WINDOW, _EDGE)
    own = np.array([_hash(targets.tokens[position]) for position in targets.positions], np.int64)
    pairs = words[:, 1:4] * _MULTIPLIER + words[:, 2:5]
    in_place = np.column_stack([own, words, pairs, hashes(_shape, _WINDOW, _EDGE)])
    bags = [hashes(content, _AROUND, 0)]
    dense = [_embeddings(targets)]
    if lexicon.vectors.size:
        around = targets.around(lexicon.ids_of, _AROUND, 0)
        dense.append(_POOLED * _pooled(lexicon, around, np.abs(_AROUND) ** -0.5))
    if selectors is not None:
        found = selectors._fillers(targets)
        ids, places = np.unique(found.words, return_inverse=True)
        names, places = [selectors.words_[i] for i in ids], places.reshape(found.words.shape)
        bags.append(np.array([*map(_hash, names)])[places] * (found.counts > 0))
        if lexicon.vectors.size:
            ids = np.array([lexicon.ids_of(name)[0] for name in names])[places] * (found.counts > 0)
            dense.append(_POOLED * _pooled(lexicon, ids, np.ones(ids.shape[1])))
    codes = [_codes(in_place, np.arange(in_place.shape[1]))]
    codes += [_codes(bag, -1 - kind) for kind, bag in enumerate(bags)]
    values = np.full(sum(block.shape[1] for block in codes), _IN_BAG, np.float32)
    values[: in_place.shape[1]] = _IN_PLACE
    return Features(np.hstack(codes), values, np.hstack(dense, dtype=np.float32), dense[0].shape[1])


def _codes(hashes: np.ndarray, kinds: np.ndarray | int) -> np.ndarray:
    return np.where(hashes != 0, hashes * _MULTIPLIER + kinds, 0)


def _hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "surrogatepass")) >> 1


def _shape(token: str) -> str:
    """Stands in for a part-of-speech tag."""
    word = token.lower()
    if word in FUNCTION_WORDS:
        return _FUNCTION_CLASSES.get(FUNCTION_WORDS[word], word)
    if not word[:1].isalpha():
        return "0" if word[:1].isdigit() else "."
    if word != token:
        return "A"
    return next((f"-{end}" for end in ("ing", "ed", "ly", "s") if word.endswith(end)), "-")


def _pooled(lexicon: Lexicon, ids: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of ids, the weighted sum of their vectors, scaled to length 1."""
    offsets = np.arange(len(ids) + 1) * ids.shape[1]
    values = np.tile(weights.astype(np.float32), len(ids))
    sums = build_csr(offsets, ids.ravel(), values, len(lexicon)) @ lexicon.vectors
    return unit_rows(sums[:, : lexicon.dim])


def _embeddings(targets: Targets) -> np.ndarray:
    rows: list[Any] = [fields.get("embedding") for fields in targets.fields]
    if all(row is None for row in rows):
        return np.zeros((len(rows), 0), np.float32)
    shapes = {np.shape(row) for row in rows}
    if len(shapes) > 1 or len(min(shapes)) != 1 or min(shapes) == (0,):
        raise ValueError(
            f"embeddings have the shapes {reprlib.repr(shapes)}; give every target one vector of "
            "the same length"
        )
    return _EMBEDDED * unit_rows(as_dense(rows, "embeddings", np.float32))
