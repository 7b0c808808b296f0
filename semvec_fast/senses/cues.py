"""What a target's two neighbours say about its sense, by examples and verb frames."""

import numpy as np

from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.inventory import PARTS_OF_SPEECH, Inventory
from semvec_fast.senses.lexicon import BOUNDARY, FUNCTION_WORDS, OTHER, Lexicon
from semvec_fast.senses.ragged import row_numbers, take_rows
from semvec_fast.senses.targets import Encoded

_N_CLASSES = OTHER + 1
_PRIOR_EXAMPLES = 10  # a sense's own examples are mixed with this many from its part of speech
_TRANSITIVE = (5, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19, 20, 21, 24, 25, 30, 31)
_PREPOSITIONS = """about across against along around as at by for from in into of off on onto out
over through toward towards under up upon with"""
# The word after a verb, and the numbers of WordNet's sentence frames that allow it.
_FRAMES_BY_NEXT = {
    "the him": _TRANSITIVE,
    "that he": (26, 34),
    "whether how what why if": (26, 29),
    "to": (4, 12, 22, 27, 28),
    _PREPOSITIONS: (1, 2, 4, 12, 13, 22, 27),
    ".": (1, 2),
}
_FRAME_BITS = np.zeros(_N_CLASSES, np.int64)
for _words, _frames in _FRAMES_BY_NEXT.items():
    _FRAME_BITS[[FUNCTION_WORDS.get(w, BOUNDARY) for w in _words.split()]] = sum(
        1 << f for f in _frames
    )


class Cues:
    """Counts the classes of the words next to a synset's name in its examples."""

    def __init__(self, inventory: Inventory, lexicon: Lexicon) -> None:
        self._inventory = inventory
        synsets, classes = _example_slots(inventory, lexicon)
        self._n_examples = np.bincount(synsets, minlength=len(inventory._frames))
        # Only synsets with examples have a row; row 0 serves the rest.
        self._rows = np.cumsum(self._n_examples > 0) * (self._n_examples > 0)
        self._seen = np.zeros((2, self._rows.max() + 1, _N_CLASSES), np.uint8)
        _tally(self._seen, self._rows[synsets], classes)
        counts = np.ones((2, len(PARTS_OF_SPEECH), _N_CLASSES))
        _tally(counts, inventory._pos_numbers[synsets], classes)
        self._usual = counts / counts.sum(axis=2, keepdims=True)

    def features(self, candidates: Candidates, encoded: Encoded) -> list[np.ndarray]:
        """Four columns, with a row for each candidate of each target.

        They are ln P(neighbours | part of speech); ln of how much likelier the neighbours are with
        this sense; whether it is a verb that allows them; and whether its capital letter agrees.
        """
        inventory, targets = self._inventory, candidates.targets
        senses, _ = take_rows(candidates.senses, candidates.group_offsets, candidates.groups)
        rows, synsets = row_numbers(candidates.offsets), inventory._synsets[senses]
        classes = np.minimum(encoded.neighbours((-1, 1), BOUNDARY), OTHER)
        pos_numbers, usual, special = inventory._pos_numbers[synsets], 1.0, 1.0
        for side, seen in enumerate(self._seen):
            neighbours = classes[rows, side]
            share = self._usual[side, pos_numbers, neighbours]
            usual *= share
            special *= seen[self._rows[synsets], neighbours] / share + _PRIOR_EXAMPLES
        special /= (self._n_examples[synsets] + _PRIOR_EXAMPLES) ** 2
        forms = [targets.tokens[position] for position in targets.positions]
        passive = np.array([not form.endswith("ing") for form in forms], bool)
        passive &= classes[:, 0] == FUNCTION_WORDS["is"]
        frames = _FRAME_BITS[np.where(passive, FUNCTION_WORDS["the"], classes[:, 1])]
        # A capital says nothing after punctuation; a small letter always does.
        case = np.where([form.islower() for form in forms], -1, classes[:, 0] != BOUNDARY)
        return [
            np.log(usual),
            np.log(special),
            inventory._frames[synsets] & frames[rows] != 0,
            inventory._traits(senses)[:, 1] * case[rows],
        ]


def _tally(counts: np.ndarray, rows: np.ndarray, classes: np.ndarray) -> None:
    for table, side in zip(counts, classes.T, strict=True):
        np.add.at(table.reshape(-1), rows * _N_CLASSES + side, 1)


def _example_slots(inventory: Inventory, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """For each example with one of its synset's names: the synset, and the classes around it."""
    owners = row_numbers(inventory._text_offsets)
    examples = np.flatnonzero(np.arange(len(owners)) - inventory._text_offsets[owners] >= 2)
    words, offsets = take_rows(lexicon.text, lexicon.text_offsets, examples)
    names, name_offsets = take_rows(
        lexicon.text, lexicon.text_offsets, inventory._text_offsets[owners[examples]]
    )
    rows = row_numbers(offsets)
    named = np.sort(row_numbers(name_offsets) << 32 | names)
    keys = rows << 32 | words
    matches = np.flatnonzero(named[named[:-1].searchsorted(keys)] == keys)
    matches = matches[np.argsort(words[matches] <= OTHER, kind="stable")]  # content words first
    found, firsts = np.unique(rows[matches], return_index=True)
    spans = np.stack([offsets[found], matches[firsts], matches[firsts] + 1, offsets[found + 1]], 1)
    neighbours = Encoded(words, spans, offsets).neighbours((-1, 1), BOUNDARY)
    return owners[examples[found]], np.minimum(neighbours, OTHER)
