"""Fast classical vector semantics: counts, LSA, word2vec, GloVe, LDA and word senses."""

from importlib import import_module

__version__ = "0.1.0"

# Each name is imported on first use, so that `import semvec_fast` costs nothing.
_HOMES = {
    "load": "_load",
    "Tokenizer": "text.tokenizer",
    "Corpus": "text.corpus",
    "Phrases": "text.phrases",
    "CountVectorizer": "counts.count_vectorizer",
    "TfidfVectorizer": "counts.tfidf",
    "TfidfTransformer": "counts.tfidf_transformer",
    "HashingVectorizer": "counts.hashing",
    "FeatureHasher": "counts.hashing",
    "murmurhash3_32": "counts.hashing",
    "Cooccurrence": "counts.cooccurrence",
    "ppmi": "counts.association",
    "pmi": "counts.association",
    "npmi": "counts.association",
    "CentroidDiscriminant": "counts.discriminant",
    "WordVectors": "vectors.word_vectors",
    "DocumentVectors": "vectors.documents",
    "DocumentIndex": "vectors.search",
    "Word2Vec": "embeddings.word2vec",
    "GloVe": "embeddings.glove",
    "PpmiSvd": "embeddings.ppmi_svd",
    "LDA": "topics.lda",
    "VariationalLDA": "topics.variational",
    "LSA": "topics.lsa",
    "TopicLexicon": "topics.lexicon",
    "coherence": "topics.coherence",
    "compare_topic_counts": "topics.selection",
    "report": "_report",
    "WordNet": "senses.wordnet",
    "Lesk": "senses.lesk",
    "Selectors": "senses.selectors",
    "SenseClassifier": "senses.classifier",
    "evaluate_senses": "senses.evaluation",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
