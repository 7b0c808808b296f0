import csv
import errno
import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast.cli import main, topics
from tests.planted import THEME_OF, theme_labels, themed_texts

TEXTS = [f"The {text}, and it is of them" for text in themed_texts()]
FIT = "topics answers.csv --text-column answer --sweeps 60 --seed 0"


@pytest.fixture
def semvec(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [
        [-i, theme, text] for i, (theme, text) in enumerate(zip(theme_labels(), TEXTS, strict=True))
    ]
    with Path("answers.csv").open("w", newline="", encoding="utf-8-sig") as file:
        table = [["Survey"], ["id", "Theme", " Answer"], *rows, ["", "", ""], ["=1+1", "", ""]]
        csv.writer(file, delimiter=";").writerows(table)

    def semvec(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return semvec


def table(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_from_spreadsheet_to_folder(semvec):
    out, err = semvec(f"{FIT} --topics 8 --by theme -o deep/out")
    assert len(out.splitlines()) == 8
    assert "Removed 6 function words" in err
    listed, documents = table("deep/out/topics.csv"), table("deep/out/documents.csv")
    theme_of = {topic["name"]: THEME_OF[topic["top_words"].split()[0]] for topic in listed}
    assert [theme_of[row["main_topic"]] for row in documents[:-1]] == theme_labels()
    assert [row["id"] for row in documents] == [*map(str, range(0, -120, -1)), "'=1+1"]
    assert [row["Answer"] for row in documents] == [*TEXTS, ""]
    assert documents[-1]["main_topic"] == ""
    shares = [[float(row[name]) for name in theme_of] for row in documents[:-1]]
    np.testing.assert_allclose(shares, sv.load("deep/out/model.semvec").transform(TEXTS), atol=1e-5)
    assert '"name":"Theme"' in Path("deep/out/report.html").read_text("utf-8")
    semvec("apply deep/out answers.csv --text-column answer -o again.csv")
    assert table("again.csv") == documents


def test_plain_form_saves_the_model_and_says_how_many_topics(semvec):
    out, err = semvec(FIT)
    assert "Using 5 topics" in err
    model = sv.load("answers-topics.semvec")
    assert {line.split(maxsplit=2)[2] for line in out.splitlines()} == set(
        map(" ".join, model.top_words())
    )


def test_apply_uses_the_same_preparation(semvec):
    Path("stop.txt").write_text("Iron\n\ncopper\n")
    options = "--stem english --stop-words stop.txt --seed-words fruit=apples,pear"
    semvec(f"{FIT} --topics 3 {options} -o m.semvec")
    assert not {"iron", "copper", "apple"} & set(sv.load("m.semvec").words_)
    records = [{"text": "APPLES, cherries"}, {"text": "iron", "late": 1}]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, records)))
    out, err = semvec("apply m.semvec new.jsonl --text-column text")
    rows = list(csv.DictReader(out.splitlines()))
    assert [(row["main_topic"], row["late"]) for row in rows] == [("fruit", ""), ("", "1")]
    assert "1 had no known word" in err


def test_phrases_reach_the_report_and_new_files(semvec):
    lines = [text + " in New York" * (i % 3 == 0) for i, text in enumerate(TEXTS)]
    Path("a.txt").write_text("\n".join(lines))
    semvec("topics a.txt --phrases --topics 3 --sweeps 60 --seed 0 -o out")
    assert set(sv.load("out/model.semvec").words_) == {*THEME_OF, "new_york"}
    assert '["New York",' in Path("out/report.html").read_text("utf-8")
    Path("b.txt").write_text("new york\nyork new\n")
    assert "1 had no known word" in semvec("apply out b.txt").err


def test_word_limits(semvec):
    semvec(f"{FIT} --keep-all-words -o all.semvec")
    assert "the" in sv.load("all.semvec").words_
    semvec(f"{FIT} --keep-all-words --max-df 0.5 --seed-words a=Owl -o some.SEMVEC")
    assert set(sv.load("some.SEMVEC").words_) == set(THEME_OF)


def test_folder_of_files(semvec):
    Path("texts").mkdir()
    for number, text in enumerate(TEXTS[:30]):
        Path(f"texts/{number:02}.txt").write_text(text)
    assert "part of the input" in semvec("topics texts -o texts/out", 1).err
    semvec("topics texts --sweeps 20 -o out")
    assert [row["file"] for row in table("out/documents.csv")] == [f"{i:02}.txt" for i in range(30)]


def test_other_languages_lose_their_function_words(semvec):
    filler = "der {} und die {} ist nicht mit dem {}, aber wir haben das auch".format
    lines = [filler(*text.split()) if i % 3 else text for i, text in enumerate(themed_texts(60, 3))]
    Path("de.txt").write_text("\n".join(lines))
    semvec("topics de.txt --sweeps 5")
    assert set(sv.load("de-topics.semvec").words_) <= set(THEME_OF)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("topics missing.csv -o out", "missing.csv: No such file"),
        ("topics answers.csv -o out", "--text-column; its columns are 'id', 'Theme', 'Answer'"),
        (f"{FIT} --by region -o out", "no column 'region'; its columns are 'id', 'Theme'"),
        (f"{FIT} --by theme", "name a folder"),
        (f"{FIT} -o answers.csv", "is a file"),
        (f"{FIT} -o report.html", "takes a folder"),
        (f"{FIT} -o answers.csv/out", "answers.csv"),
        (f"{FIT} --seed-words a=kiwi -o deep/out", "'kiwi' is not in the input"),
        (f"{FIT} --min-df 1000", "leave no words"),
        (f"{FIT} --topics 70000", "--topics must be at most"),
        (f"{FIT} --seed-words a=kiwi", "--seed-words for 'a', 'kiwi' is not in the input"),
        (f"{FIT} --seed-words a=The --max-df 0.5", "--max-df removes the seed word 'The'"),
        (f"{FIT} --stem klingon", "klingon"),
        (f"{FIT} --encoding ascii", "--encoding"),
        ("apply answers.csv answers.csv", "answers.csv"),
        ("choose-topics answers.csv -o plot.txt", "must end in .png"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(semvec, command, message):
    last_line = semvec(f"{command} --quiet", 1).err
    assert message in last_line and last_line.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["answers.csv"]


def test_a_failure_while_writing_leaves_no_new_folder(semvec, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device", "documents.csv")

    monkeypatch.setattr(topics, "write_documents", fail)
    assert "No space" in semvec(f"{FIT} -o deep/out", 1).err
    assert [path.name for path in Path().iterdir()] == ["answers.csv"]


def test_inputs_are_never_overwritten(semvec):
    semvec(f"{FIT} -o out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    for command in (
        "topics out/documents.csv --text-column answer -o out",
        "apply out out/documents.csv --text-column answer -o out/documents.csv",
        "apply out answers.csv --text-column answer -o out/model.semvec",
    ):
        assert "is an input" in semvec(command, 1).err
    assert before == {path: path.read_bytes() for path in Path("out").iterdir()}


def test_choose_topics(semvec):
    out, _ = semvec(f"choose-{FIT} --topics 2 3 --runs 2 -o k.png")
    assert out.splitlines()[-1].split()[:2] == ["best", "3"]
    assert Path("k.png").read_bytes().startswith(b"\x89PNG")


def test_only_earlier_results_are_replaced(semvec):
    Path("documents.csv").write_text("mine")
    assert "documents.csv would be overwritten" in semvec(f"{FIT} -o .", 1).err
    assert Path("documents.csv").read_text() == "mine"
    for n_topics in (3, 4):
        semvec(f"{FIT} --topics {n_topics} -o out")
        assert len(table("out/topics.csv")) == n_topics


def test_inputs_with_dots_in_their_names_get_their_own_models(semvec):
    Path("a.2023.txt").write_text("\n".join(TEXTS))
    Path("a.2024.txt.gz").write_bytes(gzip.compress(Path("a.2023.txt").read_bytes()))
    for name in ("a.2023.txt", "a.2024.txt.gz"):
        semvec(f"topics {name} --sweeps 1")
        assert Path(f"{name[:6]}-topics.semvec").exists()


def test_stop_words_are_lines_whatever_the_ending(semvec):
    Path("stop.csv").write_text("iron\r\n")
    semvec(f"{FIT} --stop-words stop.csv")
    assert set(THEME_OF) - set(sv.load("answers-topics.semvec").words_) == {"iron"}
    Path("stop.csv").write_text("café", "cp1252")
    assert "save it as UTF-8" in semvec(f"{FIT} --stop-words stop.csv", 1).err


def test_shares_are_not_written_under_the_ending_of_another_format(semvec):
    semvec(f"{FIT} -o m.semvec")
    assert "as CSV" in semvec("apply m.semvec answers.csv --text-column answer -o a.xlsx", 1).err
