"""The words to disambiguate, in their sentences."""

import json
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_int
from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._kernels import records

Sentences = PathLike | Iterable[Mapping[str, Any]]
_SHAPE = '{"tokens": [...], "targets": [{"index": ...}]}'


@dataclass
class Targets:
    """Sentences laid end to end, and for each target its `fields` as the caller gave them."""

    tokens: list[str] = field(default_factory=list)
    sentence_offsets: list[int] = field(default_factory=lambda: [0])
    documents: list[int] = field(default_factory=list)  # by sentence, numbered from 0
    positions: list[int] = field(default_factory=list)  # by target, in `tokens`
    fields: list[Mapping[str, Any]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.positions)

    def add(self, tokens: Any, targets: Iterable[Mapping[str, Any]], document: int) -> None:
        """Adds a sentence. Nothing is added to `Targets` that have been scored."""
        tokens = as_tokens(tokens)
        start, positions = len(self.tokens), self.positions
        records.add_targets(targets, start, len(tokens), positions, self.fields, _check_index)
        self.tokens += tokens
        self.sentence_offsets.append(len(self.tokens))
        self.documents.append(document)

    @cached_property
    def sentences(self) -> np.ndarray:
        """By target."""
        return np.searchsorted(self.sentence_offsets, self.positions, "right") - 1

    def surroundings(self, target: int, reach: int) -> tuple[list[str], dict[str, Any]]:
        """A target's sentence, as far as `reach` tokens on each side, and its fields there."""
        position, sentence = self.positions[target], self.sentences[target]
        start = max(self.sentence_offsets[sentence], position - reach)
        end = min(self.sentence_offsets[sentence + 1], position + reach + 1)
        return self.tokens[start:end], {**self.fields[target], "index": position - start}

    def answers(self) -> list[Sequence[str]]:
        """The right senses' keys for each target."""
        answers = [fields.get("senses") for fields in self.fields]
        for number, keys in enumerate(answers):
            if not isinstance(keys, list | tuple) or set(map(type, keys)) != {str}:
                raise ValueError(
                    f"target {number} ({self.tokens[self.positions[number]]!r}) has the senses "
                    f'{reprlib.repr(keys)}; give each target "senses", a list of the right keys'
                )
        return answers  # type: ignore[return-value]

    def encode(self, ids_of: Callable[[str], Iterable[int]], known: Any = None) -> "Encoded":
        """Each token becomes any number of word ids. A `known` dict keeps them between calls."""
        words, token_offsets = records.encode(self.tokens, {} if known is None else known, ids_of)
        return Encoded(words, token_offsets[self._spans], token_offsets[self.sentence_offsets])

    @cached_property
    def _spans(self) -> np.ndarray:
        offsets, sentences = np.array(self.sentence_offsets), self.sentences
        spans = np.empty((len(self), 4), np.int64)
        spans[:, 0], spans[:, 1], spans[:, 3] = (
            offsets[sentences],
            self.positions,
            offsets[sentences + 1],
        )
        spans[:, 2] = spans[:, 1] + 1
        return spans


@dataclass
class Encoded:
    words: np.ndarray
    spans: np.ndarray  # where the sentence starts, the target starts and ends, the sentence ends
    sentence_offsets: np.ndarray

    def neighbours(self, offsets: Sequence[int], outside: int) -> np.ndarray:
        """For each target, the words at these distances: -1 is the one before, and 1 the next."""
        steps = np.array(offsets)
        places = np.where(steps < 0, self.spans[:, 1:2], self.spans[:, 2:3] - 1) + steps
        inside = (places >= self.spans[:, :1]) & (places < self.spans[:, 3:])
        found = np.full(places.shape, outside, np.int32)
        found[inside] = self.words[places[inside]]
        return found


def _check_index(index: Any, n_tokens: int) -> int:
    if not n_tokens:
        raise ValueError(f"index is {index!r}, but there are no tokens")
    return check_int("index", index, -n_tokens, n_tokens - 1) % n_tokens


def as_tokens(tokens: Any, name: str = "tokens") -> list[str]:
    if type(tokens) is not list:
        if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"{name} must be a list of strings, not {reprlib.repr(tokens)}; split the text"
            )
        tokens = list(tokens)
    try:
        "".join(tokens)  # the quickest test that all are strings
    except TypeError as error:
        raise TypeError(f"{name} must hold only strings ({error})") from None
    return tokens


def sentence_targets(tokens: Any, fields: Iterable[Mapping[str, Any]], context: Any) -> Targets:
    """Targets in one sentence, whose document also has the tokens of `context`."""
    targets = Targets()
    targets.add(tokens, fields, 0)
    if context is not None:
        targets.add(as_tokens(context, "context"), (), 0)
    return targets


def read_targets(sentences: Sentences, embeddings: Any = None) -> Targets:
    """From records or a JSON Lines file of them. Records with one "document" are its sentences."""
    if isinstance(sentences, str | os.PathLike):
        numbered, place = _json_lines(sentences), f"{sentences}, line"
    elif isinstance(sentences, Mapping) or not isinstance(sentences, Iterable):
        raise TypeError(f"sentences must be a list of {_SHAPE}, or a JSON Lines file of them")
    else:
        numbered, place = enumerate(sentences), "sentence"
    targets = Targets()
    documents: dict[Any, int] = {}
    for number, record in numbered:
        try:
            if not isinstance(record, (dict, Mapping)):
                raise TypeError(f"it is {reprlib.repr(record)}")
            name = record.get("document")
            document = documents.setdefault(object() if name is None else name, len(documents))
            targets.add(record["tokens"], record["targets"], document)
        except (KeyError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{place} {number}: {cause}; a sentence is {_SHAPE}") from None
    if embeddings is not None:
        rows = np.asarray(embeddings)
        if rows.ndim != 2 or len(rows) != len(targets):
            raise ValueError(
                f"embeddings has shape {rows.shape}; it needs a row for each of the "
                f"{len(targets):,} targets"
            )
        targets.fields = [{**f, "embedding": r} for f, r in zip(targets.fields, rows, strict=True)]
    return targets


def _json_lines(path: PathLike) -> Iterator[tuple[int, Any]]:
    with read_bytes(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield number, json.loads(text)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{path}, line {number} is not JSON in UTF-8: {error}") from None
