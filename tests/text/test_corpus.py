"""Building, indexing, filtering and saving a Corpus."""

import gzip
import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import train_test_split

import semvec_fast as sv
from semvec_fast.reference import tokens as reference
from semvec_fast.text.inputs import as_corpus, as_prepared_corpus

pytestmark = pytest.mark.usefixtures("small_batches")


def sample_texts():
    """Short, empty and very long documents."""
    rng = np.random.default_rng(0)
    words = ["New", "York", "won't", "end.", "Σοφός", "cafe\u0301", "中文。", "extraordinarily"]
    words = np.array(words * 30 + [f"w{n}" for n in range(200)])
    lengths = [*rng.integers(0, 12, 60), 1500, 0, 3, 900]
    return [" ".join(rng.choice(words, n)) for n in lengths] + ["x" * 2000, "中文。" * 500]


TEXTS = sample_texts()
TOKENS = [reference.tokenize(text) for text in TEXTS]


def sentences(corpus):
    bounds = pairwise(corpus.sentence_offsets)
    return [" ".join(corpus.words[i] for i in corpus.ids[a:b]) for a, b in bounds if a < b]


@pytest.mark.parametrize("n_jobs", [1, 5])
@pytest.mark.parametrize(
    "container",
    [
        list,
        iter,
        np.array,
        pl.Series,
        pa.array,
        lambda texts: pd.Series(texts, dtype=object),
        lambda texts: pd.Series(texts, dtype="string[pyarrow]"),
        lambda texts: pa.chunked_array([["cut", *texts[:9]], [], texts[9:]], pa.string())[1:],
        lambda texts: pa.array(texts).dictionary_encode(),
        lambda texts: TOKENS,
        lambda texts: map(iter, TOKENS),
        lambda texts: pl.Series(TOKENS),
        lambda texts: pa.array(TOKENS),
    ],
)
def test_every_container_gives_the_twins_arrays(container, n_jobs):
    corpus = as_corpus(container(TEXTS), n_jobs=n_jobs)
    ids, offsets, words = reference.number_words(TOKENS)
    assert corpus.words == words
    np.testing.assert_array_equal(corpus.ids, ids, strict=True)
    np.testing.assert_array_equal(corpus.offsets, offsets, strict=True)


@pytest.mark.simd
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("final", [0, 1])
def test_line_files(newline, encoding, final, tmp_path):
    path = tmp_path / "text.txt.gz"
    path.write_bytes(gzip.compress((newline.join(TEXTS) + newline * final).encode(encoding)))
    assert list(sv.Corpus.from_file(path, encoding=encoding.removesuffix("-sig"))) == TOKENS


@pytest.mark.parametrize("length", range(397, 402))
def test_a_line_end_between_two_reads(length, tmp_path):
    (tmp_path / "text").write_bytes(b"a" * length + b"\r\n\r\nb")
    assert list(sv.Corpus.from_file(tmp_path / "text")) == [["a" * length], [], ["b"]]


def test_tables_empty_files_and_wrong_encodings(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"Two\nlines"\n2,\n')
    assert list(sv.Corpus.from_file(tmp_path / "a.csv", "text")) == [["two", "lines"], []]
    (tmp_path / "empty").touch()
    assert len(sv.Corpus.from_file(tmp_path / "empty")) == 0
    (tmp_path / "latin").write_bytes(b"plain\n" * 500 + "café\n".encode("cp1252"))
    with pytest.raises(ValueError, match=r"line 501.*encoding="):
        sv.Corpus.from_file(tmp_path / "latin")
    sv.Corpus.from_texts(["a"]).save(tmp_path / "saved")
    with pytest.raises(ValueError, match="`load`"):
        sv.Corpus.from_file(tmp_path / "saved")
    (tmp_path / "a.csv").write_text("```\nid,text\n1,a\n2\n```\n")
    with pytest.raises(ValueError, match="line 5"):
        sv.Corpus.from_file(tmp_path / "a.csv", "text")


def test_cutting_a_long_document_changes_no_stop_sequence_or_sentence():
    tokenizer = sv.Tokenizer(stop_words=["new york", "york new", "won't end"])
    corpus = sv.Corpus.from_texts(TEXTS, tokenizer, sentences=True)
    assert list(corpus) == list(map(tokenizer, TEXTS))
    pieces = [p for text in TEXTS for p in text.replace("。", ".").split(".")]
    expected = [" ".join(tokens) for tokens in map(reference.tokenize, pieces) if tokens]
    assert sentences(sv.Corpus.from_texts(TEXTS, sentences=True)) == expected


@pytest.mark.simd
def test_sentence_ends():
    texts = ["Dr. J. Roe paid 3.50, e.g. here. “Why?” I don't. Title\r\n\r\nA\nb", "", "好。नहीं। x"]
    corpus = sv.Corpus.from_texts(texts, sentences=True)
    expected = ["dr j roe paid 3 50 e g here", "why", "i don t", "title", "a b", "好", "नहीं", "x"]
    assert sentences(corpus) == expected
    assert sentences(corpus[[2, 1, 0]]) == expected[5:] + expected[:5]
    assert sentences(corpus.with_vocabulary(["b", "roe", "here"])) == ["roe here", "b"]


@pytest.mark.parametrize("strip_accents", [False, True])
@pytest.mark.parametrize("end", "。｡！？।॥؟۔։።။")
def test_sentence_ends_that_no_space_follows(end, strip_accents):
    """A capital sigma is lower-cased with the text around it, and an initial ends nothing."""
    parts = ["中", "ΟΔΟΣ", "文", "Σ", "ab", "A. Smith", "Dr. Roe", "ΑΣ"]
    tokenizer = sv.Tokenizer(strip_accents=strip_accents)
    corpus = sv.Corpus.from_texts([end.join(parts)], tokenizer, sentences=True)
    assert sentences(corpus) == [part.lower().replace(".", "") for part in parts]
    assert corpus[0] == end.join(parts).lower().replace(end, " ").replace(".", "").split()


def test_indexing():
    corpus = sv.Corpus.from_texts(TEXTS)
    mask = np.arange(len(TEXTS)) % 3 == 0
    assert corpus[-1] == TOKENS[-1]
    assert list(corpus[5:2]) == list(corpus[[]]) == []
    assert list(corpus[::-2]) == TOKENS[::-2]
    assert list(corpus[[60, -3, 60]]) == [TOKENS[60], TOKENS[-3], TOKENS[60]]
    assert list(corpus[mask]) == list(corpus[pd.Series(mask)]) == TOKENS[::3]
    train, _, expected, _ = train_test_split(corpus, TOKENS, random_state=0)
    assert (list(train), train.preparation) == (expected, corpus.preparation)
    for bad in (len(TEXTS), [len(TEXTS)], mask[1:], "new", [0.5]):
        with pytest.raises((IndexError, TypeError)):
            corpus[bad]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_counts_and_filter(n_jobs):
    corpus = sv.Corpus.from_texts(TEXTS, n_jobs=n_jobs)
    counts = Counter(token for tokens in TOKENS for token in tokens)
    spread = Counter(token for tokens in TOKENS for token in set(tokens))
    assert corpus.word_counts.tolist() == [counts[word] for word in corpus.words]
    assert corpus.document_frequencies.tolist() == [spread[word] for word in corpus.words]
    rows = [[Counter(tokens)[word] for word in corpus.words] for tokens in TOKENS[:9]]
    assert corpus.count_matrix()[:9].toarray().tolist() == rows
    assert corpus.count_matrix().sum(axis=0).tolist() == [corpus.word_counts.tolist()]
    allowed = [w for w in counts if counts[w] >= 4 and 3 <= spread[w] <= 0.25 * len(TEXTS)]
    words = sorted(allowed, key=lambda word: (-counts[word], word))[:40]
    filtered = corpus.filter(min_count=4, min_df=3, max_df=0.25, max_words=40)
    assert filtered.words == words
    assert list(filtered) == [[token for token in tokens if token in words] for tokens in TOKENS]
    assert list(corpus.filter(min_count=10**6)) == [[]] * len(TEXTS)


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("min_count", [2, 7, 260])
def test_min_count_is_exact_when_the_vocabulary_overflows(min_count, on_disk, tmp_path):
    lists = [*TOKENS, *([f"unique{n}", "late"] for n in range(300))]
    counts = Counter(token for tokens in lists for token in tokens)
    save_to = tmp_path / "c" if on_disk else None
    corpus = sv.Corpus.from_tokens(lists, min_count=min_count, save_to=save_to, n_jobs=2)
    assert corpus.words == [word for word in counts if counts[word] >= min_count]
    assert list(corpus) == [[t for t in tokens if counts[t] >= min_count] for tokens in lists]


def test_a_corpus_built_on_disk_stays_there(tmp_path):
    tokenizer = sv.Tokenizer(stemmer=lambda word: word[:3])
    built = sv.Corpus.from_texts(iter(TEXTS), tokenizer, sentences=True, save_to=tmp_path / "c")
    expected = sv.Corpus.from_texts(TEXTS, tokenizer, sentences=True)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    assert built.preparation("Longer") == ["lon"]
    for corpus in (built, sv.load(tmp_path / "c", mmap=True)):
        for derive in (lambda c: c, lambda c: c.filter(min_count=9), lambda c: c[::2]):
            assert isinstance(derive(corpus).ids, np.memmap)
            assert derive(corpus).fingerprint() == derive(expected).fingerprint()
            assert sentences(derive(corpus)) == sentences(derive(expected))
    with pytest.raises(ValueError, match="stemmer="):
        as_prepared_corpus(["text"], sv.load(tmp_path / "c").preparation)


def test_odd_tokens_survive_saving_and_pickling(tmp_path):
    lists = [["", "a b", "\0", "\ud800", "A\n", "é" * 9000], []]
    sv.Corpus.from_tokens(lists).save(tmp_path / "c")
    assert list(pickle.loads(pickle.dumps(sv.load(tmp_path / "c")))) == lists


@pytest.mark.parametrize(
    "change",
    [
        {"ids": np.array([0, 2], np.int32)},
        {"ids": np.array([0, -1], np.int32)},
        {"offsets": np.array([0, 3, 2])},
        {"offsets": np.array([0, 1])},
        {"sentence_offsets": np.array([0, 2])},
        {"words": ["a", "a"]},
    ],
)
@pytest.mark.usefixtures("unchecked_save")
def test_a_damaged_file_is_refused(change, tmp_path):
    corpus = sv.Corpus.from_texts(["a", "b"])
    corpus._hold(corpus._text._replace(**change))
    corpus.save(tmp_path / "c")
    with pytest.raises(ValueError, match=f"damaged.*{next(iter(change))}"):
        sv.load(tmp_path / "c")


def test_a_list_may_shrink_while_it_is_read():
    class Emptying:
        def __iter__(self):
            documents.clear()
            yield "b"

    documents = [["a"], Emptying(), *([["c"] * 70] * 70)]
    assert list(sv.Corpus.from_tokens(documents)) == [["a"], ["b"]]


def test_a_corpus_cannot_be_changed_into_one_that_would_crash_a_kernel():
    ids = np.arange(3, dtype=np.int32)
    corpus = sv.Corpus(ids, np.array([0, 3], np.int64), ["a", "b", "c"])
    ids[0] = 99
    corpus = pickle.loads(pickle.dumps(corpus))
    assert corpus[0] == ["a", "b", "c"]
    with pytest.raises(AttributeError):
        corpus.offsets = np.array([0, 99])
    with pytest.raises(ValueError, match="read-only"):
        corpus.ids[0] = 99
    corpus.words.pop()
    for use in (sv.Cooccurrence().fit, sv.CountVectorizer(ngram_range=(2, 2)).fit, list):
        with pytest.raises(ValueError, match="words were changed"):
            use(corpus)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one string", r"\[text\]"),
        (pd.DataFrame({"text": ["a"]}), "column"),
        (pl.DataFrame({"text": ["a"]}), "column"),
        (np.array([["a b"], ["c"]]), "column"),
        ({"id": "text"}, "iterable"),
        (None, "iterable"),
        ([None], "document 0 is None"),
        ([b"bytes"], "decode"),
        ([*TEXTS, ["a"]], f"document {len(TEXTS)} .*from_tokens"),
        ([*TOKENS, "a"], f"document {len(TEXTS)} .*from_texts"),
        ([*TOKENS, ["a", 7]], f"document {len(TEXTS)} holds 7"),
        (pl.Series(["a", None]), "document 1 is None"),
        (pa.array([b"\xff"]).view(pa.string()), "UTF-8"),
    ],
)
def test_bad_input_is_explained(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_corpus(X)


def test_tokens_are_never_tokenised_again():
    with pytest.raises(ValueError, match="own tokens"):
        as_corpus([["a"]], sv.Tokenizer())
    with pytest.raises(TypeError, match="token lists"):
        as_prepared_corpus(["a"], None)
    preparation = as_corpus(["x"], sv.Tokenizer(min_length=2)).preparation
    assert list(as_prepared_corpus(["A Bc"], preparation)) == [["bc"]]
    assert list(as_prepared_corpus([["A"]], preparation)) == [["A"]]
    assert len(as_prepared_corpus([], None)) == 0
