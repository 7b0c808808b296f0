from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

import semvec_fast as sv

# Unit vectors at these angles, in degrees.
ANGLES = {"cat": 0, "kitten": 10, "dog": 30, "car": 80, "bank": 45, "river": 0, "money": 90}
PAIRS = "cat\tkitten\t9.5\ncat\tdog\t2.5\ncat\tcar\t3\ncat\tunknown\t1\n"


@pytest.fixture
def vectors():
    radians = np.radians(list(ANGLES.values()))
    return sv.WordVectors(ANGLES, np.column_stack([np.cos(radians), np.sin(radians)]))


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "items").write_bytes(text.encode(encoding))
        return tmp_path / "items"

    return write


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
@pytest.mark.parametrize("ignore_case", [True, False])
def test_pairs_agree_with_gensim(name, ignore_case):
    vectors = sv.WordVectors.read(datapath("lee_fasttext.vec"))
    pearson, spearman, unknown = vectors.to_gensim().evaluate_word_pairs(
        datapath(name), restrict_vocab=1500, case_insensitive=ignore_case
    )
    result = vectors.evaluate_pairs(datapath(name), max_words=1500, ignore_case=ignore_case)
    assert (result.score, result.pearson, result.coverage) == pytest.approx(
        (spearman[0], pearson[0], 1 - unknown / 100), abs=1e-4
    )


@pytest.mark.simd
@pytest.mark.parametrize("ignore_case", [True, False])
def test_analogies_agree_with_gensim(ignore_case, file):
    lines = Path(datapath("questions-words.txt")).read_text().splitlines()
    lines = [line for number, line in enumerate(lines) if number % 40 == 0 or line[0] == ":"]
    rng, planted = np.random.default_rng(0), {}
    for fields in map(str.split, lines):
        if fields[0] == ":":
            relation = rng.normal(size=24)
        for first, second in zip(fields[::2], fields[1::2], strict=True):
            planted.setdefault(second, planted.setdefault(first, rng.normal(size=24)) + relation)
    planted |= {word.upper(): planted[word] + rng.normal(0, 0.3, 24) for word in list(planted)[::5]}
    words = rng.permutation(list(planted))
    vectors = sv.WordVectors(words, [planted[word] + rng.normal(0, 0.5, 24) for word in words])
    path, limit = file("\n".join(lines)), len(words) - 50
    score, sections = vectors.to_gensim().evaluate_word_analogies(str(path), limit, ignore_case)
    result = vectors.evaluate_analogies(path, max_words=limit, ignore_case=ignore_case)
    assert 0.2 < result.score == score < 0.98
    assert result.n_total == len(lines) - 14
    assert {
        name: (part.n_covered, round(part.score * part.n_covered))
        for name, part in result.sections.items()
    } == {
        part["section"]: (len(part["correct"] + part["incorrect"]), len(part["correct"]))
        for part in sections[:-1]
    }


def test_analogies_by_multiplication_follow_the_single_query(file):
    rng = np.random.default_rng(0)
    vectors = sv.WordVectors([f"w{n}" for n in range(99)], rng.normal(size=(99, 5)))
    asked = rng.choice(vectors.words, (50, 3)).tolist()
    path = file("\n".join(" ".join([*q, vectors.analogy(*q, method="mul")[0][0]]) for q in asked))
    assert vectors.evaluate_analogies(path).score < 1
    assert vectors.evaluate_analogies(path, method="mul").score == 1


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        PAIRS.replace("\t", "\t\t"),
        PAIRS.replace("\t", " ").upper(),
        "\ufeff" + PAIRS.replace("\t", ",").replace("\n", "\r\n"),
        PAIRS.replace("\t", ";").replace(".", ",").replace("\n", ";;\r;;\r"),
        PAIRS.replace("\t", ", ").replace("cat", '"cat"'),
        "Ratings of 2024\n\nWord 1\tWord 2\tMean\n# a comment\n" + PAIRS,
        "a\tb\tPOS\tscore\tSD\n"
        + "".join(f"{a}\t{b}\tN\t{x}\t1\n" for a, b, x in map(str.split, PAIRS.splitlines())),
        "\ta\tb\tscore\n" + "".join(f"{n}\t{line}\n" for n, line in enumerate(PAIRS.splitlines())),
    ],
)
def test_pairs_in_every_layout(vectors, file, text):
    result = vectors.evaluate_pairs(file(text))
    assert (result.score, result.n_covered, result.n_total) == (pytest.approx(0.5), 3, 4)


def test_decomposed_letters_match_composed_ones(vectors, file):
    accented = sv.WordVectors([word.replace("a", "á") for word in vectors], vectors.matrix)
    assert accented.evaluate_pairs(file(PAIRS.replace("a", "a\u0301"))).n_covered == 3


def test_words_are_stemmed_as_in_training(vectors, file):
    path = file(PAIRS.replace("dog", "dogs"))
    assert vectors.evaluate_pairs(path).n_covered == 2
    vectors.preparation = sv.Corpus.from_texts(["x"], sv.Tokenizer(stemmer="english")).preparation
    assert vectors.evaluate_pairs(path).n_covered == 3


@pytest.mark.parametrize("separator", [" ", " | ", "\t"])
def test_synonyms(vectors, file, separator):
    questions = [
        "cat kitten dog car money",  # right
        "car dog money",  # wrong
        "cat car dog kitten kitten",  # right, by the key at the end
        "kitten cat river",  # a tie
        "cat kitten unknown",
    ]
    result = vectors.evaluate_synonyms(file("\n".join(questions).replace(" ", separator)))
    assert (result.score, result.coverage) == (0.5, 0.8)


def test_context_tells_the_senses_of_a_word_apart(vectors, file):
    rows = [
        ("bank", "cat", 'money " the river <b> bank </b> .', "a <b> cat </b>", 9),
        ("bank", "cat", "<b> bank </b> of money", "a <b> cat </b>", 1),
        ("dog", "cat", "<b> dog </b>", "a <b> cat </b>", 5),
        ("unknown", "cat", "<b> unknown </b>", "a <b> cat </b>", 5),
    ]
    path = file(
        "".join(
            f"{n}\t{a}\tn\t{b}\tn\t{first}\t{second}\t{rating}\t0\t10\n"
            for n, (a, b, first, second, rating) in enumerate(rows)
        )
    )
    result = vectors.evaluate_pairs_in_context(path, window=2, context_weight=1)
    assert (result.score, result.coverage) == (pytest.approx(1), 0.75)
    cosines = np.cos(np.radians([22.5, 67.5, 30]))
    assert result.pearson == pytest.approx(np.corrcoef(cosines, [9, 1, 5])[0, 1], 1e-5)
    assert vectors.evaluate_pairs_in_context(path, context_weight=0).score == pytest.approx(0)


@pytest.mark.parametrize(
    ("task", "text", "message"),
    [
        ("pairs", "\n# nothing\n", "nothing to evaluate"),
        ("pairs", PAIRS + "cat\tdog\tnan\n", "line 5"),
        ("pairs", "a\tb\tscore\ncat\tdog\tn/a\n" + PAIRS, "line 2"),
        ("pairs", "cat\tdog\t\n" + PAIRS, "line 1"),
        ("pairs", "cat dog car\n", "two words and a rating"),
        ("pairs", "x y 1\n", "no item whose words are all known"),
        ("pairs", "cat dog 1\ncat car 1\n", "no correlation"),
        ("pairs", PAIRS + "café\tdog\t1\n", "line 5.*not utf-8"),
        ("analogies", ": section\ncat dog car\n", "line 2"),
        ("analogies", ": section\n", "nothing to evaluate"),
        ("synonyms", PAIRS, "line 1"),
        ("pairs_in_context", "1\tcat\tn\tdog\tn\ta cat\ta dog\t5\n", "<b>"),
    ],
)
def test_bad_files_are_explained(vectors, file, task, text, message):
    with pytest.raises(ValueError, match=message):
        getattr(vectors, f"evaluate_{task}")(file(text, "latin-1"))
