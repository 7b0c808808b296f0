"""The senses that targets could have, and the ones chosen."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from semvec_fast._kernels import overlap, records
from semvec_fast.senses.inventory import Inventory, Sense
from semvec_fast.senses.ragged import flatten, offsets_of, take_rows
from semvec_fast.senses.targets import Targets

Evidence = list[tuple[str, float]]


class Candidates:
    """Targets with the same lemma and part of speech form a group, which has one list of senses.

    A target's scores stand at `offsets[target]:offsets[target + 1]`, in the order of that list.
    """

    def __init__(self, inventory: Inventory, targets: Targets) -> None:
        self.inventory, self.targets = inventory, targets
        words, self.groups = records.group(targets.tokens, targets.positions, targets.fields)
        self.lists = [inventory._candidates(*word) for word in words]
        self.senses, self.group_offsets = flatten(self.lists)
        self.offsets = offsets_of((self.group_offsets[1:] - self.group_offsets[:-1])[self.groups])

    def of(self, target: int) -> Sequence[int]:
        return self.lists[self.groups[target]]

    def log_priors(self) -> np.ndarray:
        priors = self.inventory._traits(self.senses)[:, 0]
        return take_rows(priors, self.group_offsets, self.groups)[0]

    def span(self, target: int) -> slice:
        return slice(*self.offsets[target : target + 2].tolist())


class Choices(Sequence["Choice | None"]):
    """A `Choice` for each target, in order, or None where the inventory lacks the word."""

    def __init__(
        self,
        candidates: Candidates,
        scores: np.ndarray,
        explain: Callable[["Choices", int], Evidence],
    ) -> None:
        self._candidates, self._scores, self._explain = candidates, scores, explain
        self._ranks = overlap.best_in_rows(scores, candidates.offsets)

    def __len__(self) -> int:
        return len(self._ranks)

    def __getitem__(self, target: Any) -> Any:
        if isinstance(target, slice):
            return [self[number] for number in range(len(self))[target]]
        return Choice(self, range(len(self))[target]) if self._ranks[target] >= 0 else None

    def __iter__(self) -> Iterator["Choice | None"]:
        return (
            Choice(self, n) if rank >= 0 else None for n, rank in enumerate(self._ranks.tolist())
        )

    def __repr__(self) -> str:
        return f"<Choices for {len(self):,} targets>"

    @cached_property
    def keys(self) -> list[str | None]:
        """The chosen senses' keys: far quicker than asking each `Choice`."""
        candidates, known = self._candidates, self._ranks >= 0
        senses = np.full(len(self), -1)
        senses[known] = candidates.senses[
            (candidates.group_offsets[candidates.groups] + self._ranks)[known]
        ]
        chosen = senses.tolist()
        keys = {sense: candidates.inventory._key(sense) for sense in set(chosen) if sense >= 0}
        return list(map(keys.get, chosen))


class Choice:
    """The `sense` that a target means, with its `score` and the `evidence` for it."""

    def __init__(self, choices: Choices, target: int) -> None:
        self._choices, self._target = choices, target
        self._inventory = choices._candidates.inventory
        self._number = choices._candidates.of(target)[choices._ranks[target]]

    @cached_property
    def sense(self) -> Sense:
        return self._inventory._sense(self._number)

    @property
    def key(self) -> str:
        return self._inventory._key(self._number)

    @property
    def name(self) -> str:
        return self.sense.name

    @property
    def gloss(self) -> str:
        return self.sense.gloss

    @property
    def score(self) -> float:
        """A probability; for simplified Lesk, the number of shared words."""
        return max(self._scores)

    @property
    def ranking(self) -> list[tuple[Sense, float]]:
        """Every candidate with its score, best first."""
        senses = map(self._inventory._sense, self._choices._candidates.of(self._target))
        return sorted(zip(senses, self._scores, strict=True), key=lambda pair: -pair[1])

    @cached_property
    def evidence(self) -> Evidence:
        """The words that speak for this sense, with their weights, strongest first."""
        evidence = self._choices._explain(self._choices, self._target)
        return sorted((pair for pair in evidence if pair[1] >= 0.01), key=lambda pair: -pair[1])

    @property
    def _scores(self) -> list[float]:
        return self._choices._scores[self._choices._candidates.span(self._target)].tolist()

    def __repr__(self) -> str:
        return f"<Choice {self.name}, score {self.score:.3g}: {self.gloss}>"
