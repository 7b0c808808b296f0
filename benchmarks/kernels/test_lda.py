import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.reference import gibbs, topic_inference
from semvec_fast.topics.gibbs_chain import GibbsChain
from semvec_fast.topics.inference import MAX_PASSES, TOLERANCE

ALPHA = np.full(100, 0.05)


@pytest.fixture(scope="module")
def corpus(zipf_tokens):
    return sv.Corpus.from_tokens(zipf_tokens[:400])


@pytest.mark.benchmark(group="Gibbs sweep")
@pytest.mark.parametrize("method", ["kernel", "reference"])
@pytest.mark.parametrize("sampler", ["dense", "sparse"])
def test_gibbs_sweep(benchmark, corpus, sampler, method):
    chain = GibbsChain(corpus, corpus.words, len(ALPHA), 0, use_sparse=sampler == "sparse")
    if method == "reference":
        docs = np.repeat(np.arange(len(corpus)), chain.doc_lengths)
        plain = gibbs.Chain(docs, corpus.ids, chain.token_topics(), ALPHA, 0.01)
        benchmark(plain.sweep, np.random.default_rng(0))
    else:
        benchmark(chain.sweep, ALPHA, 0.01)


@pytest.mark.benchmark(group="topics of new documents")
@pytest.mark.parametrize("method", ["kernel", "reference"])
def test_topics_of_new_documents(benchmark, corpus, method):
    model = sv.LDA(len(ALPHA), n_iter=20, random_state=0, n_jobs=1).fit(corpus.count_matrix())
    counts = corpus[:20].count_matrix()
    settings = model.topic_word_, model.alpha_, MAX_PASSES, TOLERANCE
    if method == "kernel":
        benchmark(model.transform, counts)
    else:
        benchmark(lambda: [topic_inference.infer(row, *settings) for row in counts.toarray()])
