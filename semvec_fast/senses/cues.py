"""What a target's two neighbours say about its sense, by examples and verb frames."""

from typing import Any

import numpy as np

from semvec_fast.senses.inventory import PARTS_OF_SPEECH, Inventory
from semvec_fast.senses.lexicon import BOUNDARY, FUNCTION_WORDS, OTHER, Lexicon
from semvec_fast.senses.ragged import neighbours, row_numbers, take_rows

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


def cue_tables(inventory: Inventory, lexicon: Lexicon) -> dict[str, Any]:
    """Counts the classes of the words next to a synset's name in its examples.

    `seen` has the counts by side, synset's row and class. `usual` has each class's share by side
    and part of speech.
    """
    synsets, classes = _example_slots(inventory, lexicon)
    n_examples = np.bincount(synsets, minlength=len(inventory._frames))
    rows = np.cumsum(n_examples > 0) * (n_examples > 0)  # row 0 serves those with no example
    seen = np.zeros((2, rows.max() + 1, _N_CLASSES), np.uint8)
    _tally(seen, rows[synsets], classes)
    counts = np.ones((2, len(PARTS_OF_SPEECH), _N_CLASSES))
    _tally(counts, inventory._pos_numbers[synsets], classes)
    return {
        "synsets": inventory._synsets,
        "pos_numbers": inventory._pos_numbers,
        "frames": inventory._frames,
        "traits": inventory._known_traits,
        "describe": inventory._describe,
        "n_examples": n_examples,
        "rows": rows,
        "seen": seen,
        "usual": counts / counts.sum(axis=2, keepdims=True),
        "frames_before": _FRAME_BITS,
        "prior_examples": _PRIOR_EXAMPLES,
        "auxiliary": FUNCTION_WORDS["is"],  # after it a verb is passive, so it takes an object
        "article": FUNCTION_WORDS["the"],
    }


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
    return owners[examples[found]], np.minimum(neighbours(words, spans, (-1, 1), BOUNDARY), OTHER)
