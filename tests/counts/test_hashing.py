import mmh3
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

import semvec_fast as sv
from semvec_fast._kernels import murmur
from semvec_fast._kernels.spans import from_buffer
from semvec_fast.reference import vectorizing as reference

SEEDS = st.sampled_from([0, 42, 2**31, 2**32 - 1])
LOWEST = "akqlrggi"  # hashes to -2³¹


@pytest.mark.simd
@given(st.lists(st.binary(max_size=70), max_size=40), SEEDS)
def test_hashes_match_mmh3(keys, seed):
    expected = [mmh3.hash(key, seed) for key in keys]
    text, offsets = np.frombuffer(b"".join(keys), np.uint8), np.cumsum([0, *map(len, keys)])
    assert murmur.hash_spans(from_buffer(text, offsets), seed).tolist() == expected
    assert [sv.murmurhash3_32(key, seed) for key in keys] == expected
    assert [reference.murmurhash3_32(key, seed) for key in keys] == expected


@pytest.mark.simd
@pytest.mark.parametrize("positive", [False, True])
def test_every_kind_of_key_matches_scikit_learn(positive):
    array = np.arange(-30, 30, dtype=np.int32).reshape(3, 20)[:, ::2]
    for key in ("foo", "é😀", b"", 0, -(2**31), np.int32(7), array, array[:0]):
        ours, expected = sv.murmurhash3_32(key, 5, positive), murmurhash3_32(key, 5, positive)
        assert type(ours) is type(expected)
        np.testing.assert_array_equal(ours, expected, strict=True)
    assert sv.murmurhash3_32("foo") == -156908512


@pytest.mark.parametrize(
    "arguments", [{"key": 1.5}, {"key": 2**31}, {"key": np.arange(3.0)}, {"seed": -1, "key": "a"}]
)
def test_bad_keys_and_seeds_are_named(arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        sv.murmurhash3_32(**arguments)


@pytest.mark.parametrize("n_features", [100, 2**20, 2**31 - 1])
def test_the_lowest_hash(n_features):
    assert mmh3.hash(LOWEST) == -(2**31)
    row = sv.FeatureHasher(n_features, input_type="string").transform([[LOWEST]])
    assert (row.indices.tolist(), row.data.tolist()) == ([2**31 % n_features], [-1])


def test_spark_columns_of_known_terms():
    options = {"n_features": 100, "convention": "spark"}
    for row in (
        sv.HashingVectorizer(analyzer=str.split, norm=None, **options).transform(["a a a b b c d"]),
        sv.FeatureHasher(input_type="string", **options).transform([list("aaabbcd")]),
    ):
        assert dict(zip(row.indices, row.data, strict=True)) == {67: 3, 65: 2, 68: 1, 90: 1}


@pytest.mark.simd
@pytest.mark.parametrize("n_features", [1, 3, 64, 1000, 2**31 - 1])
def test_spark_columns_are_the_hash_modulo_n(n_features):
    words = [f"w{n}" for n in range(300)]
    rows = sv.HashingVectorizer(n_features=n_features, convention="spark").transform(words)
    assert rows.indices.tolist() == [mmh3.hash(word, 42) % n_features for word in words]


@pytest.mark.parametrize("convention", ["sklearn", "spark"])
def test_describe_columns(convention):
    words = [f"w{n}" for n in range(40)]
    model = sv.HashingVectorizer(n_features=64, convention=convention)
    report = model.describe_columns(word for n, word in enumerate(words) for _ in range(n + 1))
    columns = model.transform(words).indices
    assert report.terms == {
        column: [words[n] for n in np.flatnonzero(columns == column)[::-1]] for column in columns
    }
    assert report.n_terms == 40
    assert 0 < report.collision_rate == np.mean(np.bincount(columns)[columns] > 1)
    assert model.describe_columns([""]).collision_rate == 0


@pytest.mark.parametrize(
    ("options", "sample", "message"),
    [
        ({"input_type": "string"}, "abc", "sample 1 .* single string"),
        ({"input_type": "string"}, [3], "sample 1 .* must be strings"),
        ({"input_type": "pair"}, [("a", 1, 2)], "sample 1"),
        ({}, ["a"], "sample 1 .* input_type"),
        ({}, {"a": None}, "sample 1"),
        ({}, {"a": np.nan}, "sample 1 .* 'a'"),
        ({"dtype": np.int8}, {"a": 300}, "dtype"),
    ],
)
def test_bad_samples_are_named(options, sample, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sv.FeatureHasher(**options).transform([{}, sample])


def test_feature_hasher_over_many_batches():
    samples = [{f"f{n % 977}": n, "colour": "red"} for n in range(1, 30_000)]
    rows = sv.FeatureHasher(alternate_sign=False, n_jobs=3).transform(samples)
    assert rows.sum(axis=1).ravel().tolist() == [list(range(2, 30_001))]


def test_names_that_cannot_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("semvec_fast._core.checks.memory_limit", lambda: 2**30)
    with pytest.raises(MemoryError, match="names of features"):
        sv.HashingVectorizer(n_features=2**30).get_feature_names_out()
