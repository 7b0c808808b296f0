"""Senses, and the inventories that list them."""

import math
import re
import reprlib
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import merge
from itertools import chain
from typing import Any

import numpy as np

PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb"}
_TAGS = {
    tag: pos
    for pos, tags in {
        "n": "n noun propn nn nns nnp nnps",
        "v": "v verb aux vb vbd vbg vbn vbp vbz",
        "a": "a s adj adjective jj jjr jjs",
        "r": "r adv adverb rb rbr rbs",
    }.items()
    for tag in tags.split()
}
_ENDINGS = {
    "n": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "v": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "a": "er> est> er>e est>e",
    "r": "",
}
RULES = {pos: [rule.split(">") for rule in rules.split()] for pos, rules in _ENDINGS.items()}
_REMEMBERED_WORDS = 200_000


def content_pos(tag: Any) -> str | None:
    """WordNet's letter for a content word's tag. Satellite adjectives count as adjectives."""
    return _TAGS.get(tag.lower()) if isinstance(tag, str) else None


def check_pos(pos: Any) -> str | None:
    letter = content_pos(pos)
    if letter is None and pos is not None:
        raise ValueError(
            "pos must be 'n', 'v', 'a', 'r' or None, or the Universal or Penn tag of a noun, verb, "
            f"adjective or adverb, not {reprlib.repr(pos)}"
        )
    return letter


def as_lemma(word: Any) -> str:
    """An inventory's spelling: lower case, with `_` between words."""
    if not isinstance(word, str):
        raise TypeError(f"a word must be a string, not {reprlib.repr(word)}")
    return "_".join(word.lower().split())


@dataclass(frozen=True)
class Sense:
    """One meaning of one lemma. `number` counts from 1, the most frequent."""

    key: str
    lemma: str
    pos: str | None
    number: int
    gloss: str
    examples: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    frequency: int = 0

    @property
    def name(self) -> str:
        """Lemma, part of speech and number, as in `port.n.04`."""
        return ".".join(filter(None, (self.lemma, self.pos, f"{self.number:02}")))


class Inventory:
    """Numbered senses. An entry is a lemma in one part of speech; its senses are consecutive.

    Senses that mean the same share a synset, which has the texts and the links to other synsets.
    """

    _entries: dict[str, dict[str, int]]  # by part of speech, then by lemma
    _exceptions: dict[str, dict[str, list[str]]]  # irregular forms, likewise
    _lemmas: list[str]  # by entry
    _first_senses: list[int]  # by entry, and one more
    _synsets: np.ndarray  # by sense
    _texts: list[str]  # each synset's names (between tabs), gloss and examples
    _text_offsets: np.ndarray
    _link_targets: np.ndarray
    _link_offsets: np.ndarray
    _pos_numbers: np.ndarray  # by synset: a position in PARTS_OF_SPEECH
    _frames: np.ndarray  # by synset: bit i is set if the verb fits WordNet's sentence frame i

    def lemmas(self, word: str, pos: str | None = None) -> list[str]:
        """The listed words that `word` is a form of: "banks" gives "bank", and "sung" "sing"."""
        entries = self._find_entries(as_lemma(word), check_pos(pos))
        return list(dict.fromkeys(self._lemmas[entry] for entry in entries))

    def senses(self, word: str, pos: str | None = None) -> list[Sense]:
        """The senses of each of those lemmas, most frequent first. Empty for an unknown word."""
        entries = self._find_entries(as_lemma(word), check_pos(pos))
        senses = [sense for entry in entries for sense in self._senses_of(entry)]
        self._make_keys(senses)
        return list(map(self._sense, senses))

    def _new_keys(self, senses: np.ndarray) -> list[str]:
        raise NotImplementedError

    def _key(self, sense: int) -> str:
        return self._known_keys[sense] or self._keys_of([sense])[0]

    def _keys_of(self, senses: Sequence[int]) -> list[Any]:
        """None for -1."""
        self._make_keys(senses)
        return self._known_keys.take(senses).tolist()

    def _make_keys(self, senses: Iterable[int]) -> None:
        """Several together take little longer than one."""
        keys = self._known_keys
        if new := sorted(sense for sense in set(senses) if keys[sense] == ""):
            keys[new] = self._new_keys(np.array(new))

    @cached_property
    def _known_keys(self) -> np.ndarray:
        return np.array([""] * len(self._synsets) + [None], object)

    def _pos(self, sense: int) -> str | None:
        return None

    def _frequency(self, sense: int) -> int:
        return 0

    def _stem(self, word: str) -> str:
        """What a word has in common with its inflections."""
        raise NotImplementedError

    def _candidates(self, word: str, lemma: str | None, pos: str | None) -> Sequence[int]:
        """The senses, most frequent first. A given lemma that is listed stands for itself alone."""
        word, pos = as_lemma(word if lemma is None else lemma), check_pos(pos)
        if pos and lemma is not None and (entry := self._entries[pos].get(word)) is not None:
            return self._senses_of(entry)
        entries = self._find_entries(word, pos, exact=True) if lemma is not None else []
        lists = list(map(self._senses_of, entries or self._find_entries(word, pos)))
        if len(lists) == 1:
            return lists[0]
        self._make_keys(chain.from_iterable(lists))
        return list(merge(*lists, key=self._frequency, reverse=True))

    def _remember_candidates(self, word: tuple[str, str | None, str | None]) -> tuple[int, ...]:
        if len(self._known_candidates) > _REMEMBERED_WORDS:
            self._known_candidates.clear()
        senses = self._known_candidates[word] = tuple(self._candidates(*word))
        return senses

    @cached_property
    def _known_candidates(self) -> dict[Any, tuple[int, ...]]:
        return {}

    def _senses_of(self, entry: int) -> range:
        return range(self._first_senses[entry], self._first_senses[entry + 1])

    def _log_priors(self, senses: np.ndarray) -> np.ndarray:
        self._describe(senses[np.isnan(self._known_traits[senses, 0])].tolist())
        return self._known_traits[senses, 0]

    def _describe(self, senses: list[int]) -> None:
        known = self._known_traits
        self._make_keys(senses)  # frequencies are listed by key
        for sense in set(senses):
            entry = self._entry(sense)
            lemma, number = self._lemmas[entry], sense - self._first_senses[entry] + 1
            known[sense, 1] = lemma.replace("_", " ") not in self._names(self._synsets[sense])
            known[sense, 0] = math.log(self._frequency(sense) + number**-0.5)

    @cached_property
    def _known_traits(self) -> np.ndarray:
        """By sense, once described: the log of its smoothed frequency; 1 for a proper name."""
        return np.full((len(self._synsets), 2), np.nan)

    def _find_entries(self, word: str, pos: str | None, exact: bool = False) -> list[int]:
        found = []
        for part in pos or PARTS_OF_SPEECH:
            listed = self._entries[part]
            for form in [word] if exact else [word, *self._base_forms(word, part)]:
                if form in listed and listed[form] not in found:
                    found.append(listed[form])
        return found

    def _base_forms(self, word: str, pos: str) -> list[str]:
        """What `word` might be an inflection of, listed or not."""
        if word in self._exceptions[pos]:
            return self._exceptions[pos][word]
        head, joint, rest = word.partition("_")  # "took_place" inflects its first word
        forms = [base + joint + rest for base in self._base_forms(head, pos)] if joint else []
        if len(word) > 2 and not word.endswith("ss"):
            forms += [word[: -len(old)] + new for old, new in RULES[pos] if word.endswith(old)]
        return forms

    def _entry(self, sense: int) -> int:
        return bisect_right(self._first_senses, sense) - 1

    def _names(self, synset: int) -> list[str]:
        return self._texts[self._text_offsets[synset]].split("\t")

    def _sense(self, sense: int) -> Sense:
        entry, synset = self._entry(sense), self._synsets[sense]
        _, gloss, *examples = self._texts[slice(*self._text_offsets[synset : synset + 2])]
        lemma = self._lemmas[entry]
        return Sense(
            self._key(sense),
            lemma,
            self._pos(sense),
            sense - self._first_senses[entry] + 1,
            gloss,
            tuple(examples),
            tuple(name for name in self._names(synset) if as_lemma(name) != lemma),
            self._frequency(sense),
        )


class Glossary(Inventory):
    """A user's own senses: {word: {key: gloss}} or {word: [gloss]}, most frequent first."""

    def __init__(self, mapping: Mapping[str, Any]) -> None:
        entries: dict[str, int] = {}
        self._keys: list[str] = []
        self._texts, self._first_senses = [], [0]
        for word, senses in mapping.items():
            if as_lemma(word) in entries:
                raise ValueError(f"the inventory lists {word!r} twice; letter case does not count")
            entries[as_lemma(word)] = len(entries)
            for key, gloss in _glossed_senses(word, senses):
                self._keys.append(key)
                self._texts += [as_lemma(word).replace("_", " "), gloss.replace("_", " ")]
            self._first_senses.append(len(self._keys))
        if not entries:
            raise ValueError("the inventory is empty; give it words and their glossed senses")
        n_senses = len(self._keys)
        self._lemmas = list(entries)
        self._entries = dict.fromkeys(PARTS_OF_SPEECH, entries)
        self._exceptions = {pos: {} for pos in PARTS_OF_SPEECH}
        self._synsets = np.arange(n_senses, dtype=np.int32)
        self._text_offsets = np.arange(n_senses + 1, dtype=np.int64) * 2
        self._link_targets = np.zeros(0, np.int32)
        self._link_offsets = np.zeros(n_senses + 1, np.int64)
        self._pos_numbers = self._frames = np.zeros(n_senses, np.int64)

    def _new_keys(self, senses: np.ndarray) -> list[str]:
        return [self._keys[sense] for sense in senses]

    def _find_entries(self, word: str, pos: str | None, exact: bool = False) -> list[int]:
        """A listed word stands for itself alone."""
        return super()._find_entries(word, pos, True) or super()._find_entries(word, pos, exact)

    def _base_forms(self, word: str, pos: str) -> list[str]:
        """Entries have no part of speech, so the rule for adjectives would make "printer" print."""
        return [] if pos == "a" else super()._base_forms(word, pos)

    def _stem(self, word: str) -> str:
        return re.sub(r"(?<=...)(ie[sd]|e[sd]|ing|(?<!s)s|e|y)$", "", word)


def _glossed_senses(word: str, senses: Any) -> Iterable[tuple[str, str]]:
    if isinstance(senses, list | tuple):
        senses = {f"{as_lemma(word)}.{n:02}": gloss for n, gloss in enumerate(senses, 1)}
    if not (
        isinstance(senses, Mapping)
        and senses
        and all(isinstance(text, str) for pair in senses.items() for text in pair)
    ):
        raise TypeError(
            f"the inventory gives {word!r} the senses {reprlib.repr(senses)}; give a list of "
            "glosses, or a mapping of keys to glosses, all strings"
        )
    return senses.items()
