"""Lesk's algorithm: choose the sense whose description best matches the context."""

import reprlib
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_bool
from semvec_fast._core.parameters import Parameterised
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.senses.choices import Candidates, Choices, Evidence
from semvec_fast.senses.disambiguator import Disambiguator, InventoryLike, as_inventory
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.scoring import Scoring, SharedWords, Signatures
from semvec_fast.vectors.word_vectors import WordVectors


class Lesk(Parameterised, Disambiguator):
    """Chooses senses from their descriptions. There is nothing to fit.

    `inventory` is a `WordNet`; None, for the installed one; or your own senses, most frequent
    first, as {word: {key: gloss}} or {word: [gloss]}. The default algorithm weighs each sense's
    frequency, the words that its own and related glosses share with the context, how well the
    neighbouring words fit its examples and, with `vectors`, the cosine of glosses and context.

    `simplified=True` is the textbook algorithm: the most distinct words, stop words aside, that a
    gloss and its examples share with the sentence, with ties to the most frequent sense. `n_jobs`
    is the number of threads for batches.
    """

    _prepared: Scoring | None = None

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

    def _model(self) -> Any:
        """Prepared at the first use, and again after an option is replaced."""
        if self._prepared is None:
            self._prepared = _prepare(self.inventory, self.vectors, self.simplified, self.n_jobs)
        return self._prepared

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).update({"_prepared": None, name: value})

    def _inventory(self) -> Inventory:
        return self._model().inventory

    def _logits(self, candidates: Candidates) -> np.ndarray:
        return self._model().logits(candidates)

    def _scores(self, candidates: Candidates) -> np.ndarray:
        return self._logits(candidates) if self.simplified else super()._scores(candidates)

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


def _prepare(inventory: Any, vectors: Any, simplified: Any, n_jobs: Any) -> Scoring:
    if not isinstance(vectors, WordVectors | None):
        raise TypeError(f"vectors must be WordVectors or None, not {reprlib.repr(vectors)}")
    if check_bool("simplified", simplified) and vectors is not None:
        raise ValueError("simplified Lesk uses no vectors; leave out one of the two options")
    n_threads = resolve_n_jobs(n_jobs)
    if simplified:
        return SharedWords(as_inventory(inventory), n_threads)
    return Signatures(as_inventory(inventory), vectors, n_threads)
