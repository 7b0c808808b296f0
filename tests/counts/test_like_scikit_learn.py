"""The vectorizers give scikit-learn's results, whatever the text and the options."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import feature_extraction
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import text as peer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import semvec_fast as sv
from tests.planted import theme_labels, themed_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:divide by zero")
VECTORIZERS = ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]
PLAIN_PIECES = [
    *["the", "The", "cat", "a", "of", "x_1", "42", "naïve", "Straße", "ΟΔΟΣ", "Мир", "ﬁn"],
    *["internationalisation", "internationalization", " ", " ", " ", "  ", "\n", "\t", "\0"],
    *[".", "'", "-", "\x1c", "\x85", "\xa0", "\u2028", "\u3000", "😀"],
]
HARD_PIECES = ["हिन्दी", "cafe\u0301", "中文", "İ", "Σ", "ที่", "\u212b", "½", "\u0301", "한"]


def documents(pieces):
    return st.lists(st.lists(pieces, max_size=25).map("".join), min_size=1, max_size=8)


def some(**choices):
    return {name: st.sampled_from(values) for name, values in choices.items()}


ANY_TEXT = documents(st.sampled_from(PLAIN_PIECES + HARD_PIECES) | st.text(max_size=4))
PLAIN_TEXT = documents(st.sampled_from(PLAIN_PIECES))
TEXT_OPTIONS = some(
    lowercase=[True, False],
    strip_accents=["ascii", "unicode", str.swapcase],
    analyzer=["word", "word", "char", "char_wb", str.split],
    ngram_range=[(1, 2), (2, 2), (1, 3), (3, 5)],
    stop_words=["english", ["cat", "мир", "a"]],
    token_pattern=[r"\b\w+\b", r"(?u)\w\w{2,}", r"\S+", r"(\w)\w*", r"[a-z]*"],
    preprocessor=[None, None, str.upper],
    tokenizer=[None, None, lambda text: text.split(".")],
    binary=[True],
    dtype=[np.float32, np.float64, np.int32, bool],
)
COUNT_OPTIONS = TEXT_OPTIONS | some(
    min_df=[2, 0.3, 0.0],
    max_df=[3, 0.8],
    vocabulary=[None, None, ["the", "cat", "the cat", " th"], {"of": 1, "42": 0}, {"b", "a"}],
)
OPTIONS = {
    "CountVectorizer": COUNT_OPTIONS,
    "TfidfVectorizer": COUNT_OPTIONS
    | some(norm=["l1", None], use_idf=[False], smooth_idf=[False], sublinear_tf=[True]),
    "HashingVectorizer": TEXT_OPTIONS
    | some(n_features=[1, 7, 64, 2**31 - 2], norm=["l1", None], alternate_sign=[False]),
}


def assert_same_matrix(ours, expected):
    assert (type(ours), ours.shape, ours.dtype) == (type(expected), expected.shape, expected.dtype)
    assert ours.indices.dtype == ours.indptr.dtype == expected.indices.dtype
    expected = expected.sorted_indices()
    assert ours.indptr.tolist() == expected.indptr.tolist()
    assert ours.indices.tolist() == expected.indices.tolist()
    tolerance = {"f": 1e-6, "d": 1e-12}.get(ours.dtype.char, 0)
    np.testing.assert_allclose(ours.data + 0.0, expected.data + 0.0, rtol=tolerance)


def assert_same_results(name, options, train, new, **our_options):
    ours, theirs = getattr(sv, name)(**options, **our_options), getattr(peer, name)(**options)
    try:
        expected = theirs.fit_transform(train)
    except ValueError:
        with pytest.raises(ValueError, match=r"vocabulary|min_df"):
            ours.fit_transform(train)
        return
    assert_same_matrix(ours.fit_transform(train), expected)
    assert ours.build_analyzer()(train[0]) == theirs.build_analyzer()(train[0])
    if name != "HashingVectorizer":
        assert ours.vocabulary_ == theirs.vocabulary_
        assert ours.fixed_vocabulary_ == theirs.fixed_vocabulary_
        assert list(ours.get_feature_names_out()) == sorted(
            ours.vocabulary_, key=ours.vocabulary_.get
        )
    if options.get("use_idf", name == "TfidfVectorizer"):
        np.testing.assert_allclose(ours.idf_, theirs.idf_, rtol=1e-6)
        assert (ours.idf_.dtype, ours.idf_.shape) == (theirs.idf_.dtype, theirs.idf_.shape)
        if np.isinf(theirs.idf_).any():
            return
    assert_same_matrix(ours.transform(new), theirs.transform(new))


@pytest.mark.simd
@pytest.mark.parametrize("name", VECTORIZERS)
@given(data=st.data(), train=ANY_TEXT, new=ANY_TEXT)
def test_exact_mode_matches_on_any_text(name, data, train, new):
    limit = {} if name == "HashingVectorizer" else some(max_features=[1, 3, 20])
    options = data.draw(st.fixed_dictionaries({}, optional=OPTIONS[name] | limit))
    assert_same_results(name, options, train, new, sklearn_exact=True)


@pytest.mark.parametrize("name", VECTORIZERS)
@given(data=st.data(), train=PLAIN_TEXT, new=PLAIN_TEXT)
def test_the_default_matches_on_text_without_marks_or_han(name, data, train, new):
    options = data.draw(st.fixed_dictionaries({}, optional=OPTIONS[name]))
    assert_same_results(name, options, train, new)


@pytest.fixture(scope="module")
def many_texts():
    """Several batches of them, with a long tail of terms and some long documents."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("abcdeéя"), 2 + n % 14)) for n in range(20_000)])
    lengths = [*rng.integers(0, 60, 2500), 700, 5000]
    return [" ".join(words[rng.zipf(1.1, length) % len(words)]) for length in lengths]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("CountVectorizer", {"ngram_range": (1, 2)}),
        ("TfidfVectorizer", {"min_df": 2, "max_features": 3000, "sublinear_tf": True}),
        ("TfidfVectorizer", {"tokenizer": str.split, "vocabulary": ["aa", "ab", "éя", "zz"]}),
        ("HashingVectorizer", {"ngram_range": (1, 2), "n_features": 1000}),
    ],
)
def test_many_batches_on_many_threads(name, options, many_texts):
    assert_same_results(name, options, many_texts, many_texts, n_jobs=3, sklearn_exact=True)


NAMES = st.text(max_size=20) | st.binary(max_size=6) | st.sampled_from(["a", "b", "c"])
VALUES = st.integers(-5, 5) | st.sampled_from([0.5, -2.25, 0.0, True, "red", "é"])
SAMPLES = {
    "dict": st.dictionaries(NAMES, VALUES),
    "pair": st.lists(st.tuples(NAMES, VALUES)),
    "string": st.lists(NAMES),
}


@pytest.mark.parametrize("input_type", SAMPLES)
@settings(max_examples=30)
@given(
    data=st.data(),
    options=st.fixed_dictionaries(
        some(
            n_features=[1, 5, 2**20, 2**31 - 1],
            alternate_sign=[True, False],
            dtype=[np.float64, np.float32, np.int64, bool],
        )
    ),
)
def test_feature_hasher(input_type, data, options):
    samples = data.draw(st.lists(SAMPLES[input_type], min_size=1, max_size=4))
    ours, theirs = (
        home.FeatureHasher(input_type=input_type, **options) for home in (sv, feature_extraction)
    )
    assert_same_matrix(ours.transform(iter(samples)), theirs.transform(samples))


@pytest.mark.parametrize("name", [*VECTORIZERS, "TfidfTransformer", "FeatureHasher"])
def test_has_every_option_with_its_default_and_every_method(name):
    ours = getattr(sv, name)()
    theirs = getattr(peer if hasattr(peer, name) else feature_extraction, name)()
    assert ours.get_params().items() >= theirs.get_params().items()
    methods = {key for key in dir(theirs) if not re.match("_|.*(_request|_routing)$", key)}
    assert methods <= set(dir(ours))


def test_the_english_stop_list_is_the_same():
    assert sv.CountVectorizer(stop_words="english").get_stop_words() == peer.ENGLISH_STOP_WORDS


@pytest.mark.parametrize("name", VECTORIZERS)
def test_bytes_files_and_file_names(name, tmp_path):
    texts, paths = ["déjà vu", "", "vu\r\nà Paris"], [tmp_path / letter for letter in "abc"]
    encoded = [text.encode("latin-1") for text in texts]
    for path, content in zip(paths, encoded, strict=True):
        path.write_bytes(content)
    expected = getattr(peer, name)().fit_transform(texts)
    for source, X in {
        "content": encoded,
        "filename": paths,
        "file": map(io.BytesIO, encoded),
    }.items():
        ours = getattr(sv, name)(input=source, encoding="latin-1")
        assert_same_matrix(ours.fit_transform(X), expected)
    assert_same_results(name, {"decode_error": "replace"}, encoded, encoded)
    with pytest.raises(UnicodeDecodeError):
        getattr(sv, name)().fit_transform(encoded)


@pytest.mark.parametrize(
    "terms", [[10, 9, -1, 9.0, 2.5, np.int64(10)], [("b", 1), ("a", 2), ("b", 1)], [b"\xff", b"a"]]
)
def test_an_analyzer_may_give_terms_that_are_not_strings(terms, tmp_path):
    train = [terms, terms[1:], []]
    assert_same_results("CountVectorizer", {"analyzer": list}, train, train)
    assert_same_results("TfidfVectorizer", {"analyzer": list, "min_df": 2}, train, train)
    sv.CountVectorizer(analyzer=list).fit(train).save(tmp_path / "model")
    loaded = sv.load(tmp_path / "model", analyzer=list)
    assert loaded.get_feature_names_out().tolist() == sorted(set(terms))


@pytest.mark.parametrize("untouched", [{"preprocessor": list}, {"lowercase": False}])
def test_token_lists_through_functions_that_do_nothing(untouched):
    options = untouched | {"tokenizer": list, "stop_words": ["of"], "ngram_range": (1, 2)}
    train = [["New", "York", "of", "New York"], ["", "of"]]
    assert_same_results("TfidfVectorizer", options, train, train)


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("build_analyzer", lambda analyze: lambda doc: (term[:3] for term in analyze(doc))),
        ("build_tokenizer", lambda split: lambda doc: split(doc)[::-1]),
        ("build_preprocessor", lambda prepare: lambda doc: prepare(doc).replace("e", " ")),
        ("get_stop_words", lambda words: {"apple"}),
    ],
)
def test_a_subclass_can_override_each_step(method, change):
    def subclass(base):
        return type("Own", (base,), {method: lambda self: change(getattr(base, method)(self))})

    ours, theirs = (subclass(home.TfidfVectorizer)(ngram_range=(1, 2)) for home in (sv, peer))
    assert_same_matrix(ours.fit_transform(themed_texts()), theirs.fit_transform(themed_texts()))
    assert ours.vocabulary_ == theirs.vocabulary_


@pytest.mark.parametrize("dense", [False, True])
def test_inverse_transform(dense):
    texts = ["bb aa", "", "cc bb bb"]
    ours = sv.CountVectorizer()
    matrix = ours.fit_transform(texts)
    rows = ours.inverse_transform(matrix.toarray() if dense else matrix)
    assert [row.tolist() for row in rows] == [["aa", "bb"], [], ["bb", "cc"]]
    assert rows[0].dtype.kind == "U"


def test_a_model_trained_by_scikit_learn_can_be_served(tmp_path):
    texts = ["हिन्दी भाषा 中文", "cafe\u0301 au lait", "au revoir"]
    theirs = peer.TfidfVectorizer().fit(texts)
    given = sv.TfidfVectorizer(vocabulary=theirs.vocabulary_, sklearn_exact=True)
    assigned = sv.TfidfVectorizer(sklearn_exact=True)
    assigned.vocabulary_ = theirs.vocabulary_
    for ours in (given, assigned):
        ours.idf_ = theirs.idf_
        ours.save(tmp_path / "model")
        assert_same_matrix(sv.load(tmp_path / "model").transform(texts), theirs.transform(texts))
    given.idf_ = theirs.idf_[1:]
    with pytest.raises(ValueError, match="idf_"):
        given.transform(texts)


def test_in_a_parallel_grid_search():
    def scores(home, n_jobs):
        steps = [("count", home.CountVectorizer()), ("weigh", home.TfidfTransformer())]
        grid = {"count__ngram_range": [(1, 1), (2, 2)], "count__max_df": [0.9, 0.2]}
        pipeline = Pipeline([*steps, ("model", LogisticRegression())])
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=n_jobs, scoring="neg_log_loss")
        return search.fit(themed_texts(length=6), theme_labels()).cv_results_["mean_test_score"]

    np.testing.assert_allclose(scores(sv, 2), scores(peer, 1), equal_nan=False)


def test_in_a_column_transformer():
    table = pd.DataFrame({"title": themed_texts(length=3), "body": themed_texts(), "n": range(120)})
    ours, theirs = (
        ColumnTransformer(
            [
                ("title", home.TfidfVectorizer(), "title"),
                ("body", make_pipeline(home.CountVectorizer(), home.TfidfTransformer()), "body"),
            ],
            remainder="passthrough",
            sparse_threshold=1,
        )
        for home in (sv, peer)
    )
    assert_same_matrix(ours.fit_transform(table), theirs.fit_transform(table))
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
