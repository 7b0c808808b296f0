"""Whatever a model is given as text becomes a `Corpus` here."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any, Literal

from semvec_fast.text.batches import arrow_column, check_documents
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer


def as_corpus(
    X: Any,
    tokenizer: Tokenizer | None = None,
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Corpus:
    """The training text: a `Corpus`, strings or token lists. An iterator is read once."""
    X, kind = _inspect(X)
    if kind != "tokens":
        return Corpus.from_texts(X, tokenizer, n_jobs=n_jobs, progress=progress)
    if tokenizer is not None:
        raise ValueError("a Corpus or token lists keep their own tokens; leave tokenizer out")
    return X if isinstance(X, Corpus) else Corpus.from_tokens(X, n_jobs=n_jobs, progress=progress)


def as_prepared_corpus(
    X: Any, preparation: Preparation | None, *, n_jobs: int | None = None
) -> Corpus:
    """New text for a fitted model. Strings are prepared as the training text was."""
    X, kind = _inspect(X)
    if kind != "strings":
        return X if isinstance(X, Corpus) else Corpus.from_tokens(X, n_jobs=n_jobs, progress=False)
    if preparation is None:
        raise TypeError(
            "this model was fitted without raw text, so it cannot tokenise strings; "
            "pass token lists or a Corpus"
        )
    return Corpus._wrap(preparation.encode(preparation.batches(X), n_jobs), preparation, n_jobs)


def _inspect(X: Any) -> tuple[Any, Literal["strings", "tokens", "nothing"]]:
    """The documents, none of them used up, and what the first one is."""
    if isinstance(X, Corpus):
        return X, "tokens"
    if type(X) is not list:
        check_documents(X)
        if (column := arrow_column(X)) is not None:
            return (column, "strings") if len(column) else ([], "nothing")
    rest = iter(X.to_pylist() if hasattr(X, "to_pylist") else X)
    head = list(islice(rest, 1))
    if not head:
        return head, "nothing"
    is_text = isinstance(head[0], str | bytes | Mapping) or not isinstance(head[0], Iterable)
    return X if type(X) is list else chain(head, rest), "strings" if is_text else "tokens"
