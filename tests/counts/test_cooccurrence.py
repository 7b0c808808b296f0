import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import semvec_fast as sv
from semvec_fast._core import matrices
from semvec_fast.counts import chunks, frequent_rows, row_builder, windows
from semvec_fast.counts.result_storage import is_mapped
from semvec_fast.reference.cooccurrence import count_windows

WEIGHTINGS = ["count", "binary", "harmonic", "linear"]
documents = st.lists(st.lists(st.sampled_from("aaabbcdefg"), max_size=25), max_size=6).map(
    lambda lists: [*lists, list("aaa")]
)
options = st.fixed_dictionaries(
    {
        "window": st.sampled_from([1, 2, 5, 8, 9, 17, 100]),
        "side": st.sampled_from(["both", "left", "right"]),
        "weighting": st.sampled_from(WEIGHTINGS),
        "min_count": st.integers(1, 3),
        "row_words": st.sampled_from([None, None, ["c", "z", "a"]]),
        "column_words": st.sampled_from([None, None, ["b", "</s>", "a"]]),
        "keep_gaps": st.booleans(),
        "markers": st.booleans(),
    }
)


def by_definition(
    texts, window, side, weighting, min_count, row_words, column_words, keep_gaps, markers
):
    frequent = {word for word, n in Counter(sum(texts, [])).items() if n >= min_count}  # noqa: RUF017
    rows, columns = (
        set(words or frequent | {"<s>", "</s>"}) for words in (row_words, column_words)
    )
    pairs = Counter()
    for text in filter(None, texts):
        text = ["<s>", *text, "</s>"] if markers else text
        text = [word for word in text if keep_gaps or word in rows | columns]
        for i, word in enumerate(text):
            for j, context in enumerate(text):
                distance = {"both": abs(j - i), "left": i - j, "right": j - i}[side]
                if 0 < distance <= window and word in rows and context in columns:
                    weights = {"harmonic": 1 / distance, "linear": 1 - (distance - 1) / window}
                    pairs[word, context] += weights.get(weighting, 1)
    return dict.fromkeys(pairs, 1) if weighting == "binary" else dict(pairs)


def pairs_of(model):
    matrix = sparse.csr_matrix(model.matrix_)
    matrix.check_format()
    assert matrix.has_canonical_format
    entries = matrix.todok().items()
    return {(model.words_[i], model.column_words_[j]): value for (i, j), value in entries}


def zipf_corpus(n_tokens=20_000, n_words=9000, n_documents=300):
    rng = np.random.default_rng(0)
    ids = rng.permutation(n_words)[(n_words ** rng.random(n_tokens)).astype(int)]
    cuts = np.sort(rng.integers(0, n_tokens, n_documents - 1))
    return sv.Corpus.from_tokens([list(map(str, part)) for part in np.split(ids, cuts)])


def assert_same(first, second):
    assert (first.words_, first.column_words_) == (second.words_, second.column_words_)
    np.testing.assert_array_equal(first.word_counts_, second.word_counts_)
    assert first.matrix_.dtype == second.matrix_.dtype
    assert_close(first.matrix_, second.matrix_)


def assert_close(first, second):
    np.testing.assert_array_equal(first.indptr, second.indptr)
    np.testing.assert_array_equal(first.indices, second.indices)
    np.testing.assert_allclose(first.data, second.data, rtol=1e-12)


def test_a_hand_calculation():
    model = sv.Cooccurrence(1).fit(["The cat sat", "", "the the dog"])
    assert model.words_ == model.column_words_ == ["the", "cat", "sat", "dog"]
    assert model.word_counts_.tolist() == [3, 1, 1, 1]
    expected = [[2, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0]]
    assert model.matrix_.toarray().tolist() == expected


@pytest.mark.simd
@settings(max_examples=150)
@given(documents, options, *map(st.sampled_from, ([4, 11, 10**6], [0, 1, 3, 99], [0, 20, 5000])))
def test_equals_the_definition_however_the_text_is_cut(texts, options, chunk, n_frequent, n_sorted):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_builder, "MOST_SORTED", n_sorted)
        patch.setattr(windows, "MAX_CHUNK", chunk)
        patch.setattr(frequent_rows, "count_frequent_words", lambda *sizes: n_frequent)
        model = sv.Cooccurrence(**options, n_jobs=1).fit(texts)
    assert pairs_of(model) == pytest.approx(by_definition(texts, **options), rel=1e-12)


@pytest.mark.simd
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("window", [2, 15])
def test_equals_the_reference_at_any_thread_count(window, weighting, monkeypatch):
    monkeypatch.setattr(chunks, "TOKENS_PER_TASK", (100, 7000))
    monkeypatch.setattr(frequent_rows, "MIN_PAIRS", 0)
    monkeypatch.setattr(frequent_rows, "PAIRS_PER_TASK", 5000)
    monkeypatch.setattr(frequent_rows, "ENTRIES_PER_TASK", 500)
    monkeypatch.setattr(row_builder, "WORK_PER_TASK", 1000)
    corpus = zipf_corpus()
    one, many = (
        sv.Cooccurrence(window, weighting=weighting, n_jobs=n).fit(corpus).matrix_ for n in (1, 5)
    )
    np.testing.assert_array_equal(one.data, many.data)
    expected = count_windows(corpus.ids, corpus.offsets, one.shape[0], window, "both", weighting)
    assert_close(many, expected)


@pytest.mark.simd
@settings(max_examples=60)
@given(documents, options, st.sampled_from([7, 40, 10**6]), st.sampled_from([1, 3, 99]))
def test_mirrored_rows_equal_the_definition(texts, options, chunk, n_frequent):
    options |= {"side": "both", "weighting": "count", "column_words": options["row_words"]}
    texts = [*texts, list("gabacfdbae" * 3)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "MAX_CHUNK", chunk)
        patch.setattr(frequent_rows, "count_frequent_words", lambda *sizes: n_frequent)
        model = sv.Cooccurrence(**options, n_jobs=1).fit(texts)
    assert pairs_of(model) == by_definition(texts, **options)


@pytest.mark.parametrize("side", ["both", "left", "right"])
def test_a_whole_document_window(side):
    corpus = zipf_corpus(3000, 2000, 40)
    matrix = sv.Cooccurrence("document", side=side).fit(corpus).matrix_
    assert_close(matrix, count_windows(corpus.ids, corpus.offsets, matrix.shape[0], 3000, side))


def test_windows_stop_at_sentences_unless_they_cover_the_document():
    corpus = sv.Corpus.from_texts(["Cats purr softly. Dogs bark."], sentences=True)
    for window, far, across in [(1, 0, 0), (9, 1, 0), ("sentence", 1, 0), ("document", 1, 1)]:
        model = sv.Cooccurrence(window).fit(corpus)
        assert (model.count("cats", "softly"), model.count("softly", "dogs")) == (far, across)
    with pytest.raises(ValueError, match="sentences=True"):
        sv.Cooccurrence("sentence").fit(["Cats purr."])


def test_counts_stay_exact_beyond_float32_and_int32():
    for length in (5001, 60_001):
        model = sv.Cooccurrence("document").fit([["a"] * length + ["b"]])
        assert model.count("a", "a") == length * (length - 1)
    model = sv.Cooccurrence("document")
    for _ in range(3):
        model.partial_fit([["a"] * 30_001])
    assert model.count("a", "a") == 3 * 30_001 * 30_000


@given(st.lists(documents, min_size=1, max_size=5), options)
def test_partial_fit_equals_one_fit(batches, options):
    model = sv.Cooccurrence(**options | {"keep_gaps": True})
    for batch in batches:
        model.partial_fit(batch)
    whole = sv.Cooccurrence(**model.get_params()).fit([text for b in batches for text in b])
    assert_same(model, whole)


def test_partial_fit_goes_on_after_a_look_up_and_a_save(tmp_path):
    model = sv.Cooccurrence(min_count=2).partial_fit([]).partial_fit([["a", "b", "a"]])
    assert model.count("a", "a") == 2
    assert model.words_ == ["a"]
    model.save(tmp_path / "model")
    for grown in (model, sv.load(tmp_path / "model", mmap=True)):
        assert grown.partial_fit([["c", "b"]]).count("a", "b") == 2


def test_partial_fit_refuses_what_could_not_equal_one_fit():
    texts = ["a b a", "b c"]
    assert sv.Cooccurrence().fit(texts).partial_fit(["B, C"]).count("b", "c") == 2
    with pytest.raises(ValueError, match="partial_fit too"):
        sv.Cooccurrence(min_count=2).fit(texts).partial_fit(texts)
    with pytest.raises(ValueError, match="keep_gaps"):
        sv.Cooccurrence(min_count=2, keep_gaps=False).partial_fit(texts)
    for change in ({"window": 1}, {"row_words": ["a"]}):
        model = sv.Cooccurrence().fit(texts).set_params(**change)
        with pytest.raises(ValueError, match="different options"):
            model.partial_fit(texts)
        assert model.count("b", "c") == 1


def test_pickled_shards_merge_in_a_tree():
    corpus, model = zipf_corpus(), sv.Cooccurrence(3, min_count=3, markers=True)
    parts = [sv.Corpus.from_tokens(corpus[start : start + 100]) for start in (0, 100, 200)]
    a, b, c = (pickle.loads(pickle.dumps(model.count_shard(part))) for part in parts)
    model.fit_shards([a, model.merge([b, c])])
    assert_same(model, sv.Cooccurrence(**model.get_params()).fit(corpus))


def test_shards_of_strings_bring_their_tokenizer():
    model = sv.Cooccurrence(1, tokenizer=sv.Tokenizer(stop_words=["the"]))
    model.fit_shards([model.count_shard([text]) for text in ("Feed the cat", "a cat")])
    assert model.partial_fit(["feed THE cat"]).count("feed", "cat") == 2
    with pytest.raises(KeyError, match="did you mean 'cat'"):
        model.associates("Cat")
    with pytest.raises(TypeError, match="count_shard"):
        model.fit_shards([model])
    with pytest.raises(TypeError, match="matrix_"):
        sv.ppmi(model)
    with pytest.raises(TypeError, match="Cooccurrence itself"):
        sv.GloVe().fit(model.matrix_)


def test_a_budget_bounds_memory_and_leaves_no_files(tmp_path):
    corpus, budget = zipf_corpus(200_000, 3000), 1_000_000
    expected = sv.Cooccurrence(8).fit(corpus)
    assert expected.matrix_.data.nbytes > 2 * budget
    tracemalloc.start()
    model = sv.Cooccurrence(8, memory_budget=budget, folder=tmp_path, n_jobs=2).fit(corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * budget
    assert is_mapped(model.matrix_.data)
    assert not list(tmp_path.iterdir())
    assert_same(model, expected)
    scores = sv.ppmi(model.matrix_)
    assert is_mapped(scores.data)
    assert_close(scores, sv.ppmi(expected.matrix_))
    assert not is_mapped(sv.Cooccurrence(8, memory_budget=2e7).fit(corpus).matrix_.data)


@pytest.mark.parametrize("budget", [None, 700_000])
def test_64_bit_indices(budget, monkeypatch):
    corpus = zipf_corpus(20_000, 3000)
    expected = sv.Cooccurrence().fit(corpus).partial_fit(corpus)
    monkeypatch.setattr(matrices, "INT32_MAX", 5000)
    model = sv.Cooccurrence(memory_budget=budget).fit(corpus).partial_fit(corpus)
    assert model.matrix_.indices.dtype == np.int64
    assert is_mapped(model.matrix_.indices) == bool(budget)
    assert_same(model, expected)
    assert model.associates("7") == expected.associates("7")


def test_impossible_requests_are_refused_with_their_size():
    n = 1_000_000
    corpus = sv.Corpus(np.arange(n, dtype=np.int32), np.array([0, n]), list(map(str, range(n))))
    with pytest.raises(MemoryError, match=r"window='document'.* 8,000\.0 GB"):
        sv.Cooccurrence("document").fit(corpus)
    with pytest.raises(OSError, match=r"8,000\.0 GB"):
        sv.Cooccurrence("document", memory_budget=1e9).fit(corpus)
    with pytest.raises(MemoryError, match=r"memory_budget.* at least"):
        sv.Cooccurrence(memory_budget=1000).fit(corpus)


def test_look_ups():
    model = sv.Cooccurrence(1).fit(["strong tea"] * 3 + ["the tea"] * 4 + ["the cup", "green tea"])
    assert model.associates("tea", 2, measure="count") == [("the", 4), ("strong", 3)]
    assert model.associates("tea", 0) == []
    scores = dict(model.associates("tea", min_pair_count=2))
    assert scores == pytest.approx({"strong": np.log(18 / 8), "the": np.log(4 * 18 / 40)})
    assert model.count("cup", "tea") == 0
    with pytest.raises(KeyError, match="coffee"):
        model.count("tea", "coffee")
    with pytest.raises(ValueError, match="not fitted"):
        sv.Cooccurrence().count("tea", "cup")


def test_text_with_nothing_to_count():
    assert sv.Cooccurrence().fit(["a", "b"]).matrix_.nnz == 0
    for texts in ([], [""], ["a b"]):
        with pytest.raises(ValueError, match="min_count"):
            sv.Cooccurrence(min_count=2).fit(texts)
    with pytest.raises(ValueError, match="<s>"):
        sv.Cooccurrence(markers=True).fit([["<s>", "a"]])


def test_named_words_allow_a_stream_without_gaps():
    options = {"min_count": 2, "keep_gaps": False, "row_words": ["a"], "column_words": ["b"]}
    assert (
        sv.Cooccurrence(1, **options).partial_fit(["a x b"]).partial_fit(["b y a"]).count("a", "b")
        == 2
    )


@pytest.mark.parametrize("keep_gaps", [False, True])
@pytest.mark.parametrize("columns", [["owl"], ["tin"], ["a"]])
@pytest.mark.parametrize(
    ("window", "weighting"), [("document", "count"), (2, "count"), (2, "harmonic")]
)
def test_a_text_without_any_counted_pair_gives_zeros(window, weighting, columns, keep_gaps):
    options = {"row_words": ["owl"], "column_words": columns, "keep_gaps": keep_gaps}
    model = sv.Cooccurrence(window, weighting=weighting, **options)
    assert model.fit(["a b c", "d e"]).matrix_.nnz == 0
