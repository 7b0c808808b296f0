"""Documents drawn from LDA's own model."""

import numpy as np

import semvec_fast as sv


def planted_corpus(n_documents, length, n_topics=8, n_words=300, seed=0):
    """The corpus, whose word i is f"w{i}", and its true p(word|topic) and p(topic|document)."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, 0.05), n_topics)
    shares = rng.dirichlet(np.linspace(0.1, 0.3, n_topics), n_documents)
    documents = [rng.choice(n_words, length, p=row) for row in shares @ topics]
    words = [f"w{number}" for number in range(n_words)]
    ids = np.concatenate(documents).astype(np.int32)
    return sv.Corpus(ids, np.arange(n_documents + 1) * length, words), topics, shares
