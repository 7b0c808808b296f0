"""One small object of each public class, with the ways to use it.

A use is an expression in `m`, the object, and the names of NAMESPACE. The fuzzers, the fixtures and
the tests of odd input and of threads all go through this table.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import sparse

import semvec_fast as sv
from tests.get_wordnet import get_wordnet
from tests.planted import THEME_OF, THEMES, theme_labels, themed_texts

TEXTS, LABELS = themed_texts(30, 12), theme_labels(30)
GLOSSARY = {"thing": THEMES, "iron": ["a metal like tin", "a club for golf"]}
SEEDED = {"random_state": 0, "n_jobs": 2}


def written(text):
    Path("input.txt").write_text(text)
    return "input.txt"


NAMESPACE = {
    "sv": sv,
    "np": np,
    "written": written,
    "TEXTS": TEXTS,
    "LABELS": LABELS,
    "GLOSSARY": GLOSSARY,
    "TAGGED": [
        {"tokens": ["thing", *text.split()], "targets": [{"index": 0, "senses": [label]}]}
        for text, label in zip(TEXTS, LABELS, strict=True)
    ],
    # The fixtures' stored answers depend on TEXTS and on these three, which must not change.
    "NEW": ["Apple pear, plum and pear", "", "iron owl zzz gold tin", "crow"],
    "TOKENS": ["apple", "thing", "pear", "iron"],
    "COUNTS": sparse.csr_matrix(np.arange(96).reshape(4, 24) ** 2 % 5),
}


def ask(model, use, **names):
    return eval(_compiled(use), NAMESPACE | {"m": model} | names)


@cache
def _compiled(use):
    return compile(use, use, "eval")


@dataclass
class Specimen:
    new: Callable[[], Any]
    training: str | None  # the use that fits it
    queries: list[str]  # change nothing, and agree within rounding on every instruction set
    others: list[str] = field(default_factory=list)  # may sample, or train further
    has_options: bool = True  # or else its constructor takes data
    load_options: dict[str, Any] = field(default_factory=dict)

    def make(self):
        return self.train(self.new())

    def train(self, model):
        return ask(model, self.training or "m")

    @property
    def every_use(self):
        return self.queries + self.others + [self.training] * bool(self.training)


def specimens(applies=lambda specimen: True):
    chosen = {name: specimen for name, specimen in SPECIMENS.items() if applies(specimen)}
    return pytest.mark.parametrize("specimen", chosen.values(), ids=chosen)


def plain(value):
    """A result as lists, strings and numbers."""
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return plain(list(value.items()))
    return list(map(plain, value)) if isinstance(value, list | tuple | sv.Corpus) else value


def assert_close(result, expected):
    """The same structure and strings, and numbers within rounding."""
    result, expected = plain(result), plain(expected)
    if isinstance(expected, list):
        for pair in zip(result, expected, strict=True):
            assert_close(*pair)
    elif isinstance(expected, float):
        assert math.isclose(result, expected, rel_tol=1e-4, abs_tol=1e-5), (result, expected)
    else:
        assert result == expected, (result, expected)


def assert_finite(result):
    if isinstance(result, list | tuple):
        for part in result:
            assert_finite(part)
    elif sparse.issparse(result):
        assert_finite(result.data)
    elif isinstance(result, float | np.ndarray) and np.asarray(result).dtype.kind == "f":
        assert np.isfinite(result).all(), "the result holds NaN or infinity"


def tokenizer():
    return sv.Tokenizer(stop_words=["and", "won't"], min_length=2, strip_accents=True)


def vectors():
    matrix = np.random.default_rng(0).normal(size=(len(THEME_OF), 5))
    return sv.WordVectors(THEME_OF, matrix, counts=range(24, 0, -1))


def lexicon():
    return sv.TopicLexicon({k: dict.fromkeys([*v.split(), "zzz"], 0.5) for k, v in THEMES.items()})


def wordnet():
    get_wordnet()
    return sv.WordNet()


_FIT = "m.fit(TEXTS)"
_TRANSFORM = ["m.transform(NEW)", "m.get_feature_names_out()"]
_STEPS = ["m.build_analyzer()(NEW[0])", "m.build_preprocessor()", "m.build_tokenizer()"]
_TERMS = [*_TRANSFORM, "m.document_frequencies_"]
_TERM_USES = [*_STEPS, "m.inverse_transform(m.transform(NEW))"]
_TERM_USES += ["m.partial_fit(NEW)"]
_VECTORS = ["m.vectors_.words", "m.vectors_.matrix", "m.vectors_.most_similar('tin', 3)"]
_TOPICS = ["m.words_", "m.topic_word_", "m.doc_topic_", "m.alpha_", "m.log_likelihood_"]
_TOPICS += ["m.topic_names_", "m.topic_prevalence_", "m.word_topic_"]
_TOPIC_USES = [*_TRANSFORM, "m.perplexity(TEXTS)", "m.score(TEXTS)", "m.coherence(TEXTS, k=3)"]
_TOPIC_USES += ["m.top_documents(2)", "m.top_words(3, relevance=0.5)", "m.top_word_indices(3)"]
_TOPIC_USES += ["m.transform(COUNTS)", "m.to_lexicon()", "sv.report(m, TEXTS)"]
_CHOICE = ["m.disambiguate(TOKENS, 1).key"]
_CHOICES = ["m.disambiguate(TOKENS, 1)", "m.disambiguate(TOKENS, 1).evidence"]
_CHOICES += ["m.disambiguate_all(TOKENS)", "m.disambiguate_batch(TAGGED)"]
_SEARCH = ["m.search('apple pear plum', 2)", "m.similar_to(1, 2)"]

SPECIMENS = {
    "Tokenizer": Specimen(tokenizer, None, ["m(NEW[0])", 'm("Crème won\'t x 中文")']),
    "Corpus": Specimen(
        lambda: sv.Corpus.from_texts(TEXTS[:6] + NAMESPACE["NEW"], tokenizer(), sentences=True),
        None,
        ["m", "m.words", "m.count_matrix()", "m.word_counts", "m[::2]"],
        [
            "m.__getitem__([2, 0])",
            "m.filter(2)",
            "m.select_words(2)",
            "m.with_vocabulary(TOKENS)",
            "m.document_frequencies, m.fingerprint()",
            "sv.Cooccurrence('sentence').fit(m)",
            "sv.Word2Vec(4, min_count=1, epochs=1).fit(m)",
            "sv.LDA(2, n_iter=2).fit(m)",
            "sv.TfidfVectorizer(ngram_range=(1, 2)).fit_transform(m)",
            "sv.Phrases(1).fit_transform(m)",
            "sv.Selectors().fit(m).find(TOKENS, 1)",
        ],
        has_options=False,
    ),
    "Preparation": Specimen(
        lambda: SPECIMENS["Phrases"].make().transform(TEXTS).preparation,
        None,
        ["m(NEW[0])"],
        has_options=False,
    ),
    "Phrases": Specimen(
        lambda: sv.Phrases(2, threshold=0.2, tokenizer=tokenizer()),
        "m.fit(TEXTS + ['apple pear'] * 9)",
        ["m.transform(NEW)", "m.phrases_", "m.merge(TOKENS)"],
    ),
    "CountVectorizer": Specimen(
        lambda: sv.CountVectorizer(ngram_range=(1, 2), min_df=3),
        "m.partial_fit(TEXTS)",
        _TERMS,
        _TERM_USES,
    ),
    "TfidfVectorizer": Specimen(
        lambda: sv.TfidfVectorizer(weighting="bm25", stop_words="english"),
        _FIT,
        [*_TERMS, "m.idf_"],
        _TERM_USES,
    ),
    "TfidfTransformer": Specimen(
        sv.TfidfTransformer,
        "m.fit(COUNTS)",
        ["m.transform(COUNTS)", "m.idf_"],
        ["m.get_feature_names_out()", "m.partial_fit(COUNTS)"],
    ),
    "HashingVectorizer": Specimen(
        lambda: sv.HashingVectorizer(n_features=16, analyzer="char_wb", ngram_range=(2, 3)),
        None,
        ["m.transform(NEW)"],
        [*_STEPS, "m.describe_columns(NEW)", "m.get_feature_names_out()", "m.partial_fit(NEW)"],
    ),
    "FeatureHasher": Specimen(
        lambda: sv.FeatureHasher(8),
        None,
        ["m.transform([{'a': 2, 'b': 'c'}])"],
        ["m.get_feature_names_out()"],
    ),
    "Cooccurrence": Specimen(
        lambda: sv.Cooccurrence(2),
        _FIT,
        ["m.words_", "m.matrix_", "m.word_counts_", "m.count('tin', 'gold')"],
        [
            "m.associates('tin')",
            "sv.PpmiSvd(2).fit(m), sv.GloVe(2, epochs=1).fit(m)",
            "m.partial_fit(NEW).matrix_",
        ],
    ),
    "CentroidDiscriminant": Specimen(
        sv.CentroidDiscriminant,
        "m.fit(TEXTS, LABELS)",
        ["m.classes_", "m.decision_function(NEW)", "m.predict(NEW[:1])"],
        ["m.top_words(2)", "m.score(TEXTS, LABELS)"],
    ),
    "WordVectors": Specimen(
        vectors,
        None,
        ["m.words", "m.matrix", "m.counts", "m.most_similar('tin', 3)"],
        [
            "m.index('tin')",
            "m.indices(['tin'])",
            "m.analogy('tin', 'owl', 'pear', 2)",
            "m.similarity('tin', 'owl')",
            "m.most_similar_batch(['tin', 'wren'] * 9, 30)",
            "m.odd_one_out(['tin', 'owl', 'wren'])",
            "m.align(m)",
            "m.most_changed(m)",
            r"m.evaluate_pairs(written('tin owl 1\ntin gold 3\nowl crow 2'))",
            "m.evaluate_analogies(written('tin gold owl crow'))",
            "m.write('vectors.txt')",
            "sv.DocumentVectors(m).fit_transform(NEW)",
            "sv.Word2Vec(5, initial_vectors=m, epochs=1).fit(TEXTS)",
        ],
        has_options=False,
    ),
    "DocumentVectors": Specimen(
        lambda: sv.DocumentVectors(vectors(), weighting="tfidf"), _FIT, _TRANSFORM
    ),
    "DocumentIndex": Specimen(
        lambda: sv.DocumentIndex(sv.DocumentVectors(vectors()).fit(TEXTS), TEXTS),
        None,
        _SEARCH,
        ["m.search_batch(NEW)", "sv.DocumentIndex(m.model, NEW)"],
        has_options=False,
    ),
    "DocumentIndex-sparse": Specimen(
        lambda: sv.DocumentIndex(sv.TfidfVectorizer().fit(TEXTS), TEXTS),
        None,
        _SEARCH,
        has_options=False,
    ),
    "Word2Vec": Specimen(
        lambda: sv.Word2Vec(5, min_count=2, epochs=2, **SEEDED),
        "m.fit(sv.Phrases(2, threshold=0.2).fit_transform(TEXTS))",
        _VECTORS,
        ["m.resume(TEXTS, 1)"],
    ),
    "GloVe": Specimen(
        lambda: sv.GloVe(5, epochs=2, **SEEDED),
        _FIT,
        [*_VECTORS, "m.biases_"],
        ["m.resume(TEXTS, 1)"],
    ),
    "PpmiSvd": Specimen(lambda: sv.PpmiSvd(5, **SEEDED), _FIT, _VECTORS),
    "LDA": Specimen(
        lambda: sv.LDA(3, n_iter=9, n_samples=2, seed_words={"a": ["owl"]}, **SEEDED),
        _FIT,
        _TOPICS,
        [*_TOPIC_USES, "m.document_tokens(sv.Corpus.from_texts(TEXTS), 1)", "m.resume(TEXTS, 2)"],
    ),
    "VariationalLDA": Specimen(
        lambda: sv.VariationalLDA(3, n_iter=2, **SEEDED),
        _FIT,
        _TOPICS,
        [*_TOPIC_USES, "m.partial_fit(TEXTS)"],
    ),
    "LSA": Specimen(
        lambda: sv.LSA(3, center=True, **SEEDED),
        _FIT,
        [*_TRANSFORM, "m.components_", "m.singular_values_", "m.explained_variance_ratio_"],
        ["m.inverse_transform(m.transform(NEW))", "m.top_words(2)", "m.word_vectors()"],
    ),
    "TopicLexicon": Specimen(lexicon, _FIT, [*_TRANSFORM, "m.topic_names_"], ["m.word_vectors()"]),
    "WordNet": Specimen(
        wordnet,
        None,
        ["m.sense('port.n.04').key", "m.lemmas('geese')"],
        [
            "m.sense('port.n.04')",
            "m.senses('port')",
            "m.hypernyms('port.n.04')",
            "m.related('port.n.04', 'antonym')",
            "m.similarity('port.n.04', 'dog.n.01')",
        ],
        has_options=False,
    ),
    "Lesk": Specimen(
        lambda: sv.Lesk(GLOSSARY, vectors()),
        None,
        _CHOICE,
        [*_CHOICES, "sv.evaluate_senses(m, TAGGED)"],
    ),
    "Selectors": Specimen(
        sv.Selectors,
        _FIT,
        ["sorted((s.word, s.count) for s in m.find(['tin', '', 'gold'], 1, 99))"],
        ["m.find(TOKENS, 1)", "m.fit_triples([('tin', 'object', 'melt')])"],
        load_options={"corpus": TEXTS},
    ),
    "SenseClassifier": Specimen(
        lambda: sv.SenseClassifier(GLOSSARY, vectors=vectors()),
        "m.fit(TAGGED)",
        _CHOICE,
        [*_CHOICES, "m.score(TAGGED)"],
    ),
}

# Sound calls that need no object.
FUNCTIONS = [
    "sv.murmurhash3_32('tin')",
    "sv.pmi(COUNTS)",
    "sv.ppmi(COUNTS)",
    "sv.npmi(COUNTS)",
    "sv.Corpus(np.zeros(2, 'i4'), np.array([0, 2]), ['tin'])",
    "sv.Corpus.from_texts(NEW)",
    "sv.Corpus.from_tokens([TOKENS])",
    "sv.Corpus.from_file(written('tin owl'))",
    "sv.WordVectors(TOKENS, COUNTS.toarray())",
    "sv.WordVectors.read(written('tin 1 2'))",
    "sv.coherence(sv.Corpus.from_texts(TEXTS), [['tin', 'gold', 'owl']])",
    "sv.compare_topic_counts(TEXTS, [2], n_seeds=1, n_iter=2)",
]
