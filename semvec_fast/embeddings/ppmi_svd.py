"""Word vectors from a truncated SVD of co-occurrence counts (Levy, Goldberg and Dagan 2015)."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import (
    check_bool,
    check_choice,
    check_int,
    check_memory,
    check_real,
    check_seed,
)
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.association import Association
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.svd import truncated_svd
from semvec_fast.counts.windows import Window
from semvec_fast.embeddings.pair_source import read_source
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.word_vectors import WordVectors


class PpmiSvd(Estimator):
    """Learns word vectors by factoring a table of words by contexts. There is no training loop.

    dim: the length of each vector. Dimensions beyond the size of the table are zero.
    window, weighting: how text is counted, as in `Cooccurrence`, with rare words dropped first.
    min_count: rarer words are dropped.
    association: what is factored: "ppmi", the "count" itself, or "log", which is ln(1 + count).
    smoothing, shift: as in `ppmi`.
    center: subtract each column's mean first, which makes this a PCA.
    exponent: each dimension is scaled by its singular value to this power.
    tol: the relative error allowed in a singular value.
    tokenizer: for raw strings.
    random_state: a whole number repeats the run bit for bit, for the same `n_jobs`.

    After `fit`:

    vectors_: a `WordVectors`, the most frequent word first.
    singular_values_: one for each dimension, the largest first.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "vectors_": WordVectors,
        "singular_values_": Array(np.float32, None),
        "preparation_": Preparation | None,
    }

    def __init__(
        self,
        dim: int = 100,
        *,
        window: int | str = 10,
        weighting: str = "linear",
        min_count: int = 5,
        association: str = "ppmi",
        smoothing: float = 0.75,
        shift: float = 1.0,
        center: bool = False,
        exponent: float = 0.25,
        tol: float = 0.005,
        tokenizer: Tokenizer | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.dim = dim
        self.window = window
        self.weighting = weighting
        self.min_count = min_count
        self.association = association
        self.smoothing = smoothing
        self.shift = shift
        self.center = center
        self.exponent = exponent
        self.tol = tol
        self.tokenizer = tokenizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a `Corpus`, strings, token lists, or the counts of a fitted `Cooccurrence`."""
        window = Window.checked(self.window, "both", self.weighting, markers=False, keep_gaps=False)
        dim = check_int("dim", self.dim)
        self._check_options()
        seed, n_threads = check_seed(self.random_state), resolve_n_jobs(self.n_jobs)
        source = read_source(X, self.tokenizer, self.min_count, n_threads, self.progress)
        words, counts = source.vocabulary.words, source.vocabulary.counts
        check_memory(
            8 * len(words) * dim,
            f"dim={dim:,} for {len(words):,} words",
            "lower dim or raise min_count",
        )
        with Workers(n_threads) as workers:
            table = self._weigh(
                source.count_pairs(window, Storage(), workers, self.progress), workers
            )
        rank = min(dim, *table.shape)
        left, values, _ = truncated_svd(
            table, rank, center=self.center, tol=self.tol, seed=seed, n_threads=n_threads
        )
        matrix = np.zeros((len(words), dim), np.float32)
        # Directions that only rounding has chosen must not count, whatever the exponent.
        np.multiply(left, values**self.exponent * (values > 1e-6 * values[0]), matrix[:, :rank])
        matrix.flags.writeable = False  # so that WordVectors makes no copy
        self.vectors_ = WordVectors(words, matrix, counts=counts, preparation=source.preparation)
        self.singular_values_ = np.pad(values, (0, dim - rank)).astype(np.float32)
        self.preparation_, self.n_jobs_ = source.preparation, n_threads
        return self

    def _check_options(self) -> None:
        check_int("min_count", self.min_count)
        check_choice("association", self.association, ("ppmi", "log", "count"))
        check_real("smoothing", self.smoothing, 0, 1)
        check_real("shift", self.shift, above=0)
        check_bool("center", self.center)
        check_real("exponent", self.exponent, 0, 2)
        check_real("tol", self.tol, 0, 1)

    def _weigh(self, counts: sparse.csr_matrix, workers: Workers) -> sparse.csr_matrix:
        if self.association != "ppmi":
            if self.association == "log":
                np.log1p(counts.data, out=counts.data)
            return counts
        association = Association(counts, workers, self.smoothing, self.shift)
        scores = association.score("ppmi", Storage(), workers)
        if not scores.nnz:
            raise ValueError(
                f"no pair occurs over shift={self.shift} times as often as chance would have it; "
                "lower shift or give more text"
            )
        return scores
