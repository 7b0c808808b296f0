import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import semvec_fast as sv
from tests.counts.matrices import far_from_the_origin, term_counts
from tests.planted import THEME_OF, themed_texts


@pytest.mark.parametrize("shape", [(40, 30), (700, 400), (400, 700)])
def test_equals_truncated_svd(shape):
    X = sparse.csr_matrix(term_counts(*shape))
    model = sv.LSA(6, tol=1e-8, random_state=0).fit(X)
    peer = TruncatedSVD(6, algorithm="arpack", random_state=0).fit(X)
    for name in ["components", "singular_values", "explained_variance", "explained_variance_ratio"]:
        np.testing.assert_allclose(getattr(model, f"{name}_"), getattr(peer, f"{name}_"), atol=1e-6)
    np.testing.assert_allclose(model.transform(X), peer.transform(X), atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_centred_it_is_pca(form):
    X = term_counts(700, 400)
    model = sv.LSA(5, center=True, tol=1e-8, random_state=0).fit(form(X))
    peer = PCA(5, svd_solver="full").fit(X)
    np.testing.assert_allclose(model.transform(form(X)), peer.transform(X), atol=1e-5)
    np.testing.assert_allclose(model.explained_variance_ratio_, peer.explained_variance_ratio_)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("n_components", [7, 400])
def test_the_reconstruction_error_is_that_of_the_round_trip(center, n_components):
    X = term_counts(500, 400)
    model = sv.LSA(n_components, center=center, random_state=0)
    rebuilt = model.inverse_transform(model.fit_transform(sparse.csr_matrix(X)))
    assert model.reconstruction_error_ == pytest.approx(np.linalg.norm(X - rebuilt), 1e-4, 1e-8)


def test_variances_survive_a_large_mean():
    X = far_from_the_origin()
    model = sv.LSA(3).fit(X)
    np.testing.assert_allclose(model.explained_variance_, model.transform(X).var(axis=0), 1e-4)
    ratios = model.explained_variance_ / X.var(axis=0).sum()
    np.testing.assert_allclose(model.explained_variance_ratio_, ratios, 1e-6)


def test_a_constant_matrix_explains_nothing():
    model = sv.LSA(2, center=True).fit(np.ones((4, 3)))
    assert model.explained_variance_ratio_.tolist() == [0, 0]


def test_text_is_weighted_by_tfidf():
    texts = themed_texts()
    expected = sv.LSA(3).fit_transform(TfidfVectorizer().fit_transform(texts))
    np.testing.assert_allclose(sv.LSA(3).fit_transform(texts), expected, atol=1e-4)


def test_words_of_a_theme_are_neighbours_and_opposites_have_opposite_signs():
    model = sv.LSA(2, center=True).fit(themed_texts())
    assert {THEME_OF[word] for word, _ in model.word_vectors().most_similar("tin", k=7)} == {
        "metal"
    }
    for high, low in zip(model.top_words(3), model.top_words(3, negative=True), strict=True):
        assert {THEME_OF[word] for word in high}.isdisjoint(THEME_OF[word] for word in low)


def test_named_columns_are_the_words():
    frame = pd.DataFrame({"small": [1, 0, 1], "large": [9, 8, 0]})
    model = sv.LSA(1).fit(frame)
    assert model.top_words() == [["large", "small"]]
    with pytest.raises(ValueError, match="order"):
        model.transform(frame[["large", "small"]])


def test_mistakes_are_explained():
    model = sv.LSA(2).fit(np.eye(4))
    for call, message in [
        (lambda: model.transform(np.eye(3)), "expecting 4 features"),
        (lambda: model.transform(["text"]), "fitted on a matrix"),
        (lambda: model.inverse_transform(np.eye(3)), "3 columns for 2"),
        (model.top_words, "words="),
        (lambda: model.top_words(words=["one"]), "1 labels for 4"),
        (lambda: model.fit(np.empty((0, 4))), "needs a row"),
        (lambda: model.fit(["", ""]), "no words"),
        (lambda: model.fit(np.eye(5) * 1e200), "too large"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert model.transform(sparse.csr_matrix((0, 4))).shape == (0, 2)
