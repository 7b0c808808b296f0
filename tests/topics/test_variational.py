import copy

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import LatentDirichletAllocation

import semvec_fast as sv
from semvec_fast.reference import variational as twin
from semvec_fast.topics import variational_run
from tests.cases.lda import check_themes
from tests.planted import likeliest, themed_texts


def planted(n_topics=6, n_documents=600, n_words=150, length=40):
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(n_words, 0.03), n_topics)
    shares = rng.dirichlet(np.full(n_topics, 0.1), n_documents)
    return sparse.csr_matrix(rng.poisson(length * shares @ topics)), topics


def parameters(model):
    return model._word_topic_counts.astype(float) + model.beta_


@pytest.mark.simd
@pytest.mark.parametrize(("n_topics", "alpha"), [(1, 1), (5, 0.5), (17, 0.2), (150, 0.01)])
def test_a_step_equals_the_twin(monkeypatch, n_topics, alpha):
    counts, _ = planted(n_documents=240, length=15)
    model = sv.VariationalLDA(n_topics, alpha=alpha, beta=0.2, n_iter=30, random_state=0)
    model.fit(counts[:200])
    batch = sparse.vstack([counts[200:], 0 * counts[0], counts[:1, :].sign()], "csr")
    rate = (10 + model.n_steps_ + 1) ** -0.7
    topics, gammas = twin.step(parameters(model), batch, model.alpha_, 0.2, rate, 242 / 42, 8)
    monkeypatch.setattr(variational_run, "MAX_PASSES", 8)
    monkeypatch.setattr(variational_run, "TOLERANCE", -1)
    model.partial_fit(batch)
    np.testing.assert_allclose(parameters(model), topics, rtol=0.01)
    np.testing.assert_allclose(model.doc_topic_, gammas / gammas.sum(1, keepdims=True), atol=3e-3)


@pytest.mark.parametrize("batch_size", [7, 1000])
def test_full_steps_conserve_the_tokens(batch_size):
    counts = sparse.csr_matrix(np.random.default_rng(0).multinomial(30, [0.02] * 50, 70))
    model = sv.VariationalLDA(40, learning_decay=0, batch_size=batch_size, n_iter=3).fit(counts)
    assert model._word_topic_counts.sum() == pytest.approx(70 * 30, rel=1e-4)


def test_recovers_planted_topics_as_well_as_scikit_learn():
    counts, topics = planted()
    options = {"alpha": 0.1, "beta": 0.1, "batch_size": 100, "n_iter": 10}
    model = likeliest(sv.VariationalLDA(6, **options), counts[:500], 6)
    distances = abs(model.topic_word_[:, None] - topics).sum(axis=2) / 2
    assert distances[linear_sum_assignment(distances)].max() < 0.15
    assert model.log_likelihood_ > model.log_likelihood_trace_[0, 1]
    peer = LatentDirichletAllocation(
        6, doc_topic_prior=0.1, topic_word_prior=0.1, learning_method="online", random_state=0
    ).fit(counts[:500])
    judged = copy.copy(model)
    fields = {name: getattr(model, name) for name in model._saved_fields}
    judged._restore(fields | {"_word_topic_counts": np.float32(peer.components_.T - 0.1)})
    assert model.perplexity(counts[500:]) < 1.02 * judged.perplexity(counts[500:])


def test_the_start_compares_a_long_document_only_once(monkeypatch):
    shapes, multiply = [], sparse.csr_matrix.__matmul__
    monkeypatch.setattr(
        sparse.csr_matrix, "__matmul__", lambda a, b: shapes.append(a.shape) or multiply(a, b)
    )
    sv.VariationalLDA(20, n_iter=1).fit(np.ones((2, 500)))
    assert max(shapes) == (2, 500)


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(variational_run, "_MIN_CELLS", 1000)
    counts, _ = planted()
    one, *others = (
        sv.VariationalLDA(40, n_iter=2, batch_size=200, random_state=0, n_jobs=n).fit(counts)
        for n in (1, 2, 16)
    )
    for other in others:
        np.testing.assert_array_equal(other.topic_word_, one.topic_word_)
        np.testing.assert_array_equal(other.doc_topic_, one.doc_topic_)


def test_a_stream_finds_the_themes_and_goes_on_after_loading(tmp_path):
    model = sv.VariationalLDA(3, random_state=0)
    for seed in range(30):
        model.partial_fit(iter(themed_texts(30, seed=seed)))
    check_themes(model)
    assert (model.n_documents_, model.word_counts_.sum()) == (900, 900 * 20)
    assert model.doc_topic_.shape == (30, 3)
    model.save(tmp_path / "model")
    loaded = sv.load(tmp_path / "model", mmap=True)
    for each in (model, loaded):
        each.partial_fit(["apple pear quince"])
    np.testing.assert_array_equal(loaded.topic_word_, model.topic_word_)


def test_new_words_join_their_topic_and_function_words_stay_out():
    model = sv.VariationalLDA(3, random_state=0)
    texts = [f"the {text} of and it is" for text in themed_texts()]
    model.partial_fit([*texts, "quince"])
    assert "quince" not in model.words_
    for _ in range(20):
        model.partial_fit(texts)
    for _ in range(5):
        model.partial_fit([text.replace("apple", "quince") + " would" for text in texts])
    model.partial_fit(["the"])
    assert {"the", "would"} <= set(model.removed_words_) - set(model.words_)
    best = dict(zip(model.words_, model.word_topic_.argmax(axis=1), strict=True))
    assert best["quince"] == best["pear"] != best["iron"]


def test_a_failed_or_empty_chunk_changes_nothing():
    def interrupt(step):
        raise KeyboardInterrupt

    model = sv.VariationalLDA(3, random_state=0).partial_fit(themed_texts())
    before = model._word_topic_counts.copy()
    model.partial_fit([])
    with pytest.raises(ValueError, match="columns"):
        model.partial_fit(np.ones((2, 3)))
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callback=interrupt).partial_fit(["apple quince"] * 9)
    np.testing.assert_array_equal(model._word_topic_counts, before)
    assert (model.n_documents_, len(model.words_), model.word_counts_.sum()) == (120, 24, 2400)


@pytest.mark.parametrize("prior", [1e-6, 1e4])
@pytest.mark.parametrize("count", [1, 10**6])
def test_extreme_settings_stay_finite(prior, count):
    counts = np.array([[count, 0, 1, 0], [0, 0, 0, 0], [0, count, 0, 0]])
    model = sv.VariationalLDA(
        50, alpha=prior, beta=prior, learning_offset=0, total_documents=10**12, batch_size=1
    )
    for chunk in (counts, counts[1:2], counts[:, ::-1]):
        model.partial_fit(chunk)
    for rows in (model.topic_word_, model.doc_topic_, model.transform(counts)):
        np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-4)
    assert np.isfinite(model.log_likelihood_trace_).all()


def test_shares_the_evaluation_of_lda():
    texts = themed_texts()
    model = sv.VariationalLDA(3, random_state=0).fit(texts)
    assert 8 < model.perplexity(themed_texts(seed=1)) < 10
    assert (model.coherence(texts, k=8) > 0.3).all()
    assert [len({row % 3 for row in rows}) for rows in model.top_documents(5)] == [1, 1, 1]
    scores = model.to_lexicon().fit_transform(texts)
    np.testing.assert_array_equal(scores.argmax(axis=1), model.doc_topic_.argmax(axis=1))


def test_a_stream_is_pruned_even_if_its_first_chunk_has_nothing_to_remove():
    model = sv.VariationalLDA(3).partial_fit(themed_texts())
    assert model.removed_words_ == []
    model.partial_fit([f"the {text} of a 12 and in" for text in themed_texts()])
    assert {"the", "of", "12"}.isdisjoint(model.words_)
