"""Moves a GloVe model's vectors into the slots of a grid, trains them, and moves them back."""

import math
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, all_finite, padded_width
from semvec_fast._core.checks import check_memory
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.glove import train_pairs
from semvec_fast.counts.result_storage import Storage
from semvec_fast.counts.windows import Window
from semvec_fast.embeddings.epochs import Plan, run_epochs
from semvec_fast.embeddings.pair_grid import PairGrid, grouped_rows
from semvec_fast.embeddings.pair_source import PairSource
from semvec_fast.embeddings.vocabulary import copy_given_rows, frozen_mask, random_inputs
from semvec_fast.vectors.word_vectors import WordVectors

BIAS_RATE = 0.5
FRESH_STATE = (0, 1, 0.1)  # the bias, and AdaGrad's sums for the bias and for the vector
COMMON_WORDS = 10_000
ROWS_PER_BLOCK = 1 << 14
WORDS_PER_DIMENSION = 10  # with fewer, the weak axes are noise and must not be raised


class Run:
    def __init__(self, model: Any, source: PairSource, plan: Plan, *, resumed: bool) -> None:
        self.model, self.source, self.plan, self.resumed = model, source, plan, resumed
        self.dim = dim = int(model.dim)
        self.words, known = source.vocabulary.words, model.vectors_ if resumed else None
        if source.has_own_columns():
            raise ValueError(
                "GloVe needs the same words as rows and as columns; count without row_words and "
                "column_words, or use PpmiSvd"
            )
        check_memory(
            24 * len(self.words) * dim,
            f"dim={dim:,} for {len(self.words):,} words",
            "lower dim or raise min_count",
        )
        self.losses = model.loss_.tolist() if resumed else []
        self.balance = model._balance if resumed else None
        self.frozen = frozen_mask(self.words, model.frozen_words, (known, model.initial_vectors))
        self.frozen_rows = np.zeros((self.frozen.sum(), dim), np.float32)
        for given in (model.initial_vectors, known):
            copy_given_rows(self.frozen_rows, list(compress(self.words, self.frozen)), given)
        # Once the user has vectors that must stay comparable, the space no longer changes.
        self.rebalances = (
            model.balance
            and len(self.words) >= WORDS_PER_DIMENSION * dim
            and len(self.losses) == plan.done
            and model.initial_vectors is None
            and not self.frozen.any()
        )

    def train(self, window: Window, storage: Storage, workers: Workers) -> None:
        model, plan = self.model, self.plan
        rows = grouped_rows(len(self.words))
        counts = self.source.count_pairs(window, storage, workers, model.progress, rows)
        self.grid = PairGrid(counts, rows, plan.seed, workers)
        del counts
        self._fill_slots()
        total = self.grid.n_pairs * (plan.epochs - plan.done)
        with Progress("GloVe", total, "pairs", model.progress) as progress:
            train = partial(self._train_epoch, workers, progress)
            publish = partial(self._publish, workers.n_threads)
            run_epochs(model, range(plan.done, plan.epochs), progress, train, publish)

    def _fill_slots(self) -> None:
        model, dim, slots = self.model, self.dim, self.grid.slots
        n_known = len(model.vectors_) if self.resumed else 0
        self.vectors = aligned_zeros((self.grid.n_slots, padded_width(dim)))
        self.states = aligned_zeros((self.grid.n_slots, len(FRESH_STATE) + 1))
        self.states[:, :-1] = FRESH_STATE
        self.states[slots, -1] = ~self.frozen
        new = np.empty((len(self.words) - n_known, dim), np.float32)
        for side in (0, 1):
            random_inputs(new, 2 * self.plan.seed + side)
            if self.balance is not None:
                _apply(self.balance, new)
            copy_given_rows(new, self.words[n_known:], model.initial_vectors)
            if self.balance is not None:
                new[:] = new @ np.linalg.inv(self.balance[1:]) + self.balance[0]
            new /= 2  # so that w + c is the given vector
            self.vectors[slots[side, n_known:], :dim] = new
        if self.resumed:
            self.vectors[slots[0, :n_known], :dim] = model.word_vectors_.matrix
            self.vectors[slots[1, :n_known], :dim] = model.context_vectors_.matrix
            self.states[slots[:, :n_known], :-1] = model._states

    def _train_epoch(self, workers: Workers, progress: Progress, epoch: int) -> float:
        model, grid, loss = self.model, self.grid, 0.0
        # Steps sized together overshoot when a few words keep meeting within a batch.
        batch_size = max(1, len(self.words) // grid.n_groups // 16)
        rates = model.learning_rate, BIAS_RATE
        rule = (self.dim, math.log(model.x_max), model.alpha, *rates, batch_size)
        rng = np.random.default_rng([self.plan.seed, len(self.losses)])

        def train(pairs: np.ndarray, counts: np.ndarray, word: int, context: int) -> float:
            return train_pairs(pairs, counts, word, context, self.vectors, self.states, *rule)

        for shift in rng.permutation(grid.n_groups):
            loss += grid.run_round(shift, train, workers)
            progress.advance(grid.n_pairs // grid.n_groups)
        if not (math.isfinite(loss) and all_finite(self.states) and all_finite(self.vectors)):
            raise FloatingPointError(
                f"training diverged; lower learning_rate from {model.learning_rate}, or scale "
                "initial_vectors down"
            )
        self.losses.append(loss / grid.n_pairs)
        return self.losses[-1]

    def _publish(self, n_threads: int, done: int) -> None:
        if done == self.plan.epochs:
            self.grid.strips.clear()  # the pairs make room for the copies
        words, contexts = (self.vectors[slots, : self.dim] for slots in self.grid.slots)
        sums = words + contexts
        if self.rebalances:
            self.balance = _find_balance(sums[:COMMON_WORDS])
        if self.balance is not None:
            _apply(self.balance, sums)
        sums[self.frozen] = self.frozen_rows
        for rows in (sums, words, contexts):
            rows.flags.writeable = False  # so that WordVectors makes no copy
        counts, preparation = self.source.vocabulary.counts, self.source.preparation
        labels: dict[str, Any] = {"counts": counts, "preparation": preparation}
        vars(self.model).update(
            vectors_=WordVectors(self.words, sums, **labels),
            word_vectors_=WordVectors(self.words, words, **labels),
            context_vectors_=WordVectors(self.words, contexts, **labels),
            loss_=np.array(self.losses),
            n_jobs_=n_threads,
            preparation_=preparation,
            _states=self.states[self.grid.slots, :-1],
            _balance=self.balance,
            _latest_counts=self.source.own_counts(),
            _plan=tuple(self.plan._replace(done=done)),
        )


def _find_balance(rows: np.ndarray) -> np.ndarray:
    """The rows' mean, above a matrix that takes the square root of their singular values."""
    mean = rows.mean(axis=0, dtype=np.float64)
    centred = rows - mean
    variances, axes = np.linalg.eigh(centred.T @ centred)
    gains = (variances / (variances[-1] or 1)).clip(1e-4) ** -0.25
    return np.vstack([mean, axes * gains @ axes.T]).astype(np.float32)


def _apply(balance: np.ndarray, rows: np.ndarray) -> None:
    """In place, a block at a time."""
    for start in range(0, len(rows), ROWS_PER_BLOCK):
        block = rows[start : start + ROWS_PER_BLOCK]
        block[:] = (block - balance[0]) @ balance[1:]
