import numpy as np
import pytest
from scipy import sparse

from semvec_fast._core import matrices
from semvec_fast._core.matrices import as_csr, build_csr


def test_unsorted_and_repeated_indices_are_summed_in_a_copy():
    given = sparse.csr_matrix(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    given.has_canonical_format = True
    matrix = as_csr(given)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 2], [2, 5])
    assert given.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(("part", "value"), [("indices", 3), ("indices", -1), ("indptr", 99)])
def test_indices_out_of_range_are_refused(layout, part, value):
    given = sparse.eye(3, format=layout)
    getattr(given, part)[1] = value
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        as_csr(given)


@pytest.mark.parametrize("given", [[[np.nan]], [[np.inf, 1]], [1, 2], [["a"]], [[1j]], "text"])
def test_anything_but_a_table_of_finite_numbers_is_refused(given):
    with pytest.raises((TypeError, ValueError), match="counts"):
        as_csr(given, "counts")


def test_indices_widen_when_there_are_too_many_entries(monkeypatch):
    parts = (np.array([0, 2, 3]), np.array([0, 1, 1], np.int32), np.ones(3), 2)
    assert build_csr(*parts).indptr.dtype == np.int32
    monkeypatch.setattr(matrices, "INT32_MAX", 2)
    wide = build_csr(*parts)
    assert wide.indptr.dtype == wide.indices.dtype == np.int64
    assert wide.toarray().tolist() == [[1, 1], [0, 1]]
