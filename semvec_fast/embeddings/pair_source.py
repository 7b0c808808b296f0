"""The table of counts that GloVe and PpmiSvd learn from, with rows in the model's order."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from semvec_fast._core.matrices import as_csr
from semvec_fast._core.threads import Workers
from semvec_fast.counts.cooccurrence import Cooccurrence
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.row_builder import Placed, add_matrices
from semvec_fast.counts.windows import Window, WindowCounter
from semvec_fast.embeddings.vocabulary import Vocabulary, choose_vocabulary
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer


class PairSource(NamedTuple):
    """Text or counts, with the vocabulary chosen from them."""

    data: Corpus | Cooccurrence
    vocabulary: Vocabulary
    preparation: Preparation | None

    def fingerprint(self) -> str:
        """Tells the same data from other data by the frequencies of its words."""
        words, counts = self._frequencies()
        return hashlib.sha256(ascii(words).encode() + counts.tobytes()).hexdigest()

    def own_counts(self) -> np.ndarray:
        """How often each word of the vocabulary occurs in this data alone."""
        rows, counts = self.vocabulary.row_of, np.zeros_like(self.vocabulary.counts)
        counts[rows[rows >= 0]] = self._frequencies()[1][rows >= 0]
        return counts

    def _frequencies(self) -> tuple[list[str], np.ndarray]:
        if isinstance(self.data, Corpus):
            return self.data.words, self.data.word_counts
        return self.data.words_, self.data.word_counts_

    def has_own_columns(self) -> bool:
        return isinstance(self.data, Cooccurrence) and self.data.column_words_ != self.data.words_

    def count_pairs(
        self,
        window: Window,
        storage: Storage,
        workers: Workers,
        progress: bool | None,
        word_rows: np.ndarray | None = None,
    ) -> sparse.csr_matrix:
        """A new float32 matrix whose columns are the vocabulary, unless the counts have their own.

        The vocabulary's word i has row `word_rows[i]`, by default i.
        """
        data, columns = self.data, self.vocabulary.row_of
        rows = columns if word_rows is None else np.where(columns < 0, -1, word_rows[columns])
        shape, storage = (len(self.vocabulary.words),) * 2, replace(storage, dtype=np.float32)
        if isinstance(data, Corpus):
            counter = WindowCounter(data, window, rows, columns, shape, storage, workers)
            matrix = counter.count(progress)
        else:
            if self.has_own_columns():
                columns = np.arange(len(data.column_words_))
                shape = (shape[0], len(columns))
            term = Placed(as_csr(data.matrix_, "matrix_"), rows, columns)
            matrix = add_matrices([term], shape, False, storage, workers)
        if not matrix.nnz:
            raise ValueError(
                "no two words of the vocabulary occur together; lower min_count, or give "
                "documents of several words"
            )
        return matrix


def read_source(
    X: Any,
    tokenizer: Tokenizer | None,
    min_count: int,
    n_jobs: int | None,
    progress: bool | None,
    known: Any = None,
) -> PairSource:
    if sparse.issparse(X):
        raise TypeError(
            "X is a matrix, which names no words; pass the Cooccurrence itself, or text"
        )
    if not isinstance(X, Cooccurrence):
        corpus = as_corpus(X, tokenizer, n_jobs=n_jobs, progress=progress)
        vocabulary = choose_vocabulary(corpus.words, corpus.word_counts, min_count, known)
        return PairSource(corpus, vocabulary, corpus.preparation)
    if tokenizer is not None:
        raise ValueError("a Cooccurrence keeps its own tokens; leave tokenizer out")
    return PairSource(
        X, choose_vocabulary(X.words_, X.word_counts_, min_count, known), X.preparation_
    )
