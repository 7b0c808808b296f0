# ruff: noqa: SIM905 (sentences read better as strings)
import gzip
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast.senses import scoring
from semvec_fast.text.stop_words import ENGLISH

MORTGAGE = (
    "The bank can guarantee deposits will eventually cover future tuition costs because it "
    "invests in adjustable-rate mortgage securities"
).split()
RIVER = "We fished from the bank of the muddy river".split()
GLOSSARY = {
    "port": {"tcp": "a numbered endpoint for network traffic", "usb": "a socket for a cable"},
    "Hard drive": ["a disk that stores files", "a tiring journey by car"],
}


def sentence(tokens, index, **fields):
    return {"tokens": tokens, "targets": [{"index": index, **fields}]}


@pytest.fixture(scope="module")
def examples(wordnet):
    """WordNet's own examples, each shifted to the next word so that overlaps are partial."""
    words = ["bank", "run", "light", "play", "line", "hard", "well"]
    texts = [text for word in words for s in wordnet.senses(word) for text in s.examples[:1]]
    tokens = [re.findall("[A-Za-z]+", text) for text in texts]
    return [
        {"document": n // 9, **sentence([*a, words[n % 7], *b], len(a))}
        for n, (a, b) in enumerate(zip(tokens, tokens[40:], strict=False))
    ]


def test_simplified_solves_the_textbook_case(simplified):
    choice = simplified.disambiguate(MORTGAGE, 1, pos="n")
    assert (choice.name, choice.score) == ("bank.n.02", 2)
    assert choice.evidence == [("deposits", 1), ("mortgage", 1)]


@pytest.mark.simd
def test_simplified_equals_set_intersection(simplified, wordnet, examples):
    for record, choice in zip(examples, simplified.disambiguate_batch(examples), strict=True):
        target = record["tokens"][record["targets"][0]["index"]]
        context = {token.lower() for token in record["tokens"]} - {*ENGLISH, "t", target}
        expected = {
            sense: len(
                context & {*re.findall(r"\w+", " ".join([sense.gloss, *sense.examples]).lower())}
            )
            for sense in wordnet.senses(target)
        }
        assert dict(choice.ranking) == expected
        best = [sense for sense in expected if expected[sense] == choice.score]
        assert choice.sense.frequency == max(sense.frequency for sense in best)


def test_no_overlap_gives_the_first_sense_and_satellites_are_adjectives(simplified, lesk):
    for model in (simplified, lesk):
        assert model.disambiguate(["zzz", "banks"], 1, "bank", "n").name == "bank.n.01"
        assert model.disambiguate(["huge"], 0, pos="a").key == "huge%5:00:01:large:00"
    assert simplified.disambiguate(["zzz", "run"], -1).name == "run.v.01"


def test_the_default_gives_probabilities_and_evidence(lesk):
    choice = lesk.disambiguate(MORTGAGE, 1)
    assert choice.name == "bank.n.02"
    assert choice.ranking[0] == (choice.sense, choice.score)
    assert sum(score for _, score in choice.ranking) == pytest.approx(1)
    assert {"deposits", "mortgage"} <= dict(choice.evidence).keys()
    assert lesk.disambiguate(RIVER, 4).evidence[0][0] == "river"


def test_related_glosses_count(lesk, wordnet):
    choice = lesk.disambiguate("the crane waded among the herons and egrets".split(), 1)
    assert "bird" in choice.gloss
    assert "heron" not in choice.gloss


def test_the_neighbours_suggest_the_part_of_speech_and_frame(lesk):
    assert lesk.disambiguate("they book the room".split(), 1).sense.pos == "v"
    assert lesk.disambiguate("the book is here".split(), 1).sense.pos == "n"
    assert lesk.disambiguate("we fly to Turkey".split(), 3).name == "turkey.n.02"


def test_the_rest_of_the_document_counts(lesk):
    tokens, rest = ["the", "bank"], "money loan deposit mortgage credit interest cash".split()
    assert lesk.disambiguate(tokens, 1).name == "bank.n.01"
    with_context = lesk.disambiguate(tokens, 1, context=rest)
    assert with_context.name == "bank.n.02"
    records = [
        {"document": "a", "tokens": rest, "targets": []},
        sentence(tokens, 1),
        {"document": "a", **sentence(tokens, 1)},
    ]
    apart, together = lesk.disambiguate_batch(records)
    assert (apart.name, together.ranking) == ("bank.n.01", with_context.ranking)


@pytest.mark.parametrize("name", ["lesk", "simplified"])
def test_a_choice_depends_on_neither_batch_nor_threads(name, examples, monkeypatch, request):
    lesk = request.getfixturevalue(name)
    monkeypatch.setattr(scoring, "_TARGETS_PER_TASK", 20)
    records = [{**record, "document": None} for record in examples]
    monkeypatch.setattr(scoring, "_CANDIDATES_PER_TASK", 200)
    monkeypatch.setattr(lesk._model(), "n_threads", 3)
    choices = lesk.disambiguate_batch(iter(records))
    with ThreadPoolExecutor(4) as pool:
        singles = [*pool.map(lambda r: lesk.disambiguate(r["tokens"], **r["targets"][0]), records)]
    assert choices.keys == [choice.key for choice in singles]
    assert [choice.score for choice in choices] == [choice.score for choice in singles]


def test_disambiguate_all_keeps_a_place_for_each_token(lesk):
    tokens = ["The", "bank", "is", "xyzzy", ",", "closed"]
    found = [choice and choice.sense.lemma for choice in lesk.disambiguate_all(tokens)]
    assert found[:5] == [None, "bank", None, None, None]
    tagged = lesk.disambiguate_all(tokens, ["DET", "NOUN", "VBZ", "NN", ",", "ADJ"])
    assert [choice and choice.sense.pos for choice in tagged] == [None, "n", "v", None, None, "a"]
    assert lesk.disambiguate_all([]) == lesk.disambiguate_batch([]).keys == []


@pytest.mark.parametrize("simple", [False, True])
def test_a_mapping_is_an_inventory(simple, tmp_path):
    sv.Lesk(GLOSSARY, simplified=simple).save(tmp_path / "saved")
    model = sv.load(tmp_path / "saved")
    assert model.disambiguate("plug the cable into both ports".split(), 5).key == "usb"
    assert model.disambiguate(["Port"], 0, pos="n").key == "tcp"
    copy = pickle.loads(pickle.dumps(model))
    assert copy.disambiguate(["a", "hard_drive", "by", "car"], 1).key == "hard_drive.02"


def test_a_generator_may_reuse_its_records():
    def sentences():
        record = {"tokens": ["it"], "targets": [{"index": 0}]}
        for lemma in ("port", "bank"):
            record["targets"][0]["lemma"] = lemma
            yield record

    choices = sv.Lesk({"port": ["a harbour"], "bank": ["a lender"]}).disambiguate_batch(sentences())
    assert [choice.gloss for choice in choices] == ["a harbour", "a lender"]


def test_choices_can_come_back_from_another_process():
    choice = sv.Lesk(GLOSSARY).disambiguate(["cable", "port"], 1)
    copy = pickle.loads(pickle.dumps(choice))
    assert (copy.ranking, copy.evidence) == (choice.ranking, choice.evidence)


def test_a_mapping_matches_inflections_and_other_scripts():
    model = sv.Lesk({"port": ["a harbour", "sockets for cables"], "行": ["走路", "银行"]})
    assert model.disambiguate(["socket", "port"], 1).key == "port.02"
    assert model.disambiguate(["银", "行"], 1).key == "行.02"


def test_vectors_match_words_that_no_gloss_has():
    words = ["socket", "cable", "Plug", "network", "traffic", "packet"]
    vectors = sv.WordVectors(words, np.repeat([[1, 0], [0, 1]], 3, axis=0))
    model = sv.Lesk(GLOSSARY)
    assert model.disambiguate(["plug", "port"], 1).key == "tcp"
    choice = model.set_params(vectors=vectors).disambiguate(["plug", "port"], 1)
    assert (choice.key, [word for word, _ in choice.evidence]) == ("usb", ["plug"])


@given(st.lists(st.text(st.characters(), max_size=5), max_size=6), st.booleans())
def test_any_tokens_give_a_finite_score(tokens, simple):
    choice = sv.Lesk(GLOSSARY, simplified=simple).disambiguate([*tokens, "port"], -1)
    assert np.isfinite([choice.score, *dict(choice.evidence).values()]).all()


def test_a_very_long_sentence_is_read_whole(simplified, lesk):
    tokens = ["bank", *["zzz"] * 20_000, "\ud800\0" * 9999, "mortgage", "deposits", "lending"]
    assert simplified.disambiguate(tokens, 0, pos="n").score == 3
    assert lesk.disambiguate(tokens, 0, pos="n").name == "bank.n.02"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("the port", 1), TypeError, "split the text"),
        ((["port", None], 0), TypeError, "item 1"),
        ((["port"], 1), ValueError, "index must be at most 0"),
        ((["port"], "port"), TypeError, "index"),
        (([], 0), ValueError, "index"),
        ((["port"], 0, None, "x"), ValueError, "pos must be"),
        ((["port"], 0, ["port"]), TypeError, "lemma"),
        ((["xyzzy"], 0), KeyError, "xyzzy"),
    ],
)
def test_bad_queries_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        sv.Lesk(GLOSSARY).disambiguate(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inventory": "folder"}, "inventory must be"),
        ({"inventory": {}}, "empty"),
        ({"inventory": {"port": "a harbour"}}, "list of glosses"),
        ({"inventory": {"port": ["a"], "Port": ["b"]}}, "twice"),
        ({"vectors": {"a": [1]}}, "vectors must be"),
        ({"vectors": sv.WordVectors(["a"], [[1]]), "simplified": True}, "no vectors"),
        ({"simplified": "yes"}, "simplified"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sv.Lesk(GLOSSARY).set_params(**options).disambiguate(["port"], 0)


def test_evaluation_by_hand(tmp_path):
    records = [
        sentence(["cable", "port"], 1, pos="n", senses=["usb"]),
        sentence(["cable", "port"], 1, pos="NOUN", senses=["tcp", "usb"]),
        sentence(["port"], 0, pos="v", senses=["usb"]),
        sentence(["xyzzy"], 0, senses=["usb"]),
    ]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, records))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    report = sv.evaluate_senses(sv.Lesk(GLOSSARY), tmp_path / "a.jsonl.gz")
    assert (report.accuracy, report.first_sense, report.n_unknown) == (0.5, 0.25, 1)
    assert report.by_pos == {"n": (2, 1, 0.5), "v": (1, 0, 0)}
    assert str(report).splitlines()[1].split() == ["noun", "2", "100.0%", "50.0%"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "line 2 is not JSON"),
        ("[]", r"line 2: it is \[\]"),
        ('{"tokens": ["port"]}', "line 2: 'targets' is missing"),
        ('{"tokens": ["port"], "targets": [{"index": 3}]}', "line 2: index"),
        ('{"tokens": ["port"], "targets": [{"index": 0, "senses": "usb"}]}', "a list of the right"),
        ("", "no targets"),
    ],
)
def test_bad_sentences_are_located(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(ValueError, match=message):
        sv.evaluate_senses(sv.Lesk(GLOSSARY), tmp_path / "a.jsonl")


def test_a_glossarys_word_never_gets_the_senses_of_a_shorter_word():
    lesk = sv.Lesk({"route": ["a packet path"], "router": ["a device"], "print": ["to output"]})
    assert len(lesk.disambiguate("the router drops packets".split(), 1).ranking) == 1
    assert [bool(c) for c in lesk.disambiguate_all(["printer", "prints", "routes"])] == [0, 1, 1]
