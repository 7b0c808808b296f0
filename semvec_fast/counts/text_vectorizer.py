"""The options for reading and splitting text that scikit-learn's vectorizers share."""

import codecs
import re
import warnings
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, check_int, check_memory
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast._kernels import ngrams
from semvec_fast._kernels.spans import from_strings, take_strings
from semvec_fast.counts.analysis import (
    BYTES_PER_TASK,
    Analysis,
    Numbering,
    Preprocessor,
    word_run_length,
)
from semvec_fast.counts.blocks import Block, Layout, make_matrix
from semvec_fast.counts.glasgow import ENGLISH_STOP_WORDS
from semvec_fast.counts.statistics import spell, unspell
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.scanner import Scanner

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
_TOKENISING_DEFAULTS = {
    "input": "content",
    "strip_accents": None,
    "lowercase": True,
    "preprocessor": None,
    "tokenizer": None,
    "stop_words": None,
    "token_pattern": DEFAULT_PATTERN,
    "analyzer": "word",
}
_CACHES = ("_compiled", "_cached_layout")  # of what follows from the options


class TextVectorizer(Transformer):
    """A subclass may override `decode`, `get_stop_words` and the `build_` methods."""

    input: str
    encoding: str
    decode_error: str
    strip_accents: Any
    lowercase: bool
    preprocessor: Any
    tokenizer: Any
    stop_words: Any
    token_pattern: Any
    ngram_range: tuple[int, int]
    analyzer: Any
    binary: bool
    dtype: Any
    max_skip: int
    sklearn_exact: bool
    n_jobs: int | None
    progress: bool | None
    _compiled: tuple[object, Analysis] | None = None
    _spell: Callable[[Any], str | bytes] = staticmethod(spell)

    def decode(self, doc: Any) -> Any:
        """A document's text: it is read if `input` says so, and decoded if it is bytes."""
        if self.input == "filename":
            doc = Path(doc.decode() if isinstance(doc, bytes) else doc).read_bytes()
        elif self.input == "file":
            doc = doc.read()
        if doc is None or (isinstance(doc, float) and np.isnan(doc)):
            raise TypeError(f"{doc} is not a document; drop it, or put an empty one there")
        return doc.decode(self.encoding, self.decode_error) if isinstance(doc, bytes) else doc

    def get_stop_words(self) -> frozenset[str] | None:
        """The stop list that `stop_words` selects."""
        if isinstance(self.stop_words, str):
            check_choice("stop_words", self.stop_words, ("english",))
            return ENGLISH_STOP_WORDS
        if not isinstance(self.stop_words, Iterable | None):
            raise TypeError(f"stop_words must be a list of words, not {self.stop_words!r:.60}")
        return None if self.stop_words is None else frozenset(self.stop_words)

    def build_preprocessor(self) -> Callable[[Any], Any]:
        """The function that lower-cases and normalises a document."""
        if self.preprocessor is not None:
            return self.preprocessor
        if callable(self.strip_accents):
            lower = Preprocessor(self.lowercase, None, self.sklearn_exact)
            return partial(_apply_in_turn, (lower, self.strip_accents))
        return Preprocessor(self.lowercase, self.strip_accents or None, self.sklearn_exact)

    def build_tokenizer(self) -> Callable[[Any], Any]:
        """The function that splits a preprocessed document into tokens."""
        if self.tokenizer is not None:
            return self.tokenizer
        if self.token_pattern == DEFAULT_PATTERN:
            return Scanner(False, None, self.sklearn_exact, 2)
        try:
            pattern = re.compile(self.token_pattern)
        except (re.error, TypeError) as error:
            raise ValueError(f"token_pattern={self.token_pattern!r} is invalid: {error}") from None
        if pattern.groups > 1:
            raise ValueError("token_pattern has more than 1 capturing group; write (?:...)")
        return pattern.findall

    def build_analyzer(self) -> Callable[[Any], list[Any]]:
        """The function that gives a document's terms."""
        return partial(self._terms_of, self._compile(overridden_analyzer=False))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _CACHES}

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if not name.endswith("_"):
            for cache in _CACHES:
                vars(self).pop(cache, None)

    def _store_options(self, arguments: dict[str, Any]) -> None:
        """Stores each of a constructor's arguments under its own name."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _terms_of(self, analysis: Analysis, document: Any) -> list[Any]:
        if analysis.gives_tokens and not analysis.token_steps:
            return list(_apply_in_turn(analysis.python_steps, document))
        batches = analysis.batches(self._prepared([document]), most_divided=0)
        return [unspell(term) for batch in batches for term in batch.load().strings()]

    def _prepared(self, X: Any) -> Any:
        return X

    def _analysis(self, X: Any = None, afresh: bool = False) -> Analysis:
        """Compiled again whenever an option has changed."""
        stops, compiled = self.stop_words, self._compiled
        entries = stops is not None and isinstance(stops, Collection) and tuple(stops)
        if afresh or compiled is None or entries != compiled[0]:  # a stop list may change in place
            compiled = entries, self._compile(self._overrides("build_analyzer"))
            vars(self)["_compiled"] = compiled
        if isinstance(X, Corpus):
            for name, default in _TOKENISING_DEFAULTS.items():
                value = getattr(self, name)
                if not isinstance(value, type(default)) or value != default:
                    raise ValueError(
                        f"a Corpus keeps its own tokens, so {name} cannot apply; leave it out, or "
                        "pass the texts themselves"
                    )
        return compiled[1]

    def _matrix(
        self, X: Any, number: Numbering, tally: Callable[..., Block], layout: Layout
    ) -> Any:
        analysis = self._analysis(X)
        if type(X) is list and not (analysis.python_steps or self.progress) and _is_one_batch(X):
            terms = analysis.terms(from_strings(X))  # a web service's case: no tasks or threads
            return layout.wrap(tally(terms.document_offsets(), number(terms)))
        tasks = analysis.tasks(X, number)
        return make_matrix(tally, tasks, resolve_n_jobs(self.n_jobs), self.progress, layout)

    def _is_binary(self) -> bool:
        return self.binary or np.dtype(self.dtype).kind == "b"

    def _overrides(self, method: str) -> bool:
        bound = getattr(self, method)
        return getattr(bound, "__func__", None) is not getattr(TextVectorizer, method)

    def _compile(self, overridden_analyzer: bool) -> Analysis:
        self._check_text_options()
        make = partial(
            Analysis,
            decode=partial(bytes.decode, encoding=self.encoding, errors=self.decode_error),
            spell=self._spell,
        )
        if overridden_analyzer:
            return make((self.build_analyzer(),), gives_tokens=True)
        if callable(self.analyzer):
            return make((self.decode, self.analyzer), gives_tokens=True)
        python_steps, options = self._steps()
        if python_steps or self.input != "content" or self._overrides("decode"):
            python_steps = (self.decode, *python_steps)
        return make(python_steps, **options, **self._ngram_options())

    def _steps(self) -> tuple[tuple[Callable[[Any], Any], ...], dict[str, Any]]:
        """The steps in Python, and `Analysis`'s options for the compiled ones that follow."""
        preprocess = self.build_preprocessor()
        is_compiled = isinstance(preprocess, Preprocessor)
        custom = () if is_compiled else (preprocess,)
        form: Any = preprocess if is_compiled else Preprocessor(False, None, self.sklearn_exact)
        scanner = partial(Scanner, form.lowercase, form.strip_accents, form.exact)
        if self.analyzer != "word":
            return custom, {"token_steps": (scanner().normalize,)}
        stop_words, tokenize = self.get_stop_words() or frozenset(), self.build_tokenizer()
        if not all(isinstance(word, str) for word in stop_words):
            raise TypeError("stop_words must hold strings only")
        has_tokenizer = self.tokenizer is not None or self._overrides("build_tokenizer")
        pattern = None if has_tokenizer else self.token_pattern
        if pattern != DEFAULT_PATTERN or self.sklearn_exact:
            _warn_of_unmatched(stop_words, preprocess, tokenize)
        if pattern == DEFAULT_PATTERN:
            words = scanner(2, stop_words)
            return custom, {"token_steps": (words.tokenize,), "find_cut": words.find_cut}
        length = word_run_length(pattern) if isinstance(pattern, str) else None
        literal = Scanner(False, None, True, length or 1, stop_words)
        if length:
            return custom, {"token_steps": (scanner().normalize, literal.tokenize)}
        return (preprocess, tokenize), {
            "gives_tokens": True,
            "token_steps": (literal.drop_unwanted,),
        }

    def _ngram_options(self) -> dict[str, Any]:
        low, high, max_skip = map(int, (*self.ngram_range, self.max_skip))
        sizes: Any = {"low": low, "high": high, "check_size": _check_ngram_memory}
        if self.analyzer != "word":
            within_words = self.analyzer == "char_wb"
            make = partial(ngrams.char_ngrams, **sizes, within_words=within_words)
            return {"make_ngrams": make, "reach": 0 if within_words else high}
        make = partial(ngrams.word_ngrams, **sizes, max_skip=max_skip)
        return {"make_ngrams": make, "reach": high - 1 + max_skip} if high > 1 else {}

    def _check_text_options(self) -> None:
        check_choice("input", self.input, ("content", "file", "filename"))
        check_choice("decode_error", self.decode_error, ("strict", "ignore", "replace"))
        try:
            codecs.lookup(self.encoding)
        except (LookupError, TypeError):
            raise ValueError(f"encoding={self.encoding!r} is unknown; try 'utf-8'") from None
        for name in ("lowercase", "sklearn_exact", "binary"):
            check_bool(name, getattr(self, name))
        for name in ("preprocessor", "tokenizer"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function or None, not {getattr(self, name)!r}")
        if not callable(self.strip_accents):
            check_choice("strip_accents", self.strip_accents, (None, "ascii", "unicode"))
        if not callable(self.analyzer):
            check_choice("analyzer", self.analyzer, ("word", "char", "char_wb"))
        if not isinstance(self.ngram_range, tuple | list) or len(self.ngram_range) != 2:
            raise TypeError(f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r}")
        low = check_int("the start of ngram_range", self.ngram_range[0])
        high = check_int("the end of ngram_range", self.ngram_range[1], low)
        if check_int("max_skip", self.max_skip, 0) and (self.analyzer != "word" or high == 1):
            raise ValueError("max_skip needs analyzer='word' and an ngram_range that reaches 2")
        check_dtype(self.dtype)
        resolve_n_jobs(self.n_jobs)

    def _warn_of_unused_options(self) -> None:
        has_pattern = self.token_pattern not in (None, DEFAULT_PATTERN)
        is_custom, has_words = callable(self.analyzer), self.analyzer == "word"
        for name, unused, cause in (
            ("token_pattern", has_pattern and self.tokenizer is not None, "tokenizer"),
            ("token_pattern", has_pattern and not has_words, "analyzer"),
            ("preprocessor", self.preprocessor is not None and is_custom, "analyzer"),
            ("ngram_range", tuple(self.ngram_range) != (1, 1) and is_custom, "analyzer"),
            ("stop_words", self.stop_words is not None and not has_words, "analyzer"),
            ("tokenizer", self.tokenizer is not None and not has_words, "analyzer"),
        ):
            if unused:
                message = f"The parameter {name!r} will not be used with this {cause}"
                warnings.warn(message, stacklevel=4)


def check_dtype(dtype: Any) -> np.dtype:
    try:
        checked = np.dtype(dtype)
    except TypeError:
        checked = np.dtype(object)
    if checked.kind not in "biuf" or checked == np.float16 or not checked.isnative:
        raise TypeError(f"dtype must be a number type that sparse matrices hold, not {dtype!r}")
    return checked


def _check_ngram_memory(n_bytes: float) -> None:
    remedy = "narrow ngram_range, lower max_skip or split the longest documents"
    check_memory(n_bytes, "the n-grams of a batch of documents", remedy)


def _is_one_batch(X: list[Any]) -> bool:
    taken = take_strings(X, BYTES_PER_TASK)
    return len(taken) == len(X) > 0 and isinstance(X[-1], str) and len(X[-1]) < BYTES_PER_TASK


def _apply_in_turn(steps: Iterable[Callable[[Any], Any]], document: Any) -> Any:
    for step in steps:
        document = step(document)
    return document


def _warn_of_unmatched(
    stop_words: frozenset[str], preprocess: Callable[[Any], Any], tokenize: Callable[[Any], Any]
) -> None:
    try:
        tokens = {token for word in stop_words for token in tokenize(preprocess(word))}
        unmatched = sorted(tokens - stop_words)
    except Exception:  # the user's functions need not take a string
        return
    if unmatched:
        warnings.warn(
            "Your stop_words may be inconsistent with your preprocessing: in a document they "
            f"would become {unmatched!r:.200}, which are not stop words",
            stacklevel=2,
        )
