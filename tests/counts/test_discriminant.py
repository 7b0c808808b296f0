import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import semvec_fast as sv
from tests.planted import THEMES, theme_labels, themed_texts


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n_classes", [2, 3, 20])
def test_equals_nearest_centroid(form, n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.5, (400, 30)), rng.integers(n_classes, size=300)
    model, peer = sv.CentroidDiscriminant().fit(form(X[:300]), y), NearestCentroid().fit(X[:300], y)
    np.testing.assert_allclose(model.centroids_, peer.centroids_)
    np.testing.assert_array_equal(model.predict(form(X)), peer.predict(X))


def test_the_score_is_the_position_on_the_line():
    model = sv.CentroidDiscriminant().fit([[0, 1], [2, 1], [5, 1]], ["ham", "ham", "spam"])
    assert model.decision_function([[1, 9], [3, 0], [5, -4], [9, 1]]).tolist() == [-1, 0, 1, 3]
    assert model.top_words(1, words=["free", "the"])["spam"] == ["free"]


def test_equal_centroids_give_the_first_class():
    model = sv.CentroidDiscriminant().fit([[1], [1]], [True, False])
    assert model.predict([[3]]).tolist() == [False]


def test_each_class_is_pulled_by_its_own_words(tmp_path):
    sv.CentroidDiscriminant().fit(themed_texts(), pd.Series(theme_labels())).save(tmp_path / "m")
    found = sv.load(tmp_path / "m").top_words(8)
    assert {k: set(v) for k, v in found.items()} == {k: set(v.split()) for k, v in THEMES.items()}


def test_scikit_learn_takes_it_for_a_classifier():
    alone = sv.CentroidDiscriminant()
    for model in (alone, make_pipeline(TfidfVectorizer(), alone)):
        assert is_classifier(model)
        assert cross_val_score(model, themed_texts(), theme_labels(), cv=2).min() == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b"], "each of the 3 documents"),
        (None, "each of the 3 documents"),
        (["a", "a", "a"], "only one class"),
        (["a", float("nan"), "b"], r"y\[1\] is nan"),
        ([0, 1, None], r"y\[2\] is None"),
        ([0, 0.5, 1], r"y\[1\] is 0.5"),
    ],
)
def test_bad_labels_are_explained(y, message):
    with pytest.raises(ValueError, match=message):
        sv.CentroidDiscriminant().fit(np.eye(3), y)
