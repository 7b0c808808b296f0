"""Online variational LDA beside scikit-learn's and gensim's, judged by one evaluator."""

import math

import numpy as np
from scipy import sparse

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from semvec_fast._core.arrays import padded_copy
from semvec_fast.topics.inference import completion_log_likelihood
from semvec_fast.topics.variational_run import TOLERANCE

PASSES, BATCH, BETA, OFFSET, DECAY = 2, 512, 0.01, 10, 0.7


def split_counts(data: Data):
    def write(path):
        texts = data.texts("reuters.tsv") + data.texts("reviews.tsv")
        vectorizer = sv.CountVectorizer(token_pattern="[a-z]{2,}", stop_words="english", min_df=5)
        order = np.random.default_rng(0).permutation(len(texts))
        sparse.save_npz(path, vectorizer.fit_transform(texts)[order], compressed=False)

    counts = sparse.load_npz(data.cached("variational-counts.npz", write))
    cut = counts.shape[0] * 9 // 10
    return counts[:cut], counts[cut:]


def peer_tolerance(train, n_topics):
    """Our stopping rule for a document of mean length, as the peers' mean change per topic."""
    return 2 * TOLERANCE * train.sum() / train.shape[0] / n_topics


def our_model(n_topics, threads, passes):
    return sv.VariationalLDA(
        n_topics, alpha=5 / n_topics, beta=BETA, n_iter=passes, batch_size=BATCH,
        learning_offset=OFFSET, learning_decay=DECAY, prune=False, random_state=0, n_jobs=threads,
    )  # fmt: skip


def ours(train, n_topics, threads, passes):
    model = our_model(n_topics, threads, passes)
    return timed(lambda: model.fit(train).topic_word_, repeats=2)


def scikit_learn_model(train, n_topics, threads, passes):
    from sklearn.decomposition import LatentDirichletAllocation

    return LatentDirichletAllocation(
        n_topics, doc_topic_prior=5 / n_topics, topic_word_prior=BETA, learning_method="online",
        max_iter=passes, batch_size=BATCH, learning_offset=OFFSET, learning_decay=DECAY,
        mean_change_tol=peer_tolerance(train, n_topics), random_state=0, n_jobs=threads,
    )  # fmt: skip


def scikit_learn(train, n_topics, threads, passes):
    from joblib import parallel_config

    model, counts = scikit_learn_model(train, n_topics, threads, passes), train.astype(np.float32)
    with parallel_config("loky", idle_worker_timeout=1):
        return timed(lambda: model.fit(counts).components_)


def gensim(train, n_topics, threads, passes):
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaMulticore

    documents = list(Sparse2Corpus(train, documents_columns=False))
    words = {index: str(index) for index in range(train.shape[1])}
    return timed(
        lambda: LdaMulticore(
            documents, n_topics, words, workers=threads, chunksize=BATCH // threads, passes=passes,
            alpha=5 / n_topics, eta=BETA, offset=OFFSET, decay=DECAY, eval_every=None,
            gamma_threshold=peer_tolerance(train, n_topics), random_state=0,
        ).get_topics()
    )  # fmt: skip


def measure(data: Data, trainer, n_topics: int, threads: int, passes: int):
    train, test = split_counts(data)
    seconds, topics = trainer(train, n_topics, threads, passes)
    weights = padded_copy((topics / topics.sum(axis=1, keepdims=True)).T)
    score = completion_log_likelihood(test, weights, np.full(n_topics, 5 / n_topics), 2)
    return {"seconds": seconds, "perplexity": math.exp(-score)}


def fit(data: Data) -> Table:
    runs = [
        ("semvec_fast", ours, 2, PASSES),
        ("semvec_fast", ours, 1, PASSES),
        ("semvec_fast", ours, 2, 1),
        ("scikit-learn", scikit_learn, 1, PASSES),
        ("scikit-learn", scikit_learn, 2, PASSES),
        ("gensim `LdaMulticore`", gensim, 2, PASSES),
    ]
    rows = []
    for n_topics in (20, 100):
        results = [isolated(measure, data, run[1], n_topics, *run[2:]) for run in runs]
        for (name, _, threads, passes), result in zip(runs, results, strict=True):
            ratio = result["seconds"] / results[0]["seconds"]
            cells = [f"{result['seconds']:.2f}", f"{ratio:.1f}×", f"{result['perplexity']:,.0f}"]
            rows.append([n_topics, name, threads, passes, *cells])
    return Table(
        "Online variational LDA",
        "`fit` on counts of nine tenths of Reuters and the reviews (1.2M tokens), with batches of "
        f"{BATCH}, alpha 5/K, beta {BETA} and one learning schedule. The peers' E-step tolerance "
        "is loosened to ours. Perplexity is by document completion on the other tenth, with one "
        "evaluator for all.",
        ["scikit-learn", "gensim"],
        ["Topics", "Library", "Threads", "Passes", "Seconds", "Time over ours", "Perplexity"],
        rows,
    )


TABLES = {"fit": fit}
