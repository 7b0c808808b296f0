"""What the report shows, as plain data. Its size does not depend on the number of documents."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from semvec_fast._report.groups import Groups
from semvec_fast._report.passages import coloured_passages
from semvec_fast.text.corpus import Corpus
from semvec_fast.topics.base import TopicModel
from semvec_fast.topics.ranking import leading_documents

N_WORDS = 15
N_DOCUMENTS = 6
N_SEARCHABLE_WORDS = 20_000
_N_CANDIDATES = 10 * N_DOCUMENTS  # enough to leave out duplicates
_SYMBOL = re.compile(r"[\d_]+|[^\u2e80-\U0003ffff]")  # an ideograph is a word, not a letter


@dataclass(frozen=True)
class Documents:
    """The documents that a report is about."""

    texts: Any  # a sequence of strings or of token lists
    corpus: Corpus
    shares: np.ndarray  # p(topic|document)
    groups: Groups | None = None
    labels: list[Any] | None = None

    def label(self, number: int) -> str:
        name = f"Document {number}" if self.labels is None else str(self.labels[number])[:200]
        value = self.groups.cells[number][:200] if self.groups else ""
        return f"{name} · {value}" if value else name


def summarise(model: TopicModel, documents: Documents, notes: list[str]) -> dict[str, Any]:
    lengths = np.diff(documents.corpus.with_vocabulary(model.words_).offsets)
    if not lengths.any():
        raise ValueError("texts hold none of the model's words, so there is nothing to report")
    groups = documents.groups or Groups("", [""], np.zeros(len(lengths), int))
    tokens = _tokens_by_group(documents.shares, lengths, groups)
    prevalence = _rounded(tokens.sum(axis=0) / tokens.sum())
    main_topics = documents.shares.argmax(axis=1)[lengths > 0]
    steps, values = _rounded(model.log_likelihood_trace_.T)
    columns = {
        "number": range(len(prevalence)),
        "name": given_names(model),
        "prevalence": prevalence,
        "leads": np.bincount(main_topics, minlength=len(prevalence)).tolist(),
        "coherence": _rounded(model.coherence(documents.corpus)),
        "frequent": _ranked_words(model, relevance=1.0),
        "distinctive": _ranked_words(model, relevance=0.4),
        "related": _related_topics(model),
        "documents": _typical_documents(model, documents, lengths),
    }
    return {
        "documents": len(lengths),
        "tokens": int(lengths.sum()),
        "vocabulary": len(model.words_),
        "notes": notes,
        "topics": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "wordTopics": _topics_of_words(model),
        "trace": {"steps": steps, "values": values},
        "groups": documents.groups
        and {
            "name": groups.name,
            "labels": [label[:200] for label in groups.labels],
            "sizes": np.bincount(groups.of_document).tolist(),
            "shares": _rounded(tokens / tokens.sum(axis=1, keepdims=True).clip(min=1e-9)),
        },
    }


def given_names(model: TopicModel) -> list[str | None]:
    """The names of seeded topics, and None for the others."""
    return [None if name == f"topic{i}" else name for i, name in enumerate(model.topic_names_)]


def preparation_notes(model: TopicModel, corpus: Corpus) -> list[str]:
    """Sentences on which words of the corpus the model leaves out."""
    known = set(model.words_)
    is_kept = np.fromiter(map(known.__contains__, corpus.words), bool, len(corpus.words))
    counts, spread = corpus.word_counts, corpus.document_frequencies
    is_removed = ~is_kept & (counts > 0)
    fewest = int(spread[is_kept].min(initial=len(corpus)))
    is_symbol = np.array([_SYMBOL.fullmatch(word) is not None for word in corpus.words], bool)
    kinds = {
        "function words, ubiquitous words and others": ~is_symbol & (spread >= fewest),
        "numbers and single letters": is_symbol,
        f"rare words (in under {fewest} documents)": ~is_symbol & (spread < fewest),
    }
    notes = [f"Kept {is_kept.sum():,} words, which make up {counts[is_kept].sum():,} tokens."]
    for kind, matches in kinds.items():
        ids = np.flatnonzero(matches & is_removed)
        if len(ids):
            commonest = ids[np.argsort(-counts[ids], kind="stable")[:8]]
            examples = ", ".join(corpus.words[i][:30] for i in commonest) + ", ..." * (len(ids) > 8)
            share = counts[ids].sum() / corpus.n_tokens
            notes.append(f"Removed {len(ids):,} {kind}, {share:.0%} of the text: {examples}")
    return notes


def _rounded(values: Any, digits: int = 5) -> list[Any]:
    return np.asarray(values, np.float64).round(digits).tolist()


def _tokens_by_group(shares: np.ndarray, lengths: np.ndarray, groups: Groups) -> np.ndarray:
    """The expected number of tokens of each topic in each group."""
    entries = (lengths.astype(shares.dtype), groups.of_document, np.arange(len(lengths) + 1))
    weights = sparse.csr_matrix(entries, shape=(len(lengths), len(groups.labels)))
    tokens = np.zeros((len(groups.labels), shares.shape[1]))
    for start in range(0, len(shares), 4096):  # short float32 sums stay exact enough
        tokens += weights[start : start + 4096].T @ shares[start : start + 4096]
    return tokens


def _ranked_words(model: TopicModel, relevance: float) -> list[list[Any]]:
    """For each topic: word, p(word|topic), p(topic|word)."""
    ranked = []
    for topic, ids in enumerate(model.top_word_indices(N_WORDS, relevance=relevance)):
        weights = model.topic_word_[topic]
        ids = ids[weights[ids] >= weights[ids].max() / 1000]  # the rest have only the prior
        columns = (_rounded(weights[ids]), _rounded(model.word_topic_[ids, topic], 3))
        ranked.append(list(zip([model.words_[i] for i in ids], *columns, strict=True)))
    return ranked


def _topics_of_words(model: TopicModel) -> list[Any]:
    """For each frequent word, the topics that have 10% or more of its uses, with the percentage."""
    ids = np.argsort(-model.word_counts_, kind="stable")[:N_SEARCHABLE_WORDS]
    homes: list[Any] = [(model.words_[i], []) for i in ids]
    shares = model.word_topic_[ids]
    for row, topic in np.argwhere(shares >= 0.1).tolist():
        homes[row][1].append((topic, round(100 * float(shares[row, topic]))))
    return homes


def _related_topics(model: TopicModel) -> list[list[int]]:
    """Up to three neighbours, by the Bhattacharyya coefficient over all topics' leading words."""
    roots = np.sqrt(model.topic_word_[:, np.unique(model.top_word_indices(50))])
    overlap = roots @ roots.T
    np.fill_diagonal(overlap, 0)
    return [[int(t) for t in np.argsort(-row)[:3] if row[t] > 0.15] for row in overlap]


def _typical_documents(
    model: TopicModel, documents: Documents, lengths: np.ndarray
) -> list[list[dict[str, Any]]]:
    numbers: list[int] = []
    topics: list[int] = []
    corpus = documents.corpus
    leading = leading_documents(documents.shares.__getitem__, lengths, _N_CANDIDATES)
    for topic, candidates in enumerate(leading):
        distinct: dict[bytes, int] = {}
        for number in candidates.tolist():
            opening = corpus.ids[corpus.offsets[number] : corpus.offsets[number + 1]][:40]
            distinct.setdefault(opening.tobytes(), number)
        numbers += list(distinct.values())[:N_DOCUMENTS]
        topics += [topic] * (len(numbers) - len(topics))
    shares = documents.shares[numbers]
    passages = coloured_passages(model, [documents.texts[i] for i in numbers], topics, shares)
    shown: list[list[dict[str, Any]]] = [[] for _ in range(shares.shape[1])]
    for number, topic, mixture, parts in zip(numbers, topics, shares, passages, strict=True):
        largest = [int(t) for t in np.argsort(-mixture)[:5] if mixture[t] >= 0.02]
        shown[topic].append(
            {
                "label": documents.label(number),
                "share": round(float(mixture[topic]), 3),
                "mix": list(zip(largest, _rounded(mixture[largest], 3), strict=True)),
                "parts": parts,
            }
        )
    return shown
