import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.reference.cooccurrence import association
from tests.planted import THEME_OF, themed_texts

TEXTS = themed_texts()


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("kind", ["ppmi", "log", "count"])
def test_equals_a_dense_svd_of_the_table(kind, center):
    counts = sv.Cooccurrence(3, weighting="linear").fit(TEXTS)
    tables = {
        "ppmi": association(counts.matrix_, "ppmi", 0.75, 1.5),
        "log": counts.matrix_.log1p(),
        "count": counts.matrix_,
    }
    table = tables[kind].toarray()
    left, values, _ = np.linalg.svd(table - center * table.mean(axis=0))
    expected = left[:, :5] * values[:5] ** 0.5
    model = sv.PpmiSvd(5, window=3, association=kind, shift=1.5, center=center, exponent=0.5)
    for data in (TEXTS, counts):
        found = model.fit(data).vectors_[counts.words_]
        np.testing.assert_allclose(model.singular_values_, values[:5], rtol=1e-4)
        np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3 * values[0])


def test_separate_rows_and_columns_and_more_dimensions_than_either():
    counts = sv.Cooccurrence(
        row_words=["iron", "tin", "pear", "none"], column_words=["zinc", "plum"]
    )
    vectors = sv.PpmiSvd(8).fit(counts.fit(TEXTS)).vectors_
    assert sorted(vectors.words) == ["iron", "pear", "tin"]
    assert vectors.dim == 8
    assert vectors.similarity("iron", "tin") == pytest.approx(1)
    assert vectors.similarity("iron", "pear") == pytest.approx(0, abs=1e-6)


def test_the_defaults_work_with_fewer_words_than_dimensions():
    vectors = sv.PpmiSvd().fit(TEXTS).vectors_
    assert {THEME_OF[word] for word, _ in vectors.most_similar("tin", 7)} == {"metal"}


def test_nothing_to_factor_is_an_error():
    with pytest.raises(ValueError, match="shift"):
        sv.PpmiSvd(shift=1000).fit(TEXTS)
    with pytest.raises(ValueError, match="min_count"):
        sv.PpmiSvd(min_count=1000).fit(TEXTS)
    with pytest.raises(MemoryError, match="dim="):
        sv.PpmiSvd(2_000_000_000).fit(TEXTS)
