"""GloVe: vectors whose dot products fit the logarithms of counts (Pennington et al. 2014)."""

import math
from collections.abc import Collection
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, all_finite, padded_width
from semvec_fast._core.checks import check_int, check_memory, check_real, check_seed
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.files import PathLike
from semvec_fast._core.progress import Callback, Progress, Step
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels.glove import train_pairs
from semvec_fast.counts._storage import Storage
from semvec_fast.counts._windows import Window
from semvec_fast.counts.cooccurrence import Cooccurrence
from semvec_fast.embeddings._pair_grid import PairGrid
from semvec_fast.embeddings._pairs import PairSource, read_source
from semvec_fast.embeddings._sgns import random_inputs
from semvec_fast.embeddings._vocabulary import copy_given_rows, frozen_mask
from semvec_fast.text.inputs import as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.word_vectors import WordVectors

BIAS_RATE = 0.5
FRESH_STATE = (0, 1, 0.1)  # the bias, and AdaGrad's sums for the bias and for the vector


class _Plan(NamedTuple):
    """A run of epochs over the data that has this fingerprint."""

    fingerprint: str
    seed: int
    done: int
    epochs: int


class GloVe(Estimator):
    """Learns vectors w and c and biases such that w_i . c_j + b_i + b_j is near ln(count_ij).

    Parameters
    ----------
    dim : the length of each vector.
    window, weighting : how text is counted, as in `Cooccurrence`, with rare words dropped first.
    x_max, alpha : a pair's squared error has the weight min(1, count / x_max) ** alpha.
    min_count : rarer words are dropped.
    learning_rate : AdaGrad's rate for the vectors.
    epochs : passes over the pairs.
    initial_vectors : a `WordVectors` to start from, for the words that it has.
    frozen_words : words whose vectors stay as they start.
    memory_budget, folder : as in `Cooccurrence`, for the pairs. The vectors are always in memory.
    tokenizer : for raw strings.
    random_state : a whole number repeats the run bit for bit, for any `n_jobs`.
    callback : gets a `Step` after each epoch, and may save the model or return True to stop.

    Attributes
    ----------
    vectors_ : w + c for each word, as `WordVectors`.
    context_vectors_ : c alone.
    biases_ : two rows, the biases of the words and of the contexts.
    loss_ : the mean over pairs of half the weighted squared error, in each epoch so far.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "context_vectors_": WordVectors,
        "_word_vectors": Array(np.float32, "words", None),
        "_states": Array(np.float32, 2, "words", len(FRESH_STATE)),
        "loss_": Array(np.float64, None),
        "n_jobs_": int,
        "preparation_": Preparation | None,
        "_plan": tuple,
    }

    def __init__(
        self,
        dim: int = 100,
        *,
        window: int | str = 10,
        weighting: str = "harmonic",
        x_max: float = 10.0,
        alpha: float = 0.75,
        min_count: int = 5,
        learning_rate: float = 0.15,
        epochs: int = 15,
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
        _Run(self, source, resumed=False).train(_Plan(source.fingerprint(), seed, 0, self.epochs))
        return self

    def resume(self, X: Any, epochs: int | None = None) -> Self:
        """Train on, with the same data or with new data, whose new words are added.

        A run that stopped early and gets its own data again finishes as if it had not stopped.
        Otherwise it runs `epochs` more, by default as many as the option says.
        """
        self._check_fitted()
        self._check_options()
        known = self.context_vectors_
        if self.dim != known.dim:
            raise ValueError(f"dim={self.dim}, but the model has {known.dim}; fit it again")
        if not isinstance(X, Cooccurrence):
            X = as_prepared_corpus(X, self.preparation_, n_jobs=self.n_jobs)
        source = read_source(X, None, self.min_count, self.n_jobs, self.progress, known)
        plan, fingerprint = _Plan(*self._plan), source.fingerprint()
        if fingerprint == plan.fingerprint:  # its words have been counted already
            source.vocabulary.counts[: len(known)] = known.counts
        if epochs is not None or fingerprint != plan.fingerprint or plan.done == plan.epochs:
            epochs = self.epochs if epochs is None else check_int("epochs", epochs)
            plan = _Plan(fingerprint, plan.seed, 0, epochs)
        _Run(self, source._replace(preparation=self.preparation_), resumed=True).train(plan)
        return self

    @property
    def biases_(self) -> np.ndarray:
        return self._states[:, :, 0]

    def _check_options(self) -> None:
        for name in ("dim", "min_count", "epochs"):
            check_int(name, getattr(self, name))
        for name in ("x_max", "learning_rate"):
            check_real(name, getattr(self, name), above=0)
        check_real("alpha", self.alpha, 0, 10)
        Window.checked(self.window, "both", self.weighting, False, False)
        Storage.checked(self.memory_budget, self.folder)

    def _restore(self, values: dict[str, Any]) -> None:
        contexts, words, plan = values["context_vectors_"], values["_word_vectors"], values["_plan"]
        if contexts.matrix.shape != words.shape or contexts.counts is None:
            raise ValueError("its two sets of vectors do not match")
        _, seed, done, epochs = plan
        check_seed(seed), check_int("epochs", epochs, check_int("epochs done", done))
        super()._restore(values)
        labels = {"counts": contexts.counts, "preparation": contexts.preparation}
        self.vectors_ = WordVectors(contexts.words, words + contexts.matrix, **labels)

    context_vectors_: WordVectors
    loss_: np.ndarray
    preparation_: Preparation | None
    _word_vectors: np.ndarray
    _states: np.ndarray
    _plan: tuple[str, int, int, int]


class _Run:
    """Moves a model's vectors into the slots of a grid, and back after whole epochs."""

    def __init__(self, model: GloVe, source: PairSource, *, resumed: bool) -> None:
        self.model, self.source, self.words = model, source, source.vocabulary.words
        self.known = model.vectors_ if resumed else None
        self.losses = model.loss_.tolist() if resumed else []
        if source.has_own_columns():
            raise ValueError(
                "GloVe needs the same words as rows and as columns; count without row_words and "
                "column_words, or use PpmiSvd"
            )
        check_memory(
            20 * len(self.words) * model.dim,
            f"dim={model.dim:,} for {len(self.words):,} words",
            "lower dim or raise min_count",
        )

    def train(self, plan: _Plan) -> None:
        model = self.model
        storage = Storage.checked(model.memory_budget, model.folder)
        if model.memory_budget is None and isinstance(self.source.data, Cooccurrence):
            storage = self.source.data._storage()
        window = Window.checked(model.window, "both", model.weighting, False, False)
        with Workers(resolve_n_jobs(model.n_jobs)) as workers:
            counts = self.source.count(window, storage, workers, model.progress)
            grid = PairGrid(counts, plan.seed, storage, workers)
            del counts
            self._fill_slots(grid, plan.seed)
            total = grid.n_pairs * (plan.epochs - plan.done)
            with Progress("GloVe", total, "pairs", model.progress) as progress:
                for done in range(plan.done + 1, plan.epochs + 1):
                    self._train_epoch(grid, plan.seed, workers, progress)
                    if model.callback is not None or done == plan.epochs:
                        self._publish(grid, plan._replace(done=done), workers.n_threads)
                    step = Step(model, done, plan.epochs, {"loss": self.losses[-1]})
                    if progress.finish_step(step, model.callback):
                        break

    def _fill_slots(self, grid: PairGrid, seed: int) -> None:
        """A given vector is split evenly between w and c, so that their sum is that vector."""
        model, dim, n_known = self.model, self.model.dim, len(self.known or ())
        frozen = frozen_mask(self.words, model.frozen_words, (self.known, model.initial_vectors))
        self.vectors = aligned_zeros((grid.n_slots, padded_width(dim)))
        self.states = aligned_zeros((grid.n_slots, 4))
        self.states[:, :3] = FRESH_STATE
        self.states[grid.slots, 3] = ~frozen
        for side, slots in enumerate(grid.slots):
            new = np.empty((len(self.words) - n_known, dim), np.float32)
            random_inputs(new, 2 * seed + side)
            copy_given_rows(new, self.words[n_known:], model.initial_vectors)
            new /= 2
            self.vectors[slots[n_known:], :dim] = new
        if n_known:
            self.vectors[grid.slots[0, :n_known], :dim] = model._word_vectors
            self.vectors[grid.slots[1, :n_known], :dim] = model.context_vectors_.matrix
            self.states[grid.slots[:, :n_known], :3] = model._states

    def _train_epoch(self, grid: PairGrid, seed: int, workers: Workers, progress: Progress) -> None:
        model, loss = self.model, 0.0
        rule = (model.dim, math.log(model.x_max), model.alpha, model.learning_rate, BIAS_RATE)
        for shift in np.random.default_rng([seed, len(self.losses)]).permutation(grid.n_groups):
            loss += grid.run_round(
                shift, lambda pairs: train_pairs(pairs, self.vectors, self.states, *rule), workers
            )
            progress.advance(grid.n_pairs // grid.n_groups)
        if not (math.isfinite(loss) and all_finite(self.states)):
            raise ValueError(
                f"training diverged; lower learning_rate from {model.learning_rate}, or scale "
                "initial_vectors down"
            )
        self.losses.append(loss / grid.n_pairs)

    def _publish(self, grid: PairGrid, plan: _Plan, n_threads: int) -> None:
        words, contexts = (self.vectors[slots, : self.model.dim] for slots in grid.slots)
        counts, preparation = self.source.vocabulary.counts, self.source.preparation
        contexts = WordVectors(self.words, contexts, counts=counts, preparation=preparation)
        self.model._restore(
            {
                "context_vectors_": contexts,
                "_word_vectors": words,
                "_states": self.states[grid.slots, :3],
                "loss_": np.array(self.losses),
                "n_jobs_": n_threads,
                "preparation_": preparation,
                "_plan": tuple(plan),
            }
        )
