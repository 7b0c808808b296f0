"""The HTML report of a topic model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from semvec_fast._report.groups import make_groups
from semvec_fast._report.page import Report
from semvec_fast._report.summary import Documents, preparation_notes, summarise
from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.base import TopicModel


def report(
    model: TopicModel,
    texts: Any,
    *,
    by: Iterable[Any] | None = None,
    labels: Iterable[Any] | None = None,
    title: str = "Topics",
) -> Report:
    """A self-contained page about a topic model. Call `.save(path)`, or show it in a notebook.

    `texts` are the training documents or new ones: strings, token lists or a `Corpus`. The page
    quotes the most typical of them. `by` gives each document's group, such as a region or a date,
    to compare prevalence across; `labels` gives each document's name.
    """
    if not isinstance(model, TopicModel):
        raise TypeError(f"model must be an LDA or a VariationalLDA, not {type(model).__name__}")
    model._check_fitted()
    if model._fitted_on_matrix:
        raise TypeError("a report quotes text, so fit the model on texts or a Corpus, not a matrix")
    if isinstance(texts, Iterator):
        texts = list(texts)
    corpus = model._new_text(texts)
    if not isinstance(texts, Corpus | Sequence):
        texts = _as_list(texts)
    groups = None
    if by is not None:
        name = getattr(by, "name", None) or "group"
        groups = make_groups(str(name), _one_per_document("by", by, len(corpus)))
    names = None if labels is None else _one_per_document("labels", labels, len(corpus))
    documents = Documents(texts, corpus, np.asarray(model.transform(corpus)), groups, names)
    return Report(str(title), summarise(model, documents, preparation_notes(model, corpus)))


def _as_list(values: Any) -> list[Any]:
    if len(getattr(values, "shape", ())) > 1:
        raise TypeError(f"expected one column, not a table of shape {values.shape}")
    return values.to_pylist() if hasattr(values, "to_pylist") else list(values)


def _one_per_document(name: str, values: Any, n_documents: int) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(
            f"{name} must hold one value per document, such as a column, not {values!r}"
        )
    listed = _as_list(values)
    if len(listed) != n_documents:
        raise ValueError(f"{name} has {len(listed):,} values for {n_documents:,} documents")
    return listed
