"""The senses that targets could have, and the ones chosen."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from semvec_fast._kernels.records import Groups
from semvec_fast.senses.inventory import Sense
from semvec_fast.senses.ragged import take_rows

Evidence = list[tuple[str, float]]


class Candidates(Groups):
    """The senses that `targets` could have in `inventory`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidates, (self.inventory, self.targets)

    def log_priors(self) -> np.ndarray:
        priors = self.inventory._log_priors(self.senses)
        return take_rows(priors, self.group_offsets, self.groups)[0]


class Choices(Sequence["Choice | None"]):
    """A `Choice` for each target, in order, or None where the inventory lacks the word."""

    def __init__(
        self,
        candidates: Candidates,
        scores: np.ndarray,
        explain: Callable[["Choices", int], Evidence],
    ) -> None:
        self._candidates, self._scores, self._explain = candidates, scores, explain
        self._senses = candidates.best_senses(scores)

    def __len__(self) -> int:
        return len(self._senses)

    def __getitem__(self, target: Any) -> Any:
        if isinstance(target, slice):
            return [self[number] for number in range(len(self))[target]]
        return Choice(self, range(len(self))[target]) if self._senses[target] >= 0 else None

    def __iter__(self) -> Iterator["Choice | None"]:
        return (Choice(self, n) if sense >= 0 else None for n, sense in enumerate(self._senses))

    def __repr__(self) -> str:
        return f"<Choices for {len(self):,} targets>"

    @cached_property
    def keys(self) -> list[str | None]:
        """The chosen senses' keys: far quicker than asking each `Choice`."""
        return self._candidates.inventory._keys_of(self._senses)

    def _rank(self, target: int) -> int:
        return self._candidates.of(target).index(self._senses[target])


class Choice:
    """The `sense` that a target means, with its `score` and the `evidence` for it."""

    def __init__(self, choices: Choices, target: int) -> None:
        self._choices, self._target = choices, target
        self._inventory = choices._candidates.inventory
        self._number = choices._senses[target]

    @cached_property
    def sense(self) -> Sense:
        """The chosen sense, with its lemma, examples and synonyms."""
        return self._inventory._sense(self._number)

    @property
    def key(self) -> str:
        """The sense's key, such as "bank%1:14:00::"."""
        return self._inventory._key(self._number)

    @property
    def name(self) -> str:
        """The sense's name, such as "bank.n.02"."""
        return self.sense.name

    @property
    def gloss(self) -> str:
        """The sense's definition."""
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
