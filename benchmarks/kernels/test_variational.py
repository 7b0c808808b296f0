import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.reference import variational as twin
from semvec_fast.topics import variational_run


@pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])
def test_variational_step(benchmark, monkeypatch, zipf_tokens, compiled):
    counts = sv.Corpus.from_tokens(zipf_tokens[:500]).count_matrix()
    monkeypatch.setattr(variational_run, "MAX_PASSES", 10)
    monkeypatch.setattr(variational_run, "TOLERANCE", -1)
    model = sv.VariationalLDA(50, random_state=0, n_jobs=1).partial_fit(counts)
    if compiled:
        benchmark(model.partial_fit, counts)
    else:
        topics = np.random.default_rng(0).gamma(100, 0.01, model.topic_word_.T.shape)
        benchmark(twin.step, topics, counts, model.alpha_, 0.01, 0.1, 1, 10)
