import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast.reference import contexts as reference
from semvec_fast.senses import context_index
from semvec_fast.senses.context_index import BACKOFF, OFFSETS, REACH, ContextIndex

TEXTS = [
    *["She addressed the crowd at the rally."] * 3,
    "She addressed the strikers at the rally.",
    "He met the mayor at noon.",
    "The end.",
]
WINES = ("wine", "wine", "sherry", "vermouth", "muscatel", "marsala", "madeira", "claret")
SENTENCE = ["She", "addressed", "the", "audience", "at", "the", "rally", "."]


def test_longer_contexts_come_first():
    selectors = sv.Selectors().fit(TEXTS)
    assert selectors.find(SENTENCE, 3, k=3) == [
        ("crowd", 3, "she addressed the * at the rally"),
        ("strikers", 1, "she addressed the * at the rally"),
        ("mayor", 1, "the * at"),
    ]
    assert [found.word for found in selectors.find(SENTENCE, 3, k=10**9)[3:]] == ["rally", "end"]
    assert selectors.find(SENTENCE, 3, k=0) == selectors.find(["zzz", "yyy", "xxx"], 1) == []


def test_the_target_itself_is_left_out():
    tokens = [*SENTENCE[:3], "Crowd", *SENTENCE[4:]]
    assert sv.Selectors().fit(TEXTS).find(tokens, 3, k=1)[0].word == "strikers"


def test_contexts_stop_at_the_ends_of_sentences():
    text, query = ["Cats purr. Dogs bark."], (["purr", "x", "zzz"], 1)
    assert sv.Selectors().fit(text).find(*query)[0].word == "dogs"
    assert sv.Selectors().fit(sv.Corpus.from_texts(text, sentences=True)).find(*query) == []


def test_queries_are_prepared_as_the_corpus_was():
    stemmed = sv.Selectors(tokenizer=sv.Tokenizer(stemmer="english")).fit(TEXTS)
    assert stemmed.find(SENTENCE, 3)[0] == ("crowd", 3, "she address the * at the ralli")
    literal = sv.Selectors().fit([["A", "b", "C"], ["a", "d", "c"]])
    assert literal.find(["A", "x", "C"], 1) == [("b", 1, "A * C")]


@pytest.mark.simd
@given(st.integers(0, 99), st.integers(2, 12), st.integers(1, 6), st.integers(1, 3))
def test_the_index_equals_a_scan(seed, n_ids, k, n_threads):
    rng = np.random.default_rng(seed)
    text = rng.integers(n_ids, size=300, dtype=np.int32)
    slots = np.arange(REACH, len(text) - REACH, dtype=np.int32)
    around, own = rng.integers(-1, n_ids, (6, 6), np.int32), rng.integers(-1, n_ids, 6, np.int32)
    around[:3] = text[slots[:3, None] + OFFSETS[0]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(context_index, "_POSITIONS_PER_TASK", 70)
        patch.setattr(context_index, "_QUERIES_PER_TASK", 4)
        found = ContextIndex(text, slots, n_ids, n_threads).fillers(around, own, k, n_threads)
    for query, rows in enumerate(np.stack(found, axis=2).tolist()):
        word_at = dict(zip(OFFSETS[0], around[query], strict=True))
        contexts = [{at: word_at[at] for at in OFFSETS[row, :n]} for row, n in BACKOFF]
        expected = reference.fillers(text, slots, contexts, own[query], k)
        assert [tuple(row) for row in rows if row[1]] == expected


def test_dependency_triples(wordnet, tmp_path):
    drinks = [("drink", "obj", word) for word in WINES]
    triples = [*drinks, ("drink", "subj", "sailor"), ("reach", "obj", "city")]
    sv.Selectors(wordnet, k=7).fit_triples(iter(triples)).save(tmp_path / "saved")
    selectors = sv.load(tmp_path / "saved", corpus=triples)
    found = selectors.find(["port"], 0, 9, dependency=("drink", "obj"))
    assert found[0] == ("wine", 2, "drink * obj")
    assert found[7:] == [("sailor", 1, "drink *"), ("city", 1, "* obj")]
    assert selectors.disambiguate(["port"], 0, dependency=("drink", "obj")).name == "port.n.02"
    with pytest.raises(TypeError, match="dependency of target 0"):
        selectors.find(["port"], 0)
    with pytest.raises(TypeError, match="triple 1"):
        sv.Selectors().fit_triples([triples[0], ("drink", "wine")])


def test_selectors_choose_the_sense_that_they_resemble(wordnet):
    selectors = sv.Selectors(wordnet, k=7).fit(f"we sipped the {wine} at night" for wine in WINES)
    choice = selectors.disambiguate(["we", "sipped", "the", "port", "at", "night"], 3)
    assert choice.name == "port.n.02"
    assert {"sherry", "wine"} <= dict(choice.evidence).keys()
    assert selectors.disambiguate(["zzz", "port", "zzz"], 1).name == "port.n.01"


def test_a_saved_index_holds_no_text_and_needs_the_same_again(tmp_path):
    selectors, path = sv.Selectors().fit(TEXTS), tmp_path / "saved"
    selectors.save(path)
    assert b"strikers" not in path.read_bytes()
    assert np.load(path).files == ["manifest.json"]
    for same in (iter(TEXTS), list(sv.Corpus.from_texts(TEXTS))):
        assert sv.load(path, corpus=same).find(SENTENCE, 3) == selectors.find(SENTENCE, 3)
    with pytest.raises(ValueError, match="corpus="):
        sv.load(path)
    for other in (TEXTS[1:], [" ".join(TEXTS)], [t.replace("end", "fin") for t in TEXTS]):
        with pytest.raises(ValueError, match="not the one"):
            sv.load(path, corpus=other)
    with pytest.raises(ValueError, match="cannot index"):
        sv.load(path, corpus="texts.txt")


def test_misuse():
    with pytest.raises(ValueError, match="not fitted"):
        sv.Selectors().find(SENTENCE, 3)
    with pytest.raises(ValueError, match="0 tokens"):
        sv.Selectors().fit(["", "..."])
    with pytest.raises(ValueError, match="fit_triples"):
        sv.Selectors().fit(TEXTS).find(SENTENCE, 3, dependency=("address", "obj"))
