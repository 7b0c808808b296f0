import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import semvec_fast as sv
from semvec_fast import plots
from tests.planted import themed_texts

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def lda():
    return sv.LDA(3, n_iter=40, random_state=0).fit(themed_texts())


def test_topic_words(lda):
    [axes] = plots.topic_words(lda, [2], k=4).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == lda.top_words(4)[2]
    assert [bar.get_width() for bar in axes.patches] == sorted(lda.topic_word_[2])[:-5:-1]
    assert len(plots.topic_words(lda).axes) == 3
    with pytest.raises(ValueError, match="at most 2"):
        plots.topic_words(lda, [3])


def test_curves(lda):
    [line] = plots.convergence(lda).axes[0].lines
    np.testing.assert_array_equal(line.get_xydata(), lda.log_likelihood_trace_)
    word2vec = sv.Word2Vec(4, epochs=3).fit(themed_texts())
    assert list(plots.convergence(word2vec).axes[0].lines[0].get_ydata()) == list(word2vec.loss_)
    lsa = sv.LSA(2).fit(np.diag([5.0, 3.0, 1.0]))
    [line] = plots.singular_values(lsa).axes[0].lines
    np.testing.assert_allclose(line.get_xydata(), np.c_[[1, 2], lsa.singular_values_])


def test_curves_of_count_based_embeddings():
    glove = sv.GloVe(4, epochs=3).fit(themed_texts())
    [line] = plots.convergence(glove).axes[0].lines
    np.testing.assert_array_equal(line.get_xydata(), np.c_[[1, 2, 3], glove.loss_])
    svd = sv.PpmiSvd(3).fit(themed_texts())
    [line] = plots.singular_values(svd).axes[0].lines
    np.testing.assert_array_equal(line.get_xydata(), np.c_[[1, 2, 3], svd.singular_values_])


def test_the_wrong_kind_of_model_is_named(lda):
    lsa = sv.LSA(2).fit(np.diag([5.0, 3.0, 1.0]))
    for plot, *arguments in [
        (plots.topic_words, lsa),
        (plots.convergence, lsa),
        (plots.singular_values, lda),
        (plots.word_map, lda, ["iron", "owl"]),
    ]:
        with pytest.raises(TypeError, match=f"must be .*, not {type(arguments[0]).__name__}"):
            plot(*arguments)
    with pytest.raises(ValueError, match="fit"):
        plots.convergence(sv.GloVe())


def test_word_map_keeps_distances_within_a_plane():
    points = np.array([[1, 0, 0], [0, 1, 0], [0, 0.6, 0.8]])
    words = ["a", r"$\notmath$", "c"]
    figure = plots.word_map(sv.WordVectors(words, 3 * points), words)
    found = np.array([label.xy for label in figure.axes[0].texts])
    distances = [np.linalg.norm(p - np.roll(p, 1, axis=0), axis=1) for p in (found, points)]
    np.testing.assert_allclose(*distances, atol=1e-6)
    figure.savefig(io.BytesIO())
