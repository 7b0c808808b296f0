"""Chooses the passage of a document that shows a topic best, and finds each word's topic in it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.base import TopicModel

_PASSAGE = re.compile(r"(?s).{1,480}(?:\Z|(?<=\s))|.{480}")  # ends between words if it can
Parts = list[list[Any]]  # [text], or for a word of the model [text, topic, p(topic|word) in tenths]


def coloured_passages(
    model: TopicModel, documents: Sequence[Any], topics: Sequence[int], shares: np.ndarray
) -> list[Parts]:
    """For each document (a string or tokens), its best passage for a topic, in parts."""
    is_raw = bool(documents) and isinstance(documents[0], str)
    texts = [" ".join(document.split() if is_raw else document) for document in documents]
    chosen = list(_best_passages(model, texts, topics, is_raw))
    pattern = _word_pattern("".join(chosen)) if is_raw else re.compile(r"[^ ]+")
    spellings = list({word for passage in chosen for word in pattern.findall(passage)})
    tokens_of = dict(zip(spellings, _tokens(model, spellings, is_raw), strict=True))
    index = {word: i for i, word in enumerate(model.words_)}
    merges = model.preparation_.phrases if is_raw and model.preparation_ else ()
    longest, delimiter = 2 ** len(merges), merges[0].delimiter if merges else ""
    coloured = []
    for passage, mixture in zip(chosen, shares, strict=True):
        tokens = [
            (*found.span(), token)
            for found in pattern.finditer(passage)
            for token in tokens_of[found[0]]
        ]
        spans = list(_known_spans(tokens, index, longest, delimiter))
        # p(topic | word, document) is proportional to p(word | topic) p(topic | document).
        ids = np.array([word for _, _, word in spans], int)
        best = (model._word_weights[ids, : len(mixture)] * mixture).argmax(axis=1)
        tenths = np.rint(10 * model.word_topic_[ids, best]).astype(int)
        coloured.append(_cut(passage, spans, np.column_stack([best, tenths]).tolist()))
    return coloured


def _tokens(model: TopicModel, texts: list[str], is_raw: bool) -> Corpus:
    return model._new_text(texts if is_raw else [text.split(" ") for text in texts])


def _best_passages(
    model: TopicModel, texts: list[str], topics: Sequence[int], is_raw: bool
) -> Iterator[str]:
    splits = [_PASSAGE.findall(text) or [""] for text in texts]
    corpus = _tokens(model, [passage for split in splits for passage in split], is_raw)
    corpus, first = corpus.with_vocabulary(model.words_), 0
    for passages, topic in zip(splits, topics, strict=True):
        ends = corpus.offsets[first : first + len(passages) + 1]
        weights = model.word_topic_[corpus.ids[ends[0] : ends[-1]], topic]
        scores = np.diff(np.concatenate([[0], weights.cumsum()])[ends - ends[0]])
        best = int(np.argmax(scores >= 0.7 * scores.max()))  # an earlier passage reads better
        yield "… " * (best > 0) + passages[best] + "…" * (best < len(passages) - 1)
        first += len(passages)


def _word_pattern(text: str) -> re.Pattern[str]:
    """Matches a Han ideograph, or a word with its combining marks and apostrophes."""
    characters = set(text)
    marks = "".join(c for c in characters if unicodedata.category(c).startswith("M"))
    han = "".join(c for c in characters if "IDEOGRAPH-" in unicodedata.name(c, "")) or "一"
    letters = rf"(?:(?![{han}])[\w{marks}])+"
    return re.compile(rf"[{han}]|{letters}(?:['’]{letters})*")


def _known_spans(
    tokens: list[tuple[int, int, str]], index: dict[str, int], longest: int, delimiter: str
) -> Iterator[tuple[int, int, int]]:
    """The start, end and id of each of the model's words. A phrase is one word."""
    done = 0
    for first, (start, _, _) in enumerate(tokens):
        for length in range(min(longest, len(tokens) - first), 0, -1) if start >= done else ():
            run = tokens[first : first + length]
            word = index.get(delimiter.join(token for _, _, token in run))
            if word is not None:
                done = run[-1][1]
                yield start, done, word
                break


def _cut(passage: str, spans: list[tuple[int, int, int]], colours: list[list[int]]) -> Parts:
    parts: Parts = []
    done = 0
    for (start, end, _), colour in zip(spans, colours, strict=True):
        parts += [[passage[done:start]], [passage[start:end], *colour]]
        done = end
    return [*parts, [passage[done:]]]
