"""Text to a matrix of term counts."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self, cast

import numpy as np

from semvec_fast._core.matrices import as_csr
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels import rows
from semvec_fast.counts import vocabulary as vocabularies
from semvec_fast.counts.blocks import Layout
from semvec_fast.counts.counting import Counted, count_terms
from semvec_fast.counts.statistics import Origin, TermStatistics, common_origin
from semvec_fast.counts.text_vectorizer import DEFAULT_PATTERN, TextVectorizer
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.id_arrays import keep_words
from semvec_fast.text.inputs import as_prepared_corpus
from semvec_fast.text.preparation import Preparation


class CountVectorizer(TextVectorizer):
    """Counts the terms of each document, with the options and results of scikit-learn's class.

    input: what a document is: its "content", an open "file" or a "filename".
    encoding, decode_error: how bytes are decoded.
    lowercase, strip_accents: applied first. Accents go by "unicode", "ascii" or a function.
    preprocessor: a function that replaces those two.
    token_pattern, tokenizer: a regular expression that matches the tokens, or else a function.
    stop_words: a list, or "english" for scikit-learn's.
    ngram_range: the fewest and the most tokens, or characters, in a term.
    max_skip: how many tokens a word n-gram may leave out in all.
    analyzer: "word", "char", "char_wb" (characters within words), or a function that gives a
        document's terms.
    min_df, max_df: keep the terms that are in this many documents; a float is a share.
    max_features: then keep just the most frequent.
    vocabulary: the terms, as a list or a mapping to columns, if they are not to be learned.
    binary, dtype: whether every count is 1, and the matrix's type.

    By default text is normalised to NFC, words keep their combining marks, each Han ideograph is a
    token, stop words are tokenised like the text, and ties at `max_features` go to the earlier
    term; `sklearn_exact=True` switches all of that off.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "terms": Words("terms"),
        "frequencies": Array(np.int64, "terms", 2, minimum=0),
        "n_documents": int,
        "from_corpus": bool,
        "preparation": Preparation | None,
        "kept_words": Words(None, optional=True),
        "is_pruned": bool,
        "is_stream": bool,
    }
    _learned: ClassVar[tuple[str, ...]] = ("_columns", "_stream")
    _stream: tuple[TermStatistics, ...] = ()  # what `partial_fit` has counted, unpruned
    max_df: float
    min_df: float
    max_features: int | None
    vocabulary: Any

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        stop_words: Any = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.int64,
        max_skip: int = 0,
        sklearn_exact: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store_options(locals())

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the vocabulary. The documents are read once, and are not kept."""
        self._fit(raw_documents, want_matrix=False)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        """Learn the vocabulary and return the sparse matrix of documents × terms."""
        return self._fit(raw_documents, want_matrix=True)

    def transform(self, raw_documents: Any) -> Any:
        """The sparse matrix of documents × terms. Unknown terms are ignored."""
        columns = self._columns
        X = raw_documents if columns.origin is None else self._like(columns.origin, raw_documents)
        return self._matrix(X, columns.table.find, rows.tally, self._layout())

    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Add more documents. The result is that of one `fit` on all the documents so far."""
        stream = [*self._counted_so_far()]
        if any(part.is_pruned for part in stream):
            raise ValueError(
                "this vectorizer has not kept the counts of the terms outside its vocabulary, so "
                "no documents can be added; call partial_fit on a new one from the start"
            )
        X = raw_documents if isinstance(raw_documents, Corpus) else self._prepared(raw_documents)
        stream.append(self.count_shard(X))
        # Only parts of like size are merged, so a small batch does not pay for a large vocabulary.
        while len(stream) > 1 and 2 * len(stream[-1]) >= len(stream[-2]):
            stream[-2:] = [self.merge(stream[-2:])]
        self._replace_learned(_stream=tuple(stream))
        return self

    def count_shard(self, raw_documents: Any) -> TermStatistics:
        """The counts of some of the documents, rare terms included. The model does not change."""
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            return self._count(raw_documents, self._checked_vocabulary(), workers).statistics

    def merge(self, shards: Iterable[TermStatistics]) -> TermStatistics:
        """One shard for the documents of several. The model does not change."""
        shards = list(shards)
        if not shards or not all(isinstance(shard, TermStatistics) for shard in shards):
            raise TypeError(f"shards must be results of count_shard, not {shards!r:.60}")
        return TermStatistics.merge(shards, n_jobs=self.n_jobs)

    def fit_shards(self, shards: Iterable[TermStatistics]) -> Self:
        """Become the model of the shards' documents, which were counted with these options."""
        given = self._checked_vocabulary()
        self._replace_learned(_columns=self._select(self.merge(shards), given)[0])
        return self

    def inverse_transform(self, X: Any) -> list[np.ndarray]:
        """For each row of X, the terms whose value is not 0."""
        terms, matrix = self.get_feature_names_out(), as_csr(X).copy()
        if matrix.shape[1] != len(terms):
            raise ValueError(f"X has {matrix.shape[1]:,} columns, for {len(terms):,} terms")
        matrix.eliminate_zeros()
        found = terms[matrix.indices]
        kind = str if isinstance(terms[0], str) else object
        return [found[start:stop].astype(kind) for start, stop in pairwise(matrix.indptr.tolist())]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The term of each column."""
        return np.fromiter(self._columns.labels, object, len(self._columns))

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """Each term's column. It is built on first use; to change it, assign another mapping."""
        return self._columns.index

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Any) -> None:
        columns = replace(vocabularies.given_vocabulary(vocabulary), is_pruned=True)
        columns.origin = common_origin(self._counted_so_far())
        self._columns, self._stream = columns, ()

    @property
    def fixed_vocabulary_(self) -> bool:
        """Whether the vocabulary was given, not learned."""
        return bool(self._columns) and self.vocabulary is not None

    @property
    def document_frequencies_(self) -> np.ndarray:
        """For each column, the number of training documents with its term."""
        return self._columns.frequencies[:, 0].copy()

    @property
    def term_counts_(self) -> np.ndarray:
        """For each column, how often its term occurred in training."""
        return self._columns.frequencies[:, 1].copy()

    @property
    def n_documents_(self) -> int:
        """The number of training documents."""
        return self._columns.n_documents

    def __sklearn_is_fitted__(self) -> bool:
        return "_columns" in vars(self) or bool(self._stream)

    @cached_property
    def _columns(self) -> TermStatistics:
        """`fit` sets this. A stream's columns are chosen when they are first needed."""
        given = self._checked_vocabulary()
        if self._stream:
            self._stream = (self.merge(self._stream),)
            return self._select(self._stream[0], given)[0]
        if given is None:
            self._check_fitted()
        return cast(TermStatistics, given)

    def _layout(self) -> Layout:
        return Layout(len(self._columns.frequencies), self.dtype, self.binary)

    def _counted_so_far(self) -> tuple[TermStatistics, ...]:
        return self._stream or ((self._columns,) if "_columns" in vars(self) else ())

    def _prepared(self, X: Any) -> Any:
        origin = common_origin(self._counted_so_far())
        return X if origin is None else self._like(origin, X)

    def _like(self, origin: Origin, X: Any) -> Corpus:
        corpus = as_prepared_corpus(X, origin.preparation, n_jobs=self.n_jobs)
        if origin.kept_words is None:
            return corpus
        return corpus._derive(keep_words(corpus._text, origin.kept_words, self.n_jobs), True)

    def _check_options(self) -> None:
        self._check_text_options()
        vocabularies.check_limits(self.min_df, self.max_df, self.max_features)

    def _checked_vocabulary(self) -> TermStatistics | None:
        self._check_options()
        return None if self.vocabulary is None else vocabularies.given_vocabulary(self.vocabulary)

    def _count(
        self, X: Any, given: TermStatistics | None, workers: Workers, keep: bool = False
    ) -> Counted:
        analysis = self._analysis(X, afresh=True)
        self._warn_of_unused_options()
        if given is not None and self.lowercase and not analysis.python_steps:
            text = "".join(given.spellings())
            if text != text.lower():
                message = "Upper case characters found in vocabulary while 'lowercase' is True"
                warnings.warn(f"{message}; those terms will match nothing", stacklevel=4)
        known = None if given is None else given.table
        return count_terms(analysis, X, workers, known, keep, self.progress)

    def _select(
        self, counted: TermStatistics, given: TermStatistics | None
    ) -> vocabularies.Selection:
        if given is not None:
            return vocabularies.select_given(counted, given)
        return vocabularies.select_frequent(
            counted,
            self.min_df,
            self.max_df,
            self.max_features,
            binary=self._is_binary(),
            sklearn_dtype=self.dtype if self.sklearn_exact else None,
        )

    def _fit(self, X: Any, want_matrix: bool) -> Any:
        given, before = self._checked_vocabulary(), vars(self).copy()
        try:
            with Workers(resolve_n_jobs(self.n_jobs)) as workers:
                counted = self._count(X, given, workers, keep=want_matrix)
                columns, places = self._select(counted.statistics, given)
                self._replace_learned(_columns=columns)
                layout = self._layout()
                if not want_matrix:
                    return None
                blocks, n_entries = counted.blocks(places, workers), columns.frequencies[:, 0].sum()
                del counted
                return layout.join(blocks, columns.n_documents, n_entries, workers)
        except BaseException:
            self.__dict__ = before
            raise

    def _replace_learned(self, **learned: Any) -> None:
        for name in self._learned:
            vars(self).pop(name, None)
        vars(self).update(learned, n_jobs_=resolve_n_jobs(self.n_jobs))

    def _saved_values(self) -> dict[str, Any] | None:
        if not self.__sklearn_is_fitted__():
            return None
        state = self._columns if not self._stream else self.merge(self._stream)
        preparation, kept_words = state.origin or (None, None)
        return {
            "terms": state.spellings(),
            "frequencies": state.frequencies,
            "n_documents": state.n_documents,
            "from_corpus": state.origin is not None,
            "preparation": preparation,
            "kept_words": None if kept_words is None else sorted(kept_words),
            "is_pruned": state.is_pruned,
            "is_stream": bool(self._stream),
        }

    def _restore(self, values: dict[str, Any]) -> None:
        terms, is_stream, kept = map(values.pop, ("terms", "is_stream", "kept_words"))
        origin = Origin(values.pop("preparation"), None if kept is None else frozenset(kept))
        values["origin"] = origin if values.pop("from_corpus") else None
        state = replace(TermStatistics.from_terms(terms), **values)
        if state.frequencies[:, 0].max(initial=0) > state.n_documents or not (terms or is_stream):
            raise ValueError("its terms do not fit its number of documents")
        vars(self).update({"_stream": (state,)} if is_stream else {"_columns": state})
