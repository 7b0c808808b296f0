import pytest

import semvec_fast as sv
from semvec_fast.reference import coherence as twin
from semvec_fast.topics.coherence import coherence


@pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])
def test_npmi_coherence(benchmark, zipf_tokens, compiled):
    corpus = sv.Corpus.from_tokens(zipf_tokens[:300])
    topics = [corpus.words[start : start + 10] for start in range(0, 100, 10)]
    if compiled:
        benchmark(coherence, corpus, topics, "npmi", window=10, n_jobs=1)
    else:
        benchmark(twin.coherence, zipf_tokens[:300], topics, "npmi", 10)
