import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF, THEMES, theme_labels, themed_texts


def themed_matrix():
    return TfidfVectorizer().fit_transform(themed_texts())


def components_are_themes(model):
    words = sorted(THEME_OF) if model.words_ is None else None
    found = sorted(map(sorted, model.top_words(8, words=words)))
    assert found == sorted(sorted(theme.split()) for theme in THEMES.values())


def topics_are_themes(model):
    np.testing.assert_array_equal(model.transform(themed_texts(6)).argmax(axis=1), [0, 1, 2] * 2)


def classes_are_themes(model):
    assert model.score(themed_texts(seed=1), theme_labels()) == 1


CASES = [
    Case(
        "LSA",
        lambda: sv.LSA(3, random_state=0),
        lambda model: model.components_,
        components_are_themes,
        bad_options=[{"n_components": 0}, {"n_components": 25}, {"tol": -1}, {"center": "yes"}],
    ),
    Case(
        "LSA of a matrix",
        lambda: sv.LSA(3, random_state=0),
        lambda model: model.components_,
        components_are_themes,
        data=themed_matrix,
        bad_options=[{"tokenizer": sv.Tokenizer()}],
    ),
    Case(
        "TopicLexicon",
        lambda: sv.TopicLexicon({k: dict.fromkeys(v.split(), 1) for k, v in THEMES.items()}),
        lambda model: model.tfidf_.idf_[:, None] * model.weights_,
        topics_are_themes,
        bad_options=[{"topics": {}}, {"topics": {"a": ["apple"]}}, {"norm": "l3"}],
    ),
    Case(
        "CentroidDiscriminant",
        sv.CentroidDiscriminant,
        lambda model: model.centroids_,
        classes_are_themes,
        labels=theme_labels,
    ),
]
