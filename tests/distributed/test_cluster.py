import os
import signal
import time
from functools import partial

import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from scipy import sparse
from sklearn.pipeline import make_pipeline

import semvec_fast as sv
from semvec_fast import distributed
from semvec_fast.distributed._corpus import even_runs
from tests.cases.word2vec import check_neighbours
from tests.planted import THEME_OF, likeliest, theme_labels, themed_texts

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.unsanitized("slow to start; tests/safety unpickles arrays as Dask does"),
]

TEXTS = [
    f"The {text} rare{i % 70} Zoë" if i % 9 else "" for i, text in enumerate(themed_texts(200))
]


def bag(texts=TEXTS, n=11):
    """With an empty partition in front."""
    parts = [dask.bag.from_sequence([]), dask.bag.from_sequence(texts, npartitions=n)]
    return dask.bag.concat(parts)


def column(texts=TEXTS):
    return dask.dataframe.from_pandas(pd.DataFrame({"text": texts}), npartitions=3)["text"]


def assert_equal_matrices(actual, expected):
    assert sparse.issparse(actual) == sparse.issparse(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert abs(actual - expected).max() <= 1e-6 * (actual.dtype.kind == "f")


def test_word_counts_equal_one_machines():
    corpus = sv.Corpus.from_texts(TEXTS).filter()
    expected = list(zip(corpus.words, corpus.word_counts.tolist(), strict=True))
    assert list(distributed.word_counts(bag()).items()) == expected


@pytest.mark.parametrize("collection", [bag, column])
@pytest.mark.parametrize(
    "make",
    [
        lambda: sv.CountVectorizer(ngram_range=(1, 2), min_df=3, max_features=90),
        lambda: sv.TfidfVectorizer(max_df=0.5, sublinear_tf=True),
        lambda: sv.TfidfVectorizer(vocabulary=["owl", "absent", "tin"], weighting="bm25"),
        lambda: sv.HashingVectorizer(n_features=64),
    ],
)
def test_vectorizers_equal_one_machines(make, collection, tmp_path):
    model = make()
    assert distributed.fit(model, collection()) is model
    model.save(tmp_path / "model")
    actual = distributed.transform(sv.load(tmp_path / "model"), collection()).compute()
    assert_equal_matrices(actual, make().fit_transform(TEXTS))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_count": 4, "weighting": "harmonic", "markers": True},
        {"min_count": 4, "keep_gaps": False},
        {"min_count": 4, "keep_gaps": False, "row_words": ["rare1", "owl"], "weighting": "binary"},
    ],
)
def test_cooccurrence_equals_one_machines(options):
    actual = distributed.fit(sv.Cooccurrence(3, **options), bag())
    expected = sv.Cooccurrence(3, **options).fit(TEXTS)
    assert (actual.words_, actual.column_words_) == (expected.words_, expected.column_words_)
    assert abs(actual.matrix_ - expected.matrix_).max() < 1e-4
    assert actual.preparation_ is not None


def check_topics(model):
    themes = [{THEME_OF.get(word) for word in words} for words in model.top_words(8)]
    assert sorted(map(tuple, themes)) == [("bird",), ("fruit",), ("metal",)]
    assert pytest.approx(model.word_counts_, rel=1e-4) == model._mean_word_counts.sum(axis=1).A1


def test_lda_on_eight_shards_matches_one_machine(tmp_path):
    alone = likeliest(sv.LDA(3, n_iter=70), TEXTS)
    for seed in range(4):  # a fit is slow, so only one that is in a local optimum gets another try
        model = distributed.fit(sv.LDA(3, n_iter=70, random_state=seed), bag(n=16), n_shards=8)
        if model.log_likelihood_ > alone.log_likelihood_ - 0.05:
            break
    check_topics(model)
    assert (model.words_, model.removed_words_) == (alone.words_, alone.removed_words_)
    assert model.get_params() == alone.get_params() | {"random_state": seed}
    held_out = themed_texts(60, seed=1)
    assert model.perplexity(held_out) == pytest.approx(alone.perplexity(held_out), rel=0.02)
    assert model.log_likelihood_ == pytest.approx(alone.log_likelihood_, abs=0.05)
    filled = np.flatnonzero(TEXTS)
    assert (model.doc_topic_.argmax(1) == model.transform(TEXTS).argmax(1))[filled].all()
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(sv.load(tmp_path / "model").doc_topic_, model.doc_topic_)
    with pytest.raises(ValueError, match="on a cluster cannot resume"):
        sv.load(tmp_path / "model").resume(TEXTS)


def test_lda_can_leave_the_documents_on_the_cluster(tmp_path):
    tokens = [text.split() for text in themed_texts()]
    model = sv.LDA(3, n_iter=30, seed_words={"birds": ["owl"]})
    model = likeliest(model, bag(tokens), 3, partial(distributed.fit, keep_documents=False))
    model.save(tmp_path / "model")
    check_topics(sv.load(tmp_path / "model"))
    assert THEME_OF[model.top_words(1)[0][0]] == "bird"
    assert model.doc_topic_.shape == (0, 3)
    with pytest.raises(ValueError, match="keep_documents=True"):
        model.document_tokens(tokens, 0)


def test_word2vec_on_four_shards_finds_the_themes_and_repeats():
    def fit():
        model = sv.Word2Vec(13, subsample=0, epochs=3, random_state=0)
        return distributed.fit(model, bag(themed_texts(400)), n_shards=4, rounds_per_epoch=2)

    model = fit()
    check_neighbours(model)
    alone = sv.Word2Vec(13, subsample=0, epochs=3, random_state=0).fit(themed_texts(400))
    assert model.loss_[-1] == pytest.approx(alone.loss_[-1], rel=0.03)
    np.testing.assert_array_equal(fit().vectors_.matrix, model.vectors_.matrix)
    check_neighbours(model.resume(themed_texts()))


def test_any_fitted_model_transforms_partitions():
    texts = themed_texts()
    tfidf = sv.TfidfVectorizer().fit(texts)
    lsa = sv.LSA(2).fit(tfidf.transform(texts))
    chained = distributed.transform(lsa, distributed.transform(tfidf, bag(texts)))
    assert_equal_matrices(chained.compute(), lsa.transform(tfidf.transform(texts)))

    lda = sv.LDA(3, n_iter=20).fit(texts)
    assert_equal_matrices(distributed.transform(lda, column(texts)).compute(), lda.transform(texts))

    classifier = make_pipeline(sv.TfidfVectorizer(), sv.CentroidDiscriminant())
    classifier.fit(texts, theme_labels())
    predicted = distributed.transform(classifier, bag(texts), method="predict").compute()
    assert predicted.tolist() == theme_labels()

    phrases = sv.Phrases().fit(TEXTS)
    assert distributed.transform(phrases, bag()).compute() == list(phrases.transform(TEXTS))


def test_text_never_reaches_the_client(client, monkeypatch):
    gathered, gather = [], client.gather
    monkeypatch.setattr(
        client, "gather", lambda *a, **k: gathered.append(gather(*a, **k)) or gathered[-1]
    )
    texts = dask.bag.range(4, npartitions=4).map(lambda seed: themed_texts(seed=seed)).flatten()
    for model in (
        sv.CountVectorizer(),
        sv.Cooccurrence(),
        sv.LDA(3, n_iter=2),
        sv.Word2Vec(4, epochs=1),
    ):
        distributed.fit(model, texts, rounds_per_epoch=1)
    assert len(gathered) > 4
    assert "Corpus" not in repr(gathered)
    assert themed_texts()[0] not in repr(gathered)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (sv.LDA(), lambda: TEXTS, "Dask bag"),
        (sv.LDA(), lambda: column().to_frame(), "choose the column"),
        (sv.GloVe(), bag, "cannot be fitted on a cluster"),
        (sv.CountVectorizer(), lambda: bag(["ok", "ok", None], 3), "partition 3"),
        (sv.CountVectorizer(), lambda: bag([""]), "empty vocabulary"),
        (sv.Cooccurrence(min_count=9999), bag, "min_count"),
        (sv.Word2Vec(), lambda: bag([""]), "min_count"),
        (sv.LDA(), lambda: bag([""]), "no words"),
    ],
)
def test_bad_input_gets_a_clear_error(model, data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        distributed.fit(model, data())
    assert not model.__sklearn_is_fitted__()


def wait_for_new_workers(client, old_ids):
    for _ in range(3000):
        ids = set(client.run(os.getpid, on_error="ignore").values())
        if len(ids) == 2 and ids != old_ids:
            return
        time.sleep(0.1)
    raise TimeoutError


def test_a_worker_killed_while_counting_changes_nothing(client, tmp_path):
    def die_once(text):
        if "rare33" in text and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return text

    ids = set(client.run(os.getpid).values())
    model = distributed.fit(sv.TfidfVectorizer(), bag().map(die_once))
    wait_for_new_workers(client, ids)
    np.testing.assert_array_equal(model.idf_, sv.TfidfVectorizer().fit(TEXTS).idf_)


@pytest.mark.parametrize(
    ("make", "learned", "moment"),
    [
        (lambda **o: sv.LDA(3, n_iter=14, **o), lambda model: model.topic_word_, 10),
        (lambda **o: sv.Word2Vec(8, epochs=2, **o), lambda model: model.vectors_.matrix, 1),
    ],
)
def test_a_worker_killed_in_training_gives_the_same_model_or_an_error(
    client, make, learned, moment
):
    def kill(step):
        if step.number == moment:
            os.kill(min(ids), signal.SIGKILL)

    ids = set(client.run(os.getpid).values())
    expected = distributed.fit(make(random_state=0), bag(), rounds_per_epoch=2)
    model = make(random_state=0, callback=kill)
    try:
        distributed.fit(model, bag(), rounds_per_epoch=2)
    except distributed.LostWorkError:
        assert not model.__sklearn_is_fitted__()
    else:
        np.testing.assert_array_equal(learned(model), learned(expected))
    wait_for_new_workers(client, ids)


def test_dask_knows_the_size_of_partial_results():
    corpus = sv.Corpus.from_texts(TEXTS * 20)
    pairs = sv.Cooccurrence().count_shard(corpus)
    assert sizeof(corpus) > corpus.ids.nbytes
    assert sizeof(pairs) > pairs.matrix.data.nbytes


def test_the_first_shard_has_text_to_warm_up_on():
    assert even_runs(list("abc"), np.array([0, 90, 10]), 4) == [["a", "b"], ["c"]]
