"""Where a chain starts; and seed words, which name topics and enter the prior as extra counts."""

import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast.text.corpus import Corpus
from semvec_fast.text.id_arrays import token_blocks
from semvec_fast.topics.documents import TrainingText
from semvec_fast.topics.gibbs_grid import TokenGrid

# With fewer, a larger theme takes the topic over; with many more, it keeps only its seed words.
_COUNTS_PER_TOKEN = 5
_FREQUENT = 32  # tokens per topic; such a word would be slow to leave its first topic


def check_seed_words(seed_words: Any, n_topics: int) -> dict[str, list[str]]:
    if seed_words is None:
        return {}
    if not isinstance(seed_words, Mapping) or not all(map(_is_seed, seed_words.items())):
        raise TypeError(
            "seed_words must give each topic's name a list of words, like "
            f"{{'billing': ['invoice', 'refund']}}, not {reprlib.repr(seed_words)}"
        )
    if len(seed_words) > n_topics:
        raise ValueError(
            f"seed_words has {len(seed_words)} topics, so n_topics={n_topics} is too few"
        )
    if taken := seed_words.keys() & {f"topic{i}" for i in range(len(seed_words), n_topics)}:
        raise ValueError(f"seed_words has {min(taken)!r}, an unseeded topic's name; choose another")
    return {name: list(words) for name, words in seed_words.items()}


def seed_counts(
    seeds: dict[str, list[str]], text: TrainingText, n_topics: int
) -> sparse.csr_matrix:
    """Words × topics. Topic i has the i-th name."""
    index = {word: number for number, word in enumerate(text.words)} if seeds else {}
    prepare = text.corpus.preparation
    counts = sparse.dok_matrix((len(text.words), n_topics), dtype=np.int64)
    for topic, (name, entries) in enumerate(seeds.items()):
        for entry in entries:
            tokens = [entry] if entry in index or prepare is None else prepare(entry)
            if not (known := [index[token] for token in tokens if token in index]):
                cause = _why_unknown(tokens, text)
                raise ValueError(f"in seed_words for {name!r}, {entry!r} {cause} or leave it out")
            for word in known:
                counts[word, topic] = _COUNTS_PER_TOKEN * text.word_counts[word]
    return counts.tocsr()


def starting_topics(
    word_topics: np.ndarray, seeds: sparse.csr_matrix, corpus: Corpus, grid: TokenGrid, seed: int
) -> np.ndarray:
    """A topic for each token of `grid`, in the order of the text.

    A token takes its word's topic, or a random one where that is -1. But half of the tokens of a
    document with seed words go to the topic of those.
    """
    rng, is_kept = np.random.default_rng(seed), grid.word_map >= 0
    topics = rng.integers(seeds.shape[1], size=len(grid.topics), dtype=np.uint16)
    rest, topics_by_id = topics, np.where(is_kept, word_topics[grid.word_map], -2)
    for block in token_blocks(corpus.n_tokens):
        given = topics_by_id.take(corpus.ids[block])
        given = given[given > -2]
        np.copyto(rest[: len(given)], given, "unsafe", given >= 0)
        rest = rest[len(given) :]
    if not seeds.nnz:
        return topics
    votes = corpus.count_matrix()[:, is_kept] @ seeds[grid.word_map[is_kept]].sign()
    favourites = np.repeat(votes.argmax(axis=1).A1.astype(np.uint16), grid.lengths)
    follows = np.repeat(votes.getnnz(axis=1) > 0, grid.lengths)
    follows &= rng.integers(2, size=len(topics), dtype=bool)
    return np.where(follows, favourites, topics)


def topics_for_words(word_counts: np.ndarray, n_topics: int, seed: int) -> np.ndarray:
    """A random topic for each word, or -1 for a frequent one.

    Most words end up in few topics. From tokens scattered over all of them, that takes long.
    """
    topics = np.random.default_rng([seed, 1]).integers(n_topics, size=len(word_counts), dtype="i4")
    topics[word_counts >= _FREQUENT * n_topics] = -1
    return topics


def _why_unknown(tokens: list[str], text: TrainingText) -> str:
    if not tokens:
        return "is a stop word, or otherwise dropped by the tokenizer; have it kept"
    if not set(tokens).isdisjoint(text.removed_words):
        return "was pruned; pass prune=False"
    return "is not in X; correct it"


def _is_seed(item: tuple[Any, Any]) -> bool:
    name, words = item
    is_list = (
        isinstance(words, Collection) and not isinstance(words, str | Mapping) and len(words) > 0
    )
    return is_list and all(isinstance(word, str) for word in (name, *words))
