"""Topics whose word weights are given, not learned."""

import reprlib
from collections.abc import Mapping
from itertools import chain, compress, count
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_memory, check_real
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast.counts.linear_model import LinearModel, is_matrix
from semvec_fast.counts.products import multiply
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer

MAX_WEIGHT = 1e20  # keeps every score within single precision


class TopicLexicon(LinearModel, Transformer):
    """Scores a document on each topic as the sum of the words' weights times their tf-idf.

    `topics` is `{topic: {word: weight}}`; weights may be negative. `use_idf`, `sublinear_tf` and
    `norm` are `TfidfTransformer`'s. `tokenizer` splits strings, and `n_jobs` is the number of
    threads.

    A word that is not a token of the training text is prepared as that text was, so "Dogs" matches
    "dog" under a stemmer. Words of a topic that become one token get the mean of their weights.
    With `preparation`, which an exported lexicon has, the words are its tokens already and it
    prepares the text.

    Fitted attributes: `topic_names_`, `words_` (the lexicon's tokens, then the text's others),
    `weights_` (one row per lexicon token) and `unseen_words_` (those that the text lacked).
    """

    _takes_matrices = False
    _saved_fields: ClassVar[dict[str, Any]] = LinearModel._saved_fields | {
        "words_": Words("columns"),
        "topic_names_": Words("topics"),
        "weights_": Array(np.float32, None, "topics"),
        "unseen_words_": Words(None),
    }
    words_: list[str]
    topic_names_: list[str]
    weights_: np.ndarray
    unseen_words_: list[str]

    def __init__(
        self,
        topics: Mapping[str, Mapping[str, float]],
        *,
        use_idf: bool = True,
        sublinear_tf: bool = False,
        norm: str | None = "l2",
        tokenizer: Tokenizer | None = None,
        preparation: Preparation | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.topics = topics
        self.use_idf = use_idf
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.tokenizer = tokenizer
        self.preparation = preparation
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the idf of the words in X: a `Corpus`, strings or token lists."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`, reading X once."""
        return self._wrap_output(self._scores(self._fit(X)), X)

    def transform(self, X: Any) -> Any:
        """Each document's score on each topic. Words that are not in `words_` are ignored."""
        self._check_fitted()
        return self._wrap_output(self._scores(self._new_matrix(_text(X), len(self.words_))), X)

    def word_vectors(self) -> Any:
        """`WordVectors` of each word's weights over the topics. It needs no `fit`."""
        from semvec_fast.vectors.word_vectors import WordVectors

        words, weights, _ = _weight_table(self.topics)
        return WordVectors(words, weights)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns: the topics."""
        self._check_fitted()
        return np.array(self.topic_names_, dtype=object)

    def _fit(self, X: Any) -> Any:
        n_jobs = resolve_n_jobs(self.n_jobs)
        entries, weights, listed = _weight_table(self.topics)
        if is_prepared := self.preparation is not None:
            if self.tokenizer is not None or not isinstance(self.preparation, Preparation):
                raise ValueError("preparation must be a corpus's or a model's, with no tokenizer")
            corpus = as_prepared_corpus(_text(X), self.preparation, n_jobs=self.n_jobs)
        else:
            corpus = as_corpus(_text(X), self.tokenizer, n_jobs=self.n_jobs)
        seen = dict.fromkeys(compress(corpus.words, corpus.word_counts.tolist()))
        tokens = entries
        if not is_prepared and corpus.preparation is not None:
            token_of = _as_tokens([e for e in entries if e not in seen], corpus.preparation)
            tokens = list(map(token_of.get, entries, entries))
        rows = dict(zip(dict.fromkeys(tokens), count()))
        if len(rows) < len(tokens):
            weights = _merged(weights, listed, [rows[token] for token in tokens])
        weighting = {"use_idf": self.use_idf, "sublinear_tf": self.sublinear_tf, "norm": self.norm}
        matrix, fields = self._fit_tfidf(corpus.with_vocabulary(list(rows | seen)), **weighting)
        unseen = [entry for entry, token in zip(entries, tokens, strict=True) if token not in seen]
        fields |= {"topic_names_": list(map(str, self.topics)), "unseen_words_": unseen}
        self._restore(fields | {"weights_": weights, "n_jobs_": n_jobs})
        return matrix

    def _scores(self, matrix: Any) -> np.ndarray:
        n_tokens, n_topics = self.weights_.shape
        check_memory(4.0 * matrix.shape[0] * n_topics, "the scores", "transform X in parts")
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            return multiply(matrix[:, :n_tokens], self.weights_, workers)

    def _restore(self, values: dict[str, Any]) -> None:
        if len(values["weights_"]) > len(values["words_"]) or values["weights_"].size == 0:
            raise ValueError("weights_ does not fit words_")
        super()._restore(values)


def _text(X: Any) -> Any:
    if is_matrix(X):
        raise TypeError("a TopicLexicon matches words, so X must be text, not a matrix")
    return X


def _weight_table(topics: Any) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words, their weight in each topic, and whether each topic lists them."""
    if not isinstance(topics, Mapping) or not all(isinstance(t, Mapping) for t in topics.values()):
        raise TypeError(f"topics must be {{topic: {{word: weight}}}}, not {reprlib.repr(topics)}")
    words = list(dict.fromkeys(chain.from_iterable(topics.values())))
    if not words:
        raise ValueError("topics holds no words; pass {topic: {word: weight}}")
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"topics holds {word!r} where a word should be")
    check_memory(5.0 * len(words) * len(topics), "the weights", "use fewer words or topics")
    row_of = dict(zip(words, count()))
    weights = np.zeros((len(words), len(topics)), np.float32)
    listed = np.zeros(weights.shape, bool)
    for column, (name, topic) in enumerate(topics.items()):
        rows = list(map(row_of.__getitem__, topic))
        weights[rows, column], listed[rows, column] = _checked_weights(name, topic), True
    return list(map(str, words)), weights, listed


def _checked_weights(name: Any, topic: Mapping[str, Any]) -> np.ndarray:
    if set(map(type, topic.values())) == {float}:
        weights = np.fromiter(topic.values(), np.float64, len(topic))
        if abs(weights).max() <= MAX_WEIGHT:
            return weights
    return np.array(
        [
            check_real(f"topics[{name!r}][{word!r}]", weight, -MAX_WEIGHT, MAX_WEIGHT)
            for word, weight in topic.items()
        ]
    )


def _as_tokens(entries: list[str], preparation: Preparation) -> dict[str, str]:
    prepared = as_prepared_corpus(entries, preparation, n_jobs=1)
    for number in np.flatnonzero(np.diff(prepared.offsets) != 1):
        raise ValueError(
            f"{entries[number]!r} in topics can never match, because the text's preparation turns "
            f"it into {preparation(entries[number])}; remove it, or make it one token with other "
            "stop words or with Phrases"
        )
    return dict(zip(entries, map(prepared.words.__getitem__, prepared.ids.tolist()), strict=True))


def _merged(weights: np.ndarray, listed: np.ndarray, rows: list[int]) -> np.ndarray:
    sums, counts = np.zeros((2, max(rows) + 1, weights.shape[1]), np.float32)
    np.add.at(sums, rows, weights)
    np.add.at(counts, rows, listed)
    return sums / np.maximum(counts, 1)
