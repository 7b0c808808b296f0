"""The two forms of Lesk's algorithm, prepared for an inventory, and their settings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from semvec_fast._core.threads import Workers
from semvec_fast._kernels.overlap import Scorer
from semvec_fast._kernels.sense_cues import Tables
from semvec_fast._kernels.shared_words import Counter
from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.cues import cue_tables
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.lexicon import OTHER, Lexicon
from semvec_fast.vectors.word_vectors import WordVectors

FEATURES = ("document", "nearby", "cosine", "prior", "pos", "examples", "frames", "capital")
# Fitted by `python -m benchmarks.tune_lesk`.
WEIGHTS = (8.4, 0.36, 0.0, 0.9, 1.0, 0.41, 0.62, 1.5)
WEIGHTS_WITH_VECTORS = (4.9, 0.18, 5.1, 0.91, 1.0, 0.39, 0.63, 1.4)
REACH = 50  # the words on each side that count as nearby, each by 1 / sqrt(distance)
DECAY = (np.r_[REACH:0:-1, 1 : REACH + 1] ** -0.5).astype(np.float32)
SPREAD = 3.0  # the mass of a sense's neighbours together, and of theirs, when its own is 1
FLOOR = 30.0  # added to a signature's size, so that a short gloss is not overrated
_FROM_SIGNATURE = 0.3  # the odds that a context word comes from the signature, not from any gloss
_UNSEEN_WORDS = 100_000  # added to the glosses' size, so that a small glossary's words are rare too
_SHORT_DOCUMENT = 50.0  # added to a document's size, so that a short one counts for less
_SHELF_SIZE = 1 << 23  # values of 4 bytes
_SMALL_JOB = 2000  # targets, whose signatures all fit on the shelf
_CANDIDATES_PER_TASK = 1 << 13
_TARGETS_PER_TASK = 1 << 14


class Scoring:
    """Lends kernels, which own scratch space, to whichever threads ask."""

    _new_kernel: Callable[..., Any]

    def __init__(self, inventory: Inventory, lexicon: Lexicon, n_threads: int) -> None:
        self.inventory, self.lexicon, self.n_threads = inventory, lexicon, n_threads
        self._synset_words = {
            "synsets": inventory._synsets,
            "words": lexicon.synset_words,
            "word_offsets": lexicon.synset_offsets,
        }
        self._idle: list[Any] = []

    def logits(self, candidates: Candidates) -> np.ndarray:
        raise NotImplementedError

    def _borrow(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_kernel(**self._synset_words)

    def _run(self, task: Callable[[Any], None], parts: Sequence[Any]) -> None:
        if len(parts) == 1:  # setting up Workers would outlast one target
            task(parts[0])
        else:
            with Workers(self.n_threads) as workers:
                workers.map(task, parts)


class SharedWords(Scoring):
    """The simplified algorithm."""

    def __init__(self, inventory: Inventory, n_threads: int) -> None:
        super().__init__(
            inventory, Lexicon(inventory, None, literal=True, n_threads=n_threads), n_threads
        )
        self._new_kernel = partial(Counter, n_words=len(self.lexicon))

    def logits(self, candidates: Candidates) -> np.ndarray:
        text, counts = self.lexicon.encode(candidates.targets), np.empty(candidates.size)

        if candidates.n_targets <= _TARGETS_PER_TASK:
            self._count(candidates, text, counts, 0)
        else:
            starts = range(0, candidates.n_targets, _TARGETS_PER_TASK)
            self._run(partial(self._count, candidates, text, counts), starts)
        return counts

    def _count(self, candidates: Candidates, text: Any, counts: np.ndarray, start: int) -> None:
        counter, stop = self._borrow(), min(start + _TARGETS_PER_TASK, candidates.n_targets)
        counter.count(candidates, text, start, stop, counts)
        self._idle.append(counter)


class Signatures(Scoring):
    """The default algorithm: a sum of FEATURES, by `weights`. A word's only sense is left at 0."""

    def __init__(self, inventory: Inventory, vectors: WordVectors | None, n_threads: int) -> None:
        lexicon = Lexicon(inventory, vectors, literal=False, n_threads=n_threads)
        super().__init__(inventory, lexicon, n_threads)
        self.weights: Sequence[float] = WEIGHTS if vectors is None else WEIGHTS_WITH_VECTORS
        self._cues = Tables(**cue_tables(inventory, lexicon))
        n_words = len(lexicon.synset_words) + _UNSEEN_WORDS
        self._new_kernel = partial(
            Scorer,
            links=inventory._link_targets,
            link_offsets=inventory._link_offsets,
            rarity=(_FROM_SIGNATURE * n_words / lexicon.n_synsets_with).astype(np.float32),
            vectors=lexicon.vectors,
            decay=DECAY,
            spread=SPREAD,
            floor=FLOOR,
            short_document=_SHORT_DOCUMENT,
            first_content=OTHER + 1,
            shelf_size=min(_SHELF_SIZE, 1000 + 1000 * len(inventory._frames)),
            small_job=_SMALL_JOB,
        )

    def logits(self, candidates: Candidates) -> np.ndarray:
        text, logits = self.lexicon.encode(candidates.targets), np.zeros(candidates.size)
        scorer = self._borrow()
        bags = scorer.bags(text, candidates.targets.documents)
        self._idle.append(scorer)

        def score(part: tuple[int, int]) -> None:
            scorer, (start, stop) = self._borrow(), part
            scorer.add(candidates, text, bags, start, stop, self.weights[:3], logits)
            self._idle.append(scorer)
            self._cues.add(candidates, text, start, stop, self.weights[3:], logits)

        self._run(score, candidates.parts(_CANDIDATES_PER_TASK))
        return logits
