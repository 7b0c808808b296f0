import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF, themed_texts

TEXT_OPTIONS = [
    {"ngram_range": (2, 1)},
    {"ngram_range": (0, 1)},
    {"ngram_range": 2},
    {"analyzer": "words"},
    {"stop_words": "french"},
    {"stop_words": [1]},
    {"strip_accents": True},
    {"token_pattern": "(a)(b)"},
    {"token_pattern": "("},
    {"token_pattern": None},
    {"tokenizer": "split"},
    {"encoding": "utf-9"},
    {"input": "path"},
    {"max_skip": 1},
    {"dtype": str},
    {"n_jobs": 0},
]
COUNT_OPTIONS = [
    *TEXT_OPTIONS,
    {"min_df": 0},
    {"min_df": 1000},
    {"max_df": 1.5},
    {"max_features": 0},
    {"vocabulary": ["a", "a"]},
    {"vocabulary": {"a": 1}},
    {"vocabulary": []},
    {"vocabulary": "apple"},
]
WEIGHT_OPTIONS = [{"norm": "l3"}, {"weighting": "okapi"}, {"b": 2, "weighting": "bm25"}]
HASH_OPTIONS = [{"n_features": 0}, {"alternate_sign": "no"}, {"convention": "flink"}]


def counts():
    return CountVectorizer().fit_transform(themed_texts())


def samples():
    return [text.split() for text in themed_texts()]


def case(name, data, **options):
    def check_planted(model):
        """Documents have terms in common just when they have a theme in common."""
        matrix = abs(model.transform(data()))
        theme = np.arange(matrix.shape[0]) % 3
        assert (((matrix @ matrix.T).toarray() > 0) == (theme[:, None] == theme)).all()
        assert len(set(matrix.indices)) == len(THEME_OF)

    settings = options.pop("settings", {})
    return Case(
        name,
        lambda: getattr(sv, name)(**settings),
        lambda model: model.transform(data()),
        check_planted,
        data,
        takes_token_lists=False,
        **options,
    )


CASES = [
    case("CountVectorizer", themed_texts, bad_options=COUNT_OPTIONS),
    case("TfidfVectorizer", themed_texts, bad_options=COUNT_OPTIONS + WEIGHT_OPTIONS),
    case("TfidfTransformer", counts, bad_options=WEIGHT_OPTIONS),
    case(
        "HashingVectorizer",
        themed_texts,
        settings={"n_features": 5000},
        needs_fit=False,
        bad_options=TEXT_OPTIONS + HASH_OPTIONS,
    ),
    case(
        "FeatureHasher",
        samples,
        settings={"n_features": 5000, "input_type": "string"},
        needs_fit=False,
        bad_options=[*HASH_OPTIONS, {"input_type": "list"}],
    ),
]
