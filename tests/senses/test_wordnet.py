import pickle
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast._kernels import wordnet_files
from semvec_fast.reference import wordnet_files as reference
from semvec_fast.senses import database

TINY = dict.fromkeys(database.FILES, "  1 The licence.\n") | {
    "data.noun": "  1 The licence.\n"
    "00000020 05 n 01 animal 0 001 ~ 00000090 n 0000 | a living thing  \n"
    '00000090 05 n 02 goose 0 Wild_goose a 001 @ 00000020 n 0000 | a bird; "geese honk"  \n',
    "index.noun": "animal n 1 1 ~ 1 0 00000020  \ngoose n 1 1 @ 1 1 00000090  \n"
    "wild_goose n 1 1 @ 1 0 00000090  \n",
    "noun.exc": "geese goose\n",
    "cntlist.rev": "goose%1:05:00:: 1 7\n",
}


def write_database(folder, changes=None):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (TINY | (changes or {})).items():
        (folder / name).write_bytes(text.encode())
    return folder


def names(senses):
    return [sense.name for sense in senses]


def test_a_sense_has_all_its_parts(wordnet):
    sense = wordnet.sense("port.n.04")
    assert (sense.key, sense.lemma, sense.pos, sense.number) == ("port%1:06:02::", "port", "n", 4)
    assert sense.gloss.startswith("the left side of a ship")
    assert (sense.synonyms, sense.frequency) == (("larboard",), 1)
    assert wordnet.sense(sense.key) == sense == wordnet.senses("Ports", "NOUN")[3]
    assert wordnet.sense("bank.n.01").examples[0] == "they pulled the canoe up on the bank"


def test_satellites_are_adjectives_and_have_their_head_in_the_key(wordnet):
    sense = wordnet.sense("above%5:00:00:preceding:00")
    assert (sense.pos, sense.frequency) == ("a", 13)  # the count list spells it preceding(a)
    assert sense == wordnet.sense("above.s.01") == wordnet.senses("above", "a")[0]


def test_nearly_all_counted_keys_are_rebuilt_from_the_data_files(wordnet):
    """The count list is an independent source of keys, though a few are from older versions."""
    listed = list(wordnet._frequencies)[::20]
    lemmas = {key.partition("%")[0] for key in listed}
    rebuilt = {sense.key for lemma in lemmas for sense in wordnet.senses(lemma)}
    assert len(rebuilt.intersection(listed)) > 0.93 * len(listed)


@pytest.mark.parametrize(
    ("word", "pos", "lemmas"),
    [
        ("banks", "v", ["bank"]),
        ("sung", "v", ["sing"]),
        ("Geese", None, ["goose"]),
        ("glasses", "n", ["glasses", "glass"]),
        ("larger", "JJR", ["larger", "large"]),
        ("took place", "v", ["take_place"]),
        ("boss", "n", ["boss"]),
        ("xyzzy", None, []),
        ("", None, []),
        ("a_" * 5000, None, []),
    ],
    ids=lambda value: str(value)[:12],
)
def test_lemmas(wordnet, word, pos, lemmas):
    assert wordnet.lemmas(word, pos) == lemmas


def test_relations(wordnet):
    assert names(wordnet.hypernyms("dog.n.01")) == ["canine.n.02", "domestic_animal.n.01"]
    assert names(wordnet.hypernyms("einstein.n.01")) == ["physicist.n.01"]
    assert "puppy.n.01" in names(wordnet.related("dog.n.01", "hyponym"))
    assert names(wordnet.related("snore.v.01", "entailment")) == ["sleep.v.01"]
    # These two share a synset, and each has an antonym of its own.
    assert names(wordnet.related("large.a.01", "antonym")) == ["small.a.01"]
    assert names(wordnet.related("big.a.01", "antonym")) == ["little.a.01"]


def test_similarity(wordnet):
    assert wordnet.similarity("dog.n.01", "cat.n.01") == pytest.approx(24 / 28)  # at carnivore
    assert wordnet.similarity("port.n.04", "larboard.n.01") == 1
    assert wordnet.similarity("dog.n.01", "run.v.01") == 0


def test_bad_queries_are_named(wordnet):
    for name in ("port.n.06", "port.n.00", "port%1:99:00::", "port", "ports.n.01"):
        with pytest.raises(KeyError, match="no sense"):
            wordnet.sense(name)
    with pytest.raises(ValueError, match=r"pos .*'x'"):
        wordnet.senses("port", "x")
    with pytest.raises(ValueError, match="relation"):
        wordnet.related("port.n.01", "cousin")
    with pytest.raises(TypeError, match="string"):
        wordnet.lemmas(None)


@pytest.mark.simd
def test_the_parsers_equal_their_references(wordnet):
    files = database.read_database(wordnet.path)
    for pos, ending in database.FILE_ENDINGS.items():
        for kind in ("data", "index"):
            content = b"\n".join(files[f"{kind}.{ending}"].split(b"\n")[::25])
            ours, expected = (
                getattr(module, f"parse_{kind}")(content, ord(pos))
                for module in (wordnet_files, reference)
            )
            assert ours[0] == expected[0]
            for got, wanted in zip(ours[1:], expected[1:], strict=True):
                np.testing.assert_array_equal(got, wanted)


@given(
    st.integers(0, 170), st.integers(0, 170), st.sampled_from([b"", b'"', b" ", b"\n", b"99", b"|"])
)
def test_any_cut_is_parsed_or_refused(start, length, insert):
    for name, parse in (("data", wordnet_files.parse_data), ("index", wordnet_files.parse_index)):
        content = TINY[f"{name}.noun"].encode()
        with suppress(ValueError):
            text, *_ = parse(content[:start] + insert + content[start + length :], ord("n"))
            assert len(text) <= len(content)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_folder_with_either_line_end(tmp_path, line_end):
    changes = {name: text.replace("\n", line_end) for name, text in TINY.items()}
    tiny = sv.WordNet(write_database(tmp_path / "dict", changes).parent)
    [goose] = tiny.senses("geese")
    assert (goose.gloss, goose.examples, goose.frequency) == ("a bird", ("geese honk",), 7)
    assert tiny.senses("wild goose")[0].key == "wild_goose%1:05:10::"
    assert sv.Lesk(tiny).disambiguate(["the", "geese"], 1).sense == goose


def test_nltk_zip_is_found_and_absence_is_explained(tmp_path, monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    places = [place for place in database._usual_places() if place.is_relative_to(tmp_path)]
    monkeypatch.setattr(database, "_usual_places", lambda: places)
    with pytest.raises(FileNotFoundError, match="apt install wordnet-base"):
        sv.WordNet()
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora/wordnet.zip", "w") as archive:
        for name, text in TINY.items():
            archive.writestr(f"wordnet/{name}", text)
    assert sv.WordNet().lemmas("geese") == ["goose"]
    with pytest.raises(FileNotFoundError, match="elsewhere"):
        sv.WordNet(tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("data.noun", "02 goose", "09 goose", r"data\.noun is damaged \(line 3"),
        ("data.noun", "@ 00000020", "@ 00000021", "00000021 n is missing"),
        ("index.noun", "goose n 1", "goose n 4", r"index\.noun is damaged \(line 2"),
        ("index.noun", TINY["index.noun"], "", "cut short"),
    ],
)
def test_damage_is_located(tmp_path, name, old, new, message):
    with pytest.raises(ValueError, match=message):
        sv.WordNet(write_database(tmp_path, {name: TINY[name].replace(old, new)}))


def test_saving_keeps_only_the_place(tmp_path, monkeypatch):
    tiny = sv.WordNet(write_database(tmp_path / "first"))
    assert len(pickle.dumps(tiny)) < 1000
    assert pickle.loads(pickle.dumps(tiny)).senses("goose") == tiny.senses("goose")
    tiny.save(tmp_path / "saved")
    monkeypatch.setenv("WNSEARCHDIR", str((tmp_path / "first").rename(tmp_path / "moved")))
    assert sv.load(tmp_path / "saved").path == tmp_path / "moved"


def test_a_negative_count_is_damage(tmp_path):
    with pytest.raises(ValueError, match=r"cntlist\.rev is damaged"):
        sv.WordNet(write_database(tmp_path, {"cntlist.rev": "goose%1:05:00:: 1 -7"})).senses(
            "goose"
        )


def test_a_name_that_its_synset_lacks_is_damage(tmp_path):
    changes = {"data.noun": TINY["data.noun"].replace("02 goose", "02 geose")}
    with pytest.raises(ValueError, match="is damaged"):
        sv.WordNet(write_database(tmp_path, changes)).senses("goose")


@pytest.mark.parametrize("at", [8, 10, 42])  # a member's flags, compression method and place
def test_a_damaged_zip_is_named(tmp_path, at):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name, text in TINY.items():
            archive.writestr(name, text)
    content = bytearray((tmp_path / "wordnet.zip").read_bytes())
    content[content.index(b"PK\x01\x02") + at] ^= 0x4D
    (tmp_path / "wordnet.zip").write_bytes(content)
    with pytest.raises(ValueError, match=r"wordnet\.zip is damaged"):
        sv.WordNet(tmp_path)
