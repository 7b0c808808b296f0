import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import semvec_fast as sv
from semvec_fast._core import checks
from semvec_fast._core.matrices import csr_parts
from semvec_fast._kernels.topic_inference import hold_out_half
from semvec_fast.reference import topic_inference as reference
from semvec_fast.topics import gibbs_chain, ranking
from semvec_fast.topics.inference import MAX_PASSES, TOLERANCE
from tests.planted import THEME_OF, THEMES, likeliest, themed_texts
from tests.topics.planted_topics import planted_corpus

CORPUS, TOPICS, SHARES = planted_corpus(600, 70)
TRAINING, TEST = CORPUS[:500], CORPUS[500:]


@pytest.fixture(scope="module")
def model():
    return likeliest(sv.LDA(8), TRAINING, 6)


def quick(n_topics=3, **options):
    return sv.LDA(n_topics, **{"n_iter": 70, "random_state": 0} | options)


def counts_for(model, corpus):
    return corpus.with_vocabulary(model.words_).count_matrix()


def test_planted_topics_shares_and_priors_are_recovered(model):
    truth = TOPICS[:, [int(word[1:]) for word in model.words_]]
    distances = abs(truth[:, None] - model.topic_word_).sum(axis=2) / 2
    _, match = linear_sum_assignment(distances)
    assert distances[range(8), match].max() < 0.12
    assert abs(model.doc_topic_[:, match] - SHARES[:500]).mean() < 0.025
    assert abs(model.transform(TEST)[:, match] - SHARES[500:]).mean() < 0.025
    np.testing.assert_allclose(model.alpha_[match], np.linspace(0.1, 0.3, 8), rtol=0.3)
    assert 0.03 < model.beta_ < 0.1


def test_outputs_are_distributions_that_obey_bayes(model):
    for table in (model.topic_word_, model.doc_topic_, model.word_topic_, model.transform(TEST)):
        assert table.min() > 0
        np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-5)
    frequencies = model.topic_prevalence_ @ model.topic_word_
    np.testing.assert_allclose(frequencies, model.word_counts_ / TRAINING.n_tokens, atol=3e-4)
    joint = model.topic_word_.T * model.topic_prevalence_
    np.testing.assert_allclose(model.word_topic_, joint / frequencies[:, None], rtol=1e-4)
    assert model.log_likelihood_trace_[:, 0].tolist() == list(range(10, 1001, 10))
    assert model.log_likelihood_ > model.log_likelihood_trace_[0, 1]


@pytest.mark.unsanitized("a long run of kernels that shorter tests cover")
def test_one_sample_is_the_last_state_and_several_predict_better():
    pairs = [
        [quick(8, n_iter=200, n_samples=n, random_state=seed).fit(TRAINING) for n in (1, 10)]
        for seed in range(5)  # a chain may change its topics between two samples
    ]
    assert sum(ten.perplexity(TEST) < one.perplexity(TEST) for one, ten in pairs) >= 3
    one, ten = pairs[0]
    np.testing.assert_array_equal(one.token_topics_, ten.token_topics_)
    counts = np.array([np.bincount(row, minlength=8) for row in one.token_topics_.reshape(500, 70)])
    expected = (counts + one.alpha_) / (70 + one.alpha_.sum())
    np.testing.assert_allclose(one.doc_topic_, expected, rtol=1e-5)


def test_priors_stay_when_asked():
    fixed = quick(alpha=[0.1, 0.2, 0.3], beta=0.5, optimize_priors=False).fit(TEST)
    assert (fixed.alpha_.tolist(), fixed.beta_) == ([0.1, 0.2, 0.3], 0.5)


@pytest.mark.parametrize("n_topics", [8, 400])
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(n_topics, monkeypatch):
    monkeypatch.setattr(gibbs_chain, "_WORK_PER_THREAD", 1)
    first, *others = (quick(n_topics, n_jobs=n, n_samples=2).fit(TRAINING) for n in (1, 2, 3, 16))
    for other in others:
        for name in ("topic_word_", "doc_topic_", "alpha_", "log_likelihood_trace_"):
            np.testing.assert_array_equal(getattr(other, name), getattr(first, name))


@pytest.mark.parametrize("n_topics", [8, 400])
@pytest.mark.parametrize("pause", [7, 73])
def test_resuming_a_saved_model_gives_the_unbroken_run(n_topics, pause, tmp_path):
    options = {"n_samples": 3, "seed_words": {"mine": [TEST[0][0]]}}
    quick(n_topics, n_iter=pause, **options).fit(TEST).save(tmp_path / "model")
    resumed = sv.load(tmp_path / "model", mmap=True)
    stale = resumed.topic_word_
    resumed.resume(TEST, 110 - pause)
    unbroken = quick(n_topics, n_iter=110, **options).fit(TEST)
    assert resumed.topic_word_ is not stale
    for name in ("token_topics_", "topic_word_", "doc_topic_", "beta_", "log_likelihood_trace_"):
        np.testing.assert_array_equal(getattr(resumed, name), getattr(unbroken, name))


@pytest.mark.parametrize("form", [list, lambda texts: CountVectorizer().fit_transform(texts)])
def test_resume_needs_the_same_documents(form):
    texts = themed_texts()
    fitted = quick().fit(form(texts)).resume(form(texts), 5)
    with pytest.raises(ValueError, match="same documents"):
        fitted.resume(form(texts[::-1]))
    assert fitted.n_iter_ == 75


def test_an_interrupted_fit_leaves_the_earlier_model():
    fitted = quick().fit(themed_texts())
    with pytest.raises(ZeroDivisionError):
        fitted.set_params(callback=lambda step: step.number == 15 and 1 / 0).fit(TEST)
    assert set(fitted.words_) == set(THEME_OF)
    assert fitted.set_params(callback=lambda step: step.number == 15).fit(TEST).n_iter_ == 15
    np.testing.assert_allclose(fitted.doc_topic_.sum(axis=1), 1, atol=1e-5)


def test_a_pickle_leaves_out_tables_that_depend_on_the_processor():
    fitted = quick().fit(TEST)
    before = pickle.dumps(fitted)
    fitted.transform(TEST)
    assert len(pickle.dumps(fitted)) < len(before) + 500


def test_trains_from_a_memory_mapped_corpus(tmp_path):
    TRAINING.save(tmp_path / "corpus")
    mapped = sv.load(tmp_path / "corpus", mmap=True)
    np.testing.assert_array_equal(*(quick().fit(c).token_topics_ for c in (mapped, TRAINING)))


def test_what_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(checks, "memory_limit", lambda: 1e9)
    with pytest.raises(MemoryError, match=r"n_topics=50,000 by 20,000 words would need 4\.0 GB"):
        sv.LDA(50_000).fit([list(map(str, range(20_000)))])


@pytest.mark.parametrize("X", [[], ["", " "], [[], []], np.zeros((3, 4)), ["the of and to it is"]])
def test_nothing_to_learn_from_is_an_error(X):
    with pytest.raises(ValueError, match=r"no words|only function words"):
        quick().fit(X)


@pytest.mark.parametrize("X", [["apple"], [["a"] * 5], np.array([[1]]), themed_texts(1, 20_000)])
@pytest.mark.parametrize("n_topics", [1, 300])
def test_degenerate_corpora_give_finite_models(X, n_topics):
    fitted = quick(n_topics).fit(X)
    for table in (fitted.topic_word_, fitted.doc_topic_, fitted.word_topic_, fitted.transform(X)):
        np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-4)
    assert math.isfinite(fitted.log_likelihood_)


def test_empty_documents_get_the_prior():
    fitted = quick().fit(["", *themed_texts(), "the"])
    prior = fitted.alpha_ / fitted.alpha_.sum()
    rows = [fitted.transform(["", "zzz"], method=method) for method in ("infer", "lexicon")]
    np.testing.assert_allclose(np.vstack([fitted.doc_topic_[[0, -1]], *rows]), [prior] * 6, 1e-5)
    assert fitted.top_documents(1000)[:, -2:].tolist() == [[0, 121]] * 3


def test_follows_a_vectorizer_and_can_be_tuned_by_its_score():
    pipeline = make_pipeline(CountVectorizer(), quick(alpha=2))  # which avoids local optima
    search = GridSearchCV(pipeline, {"lda__n_topics": [1, 3]}, cv=2).fit(themed_texts())
    vectorizer, lda = search.best_estimator_
    topics = lda.top_words(8, words=vectorizer.get_feature_names_out())
    assert sorted(map(sorted, topics)) == sorted(sorted(words.split()) for words in THEMES.values())
    with pytest.raises(ValueError, match="2 labels for 24 columns"):
        lda.top_words(words=["a", "b"])
    with pytest.raises(TypeError, match="matrix"):
        lda.transform(["apple"])
    with pytest.raises(ValueError, match="5 columns"):
        lda.transform(np.ones((1, 5)))


@pytest.mark.parametrize(
    "form", [sparse.coo_array, np.asfortranarray, pd.DataFrame, np.ndarray.tolist, np.float32]
)
def test_every_form_of_matrix_gives_the_same_model(form):
    counts = TEST.count_matrix()
    expected = quick().fit(counts).transform(counts)
    np.testing.assert_array_equal(quick().fit_transform(form(counts.toarray())), expected)


@pytest.mark.parametrize("value", [-1, 0.5, 1e12])
def test_values_that_are_not_counts_are_refused(value):
    with pytest.raises(ValueError, match=f"row 1 holds {float(value)}.*CountVectorizer"):
        quick().fit(np.array([[1.0, 2], [3, value]]))


def test_top_words_by_probability_and_by_relevance(model):
    frequencies = model.word_counts_ / model.word_counts_.sum()
    for relevance in (1, 0.6):
        scores = np.log(model.topic_word_) - (1 - relevance) * np.log(frequencies)
        expected = np.array(model.words_)[np.argsort(-scores, kind="stable")[:, :6]]
        assert model.top_words(6, relevance=relevance) == expected.tolist()
    assert model.top_words(0) == [[]] * 8
    assert len(model.top_words(10_000)[0]) == len(model.words_)


def test_top_documents_are_found_in_parts(model, monkeypatch):
    monkeypatch.setattr(ranking, "_CELLS_AT_ONCE", 500)
    expected = np.argsort(-model.doc_topic_.T, kind="stable")[:, :7]
    np.testing.assert_array_equal(model.top_documents(7), expected)


def test_each_token_has_its_topic():
    corpus = sv.Corpus.from_texts([f"the {text}" for text in themed_texts()])
    fitted = likeliest(quick(prune=True), corpus)
    topic = fitted.doc_topic_[4].argmax()
    expected = [("the", None), *((word, topic) for word in corpus[4][1:])]
    assert fitted.document_tokens(corpus, 4) == expected
    assert fitted.document_tokens([" ".join(tokens) for tokens in corpus], 4) == expected
    with pytest.raises(ValueError, match="not the text"):
        fitted.document_tokens(TEST, 4)


@pytest.mark.simd
@pytest.mark.parametrize("n_topics", [3, 37])
def test_inference_and_perplexity_match_the_reference(n_topics):
    fitted = quick(n_topics).fit(TEST)
    counts = counts_for(fitted, TRAINING[:8])

    def infer(matrix):
        settings = fitted.topic_word_, fitted.alpha_, MAX_PASSES, TOLERANCE
        return np.array([reference.infer(row, *settings) for row in matrix.toarray()])

    np.testing.assert_allclose(fitted.transform(counts), infer(counts), atol=1e-4)
    held_out = counts.astype(np.int32)
    hold_out_half(*csr_parts(counts.astype(np.int32)), held_out.data)
    np.testing.assert_array_equal(held_out.sum(axis=1), counts.sum(axis=1) // 2)
    assert (counts - held_out).min() == 0
    score = held_out.multiply(np.log(infer(counts - held_out) @ fitted.topic_word_)).sum()
    assert fitted.perplexity(counts) == pytest.approx(np.exp(-score / held_out.sum()), rel=1e-4)


def test_perplexity_is_per_token(model):
    assert model.perplexity([*TEST, *TEST]) == pytest.approx(model.perplexity(TEST), rel=1e-12)
    with pytest.raises(ValueError, match="two words"):
        model.perplexity([["w1"], ["unknown", "words"]])


def test_the_lexicon_estimate_and_the_exported_lexicon(model):
    counts = counts_for(model, TEST).toarray()
    expected = counts / counts.sum(axis=1, keepdims=True) @ model.word_topic_
    np.testing.assert_allclose(model.transform(TEST, method="lexicon"), expected, atol=1e-6)
    lexicon = model.to_lexicon(use_idf=False, norm="l1").fit(TRAINING)
    np.testing.assert_allclose(lexicon.transform(TEST), expected, atol=1e-5)
    assert [list(words) for words in model.to_lexicon(4).topics.values()] == model.top_words(4)


def test_coherence_prefers_true_topics():
    texts = themed_texts()
    good, mixed = (likeliest(quick(n), texts) for n in (3, 1))
    for measure in ("npmi", "umass"):
        assert good.coherence(texts, measure, k=6).min() > mixed.coherence(texts, measure, k=6)[0]
    counts = counts_for(good, sv.Corpus.from_texts(texts))
    np.testing.assert_allclose(good.coherence(counts, "umass"), good.coherence(texts, "umass"))
    with pytest.raises(ValueError, match="umass"):
        good.coherence(counts)


@pytest.mark.parametrize("seed", range(5))
def test_seed_words_name_their_topics(seed):
    seeds = {"birds": ["Owl", "wren"], "metals": ["iron"]}
    fitted = quick(seed_words=seeds, random_state=seed).fit(themed_texts())
    assert list(fitted.get_feature_names_out()) == ["birds", "metals", "topic2"]
    themes = [{THEME_OF[word] for word in words} for words in fitted.top_words(8)]
    assert themes == [{"bird"}, {"metal"}, {"fruit"}]
    assert fitted.topic_word_.max() < 0.17  # the seeds' extra counts are not in the estimate


def test_a_pruned_seed_word_is_explained():
    with pytest.raises(ValueError, match="'zebra' was pruned"):
        quick(seed_words={"animals": ["zebra"]}).fit([*themed_texts(), "zebra"])
    tokenizer = sv.Tokenizer(stop_words=["owl"])
    with pytest.raises(ValueError, match="'owl' is a stop word"):
        quick(seed_words={"birds": ["owl"]}, tokenizer=tokenizer).fit(themed_texts())


@pytest.mark.filterwarnings("ignore")
def test_pyldavis_keeps_our_topics():
    pyldavis = pytest.importorskip("pyLDAvis")
    counts = CountVectorizer(vocabulary=[*THEME_OF, "unused"]).transform(["", *themed_texts()[1:]])
    labels = [*THEME_OF, "unused"]
    fitted = quick().fit(counts)
    prepared = fitted.to_pyldavis(words=labels, lambda_step=0.5, R=5)
    shares = prepared.topic_coordinates["Freq"] / 100
    np.testing.assert_allclose(shares, fitted.topic_prevalence_, atol=1e-3)
    assert prepared.topic_order == [0, 1, 2]
    table = prepared.topic_info
    first = table[table["Category"] == "Topic0"].nlargest(1, "logprob")["Term"].item()
    assert first == fitted.top_words(1, words=labels)[0][0]
    assert first in pyldavis.prepared_data_to_html(prepared)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("token_topics_", lambda topics: topics + 3),
        ("token_topics_", lambda topics: topics[1:]),
        ("alpha_", lambda alpha: alpha * 1e300),
        ("beta_", lambda beta: -beta),
        ("_mean_word_counts", lambda counts: -counts),
    ],
)
@pytest.mark.usefixtures("unchecked_save")
def test_a_damaged_model_is_refused(name, damage, tmp_path):
    fitted = quick().fit(themed_texts())
    setattr(fitted, name, damage(getattr(fitted, name)))
    fitted.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        sv.load(tmp_path / "model")


def test_short_content_words_stay_when_the_tokenizer_removes_stop_words():
    short = ["oil", "tax", "yen", "gas", "tin", "ore", "fee", "jet", "car", "tea"]
    texts = [f"the {short[i % 10]} {short[i % 10]} of commodity{i % 60}" for i in range(600)]
    tokenizer = sv.Tokenizer(stop_words="english")
    assert sv.LDA(2, n_iter=1, tokenizer=tokenizer).fit(texts).removed_words_ == []


def test_an_exported_lexicon_prepares_text_as_its_model_does():
    texts = ["companies agreed", "ponies galloped"] * 20
    corpus = sv.Corpus.from_texts(texts, sv.Tokenizer(stemmer="english"))
    lexicon = sv.LDA(2, n_iter=20).fit(corpus).to_lexicon(use_idf=False, norm="l1")
    for training in (texts, corpus):
        np.testing.assert_allclose(lexicon.fit_transform(training).sum(axis=1), 1, atol=1e-5)
    assert set(lexicon.fit(texts[1:2]).unseen_words_) == {"compani", "agre"}


def test_a_seeded_topic_cannot_take_another_topics_name():
    with pytest.raises(ValueError, match="'topic2', an unseeded topic's name"):
        sv.LDA(3, seed_words={"topic2": ["owl"]}).fit(themed_texts())
