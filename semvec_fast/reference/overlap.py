"""Lesk's overlaps, with dense matrices."""

import numpy as np


def signatures(
    has_word: np.ndarray, links: np.ndarray, rarity: np.ndarray, spread: float, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mass and the weight of each word for each synset. `links` is synsets by synsets."""
    step = links / np.maximum(links.sum(axis=1, keepdims=True), 1)
    mass = has_word + spread * step @ (has_word + step @ has_word)
    if spread == 0:
        return mass, mass
    return mass, np.log1p(rarity * mass / (mass.sum(axis=1, keepdims=True) + floor))


def score(
    mass: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    bag: np.ndarray,
    nearby: np.ndarray,
    own_words: np.ndarray,
) -> np.ndarray:
    """Three scores for each synset. `bag` and `nearby` have one target's weight for each word."""
    weights = weights.copy()
    weights[:, own_words] = 0
    senses, context = mass @ vectors, nearby @ vectors
    lengths = np.linalg.norm(senses, axis=1) * np.linalg.norm(context)
    return np.stack([weights @ bag, weights @ nearby, senses @ context / (lengths + 1e-12)], axis=1)
