"""Counting and weighting: vectorizers, hashing, co-occurrence and the SVD."""
