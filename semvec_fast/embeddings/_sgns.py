"""Runs word2vec's kernel: lays out the weights, and schedules threads in rounds."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from semvec_fast._core.arrays import aligned_zeros, all_finite, padded_width
from semvec_fast._core.checks import INT32_MAX, check_memory
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import word2vec as kernel
from semvec_fast._kernels.replicas import Replicas
from semvec_fast.embeddings._vocabulary import Vocabulary
from semvec_fast.text.corpus import Corpus

SPAN_TOKENS = 100_000  # the most that one thread trains on between merges
ROUND_TOKENS = 800_000  # and all threads together
MIN_ROUNDS = 200  # in a whole run
MIN_SPAN_TOKENS = 2000  # below this, a thread costs more than it gives
SPAN_WORK = 2e9  # multiply-adds; keeps a round short enough for Ctrl-C
BUSY_WORDS = 256
LAST_RATE = 1e-3  # as a share of the first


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


class Training:
    """One run over one corpus. Fill `inputs` and `outputs`, then call `run_epoch` for each epoch.

    Threads write to private copies of rows, which are merged after each round: of all rows if the
    run must repeat, and otherwise of the busiest, which would bounce between caches.
    """

    def __init__(
        self, corpus: Corpus, vocabulary: Vocabulary, frozen: np.ndarray, settings: Settings
    ) -> None:
        self._settings = settings
        offsets = corpus.offsets if corpus.sentence_offsets is None else corpus.sentence_offsets
        longest = int(np.diff(offsets).max())
        self.n_threads, self._spans = _plan_spans(corpus.n_tokens, longest, settings)
        window = min(settings.window, longest)
        self._replicas = self._allocate(vocabulary.counts, window)
        self._trainer = kernel.Trainer(
            self._replicas,
            corpus.ids,
            offsets,
            _sampling_table(vocabulary, settings.subsample),
            alias_table(vocabulary.counts, settings.noise_exponent),
            frozen.view(np.uint8),
            settings.window,
            window,
            settings.negative,
            settings.cbow,
        )

    def _allocate(self, counts: np.ndarray, window: int) -> Replicas:
        settings, n_words, n_threads = self._settings, len(counts), self.n_threads
        n_private = 0 if n_threads == 1 else n_words if settings.repeatable else BUSY_WORDS
        private = np.argsort(-counts, kind="stable")[:n_private]
        longest = max(stop - start for start, stop in self._spans)
        n_noise = math.ceil(longest / kernel.BATCH_TOKENS) * kernel.BATCH_STEPS
        room = max(
            1, min(2 * len(private), 2 * (longest + 2 * window) + n_noise * settings.negative)
        )
        n_rows, width = 2 * n_words + n_threads * room, padded_width(settings.dim)
        check_memory(
            4 * ((n_rows + 3 * n_words) * width + n_threads * 2 * n_words)
            + 8 * n_threads * kernel.BATCH_STEPS * settings.negative,
            f"Word2Vec with {n_words:,} words, dim={settings.dim:,} and {n_threads} threads",
            "lower dim, negative or n_jobs, or raise min_count",
        )
        if n_rows > INT32_MAX:
            raise ValueError(f"{n_words:,} words are too many; raise min_count")
        weights = aligned_zeros((n_rows, width))
        self.inputs = weights[:n_words, : settings.dim]
        self.outputs = weights[n_words : 2 * n_words, : settings.dim]
        self._model_rows = weights[: 2 * n_words]
        self._scratch = [aligned_zeros((kernel.SCRATCH_ROWS, width)) for _ in range(n_threads)]
        place = np.tile(np.arange(2 * n_words, dtype=np.int32), (n_threads, 1))
        place[:, private] = place[:, n_words + private] = -1
        copied = np.zeros((n_threads, room), np.int32)
        return Replicas(weights, place, copied, np.zeros(n_threads, np.int64))

    def run_epoch(self, epoch: int, workers: Workers, progress: Progress) -> float:
        """Returns the mean loss per example."""
        settings, n_threads = self._settings, self.n_threads
        rng = np.random.default_rng([settings.seed, epoch])
        seed = int(rng.integers(2**63))
        # Shuffled spans keep a corpus that is sorted by subject from ending on one subject.
        rounds = rng.permutation(self._spans).reshape(-1, n_threads, 2).tolist()
        loss, n_examples = 0.0, 0
        for number, spans in enumerate(rounds):
            done = (epoch + (number + 0.5) / len(rounds)) / settings.epochs
            rate = settings.learning_rate * max(1 - done, LAST_RATE)
            tasks = [(t, *spans[t], rate, seed, self._scratch[t]) for t in range(n_threads)]
            for span_loss, span_examples in workers.map(lambda t: self._trainer.train(*t), tasks):
                loss += span_loss
                n_examples += span_examples
            workers.map(self._replicas.merge, range(n_threads))
            progress.advance(sum(stop - start for start, stop in spans))
        untrained_loss = n_examples * (1 + settings.negative) * math.log(2)
        if not all_finite(self._model_rows) or loss > 2 * untrained_loss:
            raise FloatingPointError(
                f"training diverged; lower learning_rate, which is {settings.learning_rate}"
            )
        if n_examples == 0 and epoch + 1 == settings.epochs and not self.outputs.any():
            raise ValueError(
                "no two words ever stood in one window; give longer documents, lower min_count "
                "or set subsample=0"
            )
        return loss / max(n_examples, 1)


def random_inputs(rows: np.ndarray, seed: int) -> None:
    """Fills the rows evenly from -1/dim to 1/dim."""
    rng, dim = np.random.default_rng(seed), rows.shape[1]
    for block in np.array_split(rows, rows.size // 2**18 + 1):
        block[:] = (rng.random(block.shape, np.float32) - 0.5) * (2 / dim)


def _plan_spans(
    n_tokens: int, longest_sentence: int, settings: Settings
) -> tuple[int, list[tuple[int, int]]]:
    """The number of threads worth using, and equal spans of tokens that fill whole rounds."""
    round_tokens = min(ROUND_TOKENS, n_tokens, n_tokens * settings.epochs // MIN_ROUNDS)
    work = 3 * settings.dim * (1 + settings.negative) * min(settings.window + 1, longest_sentence)
    longest = max(1, min(SPAN_TOKENS, int(SPAN_WORK / work)))
    n_threads = max(1, min(settings.n_threads, round_tokens // min(longest, MIN_SPAN_TOKENS)))
    span = max(1, min(longest, round_tokens // n_threads))
    n_spans = n_threads * math.ceil(n_tokens / span / n_threads)
    return n_threads, list(pairwise(n_tokens * i // n_spans for i in range(n_spans + 1)))


def _sampling_table(vocabulary: Vocabulary, subsample: float | None) -> np.ndarray:
    """word2vec keeps a word of frequency f with chance sqrt(t / f) + t / f, for a threshold t."""
    counts = vocabulary.counts
    if subsample is None:
        subsample = np.clip(1000 / counts.sum(), 1e-4, 1e-3)
    ratio = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    chance = np.append(np.minimum(1, np.sqrt(ratio) + ratio), 0)  # the last serves row -1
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
