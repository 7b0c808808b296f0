import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import semvec_fast as sv
from semvec_fast.vectors import alignment, neighbours, spelling

WORDS = ["king", "queen", "man", "woman", "Paris", *(f"w{n}" for n in range(295))]


@pytest.fixture
def vectors():
    matrix = np.random.default_rng(0).normal(size=(300, 20))
    return sv.WordVectors(WORDS, matrix, counts=np.arange(300)[::-1])


@pytest.fixture
def peer(vectors):
    keyed = KeyedVectors(20)
    keyed.add_vectors(vectors.words, vectors.matrix)
    return keyed


@pytest.fixture
def sketched(monkeypatch):
    monkeypatch.setattr(neighbours, "_SCANS_BEFORE_SKETCH", 0)
    monkeypatch.setattr(neighbours, "_LEAST_SKETCHED", 0)


def assert_same(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert dict(ours) == pytest.approx(dict(theirs), abs=1e-5)


def test_lookup(vectors):
    assert (len(vectors), vectors.dim, list(vectors)) == (300, 20, WORDS)
    assert "king" in vectors and "King" not in vectors and [] not in vectors
    np.testing.assert_array_equal(vectors[["man", "king"]], vectors.matrix[[2, 0]])
    assert vectors.indices(["man", "?"]).tolist() == [2, -1]
    vectors["king"][:] = 0
    assert vectors["king"].any()


@pytest.mark.parametrize("through", [np.asarray, memoryview, lambda m: np.broadcast_to(m, m.shape)])
def test_later_changes_to_the_callers_matrix_are_not_seen(through):
    matrix = np.eye(3, dtype=np.float32)
    vectors = sv.WordVectors(np.array(["a", "b", "c"]), through(matrix))
    matrix[2] = [3, 4, 0]
    assert vectors.most_similar("a") == [("b", 0), ("c", 0)]
    assert np.shares_memory(sv.WordVectors(vectors, vectors.matrix).matrix, vectors.matrix)


def test_the_matrix_is_replaced_and_never_edited(vectors, sketched, tmp_path):
    vectors.save(tmp_path / "saved")
    for copy in (pickle.loads(pickle.dumps(vectors, 4)), sv.load(tmp_path / "saved"), vectors):
        copy.most_similar("king")
        with pytest.raises(ValueError, match="read-only"):
            copy.matrix[299] = copy["king"]
        copy.matrix = copy[[*WORDS[:299], "king"]]
        assert_same(copy.most_similar("king", 1), [("w294", 1)])
    with pytest.raises(ValueError, match="a row for each"):
        vectors.matrix = np.eye(2)


@pytest.mark.parametrize(
    ("words", "matrix", "counts", "message"),
    [
        ("ab", np.eye(2), None, "collection of words"),
        (["a", 1], np.eye(2), None, "only strings"),
        (["a", "a"], np.eye(2), None, "'a' is repeated"),
        (["a"], np.eye(2), None, "shape"),
        (["a"], np.empty((1, 0)), None, "shape"),
        (["a"], [["x"]], None, "numbers"),
        (["a"], [[np.nan]], None, "NaN"),
        (["a"], [[1e300]], None, "beyond float32"),
        (["a"], [[1]], [-1], "counts"),
    ],
)
def test_bad_contents_are_refused(words, matrix, counts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sv.WordVectors(words, matrix, counts=counts)


def test_words_can_be_renamed_but_never_miscounted(vectors, tmp_path):
    vectors.words = [word.upper() for word in WORDS]
    assert (vectors.index("MAN"), "man" in vectors) == (2, False)
    with pytest.raises(ValueError, match="repeated"):
        vectors.words = ["a"] * 300
    with pytest.raises(ValueError, match="a row for each"):
        vectors.words = WORDS[:1]
    vectors.words.pop()
    with pytest.raises(ValueError, match="a row for each"):
        vectors.write(tmp_path / "short.txt")


def test_queries_agree_with_gensim(vectors, peer):
    vector = 3 * vectors["w7"]
    assert_same(vectors.most_similar("king"), peer.most_similar("king"))
    assert_same(vectors.most_similar(vector), peer.most_similar(vector))
    assert_same(vectors.most_similar(vector.tolist()), peer.most_similar(vector))
    assert_same(vectors.most_similar(negative="king"), peer.most_similar(negative=["king"]))
    assert_same(vectors.most_similar(["man", vector]), peer.most_similar(["man", vector]))
    assert_same(vectors.most_similar("w99", within=30), peer.most_similar("w99", restrict_vocab=30))
    for method, theirs in (("add", peer.most_similar), ("mul", peer.most_similar_cosmul)):
        found = vectors.analogy("man", "king", "woman", 10, method=method)
        assert_same(found, theirs(["king", "woman"], ["man"]))
    assert vectors.similarity("king", "man") == pytest.approx(peer.similarity("king", "man"), 1e-5)
    for start in range(0, 50, 5):
        group = WORDS[start : start + 5]
        assert vectors.odd_one_out(group) == peer.doesnt_match(group)


def test_a_batch_equals_single_queries(vectors):
    queries = [*WORDS[:9], vectors["w9"]]
    for batch, query in zip(vectors.most_similar_batch(iter(queries), 4), queries, strict=True):
        assert_same(batch, vectors.most_similar(query, 4))
    assert [best[0][0] for best in vectors.most_similar_batch(vectors.matrix)] == WORDS
    assert vectors.most_similar_batch([]) == []


def test_limits_of_k_and_within(vectors):
    assert vectors.most_similar("king", k=0) == []
    assert len(vectors.most_similar("king", k=10**15)) == 299
    found = vectors.most_similar("king", within=["man", "king", "man", "unknown", "w5"])
    assert sorted(word for word, _ in found) == ["man", "w5"]
    assert vectors.most_similar("king", within=[]) == []
    assert vectors.analogy("man", "king", "woman", 9, method="mul", within=4)[0][0] == "queen"


def test_a_zero_vector_has_cosine_zero():
    vectors = sv.WordVectors(["zero", "a", "b"], [[0, 0], [1, 0], [-1, 0]])
    assert vectors.similarity("zero", "a") == 0
    assert vectors.most_similar("a") == [("zero", 0), ("b", -1)]
    assert vectors.most_similar("zero") == [("a", 0), ("b", 0)]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda v: v["quen"], "did you mean 'queen'"),
        (lambda v: v.most_similar("paris"), "did you mean 'Paris'"),
        (lambda v: v["x" * 10**6], "not among the 300 words$"),
        (lambda v: v[0], "collection of words"),
        (lambda v: v.most_similar(), "both empty"),
        (lambda v: v.most_similar("king", -1), "k must be at least 0"),
        (lambda v: v.most_similar("king", ["man"]), "pass negative="),
        (lambda v: v.most_similar(np.ones(3)), r"shape \(20,\)"),
        (lambda v: v.most_similar(np.full(20, np.nan)), "NaN"),
        (lambda v: v.most_similar(v.matrix), "most_similar_batch"),
        (lambda v: v.most_similar("king", within="man"), "within"),
        (lambda v: v.most_similar_batch("king"), "one string"),
        (lambda v: v.analogy("man", "king", "woman", method="div"), "method"),
        (lambda v: v.odd_one_out(["man", "king"]), "three"),
    ],
)
def test_bad_queries_are_explained(vectors, ask, message):
    with pytest.raises((KeyError, TypeError, ValueError), match=message):
        ask(vectors)


def test_catching_an_unknown_word_searches_no_spellings(vectors, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyError) as caught:
        patch.delattr(spelling, "get_close_matches")
        vectors["quen"]
    assert "'queen'" in caught.value.args[0]
    assert pickle.loads(pickle.dumps(caught.value)).args == caught.value.args


def test_an_unknown_word_is_pointed_to_its_stem():
    preparation = sv.Corpus.from_texts(["x"], sv.Tokenizer(stemmer="english")).preparation
    with pytest.raises(KeyError, match="did you mean 'run'"):
        sv.WordVectors(["run"], [[1]], preparation=preparation)["Running"]


def test_an_unknown_word_is_named_although_the_stemmer_is_missing(tmp_path):
    preparation = sv.Corpus.from_texts(["x"], sv.Tokenizer(stemmer=str.upper)).preparation
    sv.WordVectors(["X"], [[1]], preparation=preparation).save(tmp_path / "saved")
    with pytest.raises(KeyError, match="'owl' is not among"):
        sv.load(tmp_path / "saved")["owl"]


def test_several_threads_can_query_at_once(vectors, monkeypatch):
    expected = [vectors.most_similar(word) for word in WORDS]
    monkeypatch.setattr(neighbours, "_THREAD_WORK", 100)
    monkeypatch.setattr(neighbours, "_LEAST_SKETCHED", 0)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda word: vectors.most_similar(word, n_jobs=3), WORDS)) == expected


@pytest.mark.parametrize("mmap", [False, True])
def test_save_load_and_pickle(vectors, mmap, tmp_path):
    vectors.save(tmp_path / "vectors")
    loaded = sv.load(tmp_path / "vectors", mmap=mmap)
    assert isinstance(loaded.matrix, np.memmap) == mmap
    for copy in (pickle.loads(pickle.dumps(loaded)), loaded):
        assert "unknown" not in copy
        assert [copy.index(word) for word in WORDS] == list(range(300))
        assert copy.most_similar("king") == vectors.most_similar("king")
        np.testing.assert_array_equal(copy.counts, vectors.counts)


def test_conversion_to_and_from_gensim(vectors, peer):
    keyed = vectors.to_gensim()
    assert keyed.most_similar("king") == peer.most_similar("king")
    assert keyed.get_vecattr("queen", "count") == 298
    back = sv.WordVectors.from_gensim(keyed)
    assert (back.words, back.counts.tolist()) == (WORDS, vectors.counts.tolist())
    np.testing.assert_array_equal(back.matrix, vectors.matrix)
    assert sv.WordVectors.from_gensim(peer).counts is None


def test_alignment_undoes_a_rotation_and_finds_the_word_that_moved(vectors):
    rotated = vectors.matrix @ ortho_group.rvs(20, random_state=0)
    translated = sv.WordVectors([word + "o" for word in WORDS], rotated)
    aligned = translated.align(vectors, anchors={word + "o": word for word in WORDS[:40]})
    np.testing.assert_allclose(aligned.matrix, vectors.matrix, atol=1e-4)
    with pytest.raises(ValueError, match="no word in common"):
        translated.align(vectors)
    rotated[1] *= -1
    later = sv.WordVectors(["new", *WORDS[::-1]], [np.ones(20), *rotated[::-1]])
    (word, distance), (_, second) = vectors.most_changed(later, 2)
    assert (word, distance, second) == ("queen", pytest.approx(2, 0.01), pytest.approx(0, abs=0.01))
    assert vectors.most_changed(later, within=["man"])[0][0] == "man"


def test_alignment_agrees_with_scipy(vectors, monkeypatch):
    monkeypatch.setattr(alignment, "_BLOCK", 64)
    other = sv.WordVectors(WORDS, np.random.default_rng(1).normal(size=(300, 20)))
    units = [v.matrix / np.linalg.norm(v.matrix, axis=1, keepdims=True) for v in (vectors, other)]
    expected = vectors.matrix @ orthogonal_procrustes(*units)[0]
    np.testing.assert_allclose(vectors.align(other).matrix, expected, atol=1e-3)
    with pytest.raises(ValueError, match="20 dimensions"):
        vectors.align(sv.WordVectors(["king"], [[1]]))
    with pytest.raises(TypeError, match="must be WordVectors"):
        vectors.align(sv.CountVectorizer().fit_transform(["king"]))
