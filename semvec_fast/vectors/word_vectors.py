"""Words with a vector each, and the questions that they answer."""

import reprlib
from collections.abc import Iterable, Iterator
from itertools import repeat
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.arrays import realigned
from semvec_fast._core.checks import check_bool, check_choice, import_optional
from semvec_fast._core.files import PathLike, content_suffix
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.storage import Persistent
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast._kernels.nearest import cosine
from semvec_fast.text.preparation import Preparation
from semvec_fast.vectors import alignment, evaluation
from semvec_fast.vectors.arguments import (
    ANY_NUMBER,
    Term,
    Within,
    as_counts,
    as_fixed_floats,
    as_floats,
    as_terms,
    as_words,
    check_amount,
    check_shape,
    numbered,
    words_among,
)
from semvec_fast.vectors.neighbours import Found, RowSearch, unit_rows
from semvec_fast.vectors.reading import VectorReader
from semvec_fast.vectors.spelling import UnknownWordError
from semvec_fast.vectors.writing import write_vectors

Ranking = list[tuple[str, float]]


class WordVectors(Persistent):
    """Distinct `words`, and a float32 `matrix` with one row for each.

    `vectors[word]` is a copy of a word's vector, and `vectors[words]` has a row for each.
    `word in vectors`, `len(vectors)` and iteration are about the words.

    Queries give up to `k` (word, score) pairs, best first, without the query's own words. `within`
    limits the answers to a collection of words or, as a number, to that many first words. Several
    Python threads may query at once.

    matrix: copied unless it is read-only, C-contiguous float32.
    counts: how often each word occurred in training, or None.
    preparation: how the training text became tokens, or None.
    """

    _rows: dict[str, int] | None = None
    _n_scans = 0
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
        self._words = as_words(words, "words")
        self._rows = numbered(self._words)
        self.matrix = matrix
        self.counts = None if counts is None else as_counts(counts, len(self.words))
        self.preparation = preparation

    @property
    def words(self) -> list[str]:
        """The words in the order of their rows. To rename them, assign another list."""
        return self._words

    @words.setter
    def words(self, words: Iterable[str]) -> None:
        listed = as_words(words, "words")
        check_shape(listed, self.matrix)
        self._words, self._rows = listed, numbered(listed)

    @property
    def matrix(self) -> np.ndarray:
        """The vectors as rows. It is read-only: to change them, assign another matrix."""
        return self._matrix

    @matrix.setter
    def matrix(self, matrix: Any) -> None:
        self._keep(as_fixed_floats(matrix, "matrix"))

    @property
    def dim(self) -> int:
        """The length of each vector."""
        return self.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        if not isinstance(word, str):
            return False
        return self._find(word) is not None if self._rows is None else word in self._rows

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of a word's vector, or of several words' vectors as rows."""
        if isinstance(words, str):
            if (row := self._find(words)) is None:
                raise UnknownWordError(words, self)
            return self._search.matrix[row].copy()
        return self._search.matrix.take([*map(self.index, as_words(words, "the key"))], axis=0)

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words, {self.dim} dimensions>"

    def index(self, word: str) -> int:
        """The word's row. An unknown word is a KeyError that names near spellings."""
        if not isinstance(word, str):
            raise TypeError(f"a word must be a string, not {reprlib.repr(word)}")
        row = self._find(word)
        if row is None:
            raise UnknownWordError(word, self)
        return row

    def indices(self, words: Iterable[str]) -> np.ndarray:
        """Each word's row, or -1 for an unknown word."""
        return np.fromiter(
            map(self._number_words().get, as_words(words, "words"), repeat(-1)), np.int64
        )

    def similarity(self, first: Term, second: Term) -> float:
        """The cosine of two words or vectors; 0 if either is zero."""
        return cosine(self._vector(first), self._vector(second))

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
        if isinstance(k, (list, tuple, str)):
            raise TypeError(f"k must be a whole number, not {reprlib.repr(k)}; pass negative=")
        added, subtracted = as_terms(positive, "positive"), as_terms(negative, "negative")
        if not added and not subtracted:
            raise ValueError("positive and negative are both empty; give a word or a vector")
        terms = added + subtracted
        if len(added) == len(terms) == 1:
            query = self._vector(terms[0])
        else:
            parts = np.array([self._vector(term, as_unit=True) for term in terms])
            shares = [1 / len(terms)] * len(added) + [-1 / len(terms)] * len(subtracted)
            query = np.array(shares, np.float32) @ parts
        return self._nearest(query[None], [words_among(terms)], k, within, n_jobs)[0]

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
        rows = np.array([self._vector(term) for term in terms], np.float32).reshape(-1, self.dim)
        return self._nearest(rows, [words_among([term]) for term in terms], k, within, n_jobs)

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
        n_threads, subset = resolve_n_jobs(n_jobs), self._subset(within)
        found = self._search.analogies(question, True, k + 3, n_threads, subset)
        return self._rankings(found, [{a, b, c}], k)[0]

    def odd_one_out(self, words: Iterable[str]) -> str:
        """Of three or more words, the one furthest from their mean direction."""
        listed = as_words(words, "words")
        if len(listed) < 3:
            raise ValueError(f"words must hold at least three words, not {listed}")
        units = unit_rows(self[listed])
        return listed[(units @ units.sum(axis=0)).argmin()]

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
        check_shape(self.words, self.matrix)  # the list may have been edited
        write_vectors(path, self.words, self.matrix, binary, resolve_n_jobs(n_jobs), progress)

    @classmethod
    def from_gensim(cls, keyed_vectors: Any) -> Self:
        """From gensim's `KeyedVectors`, or a model that has them as `wv`. The matrix is copied."""
        source = getattr(keyed_vectors, "wv", keyed_vectors)
        if not hasattr(source, "index_to_key"):
            raise TypeError(f"keyed_vectors must be gensim 4's KeyedVectors, not {type(source)}")
        return cls(source.index_to_key, source.vectors, counts=source.expandos.get("count"))

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`, with the counts."""
        keyed = import_optional("gensim.models", "to_gensim", "gensim").KeyedVectors(self.dim)
        keyed.index_to_key, keyed.key_to_index = list(self.words), dict(self._number_words())
        keyed.vectors = np.array(self.matrix)
        if self.counts is not None:
            keyed.expandos["count"] = np.array(self.counts)
        return keyed

    def _number_words(self) -> dict[str, int]:
        if self._rows is None:
            self._rows = numbered(self.words)
        return self._rows

    def _find(self, word: str) -> int | None:
        """A saved file opens without `_rows`. Its first few lookups scan, which is quicker."""
        if self._rows is not None:
            return self._rows.get(word)
        self._n_scans += 1
        if self._n_scans > 10:
            return self._number_words().get(word)
        try:
            return self.words.index(word)
        except ValueError:
            return None

    def _vector(self, term: Term, as_unit: bool = False) -> np.ndarray:
        """`as_unit` applies to a word only."""
        if isinstance(term, str):
            vector = self._search.matrix[self.index(term)]
            return unit_rows(vector) if as_unit else vector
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
        self, queries: np.ndarray, own: list[set[str]], k: int, within: Within, n_jobs: Any
    ) -> list[Ranking]:
        k = check_amount("k", k)
        wanted = k + max(map(len, own), default=0)
        subset = self._subset(within)
        found = self._search.nearest(queries, wanted, resolve_n_jobs(n_jobs), subset)
        return self._rankings(found, own, k)

    def _rankings(self, found: Found, own: list[set[str]], k: int) -> list[Ranking]:
        rankings = []
        for rows, scores, given in zip(found[0].tolist(), found[1].tolist(), own, strict=True):
            pairs = zip(map(self.words.__getitem__, rows), scores, strict=True)
            rankings.append([pair for pair in pairs if pair[0] not in given][:k])
        return rankings

    def _keep(self, matrix: np.ndarray) -> None:
        """Takes a float32 matrix that nothing else will write to."""
        check_shape(self.words, matrix)
        matrix.flags.writeable = False
        self._matrix, self._search = matrix, RowSearch(matrix)

    def __getstate__(self) -> dict[str, Any] | None:
        return self._saved_values()

    def __setstate__(self, values: dict[str, Any]) -> None:
        self._restore(realigned(values))

    def __sklearn_clone__(self) -> Self:
        return self  # data, not a model to fit again

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls([], np.empty((0, 1)))

    def _restore(self, values: dict[str, Any]) -> None:
        self._words, self.counts = values["words"], values["counts"]
        self.preparation, self._rows = values["preparation"], None
        self._keep(values["matrix"])
