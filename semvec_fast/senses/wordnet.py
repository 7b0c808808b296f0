"""Princeton WordNet, read from its standard database files."""

import os
import re
import reprlib
from contextlib import suppress
from functools import cached_property
from string import ascii_lowercase
from typing import Any, Self

import numpy as np

from semvec_fast._core.checks import check_choice
from semvec_fast._core.files import PathLike
from semvec_fast._core.storage import Persistent
from semvec_fast.senses import database
from semvec_fast.senses.database import FILE_ENDINGS, Synsets, blaming
from semvec_fast.senses.inventory import (
    PARTS_OF_SPEECH,
    RULES,
    Inventory,
    Sense,
    as_lemma,
    check_pos,
)
from semvec_fast.senses.ragged import offsets_of

_RELATIONS = {
    "hypernym": "@",
    "hyponym": "~",
    "instance_hypernym": "@i",
    "instance_hyponym": "~i",
    "member_holonym": "#m",
    "part_holonym": "#p",
    "substance_holonym": "#s",
    "member_meronym": "%m",
    "part_meronym": "%p",
    "substance_meronym": "%s",
    "topic": ";c",
    "region": ";r",
    "usage": ";u",
    "topic_member": "-c",
    "region_member": "-r",
    "usage_member": "-u",
    "antonym": "!",
    "attribute": "=",
    "derivation": "+",
    "entailment": "*",
    "cause": ">",
    "also_see": "^",
    "verb_group": "$",
    "similar": "&",
    "participle": "<",
    "pertainym": "\\",
}
_SYMBOLS = {name: int.from_bytes(symbol.ljust(2).encode()) for name, symbol in _RELATIONS.items()}
_KIND_DIGITS = {ord(kind): digit for digit, kind in enumerate("nvars", 1)}
_SATELLITE = ord("s")


class WordNet(Inventory, Persistent):
    """WordNet's senses, with their glosses, frequencies and relations.

    `folder` holds data.noun and its companions, or is a zip file of them. With None, the variable
    WNSEARCHDIR is tried, or else the places of Debian's `wordnet-base` and of NLTK's data. `path`
    is the one that was read. Methods take a `Sense`, a key or a name such as "port.n.04".

    A saved model holds no database. It reads the given place again, or else the usual ones.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = folder
        self.path = database.find_database(folder)
        files = database.read_database(self.path)
        self._read_synsets(files)
        self._read_entries(files)
        self._count_list = files["cntlist.rev"]

    def sense(self, key: str) -> Sense:
        """The sense with a key such as "port%1:06:02::" or a name such as "port.n.04"."""
        return self._sense(self._find_sense(key))

    def related(self, sense: Sense | str, relation: str) -> list[Sense]:
        """The senses that a relation leads to. A whole synset appears as its first name.

        relation: "hypernym" or "hyponym", also after "instance_"; "holonym" or "meronym" after
            "member_", "part_" or "substance_"; "topic", "region" or "usage", also before
            "_member"; "antonym", "attribute", "derivation", "entailment", "cause", "also_see",
            "verb_group", "similar", "participle" or "pertainym".
        """
        symbol = _SYMBOLS[check_choice("relation", relation, _RELATIONS)]
        number = self._find_sense(sense)
        synset, lemma = self._synsets[number], self._lemmas[self._entry(number)]
        names = [lemma, *map(as_lemma, self._names(synset))]
        found = []
        with blaming(self.path):
            for link in self._links(synset, symbol):
                source, target = divmod(self._data.link_names[link], 256)
                if names[source] == lemma:
                    found.append(self._member(self._link_targets[link], max(target - 1, 0)))
        return [self._sense(member) for member in dict.fromkeys(found)]

    def hypernyms(self, sense: Sense | str) -> list[Sense]:
        """The next more general senses, including the classes of an instance."""
        return self.related(sense, "hypernym") + self.related(sense, "instance_hypernym")

    def similarity(self, first: Sense | str, second: Sense | str) -> float:
        """Wu and Palmer's measure: 1 within a synset, and 0 without a common hypernym."""
        one, other = (self._synsets[self._find_sense(sense)] for sense in (first, second))
        return self._similarity(self._ancestors(one), self._ancestors(other))

    def _read_synsets(self, files: dict[str, bytes]) -> None:
        self._texts, parts = [], []
        for pos, ending in FILE_ENDINGS.items():
            with blaming(self.path / f"data.{ending}"):
                texts, part = database.read_synsets(files[f"data.{ending}"], pos)
            self._texts += texts
            parts.append(part)
        self._data = Synsets(*map(np.concatenate, zip(*parts, strict=True)))
        self._pos_numbers = np.arange(len(parts)).repeat([len(part.kinds) for part in parts])
        self._frames = self._data.frames
        self._name_offsets = offsets_of(self._data.n_names)
        self._text_offsets = offsets_of(self._data.n_texts)
        self._link_offsets = offsets_of(self._data.n_links)
        self._known_ancestors: dict[int, dict[int, int]] = {}

    def _read_entries(self, files: dict[str, bytes]) -> None:
        self._lemmas, self._entries, self._exceptions = [], {}, {}
        indexes = []
        for pos, ending in FILE_ENDINGS.items():
            with blaming(self.path / f"index.{ending}"):
                lemmas, *index = database.read_index(files[f"index.{ending}"], pos)
            numbers = range(len(self._lemmas), len(self._lemmas) + len(lemmas))
            self._entries[pos] = dict(zip(lemmas, numbers, strict=True))
            self._lemmas += lemmas
            indexes.append(index)
            with blaming(self.path / f"{ending}.exc"):
                self._exceptions[pos] = database.read_exceptions(files[f"{ending}.exc"])
        n_senses, addresses = map(np.concatenate, zip(*indexes, strict=True))
        self._first_senses = offsets_of(n_senses).tolist()
        with blaming(self.path):
            if len(addresses) < len(self._data.addresses) or not len(addresses):
                raise ValueError("an index file is cut short")
            self._synsets, self._link_targets = database.resolve(
                self._data.addresses, addresses, self._data.link_addresses
            )

    @cached_property
    def _frequencies(self) -> dict[str, int]:
        with blaming(self.path / "cntlist.rev"):
            fields = re.sub(r"\(\w+\)", "", self._count_list.decode()).split()
            counts = list(map(int, fields[2::3]))
            if counts and not 0 <= min(counts) <= max(counts) < 2**53:
                raise ValueError("a count is negative or huge")
            return dict(zip(fields[::3], counts, strict=True))

    def _frequency(self, sense: int) -> int:
        return self._frequencies.get(self._key(sense), 0)

    def _stem(self, word: str) -> str:
        if word in self._irregular_stems:
            return self._irregular_stems[word]
        for old, new, listed in self._stem_rules.get(word[-2:], ()) if len(word) > 3 else ():
            if word.endswith(old) and (base := word[: -len(old)] + new) in listed:
                return base
        return word

    @cached_property
    def _stem_rules(self) -> dict[str, list[tuple[str, str, dict[str, int]]]]:
        """The rules for verbs and nouns that may apply to a word, by its last two letters."""
        rules = [(old, new, self._entries[pos]) for pos in "vn" for old, new in RULES[pos]]
        endings = {"ed", "ng", *(f"{letter}s" for letter in ascii_lowercase)} - {"ss"}
        return {end: [rule for rule in rules if end.endswith(rule[0][-2:])] for end in endings}

    @cached_property
    def _irregular_stems(self) -> dict[str, str]:
        tables = (self._exceptions[pos] for pos in "anv")
        return {form: bases[0] for table in tables for form, bases in table.items() if bases}

    def _pos(self, sense: int) -> str:
        return list(PARTS_OF_SPEECH)[self._pos_numbers[self._synsets[sense]]]

    def _new_keys(self, senses: np.ndarray) -> list[str]:
        """lemma%kind:category:id:head:id, where the head is that of a satellite adjective."""
        data, synsets, keys = self._data, self._synsets[senses], []
        columns = (self._text_offsets, self._name_offsets, data.kinds, data.categories)
        rows = np.array([senses, synsets, *(column[synsets] for column in columns)]).T.tolist()
        with blaming(self.path):
            for sense, synset, text, first_name, kind, category in rows:
                lemma, head = self._lemmas[self._entry(sense)], ":"
                names = self._texts[text].lower().replace(" ", "_").split("\t")
                name_id = data.name_ids.item(first_name + names.index(lemma))
                for parent in self._parents(synset)[:1] if kind == _SATELLITE else ():
                    head_id = data.name_ids[self._name_offsets[parent]]
                    head = f"{as_lemma(self._names(parent)[0])}:{head_id:02}"
                keys.append(f"{lemma}%{_KIND_DIGITS[kind]}:{category:02}:{name_id:02}:{head}")
        return keys

    def _find_sense(self, sense: Sense | str) -> int:
        text = sense.key if isinstance(sense, Sense) else as_lemma(sense)
        if name := re.fullmatch(r"(.+)\.([nvasr])\.(\d{1,3})", text):
            numbers = self._listed_senses(name[1], name[2])
            if 1 <= int(name[3]) <= len(numbers):
                return numbers[int(name[3]) - 1]
        for number in self._listed_senses(text.rpartition("%")[0], None):
            if self._key(number) == text:
                return number
        raise KeyError(f"no sense has the key or name {reprlib.repr(text)}; see senses(word)")

    def _listed_senses(self, lemma: str, pos: str | None) -> list[int]:
        entries = self._find_entries(lemma, check_pos(pos), exact=True)
        return [sense for entry in entries for sense in self._senses_of(entry)]

    def _member(self, synset: int, name: int) -> int:
        senses = self._listed_senses(as_lemma(self._names(synset)[name]), None)
        return senses[self._synsets[senses].tolist().index(synset)]

    def _links(self, synset: int, *symbols: int) -> list[int]:
        start, stop = self._link_offsets[synset : synset + 2].tolist()
        found = self._data.link_symbols[start:stop].tolist()
        return [link for link, symbol in enumerate(found, start) if symbol in symbols]

    def _parents(self, synset: int) -> list[int]:
        """Hypernyms, or the head of a satellite adjective."""
        if self._data.kinds[synset] == _SATELLITE:
            links = self._links(synset, _SYMBOLS["similar"])
        else:
            links = self._links(synset, _SYMBOLS["hypernym"], _SYMBOLS["instance_hypernym"])
        return self._link_targets[links].tolist()

    def _ancestors(self, synset: int) -> dict[int, int]:
        """The fewest steps up to each ancestor, nearest first, starting with the synset itself."""
        if synset not in self._known_ancestors:
            steps = {int(synset): 0}
            queue = list(steps)
            for child in queue:
                for parent in self._parents(child):
                    if parent not in steps:
                        steps[parent] = steps[child] + 1
                        queue.append(parent)
            self._known_ancestors[synset] = steps
        return self._known_ancestors[synset]

    def _similarity(self, one: dict[int, int], other: dict[int, int]) -> float:
        """2 depth / (2 depth + steps), at the best common ancestor. Depth counts its ancestors."""
        best = 0.0
        for ancestor in one.keys() & other.keys():
            depth = len(self._ancestors(ancestor))
            best = max(best, 2 * depth / (2 * depth + one[ancestor] + other[ancestor]))
        return best

    def __sklearn_clone__(self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_options, (self._saved_options(),)

    def _saved_options(self) -> dict[str, Any]:
        return {"folder": None if self.folder is None else os.fspath(self.path)}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        with suppress(FileNotFoundError):
            return cls(**options)
        return cls()
