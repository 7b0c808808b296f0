import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._core.arrays import padded_copy
from semvec_fast._kernels.glove import train_pairs
from semvec_fast.reference import cooccurrence, glove

both = pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])


@pytest.fixture(scope="module")
def corpus(zipf_tokens):
    return sv.Corpus.from_tokens(zipf_tokens)


@both
@pytest.mark.benchmark(group="co-occurrence")
def test_count_windows(benchmark, corpus, compiled):
    if compiled:
        benchmark(sv.Cooccurrence(5, n_jobs=1).fit, corpus)
    else:
        benchmark(cooccurrence.count_windows, corpus.ids, corpus.offsets, len(corpus.words), 5)


@both
@pytest.mark.benchmark(group="ppmi")
def test_ppmi(benchmark, corpus, compiled):
    counts = sv.Cooccurrence(5).fit(corpus).matrix_
    if compiled:
        benchmark(sv.ppmi, counts, n_jobs=1)
    else:
        benchmark(cooccurrence.association, counts, "ppmi")


@both
@pytest.mark.benchmark(group="glove")
def test_glove(benchmark, compiled):
    rng = np.random.default_rng(0)
    slots = rng.integers(0, 2000, (20_000, 2), np.int32) + np.int32([0, 2000])
    counts = rng.lognormal(size=len(slots)).astype(np.float32)
    vectors, states = padded_copy(rng.normal(0, 0.01, (4000, 100))), np.ones((4000, 4), np.float32)
    if compiled:
        block = ((slots % 2000).astype(np.uint16), counts, 0, 2000)
        benchmark(train_pairs, *block, vectors, states, 100, np.log(10), 0.75, 0.1, 0.5, 16)
    else:
        benchmark(glove.train_pairs, slots, counts, vectors, states, 10, 0.75, 0.1, 0.5, 16)
