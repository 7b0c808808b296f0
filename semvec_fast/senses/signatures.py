"""Compares candidates' signatures with their targets' contexts."""

from queue import Empty, SimpleQueue

import numpy as np

from semvec_fast._core.threads import Workers, split_rows
from semvec_fast._kernels import overlap
from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.lexicon import OTHER, Lexicon
from semvec_fast.senses.ragged import distinct_in_rows, offsets_of, row_numbers
from semvec_fast.senses.targets import Encoded

REACH = 50  # the words on each side that count as nearby, each by 1 / sqrt(distance)
DECAY = (np.r_[REACH:0:-1, 1 : REACH + 1] ** -0.5).astype(np.float32)
SPREAD = 3.0  # the mass of a sense's neighbours together, and of theirs, when its own is 1
FLOOR = 30.0  # added to a signature's size, so that a short gloss is not overrated
_FROM_SIGNATURE = 0.3  # the odds that a context word comes from the signature, not from any gloss
_UNSEEN_WORDS = 100_000  # added to the glosses' size, so that a small glossary's words are rare too
_SHORT_DOCUMENT = 50.0  # added to a document's size, so that a short one counts for less
_CANDIDATES_PER_TASK = 1 << 13
_Bags = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Signatures:
    """With `literal`, a signature is a set of words, and the only context is the sentence."""

    def __init__(self, inventory: Inventory, lexicon: Lexicon, literal: bool) -> None:
        self._inventory, self._literal = inventory, literal
        rarity = (
            _FROM_SIGNATURE * (len(lexicon.synset_words) + _UNSEEN_WORDS) / lexicon.n_synsets_with
        )
        self.scorer_arguments = (
            lexicon.synset_words,
            lexicon.synset_offsets,
            inventory._link_targets,
            inventory._link_offsets,
            rarity.astype(np.float32),
            lexicon.vectors,
            DECAY,
            0 if literal else SPREAD,
            FLOOR,
        )
        self._idle_scorers: SimpleQueue[overlap.Scorer] = SimpleQueue()

    def features(self, candidates: Candidates, encoded: Encoded, n_threads: int) -> np.ndarray:
        """Three columns: the overlap with the document, that with nearby words, and a cosine."""
        out = np.zeros((candidates.offsets[-1], 3), np.float32)
        contexts = (encoded.words, encoded.spans, *self._bags(candidates, encoded))
        synsets = self._inventory._synsets[candidates.senses]
        senses = (candidates.groups, synsets, candidates.group_offsets, candidates.offsets)
        sizes = candidates.offsets[1:] - candidates.offsets[:-1]
        order = candidates.groups.argsort(kind="stable")
        order = order[sizes[order] > (0 if self._literal else 1)]

        def score(bounds: tuple[int, int]) -> None:
            try:
                scorer = self._idle_scorers.get_nowait()
            except Empty:
                scorer = overlap.Scorer(*self.scorer_arguments)
            scorer.score(*contexts, order[slice(*bounds)], *senses, out)
            self._idle_scorers.put(scorer)

        with Workers(n_threads) as workers:
            workers.map(score, split_rows(offsets_of(sizes[order]), _CANDIDATES_PER_TASK))
        return out

    def _bags(self, candidates: Candidates, encoded: Encoded) -> _Bags:
        """The words, weights and offsets of each document's bag, and each target's bag."""
        targets = candidates.targets
        bags = (
            np.arange(len(targets.documents))
            if self._literal
            else np.array(targets.documents, np.int64)
        )
        kept = encoded.words > OTHER
        rows = bags[row_numbers(encoded.sentence_offsets)[kept]]
        words, counts, offsets = distinct_in_rows(encoded.words[kept], rows, len(bags))
        if self._literal:
            weights = np.ones(len(words))
        else:
            weights, rows = np.sqrt(counts), row_numbers(offsets)
            weights /= (np.bincount(rows, weights) + _SHORT_DOCUMENT)[rows]
        return words, weights.astype(np.float32), offsets, bags[targets.sentences]
