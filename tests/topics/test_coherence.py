import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semvec_fast.reference import coherence as twin
from semvec_fast.topics import coherence as module
from semvec_fast.topics.coherence import coherence
from tests.planted import THEMES, themed_texts

LETTERS = st.sampled_from("abcdefgh")


@pytest.mark.simd
@given(
    documents=st.lists(st.lists(LETTERS, max_size=30), min_size=1, max_size=6).filter(any),
    topics=st.lists(st.lists(LETTERS | st.just("absent"), max_size=18), max_size=3),
    measure=st.sampled_from(["npmi", "umass"]),
    window=st.sampled_from([2, 3, 10, 1000]),
    span=st.sampled_from([1, 7, 1000]),
    n_jobs=st.sampled_from([1, 3]),
)
def test_equals_the_brute_force_twin(documents, topics, measure, window, span, n_jobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_MAX_SPAN", span)
        scores = coherence(documents, topics, measure, window=window, n_jobs=n_jobs)
    np.testing.assert_allclose(
        scores, twin.coherence(documents, topics, measure, window), atol=1e-9
    )


@pytest.mark.simd
def test_long_documents_equal_the_twin():
    documents = [text.split() for text in themed_texts(4, length=200)]
    topics = [["apple", "pear", "iron"], ["tin", "iron"]]
    expected = twin.coherence(documents, topics, "npmi", 10)
    np.testing.assert_allclose(coherence(documents, topics), expected)


@pytest.mark.parametrize(("measure", "name"), [("npmi", "c_npmi"), ("umass", "u_mass")])
def test_equals_gensim_where_no_word_repeats(measure, name):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    rng = np.random.default_rng(0)
    words = [f"w{number}" for number in range(60)]
    texts = [rng.permutation(words)[: rng.integers(0, 25)].tolist() for _ in range(80)]
    topics = [words[:6], words[4:10]]
    peer = CoherenceModel(
        topics=topics, texts=texts, dictionary=Dictionary(texts), coherence=name, processes=1
    )
    np.testing.assert_allclose(coherence(texts, topics, measure), peer.get_coherence_per_topic())


def test_a_word_counts_while_any_copy_is_in_the_window():
    # The windows are aab, abx, bxx and xxx: a is in two, b in three, and both in two.
    [score] = coherence([list("aabxxx")], [["a", "b"]], window=3)
    assert score == pytest.approx(math.log((2 / 4) / (2 / 4 * 3 / 4)) / -math.log(2 / 4))


def test_an_absent_word_gets_the_lowest_finite_score():
    topics = [["a", "absent"], ["absent", "a"]]
    assert coherence([["a", "b"]], topics).tolist() == [-1, -1]
    assert coherence([["a", "b"]], topics, "umass") == pytest.approx(math.log(1e-12))


@pytest.mark.parametrize("measure", ["npmi", "umass"])
def test_a_theme_beats_a_mixture(measure):
    topics = [THEMES["fruit"].split(), ["apple", "iron", "robin", "pear"]]
    theme, mixture = coherence(themed_texts(), topics, measure)
    assert theme > mixture + 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "c_v"}, "measure"),
        ({"window": 1}, "window"),
        ({"top_words": ["a", "b"]}, "topic 0 is 'a'"),
        ({"top_words": [["a"], [("a", 0.5)]]}, "topic 1"),
        ({"top_words": None}, "top_words"),
        ({"corpus": [[]]}, "no words"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        coherence(**{"corpus": [["a", "b"]], "top_words": [["a", "b"]]} | options)
