import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast._core.arrays import aligned_zeros, padded_copy
from semvec_fast._kernels import word2vec as kernel
from semvec_fast._kernels.replicas import Replicas
from semvec_fast.embeddings.word2vec_training import alias_table
from semvec_fast.reference import word2vec as reference
from tests.planted import themed_texts

pytestmark = pytest.mark.simd


def kernel_update(weights, context, word, noise, rate, cbow):
    padded = padded_copy(weights)
    scratch = aligned_zeros((kernel.SCRATCH_ROWS, padded.shape[1]))
    loss = kernel.update(padded, context, word, noise, rate, cbow, scratch)
    assert not padded[:, weights.shape[1] :].any()
    return padded[:, : weights.shape[1]], loss


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("dim", [1, 7, 37, 100, 300])
@pytest.mark.parametrize(("n_context", "negative"), [(1, 1), (10, 5), (3, 6), (7, 15), (45, 4)])
def test_one_update_matches_the_reference(cbow, dim, n_context, negative):
    rng = np.random.default_rng(dim)
    weights = rng.normal(0, dim**-0.25, (40, dim)).astype(np.float32)
    context, noise = rng.integers(0, 20, n_context), rng.integers(20, 40, negative)  # with repeats
    rate = 1e-4  # the kernel reads some rows after it has moved them, which matters as rate^2
    actual, loss = kernel_update(weights, context, 25, noise, rate, cbow)
    expected = weights.astype(np.float64)
    assert loss == pytest.approx(reference.window_loss(expected, context, 25, noise, cbow), 2e-3)
    reference.update(expected, context, 25, noise, rate, cbow)
    change = expected - weights
    np.testing.assert_allclose(actual - weights, change, atol=0.01 * abs(change).max() + 3e-7)


@pytest.mark.parametrize("cbow", [False, True])
def test_one_update_follows_the_numerical_gradient(cbow):
    weights = np.random.default_rng(0).normal(0, 0.4, (12, 19)).astype(np.float32)
    window = (np.arange(4), 4, np.arange(5, 12))
    gradient = np.zeros(weights.shape)
    for cell in np.ndindex(weights.shape):
        nudge = np.zeros(weights.shape)
        nudge[cell] = 1e-5
        up, down = (reference.window_loss(weights + s * nudge, *window, cbow) for s in (1, -1))
        gradient[cell] = (up - down) / 2e-5
    if cbow:
        gradient[:4] *= 4
    moved, _ = kernel_update(weights, *window, 1e-3, cbow)
    np.testing.assert_allclose((weights - moved) / 1e-3, gradient, atol=5e-3)


def test_huge_scores_stay_finite():
    weights = np.full((3, 8), 100, np.float32)
    moved, loss = kernel_update(weights, np.array([0]), 1, np.array([2]), 0.1, False)
    assert np.isfinite(moved).all()
    assert 10 < loss < 100


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_an_epoch_has_the_loss_of_the_reference(architecture):
    corpus = sv.Corpus.from_texts(themed_texts(150))
    options = {"window": 3, "negative": 7}
    model = sv.Word2Vec(
        8, architecture=architecture, subsample=0, center=False, random_state=0, **options
    ).fit(corpus)
    vectors = model.vectors_
    weights = np.vstack([vectors.matrix, model.context_vectors_.matrix])
    chances = vectors.counts**0.75 / (vectors.counts**0.75).sum()
    expected = reference.train_epoch(
        weights,
        [vectors.indices(document) for document in corpus],
        chances,
        rate=0,
        cbow=architecture == "cbow",
        rng=np.random.default_rng(0),
        **options,
    )
    assert model.loss_[-1] == pytest.approx(expected, rel=0.03)
    assert model.loss_[-1] < model.loss_[0] < 8 * np.log(2)


@given(st.lists(st.integers(1, 10**9), min_size=1, max_size=50), st.sampled_from([0, 0.75, 1, -1]))
def test_the_alias_table_holds_the_noise_distribution(counts, exponent):
    keep, alias = alias_table(np.array(counts), exponent).T
    chances = keep / 2**32 + np.bincount(alias, 1 - keep / 2**32, len(counts))
    expected = np.array(counts, float) ** exponent
    np.testing.assert_allclose(chances / len(counts), expected / expected.sum(), atol=1e-8)


def test_merging_copies_matches_the_reference():
    rng, n_rows, n_threads = np.random.default_rng(0), 70, 3
    weights = padded_copy(rng.normal(size=(n_rows * (1 + n_threads), 21)))
    place = np.full((n_threads, n_rows), -1, np.int32)
    copied = np.array([rng.permutation(n_rows) for _ in range(n_threads)], np.int32)
    n_copied = np.array([50, 10, 60])
    for thread in range(n_threads):
        n = n_copied[thread]
        place[thread, copied[thread, :n]] = n_rows * (1 + thread) + np.arange(n)
    expected = [
        reference.merge_copies(weights[row], weights[places[places >= 0]])
        for row, places in enumerate(place.T)
    ]
    replicas = Replicas(weights, place, copied, n_copied, True)
    for part in range(n_threads):
        replicas.merge(part)
    np.testing.assert_allclose(weights[:n_rows], expected, atol=1e-5)
    assert (place == -1).all()
