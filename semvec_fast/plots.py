"""Plots through matplotlib (`pip install matplotlib`). Each function returns its figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_int, import_optional
from semvec_fast._core.estimator import Estimator
from semvec_fast.vectors.word_vectors import WordVectors

_COLOUR = "#3b76c4"
_MAX_PANELS = 100


def topic_words(
    model: Any,
    topics: Sequence[int] | None = None,
    *,
    k: int = 10,
    words: Sequence[str] | None = None,
) -> Any:
    """Bars of p(word|topic) for the `k` top words of `topics`; by default the 12 most prevalent.

    `words` labels the columns of a model that was fitted on a matrix.
    """
    _check_kind(model, "top_word_indices", "an LDA or a VariationalLDA")
    ranked = model.top_word_indices(check_int("k", k, 1, 100))
    labels, prevalence = model._labels(words), model.topic_prevalence_
    if topics is None:
        topics = np.argsort(-prevalence, kind="stable")[:12].tolist()
    topics = [check_int("each of topics", topic, 0, len(ranked) - 1) for topic in topics]
    n_columns = min(check_int("the number of topics to plot", len(topics), 1, _MAX_PANELS), 4)
    n_rows = -(-len(topics) // n_columns)
    figure = _figure(3 * n_columns, (0.7 + 0.21 * ranked.shape[1]) * n_rows)
    for place, topic in enumerate(topics, 1):
        axes, ids = _axes(figure, n_rows, n_columns, place), ranked[topic]
        axes.barh(range(len(ids)), model.topic_word_[topic, ids], color=_COLOUR)
        axes.set_yticks(range(len(ids)), [labels[i] for i in ids], parse_math=False)
        axes.invert_yaxis()
        title = f"{model.topic_names_[topic]} ({prevalence[topic]:.1%})"
        axes.set_title(title, loc="left", parse_math=False)
    return figure


def convergence(model: Any) -> Any:
    """A topic model's log-likelihood, or an embedding's loss, over the course of training."""
    if hasattr(model, "loss_"):
        return _line(range(1, len(model.loss_) + 1), model.loss_, "epoch", "mean loss")
    _check_kind(model, "log_likelihood_trace_", "an LDA, a VariationalLDA, a Word2Vec or a GloVe")
    steps, values = model.log_likelihood_trace_.T
    return _line(steps, values, "passes over the documents", "log-likelihood per token")


def singular_values(model: Any) -> Any:
    """The singular values of a fitted `LSA` or `PpmiSvd`. Look for where the curve levels off."""
    _check_kind(model, "singular_values_", "an LSA or a PpmiSvd")
    values = model.singular_values_
    return _line(range(1, len(values) + 1), values, "component", "singular value")


def word_map(vectors: Any, words: Sequence[str]) -> Any:
    """`words` on the two principal components of their unit-length `WordVectors`."""
    if not isinstance(vectors, WordVectors):
        raise TypeError(
            f"vectors must be WordVectors, such as a model's vectors_, not {type(vectors).__name__}"
        )
    if isinstance(words, str) or len(words := list(words)) < 2:
        raise ValueError(f"words must be a list of at least two words, not {words!r}")
    points = np.array(vectors[words], np.float64)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-30)
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    positions = np.pad(left * values, [(0, 0), (0, 1)])[:, :2]
    figure = _figure(7, 6)
    axes = _axes(figure)
    axes.scatter(*positions.T, color=_COLOUR, s=18)
    for word, position in zip(words, positions, strict=True):
        axes.annotate(word, position, (4, 3), textcoords="offset points", parse_math=False)
    axes.set(xlabel="first principal component", ylabel="second principal component")
    axes.set_aspect("equal", adjustable="datalim")
    return figure


def topic_counts(comparison: Any) -> Any:
    """The result of `compare_topic_counts`: a line through the means, and a dot for each run."""
    figure = _figure(11, 3.4)
    counts = comparison.topic_counts
    for place, (title, runs) in enumerate(
        [
            ("Held-out perplexity (lower is better)", comparison.perplexity),
            ("Coherence, NPMI (higher is better)", comparison.coherence),
            ("Stability (higher is better)", comparison.stability),
        ],
        1,
    ):
        axes = _axes(figure, 1, 3, place)
        axes.plot(counts, runs.mean(axis=1), color=_COLOUR)
        axes.plot(counts, runs, ".", color=_COLOUR, alpha=0.5)
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set(xlabel="topics", xscale="log")
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
    return figure


def _check_kind(model: Any, attribute: str, kinds: str) -> None:
    if isinstance(model, Estimator):
        model._check_fitted()
    if not hasattr(model, attribute):
        raise TypeError(f"model must be {kinds}, not {type(model).__name__}")


def _line(xs: Any, ys: Any, x_label: str, y_label: str) -> Any:
    figure = _figure(6.4, 3.6)
    axes = _axes(figure)
    axes.plot(xs, ys, color=_COLOUR, marker="." if len(ys) <= 50 else None)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.locator_params("x", integer=True)
    return figure


def _figure(width: float, height: float) -> Any:
    pyplot = import_optional("matplotlib.pyplot", "Plotting", "matplotlib")
    return pyplot.figure(figsize=(width, height), layout="constrained")


def _axes(figure: Any, *place: int) -> Any:
    axes = figure.add_subplot(*place)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
