import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.reference import word2vec as reference


@pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_word2vec_epoch(benchmark, zipf_tokens, architecture, compiled):
    corpus, rng = sv.Corpus.from_tokens(zipf_tokens[:400]), np.random.default_rng(0)
    if compiled:
        model = sv.Word2Vec(architecture=architecture, min_count=1, subsample=0, epochs=1, n_jobs=1)
        benchmark(model.fit, corpus)
        return
    weights = rng.normal(0, 0.01, (2 * len(corpus.words), 100)).astype(np.float32)
    chances = corpus.word_counts**0.75
    arguments = (weights, np.split(corpus.ids, corpus.offsets[1:-1]), chances / chances.sum())
    options = {"window": 5, "negative": 5, "rate": 0.025, "rng": rng}
    benchmark.pedantic(reference.train_epoch, arguments, options | {"cbow": architecture == "cbow"})
