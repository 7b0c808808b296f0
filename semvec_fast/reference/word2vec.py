"""word2vec with negative sampling, one window at a time."""

from collections.abc import Iterable

import numpy as np


def window_loss(
    weights: np.ndarray, context: np.ndarray, word: int, noise: np.ndarray, cbow: bool
) -> float:
    """The sum of ln(1 + e^(-s u.v)), with s = +1 for `word` and -1 for each noise word."""
    inputs = weights[context].mean(axis=0, keepdims=True) if cbow else weights[context]
    signs = np.array([1] + [-1] * len(noise))
    return float(np.logaddexp(0, -signs * (inputs @ weights[[word, *noise]].T)).sum())


def update(
    weights: np.ndarray, context: np.ndarray, word: int, noise: np.ndarray, rate: float, cbow: bool
) -> None:
    """One step down `window_loss`. In CBOW each context word moves as far as their mean does."""
    inputs = weights[context].mean(axis=0, keepdims=True) if cbow else weights[context]
    targets = np.array([word, *noise])
    outputs = weights[targets]
    labels = np.arange(len(targets)) == 0
    gradients = rate * (labels - 1 / (1 + np.exp(-inputs @ outputs.T)))
    np.add.at(weights, context, gradients @ outputs)
    np.add.at(weights, targets, gradients.T @ inputs)


def train_epoch(
    weights: np.ndarray,
    sentences: Iterable[np.ndarray],
    noise_chances: np.ndarray,
    *,
    window: int,
    negative: int,
    rate: float,
    cbow: bool,
    rng: np.random.Generator,
) -> float:
    """The mean loss per example. `weights` has all input rows, then all output rows."""
    n_words, loss, n_examples = len(noise_chances), 0.0, 0
    for sentence in sentences:
        noises = n_words + rng.choice(n_words, (len(sentence), negative), p=noise_chances)
        for centre, reach in enumerate(rng.integers(1, window + 1, len(sentence))):
            left = max(0, centre - reach)
            context = np.delete(sentence[left : centre + reach + 1], centre - left)
            if len(context):
                word = n_words + sentence[centre]
                loss += window_loss(weights, context, word, noises[centre], cbow)
                n_examples += 1 if cbow else len(context)
                update(weights, context, word, noises[centre], rate, cbow)
    return loss / n_examples


def merge_copies(row: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """row + min(1, sum |c|^2 / |sum c|^2) sum c, for each copy's change c."""
    changes = copies - row
    total = changes.sum(axis=0)
    each, together = (changes**2).sum(), (total**2).sum()
    return row + total * (each / together if together > each else 1)
