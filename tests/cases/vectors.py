import numpy as np

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF, THEMES


def themed_vectors():
    """Each word lies near the axis of its theme."""
    axes = np.eye(3, 11)[[list(THEMES).index(theme) for theme in THEME_OF.values()]]
    noise = np.random.default_rng(0).normal(0, 0.05, axes.shape)
    return sv.WordVectors(THEME_OF, axes + noise)


def one_document_per_theme(model):
    return model.transform([words.split() for words in THEMES.values()])


def check_themes(model):
    np.testing.assert_allclose(one_document_per_theme(model), np.eye(3, 11), atol=0.1)


CASES = [
    Case(
        f"DocumentVectors-{weighting}",
        lambda weighting=weighting: sv.DocumentVectors(themed_vectors(), weighting=weighting),
        one_document_per_theme,
        check_themes,
        bad_options=[{"weighting": "idf"}, {"norm": True}, {"vectors": "a.txt"}],
    )
    for weighting in ("mean", "tfidf")
]
