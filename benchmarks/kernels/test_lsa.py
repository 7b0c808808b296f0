import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._core.threads import Workers
from semvec_fast.counts import products
from semvec_fast.reference import products as twin

both = pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])
BLOCKS = np.random.default_rng(0).random((12, 5120, 16), np.float32)
WEIGHTS = np.random.default_rng(0).random((12 * 16, 16), np.float32)
ONE = Workers(1)


@pytest.fixture(scope="module")
def matrix(zipf_tokens):
    return sv.Corpus.from_tokens(zipf_tokens).count_matrix(np.float32)


@both
def test_gram_product(benchmark, matrix, compiled):
    block, out = BLOCKS[:2, : matrix.shape[1]].copy()
    if compiled:
        benchmark(products.sparse_gram(matrix, np.float32, ONE), block, out)
    else:
        benchmark(twin.gram_product, matrix, block)


@both
def test_sparse_product(benchmark, matrix, compiled):
    dense = np.ones((matrix.shape[1], 100), np.float32)
    if compiled:
        benchmark(products.multiply, matrix, dense, ONE)
    else:
        benchmark(twin.sparse_product, matrix, dense)


@both
def test_inner_products(benchmark, compiled):
    if compiled:
        benchmark(products.inner_products, BLOCKS, BLOCKS[0], ONE)
    else:
        benchmark(twin.inner_products, BLOCKS, BLOCKS[0])


@both
def test_combine(benchmark, compiled):
    if compiled:
        benchmark(products.combine, BLOCKS, WEIGHTS, BLOCKS[:1].copy(), ONE)
    else:
        benchmark(twin.combine, BLOCKS, WEIGHTS)
