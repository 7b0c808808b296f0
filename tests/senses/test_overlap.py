import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special

from semvec_fast._core.arrays import padded_copy
from semvec_fast._kernels import overlap
from semvec_fast.reference import overlap as reference
from semvec_fast.senses.ragged import offsets_of

pytestmark = pytest.mark.simd


def rows_of(matrix):
    rows = sparse.csr_matrix(matrix)
    return rows.indices, rows.data.astype(np.float32), rows.indptr.astype(np.int64)


@given(st.integers(0, 999), st.integers(1, 70), st.integers(0, 35), st.integers(1, 20))
def test_scores_equal_the_reference(seed, n_words, dim, reach):
    rng, n_synsets, n_targets = np.random.default_rng(seed), 8, 7
    has_word, links = rng.random((n_synsets, n_words)) < 0.3, rng.random((n_synsets,) * 2) < 0.2
    rarity, decay = (rng.random(n, np.float32) * 9 for n in (n_words, 2 * reach))
    vectors, bag_rows = rng.normal(size=(n_words, dim)), rng.random((2, n_words)).round(1)
    text = rng.integers(n_words, size=60, dtype=np.int32)
    spans = np.sort(rng.integers(58, size=(n_targets, 3))).take([0, 1, 1, 2], axis=1)
    spans[:, 2:] += rng.integers(1, 3, (n_targets, 1))
    bags, groups = rng.integers(2, size=(2, n_targets))
    synsets, group_offsets = np.arange(n_synsets, dtype=np.int32), np.array([0, 3, n_synsets])
    offsets = offsets_of(np.diff(group_offsets)[groups])
    out = np.zeros((offsets[-1], 3), np.float32)
    graph = (*rows_of(has_word)[::2], *rows_of(links)[::2])
    scorer = overlap.Scorer(*graph, rarity, padded_copy(vectors), decay, 3, 5)
    senses = (groups, synsets, group_offsets, offsets)
    scorer.score(text, spans, *rows_of(bag_rows), bags, groups.argsort(), *senses, out)

    mass, weights = reference.signatures(has_word * 1.0, links, rarity, 3, 5)
    for target, (first, start, end, last) in enumerate(spans):
        places = np.r_[start - reach : start, end : end + reach]
        inside = (places >= first) & (places < last)
        nearby = np.bincount(text[places[inside]], decay[inside], n_words)
        scores = reference.score(
            mass, weights, vectors, bag_rows[bags[target]], nearby, text[start:end]
        )
        expected = scores[slice(*group_offsets[groups[target] :][:2])]
        np.testing.assert_allclose(out[slice(*offsets[target:][:2])], expected, 1e-4, 1e-3)


def test_choices_within_rows():
    values, offsets = np.array([1.0, 3, 3, 900, -900]), np.array([0, 3, 3, 5])
    assert overlap.best_in_rows(values, offsets).tolist() == [1, -1, 0]
    expected = [*special.softmax(values[:3]), 1, 0]
    np.testing.assert_allclose(overlap.softmax_rows(values, offsets), expected)
