"""Tf-idf from counts, and from text."""

from semvec_fast.counts.tfidf_transformer import TfidfTransformer

__all__ = ["TfidfTransformer"]
