import pytest

import semvec_fast as sv
from semvec_fast.cli import main
from semvec_fast.cli._vectors import open_vectors
from tests.planted import THEME_OF, themed_texts


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(themed_texts(300)))
    return tmp_path / "corpus.txt"


def embed(*arguments):
    return main(["embed", *map(str, arguments)])


@pytest.mark.parametrize(
    ("output", "options"),
    [
        ("out.vec", "--subsample 0"),
        ("out.bin.gz", "--method cbow --subsample 0 --sentences --keep-case"),
        ("out.semvec", "--method glove"),
        ("out.txt", "--method ppmi-svd --phrases"),
    ],
)
def test_each_method_finds_the_themes(corpus, tmp_path, capsys, output, options):
    assert embed(corpus, "-o", tmp_path / output, "--dim", 6, "--seed", 0, *options.split()) == 0
    assert "24 words × 6 dimensions" in capsys.readouterr().err
    assert THEME_OF[open_vectors(tmp_path / output).most_similar("owl")[0][0]] == "bird"


def test_the_command_equals_the_library(corpus, tmp_path):
    embed(corpus, "-o", tmp_path / "out.semvec", "--seed", 1, "--quiet")
    expected = sv.Word2Vec(random_state=1).fit(themed_texts(300)).vectors_
    assert (sv.load(tmp_path / "out.semvec").matrix == expected.matrix).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt -o out.vec", "missing.txt"),
        ("corpus.txt -o ./corpus.txt", "is an input"),
        (". -o corpus.txt", "is an input"),
        ("corpus.txt -o no/folder.vec", "No such folder"),
        ("corpus.txt -o out.vec --dim 0", "dim must be at least 1"),
        ("corpus.txt -o out.vec --min-count 9999", "lower --min-count"),
        ("corpus.txt -o X.csv", "X.csv must end in .txt"),
        ("corpus.txt -o out.vec --method glove --negative 3", "has no --negative"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(
    corpus, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(corpus.parent)
    before = corpus.read_bytes()
    assert embed(*arguments.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_bytes() for path in corpus.parent.iterdir()] == [before]
