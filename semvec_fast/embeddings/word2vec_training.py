"""Runs word2vec's kernel: lays out the weights, and shares spans of text among threads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from queue import SimpleQueue

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, all_finite, padded_width
from semvec_fast._core.checks import INT32_MAX, check_memory
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import word2vec as kernel
from semvec_fast._kernels.replicas import Replicas
from semvec_fast.embeddings.vocabulary import Vocabulary
from semvec_fast.text.corpus import Corpus

SPAN_TOKENS = (2000, 100_000)  # of one task; a shorter one costs more than a thread gives
SPAN_WORK = 2e9  # multiply-adds; keeps a task short enough for Ctrl-C
MAX_WINDOW = 100_000
MIN_ROUNDS = 200  # spans per thread in a run, which is also how often the rate falls
RAMP = 10  # a span is at most the tokens trained so far / (RAMP x threads^2)
UNMERGED_BATCHES = 32  # over all threads, in a run that need not repeat
BUSY_WORDS_PER_BATCH = 64  # rarer words are touched too seldom between merges to gain from a copy


@dataclass(frozen=True)
class Settings:
    dim: int
    cbow: bool
    window: int
    negative: int
    noise_exponent: float
    subsample: float | None  # None follows the size of the text
    learning_rate: float
    epochs: int
    seed: int
    repeatable: bool
    n_threads: int


Span = tuple[int, int, float]  # start, stop and learning rate


class Weights:
    """The rows of one run. Fill `inputs` and `outputs`, then call `run_epoch` for each epoch."""

    n_threads = 1

    def __init__(self, n_words: int, settings: Settings, n_spare_rows: int = 0) -> None:
        self._settings = settings
        n_rows, width = 2 * n_words + n_spare_rows, padded_width(settings.dim)
        noise_bytes = 8 * kernel.BATCH_STEPS * settings.negative
        check_memory(
            4 * width * (n_rows + 2 * n_words) + self.n_threads * (8 * n_words + noise_bytes),
            f"Word2Vec with {n_words:,} words, dim={settings.dim:,} and {self.n_threads} threads",
            "lower dim, negative or n_jobs, or raise min_count",
        )
        if n_rows > INT32_MAX:
            raise ValueError(f"{n_words:,} words are too many; raise min_count")
        self._all_rows = aligned_zeros((n_rows, width))
        self.rows = self._all_rows[: 2 * n_words, : settings.dim]
        self.inputs, self.outputs = np.split(self.rows, 2)

    def run_epoch(self, epoch: int, workers: Workers, progress: Progress) -> float:
        """Returns the mean loss per example."""
        settings = self._settings
        loss, n_examples = self._train_epoch(epoch, workers, progress)
        untrained_loss = n_examples * (1 + settings.negative) * math.log(2)
        if not all_finite(self._all_rows[: len(self.rows)]) or loss > 2 * untrained_loss:
            raise FloatingPointError(
                f"training diverged; lower learning_rate, which is {settings.learning_rate}"
            )
        if epoch + 1 == settings.epochs and not self.outputs.any():
            raise ValueError(
                "no two words ever stood in one window; give longer documents, lower min_count "
                "or set subsample=0"
            )
        return loss / max(n_examples, 1)

    def _train_epoch(self, epoch: int, workers: Workers, progress: Progress) -> tuple[float, int]:
        """The summed loss and the number of examples."""
        raise NotImplementedError


class Training(Weights):
    """A run over one corpus, in this process.

    Threads share rows without locks, except the busiest, which would bounce between caches: they
    train private copies of those. To repeat a run, they copy all rows and merge them in rounds.
    """

    def __init__(
        self, corpus: Corpus, vocabulary: Vocabulary, frozen: np.ndarray, settings: Settings
    ) -> None:
        self._settings, self._n_tokens = settings, corpus.n_tokens
        offsets = corpus.offsets if corpus.sentence_offsets is None else corpus.sentence_offsets
        starts = range(0, len(offsets) - 1, 2**20)
        longest = max(int(np.diff(offsets[start : start + 2**20 + 1]).max()) for start in starts)
        margin = min(settings.window, longest)
        self.n_threads, self._longest_span = _size_tasks(corpus.n_tokens, margin, settings)
        self._in_rounds = settings.repeatable and self.n_threads > 1
        self._batches_per_merge = max(2, UNMERGED_BATCHES // self.n_threads)
        self._replicas = self._allocate(vocabulary.counts, margin)
        self._trainer = kernel.Trainer(
            self._replicas,
            corpus.ids,
            offsets,
            _sampling_table(vocabulary, settings.subsample),
            alias_table(vocabulary.counts, settings.noise_exponent),
            frozen.view(np.uint8),
            settings.window,
            margin,
            settings.negative,
            settings.cbow,
            self._batches_per_merge,
        )

    def _allocate(self, counts: np.ndarray, margin: int) -> Replicas:
        settings, n_words, n_threads = self._settings, len(counts), self.n_threads
        n_busy = BUSY_WORDS_PER_BATCH * self._batches_per_merge if n_threads > 1 else 0
        private = np.argsort(-counts, kind="stable")[: n_words if self._in_rounds else n_busy]
        n_batches = math.ceil(self._longest_span / kernel.BATCH_TOKENS)
        span_noise = n_batches * kernel.BATCH_STEPS * settings.negative
        room = 1 + min(2 * len(private), 2 * (self._longest_span + 2 * margin) + span_noise)
        super().__init__(n_words, settings, n_threads * room * (1 if self._in_rounds else 2))
        width = self._all_rows.shape[1]
        self._scratch = [aligned_zeros((kernel.SCRATCH_ROWS, width)) for _ in range(n_threads)]
        place = np.tile(np.arange(2 * n_words, dtype=np.int32), (n_threads, 1))
        place[:, private] = place[:, n_words + private] = -1
        copied = np.zeros((n_threads, room), np.int32)
        n_copied = np.zeros(n_threads, np.int64)
        return Replicas(self._all_rows, place, copied, n_copied, self._in_rounds)

    def _train_epoch(self, epoch: int, workers: Workers, progress: Progress) -> tuple[float, int]:
        return self.train(*self.plan_epoch(epoch), workers, progress)

    def plan_epoch(self, epoch: int) -> tuple[list[Span], int]:
        """Spans that cover the text, in whole rounds, and the epoch's seed.

        Early spans are short, because rows change fastest then and copies soon go stale. They lie
        in random order, so that a corpus that is sorted by subject does not end on one subject.
        """
        settings, n_tokens, n_threads = self._settings, self._n_tokens, self.n_threads
        lengths: list[int] = []
        done, end = epoch * n_tokens, (epoch + 1) * n_tokens
        while done < end:
            span = min(max(done // (RAMP * n_threads**2), SPAN_TOKENS[0]), self._longest_span)
            size = min(span * n_threads, end - done)
            lengths += [(size + thread) // n_threads for thread in range(n_threads)]
            done += size
        sizes, rng = np.array(lengths), np.random.default_rng([settings.seed, epoch])
        order, stops = rng.permutation(len(sizes)), np.empty_like(sizes)
        stops[order] = np.cumsum(sizes[order])
        share_done = (epoch + (np.cumsum(sizes) - sizes / 2) / n_tokens) / settings.epochs
        rates = settings.learning_rate * (1 - share_done)
        spans = zip((stops - sizes).tolist(), stops.tolist(), rates.tolist(), strict=True)
        return list(spans), int(rng.integers(2**63))

    def train(
        self, spans: list[Span], seed: int, workers: Workers, progress: Progress
    ) -> tuple[float, int]:
        """Returns the summed loss and the number of examples."""
        schedule = self._train_in_rounds if self._in_rounds else self._train_freely
        loss, n_examples = 0.0, 0
        for result, (start, stop, _) in zip(schedule(spans, seed, workers), spans, strict=True):
            loss += result[0]
            n_examples += result[1]
            progress.advance(stop - start)
        return loss, n_examples

    def _train_freely(
        self, spans: list[Span], seed: int, workers: Workers
    ) -> Iterator[tuple[float, int]]:
        idle: SimpleQueue[int] = SimpleQueue()
        for thread in range(self.n_threads):
            idle.put(thread)

        def train(span: Span) -> tuple[float, int]:
            thread = idle.get()
            try:
                return self._trainer.train(thread, *span, seed, self._scratch[thread])
            finally:
                idle.put(thread)

        return workers.stream(train, spans, ahead=8)

    def _train_in_rounds(
        self, spans: list[Span], seed: int, workers: Workers
    ) -> Iterator[tuple[float, int]]:
        def train(number: int) -> tuple[float, int]:
            thread = number % self.n_threads
            return self._trainer.train(thread, *spans[number], seed, self._scratch[thread])

        for first in range(0, len(spans), self.n_threads):
            results = workers.map(train, range(first, first + self.n_threads))
            workers.map(self._replicas.merge, range(self.n_threads))
            yield from results


def _size_tasks(n_tokens: int, margin: int, settings: Settings) -> tuple[int, int]:
    """The number of threads worth using, and the most tokens in a span."""
    round_tokens = min(n_tokens, n_tokens * settings.epochs // MIN_ROUNDS)
    work = 3 * settings.dim * (1 + settings.negative) * (margin + 1)
    if margin > MAX_WINDOW:
        raise ValueError(
            f"window={settings.window:,} would pair each word with up to {2 * margin:,} others; "
            f"use at most {MAX_WINDOW:,}, or shorter documents"
        )
    longest = max(1, min(SPAN_TOKENS[1], int(SPAN_WORK / work)))
    n_threads = max(1, min(settings.n_threads, round_tokens // min(longest, SPAN_TOKENS[0])))
    return n_threads, min(longest, max(round_tokens // n_threads, 64))


def _sampling_table(vocabulary: Vocabulary, subsample: float | None) -> np.ndarray:
    """word2vec keeps a word of frequency f with chance sqrt(t / f) + t / f, for a threshold t."""
    counts = vocabulary.counts
    if subsample is None:
        subsample = np.clip(1000 / counts.sum(), 1e-4, 1e-3)
    ratio = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    chance = np.concatenate([np.minimum(1, np.sqrt(ratio) + ratio), [0]])  # the last serves row -1
    return (
        np.stack([vocabulary.row_of, chance[vocabulary.row_of] * 2**31], axis=1)
        .clip(0)
        .astype(np.uint32)
    )


def alias_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """For drawing words in proportion to count^exponent."""
    shares = np.maximum(counts, 1).astype(np.float64) ** exponent
    table = np.empty((len(counts), 2), np.uint32)
    kernel.fill_alias_table(shares / shares.mean(), table)
    return table
