"""How often each word occurs near each other word."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_choice, check_int
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.files import PathLike
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.association import MEASURES, Association
from semvec_fast.counts.pair_counts import PairCounts, count_pairs, merge_counts
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.windows import Window
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer

_DERIVED = ("_result", "_row_of", "_column_of", "_association")


class Cooccurrence(Estimator):
    """Counts the words in a window around each word. Windows never cross documents or sentences.

    window: tokens on each side, or "sentence" or "document" for the whole of it.
    side: "both", or only the context to the "left" or "right" of the row's word.
    weighting: "count"; "binary" (0 or 1); "harmonic" (1 / distance); "linear" (1 for a neighbour,
        falling to 1 / window).
    min_count: rarer words get no row or column.
    row_words, column_words: the words of that axis, in order, whatever their frequency.
    keep_gaps: words with neither row nor column still take up their place in a window.
    markers: put "<s>" before and "</s>" after each document or sentence.
    memory_budget: bytes. A result over half of it is built in unnamed files in `folder` (by default
        the temporary folder), and `matrix_` maps them.
    tokenizer: for raw strings.

    After `fit`: `matrix_` (CSR), its labels `words_` and `column_words_`, and `word_counts_`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "_shards": list,  # partial_fit leaves rare words in, and merges only when it pays
        "_min_count": int,
        "preparation_": Preparation | None,
    }
    _shards: list[PairCounts]

    def __init__(
        self,
        window: int | str = 5,
        *,
        side: str = "both",
        weighting: str = "count",
        min_count: int = 1,
        row_words: Iterable[str] | None = None,
        column_words: Iterable[str] | None = None,
        keep_gaps: bool = True,
        markers: bool = False,
        memory_budget: float | None = None,
        folder: PathLike | None = None,
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.window = window
        self.side = side
        self.weighting = weighting
        self.min_count = min_count
        self.row_words = row_words
        self.column_words = column_words
        self.keep_gaps = keep_gaps
        self.markers = markers
        self.memory_budget = memory_budget
        self.folder = folder
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Count a `Corpus`, strings or token lists."""
        min_count = self._check_options()
        corpus = self._as_corpus(X)
        counts = self._count(corpus, min_count)
        if 0 in counts.matrix.shape:
            raise ValueError(
                f"no word occurs min_count={min_count} times in the {corpus.n_tokens:,} tokens "
                "given; lower min_count or give more text"
            )
        return self._adopt([counts], corpus.preparation)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add documents, and their new words. The result is that of one `fit` on all of them."""
        if not self.__sklearn_is_fitted__():
            return self.fit_shards([self.count_shard(X)])
        corpus = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
        shards = self._check_shards([*self._shards, self._count_all(corpus)])
        # Merging only shards of like size copies each count a logarithmic number of times.
        while len(shards) > 1 and shards[-2].matrix.nnz <= 2 * shards[-1].matrix.nnz:
            shards[-2:] = [self.merge(shards[-2:])]
        return self._adopt(shards, self.preparation_)

    def count_shard(self, X: Any) -> PairCounts:
        """The counts of some of the documents, rare words included. The model does not change."""
        return self._count_all(self._as_corpus(X))

    def merge(self, shards: Iterable[PairCounts]) -> PairCounts:
        """One shard for the text of several, in their order. The model does not change."""
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            return merge_counts(self._check_shards(list(shards)), self._storage(), workers)

    def fit_shards(self, shards: Iterable[PairCounts]) -> Self:
        """Become the model of the shards' documents, which were counted with these options."""
        merged = self.merge(shards)
        return self._adopt([merged], merged.preparation)

    @property
    def matrix_(self) -> sparse.csr_matrix:
        """Entry (i, j) is the weight of `column_words_[j]` in the windows around `words_[i]`."""
        return self._result.matrix

    @property
    def words_(self) -> list[str]:
        return self._result.rows.words

    @property
    def column_words_(self) -> list[str]:
        return self._result.columns.words

    @property
    def word_counts_(self) -> np.ndarray:
        """How often each of `words_` occurs."""
        return self._result.rows.counts

    def count(self, word: str, context: str) -> float:
        """The entry for a pair of words."""
        row = self._find(self._row_of, word, "row")
        return self.matrix_[row, self._find(self._column_of, context, "column")].item()

    def associates(
        self, word: str, k: int = 10, *, measure: str = "ppmi", min_pair_count: float = 0
    ) -> list[tuple[str, float]]:
        """The `k` contexts that score highest with `word` by "count", "pmi", "ppmi" or "npmi".

        PMI favours pairs seen once or twice; those under `min_pair_count` are left out.
        """
        check_choice("measure", measure, ("count", *MEASURES))
        k, row = check_int("k", k, 0), self._find(self._row_of, word, "row")
        counts = self.matrix_[row]
        columns, scores = counts.indices, counts.data
        if measure != "count":
            _, columns, scores = self._association.score_rows(row, row + 1, measure)
        common = counts.data[np.searchsorted(counts.indices, columns)] >= min_pair_count
        columns, scores = columns[common], scores[common]
        best = np.argsort(-scores, kind="stable")[:k]
        return [(self.column_words_[columns[i]], scores[i].item()) for i in best]

    @cached_property
    def _result(self) -> PairCounts:
        self._check_fitted()
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            self._shards = [merge_counts(self._shards, self._storage(), workers)]
            return self._shards[0].pruned(self._min_count, self._storage(), workers)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words_)}

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.column_words_)}

    @cached_property
    def _association(self) -> Association:
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            return Association(self.matrix_, workers)

    def _find(self, places: dict[str, int], word: str, axis: str) -> int:
        if word in places:
            return places[word]
        tokens = self.preparation_(word) if self.preparation_ and isinstance(word, str) else []
        hint = f"; did you mean {tokens[0]!r}?" if len(tokens) == 1 and tokens[0] in places else ""
        raise KeyError(f"{word!r} has no {axis}: it is not in the text, or was left out{hint}")

    def _check_options(self) -> int:
        self._window()
        self._given_words()
        Storage.checked(self.memory_budget, self.folder)
        return check_int("min_count", self.min_count)

    def _window(self) -> Window:
        return Window.checked(self.window, self.side, self.weighting, self.markers, self.keep_gaps)

    def _storage(self) -> Storage:
        """Unchecked: a saved model must open where its folder does not exist."""
        return Storage(self.memory_budget or math.inf, self.folder)

    def _given_words(self) -> tuple[list[str] | None, list[str] | None]:
        return _check_words("row_words", self.row_words), _check_words(
            "column_words", self.column_words
        )

    def _as_corpus(self, X: Any) -> Corpus:
        return as_corpus(X, self.tokenizer, n_jobs=self.n_jobs, progress=self.progress)

    def _count_all(self, corpus: Corpus) -> PairCounts:
        if self._check_options() > 1 and not self.keep_gaps and None in self._given_words():
            raise ValueError(
                "with keep_gaps=False, windows depend on which words reach min_count in the whole "
                "text; count it in one fit, or name the words in row_words and column_words"
            )
        return self._count(corpus, min_count=0)

    def _count(self, corpus: Corpus, min_count: int) -> PairCounts:
        rule = (self._window(), *self._given_words(), min_count)
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            return count_pairs(corpus, *rule, self._storage(), workers, self.progress)

    def _check_shards(self, shards: list[PairCounts]) -> list[PairCounts]:
        if not shards or not all(isinstance(shard, PairCounts) for shard in shards):
            raise TypeError(f"shards must be results of count_shard, not {reprlib.repr(shards)}")
        if not all(shard.complete for shard in shards):
            raise ValueError(
                "fit left out the words under min_count, so their counts cannot grow; "
                "count the first documents with partial_fit too"
            )
        fixed = [[axis.words[: axis.n_fixed] for axis in (s.rows, s.columns)] for s in shards]
        if len({shard.window for shard in shards}) > 1 or fixed.count(fixed[0]) < len(fixed):
            raise ValueError("these counts were made with different options; call fit to restart")
        return shards

    def _adopt(self, shards: list[PairCounts], preparation: Preparation | None) -> Self:
        self._min_count = check_int("min_count", self.min_count)
        self._shards, self.preparation_ = shards, preparation
        self.n_jobs_ = resolve_n_jobs(self.n_jobs)
        for name in _DERIVED:
            vars(self).pop(name, None)
        return self

    def _restore(self, values: dict[str, Any]) -> None:
        if set(map(type, values["_shards"])) != {PairCounts}:
            raise ValueError("its counts are missing")
        super()._restore(values)


def _check_words(name: str, words: Any) -> list[str] | None:
    if words is None:
        return None
    if isinstance(words, str) or not hasattr(words, "__len__"):
        raise TypeError(f"{name} must be a list of words, not {reprlib.repr(words)}")
    if not len(words) or not all(isinstance(word, str) for word in words):
        raise ValueError(f"{name} must hold one or more strings, not {reprlib.repr(words)}")
    listed = list(map(str, sorted(words) if isinstance(words, set | frozenset) else words))
    if len(set(listed)) < len(listed):
        repeated = Counter(listed).most_common(1)[0][0]
        raise ValueError(f"{name} has {repeated!r} more than once; list each word once")
    return listed
