"""The words to disambiguate, in their sentences."""

import json
import os
import reprlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_int
from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._kernels import records
from semvec_fast.senses.ragged import neighbours

Sentences = PathLike | Iterable[Mapping[str, Any]]
_SHAPE = '{"tokens": [...], "targets": [{"index": ...}]}'


class Targets:
    """Sentences laid end to end, and for each target its `fields` as the caller gave them."""

    def __init__(self) -> None:
        self.tokens: list[str] = records.untracked_list()
        self.sentence_offsets = [0]
        self.documents: list[int] = []  # by sentence, numbered from 0
        self.positions: list[int] = records.untracked_list()  # by target, in `tokens`
        self.fields: list[Mapping[str, Any]] = []

    def __len__(self) -> int:
        return len(self.positions)

    def add(self, tokens: Any, targets: Iterable[Mapping[str, Any]], document: int) -> None:
        """Adds a sentence. Nothing is added to `Targets` that have been scored."""
        listed = tokens if type(tokens) is list else as_tokens(tokens)
        records.add_sentence(self, listed, targets, document, _check_index)

    def surroundings(self, target: int, reach: int) -> tuple[list[str], dict[str, Any]]:
        """A target's sentence, as far as `reach` tokens on each side, and its fields there."""
        position = self.positions[target]
        sentence = bisect_right(self.sentence_offsets, position) - 1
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

    def around(
        self, ids_of: Callable[[str], Iterable[int]], distances: Sequence[int], outside: int
    ) -> np.ndarray:
        """For each target, the ids at these distances. A token has any number of ids."""
        encoded = records.Encoded(self, {}, ids_of)
        return neighbours(encoded.words, encoded.spans, distances, outside)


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
    is_lazy = not isinstance(sentences, list | str | os.PathLike)
    for number, record in numbered:
        try:
            if not isinstance(record, (dict, Mapping)):
                raise TypeError(f"it is {reprlib.repr(record)}")
            name = record.get("document")
            document = documents.setdefault(object() if name is None else name, len(documents))
            fields = record["targets"]
            if is_lazy or type(fields) is not list:  # a generator may fill one dict again and again
                fields = [{**target} for target in fields]
            targets.add(record["tokens"], fields, document)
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
