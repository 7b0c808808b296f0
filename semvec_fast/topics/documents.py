"""The training input of a topic model: text or a count matrix, and the words that are kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._core.arrays import running_total
from semvec_fast._core.checks import INT32_MAX, check_bool, check_memory
from semvec_fast._core.matrices import as_csr, build_csr, csr_parts
from semvec_fast.counts.linear_model import is_matrix
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.pruning import uninformative_words


@dataclass
class TrainingText:
    """A corpus, of which a model uses only `words`."""

    corpus: Corpus
    words: list[str]
    word_counts: np.ndarray
    removed_words: list[str]
    matrix: sparse.csr_matrix | None  # the checked counts, if they were the input
    is_pruned: bool

    def fields(self) -> dict[str, Any]:
        """The fitted attributes of a `TopicModel` that describe its vocabulary."""
        return {
            "words_": self.words,
            "word_counts_": self.word_counts,
            "removed_words_": self.removed_words,
            "preparation_": self.corpus.preparation,
            "_fitted_on_matrix": self.matrix is not None,
        }


def training_text(
    X: Any, tokenizer: Tokenizer | None, prune: Any, n_jobs: int | None, progress: bool | None
) -> TrainingText:
    """Reads `X` once. With `prune=None`, only raw strings lose their uninformative words."""
    if prune is not None:
        check_bool("prune", prune)
    counts = None
    if is_matrix(X):
        if tokenizer is not None or prune:
            raise ValueError("a matrix keeps its own columns; leave tokenizer and prune out")
        counts = as_counts(X)
        corpus = corpus_of_counts(counts, list(map(str, range(counts.shape[1]))))
        kept = np.arange(len(corpus.words))
    else:
        corpus = as_corpus(X, tokenizer, n_jobs=n_jobs, progress=progress)
        kept = corpus.select_words()
    if corpus.n_tokens == 0:
        raise ValueError(f"X has no words in its {len(corpus):,} documents")
    removed = []
    if prune is None:
        prune = corpus is not X and corpus.preparation is not None
    if prune:
        unwanted = uninformative_words(corpus)[kept]
        kept, removed = kept[~unwanted], kept[unwanted].tolist()
        if len(kept) == 0:
            raise ValueError("X has only function words and numbers; pass prune=False to keep them")
    spell = corpus.words.__getitem__
    words, removed_words = list(map(spell, kept.tolist())), list(map(spell, removed))
    word_counts = corpus.word_counts[kept]
    return TrainingText(corpus, words, word_counts, removed_words, counts, bool(prune))


def as_counts(X: Any) -> sparse.csr_matrix:
    """A checked matrix of whole, non-negative counts."""
    matrix = as_csr(X)
    offsets, columns, values = csr_parts(matrix)
    wrong = (values < 0) | (values >= np.float64(INT32_MAX + 1))
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        position = wrong.argmax()
        raise ValueError(
            f"X must hold word counts, but row {offsets.searchsorted(position, 'right') - 1} holds "
            f"{values[position]}, which is negative, fractional or too large; use CountVectorizer, "
            "not tf-idf or signed hashing"
        )
    counts = build_csr(offsets, columns, values.astype(np.int64, copy=False), matrix.shape[1])
    if not counts.data.all():
        counts = counts.copy()
        counts.eliminate_zeros()
    return counts


def corpus_of_counts(counts: sparse.csr_matrix, words: list[str]) -> Corpus:
    """Each row's tokens, in the order of the columns."""
    offsets, columns, values = csr_parts(counts)
    ends = running_total(values)
    check_memory(4.0 * ends[-1], f"the {ends[-1]:,} tokens of X", "use fewer documents")
    return Corpus(np.repeat(columns, values), ends[offsets], words)
