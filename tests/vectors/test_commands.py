import zipfile

import pytest

import semvec_fast as sv
from semvec_fast.cli import main
from tests.cases.vectors import themed_vectors
from tests.planted import THEME_OF, themed_texts


@pytest.fixture
def semvec(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    themed_vectors().write("vectors.bin")

    def run(command):
        status = main(command.split())
        out, error = capsys.readouterr()
        assert status == bool(error)
        return error or [line.split("\t") for line in out.splitlines()]

    return run


def test_similar_opens_every_kind_of_file(semvec):
    model = sv.Word2Vec(8, subsample=0, epochs=20, random_state=0).fit(themed_texts())
    model.save("model")
    model.vectors_.save("saved")
    model.vectors_.write("text.gz")
    lines = semvec("similar text.gz iron -k 7")
    assert [THEME_OF[word] for _, word in lines] == ["metal"] * 7
    assert semvec("similar model iron -k 7") == semvec("similar saved IRON -k 7") == lines


def test_similar_adds_and_subtracts(semvec):
    [(cosine, word)] = semvec("similar vectors.bin pear owl --minus apple -k 1")
    [expected] = themed_vectors().analogy("apple", "pear", "owl")
    assert (word, float(cosine)) == (expected[0], pytest.approx(expected[1], abs=1e-4))
    assert len(semvec("similar vectors.bin apple --limit 3")) == 2


def test_evaluate_tells_the_tasks_apart(semvec, tmp_path):
    best = themed_vectors().analogy("apple", "pear", "owl")[0][0]
    files = {
        "pairs": "a,b,rating\napple,pear,9\napple,owl,1\napple,x,5\n",
        "synonyms": "apple pear owl tin lead\n",
        "context": "1\ttin\tn\tlead\tn\t<b>tin</b>\t<b>lead</b>\t9\n"
        "2\ttin\tn\towl\tn\t<b>tin</b>\t<b>owl</b>\t1\n",
        "analogies": f": known\napple pear owl {best}\n: other\nw x y z\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert semvec("evaluate vectors.bin " + " ".join(files))[1:] == [
        ["1.0000", "spearman", "66.7%", "2/3", "pairs", "pairs"],
        ["1.0000", "accuracy", "100.0%", "1/1", "synonyms", "synonyms"],
        ["1.0000", "spearman", "100.0%", "2/2", "context", "context"],
        ["1.0000", "accuracy", "50.0%", "1/2", "analogies", "analogies"],
        ["1.0000", "accuracy", "100.0%", "1/1", "analogies", "analogies: known"],
        ["-", "accuracy", "0.0%", "0/1", "analogies", "analogies: other"],
    ]


def test_errors_are_one_line(semvec, tmp_path):
    (tmp_path / "four").write_text("apple pear owl tin\n")
    sv.Corpus.from_texts(["apple"]).save("corpus")
    assert "did you mean 'apple'" in semvec("similar vectors.bin aple")
    with zipfile.ZipFile("download.zip", "w") as archive:
        archive.write("vectors.bin")
    assert "unpack it" in semvec("similar download.zip apple")
    assert "No such file" in semvec("similar missing apple")
    assert "no word vectors" in semvec("similar corpus apple")
    assert "nonsense" in semvec("similar vectors.bin apple --encoding nonsense")
    assert "--task" in semvec("evaluate vectors.bin four")
    assert semvec("evaluate vectors.bin four --task synonyms")[1][0] == "1.0000"
