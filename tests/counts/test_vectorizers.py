"""What the vectorizers do beyond scikit-learn's, or differently."""

import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast._core import matrices
from semvec_fast.counts import analysis, statistics
from semvec_fast.reference import vectorizing as reference
from tests.planted import themed_texts

TEXTS = themed_texts(60, length=5)
AWKWARD_TERMS = st.lists(
    st.sampled_from(["", "a", "\0", "abcdefg", "abcdef", "é", "\ud800", "\uffff", "😀"]), max_size=5
).map("".join)


def terms(text, **options):
    return sv.CountVectorizer(**options).build_analyzer()(text)


def assert_same(first, second):
    assert first.shape == second.shape
    assert (first != second).nnz == 0


def test_default_tokens_differ_just_as_documented():
    text = "हिन्दी cafe\u0301 café 中文"
    assert terms(text) == ["हिन्दी", "café", "café", "中", "文"]
    assert terms(text, sklearn_exact=True) == ["cafe", "café", "中文"]
    assert terms("ที่นี่ naïve", strip_accents="unicode") == ["ที่นี่", "naive"]
    assert terms("The dog won't, we won", stop_words=["THE", "won't"]) == ["dog", "we", "won"]
    assert terms("e\u0301", analyzer="char") == terms("e\u0301", token_pattern=r"\w+") == ["é"]


def test_ties_at_max_features_go_to_the_earlier_term():
    words = [f"w{n:03}" for n in range(200)]
    for texts in (words, words[::-1]):
        model = sv.CountVectorizer(max_features=4).fit([*texts, "w150"])
        assert model.get_feature_names_out().tolist() == ["w000", "w001", "w002", "w150"]


def test_skip_grams_by_hand():
    assert terms("drank the black coffee", ngram_range=(3, 3), max_skip=1) == [
        "drank the black",
        "the black coffee",
        "drank the coffee",
        "drank black coffee",
    ]


@given(st.lists(AWKWARD_TERMS, max_size=9), st.integers(1, 4), st.integers(1, 3), st.integers(0, 9))
def test_word_ngrams_match_the_reference(tokens, low, more, max_skip):
    options = {"ngram_range": (low, low + more), "max_skip": max_skip}
    ours = terms(tokens, preprocessor=list, tokenizer=list, **options)
    assert Counter(ours) == Counter(reference.word_ngrams(tokens, low, low + more, max_skip))


@given(st.text("ab é\n\xa0\u2003\ud800😀"), st.integers(1, 5), st.integers(0, 3), st.booleans())
def test_char_ngrams_match_the_reference(text, low, more, within_words):
    analyzer = "char_wb" if within_words else "char"
    ours = terms(text, analyzer=analyzer, ngram_range=(low, low + more), sklearn_exact=True)
    assert ours == reference.char_ngrams(text, low, low + more, within_words)


def test_more_ngrams_than_memory_holds_are_refused_at_once():
    with pytest.raises(MemoryError, match="max_skip"):
        terms("ab " * 2000, ngram_range=(1, 30), max_skip=100)
    assert len(terms("ab cd", ngram_range=(1, 2**31 - 1), max_skip=2**31 - 1)) == 3


@pytest.mark.simd
@given(st.lists(st.lists(st.lists(AWKWARD_TERMS, max_size=30), max_size=4), min_size=1, max_size=4))
def test_merged_statistics_match_the_reference(shards):
    counter = sv.CountVectorizer(analyzer=list)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "_TERMS_PER_GROUP", 60 if len(shards) % 2 else 4)
        merged = statistics.TermStatistics.merge([*map(counter.count_shard, shards)], n_jobs=1)
    expected = reference.term_statistics(terms for shard in shards for terms in shard)
    assert list(zip(merged.labels, merged.frequencies.tolist(), strict=True)) == [*expected.items()]
    assert merged.n_documents == sum(map(len, shards))


def test_huge_tokens_stay_whole():
    token = "ab" * 1_000_000
    model = sv.CountVectorizer().partial_fit([token + "c", token]).partial_fit([token])
    assert model.get_feature_names_out().tolist() == [token, token + "c"]
    assert model.term_counts_.tolist() == [2, 1]


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (1, 2), "min_df": 3, "max_df": 0.2, "max_features": 25},
        {"weighting": "bm25", "binary": True},
        {"vocabulary": ["tin", "apple", "unicorn"]},
    ],
)
def test_partial_fit_equals_one_fit(options, batch_size, tmp_path):
    whole, model = sv.TfidfVectorizer(**options).fit(TEXTS), sv.TfidfVectorizer(**options)
    model.partial_fit([""]).partial_fit([])
    for start in range(0, len(TEXTS), batch_size):
        model.partial_fit(TEXTS[start : start + batch_size])
        if start == 49:
            model.transform(TEXTS)
            model.save(tmp_path / "model")
            model = sv.load(tmp_path / "model", mmap=True)
    whole.fit(["", *TEXTS])
    assert model.vocabulary_ == whole.vocabulary_
    assert_same(model.transform(TEXTS), whole.transform(TEXTS))


def test_partial_fit_continues_a_fit_unless_that_pruned_terms():
    continued = sv.TfidfVectorizer().fit(TEXTS[:2]).partial_fit(TEXTS[2:])
    assert_same(continued.transform(TEXTS), sv.TfidfVectorizer().fit_transform(TEXTS))
    with pytest.raises(ValueError, match="from the start"):
        sv.CountVectorizer(max_features=3).fit(TEXTS).partial_fit(TEXTS)


def test_shards_counted_elsewhere_merge_into_one_fit():
    model = sv.TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    shards = [pickle.loads(pickle.dumps(model.count_shard(TEXTS[n::4]))) for n in range(4)]
    assert not hasattr(model, "vocabulary_")
    model.fit(["forgotten"] * 2).fit_shards([model.merge(shards[:3]), shards[3]])
    expected = sv.TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(TEXTS)
    assert_same(pickle.loads(pickle.dumps(model)).transform(TEXTS), expected)


@pytest.mark.parametrize("weighting", ["textbook", "bm25"])
@pytest.mark.parametrize("binary", [False, True])
def test_the_vectorizer_is_the_two_steps_together(weighting, binary):
    options = {"ngram_range": (1, 2), "min_df": 2, "binary": binary}
    counts = sv.CountVectorizer(**options).fit_transform(TEXTS)
    assert_same(
        sv.TfidfVectorizer(weighting=weighting, norm=None, **options).fit_transform(TEXTS),
        sv.TfidfTransformer(weighting=weighting, norm=None).fit_transform(counts),
    )


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"])
@pytest.mark.parametrize("options", [{}, {"ngram_range": (1, 3), "max_skip": 1}])
def test_a_corpus_gives_the_matrix_of_its_texts(name, options):
    texts = ["", *themed_texts(40, length=2000), "unicorn"]
    corpus, make = sv.Corpus.from_texts(texts)[:-1], getattr(sv, name)
    expected = make(**options).fit_transform(texts[:-1])
    assert_same(make(**options, n_jobs=3).fit_transform(corpus), expected)


def test_a_model_of_a_corpus_prepares_new_text_in_the_same_way(tmp_path):
    corpus = sv.Corpus.from_texts(["I saw Rome"], sv.Tokenizer(lowercase=False))
    sv.CountVectorizer().fit(corpus).save(tmp_path / "model")
    model = sv.load(tmp_path / "model").partial_fit(["I I"])
    assert model.vocabulary_ == {"I": 0, "Rome": 1, "saw": 2}
    assert model.transform(["I rome Rome"]).toarray().tolist() == [[1, 1, 0]]
    assert model.build_analyzer()("I Rome") == ["I", "Rome"]
    with pytest.raises(TypeError, match="token"):
        sv.CountVectorizer().fit(sv.Corpus.from_tokens([["a"]])).transform(["a"])
    with pytest.raises(ValueError, match="stop_words"):
        sv.CountVectorizer(stop_words="english").fit(corpus)


@pytest.mark.parametrize(
    "make",
    [
        lambda texts: sv.Corpus.from_texts(texts).filter(min_count=2),
        lambda texts: sv.Corpus.from_texts(texts, min_count=2)[:],
        lambda texts: sv.Corpus.from_texts(texts).with_vocabulary(["red", "wine"]),
    ],
)
def test_ngrams_of_new_text_pass_over_the_words_that_were_filtered_out(make, tmp_path):
    texts = ["red dry wine", "red wine", "wine not red"]
    make(texts).save(tmp_path / "corpus")
    model = sv.CountVectorizer(ngram_range=(2, 2))
    counts = model.fit_transform(sv.load(tmp_path / "corpus"))
    assert counts.toarray().tolist() == [[1, 0], [1, 0], [0, 1]]
    model.save(tmp_path / "model")
    for X in (texts, list(map(str.split, texts)), sv.Corpus.from_texts(texts)):
        assert_same(sv.load(tmp_path / "model").transform(X), counts)
    model.partial_fit(["red hot wine"]).partial_fit(make(["old wine", "old wine"]))
    assert model.term_counts_[model.vocabulary_["red wine"]] == 3
    assert model.transform(["old wine"]).nnz == ("old wine" in model.vocabulary_)


def test_an_unknown_word_parts_ngrams_unless_the_corpus_was_filtered():
    model = sv.CountVectorizer(ngram_range=(2, 2)).fit(sv.Corpus.from_texts(["red wine"]).filter())
    assert model.transform(["red dry wine"]).nnz == 0


def long_texts():
    rng = np.random.default_rng(0)
    words = ["Won't", "the", "a", "中文。", "é。b", "\u0301", "\f", "\t", "", "\n", "ΟΣ", "жук"]
    words += [f"w{n}" for n in range(12)]
    texts = [" ".join(rng.choice(words, n)) for n in (3, 1500, 0, 900, 5, *[600] * 9)]
    return [*texts, "start " + "a the " * 900 + "end", "x" * 3000]


@pytest.mark.parametrize(
    ("options", "as_corpus"),
    [
        ({}, False),
        ({"ngram_range": (1, 3), "max_skip": 1, "stop_words": ["the", "won't"]}, False),
        ({"ngram_range": (2, 2), "strip_accents": "ascii", "binary": True}, False),
        ({"ngram_range": (1, 2), "token_pattern": r"\w+", "preprocessor": str.upper}, False),
        ({"analyzer": "char", "ngram_range": (1, 4), "strip_accents": "ascii"}, False),
        ({"analyzer": "char_wb", "ngram_range": (2, 4)}, False),
        ({}, True),
        ({"ngram_range": (2, 3), "max_skip": 2}, True),
    ],
)
def test_dividing_long_documents_among_threads_changes_nothing(options, as_corpus, monkeypatch):
    X = sv.Corpus.from_texts(long_texts()) if as_corpus else long_texts()
    whole, hasher = sv.CountVectorizer(**options), sv.HashingVectorizer(**options, n_jobs=2)
    counts, hashed = whole.fit_transform(X), hasher.transform(X)
    monkeypatch.setattr(analysis, "BYTES_PER_TASK", 150)
    monkeypatch.setattr(analysis, "TOKENS_PER_TASK", 70)
    assert sum(batch.is_open for batch in whole._analysis().batches(X)) > 40
    model = sv.CountVectorizer(**options, n_jobs=2)
    assert_same(model.fit_transform(X), counts)
    assert_same(model.fit(X).transform(X if as_corpus else iter(X)), counts)
    assert_same(hasher.transform(X if as_corpus else iter(X)), hashed)
    assert model.n_documents_ == len(X)
    np.testing.assert_array_equal(model.document_frequencies_, counts.getnnz(axis=0))
    np.testing.assert_array_equal(model.term_counts_, whole.term_counts_)


def test_rare_uses_of_scikit_learns_vectorizers():
    table = np.array([["aa", "bb"], ["bb", "bb"]])
    assert sv.CountVectorizer(analyzer=list).fit_transform(table).toarray().tolist() == [
        [1, 1],
        [0, 2],
    ]
    samples, hasher = [[b"\xff\xfe", b"a", "a"]], sv.HashingVectorizer(analyzer=list, norm=None)
    assert_same(hasher.transform(samples), sv.FeatureHasher(input_type="string").transform(samples))
    assert hasher.describe_columns(samples).n_terms == 2
    assert hasher.build_analyzer()(samples[0]) == samples[0]
    hasher = sv.HashingVectorizer(stop_words=["aa"])
    assert hasher.transform(["aa bb cc"]).nnz == 2
    hasher.stop_words.append("bb")
    assert hasher.transform(["aa bb cc"]).nnz == 1


def test_the_vocabulary_is_changed_by_assignment_alone():
    model = sv.CountVectorizer().fit(["aa"])
    with pytest.raises(TypeError, match="assign"):
        model.vocabulary_["bb"] = 1
    model.vocabulary_ = pickle.loads(pickle.dumps(model.vocabulary_)) | {"bb": 1}
    assert model.transform(["bb"]).toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize("progress", [True, None])
def test_a_bar_counts_the_documents(progress, capsys):
    sv.CountVectorizer(progress=progress).fit(TEXTS).transform(TEXTS)
    sv.FeatureHasher(progress=progress).transform([{"a": 1}])
    shown = capsys.readouterr().err
    assert shown.count("60.0 documents") >= 2 if progress else shown == ""


def test_indices_are_64_bit_when_they_have_to_be(monkeypatch):
    expected = sv.CountVectorizer().fit_transform(TEXTS)
    monkeypatch.setattr(matrices, "INT32_MAX", 10)
    matrix = sv.CountVectorizer().fit_transform(TEXTS)
    assert matrix.indices.dtype == matrix.indptr.dtype == np.int64
    assert_same(matrix, expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda X, dtype: sv.CountVectorizer(dtype=dtype).fit_transform(X),
        lambda X, dtype: sv.CountVectorizer(dtype=dtype, vocabulary=["aa"]).transform(X),
        lambda X, dtype: sv.HashingVectorizer(dtype=dtype, norm=None).transform(iter(X)),
        lambda X, dtype: sv.Corpus.from_texts(X).count_matrix(dtype),
    ],
)
def test_a_count_that_does_not_fit_the_type_is_refused(make):
    assert abs(make(["aa " * 127], np.int8)).data.tolist() == [127]
    with pytest.raises(ValueError, match="do not fit dtype=int8"):
        make(["aa " * 129], np.int8)


def test_negative_signs_do_not_fit_an_unsigned_type():
    with pytest.raises(ValueError, match="signed type"):
        sv.HashingVectorizer(dtype=np.uint32, norm=None).transform(["aa bb cc dd"])


def test_a_failed_fit_keeps_the_earlier_model():
    model = sv.TfidfVectorizer().fit(TEXTS)
    expected = model.transform(TEXTS)
    for bad in ([""], ["apple", None]):
        with pytest.raises((ValueError, TypeError)):
            model.fit(bad)
    assert_same(model.transform(TEXTS), expected)


def test_a_changed_option_applies_to_the_next_call():
    model = sv.HashingVectorizer()
    assert model.transform(["aa bb"]).nnz == 2
    assert model.set_params(ngram_range=(1, 2)).transform(["aa bb"]).nnz == 3
    model.n_features, model.norm, model.alternate_sign = 1, None, False
    assert model.transform(["aa bb"]).toarray().tolist() == [[3]]
    model.norm = "l3"
    with pytest.raises(ValueError, match="norm"):
        model.transform(["aa bb"])


def test_threads_may_share_a_model():
    model = sv.TfidfVectorizer(ngram_range=(1, 2)).partial_fit(TEXTS[:40]).partial_fit(TEXTS[40:])
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda text: model.transform([text]).toarray()[0], TEXTS))
    np.testing.assert_array_equal(rows, model.transform(TEXTS).toarray())


@pytest.mark.parametrize("options", [{}, {"tokenizer": str.split}])
def test_input_that_is_not_a_column_of_text_is_refused(options):
    model = sv.CountVectorizer(**options)
    for bad in ("one text", pd.DataFrame({"text": TEXTS}), 3):
        with pytest.raises(TypeError):
            model.fit(bad)
    for missing in (None, np.nan):
        with pytest.raises((TypeError, ValueError), match="document 1"):
            model.fit(["aa", missing])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"analyzer": "char", "stop_words": "english"}, "stop_words"),
        ({"analyzer": str.split, "ngram_range": (1, 2)}, "ngram_range"),
        ({"stop_words": ["isn't"], "sklearn_exact": True}, "inconsistent"),
        ({"vocabulary": ["Apple"]}, "Upper case"),
        ({"dtype": np.int32}, "float64"),
    ],
)
def test_options_that_cannot_work_give_a_warning(options, message):
    with pytest.warns(UserWarning, match=message):
        sv.TfidfVectorizer(**options).fit(TEXTS)
