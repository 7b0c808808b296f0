"""The topic models and coherence through each interface, on texts of many shapes."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table
from benchmarks.suites import variational
from benchmarks.suites.lda import GivenTopics, our_model, tomotopy_model, tomotopy_shares
from benchmarks.wide import INTERFACES, QUICK_SHAPES, Job, Text, wide_table
from semvec_fast.topics.coherence import coherence

ALL, CORPUS = tuple(INTERFACES), ("`Corpus`",)
N_TOPICS, N_THREADS = 20, 2


def gibbs_fit(shape: str, n_topics: int, n_iter: int, n_jobs: int = N_THREADS) -> Job:
    def peer(text: Text) -> Any:
        model = tomotopy_model(text.tokens, n_topics)
        model.train(n_iter, workers=n_jobs)
        return model

    def command(file: Path, folder: Path) -> list[Any]:
        options = f"--topics {n_topics} --sweeps {n_iter} --threads {n_jobs} --keep-all-words"
        return ["topics", file, "-o", folder / "out.semvec", "--quiet", *options.split()]

    is_usual = (n_topics, n_jobs) == (N_TOPICS, N_THREADS)
    return Job(
        f"`LDA.fit`, K={n_topics}, {n_iter:,} sweeps" + ", one thread" * (n_jobs == 1),
        lambda X: our_model(n_topics, n_iter, n_jobs).fit(X),
        peer,
        lambda text, ours, theirs: f"{ours.log_likelihood_:.2f}, {theirs.ll_per_word:.2f}",
        [shape],
        ALL if is_usual else CORPUS,
        command if is_usual else None,
        "tomotopy",
    )


def gibbs_transform(text: Text) -> Job:
    peer = tomotopy_model(text.corpus, N_TOPICS)
    peer.train(10, workers=N_THREADS)
    model = GivenTopics.of_tomotopy(peer, preparation_=text.corpus.preparation, n_jobs=N_THREADS)
    return Job(
        "`transform`",
        model.transform,
        lambda text: tomotopy_shares(peer, text.tokens, 10, N_THREADS),
        lambda text, *both: _perplexities(
            text.corpus.with_vocabulary(model.words_), [(s, model.topic_word_) for s in both]
        ),
        [text.shape],
    )


def variational_fit(text: Text, n_topics: int) -> Job:
    counts = text.corpus.count_matrix(np.float32)
    peer = variational.scikit_learn_model(counts, n_topics, threads=1, passes=1)

    def quality(text: Text, ours: sv.VariationalLDA, theirs: Any) -> str:
        alpha, words = ours.alpha_, text.corpus.words
        models = [ours, GivenTopics(words, theirs.components_, alpha)]
        return ", ".join(f"{model.perplexity(text.corpus):,.0f}" for model in models)

    return Job(
        f"`VariationalLDA.fit`, K={n_topics}",
        lambda X: variational.our_model(n_topics, N_THREADS, passes=1).fit(X),
        lambda text: peer.fit(counts),
        quality,
        [text.shape],
        ALL if n_topics == N_TOPICS else CORPUS,
    )


def coherence_of(text: Text, measure: str) -> Job:
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    frequent = np.argsort(-text.corpus.word_counts, kind="stable")[100 : 100 + 10 * N_TOPICS]
    topics = np.array(text.corpus.words)[frequent].reshape(N_TOPICS, 10).tolist()
    options = {
        "topics": topics,
        "dictionary": Dictionary([text.corpus.words]),
        "coherence": {"npmi": "c_npmi", "umass": "u_mass"}[measure],
        "processes": N_THREADS,
    }
    return Job(
        f"`coherence`, {measure}",
        lambda X: coherence(X, topics, measure, n_jobs=N_THREADS),
        lambda text: CoherenceModel(texts=text.tokens, **options).get_coherence_per_topic(),
        lambda text, *both: ", ".join(f"{np.mean(scores):.3f}" for scores in both),
        [text.shape],
    )


def _perplexities(corpus: sv.Corpus, models: list[tuple[np.ndarray, np.ndarray]]) -> str:
    """Of every 16th token, under each pair of document shares and topics."""
    places = np.arange(0, corpus.n_tokens, 16)
    documents, words = corpus.offsets.searchsorted(places, "right") - 1, corpus.ids[places]
    chances = [(shares[documents] * topics.T[words]).sum(axis=1) for shares, topics in models]
    return ", ".join(f"{math.exp(-np.log(each).mean()):,.0f}" for each in chances)


def _jobs(data: Data) -> Iterator[Job]:
    texts = {shape: Text(shape, data) for shape in QUICK_SHAPES}
    for shape in texts:
        yield gibbs_fit(shape, N_TOPICS, 1000 if shape == "100 documents" else 20)
    yield gibbs_fit("Reuters", 7, 20)
    yield gibbs_fit("Reuters", 250, 20)
    yield gibbs_fit("Reuters", N_TOPICS, 20, n_jobs=1)
    yield from map(gibbs_transform, texts.values())
    yield from (variational_fit(text, N_TOPICS) for text in texts.values())
    yield from (variational_fit(texts["Reuters"], n_topics) for n_topics in (7, 250))
    yield from (coherence_of(texts[shape], "npmi") for shape in QUICK_SHAPES[:3])
    yield from (coherence_of(text, "umass") for text in texts.values())


def wide(data: Data) -> Table:
    method = (
        "Two threads, 20 topics, fixed priors and no pruning. The Gibbs peer is tomotopy on token "
        "lists; `transform` gets its topics, and it makes 10 iterations. The variational peer is "
        "scikit-learn on ready counts and one thread, for one pass. The coherence peer is gensim "
        "on token lists with a ready dictionary. Quality is ours and then the peer's: the joint "
        "log-likelihood per token for `LDA.fit`, the mean score for coherence, and otherwise the "
        "perplexity of the text."
    )
    peers = ["tomotopy", "scikit-learn", "gensim"]
    return wide_table(data, "Topics through each interface", method, peers, list(_jobs(data)))


TABLES = {"wide": wide}
