"""Phrases against its twin and gensim."""

import pickle

import numpy as np
import pytest
from gensim.models.phrases import Phrases as GensimPhrases
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import semvec_fast as sv
from semvec_fast.reference import phrases as reference
from semvec_fast.text import id_arrays, phrases
from semvec_fast.text.inputs import as_prepared_corpus


def city_texts():
    rng = np.random.default_rng(0)
    pieces = ["New York City", "ice cream", *(f"w{n}" for n in range(40))]
    return [" ".join(rng.choice(pieces, n)) for n in rng.integers(0, 30, 200)]


@pytest.mark.simd
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "c", "a_b"]), max_size=30), max_size=8),
    st.integers(1, 3),
    st.sampled_from([-1, -0.0713, 0.1371]),
    st.integers(1, 70),
)
def test_agrees_with_the_twin_at_any_block_size(lists, min_count, threshold, block_tokens):
    lists = [*lists, ["a"]]
    expected = reference.score_pairs(lists, min_count, threshold)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(id_arrays, "BLOCK_TOKENS", block_tokens)
        patch.setattr(phrases, "PAIRS_PER_PASS", 40)
        model = sv.Phrases(min_count, threshold=threshold, n_jobs=1)
        merged = model.fit_transform(iter(lists))
    assert model.phrases_ == pytest.approx(expected)
    assert list(merged) == [reference.merge(tokens, expected) for tokens in lists]
    assert list(merged) == list(map(model.merge, lists))
    assert len(set(merged.words)) == len(merged.words)


def test_one_sentence_is_filtered_as_the_corpus_was():
    corpus = sv.Corpus.from_tokens([["new", f"rare{n}", "york"] for n in range(9)] + [["a"] * 9])
    model = sv.Phrases().fit(corpus.filter(min_count=2))
    assert model.merge(["new", "rare0", "york"]) == ["new_york"]
    with pytest.raises(TypeError, match="list of strings"):
        model.merge("new york")
    with pytest.raises(NotFittedError):
        sv.Phrases().merge([])


@pytest.mark.usefixtures("small_batches")
def test_agrees_with_gensim(monkeypatch):
    monkeypatch.setattr(phrases, "PAIRS_PER_SORT", 512)
    lists = [text.split() for text in city_texts()]
    peer = GensimPhrases(lists, min_count=3, threshold=0.1, scoring="npmi")
    model = sv.Phrases(3, threshold=0.1, n_jobs=3).fit(lists)
    scores = {"_".join(pair): score for pair, score in model.phrases_.items()}
    assert scores == pytest.approx(peer.export_phrases())
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert list(model.transform(lists)) == [peer[tokens] for tokens in lists]


def test_merges_are_remembered_chained_and_saved(tmp_path):
    pairs = sv.Phrases().fit(city_texts())
    assert set(pairs.phrases_) == {("new", "york"), ("york", "city"), ("ice", "cream")}
    sv.Phrases(delimiter="+").fit_transform(pairs.transform(city_texts())).save(tmp_path / "c")
    preparation = sv.load(tmp_path / "c").preparation
    expected = ["ice_cream", "in", "new_york+city"]
    assert preparation("Ice cream in New York City") == expected
    assert list(as_prepared_corpus(["", "ice cream in new york city"], preparation)) == [
        [],
        expected,
    ]
    pairs.save(tmp_path / "p")
    for copy in (sv.load(tmp_path / "p"), pickle.loads(pickle.dumps(pairs))):
        assert copy.phrases_ == pairs.phrases_
        assert copy.transform(["NEW york"])[0] == ["new_york"]


@pytest.mark.parametrize("learns_from_filtered", [True, False])
def test_new_text_is_filtered_before_merging_as_the_corpus_was(learns_from_filtered, tmp_path):
    texts = [*city_texts(), "new rare york", "ice scarce cream"]
    whole = sv.Corpus.from_texts(texts)
    filtered = whole.with_vocabulary([w for w in whole.words if w not in ("rare", "scarce")])
    model = sv.Phrases().fit(filtered if learns_from_filtered else whole)
    model.transform(filtered).save(tmp_path / "c")
    merged = sv.load(tmp_path / "c")
    assert merged[-2] == ["new_york"]
    assert list(as_prepared_corpus(texts, merged.preparation)) == list(merged)
    assert (list(model.transform(texts)) == list(merged)) == learns_from_filtered


def test_pairs_stay_within_sentences():
    corpus = sv.Corpus.from_texts(["go on. go on."] * 9 + ["we go. on it"], sentences=True)
    model = sv.Phrases(threshold=-1)
    merged = model.fit_transform(corpus)
    assert list(model.phrases_) == [("go", "on")]
    assert (merged[0], merged[-1]) == (["go_on"] * 2, ["we", "go", "on", "it"])
    assert np.unique(merged.sentence_offsets).tolist() == [*range(19), 20, 22]


def test_feeds_a_pipeline():
    pipeline = clone(make_pipeline(sv.Phrases(), sv.LDA(n_topics=2, n_iter=2))).fit(city_texts())
    assert "ice_cream" in pipeline[-1].words_
    assert pipeline.transform(["ice cream"]).shape == (1, 2)


def test_bad_use_is_explained():
    for options in ({"min_count": 0}, {"threshold": 10}, {"delimiter": b"_"}):
        with pytest.raises((TypeError, ValueError), match=next(iter(options))):
            sv.Phrases(**options).fit(["a b"])
    with pytest.raises(ValueError, match="no tokens"):
        sv.Phrases().fit([""])
    with pytest.raises(NotFittedError):
        sv.Phrases().transform(["a b"])
    with pytest.raises(TypeError, match="token lists"):
        sv.Phrases().fit([["a", "b"]]).transform(["a b"])
