"""How well the top words of a topic go together in a reference corpus."""

import math
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, padded_width
from semvec_fast._core.checks import check_choice, check_int, check_memory
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels import top_word_pairs
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus

EPSILON = 1e-12  # added to a joint probability, as by Röder, Both and Hinneburg (2015)
_LONGEST_WINDOW = 2**61
_DEFAULT_WINDOWS = {"npmi": 10, "umass": _LONGEST_WINDOW}
_MIN_SPAN, _MAX_SPAN = 1 << 17, 1 << 23  # tokens per task; the kernel counts in float32


def coherence(
    corpus: Any,
    top_words: Iterable[Iterable[str]],
    measure: str = "npmi",
    *,
    window: int | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Each topic's mean score over the pairs of its `top_words`. Higher is better.

    `corpus` is a `Corpus`, token lists or strings. Probabilities are shares of the sliding windows
    of `window` tokens; a shorter document is one window. With word a ranked above word b:

    - "npmi" is log(p(a, b) / p(a) p(b)) / -log p(a, b), in windows of 10 by default.
    - "umass" is log(p(a, b) / p(a)), in whole documents by default.

    A pair with a word that is not in the corpus gets the lowest score: -1, or log(1e-12). A topic
    of fewer than two words scores 0.
    """
    check_choice("measure", measure, _DEFAULT_WINDOWS)
    window = _DEFAULT_WINDOWS[measure] if window is None else window
    window = check_int("window", window, 2, _LONGEST_WINDOW)
    topics, n_threads = _checked_topics(top_words), resolve_n_jobs(n_jobs)
    corpus = as_corpus(corpus, n_jobs=n_jobs)
    if corpus.n_tokens == 0:
        raise ValueError("the reference corpus has no words; pass the texts to measure against")
    n_windows = np.maximum(np.diff(corpus.offsets) - window + 1, 1).sum()
    shares = count_windows(corpus, topics, window, n_threads) / n_windows
    higher, lower = np.triu_indices(shares.shape[1], 1)
    score = _npmi if measure == "npmi" else _umass
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = score(shares[:, higher, higher], shares[:, lower, lower], shares[:, higher, lower])
    is_pair = lower < np.array([len(words) for words in topics])[:, None]
    return scores.sum(axis=1, where=is_pair) / np.maximum(is_pair.sum(axis=1), 1)


def count_windows(
    corpus: Corpus, topics: list[list[str]], window: int, n_threads: int
) -> np.ndarray:
    """At [t, i, j], the number of windows that hold both word i and word j of topic t."""
    n_words = max(map(len, topics), default=0)
    shape = (len(topics), n_words, padded_width(n_words))
    check_memory((40 + 12 * n_threads) * math.prod(shape), "the word pairs", "use fewer top words")
    place_offsets, places = _places(corpus.words, topics)
    span = min(max(_MIN_SPAN, 4 * math.prod(shape)), _MAX_SPAN)
    identity = np.eye(*shape[1:], dtype=np.float32)

    def count(start: int) -> np.ndarray:
        first, last = corpus.offsets.searchsorted([start, start + span], "right")
        offsets = corpus.offsets[first - 1 : last + 1]
        covered, counts = aligned_zeros(shape[::2]), aligned_zeros(shape)
        top_word_pairs.count_windows(
            corpus.ids, offsets, place_offsets, places, window, start, start + span,
            identity, covered, counts,
        )  # fmt: skip
        return counts[:, :, :n_words]

    totals = np.zeros((len(topics), n_words, n_words))
    with Workers(n_threads) as workers:
        for counts in workers.stream(count, range(0, corpus.n_tokens, span)):
            totals += counts
    return (totals + totals.transpose(0, 2, 1)) / (1 + np.eye(n_words))


def _npmi(first: np.ndarray, second: np.ndarray, both: np.ndarray) -> np.ndarray:
    scores = np.log((both + EPSILON) / (first * second)) / -np.log(both + EPSILON)
    return np.select([first * second == 0, both == 1], [-1, 1], np.clip(scores, -1, 1))


def _umass(first: np.ndarray, second: np.ndarray, both: np.ndarray) -> np.ndarray:
    return np.log(np.where(first * second == 0, EPSILON, (both + EPSILON) / first))


def _places(words: list[str], topics: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """The (topic, rank) places of each of `words`, one word after another, and their offsets."""
    places: dict[str, list[tuple[int, int]]] = {}
    for topic, top_words in enumerate(topics):
        for rank, word in enumerate(top_words):
            places.setdefault(word, []).append((topic, rank))
    found = np.flatnonzero(np.fromiter(map(places.__contains__, words), bool, len(words)))
    lists = [places[words[index]] for index in found]
    sizes = np.zeros(len(words) + 1, np.int32)
    sizes[found + 1] = list(map(len, lists))
    flat = np.array([place for each in lists for place in each], np.int32).reshape(-1, 2)
    return sizes.cumsum(dtype=np.int32), flat


def _checked_topics(top_words: Any) -> list[list[str]]:
    topics: list[Any] = []
    for words in top_words if isinstance(top_words, Iterable) else [top_words]:
        is_list = isinstance(words, Iterable) and not isinstance(words, str)
        topics.append(list(words) if is_list else [None])
        if not all(isinstance(word, str) for word in topics[-1]):
            raise TypeError(
                f"top_words must hold a list of words for each topic, but topic {len(topics) - 1} "
                f"is {reprlib.repr(words)}"
            )
    return topics
