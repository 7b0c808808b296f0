"""The samplers draw from the right distribution, keep their counts and repeat."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import semvec_fast as sv
from semvec_fast._core.arrays import padded_copy
from semvec_fast._core.threads import Workers
from semvec_fast.reference import gibbs as reference
from semvec_fast.topics import gibbs_chain
from semvec_fast.topics.documents import as_counts, corpus_of_counts
from semvec_fast.topics.gibbs_chain import GibbsChain
from semvec_fast.topics.inference import completion_log_likelihood
from semvec_fast.topics.priors import CountSummary
from tests.topics.planted_topics import planted_corpus

both_samplers = pytest.mark.parametrize("use_sparse", [False, True], ids=["dense", "sparse"])


def documents_of(corpus):
    return np.repeat(np.arange(len(corpus)), np.diff(corpus.offsets))


def run(chain, n_sweeps, alpha=0.1, beta=0.05, n_threads=1):
    with Workers(n_threads) as workers:
        for _ in range(n_sweeps):
            chain.sweep(np.full(chain.n_topics, alpha), beta, workers)
    return chain


def summary(chain):
    return CountSummary(*chain.histograms(), chain.length_counts, chain.n_words)


def assert_counts_follow_topics(chain, corpus):
    topics = chain.token_topics()
    for rows, table in (
        (documents_of(corpus), chain.doc_counts()),
        (corpus.ids, chain.word_counts()),
    ):
        expected = sparse.csr_matrix((np.ones(len(rows)), (rows, topics)), table.shape)
        assert (table != expected).nnz == 0


def posterior_p_value(use_sparse, n_samples, extra_count=False):
    corpus = sv.Corpus.from_tokens([["a", "a", "b"], ["b", "c"]])
    alpha, beta, docs = np.array([0.5, 1.1]), 0.6, documents_of(corpus)
    states = np.array(list(itertools.product(range(2), repeat=5)))
    exact = np.exp(
        [reference.Chain(docs, corpus.ids, z, alpha, beta).log_likelihood() for z in states]
    )
    chain = GibbsChain(corpus, corpus.words, 2, 0, use_sparse=use_sparse, serial=True)
    if extra_count:
        chain.set_outside_counts(sparse.csr_matrix([[0, 0], [1, 0], [0, 0]]))
    seen = np.zeros(len(states))
    for _ in range(n_samples):
        for _ in range(3):  # the test needs nearly independent samples
            chain.sweep(alpha, beta)
        seen[chain.token_topics() @ 2 ** np.arange(4, -1, -1)] += 1
    return stats.chisquare(seen, exact / exact.sum() * n_samples).pvalue


@pytest.mark.simd
@both_samplers
def test_long_run_frequencies_match_the_exact_posterior(use_sparse):
    assert posterior_p_value(use_sparse, 3000) > 1e-6


@both_samplers
def test_the_posterior_test_notices_a_count_that_is_off_by_one(use_sparse):
    assert posterior_p_value(use_sparse, 1500, extra_count=True) < 1e-9


@pytest.mark.simd
@both_samplers
@pytest.mark.parametrize(("n_topics", "alpha_sum"), [(7, 2), (45, 3), (300, 40)])
def test_each_draw_follows_the_reference_conditional(use_sparse, n_topics, alpha_sum):
    """Rows and lists of many vectors. A draw's place in its true distribution must be uniform."""
    rng = np.random.default_rng(n_topics)
    corpus = planted_corpus(4, 150, n_words=40)[0].filter()
    alpha = rng.uniform(0.2, 1.8, n_topics) * alpha_sum / n_topics
    chain = GibbsChain(corpus, corpus.words, n_topics, 0, use_sparse=use_sparse, serial=True)
    twin = reference.Chain(documents_of(corpus), corpus.ids, chain.token_topics(), alpha, 0.2)
    order = np.argsort(corpus.ids, kind="stable")
    by_topic, by_weight = [], []
    for _ in range(6):
        chain.sweep(alpha, 0.2)
        topics = chain.token_topics()
        for token in order:
            p, drawn = twin.conditional(token), topics[token]
            by_topic.append(p[:drawn].sum() + rng.random() * p[drawn])
            by_weight.append(p[p < p[drawn]].sum() + rng.random() * p[p == p[drawn]].sum())
            twin.move(token, drawn)
    assert stats.kstest(by_topic, "uniform").pvalue > 1e-6
    assert stats.kstest(by_weight, "uniform").pvalue > 1e-6


@pytest.mark.simd
@given(
    lengths=st.lists(st.sampled_from([0, 1, 2, 7, 8, 15, 16, 300]), min_size=1, max_size=12),
    n_words=st.sampled_from([1, 2, 50]),
    n_topics=st.sampled_from([1, 2, 8, 9, 17, 31, 32, 63, 64, 65, 128, 700]),
    priors=st.sampled_from([(0.1, 0.01), (1e-6, 1e-6), (1e4, 1e4), (1e-6, 1e4)]),
    use_sparse=st.booleans(),
)
def test_counts_are_conserved(lengths, n_words, n_topics, priors, use_sparse):
    ids = np.random.default_rng(0).integers(n_words, size=sum(lengths), dtype=np.int32)
    corpus = sv.Corpus(ids, np.cumsum([0, *lengths]), list(map(str, range(n_words))))
    chain = GibbsChain(corpus, corpus.words, n_topics, 1, use_sparse=use_sparse)
    assert_counts_follow_topics(run(chain, 3, *priors), corpus)


@pytest.mark.simd
@both_samplers
@pytest.mark.parametrize(("seed", "topic"), [(20578701, 0), (970375, 3)])
def test_extreme_random_numbers_give_valid_topics(use_sparse, seed, topic):
    """The first random number of one seed is 0, and of the other the last one under 1."""
    corpus = sv.Corpus.from_tokens([["a"]])
    chain = GibbsChain(corpus, corpus.words, 4, seed, use_sparse=use_sparse)
    assert run(chain, 1).token_topics().tolist() == [topic]


@pytest.mark.simd
@both_samplers
def test_threads_and_the_length_of_kernel_calls_change_nothing(use_sparse, monkeypatch):
    corpus = planted_corpus(70, 3800)[0]
    monkeypatch.setattr(gibbs_chain, "_WORK_PER_THREAD", 1)
    results = []
    for n_threads, work in ((1, 28), (2, 28), (2, 22), (3, 18), (16, 18)):
        monkeypatch.setattr(gibbs_chain, "_WORK_PER_CALL", 1 << work)
        chain = GibbsChain(corpus, corpus.words, 20, 5, use_sparse=use_sparse)
        results.append(run(chain, 2, n_threads=n_threads).token_topics())
    assert chain._grid.n_blocks == 8
    assert (np.array(results) == results[0]).all()
    assert_counts_follow_topics(chain, corpus)


@both_samplers
def test_a_pickled_chain_continues_alike(use_sparse):
    corpus = planted_corpus(300, 60)[0]
    chain = GibbsChain(corpus, corpus.words, 90, 0, use_sparse=use_sparse)
    chain.set_outside_counts(sparse.eye(300, 90, dtype=int, format="csr") * 5)
    twin = pickle.loads(pickle.dumps(run(chain, 5)))
    np.testing.assert_array_equal(run(twin, 10).token_topics(), run(chain, 10).token_topics())
    assert_counts_follow_topics(twin, corpus)


def held_out_perplexity(word_counts, test):
    weights = word_counts.toarray() + 0.05
    weights, alpha = padded_copy(weights / weights.sum(axis=0)), np.full(weights.shape[1], 0.1)
    return np.exp(-completion_log_likelihood(test.count_matrix(), weights, alpha, 1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("use_sparse", "n_topics", "n_documents"),
    [(False, 10, 50), (False, 20, 120), (True, 200, 50), (True, 220, 90)],
)
@pytest.mark.unsanitized("a long run of kernels that shorter tests cover")
def test_the_parallel_schedule_matches_the_serial_one(use_sparse, n_topics, n_documents):
    """On Reuters articles. The larger corpora have four cells."""
    articles = pytest.importorskip("lda.datasets").load_reuters()
    corpus = corpus_of_counts(as_counts(articles), list(map(str, range(articles.shape[1]))))
    training, test = corpus[:n_documents], corpus[-40:]

    def scores(seed, serial):
        options = {"use_sparse": use_sparse, "serial": serial}
        chain = run(GibbsChain(training, corpus.words, n_topics, seed, **options), 40)
        likelihood = summary(chain).log_likelihood(np.full(n_topics, 0.1), 0.05)
        return likelihood, np.log(held_out_perplexity(chain.word_counts(), test))

    serial, parallel = (np.mean([scores(seed, s) for seed in range(5)], 0) for s in (True, False))
    assert parallel[0] == pytest.approx(serial[0], abs=0.05)
    assert parallel[1] == pytest.approx(serial[1], abs=0.02)


@both_samplers
def test_shards_that_share_counts_learn_as_well_as_one_chain(use_sparse):
    corpus = planted_corpus(500, 40, n_topics=5)[0]
    parts = [corpus[start:400:4] for start in range(4)] + [corpus[:0]]
    shards = [GibbsChain(p, corpus.words, 8, i, use_sparse=use_sparse) for i, p in enumerate(parts)]
    for _ in range(60):
        own = [shard.word_counts() for shard in shards]
        total = sum(own)
        for shard, counts in zip(shards, own, strict=True):
            shard.set_outside_counts(total - counts)
            run(shard, 1)
    assert_counts_follow_topics(shards[0], parts[0])
    whole = run(GibbsChain(corpus[:400], corpus.words, 8, 0), 60).word_counts()
    test = corpus[400:]
    assert held_out_perplexity(total, test) < 1.02 * held_out_perplexity(whole, test)


def test_a_document_too_long_for_packed_counts_is_sampled_whole():
    ids = np.zeros(2**15 + 1, np.int32)
    corpus = sv.Corpus(ids, np.array([0, len(ids)]), ["a"])
    chain = GibbsChain(corpus, corpus.words, 40_000, 0, topics=ids.astype(np.uint16))
    assert_counts_follow_topics(chain, corpus)


@pytest.mark.simd
@pytest.mark.parametrize("length", [20_000, 80_000], ids=["uint16", "int32"])
def test_a_long_document_is_shared_by_the_threads(length, monkeypatch):
    monkeypatch.setattr(gibbs_chain, "_WORK_PER_THREAD", 1)
    ids = np.random.default_rng(0).integers(50, size=length + 900, dtype=np.int32)
    offsets = np.cumsum([0, 0, 300, length, 0, 600, 0])
    corpus = sv.Corpus(ids, offsets, list(map(str, range(50))))
    chains = [run(GibbsChain(corpus, corpus.words, 5, 0), 3, n_threads=n) for n in (1, 4)]
    grid = chains[0]._grid
    assert np.diff(grid.cell_starts[:: grid.n_blocks]).max() <= 1 + len(ids) // grid.n_blocks
    np.testing.assert_array_equal(*(chain.token_topics() for chain in chains))
    assert_counts_follow_topics(chains[0], corpus)
    twin = pickle.loads(pickle.dumps(chains[0]))
    np.testing.assert_array_equal(run(twin, 2).token_topics(), run(chains[0], 2).token_topics())


@both_samplers
def test_more_words_than_a_block_can_number(use_sparse):
    ids = np.arange(0, 140_000, 70, dtype=np.int32)
    corpus = sv.Corpus(ids, np.array([0, 900, 2000]), list(map(str, range(140_000))))
    chain = GibbsChain(corpus, corpus.words, 3, 0, use_sparse=use_sparse)
    assert_counts_follow_topics(run(chain, 2), corpus)


@pytest.mark.simd
@pytest.mark.parametrize("n_topics", [7, 12, 20, 30, 45, 64, 150])
def test_each_place_in_a_batch_follows_the_conditional(n_topics):
    """One-token documents, whose words' counts come from outside and so hardly change."""
    rng = np.random.default_rng(n_topics)
    ids = np.arange(16_000, dtype=np.int32) % 16
    corpus = sv.Corpus(ids, np.arange(len(ids) + 1), list(map(str, range(16))))
    outside, alpha = rng.integers(10**5, 10**6, (16, n_topics)), rng.uniform(0.5, 2, n_topics)
    chain = GibbsChain(corpus, corpus.words, n_topics, 0, use_sparse=False)
    chain.set_outside_counts(sparse.csr_matrix(outside))
    seen = 0
    for _ in range(5):
        chain.sweep(alpha, 0.01)
        seen = seen + chain.word_counts().toarray()
    weights = alpha * outside / outside.sum(axis=0)
    expected = 5000 * weights / weights.sum(axis=1, keepdims=True)
    assert stats.chisquare(seen, expected, axis=1).pvalue.min() > 1e-8


def test_the_likelihood_matches_the_reference():
    corpus = planted_corpus(40, 500)[0].filter()
    chain = run(GibbsChain(corpus, corpus.words, 6, 0), 20)
    alpha = np.linspace(0.1, 2, 6)
    twin = reference.Chain(documents_of(corpus), corpus.ids, chain.token_topics(), alpha, 0.03)
    expected = twin.log_likelihood() / corpus.n_tokens
    assert summary(chain).log_likelihood(alpha, 0.03) == pytest.approx(expected, abs=1e-10)


def test_the_priors_climb_to_the_top_of_the_likelihood():
    corpus = planted_corpus(300, 80)[0]
    state = summary(run(GibbsChain(corpus, corpus.words, 8, 0), 30))
    alpha, beta = np.ones(8), 1.0
    for _ in range(20):
        alpha, beta = state.improve_alpha(alpha), state.improve_beta(beta)
    best = state.log_likelihood(alpha, beta)
    for factor in (0.95, 1.05):
        assert state.log_likelihood(alpha, beta * factor) < best
        for change in np.where(np.eye(8), factor, 1):
            assert state.log_likelihood(alpha * change, beta) < best


def test_the_reference_sampler_finds_what_the_kernel_finds():
    corpus = planted_corpus(30, 40, n_topics=3, n_words=40)[0].filter()
    chain = GibbsChain(corpus, corpus.words, 3, 0)
    alpha, rng = np.full(3, 0.1), np.random.default_rng(0)
    twin = reference.Chain(documents_of(corpus), corpus.ids, chain.token_topics(), alpha, 0.05)
    for _ in range(25):
        twin.sweep(rng)
    ours = summary(run(chain, 25)).log_likelihood(alpha, 0.05)
    assert twin.log_likelihood() / corpus.n_tokens == pytest.approx(ours, abs=0.1)
