"""Models that learn word vectors."""
