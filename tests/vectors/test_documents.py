import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import semvec_fast as sv
from semvec_fast.reference import vectors as reference
from semvec_fast.vectors import documents, neighbours
from tests.cases.vectors import themed_vectors
from tests.planted import likeliest, themed_texts

WORDS = [f"w{n}" for n in range(60)]


def random_texts(lengths, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, length)) for length in lengths]


@pytest.mark.simd
@pytest.mark.parametrize("dim", [1, 8, 19, 64, 100])
@pytest.mark.parametrize("weighting", ["mean", "tfidf"])
def test_means_match_the_reference(dim, weighting, monkeypatch):
    monkeypatch.setattr(documents, "_VALUES_PER_TASK", 500)
    vectors = sv.WordVectors(WORDS[:50], np.random.default_rng(0).normal(size=(50, dim)))
    training, texts = random_texts([5] * 20, seed=1), random_texts([0, 1, 2, 9, 128, 700, 0])
    weights = np.ones(50)
    if weighting == "tfidf":
        weights = TfidfVectorizer(vocabulary=vectors.words).fit(training).idf_
    rows = [[vectors.index(word) for word in text.split() if word in vectors] for text in texts]
    expected = [reference.weighted_mean(vectors.matrix, known, weights) for known in rows]
    model = sv.DocumentVectors(vectors, weighting=weighting, n_jobs=3).fit(training)
    np.testing.assert_allclose(model.transform(texts), expected, atol=1e-5)


def test_l2_norm_gives_unit_rows_and_keeps_zeros():
    model = sv.DocumentVectors(sv.WordVectors(["a", "b"], [[3, 0], [0, 4]]), norm="l2")
    np.testing.assert_allclose(model.fit_transform(["a b", "c"]), [[0.6, 0.8], [0, 0]], 1e-6)


def test_text_is_prepared_as_the_vectors_text_was():
    preparation = sv.Corpus.from_texts(["x"], sv.Tokenizer(stemmer="english")).preparation
    vectors = sv.WordVectors(["run", "Running"], np.eye(2), preparation=preparation)
    assert sv.DocumentVectors(vectors).fit_transform(["Running"]).tolist() == [[1, 0]]
    cased = sv.DocumentVectors(vectors, tokenizer=sv.Tokenizer(lowercase=False))
    assert cased.fit_transform(["Running"]).tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="no word of X has a vector"):
        cased.fit(["RUN"])


@pytest.mark.simd
@pytest.mark.parametrize(
    "model",
    [TfidfVectorizer(norm=None), make_pipeline(TfidfVectorizer(), TruncatedSVD(9, random_state=0))],
)
def test_search_matches_the_reference(model, monkeypatch):
    monkeypatch.setattr(neighbours, "_VISITS_PER_TASK", 200)
    texts, queries = random_texts([9] * 150 + [0]), random_texts(range(1, 12), seed=1)
    index = sv.DocumentIndex(model.fit(texts), iter(texts))
    rows, asked = (sparse.csr_matrix(model.transform(X)).toarray() for X in (texts, queries))
    cosines = reference.cosines(asked, rows)
    for matches, scores in zip(index.search_batch(queries, 5, n_jobs=3), cosines, strict=True):
        numbers, found = map(list, zip(*matches, strict=True))
        np.testing.assert_allclose(found, np.sort(scores)[:-6:-1], atol=1e-5)
        np.testing.assert_allclose(found, scores[numbers], atol=1e-5)
    assert dict(index.similar_to(7, 3)) == pytest.approx(dict(index.search(texts[7], 4)[1:]), 1e-5)
    assert index.search("unknown") == index.search("w1", 0) == index.similar_to(150) == []


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize(
    "fit",
    [
        lambda texts: sv.DocumentVectors(themed_vectors(), weighting="tfidf").fit(texts),
        lambda texts: sv.TfidfVectorizer().fit(texts),
        lambda texts: sv.LSA(3, random_state=0).fit(texts),
        lambda texts: likeliest(sv.LDA(3, n_iter=100), texts),
    ],
)
def test_each_of_our_spaces_is_searched_and_saved(fit, mmap, tmp_path):
    texts = themed_texts()
    index = sv.DocumentIndex(fit(texts), texts)
    matches = index.search("iron and copper", 20)
    assert [number % 3 for number, _ in matches] == [1] * 20
    index.save(tmp_path / "index")
    assert sv.load(tmp_path / "index", mmap=mmap).search("iron and copper", 20) == matches


def test_misuse_of_an_index_is_explained():
    with pytest.raises(TypeError, match="DocumentVectors"):
        sv.DocumentIndex(themed_vectors(), ["apple"])
    model = TfidfVectorizer().fit(["apple pear"])
    index = sv.DocumentIndex(model, ["apple"])
    with pytest.raises(ValueError, match="document must be at most 0"):
        index.similar_to(1)
    model.fit(["apple pear plum"])
    with pytest.raises(ValueError, match="build it again"):
        index.search("plum")


@pytest.mark.parametrize("weighting", ["mean", "tfidf"])
def test_a_few_token_lists_give_what_their_corpus_does(weighting):
    documents = [["a", "?", "b", "a"], [], ["?"], ["b"]]
    vectors = sv.WordVectors(["a", "b"], np.eye(2))
    means = sv.DocumentVectors(vectors, weighting=weighting).fit(documents)
    expected = means.transform(sv.Corpus.from_tokens(documents))
    np.testing.assert_array_equal(means.transform(documents), expected)
    with pytest.raises(TypeError, match="1"):
        means.transform([["a"], [None]])


def test_long_documents_are_averaged_in_pieces(monkeypatch):
    rng = np.random.default_rng(0)
    vectors = sv.WordVectors(["a", "b", "c"], rng.normal(size=(3, 5)))
    texts = [rng.choice([*"abc?"], n).tolist() for n in (0, 50, 0, 7, 8, 21, 3)] + [["?"] * 30, []]
    means = sv.DocumentVectors(vectors, weighting="tfidf", n_jobs=3).fit(texts)
    whole = means.transform(texts)
    monkeypatch.setattr("semvec_fast.vectors.documents._VALUES_PER_TASK", 30)
    np.testing.assert_allclose(means.transform(texts), whole, atol=1e-6)
