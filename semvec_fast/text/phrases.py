"""Collocations, found by normalised pointwise mutual information."""

import reprlib
from collections.abc import Iterator
from copy import copy
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_int, check_real
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.progress import Progress
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels.word_pairs import candidates
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.id_arrays import token_blocks
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.merges import Merges, locate
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer

PAIRS_PER_PASS = 1 << 26  # bounds memory: a larger corpus is read several times
PAIRS_PER_SORT = 1 << 19
_SAMPLING = 256


class Phrases(Estimator):
    """Finds pairs of words that belong together, and merges them: "new york" becomes "new_york".

    A pair is a phrase if it occurs `min_count` times and its NPMI, log(p(ab) / (p(a) p(b))) over
    -log p(ab), is above `threshold`: 0 for independent words, 1 for words never seen apart. Pairs
    do not cross documents, or sentences that the corpus marks. `delimiter` joins the two words.
    `tokenizer` splits strings. For longer phrases, fit another Phrases on the result.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "merges_": Merges,
        "scores_": Array(np.float64, None),
        "preparation_": Preparation | None,
        "n_jobs_": int,
    }

    def __init__(
        self,
        min_count: int = 5,
        *,
        threshold: float = 0.5,
        delimiter: str = "_",
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.min_count = min_count
        self.threshold = threshold
        self.delimiter = delimiter
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def phrases_(self) -> dict[tuple[str, str], float]:
        """Each pair and its NPMI, highest first."""
        self._check_fitted()
        pairs = zip(self.merges_.firsts, self.merges_.seconds, strict=True)
        return dict(zip(pairs, self.scores_.tolist(), strict=True))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the phrases of a Corpus, strings or token lists."""
        self._learn(X)
        return self

    def transform(self, X: Any) -> Corpus:
        """A Corpus with the phrases merged, left to right. Models fitted on it merge new text."""
        self._check_fitted()
        corpus = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
        merges = self.merges_.within(corpus.words) if corpus.is_filtered else self.merges_
        before = corpus.preparation
        after = before and copy(before).set_params(phrases=(*before.phrases, merges))
        return Corpus._wrap(merges.apply(corpus._text, self.n_jobs), after, self.n_jobs)

    def merge(self, tokens: list[str]) -> list[str]:
        """One sentence's tokens with the phrases merged. For many, `transform` is faster."""
        if not isinstance(tokens, list | tuple) or not all(isinstance(t, str) for t in tokens):
            raise TypeError(f"tokens must be a list of strings, not {reprlib.repr(tokens)}")
        return self.merges_.apply_to_tokens(tokens)

    def fit_transform(self, X: Any, y: Any = None) -> Corpus:
        """The same as `fit(X).transform(X)`, reading `X` once."""
        return self.transform(self._learn(X))

    def _learn(self, X: Any) -> Corpus:
        min_count, n_threads = check_int("min_count", self.min_count), resolve_n_jobs(self.n_jobs)
        threshold = check_real("threshold", self.threshold, -1, 1)
        if not isinstance(self.delimiter, str):
            raise TypeError(f"delimiter must be a string, not {reprlib.repr(self.delimiter)}")
        corpus = as_corpus(X, self.tokenizer, n_jobs=n_threads, progress=self.progress)
        if not corpus.n_tokens:
            raise ValueError("X has no tokens to find phrases in")
        with Workers(n_threads) as workers:
            keys, scores = _find_pairs(corpus, min_count, threshold, workers, self.progress)
        order = np.lexsort((keys, -scores))
        firsts, seconds = (
            [corpus.words[i] for i in ids.tolist()] for ids in divmod(keys[order], 1 << 32)
        )
        merges = Merges(firsts, seconds, self.delimiter)
        self.merges_ = merges.within(corpus.words) if corpus.is_filtered else merges
        self.scores_ = scores[order]
        self.preparation_, self.n_jobs_ = corpus.preparation, n_threads
        return corpus

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        if len(self.scores_) != len(self.merges_.firsts):
            raise ValueError("scores_ does not have one value for each phrase")


def _find_pairs(
    corpus: Corpus, min_count: int, threshold: float, workers: Workers, progress: bool | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each phrase as first << 32 | second, and its NPMI."""
    counts, n_tokens = corpus.word_counts, corpus.n_tokens
    rarity = np.log(n_tokens / np.where(counts >= min_count, counts, np.nan))
    rough_rarity, blocks = rarity.astype(np.float32), token_blocks(n_tokens)
    n_passes = 1 << ((n_tokens - 1) // PAIRS_PER_PASS).bit_length()

    def sorted_pairs(task: tuple[slice, int]) -> np.ndarray:
        place = locate(corpus._text, task[0])
        keys = candidates(*place, rough_rarity, threshold - 1e-4, task[1], n_passes - 1)
        keys.sort()
        return keys

    def score(pieces: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        keys, together = np.unique(np.concatenate(pieces), return_counts=True)
        keys, joint = (
            keys[together >= min_count],
            np.log(n_tokens / together[together >= min_count]),
        )
        npmi = (rarity[keys >> 32] + rarity[keys & 0xFFFFFFFF]) / joint - 1
        return keys[npmi > threshold], npmi[npmi > threshold]

    found: list[tuple[np.ndarray, np.ndarray]] = []
    with Progress("Phrases", n_passes, "passes", progress) as bar:
        for part in range(n_passes):
            tasks = [(block, part) for block in blocks]
            found += workers.stream(score, _regroup(workers.map(sorted_pairs, tasks)))
            bar.advance()
    keys, scores = map(np.concatenate, zip(*found, strict=True))
    return keys, scores


def _regroup(runs: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Cuts sorted arrays at the same keys, so that all copies of a key fall in one group."""
    sample = np.sort(np.concatenate([keys[::_SAMPLING] for keys in runs]))
    pivots = [0, *sample[PAIRS_PER_SORT // _SAMPLING :: PAIRS_PER_SORT // _SAMPLING], 2**63 - 1]
    cuts = np.array([keys.searchsorted(pivots) for keys in runs]).T.tolist()
    for starts, stops in pairwise(cuts):
        yield [keys[a:b] for keys, a, b in zip(runs, starts, stops, strict=True)]
