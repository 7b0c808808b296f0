import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.cli import main, sense


@pytest.fixture
def semvec(wordnet, lesk, monkeypatch, capsys):
    """Runs the command on the database that the tests have already read."""

    def new_lesk(inventory, vectors, simplified):
        return sv.Lesk(inventory, vectors, simplified=simplified) if vectors or simplified else lesk

    monkeypatch.setattr(sense, "WordNet", lambda folder: sv.WordNet(folder) if folder else wordnet)
    monkeypatch.setattr(sense, "Lesk", new_lesk)
    return lambda *words: (main(["sense", *map(str, words)]), *capsys.readouterr())


def test_one_word_by_its_lemma(semvec):
    status, out, _ = semvec("Two banks refused the mortgage.", "bank", "--all", "--pos", "n")
    lines = out.splitlines()
    assert (status, len(lines)) == (0, 12)
    assert lines[0].startswith("banks: bank.n.02 (bank%1:14:00::), score 0.")
    assert lines[1].startswith("  a financial institution")
    assert lines[2].startswith("  evidence: mortgage")


def test_a_phrase_and_every_word(semvec):
    assert semvec("It took place here", "take place")[1].startswith("took place: take_place.v.01")
    blocks = semvec("The geese flew south.", "--simplified")[1].split("\n\n")
    assert [block.partition(":")[0] for block in blocks] == ["geese", "flew", "south"]


def test_vectors_from_a_file(semvec, tmp_path):
    words = ["wine", "dessert", "zzz", "seaport", "country", "ship"]
    sv.WordVectors(words, np.eye(2).repeat(3, axis=0)).write(tmp_path / "v.txt")
    assert "port.n.02" in semvec("the zzz port", "port", "--vectors", tmp_path / "v.txt")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["port", "He saw the port"], "not in the sentence"),
        (["He saw the port", ""], "not in the sentence"),
        (["He saw the xyzzy", "xyzzy"], "no sense of 'xyzzy'"),
        (["of the"], "no content word"),
        (["the port", "port", "--pos", "z"], "pos must be"),
        (["the port", "--pos", "n"], "name the word"),
        (["the port", "port", "--wordnet", "nowhere"], "apt install wordnet-base"),
    ],
)
def test_errors_take_one_line(semvec, words, message):
    status, out, error = semvec(*words)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert message in error


def test_contractions_stay_whole_and_a_named_lemma_is_kept(semvec):
    out = semvec("I won’t leave the bank's door")[1]
    assert [line.split(":")[0] for line in out.splitlines() if line[:1].strip()] == [
        "leave",
        "bank",
        "door",
    ]
    assert semvec("at five o'clock", "o'clock")[1].startswith("o'clock: o'clock.r.01")
    assert "leave." not in semvec("the leaves fell", "leaf", "--all")[1]
