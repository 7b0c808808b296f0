"""The product kernels against their twins."""

import numpy as np
import pytest
from scipy import sparse

from semvec_fast._core.threads import Workers
from semvec_fast.counts import products
from semvec_fast.reference import products as twin

pytestmark = [pytest.mark.simd, pytest.mark.parametrize("dtype", [np.float32, np.float64])]


@pytest.fixture(params=[1, 3])
def workers(request, monkeypatch):
    monkeypatch.setattr(products, "MIN_TASK", 400)
    monkeypatch.setattr(products, "MAX_TASK", 2000)
    monkeypatch.setattr(products, "PANEL_ROWS", 7)
    with Workers(request.param) as workers:
        yield workers


def integers(dtype, *shape):
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


def sparse_integers(dtype):
    return sparse.csr_matrix(np.tril(integers(dtype, 90, 21), -2))


@pytest.mark.parametrize("width", [1, 2, 15, 16, 17, 50, 130])
def test_sparse_product(dtype, workers, width):
    matrix, dense = sparse_integers(dtype), integers(dtype, 21, width)
    result = products.multiply(matrix, dense, workers)
    np.testing.assert_array_equal(result, twin.sparse_product(matrix, dense))


def test_gram_product(dtype, workers):
    matrix, block = sparse_integers(dtype), integers(dtype, 21, 16)
    gram, out = products.sparse_gram(matrix, dtype, workers), np.empty_like(block)
    for _ in range(2):
        gram(block, out)
        np.testing.assert_array_equal(out, twin.gram_product(matrix, block))


def test_sum_by_group(dtype, workers):
    matrix, groups = sparse_integers(dtype), np.arange(90) % 3
    sums = products.sum_by_group(matrix, groups, 3, workers)
    np.testing.assert_array_equal(sums, twin.sum_by_group(matrix, groups, 3))


def test_block_products(dtype, workers):
    blocks, weights = integers(dtype, 3, 192, 16), integers(dtype, 48, 32)
    inner = products.inner_products(blocks, blocks[1], workers)
    np.testing.assert_array_equal(inner, twin.inner_products(blocks, blocks[1]))
    expected = twin.combine(blocks, weights)
    products.combine(blocks, weights, blocks[:2], workers)
    np.testing.assert_array_equal(products.from_blocks(blocks, 32, 192), expected)
