"""What every way of choosing senses offers."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from semvec_fast.senses.choices import Candidates, Choice, Choices, Evidence
from semvec_fast.senses.inventory import Glossary, Inventory, content_pos
from semvec_fast.senses.lexicon import FUNCTION_WORDS
from semvec_fast.senses.targets import (
    Sentences,
    Targets,
    as_tokens,
    read_targets,
    sentence_targets,
)
from semvec_fast.senses.wordnet import WordNet

InventoryLike = WordNet | Mapping[str, Any] | None
EVIDENCE_REACH = 50  # tokens on each side


def as_inventory(inventory: Any) -> Inventory:
    if inventory is None:
        return WordNet()
    if isinstance(inventory, Mapping):
        return Glossary(inventory)
    if not isinstance(inventory, Inventory):
        raise TypeError(
            "inventory must be a WordNet, a mapping of words to their glosses, or None, not "
            f"{reprlib.repr(inventory)}"
        )
    return inventory


class Disambiguator:
    """Chooses senses. A subclass gives each candidate a logit."""

    def disambiguate(
        self,
        tokens: Sequence[str],
        index: int,
        lemma: str | None = None,
        pos: str | None = None,
        *,
        context: Sequence[str] | None = None,
        **fields: Any,
    ) -> Choice:
        """The sense of `tokens[index]`. A word that the inventory lacks is a KeyError.

        Without `lemma` or `pos`, every lemma and part of speech that the token could be competes.
        `context` has the tokens of the rest of the document. `fields` are a target's others:
        `dependency` for selectors that were fitted on triples, `embedding` for a classifier.
        """
        if fields and (unknown := fields.keys() - {"dependency", "embedding"}):
            raise TypeError(f"disambiguate has no option {min(unknown)!r}")
        fields["index"], fields["lemma"], fields["pos"] = index, lemma, pos
        targets = sentence_targets(tokens, [fields], context)
        choices = self._choose(targets)
        if choices._senses[0] < 0:
            word = reprlib.repr(targets.tokens[targets.positions[0]] if lemma is None else lemma)
            raise KeyError(
                f"the inventory has no sense of {word}" + (f" as {pos!r}" if pos else "")
            )
        return Choice(choices, 0)

    def disambiguate_all(
        self,
        tokens: Sequence[str],
        pos: Sequence[str | None] | None = None,
        *,
        context: Sequence[str] | None = None,
    ) -> list[Choice | None]:
        """A choice for each content word that the inventory has, and None for other tokens.

        `pos` has a tag for each token. Without tags, content words are those not on the stop list.
        """
        tokens = as_tokens(tokens)
        fields = list(_content_words(tokens, pos))
        choices = self._choose(sentence_targets(tokens, fields, context))
        by_index = {target["index"]: choice for target, choice in zip(fields, choices, strict=True)}
        return list(map(by_index.get, range(len(tokens))))

    def disambiguate_batch(
        self, sentences: Sentences, *, embeddings: np.ndarray | None = None
    ) -> Choices:
        """A choice for every target of many sentences, far faster than one at a time.

        `sentences` are records, or a JSON Lines file of them: {"document": name, "tokens": [...],
        "targets": [{"index": 2, "lemma": "say", "pos": "v"}]}. Sentences of one document are each
        other's context. "document", "lemma" and "pos" may be left out. `embeddings` has a row
        for each target, if the classifier was fitted with such rows.
        """
        return self._choose(read_targets(sentences, embeddings))

    def _inventory(self) -> Inventory:
        raise NotImplementedError

    def _logits(self, candidates: Candidates) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, candidates: Candidates) -> np.ndarray:
        scores = self._logits(candidates)
        candidates.softmax(scores)
        return scores

    def _choose(self, targets: Targets) -> Choices:
        candidates = Candidates(self._inventory(), targets)
        return Choices(candidates, self._scores(candidates), self._evidence)

    def _evidence(self, choices: Choices, target: int) -> Evidence:
        """How far the choice's log odds fall when each nearby word is blanked out."""
        targets, rank = choices._candidates.targets, choices._rank(target)
        if len(choices._candidates.of(target)) == 1:
            return []
        words, variants = _without_each_word(targets, target)
        logits = self._logits(Candidates(self._inventory(), variants)).reshape(len(variants), -1)
        log_odds = logits[:, rank] - np.logaddexp.reduce(np.delete(logits, rank, axis=1), axis=1)
        return list(zip(words, (log_odds[0] - log_odds[1:]).tolist(), strict=True))


def _content_words(tokens: list[str], tags: Any) -> Iterable[dict[str, Any]]:
    if tags is None:
        return (
            {"index": i} for i, token in enumerate(tokens) if token.lower() not in FUNCTION_WORDS
        )
    if isinstance(tags, str) or len(tags) != len(tokens):
        raise ValueError(f"pos must have one tag for each of the {len(tokens)} tokens")
    return ({"index": i, "pos": pos} for i, pos in enumerate(map(content_pos, tags)) if pos)


def _without_each_word(targets: Targets, target: int) -> tuple[list[str], Targets]:
    """The words near a target; and its surroundings, first whole and then without each of them."""
    tokens, fields = targets.surroundings(target, EVIDENCE_REACH)
    words = list(dict.fromkeys(token for token in tokens if token != tokens[fields["index"]]))
    variants = Targets()
    for document, word in enumerate([None, *words]):
        variants.add(["" if token == word else token for token in tokens], [fields], document)
    return words, variants
