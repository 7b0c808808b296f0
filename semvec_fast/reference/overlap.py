"""Lesk's overlaps and cues, with dense matrices."""

from typing import Any

import numpy as np


def signatures(
    has_word: np.ndarray, links: np.ndarray, rarity: np.ndarray, spread: float, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mass and the weight of each word for each synset. `links` is synsets by synsets."""
    step = links / np.maximum(links.sum(axis=1, keepdims=True), 1)
    mass = has_word + spread * step @ (has_word + step @ has_word)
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


def shared_words(has_word: np.ndarray, sentence: np.ndarray, own_words: np.ndarray) -> np.ndarray:
    """Simplified Lesk's count for each synset."""
    return has_word[:, np.setdiff1d(sentence, own_words)].sum(axis=1)


def cues(
    tables: dict[str, Any], senses: np.ndarray, left: int, token: str, right: int
) -> np.ndarray:
    """Five columns for each sense, given the classes of a token's neighbours.

    They are the log prior; ln P(neighbours | part of speech); ln of how much likelier those are
    with this sense; whether it is a verb that allows them; and whether its capital letter agrees.
    """
    synsets, prior = tables["synsets"][senses], tables["prior_examples"]
    usual = tables["usual"][[[0], [1]], tables["pos_numbers"][synsets], [[left], [right]]]
    seen = tables["seen"][[[0], [1]], tables["rows"][synsets], [[left], [right]]]
    special = (seen / usual + prior) / (tables["n_examples"][synsets] + prior)
    passive = left == tables["auxiliary"] and not token.endswith("ing")
    allowed = tables["frames_before"][tables["article"] if passive else right]
    priors, is_name = tables["traits"][senses].T
    return np.column_stack(
        [
            priors,
            np.log(usual).sum(axis=0),
            np.log(special).sum(axis=0),
            tables["frames"][synsets] & allowed != 0,
            is_name * (-1 if token.islower() else left != 0),
        ]
    )
