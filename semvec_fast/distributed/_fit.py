"""Chooses how each kind of model is fitted on a cluster."""

from typing import Any, TypeVar

from distributed import Client

from semvec_fast._core.checks import check_bool, check_int
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.threads import MAX_THREADS
from semvec_fast.counts.cooccurrence import Cooccurrence
from semvec_fast.counts.count_vectorizer import CountVectorizer
from semvec_fast.counts.hashing import FeatureHasher, HashingVectorizer
from semvec_fast.distributed._cluster import Cluster
from semvec_fast.distributed._corpus import ClusterCorpus
from semvec_fast.distributed._counts import fit_cooccurrence, fit_vectorizer
from semvec_fast.distributed._lda import fit_lda
from semvec_fast.distributed._word2vec import fit_word2vec
from semvec_fast.embeddings.word2vec import Word2Vec
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.lda import LDA

Model = TypeVar("Model", bound=Estimator)


def fit(
    model: Model,
    texts: Any,
    *,
    n_shards: int | None = None,
    rounds_per_epoch: int = 8,
    keep_documents: bool = True,
    client: Client | None = None,
) -> Model:
    """Fit a vectorizer, `Cooccurrence`, `LDA` or `Word2Vec` on a Dask bag or DataFrame column.

    Returns `model`, which is then an ordinary fitted model. If the job fails, it is unchanged.

    n_shards: how many parts of the text LDA and Word2Vec train at once; by default one per worker.
    rounds_per_epoch: how often Word2Vec's replicas are merged.
    keep_documents: whether LDA brings back the topics of each training document and token.
    client: by default the current one.
    """
    if n_shards is not None:
        n_shards = check_int("n_shards", n_shards, 1, MAX_THREADS)
    cluster = Cluster(client, n_shards)
    check_int("rounds_per_epoch", rounds_per_epoch)
    check_bool("keep_documents", keep_documents)
    if isinstance(model, HashingVectorizer | FeatureHasher):
        return model  # there is nothing to learn
    if not isinstance(model, CountVectorizer | Cooccurrence | LDA | Word2Vec):
        raise TypeError(
            f"a {type(model).__name__} cannot be fitted on a cluster; vectorizers, Cooccurrence, "
            "LDA and Word2Vec can. GloVe and PpmiSvd take a Cooccurrence that was fitted there"
        )
    options = model.get_params(deep=False)
    fresh = type(model)(**options)
    if isinstance(fresh, CountVectorizer):
        fit_vectorizer(fresh, texts, cluster)
    elif isinstance(fresh, Cooccurrence):
        fit_cooccurrence(fresh, texts, cluster)
    elif isinstance(fresh, LDA):
        fit_lda(fresh, texts, cluster, keep_documents)
    else:
        fit_word2vec(fresh, texts, cluster, rounds_per_epoch)
    kept = {name: value for name, value in vars(model).items() if name.startswith("_sklearn")}
    model.__dict__ = vars(fresh) | options | kept
    return model


def word_counts(
    texts: Any, tokenizer: Tokenizer | None = None, *, client: Client | None = None
) -> dict[str, int]:
    """How often each word occurs in a Dask bag or DataFrame column, most frequent first."""
    corpus = ClusterCorpus(Cluster(client), texts, tokenizer)
    return {corpus.words[i]: int(corpus.word_counts[i]) for i in corpus.select_words().tolist()}
