"""Skip-gram and CBOW with negative sampling (Mikolov et al. 2013)."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, check_int, check_real, check_seed
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.progress import Callback, Progress
from semvec_fast._core.schema import Array
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.embeddings.epochs import Plan, check_resumable, run_epochs
from semvec_fast.embeddings.vocabulary import (
    Vocabulary,
    choose_vocabulary,
    copy_given_rows,
    frozen_mask,
    random_inputs,
)
from semvec_fast.embeddings.word2vec_training import Settings, Training, Weights
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.vectors.word_vectors import WordVectors


class Word2Vec(Estimator):
    """Learns word vectors by telling the words that occur together from random pairs.

    dim: the length of each vector.
    architecture: "skipgram", or "cbow", which is faster and weaker on rare words.
    window: the furthest that a context reaches to each side. Each position draws its own reach.
    negative: noise words per example, drawn in proportion to count ** `noise_exponent`.
    min_count: rarer words are dropped.
    subsample: words above this share of the text are thinned; 0 keeps all. "auto" is 1e-4 from
        ten million tokens up, and rises to 1e-3 for one million or fewer.
    learning_rate: the first rate, which falls in a straight line to zero.
    epochs: passes over the text.
    center: subtract the mean vector once training ends, unless `initial_vectors` is given.
    initial_vectors: a `WordVectors` to start from, for the words that it has.
    frozen_words: words whose vectors stay as they start.
    tokenizer: for raw strings.
    random_state: a whole number repeats the run bit for bit, for the same `n_jobs`.
    callback: gets a `Step` after each epoch, and may save the model or return True to stop.

    After `fit`: `vectors_` and `context_vectors_`, the input and the output vectors; `mean_`, what
    was subtracted from the first, or None; and `loss_`, the mean loss per example in each epoch.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "vectors_": WordVectors,
        "context_vectors_": WordVectors,
        "mean_": Array(np.float32, None, optional=True),  # what was subtracted from vectors_
        "loss_": Array(np.float64, None),
        "n_jobs_": int,
        "preparation_": Preparation | None,
        "_unfinished": tuple | None,  # the Plan of a run that stopped early
    }

    def __init__(
        self,
        dim: int = 100,
        *,
        architecture: str = "skipgram",
        window: int = 5,
        negative: int = 5,
        noise_exponent: float = 0.75,
        min_count: int = 5,
        subsample: float | str = "auto",
        learning_rate: float = 0.05,
        epochs: int = 5,
        center: bool = True,
        initial_vectors: WordVectors | None = None,
        frozen_words: Collection[str] | None = None,
        tokenizer: Tokenizer | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.dim = dim
        self.architecture = architecture
        self.window = window
        self.negative = negative
        self.noise_exponent = noise_exponent
        self.min_count = min_count
        self.subsample = subsample
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.center = center
        self.initial_vectors = initial_vectors
        self.frozen_words = frozen_words
        self.tokenizer = tokenizer
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.callback = callback

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on a `Corpus`, strings or token lists."""
        settings = self._settings()
        corpus = as_corpus(X, self.tokenizer, n_jobs=settings.n_threads, progress=self.progress)
        return self._fit(corpus, settings, Training)

    def resume(self, X: Any, epochs: int | None = None) -> Self:
        """Train on, with the same text or with new text, whose new words are added.

        A run that stopped early and gets its own text again finishes as if it had not stopped.
        Otherwise a new run of `epochs` begins, at the first learning rate.
        """
        check_resumable(self)
        settings = self._settings()
        corpus = as_prepared_corpus(X, self.preparation_, n_jobs=settings.n_threads)
        vocabulary = choose_vocabulary(
            corpus.words, corpus.word_counts, self.min_count, self.vectors_
        )
        if epochs is None and self._unfinished and self._unfinished[0] == corpus.fingerprint():
            _, seed, done, planned = self._unfinished
            counts = np.zeros_like(vocabulary.counts)  # this text has been counted already
            counts[: len(self.vectors_)] = self.vectors_.counts
            vocabulary = replace(vocabulary, counts=counts)
            settings = replace(settings, seed=seed, epochs=planned)
        else:
            done, planned = 0, settings.epochs if epochs is None else check_int("epochs", epochs)
            settings = replace(settings, seed=settings.seed + len(self.loss_), epochs=planned)
        _Run(self, corpus, vocabulary, settings, resumed=True).train(first_epoch=done)
        return self

    def _fit(self, corpus: Corpus, settings: Settings, training: Callable[..., Weights]) -> Self:
        vocabulary = choose_vocabulary(corpus.words, corpus.word_counts, self.min_count)
        _Run(self, corpus, vocabulary, settings, resumed=False, training=training).train()
        return self

    def _settings(self) -> Settings:
        check_int("min_count", self.min_count)
        check_bool("center", self.center)
        automatic = self.subsample == "auto"
        return Settings(
            dim=check_int("dim", self.dim),
            cbow=check_choice("architecture", self.architecture, ("skipgram", "cbow")) == "cbow",
            window=check_int("window", self.window),
            negative=check_int("negative", self.negative),
            noise_exponent=check_real("noise_exponent", self.noise_exponent, -10, 10),
            subsample=None if automatic else check_real("subsample", self.subsample, 0, 1),
            learning_rate=check_real("learning_rate", self.learning_rate, above=0),
            epochs=check_int("epochs", self.epochs),
            seed=check_seed(self.random_state),
            repeatable=self.random_state is not None,
            n_threads=resolve_n_jobs(self.n_jobs),
        )

    def _restore(self, values: dict[str, Any]) -> None:
        vectors, contexts, mean = (values[n] for n in ("vectors_", "context_vectors_", "mean_"))
        if vectors.matrix.shape != contexts.matrix.shape or vectors.counts is None:
            raise ValueError("its two sets of vectors do not match")
        if mean is not None and len(mean) != vectors.dim:
            raise ValueError("its mean does not match its vectors")
        if values["_unfinished"] is not None:
            Plan.checked(values["_unfinished"])
        super()._restore(values)

    vectors_: WordVectors
    context_vectors_: WordVectors
    mean_: np.ndarray | None
    loss_: np.ndarray
    n_jobs_: int
    preparation_: Preparation | None
    _unfinished: tuple[str, int, int, int] | None


class _Run:
    """Moves a model's vectors into a `Training`, and back after whole epochs."""

    def __init__(
        self,
        model: Word2Vec,
        corpus: Corpus,
        vocabulary: Vocabulary,
        settings: Settings,
        *,
        resumed: bool,
        training: Callable[..., Weights] = Training,
    ) -> None:
        self.model, self.settings = model, settings
        self.corpus, self.vocabulary = corpus, vocabulary
        known = model.vectors_ if resumed else None
        self.mean = model.mean_ if resumed else None
        self.losses = model.loss_.tolist() if resumed else []
        self.preparation = model.preparation_ if resumed else corpus.preparation
        words, given = vocabulary.words, model.initial_vectors
        self.frozen = frozen_mask(words, model.frozen_words, (known, given))
        self.training = training(corpus, vocabulary, self.frozen, settings)

        inputs, n_known = self.training.inputs, len(known or ())
        # A wider start than word2vec.c's leaves the saddle point at zero sooner.
        random_inputs(inputs[n_known:], settings.seed, spread=min(4, settings.dim / 12))
        if self.mean is not None:
            inputs[n_known:] -= self.mean
        copy_given_rows(inputs[n_known:], words[n_known:], given)
        if known is not None:
            inputs[:n_known] = known.matrix
            self.training.outputs[:n_known] = model.context_vectors_.matrix
        self.frozen_rows = inputs[self.frozen]

    def train(self, first_epoch: int = 0) -> None:
        model, epochs = self.model, self.settings.epochs
        n_tokens = self.corpus.n_tokens * (epochs - first_epoch)
        with (
            Workers(self.training.n_threads) as workers,
            Progress("Word2Vec", n_tokens, "words", model.progress) as progress,
        ):
            train = partial(self._train_epoch, workers, progress)
            run_epochs(model, range(first_epoch, epochs), progress, train, self._publish)

    def _train_epoch(self, workers: Workers, progress: Progress, epoch: int) -> float:
        """Between epochs the inputs stand as they are published, so a checkpoint loses no bit."""
        inputs = self.training.inputs
        if self.mean is not None:
            inputs += self.mean
        self.losses.append(self.training.run_epoch(epoch, workers, progress))
        if self.mean is not None:
            inputs -= self.mean
            inputs[self.frozen] = self.frozen_rows
        return self.losses[-1]

    def _publish(self, done: int) -> None:
        model, settings, words = self.model, self.settings, self.vocabulary.words
        finished = done == settings.epochs
        inputs, outputs = self.training.inputs, self.training.outputs  # WordVectors copies them
        free_to_move = self.mean is None and model.initial_vectors is None and not self.frozen.any()
        if finished and model.center and free_to_move:
            self.mean = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
            inputs -= self.mean
        labels: dict[str, Any] = {"counts": self.vocabulary.counts, "preparation": self.preparation}
        vars(model).update(
            vectors_=WordVectors(words, inputs, **labels),
            context_vectors_=WordVectors(words, outputs, **labels),
            mean_=self.mean,
            loss_=np.array(self.losses),
            n_jobs_=settings.n_threads,
            preparation_=self.preparation,
            _unfinished=(
                None
                if finished
                else (self.corpus.fingerprint(), settings.seed, done, settings.epochs)
            ),
        )
