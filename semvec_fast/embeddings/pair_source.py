"""The table of counts that GloVe and PpmiSvd learn from, with rows in the model's order."""

import hashlib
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
        data = self.data
        counts = data.word_counts if isinstance(data, Corpus) else data.word_counts_
        words = data.words if isinstance(data, Corpus) else data.words_
        return hashlib.sha256(ascii(words).encode() + counts.tobytes()).hexdigest()

    def has_own_columns(self) -> bool:
        return isinstance(self.data, Cooccurrence) and self.data.column_words_ != self.data.words_

    def count_pairs(
        self, window: Window, storage: Storage, workers: Workers, progress: bool | None
    ) -> sparse.csr_matrix:
        """A new matrix. Its columns are the vocabulary too, unless the counts have their own."""
        data, rows = self.data, self.vocabulary.row_of
        shape = (len(self.vocabulary.words),) * 2
        if isinstance(data, Corpus):
            counter = WindowCounter(data, window, rows, rows, shape, workers)
            matrix = counter.count(storage.on_disk(), progress)
        else:
            columns = rows
            if self.has_own_columns():
                columns = np.arange(len(data.column_words_))
                shape = (shape[0], len(columns))
            term = Placed(as_csr(data.matrix_, "matrix_"), rows, columns)
            matrix = add_matrices([term], shape, False, storage.on_disk(), workers)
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
    if not isinstance(X, Cooccurrence):
        corpus = as_corpus(X, tokenizer, n_jobs=n_jobs, progress=progress)
        vocabulary = choose_vocabulary(corpus.words, corpus.word_counts, min_count, known)
        return PairSource(corpus, vocabulary, corpus.preparation)
    if tokenizer is not None:
        raise ValueError("a Cooccurrence keeps its own tokens; leave tokenizer out")
    return PairSource(
        X, choose_vocabulary(X.words_, X.word_counts_, min_count, known), X.preparation_
    )
