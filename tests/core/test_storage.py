import json
import re
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy import sparse

import semvec_fast as sv
from semvec_fast._core import archive
from semvec_fast._core.schema import Array, Sparse, Words, check_fields


@pytest.fixture
def vectors():
    return sv.WordVectors(["a", "b\udc80", "\0"], np.arange(12.0).reshape(3, 4), counts=[3, 2, 1])


def carry(value, path, **load_options):
    """The value after a trip through a file, as an option of an unfitted model."""
    sv.Word2Vec(frozen_words=value).save(path)
    return sv.load(path, **load_options).frozen_words


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, 0.1, float("inf"), "é\udc80"],
        {("a", 1): frozenset({"x"}), 2: {"y", 3}, "array": []},
        re.compile("a+", re.IGNORECASE),
        np.float32,
    ],
)
def test_values_come_back_equal(value, tmp_path):
    assert carry(value, tmp_path / "file") == value


def test_other_collections_become_lists(tmp_path):
    assert carry({"a": 1}.keys(), tmp_path / "file") == ["a"]


@pytest.mark.parametrize("mmap", [False, True])
def test_arrays_come_back_equal_and_aligned(mmap, tmp_path):
    dense = [np.arange(6).reshape(2, 3).T, np.zeros((0, 2)), np.array(["a", "bc"]), np.ones(9)[::2]]
    *arrays, matrix = carry([*dense, sparse.csr_matrix(dense[0])], tmp_path / "file", mmap=mmap)
    for loaded, saved in zip([*arrays, matrix.toarray()], [*dense, dense[0]], strict=True):
        np.testing.assert_array_equal(loaded, saved, strict=True)
    assert isinstance(arrays[3], np.memmap) == mmap
    assert not mmap or arrays[3].ctypes.data % 64 == 0


def test_a_function_is_not_saved_and_is_asked_for_by_name(tmp_path):
    with pytest.raises(ValueError, match=r"load\(path, frozen_words=\.\.\.\)"):
        carry(len, tmp_path / "file")("text")
    assert carry(len, tmp_path / "file", frozen_words=max) is max
    with pytest.raises(TypeError, match="no use for stemmer"):
        carry(len, tmp_path / "file", stemmer=max)


def test_a_damaged_file_is_refused_or_loads_unchanged(vectors, tmp_path):
    vectors.save(tmp_path / "file")
    whole, n_refused = (tmp_path / "file").read_bytes(), 0
    flipped = [whole[:i] + bytes([whole[i] ^ 0x14]) + whole[i + 1 :] for i in range(len(whole))]
    for content in flipped + [whole[:i] for i in range(0, len(whole), 7)]:
        (tmp_path / "damaged").write_bytes(content)
        try:
            loaded = sv.load(tmp_path / "damaged")
        except ValueError:
            n_refused += 1
        else:
            assert loaded.words == vectors.words
            np.testing.assert_array_equal(loaded.matrix, vectors.matrix)
    assert n_refused > len(whole) / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(version=2), "upgrade semvec_fast"),
        (
            lambda manifest: manifest["content"]["object"].update(kind="Popen"),
            "Popen.*does not know",
        ),
        (lambda manifest: manifest["content"]["object"]["fields"].update(save=1), "unknown"),
        (lambda manifest: manifest["content"]["object"].update(fields=None), "damaged"),
    ],
)
def test_a_foreign_manifest_is_refused(vectors, tmp_path, change, message):
    vectors.save(tmp_path / "file")
    with zipfile.ZipFile(tmp_path / "file") as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        new.writestr("manifest.json", json.dumps(manifest))
        for name in old.namelist()[1:]:
            new.writestr(name, old.read(name))
    with pytest.raises(ValueError, match=message):
        sv.load(tmp_path / "new")


@pytest.mark.parametrize(
    "wrong",
    [
        {"words": ["a", 1]},
        {"words": ["a"]},
        {"ids": np.array([0, 2], np.int32)},
        {"ids": np.array([-1], np.int32)},
        {"ids": np.array([0], np.int64)},
        {"rows": np.full((2, 3), np.nan)},
        {"rows": np.zeros((2, 4))},
        {"table": np.eye(2)},
        {"size": "2"},
        {"sizes": np.array([2**63 - 1])},
    ],
)
def test_fields_are_checked(wrong):
    schema = {
        "words": Words("n"),
        "ids": Array(np.int32, None, below="n"),
        "rows": Array(np.float64, "n", 3),
        "table": Sparse("n", "n"),
        "size": int,
        "sizes": Array(np.int64, None, minimum=0),
    }
    right = {"words": ["a", "b"], "ids": np.array([1], np.int32), "rows": np.zeros((2, 3))}
    right |= {"table": sparse.eye(2, format="csr"), "size": 2, "sizes": np.array([2**40])}
    check_fields(schema, right)
    with pytest.raises(ValueError, match=r"words|ids|rows|table|size"):
        check_fields(schema, right | wrong)


def test_a_model_that_load_would_refuse_does_not_replace_a_sound_file(tmp_path):
    model = sv.VariationalLDA(2, n_iter=1).fit([["a", "b"]])
    model.save(tmp_path / "file")
    model.alpha_ = model.alpha_ * np.nan
    with pytest.raises(ValueError, match="cannot be saved: alpha_ holds NaN"):
        model.save(tmp_path / "file")
    assert sv.load(tmp_path / "file").words_ == ["a", "b"]


def test_a_word2vec_file_is_pointed_to_its_reader(tmp_path):
    (tmp_path / "file").write_text("1 1\na 0.5\n")
    with pytest.raises(ValueError, match=r"WordVectors\.read"):
        sv.load(tmp_path / "file")


def test_objects_that_are_built_from_data_have_no_options_to_change():
    for kind in (sv.Corpus, sv.WordVectors, sv.DocumentIndex, sv.WordNet):
        assert not hasattr(kind, "set_params")


def test_save_never_replaces_a_folder(vectors, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(IsADirectoryError):
        vectors.save(tmp_path)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_mapped_file_can_be_saved_over_itself(vectors, tmp_path):
    vectors.save(tmp_path / "file")
    sv.load(tmp_path / "file", mmap=True).save(tmp_path / "file")
    np.testing.assert_array_equal(sv.load(tmp_path / "file").matrix, vectors.matrix)


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX limits")
@pytest.mark.parametrize("killed", [False, True])
def test_a_save_that_is_killed_or_out_of_space_leaves_the_earlier_file(vectors, tmp_path, killed):
    vectors.save(tmp_path / "file")
    code = f"""
import resource, signal, sys, numpy, semvec_fast as sv
large = sv.WordVectors(["a"], numpy.ones((1, 100_000)))
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
large.save(sys.argv[1])
"""
    result = subprocess.run([sys.executable, "-c", code, tmp_path / "file"], capture_output=True)
    assert result.returncode == (-signal.SIGXFSZ if killed else 1)
    assert sv.load(tmp_path / "file").words == vectors.words
    assert killed or [path.name for path in tmp_path.iterdir()] == ["file"]


def test_numpy_alone_can_read_the_arrays(vectors, tmp_path):
    vectors.save(tmp_path / "file")
    with np.load(tmp_path / "file") as members:
        np.testing.assert_array_equal(members["0"], vectors.matrix)
        assert json.loads(members["manifest.json"])["version"] == archive.FORMAT_VERSION
