import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.topics.selection import TopicCountComparison, agreement


def planted_texts(n_topics=4):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 16)
    draws = rng.choice(15, (200, 30), p=weights / weights.sum())
    return [" ".join(f"t{i % n_topics}w{word}" for word in row) for i, row in enumerate(draws)]


@pytest.mark.parametrize(
    "as_input", [iter, lambda texts: sv.Corpus.from_texts(texts).count_matrix()]
)
def test_the_planted_number_of_topics_wins(as_input):
    found = sv.compare_topic_counts(
        as_input(planted_texts()), [20, 2, 4], n_seeds=6, n_iter=60, random_state=0
    )
    assert found.topic_counts == [2, 4, 20]
    assert (found.perplexity.shape, found.stability.shape) == ((3, 6), (3, 15))
    # Each measure at its best, since some chains stay in a local optimum
    assert found.coherence.max(axis=1).argmax() == 1
    assert found.stability[1].max() > max(0.9, found.stability[2].max())
    weights = 1 / np.arange(1, 16) / (1 / np.arange(1, 16)).sum()
    truth = np.exp(-(weights * np.log(weights)).sum())
    assert found.perplexity[1].min() == pytest.approx(truth, rel=0.12)
    assert found.perplexity[0].min() > 1.5 * truth


def test_each_measure_favours_its_best_mean():
    values = np.array([[1, 9], [6, 6], [4, 4]])
    found = TopicCountComparison([2, 4, 8], values, values, np.roll(values, -1, axis=0))
    assert found.best == {"perplexity": 8, "coherence": 4, "stability": 2}


def test_a_seed_repeats_the_comparison():
    a, b = (sv.compare_topic_counts(planted_texts(), [3], n_iter=5, random_state=1) for _ in "ab")
    assert (a.perplexity == b.perplexity).all()
    assert len(set(a.perplexity[0])) == 3


def test_agreement_pairs_each_topic_once():
    first = np.array([[0, 1], [2, 3]])
    assert agreement(first, first[::-1]) == 1
    assert agreement(first, np.array([[0, 1], [0, 1]])) == 0.5
    assert agreement(first, np.array([[9, 3], [8, 7]])) == 0.25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic_counts": 5}, "must be a list"),
        ({"topic_counts": []}, "topic_counts"),
        ({"n_seeds": 1}, "n_seeds must be at least 2"),
        ({"held_out": 0}, "held_out must be above 0"),
        ({}, "needs at least 10"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sv.compare_topic_counts(planted_texts()[:5], **options)
