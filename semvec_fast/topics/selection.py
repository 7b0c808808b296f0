"""Compares numbers of topics on held-out perplexity, coherence and stability."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from semvec_fast._core.checks import check_int, check_real, check_seed
from semvec_fast._core.progress import Progress
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.documents import training_text
from semvec_fast.topics.lda import LDA

USUAL_COUNTS = (5, 10, 20, 40, 80)
N_TOP_WORDS = 10


@dataclass(frozen=True, eq=False)
class TopicCountComparison:
    """Each array has a row for each of `topic_counts`.

    `perplexity` and `coherence` have a column for each seed, `stability` for each pair of seeds.
    """

    topic_counts: list[int]
    perplexity: np.ndarray
    coherence: np.ndarray
    stability: np.ndarray

    @property
    def best(self) -> dict[str, int]:
        """The number of topics that each measure favours."""
        return {
            "perplexity": self.topic_counts[self.perplexity.mean(axis=1).argmin()],
            "coherence": self.topic_counts[self.coherence.mean(axis=1).argmax()],
            "stability": self.topic_counts[self.stability.mean(axis=1).argmax()],
        }

    def plot(self) -> Any:
        """A matplotlib figure of the three measures."""
        from semvec_fast.plots import topic_counts

        return topic_counts(self)

    def __repr__(self) -> str:
        lines = [f"{'topics':>6}" + "".join(f"{measure:>12}" for measure in self.best)]
        for row, count in enumerate(self.topic_counts):
            lines.append(
                f"{count:6}{self.perplexity[row].mean():12.1f}"
                f"{self.coherence[row].mean():12.3f}{self.stability[row].mean():12.3f}"
            )
        lines.append(f"{'best':>6}" + "".join(f"{count:12}" for count in self.best.values()))
        return "\n".join(lines)


def compare_topic_counts(
    X: Any,
    topic_counts: Iterable[int] = USUAL_COUNTS,
    *,
    n_seeds: int = 3,
    held_out: float = 0.1,
    tokenizer: Tokenizer | None = None,
    prune: bool | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **lda_options: Any,
) -> TopicCountComparison:
    """Fits `LDA` `n_seeds` times for each of `topic_counts`, all on one split of `X`.

    `X`, `tokenizer`, `prune` and further options, such as `n_iter`, are as for `LDA`. Perplexity is
    measured on the `held_out` share of the documents. Coherence is the mean NPMI over all of `X`
    (in whole documents, for a matrix). Stability is the share of top words that two runs agree on.
    """
    if not isinstance(topic_counts, Iterable):
        raise TypeError(f"topic_counts must be a list, such as [10, 20], not {topic_counts!r}")
    counts = sorted({check_int("each of topic_counts", count, 2) for count in topic_counts})
    check_int("the length of topic_counts", len(counts))
    check_real("held_out", held_out, maximum=0.5, above=0)
    rng = np.random.default_rng(check_seed(random_state))
    seeds = rng.integers(2**63, size=check_int("n_seeds", n_seeds, 2, 1000)).tolist()
    text = training_text(X, tokenizer, prune, n_jobs, progress)
    training, test = _split(text.corpus.with_vocabulary(text.words), held_out, rng)
    window: dict[str, Any] = (
        {"window": int(np.diff(text.corpus.offsets).max())} if text.matrix is not None else {}
    )
    perplexity, coherence = np.zeros((2, len(counts), len(seeds)))
    stability = []
    with Progress("Comparing", perplexity.size, "models", progress) as bar:
        for row, count in enumerate(counts):
            top_words = []
            for column, seed in enumerate(seeds):
                model = LDA(count, random_state=seed, n_jobs=n_jobs, progress=False, **lda_options)
                perplexity[row, column] = model.fit(training).perplexity(test)
                coherence[row, column] = model.coherence(text.corpus, **window).mean()
                top_words.append(model.top_word_indices(N_TOP_WORDS))
                bar.advance()
            stability.append([agreement(*pair) for pair in combinations(top_words, 2)])
    return TopicCountComparison(counts, perplexity, coherence, np.array(stability))


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The share of top words (ids, a row per topic) in common under the best pairing of topics."""
    shape = (len(first), max(first.max(), second.max()) + 1)
    starts = np.arange(0, first.size + 1, first.shape[1])
    a, b = (sparse.csr_matrix((np.ones(t.size), t.ravel(), starts), shape) for t in (first, second))
    shared = (a @ b.T).toarray()
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum() / first.size)


def _split(corpus: Corpus, held_out: float, rng: np.random.Generator) -> tuple[Corpus, Corpus]:
    usable = np.flatnonzero(np.diff(corpus.offsets) > 1)  # one token cannot be halved
    if len(usable) < 10:
        raise ValueError(
            f"X has {len(usable)} documents of two or more words; a comparison needs at least 10"
        )
    is_test = np.zeros(len(corpus), bool)
    is_test[rng.choice(usable, max(1, round(held_out * len(usable))), replace=False)] = True
    return corpus[~is_test], corpus[is_test]
