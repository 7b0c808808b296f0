"""Words with a vector each, and the questions that they answer."""

import reprlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, import_optional
from semvec_fast._core.files import PathLike, content_suffix
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.storage import Persistent
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.text.preparation import Preparation
from semvec_fast.vectors import alignment, evaluation
from semvec_fast.vectors.arguments import (
    ANY_NUMBER,
    Term,
    Within,
    as_counts,
    as_floats,
    as_terms,
    as_words,
    check_amount,
)
from semvec_fast.vectors.neighbours import analogy_rows, nearest_rows, unit_rows
from semvec_fast.vectors.reading import VectorReader
from semvec_fast.vectors.spelling import as_trained, near_spellings
from semvec_fast.vectors.writing import write_vectors

Ranking = list[tuple[str, float]]


class WordVectors(Persistent):
    """Distinct `words`, and a float32 `matrix` with one row for each.

    A C-contiguous float32 matrix is not copied. `counts` says how often each word occurred in
    training, and `preparation` is how the training text became tokens; either may be None.

    Queries give up to `k` (word, score) pairs, best first, without the query's own words. `within`
    limits the answers to a collection of words or, as a number, to that many first words.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "words": Words("n_words"),
        "matrix": Array(np.float32, "n_words", None),
        "counts": Array(np.int64, "n_words", minimum=0, optional=True),
        "preparation": Preparation | None,
    }

    def __init__(
        self,
        words: Iterable[str],
        matrix: Any,
        *,
        counts: Any = None,
        preparation: Preparation | None = None,
    ) -> None:
        self.words = as_words(words, "words")
        self.matrix = as_floats(matrix, "matrix")
        self.counts = None if counts is None else as_counts(counts, len(self.words))
        self.preparation = preparation
        self._scans_left = 0
        self._check_shape()
        self._rows  # noqa: B018 (refuses repeated words)

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._find(word) is not None

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of a word's vector, or of several words' vectors as rows."""
        if isinstance(words, str):
            return np.array(self.matrix[self.index(words)])
        return self.matrix[[self.index(word) for word in as_words(words, "the key")]]

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim} dimensions>"

    def index(self, word: str) -> int:
        """The word's row. An unknown word is a KeyError that names near spellings."""
        if not isinstance(word, str):
            raise TypeError(f"a word must be a string, not {reprlib.repr(word)}")
        row = self._find(word)
        if row is None:
            trained = as_trained(word, self.preparation)
            meant = [trained] if trained in self else near_spellings(word, self.words)
            hint = f"; did you mean {', '.join(map(repr, meant))}?" if meant else ""
            raise KeyError(f"{reprlib.repr(word)} is not among the {len(self):,} words{hint}")
        return row

    def indices(self, words: Iterable[str]) -> np.ndarray:
        """Each word's row, or -1 for an unknown word."""
        return np.fromiter(map(self._rows.get, as_words(words, "words"), repeat(-1)), np.int64)

    def similarity(self, first: Term, second: Term) -> float:
        """The cosine of two words or vectors; 0 if either is zero."""
        one, other = unit_rows(np.array([self._vector(first), self._vector(second)]))
        return float(np.clip(one @ other, -1, 1))

    def most_similar(
        self,
        positive: Term | Iterable[Term] = (),
        k: int = 10,
        *,
        negative: Term | Iterable[Term] = (),
        within: Within = None,
        n_jobs: int | None = None,
    ) -> Ranking:
        """The words with the highest cosine to a word, a vector, or a sum of several.

        In a sum, each word has length 1, vectors keep their length, and `negative` is subtracted.
        """
        added, subtracted = as_terms(positive, "positive"), as_terms(negative, "negative")
        if not added and not subtracted:
            raise ValueError("positive and negative are both empty; give a word or a vector")
        terms = added + subtracted
        if len(added) == len(terms) == 1:
            query = self._vector(terms[0])
        else:
            parts = np.array([self._vector(term) for term in terms])
            is_word = [isinstance(term, str) for term in terms]
            parts[is_word] = unit_rows(parts[is_word])
            query = np.repeat([1, -1], [len(added), len(subtracted)]) / len(terms) @ parts
        return self._nearest(query[None], [terms], k, within, n_jobs)[0]

    def most_similar_batch(
        self,
        queries: Iterable[Term],
        k: int = 10,
        *,
        within: Within = None,
        n_jobs: int | None = None,
    ) -> list[Ranking]:
        """`most_similar` for each of many words or vectors, far faster than one at a time."""
        if isinstance(queries, str):
            raise TypeError("queries must be a list of words or vectors, not one string")
        terms = list(queries)
        rows = np.array([self._vector(term) for term in terms]).reshape(-1, self.dim)
        return self._nearest(rows, [[term] for term in terms], k, within, n_jobs)

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        k: int = 1,
        *,
        method: str = "add",
        within: Within = None,
        n_jobs: int | None = None,
    ) -> Ranking:
        """`a` is to `b` as `c` is to what? `method` is "add" (3CosAdd) or "mul" (3CosMul)."""
        if check_choice("method", method, ("add", "mul")) == "add":
            return self.most_similar([b, c], k, negative=[a], within=within, n_jobs=n_jobs)
        k = check_amount("k", k)
        question = np.array([[self.index(word) for word in (a, b, c)]])
        rows, scores = analogy_rows(
            self.matrix, question, True, k + 3, resolve_n_jobs(n_jobs), self._subset(within)
        )
        return self._rankings(rows, scores, [{a, b, c}], k)[0]

    def odd_one_out(self, words: Iterable[str]) -> str:
        """Of three or more words, the one furthest from their mean direction."""
        listed = as_words(words, "words")
        if len(listed) < 3:
            raise ValueError(f"words must hold at least three words, not {listed}")
        units = unit_rows(self[listed])
        return listed[np.argmin(units @ units.mean(axis=0))]

    align = alignment.align
    most_changed = alignment.most_changed
    evaluate_pairs = evaluation.evaluate_pairs
    evaluate_analogies = evaluation.evaluate_analogies
    evaluate_synonyms = evaluation.evaluate_synonyms
    evaluate_pairs_in_context = evaluation.evaluate_pairs_in_context

    @classmethod
    def read(
        cls,
        path: PathLike,
        *,
        limit: int | None = None,
        binary: bool | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Read word2vec text or binary, GloVe text or fastText .vec; also as .gz, .bz2 or .xz.

        `limit` stops after that many rows. The content tells the format unless `binary` does.
        `encoding` and `errors` are those of `bytes.decode`, and apply to the words.
        """
        limit = ANY_NUMBER if limit is None else check_amount("limit", limit)
        binary = None if binary is None else check_bool("binary", binary)
        n_threads = resolve_n_jobs(n_jobs)
        return cls(*VectorReader(path, limit, binary, encoding, errors, n_threads, progress).read())

    def write(
        self,
        path: PathLike,
        *,
        binary: bool | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        """Write a word2vec file: binary by default if its name ends in .bin, and otherwise text.

        Either gives back the same values. A further .gz, .bz2 or .xz compresses it.
        """
        binary = content_suffix(path) == ".bin" if binary is None else check_bool("binary", binary)
        write_vectors(path, self.words, self.matrix, binary, resolve_n_jobs(n_jobs), progress)

    @classmethod
    def from_gensim(cls, keyed_vectors: Any) -> Self:
        """From gensim's `KeyedVectors`, or a model that has them as `wv`. The matrix is shared."""
        source = getattr(keyed_vectors, "wv", keyed_vectors)
        if not hasattr(source, "index_to_key"):
            raise TypeError(f"keyed_vectors must be gensim 4's KeyedVectors, not {type(source)}")
        return cls(source.index_to_key, source.vectors, counts=source.expandos.get("count"))

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`, with the counts."""
        keyed = import_optional("gensim.models", "to_gensim", "gensim").KeyedVectors(self.dim)
        keyed.index_to_key, keyed.key_to_index = list(self.words), dict(self._rows)
        keyed.vectors = np.array(self.matrix)
        if self.counts is not None:
            keyed.expandos["count"] = np.array(self.counts)
        return keyed

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Built on first use, so that a saved file opens at once."""
        rows = dict(zip(self.words, range(len(self.words)), strict=True))
        if len(rows) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if rows[word] != row)
            raise ValueError(f"words must be distinct, but {repeated!r} is repeated")
        return rows

    def _find(self, word: str) -> int | None:
        """The first few lookups in a saved file scan the words, which is quicker than `_rows`."""
        if self._scans_left <= 0:
            return self._rows.get(word)
        self._scans_left -= 1
        try:
            return self.words.index(word)
        except ValueError:
            return None

    def _vector(self, term: Term) -> np.ndarray:
        if isinstance(term, str):
            return self.matrix[self.index(term)]
        vector = as_floats(term, "a query that is not a word")
        if vector.shape != (self.dim,):
            raise ValueError(f"a query vector must have shape ({self.dim},), not {vector.shape}")
        return vector

    def _subset(self, within: Within, name: str = "within") -> np.ndarray | None:
        if within is None:
            return None
        if isinstance(within, Integral | int):
            return np.arange(min(len(self), check_amount(name, within)))
        rows = self.indices(as_words(within, name))
        return np.unique(rows[rows >= 0])

    def _nearest(
        self, queries: np.ndarray, terms: list[list[Term]], k: int, within: Within, n_jobs: Any
    ) -> list[Ranking]:
        k = check_amount("k", k)
        own = [{term for term in query if isinstance(term, str)} for query in terms]
        wanted = k + max(map(len, own), default=0)
        subset = self._subset(within)
        found = nearest_rows(self.matrix, queries, wanted, resolve_n_jobs(n_jobs), subset)
        return self._rankings(*found, own, k)

    def _rankings(
        self, rows: np.ndarray, scores: np.ndarray, own: list[set[str]], k: int
    ) -> list[Ranking]:
        words = self.words
        return [
            [
                (words[row], score)
                for row, score in zip(*best, strict=True)
                if words[row] not in given
            ][:k]
            for *best, given in zip(rows.tolist(), scores.tolist(), own, strict=True)
        ]

    def _check_shape(self) -> None:
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or self.dim == 0:
            raise ValueError(
                f"matrix must have a row for each of the {len(self.words):,} words and at least "
                f"one column, but its shape is {self.matrix.shape}"
            )

    def __sklearn_clone__(self) -> Self:
        return self  # data, not a model to fit again

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls([], np.empty((0, 1)))

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        self._check_shape()
        del self._rows
        self._scans_left = 10
