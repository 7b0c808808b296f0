"""An inventory's texts as word ids.

The lowest ids stand for punctuation and for classes of function words. OTHER is any word that has
no id of its own, and only the ids above it count in an overlap.
"""

from collections.abc import Callable
from itertools import count, filterfalse

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, padded_width
from semvec_fast._kernels.records import Encoded
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.ragged import distinct_in_rows, row_numbers
from semvec_fast.senses.targets import Targets
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.stop_words import ENGLISH
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.neighbours import unit_rows
from semvec_fast.vectors.word_vectors import WordVectors

_CLASSES = [
    "a an the this these those his her its their my your our some any no each every",
    "him them me us it you himself herself themselves itself myself",
    "he she they we i",
    "is are was were be been am being",
]
BOUNDARY = 0
FUNCTION_WORDS = {word: number for number, word in enumerate((*ENGLISH, "t"), 1)}
FUNCTION_WORDS |= {w: FUNCTION_WORDS[line.split()[0]] for line in _CLASSES for w in line.split()}
OTHER = max(FUNCTION_WORDS.values()) + 1
_CACHED_TOKENS = 200_000
_VECTOR_WORDS = 200_000  # read from the top of a set of vectors, where the frequent words are


class Lexicon:
    """`synset_words` has the distinct content words of each synset's names, gloss and examples.

    `vectors` has a row for each id, whose length is the word's idf.
    With `literal`, words are not reduced to their stems, and names are left out.
    """

    def __init__(
        self, inventory: Inventory, vectors: WordVectors | None, literal: bool, n_threads: int
    ) -> None:
        self.stem: Callable[[str], str] = str if literal else inventory._stem
        self._ids: dict[str, int] = {}  # by stem
        self._known = dict(FUNCTION_WORDS)  # by word
        self._tokenizer = Tokenizer()
        self._token_ids: dict[str, object] = {}
        corpus = Corpus.from_texts(inventory._texts, n_jobs=n_threads, progress=False)
        self.text = (self._number if literal else self._add_words)(corpus.words)[corpus.ids]
        self.text_offsets = corpus.offsets
        self.dim = 0 if vectors is None else vectors.dim
        vector_ids, vector_rows = self._add_vector_words(vectors)
        synset_offsets = corpus.offsets[inventory._text_offsets]
        kept = self.text > OTHER
        if literal:
            is_name = np.zeros(len(corpus), bool)
            is_name[inventory._text_offsets[:-1]] = True
            kept &= ~is_name[row_numbers(corpus.offsets)]
        self.synset_words, self.synset_offsets = distinct_in_rows(
            self.text[kept], row_numbers(synset_offsets)[kept], len(synset_offsets) - 1
        )
        self.n_synsets_with = np.bincount(self.synset_words, minlength=len(self)) + 1  # smoothed
        self.vectors = aligned_zeros((len(self), padded_width(self.dim)))
        if vectors is not None and len(vector_ids):
            counts = self.n_synsets_with[vector_ids]
            idf = np.log1p(len(synset_offsets) / counts, dtype=np.float32)[:, None]
            self.vectors[vector_ids, : self.dim] = idf * _whitened(
                vectors.matrix[vector_rows], counts
            )

    def __len__(self) -> int:
        return OTHER + 1 + len(self._ids)

    def _number(self, words: list[str]) -> np.ndarray:
        """`_add_words` for the first, distinct words, if they are their own stems."""
        self._ids = self._known = dict(zip(words, count(len(self))))
        ids = np.arange(OTHER + 1, len(self), dtype=np.int32)
        for word, number in FUNCTION_WORDS.items():
            if word in self._known:
                ids[self._known[word] - OTHER - 1] = number
        self._known.update(FUNCTION_WORDS)
        return ids

    def _add_words(self, words: list[str]) -> np.ndarray:
        """Gives their ids."""
        known, ids = self._known, self._ids
        new = list(filterfalse(known.__contains__, words))
        stems = list(map(self.stem, new))
        ids.update(zip(dict.fromkeys(filterfalse(ids.__contains__, stems)), count(len(self))))
        known.update(zip(new, map(ids.__getitem__, stems), strict=True))
        return np.fromiter(map(known.__getitem__, words), np.int32, len(words))

    def encode(self, targets: Targets) -> Encoded:
        if len(self._token_ids) > _CACHED_TOKENS:
            self._token_ids = {}
        return Encoded(targets, self._token_ids, self.ids_of)

    def ids_of(self, token: str) -> tuple[int, ...]:
        """One id or more: "took_place" has two."""
        if (number := self._known.get(token.lower())) is not None:
            return (number,)
        text = token.replace("_", " ")
        is_plain = text.isascii() and text.replace(" ", "").isalnum()
        words = text.lower().split() if is_plain else self._tokenizer(text)
        ids = [self._known.get(word) or self._ids.get(self.stem(word), OTHER) for word in words]
        return tuple(ids) or (BOUNDARY,)

    def _add_vector_words(self, vectors: WordVectors | None) -> tuple[np.ndarray, np.ndarray]:
        """The ids that have a vector, and the row of each one's most frequent form."""
        words = [] if vectors is None else vectors.words[:_VECTOR_WORDS]
        # Punctuation and phrases get no id, so that tokens are split as they are without vectors.
        rows = np.flatnonzero([word[:1].isalnum() and "_" not in word for word in words])
        ids = self._add_words([words[row].lower() for row in rows.tolist()])
        ids, firsts = np.unique(ids, return_index=True)
        return ids[ids > OTHER], rows[firsts[ids > OTHER]]


def _whitened(matrix: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Unit vectors without the mean that all text shares, and with its main axes damped."""
    shares = (counts / counts.sum()).astype(np.float32)
    units = unit_rows(matrix)
    units = unit_rows(units - shares @ units)
    variances, axes = np.linalg.eigh((units.T * shares) @ units)
    return unit_rows(units @ (axes * np.maximum(variances, 1e-4) ** -0.25))
