import gzip
import struct
import tracemalloc
from itertools import chain, product

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast._kernels.vector_parsing import PADDING, parse_binary, parse_text
from semvec_fast._kernels.vector_printing import print_rows
from semvec_fast.reference import vectors as reference
from semvec_fast.vectors import reading, writing

FLOATS = struct.pack("<2f", 0.5, -1)


@pytest.fixture
def read(tmp_path):
    def read(content, name="vectors", **options):
        (tmp_path / name).write_bytes(content)
        return sv.WordVectors.read(tmp_path / name, **options)

    return read


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK", 300)
    monkeypatch.setattr(writing, "_VALUES_PER_TASK", 100)


def sample(n_words=200, dim=13):
    words = ["हिन्दी", "no\u00a0break", "\0", "42", *(f"w{n}" for n in range(n_words - 4))]
    return sv.WordVectors(words, np.random.default_rng(0).normal(size=(n_words, dim)))


def assert_holds(vectors, words, matrix):
    assert vectors.words == list(words)
    np.testing.assert_array_equal(vectors.matrix, np.float32(matrix))


@pytest.mark.simd
def test_every_kind_of_float_is_printed_so_that_it_comes_back():
    bits = np.random.default_rng(0).integers(2**32, size=50_000, dtype=np.uint32)
    tens = np.float32([10.0**exponent for exponent in range(-45, 39)])
    edges = [0, -0.0, np.finfo("f").max, *tens, *np.nextafter(tens, 0), *np.nextafter(tens, np.inf)]
    values = np.concatenate([bits.view(np.float32), np.float32(edges)])
    values = values[np.isfinite(values)][None]
    text = print_rows(b"w ", values, False).tobytes()
    assert reference.parse_text(text.decode(), values.size)[1].tobytes() == values.tobytes()
    assert parse_text(text + PADDING, values.size, 1)[1].tobytes() == values.tobytes()


@pytest.mark.simd
def test_usual_values_are_printed_as_numpy_prints_them():
    matrix = np.random.default_rng(0).normal(0, 0.5, (2, 2000)).astype(np.float32)
    matrix[1] = matrix[1].round(3)
    assert print_rows(b"a b ", matrix, False).tobytes().decode() == reference.print_text(
        "ab", matrix
    )


@pytest.mark.simd
@pytest.mark.parametrize("form", ["%f", "%.0f", "%+.3f", "%.16f", "%.17f", "%.30f", "%.18e", "%G"])
def test_every_number_format_is_read_as_python_reads_it(form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(70, 30)) * 10.0 ** rng.integers(-6, 3, (70, 30))
    text = "".join(
        f"{'w' * n}x {' '.join(form % x for x in row)}\n" for n, row in enumerate(values)
    )
    words, matrix, n_lines, failed = parse_text(text.encode() + PADDING, 30, 100)
    assert (words.decode().split(), n_lines, failed) == (
        reference.parse_text(text, 30)[0],
        70,
        False,
    )
    np.testing.assert_array_equal(matrix, reference.parse_text(text, 30)[1])


def test_exactly_the_finite_numbers_are_accepted():
    for field in map("".join, chain(*(product("09.-+e:", repeat=n) for n in range(1, 6)))):
        _, matrix, _, failed = parse_text(f"w {field}".encode() + PADDING, 1, 1)
        valid = reading._is_number(field.encode()) and abs(float(field)) < 3.4028235e38
        assert failed != valid
        assert failed or matrix[0, 0] == np.float32(float(field))


@given(st.binary(max_size=200), st.integers(1, 5))
def test_kernels_stay_within_any_bytes(data, dim):
    words, matrix, *_ = parse_text(data + PADDING, dim, 100)
    assert words.count(b"\n") == len(matrix)
    words, matrix, n_bytes = parse_binary(data, dim, 100)
    assert len(words) + matrix.nbytes <= n_bytes <= len(data)


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.bz2", "v.txt.xz"])
def test_we_and_gensim_read_back_what_we_write(name, tmp_path, small_chunks):
    vectors, path = sample(), tmp_path / name
    vectors.write(path, n_jobs=3)
    assert_holds(sv.WordVectors.read(path, n_jobs=3), vectors.words, vectors.matrix)
    for limit in (0, 1, 77, 500):
        first = sv.WordVectors.read(path, limit=limit)
        assert_holds(first, vectors.words[:limit], vectors.matrix[:limit])
    peer = KeyedVectors.load_word2vec_format(str(path), binary=".bin" in name)
    assert_holds(vectors, peer.index_to_key, peer.vectors)


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_we_read_what_gensim_writes(options, tmp_path, small_chunks):
    vectors = sample()
    vectors.to_gensim().save_word2vec_format(str(tmp_path / "v"), **options)
    assert_holds(sv.WordVectors.read(tmp_path / "v"), vectors.words, vectors.matrix)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("high_precision.kv.txt", {}),
        ("EN.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt", {}),
        ("test_glove.txt", {"no_header": True}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
    ],
)
def test_files_from_other_tools(name, options):
    peer = KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert_holds(sv.WordVectors.read(datapath(name)), peer.index_to_key, peer.vectors)


@pytest.mark.simd
@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 0.5 -1 \nb 0.5 -1 \n",
        b"a 0.5 -1\nb .5 -1.",
        b"1 2\na 0.5 -1\nb 0.5 -1\n",
        b"\xef\xbb\xbf2 2\r\n\r\na\t0.5\t-1\r\n  b  5e-1  -1\r\n\r\n",
        b"2 2\na " + FLOATS + b"\nb " + FLOATS + b"\n",
        b"2 2\na " + FLOATS + b"b " + FLOATS,
    ],
)
def test_layouts(content, read):
    assert_holds(read(content), "ab", [[0.5, -1]] * 2)


def test_words_may_hold_spaces(read):
    words = ["route 66", ". . .", "at a@b.c", "a\u00a0b", "\u2028", "", "1.5"]
    rows = "".join(f"{word} 0.5 -1.0\n" for word in words).encode()
    for header in (b"", b"7 2\n"):
        assert_holds(read(header + rows), words, [[0.5, -1]] * 7)


def test_a_repeated_word_keeps_its_first_vector(read):
    with pytest.warns(UserWarning, match="repeats"):
        assert_holds(read(b"a 1\nb 2\na 3\nc 4\n"), "abc", [[1], [2], [4]])


@pytest.mark.parametrize("values", [b"0.5 -1\n", FLOATS])
def test_a_word_cut_within_a_character(values, read):
    content = b"2 2\na " + values + b"caf\xc3 " + values
    with pytest.raises(ValueError, match=r"record 2.*errors="):
        read(content)
    assert read(content, errors="replace").words == ["a", "caf\ufffd"]
    assert read(content, encoding="latin-1").words == ["a", "cafÃ"]
    assert read(content, limit=1).words == ["a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a file of word vectors"),
        (b"some plain words\n", "not a file of word vectors"),
        (b"-1 2\n", "absurd header"),
        (b"1 0\na\n", "absurd header"),
        (b"1 99999999999999999999\na 1\n", "absurd header"),
        (b"3 2\na 0.5 0.5\nb 0.5 0.5\n", "cut short"),
        (b"2 2\na " + FLOATS + b"b " + FLOATS[:5], "record 2"),
        (b"1 2\na " + struct.pack("<2f", 1, np.nan), "record 1.*NaN"),
        (b"2 2\na 0.5 0.5\nb 0.5\n", "line 3: 'b' has 1 numbers"),
        (b"2 2\na 0.5 0.5\nb 0.5 0.5 0.5\n", "line 3: 'b' has 3 numbers"),
        (b"2 2\n\xc3\xa9 1 2 3\nb 1 2 3\n", "line 2: 'é' has 3 numbers"),
        (b"a 0.5 0.5\n" * 99 + b"b 0.5 nan\n", "line 100: 'nan'"),
        (b"1 2\na 0.5 1e39\n", "line 2: '1e39'"),
        (b"1 2\n\xc3\xa9 0,5 0,5\n", "line 2: '0,5'"),
        (b"a 0.5\rb 0.5\r", "CR alone"),
        ("a 0.5\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"a 1\n", mtime=0), r"\.gz"),
    ],
)
def test_damaged_files_are_explained(content, message, read, small_chunks):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "message"), [("lee_fasttext_new.bin", "fastText"), ("word2vec_3.3", "pickle")]
)
def test_models_of_other_tools_are_named(name, message):
    with pytest.raises(ValueError, match=message):
        sv.WordVectors.read(datapath(name))


@pytest.mark.parametrize("row", [b"a 0.5 -1\n", b"a " + FLOATS])
@pytest.mark.parametrize("name", ["v", "v.gz"])
def test_a_header_that_promises_too_much_allocates_nothing(name, row, read):
    content = b"900000000 2\n" + row
    tracemalloc.start()
    with pytest.raises(ValueError, match="cut short"):
        read(gzip.compress(content) if name == "v.gz" else content, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize("word", ["new york", "a\nb", "", "\ud800"])
def test_a_word_that_could_not_be_read_back_is_refused(word, tmp_path):
    (tmp_path / "v").write_bytes(b"earlier")
    with pytest.raises(ValueError, match="could not be read back"):
        sv.WordVectors(["a", word], np.eye(2)).write(tmp_path / "v")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
