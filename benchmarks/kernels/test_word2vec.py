import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.reference import word2vec as reference

pytestmark = [
    pytest.mark.benchmark(group="word2vec, one epoch of 20,000 tokens"),
    pytest.mark.parametrize("architecture", ["skipgram", "cbow"]),
]


@pytest.fixture(scope="module")
def corpus(zipf_tokens):
    return sv.Corpus.from_tokens(zipf_tokens[:400])


def test_kernel(benchmark, corpus, architecture):
    model = sv.Word2Vec(architecture=architecture, min_count=1, subsample=0, epochs=1, n_jobs=1)
    benchmark(model.fit, corpus)


def test_reference(benchmark, corpus, architecture):
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.01, (2 * len(corpus.words), 100)).astype(np.float32)
    chances = corpus.word_counts**0.75
    arguments = (weights, np.split(corpus.ids, corpus.offsets[1:-1]), chances / chances.sum())
    options = {
        "window": 5,
        "negative": 5,
        "rate": 0.025,
        "cbow": architecture == "cbow",
        "rng": rng,
    }
    benchmark.pedantic(reference.train_epoch, arguments, options)
