"""Whatever a model is given as text becomes a `Corpus` here."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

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
    X, is_raw = _inspect(X)
    if is_raw:
        return Corpus.from_texts(X, tokenizer, n_jobs=n_jobs, progress=progress)
    if tokenizer is not None:
        raise ValueError("a Corpus or token lists keep their own tokens; leave tokenizer out")
    return X if isinstance(X, Corpus) else Corpus.from_tokens(X)


def as_prepared_corpus(
    X: Any, preparation: Preparation | None, *, n_jobs: int | None = None
) -> Corpus:
    """New text for a fitted model. Strings are prepared as the training text was."""
    X, is_raw = _inspect(X)
    if not is_raw:
        return as_corpus(X)
    if preparation is None:
        raise TypeError("this model was not fitted on raw text; pass token lists or a Corpus")
    return Corpus.from_texts(X, preparation.tokenizer, n_jobs=n_jobs)


def _inspect(X: Any) -> tuple[Any, bool]:
    if isinstance(X, Corpus):
        return X, False
    if isinstance(X, str | bytes) or not isinstance(X, Iterable):
        raise TypeError("X must be an iterable of documents; for one string, pass [text]")
    rest = iter(X)
    head = list(islice(rest, 1))
    return chain(head, rest), bool(head) and isinstance(head[0], str)
