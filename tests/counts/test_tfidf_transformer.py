from math import log

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction import text as peer

import semvec_fast as sv

COUNTS = np.array([[3, 0, 1, 0], [2, 0, 0, 0], [3, 0, 0, 0], [4, 2, 1, 0]])


def random_counts(seed=0, shape=(30, 12)):
    counts = np.random.default_rng(seed).poisson(0.5, shape)
    counts[0] += 1
    return counts


@given(
    options=st.fixed_dictionaries(
        {"norm": st.sampled_from(["l1", "l2", None])}
        | dict.fromkeys(["use_idf", "smooth_idf", "sublinear_tf"], st.booleans())
    ),
    container=st.sampled_from([np.array, sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix]),
    dtype=st.sampled_from([np.int64, np.uint8, np.float32, np.float64, bool]),
)
def test_matches_scikit_learn(options, container, dtype):
    train, new = (container(random_counts(seed).astype(dtype)) for seed in (0, 1))
    ours, theirs = (kind.TfidfTransformer(**options).fit(train) for kind in (sv, peer))
    result, expected = ours.transform(new), theirs.transform(new)
    assert (type(result), result.dtype) == (type(expected), expected.dtype)
    tolerance = 1e-6 if dtype is np.float32 else 1e-12
    np.testing.assert_allclose(result.toarray(), expected.toarray(), rtol=tolerance)
    assert hasattr(ours, "idf_") == hasattr(theirs, "idf_")
    if options["use_idf"]:
        assert ours.idf_.dtype == theirs.idf_.dtype
        np.testing.assert_allclose(ours.idf_, theirs.idf_, rtol=tolerance)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


def test_many_threads_match_scikit_learn():
    counts = sparse.csr_matrix(random_counts(shape=(3000, 1000)))
    result = sv.TfidfTransformer(n_jobs=3).fit_transform(counts)
    assert abs(result - peer.TfidfTransformer().fit_transform(counts)).max() < 1e-12


def test_textbook_weights_by_hand():
    model = sv.TfidfTransformer(weighting="textbook", norm=None).fit(COUNTS)
    np.testing.assert_allclose(
        model.transform([[4, 2, 1, 9]]).toarray(), [[0, 2 * log(4), log(2), 0]]
    )


def test_bm25_weights_by_hand():
    weights = sv.TfidfTransformer(weighting="bm25", k1=2, b=0.5, norm=None).fit_transform(COUNTS)
    # The last row's length is 7, and the mean is 4.
    assert weights[3, 1] == pytest.approx(
        2 * 3 / (2 + 2 * (0.5 + 0.5 * 7 / 4)) * log(1 + 3.5 / 1.5)
    )


@pytest.mark.parametrize("weighting", ["sklearn", "textbook", "bm25"])
def test_partial_fit_equals_fit(weighting):
    counts, streamed = random_counts(), sv.TfidfTransformer(weighting=weighting)
    for part in np.split(counts, [1, 7, 7]):
        streamed.partial_fit(part)
    whole = sv.TfidfTransformer(weighting=weighting).fit_transform(counts)
    np.testing.assert_allclose(streamed.transform(counts).toarray(), whole.toarray(), rtol=1e-12)


def test_the_input_changes_only_with_copy_false():
    counts = sparse.csr_matrix(COUNTS, dtype=np.float64)
    model = sv.TfidfTransformer().fit(counts)
    result = model.transform(counts)
    assert not np.shares_memory(result.indices, counts.indices)
    assert (counts.toarray() == COUNTS).all()
    assert np.shares_memory(model.transform(counts, copy=False).data, counts.data)


def test_idf_can_be_assigned(tmp_path):
    model = sv.TfidfTransformer(norm=None)
    model.idf_ = [2.0, 3.0]
    model.save(tmp_path / "model")
    assert sv.load(tmp_path / "model").transform([[1, 2]]).toarray().tolist() == [[2, 6]]


def test_column_names_are_kept_and_checked(tmp_path):
    frame = pd.DataFrame(COUNTS, columns=list("abcd"))
    sv.TfidfTransformer(smooth_idf=False).fit(frame).save(tmp_path / "model")
    model = sv.load(tmp_path / "model")
    assert model.get_feature_names_out().tolist() == list("abcd")
    with pytest.raises(ValueError, match="names and the order"):
        model.transform(frame[list("bacd")])


@pytest.mark.parametrize(
    ("options", "row", "message"),
    [
        ({}, [1, 2], "2 features"),
        ({"smooth_idf": False}, [0, 0, 0, 1], "smooth_idf"),
        ({"sublinear_tf": True, "norm": None}, [-1, 0, 0, 0], "sublinear_tf"),
        ({"weighting": "bm25"}, [-1, 0, 0, 0], "alternate_sign"),
    ],
)
def test_rows_that_have_no_weights_are_refused(options, row, message):
    with pytest.raises(ValueError, match=message):
        sv.TfidfTransformer(**options).fit(COUNTS).transform([row])


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
def test_follows_the_sparse_interface_setting():
    with sklearn.config_context(sparse_interface="sparray"):
        result = sv.TfidfTransformer().fit_transform(COUNTS)
    assert type(result) is sparse.csr_array
    result.check_format()
