"""Accuracy on sense-tagged sentences."""

import reprlib
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semvec_fast.senses.choices import Choices
from semvec_fast.senses.disambiguator import Disambiguator
from semvec_fast.senses.inventory import PARTS_OF_SPEECH, check_pos
from semvec_fast.senses.targets import Sentences, read_targets


class Accuracy(NamedTuple):
    """The shares of right answers among `n_targets`, by the model and by the first sense."""

    n_targets: int
    accuracy: float
    first_sense: float


@dataclass(frozen=True, repr=False)
class SenseReport:
    """The shares of right answers by the model and by the first sense. Printing gives a table."""

    n_targets: int
    accuracy: float
    first_sense: float
    by_pos: dict[str, Accuracy]  # "n", "v", "a" and "r", for the targets that state theirs
    n_unknown: int  # targets that the inventory lacks, which count as wrong

    def __repr__(self) -> str:
        rows = {PARTS_OF_SPEECH[pos]: row for pos, row in self.by_pos.items()}
        rows["all"] = Accuracy(self.n_targets, self.accuracy, self.first_sense)
        lines = [f"{'':9} {'targets':>9} {'accuracy':>9} {'first sense':>12}"]
        lines += [
            f"{name:9} {n:9,} {ours:9.1%} {first:12.1%}" for name, (n, ours, first) in rows.items()
        ]
        if self.n_unknown:
            lines.append(f"Not in the inventory, and so wrong: {self.n_unknown:,}")
        return "\n".join(lines)


def evaluate_senses(
    model: Disambiguator, sentences: Sentences, *, embeddings: np.ndarray | None = None
) -> SenseReport:
    """The accuracy of a `Lesk`, `Selectors` or `SenseClassifier`, beside the first sense's.

    `sentences` are as for `disambiguate_batch`, and each target has "senses": the keys that count
    as right. `embeddings` has a row for each target, if the classifier was fitted with such rows.
    """
    if not isinstance(model, Disambiguator):
        raise TypeError(
            f"model must be a Lesk, Selectors or SenseClassifier, not {reprlib.repr(model)}"
        )
    targets = read_targets(sentences, embeddings)
    if not len(targets):
        raise ValueError("sentences hold no targets, so there is nothing to score")
    answers = targets.answers()
    choices = model._choose(targets)
    firsts = Choices(choices._candidates, np.zeros_like(choices._scores), model._evidence)
    right = np.array(
        [
            [key in keys for key, keys in zip(c.keys, answers, strict=True)]
            for c in (choices, firsts)
        ]
    )
    tags = np.array([check_pos(fields.get("pos")) or "" for fields in targets.fields])
    counts = Counter(tags.tolist())
    by_pos = {
        pos: Accuracy(counts[pos], *right[:, tags == pos].mean(axis=1).tolist())
        for pos in PARTS_OF_SPEECH
        if counts[pos]
    }
    accuracy, first_sense = right.mean(axis=1).tolist()
    return SenseReport(len(targets), accuracy, first_sense, by_pos, choices.keys.count(None))
