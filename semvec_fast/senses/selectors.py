"""Selectors: the other words that a corpus has in a target's place."""

import hashlib
import json
import reprlib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from semvec_fast._core.checks import INT32_MAX, check_int, check_memory
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.storage import BadArgument, Withheld
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.senses.choices import Candidates, Choices, Evidence
from semvec_fast.senses.context_index import BACKOFF, OFFSETS, REACH, ContextIndex, Fillers
from semvec_fast.senses.disambiguator import EVIDENCE_REACH, Disambiguator
from semvec_fast.senses.lexicon import FUNCTION_WORDS
from semvec_fast.senses.targets import Targets, sentence_targets
from semvec_fast.senses.wordnet import WordNet
from semvec_fast.text.inputs import as_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer

_VOTE = 0.4  # a selector adds this times its similarity cubed to a logit; fitted on SemCor
_UNKNOWN = -1


class _Text(NamedTuple):
    words: list[str]
    ids: np.ndarray  # len(words), REACH times, stands around each sentence
    from_triples: bool
    preparation: Preparation | None

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.words).encode())
        digest.update(self.ids.data)
        return digest.hexdigest()


class Selector(NamedTuple):
    """A `word` that the corpus has `count` times in the longest `context` in which it has it."""

    word: str
    count: int  # type: ignore[assignment]
    context: str  # such as "addressed the * at the rally"


class Selectors(Estimator, Disambiguator):
    """An index of a corpus that finds the words used in the same local context as a target.

    `k` selectors are taken for each target, from the longest context that has any down to single
    neighbours. To choose a sense, they are compared with each candidate in `wordnet` (None finds
    the installed one). `tokenizer` splits raw strings, and `n_jobs` is the number of threads.

    The index would reveal the corpus, so `save` leaves it out. Give `load` what `fit` or
    `fit_triples` was given, as in `load(path, corpus=texts)`; it is checked and indexed again.
    """

    words_: list[str]
    from_triples_: bool
    preparation_: Preparation | None
    n_jobs_: int
    _text: _Text
    _index: ContextIndex
    _ids: dict[str, int]
    _found_wordnet: WordNet | None
    _saved_fields: ClassVar[dict[str, Any]] = {
        "corpus": object,
        "fingerprint": str,
        "from_triples_": bool,
        "preparation_": Preparation | None,
    }

    def __init__(
        self,
        wordnet: WordNet | None = None,
        *,
        k: int = 10,
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.wordnet = wordnet
        self.k = k
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Index a `Corpus`, strings or token lists. Contexts stop at its sentences' ends."""
        return self._fit(self._read(X, from_triples=False))

    def fit_triples(self, triples: Iterable[tuple[str, str, str]]) -> Self:
        """Index (head, relation, word) triples. Targets then need `dependency=(head, relation)`."""
        return self._fit(self._read(triples, from_triples=True))

    def find(
        self,
        tokens: Sequence[str],
        index: int,
        k: int | None = None,
        *,
        dependency: tuple[str, str] | None = None,
    ) -> list[Selector]:
        """Up to `k` words that stand where `tokens[index]` does, never that word itself.

        Those from longer contexts come first, and then those with higher counts.
        """
        targets = sentence_targets(tokens, [{"index": index, "dependency": dependency}], None)
        around, own = self._contexts(targets)
        if dependency is not None and not self.from_triples_:
            raise ValueError("dependency needs an index of triples; call fit_triples, not fit")
        k = check_int("k", self.k if k is None else k, 0)
        found = self._index.fillers(around, own, k, 1)
        return [
            Selector(self.words_[word], count, self._describe(around[0], level))
            for word, count, level in zip(*(column[0].tolist() for column in found), strict=True)
            if count
        ]

    def _read(self, X: Any, from_triples: bool) -> _Text:
        check_int("k", self.k)
        if not isinstance(self.wordnet, WordNet | None):
            raise TypeError(f"wordnet must be a WordNet or None, not {reprlib.repr(self.wordnet)}")
        if from_triples:
            rows = (_strings(triple, 3, f"triple {n}") for n, triple in enumerate(X))
            X = ([head, word, relation] for head, relation, word in rows)
        corpus = as_corpus(X, self.tokenizer, n_jobs=self.n_jobs)
        ends = corpus.offsets if corpus.sentence_offsets is None else corpus.sentence_offsets
        length = corpus.n_tokens + REACH * len(ends)
        if not corpus.n_tokens or length >= INT32_MAX:
            raise ValueError(
                f"X has {corpus.n_tokens:,} tokens; an index takes 1 to about 2 billion"
            )
        check_memory(24 * length, f"an index of {corpus.n_tokens:,} tokens", "use fewer documents")
        ids = np.insert(np.asarray(corpus.ids), ends.repeat(REACH), len(corpus.words))
        return _Text(list(corpus.words), ids, from_triples, corpus.preparation)

    def _fit(self, text: _Text) -> Self:
        n_threads, boundary = resolve_n_jobs(self.n_jobs), len(text.words)
        if text.from_triples:
            slots = np.arange(REACH + 1, len(text.ids), REACH + 3, dtype=np.int32)
        else:
            slots = np.arange(len(text.ids), dtype=np.int32)[text.ids < boundary]
        vars(self).update(
            words_=text.words,
            from_triples_=text.from_triples,
            preparation_=text.preparation,
            n_jobs_=n_threads,
            _text=text,
            _index=ContextIndex(text.ids, slots, boundary + 1, n_threads),
            _ids={word: number for number, word in enumerate(text.words)},
            _found_wordnet=None,
        )
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")

    def _saved_values(self) -> dict[str, Any] | None:
        if not self.__sklearn_is_fitted__():
            return None
        values = (Withheld("corpus"), self._text.digest(), self.from_triples_, self.preparation_)
        return dict(zip(self._saved_fields, values, strict=True))

    def _restore(self, values: dict[str, Any]) -> None:
        try:
            text = self._read(values["corpus"], values["from_triples_"])
        except (TypeError, ValueError) as error:
            raise BadArgument(f"its selectors cannot index the given corpus: {error}") from None
        if text.digest() != values["fingerprint"]:
            raise BadArgument(
                "corpus is not the one that its selectors were fitted on; give the same documents "
                "in the same order, split into tokens and sentences in the same way"
            )
        self._fit(text._replace(preparation=values["preparation_"]))

    def _contexts(self, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
        """Each target's neighbours at OFFSETS[0], and its own id."""
        self._check_fitted()

        @cache
        def ids_of(token: str) -> list[int]:
            words = [token]
            if self.preparation_ is not None and token not in self._ids:
                words = self.preparation_(token.replace("_", " "))
            return [self._ids.get(word, _UNKNOWN) for word in words]

        own = [ids_of(targets.tokens[position]) for position in targets.positions]
        slots = _dependency_slots(targets) if self.from_triples_ else targets
        around = slots.around(ids_of, OFFSETS[0], outside=len(self.words_))
        return around, np.array([ids[0] if len(ids) == 1 else _UNKNOWN for ids in own], np.int32)

    def _fillers(self, targets: Targets) -> Fillers:
        around, own = self._contexts(targets)
        return self._index.fillers(around, own, check_int("k", self.k), self.n_jobs_)

    def _describe(self, around: np.ndarray, level: int) -> str:
        row, length = BACKOFF[level]
        ids = dict(zip(OFFSETS[0].tolist(), around.tolist(), strict=True))
        shown = [offset for offset in OFFSETS[row, :length] if ids[offset] < len(self.words_)]
        return " ".join(
            self.words_[ids[offset]] if offset else "*" for offset in sorted([0, *shown])
        )

    def _inventory(self) -> WordNet:
        self._check_fitted()
        self._found_wordnet = self.wordnet or self._found_wordnet or WordNet()
        return self._found_wordnet

    def _logits(self, candidates: Candidates) -> np.ndarray:
        logits = candidates.log_priors()
        for target, _, votes in self._votes(candidates):
            logits[candidates.span(target)] += votes.sum(axis=0)
        return logits

    def _evidence(self, choices: Choices, target: int) -> Evidence:
        """How much more each selector gives to the chosen sense than to the average candidate."""
        tokens, fields = choices._candidates.targets.surroundings(target, EVIDENCE_REACH)
        targets = sentence_targets(tokens, [fields], None)
        for _, words, votes in self._votes(Candidates(self._inventory(), targets)):
            leads = votes[:, choices._rank(target)] - votes.mean(axis=1)
            return list(zip(words, leads.tolist(), strict=True))
        return []

    def _votes(self, candidates: Candidates) -> Iterable[tuple[int, list[str], np.ndarray]]:
        """For each ambiguous target, its selectors and what each adds to each candidate's logit."""
        wordnet, found = self._inventory(), self._fillers(candidates.targets)

        @cache
        def ancestors(word: str) -> dict[int, int]:
            """Those of the word's commonest sense in each part of speech."""
            steps: dict[int, int] = {}
            for entry in (
                [] if word in FUNCTION_WORDS else wordnet._find_entries(word.lower(), None)
            ):
                steps = wordnet._ancestors(wordnet._synsets[wordnet._first_senses[entry]]) | steps
            return steps

        @cache
        def similarities(group: int, word: str) -> list[float]:
            synsets = wordnet._synsets.take(candidates.lists[group]).tolist()
            return [wordnet._similarity(wordnet._ancestors(s), ancestors(word)) for s in synsets]

        for target, group in enumerate(candidates.groups.tolist()):
            words = [self.words_[word] for word in found.words[target, found.counts[target] > 0]]
            if words and len(candidates.lists[group]) > 1:
                votes = np.array([similarities(group, word) for word in words])
                yield target, words, _VOTE * votes**3


def _strings(values: Any, length: int, name: str) -> Sequence[str]:
    is_row = isinstance(values, list | tuple | np.ndarray) and len(values) == length
    if not is_row or not all(isinstance(value, str) for value in values):
        parts = ", ".join(("head", "relation", "word")[:length])
        raise TypeError(f"{name} must be the strings ({parts}), not {reprlib.repr(values)}")
    return values


def _dependency_slots(targets: Targets) -> Targets:
    """A triple is indexed as the sentence "head word relation"."""
    slots = Targets()
    for number, fields in enumerate(targets.fields):
        head, relation = _strings(fields.get("dependency"), 2, f"the dependency of target {number}")
        slots.add([head, "", relation], [{"index": 1}], 0)
    return slots
