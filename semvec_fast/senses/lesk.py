"""Lesk's algorithm: choose the sense whose description best matches the context."""

import reprlib
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_bool
from semvec_fast._core.storage import Persistent
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.senses.choices import Candidates, Choices, Evidence
from semvec_fast.senses.cues import Cues
from semvec_fast.senses.disambiguator import Disambiguator, InventoryLike, as_inventory
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.lexicon import Lexicon
from semvec_fast.senses.signatures import Signatures
from semvec_fast.vectors.word_vectors import WordVectors

FEATURES = ("prior", "document", "nearby", "cosine", "pos", "examples", "frames", "capital")
# Fitted by `python -m benchmarks.tune_lesk`.
WEIGHTS = np.array([0.9, 8.4, 0.36, 0.0, 1.0, 0.41, 0.62, 1.5])
WEIGHTS_WITH_VECTORS = np.array([0.91, 4.9, 0.18, 5.1, 1.0, 0.39, 0.63, 1.4])


class Lesk(Persistent, Disambiguator):
    """Chooses senses from their descriptions. There is nothing to fit.

    `inventory` is a `WordNet`; None, for the installed one; or your own senses, most frequent
    first, as {word: {key: gloss}} or {word: [gloss]}. The default algorithm weighs each sense's
    frequency, the words that its own and related glosses share with the context, how well the
    neighbouring words fit its examples and, with `vectors`, the cosine of glosses and context.

    `simplified=True` is the textbook algorithm: the most distinct words, stop words aside, that a
    gloss and its examples share with the sentence, with ties to the most frequent sense. `n_jobs`
    is the number of threads for batches.
    """

    def __init__(
        self,
        inventory: InventoryLike = None,
        vectors: WordVectors | None = None,
        *,
        simplified: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.inventory = inventory
        self.vectors = vectors
        self.simplified = simplified
        self.n_jobs = n_jobs

    def __getstate__(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def _model(self) -> "_Model":
        """Prepared at the first use, and again after an option is replaced."""
        options = (self.inventory, self.vectors, self.simplified, self.n_jobs)
        model = getattr(self, "_prepared", None)
        if model is None or any(a is not b for a, b in zip(options, model.options, strict=True)):
            model = self._prepared = _Model(*options)
        return model

    def _inventory(self) -> Inventory:
        return self._model().inventory

    def _features(self, candidates: Candidates) -> list[np.ndarray]:
        """A column for each of FEATURES."""
        model = self._model()
        encoded = model.lexicon.encode(candidates.targets)
        overlaps = model.signatures.features(candidates, encoded, model.n_threads)
        if model.cues is None:
            return [overlaps[:, 0]]
        return [candidates.log_priors(), *overlaps.T, *model.cues.features(candidates, encoded)]

    def _weights(self) -> np.ndarray:
        return WEIGHTS if self.vectors is None else WEIGHTS_WITH_VECTORS

    def _logits(self, candidates: Candidates) -> np.ndarray:
        logits = np.zeros(candidates.offsets[-1])
        for weight, column in zip(self._weights(), self._features(candidates), strict=True):
            logits += weight * column
        return logits

    def _scores(self, candidates: Candidates) -> np.ndarray:
        if self.simplified:
            return self._features(candidates)[0].astype(np.float64)
        return super()._scores(candidates)

    def _evidence(self, choices: Choices, target: int) -> Evidence:
        if not self.simplified:
            return super()._evidence(choices, target)
        lexicon, targets = self._model().lexicon, choices._candidates.targets
        tokens, fields = targets.surroundings(target, len(targets.tokens))
        synset = self._inventory()._synsets[choices[target]._number]
        unmet = set(
            lexicon.synset_words[slice(*lexicon.synset_offsets[synset : synset + 2])].tolist()
        )
        unmet.difference_update(lexicon.ids_of(tokens[fields["index"]]))
        evidence = []
        for token in tokens:
            if shared := unmet.intersection(lexicon.ids_of(token)):
                evidence.append((token, float(len(shared))))
                unmet -= shared
        return evidence


class _Model:
    def __init__(self, inventory: Any, vectors: Any, simplified: Any, n_jobs: Any) -> None:
        self.options = (inventory, vectors, simplified, n_jobs)
        if not isinstance(vectors, WordVectors | None):
            raise TypeError(f"vectors must be WordVectors or None, not {reprlib.repr(vectors)}")
        if check_bool("simplified", simplified) and vectors is not None:
            raise ValueError("simplified Lesk uses no vectors; leave out one of the two options")
        self.n_threads = resolve_n_jobs(n_jobs)
        self.inventory = as_inventory(inventory)
        self.lexicon = Lexicon(self.inventory, vectors, simplified)
        self.signatures = Signatures(self.inventory, self.lexicon, simplified)
        self.cues = None if simplified else Cues(self.inventory, self.lexicon)
