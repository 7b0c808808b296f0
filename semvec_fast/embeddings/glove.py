"""GloVe: vectors whose dot products fit the logarithms of counts (Pennington et al. 2014)."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_bool, check_int, check_real, check_seed
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.files import PathLike
from semvec_fast._core.progress import Callback, check_callback
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.cooccurrence import Cooccurrence
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.windows import Window
from semvec_fast.embeddings.epochs import Plan, check_resumable
from semvec_fast.embeddings.glove_run import FRESH_STATE, Run
from semvec_fast.embeddings.pair_source import PairSource, read_source
from semvec_fast.text.inputs import as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.word_vectors import WordVectors


class GloVe(Estimator):
    """Learns vectors w and c and biases such that w_i . c_j + b_i + b_j is near ln(count_ij).

    dim: the length of each vector.
    window, weighting: how text is counted, as in `Cooccurrence`, with rare words dropped first.
    x_max, alpha: a pair's squared error has the weight min(1, count / x_max) ** alpha.
    min_count: rarer words are dropped.
    learning_rate: AdaGrad's rate for the vectors.
    epochs: passes over the pairs.
    balance: centre `vectors_` on the common words and even out their principal axes. It is left
        out with `initial_vectors`, and with fewer than ten words per dimension.
    initial_vectors: a `WordVectors` to start from, for the words that it has.
    frozen_words: words whose vectors stay as they start.
    memory_budget, folder: as in `Cooccurrence`, for the pairs. The vectors are always in memory.
    tokenizer: for raw strings.
    random_state: a whole number repeats the run bit for bit, for any `n_jobs`.
    callback: gets a `Step` after each epoch, and may save the model or return True to stop.

    After `fit`:

    vectors_: w + c for each word, balanced, as `WordVectors`.
    word_vectors_, context_vectors_: w and c, as trained.
    loss_: the mean over pairs of half the weighted squared error, in each epoch so far.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "vectors_": WordVectors,
        "word_vectors_": WordVectors,
        "context_vectors_": WordVectors,
        "_states": Array(np.float32, 2, "words", len(FRESH_STATE)),
        "_latest_counts": Array(np.int64, "words", minimum=0),  # in the data last trained on
        "_balance": Array(np.float32, None, None, optional=True),
        "loss_": Array(np.float64, None),
        "n_jobs_": int,
        "preparation_": Preparation | None,
        "_plan": tuple,
    }

    def __init__(
        self,
        dim: int = 100,
        *,
        window: int | str = 15,
        weighting: str = "linear",
        x_max: float = 50.0,
        alpha: float = 0.5,
        min_count: int = 5,
        learning_rate: float = 0.15,
        epochs: int = 10,
        balance: bool = True,
        initial_vectors: WordVectors | None = None,
        frozen_words: Collection[str] | None = None,
        memory_budget: float | None = None,
        folder: PathLike | None = None,
        tokenizer: Tokenizer | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.dim = dim
        self.window = window
        self.weighting = weighting
        self.x_max = x_max
        self.alpha = alpha
        self.min_count = min_count
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.balance = balance
        self.initial_vectors = initial_vectors
        self.frozen_words = frozen_words
        self.memory_budget = memory_budget
        self.folder = folder
        self.tokenizer = tokenizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.callback = callback

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on a `Corpus`, strings, token lists, or the counts of a fitted `Cooccurrence`."""
        self._check_options()
        seed = check_seed(self.random_state)
        source = read_source(X, self.tokenizer, self.min_count, self.n_jobs, self.progress)
        plan = Plan(source.fingerprint(), seed, 0, int(self.epochs))
        return self._train(source, plan, resumed=False)

    def resume(self, X: Any, epochs: int | None = None) -> Self:
        """Train on, with the same data or with new data, whose new words are added.

        A run that stopped early and gets its own data again finishes as if it had not stopped.
        Otherwise it runs `epochs` more, by default as many as the option says. A `Cooccurrence`
        that has grown from the last one adds only its new text to `vectors_.counts`.
        """
        check_resumable(self)
        self._check_options()
        known, latest = self.vectors_, self._latest_counts
        if not isinstance(X, Cooccurrence):
            X = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
        source = read_source(X, None, self.min_count, self.n_jobs, self.progress, known)
        plan, fingerprint = Plan(*self._plan), source.fingerprint()
        grown = isinstance(X, Cooccurrence) and np.all(source.own_counts()[: len(known)] >= latest)
        if grown or fingerprint == plan.fingerprint:  # X holds text that has been counted already
            source.vocabulary.counts[: len(known)] -= latest
        if epochs is not None or fingerprint != plan.fingerprint or plan.done == plan.epochs:
            epochs = check_int("epochs", self.epochs if epochs is None else epochs)
            plan = Plan(fingerprint, plan.seed, 0, epochs)
        return self._train(source._replace(preparation=self.preparation_), plan, resumed=True)

    @property
    def biases_(self) -> np.ndarray:
        """Two rows: the biases of the words and of the contexts."""
        self._check_fitted()
        return self._states[:, :, 0]

    def _check_options(self) -> None:
        for name in ("dim", "min_count", "epochs"):
            check_int(name, getattr(self, name))
        for name in ("x_max", "learning_rate"):
            check_real(name, getattr(self, name), above=0)
        check_real("alpha", self.alpha, 0, 10)
        check_bool("balance", self.balance)
        check_callback(self.callback)
        self._window()
        Storage.checked(self.memory_budget, self.folder)

    def _train(self, source: PairSource, plan: Plan, *, resumed: bool) -> Self:
        storage = Storage.checked(self.memory_budget, self.folder)
        if self.memory_budget is None and isinstance(counts := source.data, Cooccurrence):
            # Saved counts may name a folder of another time or machine.
            folder = counts.folder if counts.folder and Path(counts.folder).is_dir() else None
            storage = Storage.checked(counts.memory_budget, self.folder or folder)
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            Run(self, source, plan, resumed=resumed).train(self._window(), storage, workers)
        return self

    def _window(self) -> Window:
        return Window.checked(self.window, "both", self.weighting, markers=False, keep_gaps=False)

    def _restore(self, values: dict[str, Any]) -> None:
        vectors, balance = values["vectors_"], values["_balance"]
        shapes = {values[name].matrix.shape for name in ("word_vectors_", "context_vectors_")}
        if shapes != {vectors.matrix.shape} or values["_states"].shape[1] != len(vectors):
            raise ValueError("its sets of vectors do not match")
        if vectors.counts is None:
            raise ValueError("its words have no counts")
        if balance is not None and balance.shape != (vectors.dim + 1, vectors.dim):
            raise ValueError("its balance does not match its vectors")
        Plan.checked(values["_plan"])
        super()._restore(values)

    vectors_: WordVectors
    word_vectors_: WordVectors
    context_vectors_: WordVectors
    loss_: np.ndarray
    preparation_: Preparation | None
    _states: np.ndarray
    _latest_counts: np.ndarray
    _plan: tuple[str, int, int, int]
