"""The compiled scanner against its plain twin, Python's own Unicode functions and scikit-learn."""

import pickle
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import semvec_fast as sv
from semvec_fast._kernels import spans
from semvec_fast._kernels.table import Table
from semvec_fast.reference import tokens as reference
from semvec_fast.text.scanner import Scanner

AWKWARD = (
    "aZ_9 .':\n\0=éÉİẞΣΑσяЖ中\uf900𠀀𐐀😀\ud800\u212a\u2126ﬁ½™ｶﾞか\u3099한\u1112\u1161\u11ab"
    "\u0301\u0323\u0316\u0338\u0345\u200d\ufe0fकन\u093c\u094dिक़ে\u09beก\u0e33\u0e38\u0e48\u0f73"
)
texts = st.text(st.sampled_from(AWKWARD), max_size=90) | st.text(max_size=90)
documents = st.lists(texts, max_size=6)


def scan_all(scanner, strings):
    tokens = scanner.tokenize(spans.from_strings(strings))
    found, offsets = tokens.strings(), tokens.document_offsets()
    return [found[offsets[i] : offsets[i + 1]] for i in range(len(offsets) - 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't stop_me NOW, 42x!", "don t stop_me now 42x"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("मुझे हिन्दी पसंद है।", "मुझे हिन्दी पसंद है"),
        ("我用Python写3行。", "我 用 python 写 3 行"),
        ("猫がいます", "猫 がいます"),
        ("ΟΔΟΣ ΣΟΦΙΑΣ, Σ", "οδος σοφιας σ"),
        ("Ёжик В ТУМАНЕ", "ёжик в тумане"),
        ("\u1112\u1161\u11ab글 공부", "한글 공부"),
        ("كِتَاب، قلم", "كِتَاب قلم"),
        ("Vie\u0302\u0323t Nam", "việt nam"),
        ("น้ำ ที่นี่", "น้ำ ที่นี่"),
        ("ok👍\ufe0fyes\0no\ud800x", "ok yes no x"),
    ],
)
def test_default_tokens(text, expected):
    assert sv.Tokenizer()(text) == expected.split()


@pytest.mark.simd
@given(documents, st.booleans(), st.integers(1, 4))
def test_agrees_with_the_twin(strings, lowercase, min_length):
    assert scan_all(Scanner(lowercase, min_length=min_length), strings) == [
        reference.drop_unwanted(reference.tokenize(text, lowercase), (), min_length)
        for text in strings
    ]


@settings(max_examples=200)
@given(documents, st.booleans(), st.sampled_from([None, "unicode", "ascii"]), st.booleans())
def test_normalising_a_batch_equals_normalising_each_string(strings, lowercase, accents, exact):
    scanner = Scanner(lowercase, accents, exact)
    normalised = scanner.normalize(spans.from_strings(strings)).strings()
    assert normalised == list(map(scanner.normalize_text, strings))


@given(documents, st.booleans(), st.sampled_from([None, "unicode", "ascii"]))
def test_exact_mode_agrees_with_scikit_learn(strings, lowercase, accents):
    stops = ["aa", "Z_", "a a"]
    peer = CountVectorizer(lowercase=lowercase, strip_accents=accents, stop_words=stops)
    peer._stop_words_id = id(stops)  # silences its warning about these stop words
    scanner = Scanner(lowercase, accents, True, 2, stops)
    assert scan_all(scanner, strings) == list(map(peer.build_analyzer(), strings))


def test_every_character_alone_and_decomposed():
    every = map(chr, [*range(0x17100), *range(0x1D000, 0x20100), *range(0x2F800, 0x2FB00)])
    characters = [c for c in every if unicodedata.category(c) != "Co"]
    changed = [form for c in characters if (form := unicodedata.normalize("NFD", c)) != c]
    text = " a".join(characters + changed)
    assert sv.Tokenizer()(text) == reference.tokenize(text)
    assert Scanner(exact=True)(text) == re.findall(r"\w+", text.lower())


@pytest.mark.simd
@pytest.mark.parametrize("exact", [False, True])
def test_one_character_tokens_at_every_place_in_a_block(exact):
    text = "a é 中 क 𐐨 ab éa aé a中a 中𐐨 कि \u093f क्\u0951 क\u0951\u094d कॉ x"
    strings = [" " * shift + text for shift in range(65)]
    tokens = re.findall(r"\w+", text) if exact else reference.tokenize(text)
    wanted = [token for token in tokens if token[1:] or (token == "中" and not exact)]
    scanner = Scanner(exact=exact, min_length=2)
    assert list(map(scanner, strings)) == scan_all(scanner, strings) == [wanted] * 65


@pytest.mark.simd
@given(st.lists(st.lists(texts | st.text("ab\0", max_size=20), max_size=40), max_size=4))
def test_token_lists_are_copied_whole(lists):
    class Subclass(str):
        __slots__ = ()

    flat = [token for tokens in lists for token in tokens]
    assert spans.from_token_lists([*lists, map(Subclass, flat)]).strings() == flat * 2


def test_a_snapshot_knows_just_the_earlier_words():
    words = [f"{n}" * (1 + n % 5) for n in range(1000, 4000)]
    table, snapshots = Table(), []
    for stop in range(0, len(words), 50):
        table.add(spans.from_strings(words[:stop]))
        snapshots.append(table.snapshot())
    for snapshot in snapshots:
        expected = [n if n < snapshot.n_words else -1 for n in range(len(words))]
        assert snapshot.find(spans.from_strings(words)).tolist() == expected


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\u0f73", "\u0323€\u0344\u0316"])
def test_a_long_run_of_marks_is_normalised_in_linear_time(marks):
    text = "a" + marks * 1000
    assert Scanner().normalize_text(text) == unicodedata.normalize("NFC", text)
    assert sv.Tokenizer()("b" + marks * 100_000)  # minutes, if the time were quadratic


def test_tokens_that_differ_in_one_byte_or_in_length_are_told_apart():
    words = [
        "a" * before + middle + "a" * after
        for before in range(18)
        for middle in ("", "b", "\0", "é")
        for after in range(18 - before)
    ]
    for _ in range(2):  # the second time, they come from a cache
        assert spans.from_strings(words).strings() == words


def test_accent_stripping_keeps_spelling_marks():
    spelled = "น้ำ ที่นี่ हिन्दी がっこう 한글"
    assert sv.Tokenizer(strip_accents=True)(f"Crème ﬁancée ά {spelled}") == [
        *("creme", "fiancee", "α"),
        *spelled.split(),
    ]


phrases = st.lists(st.sampled_from(["a", "bb", "Cc", "d"]), max_size=3).map("'".join)


@given(st.lists(st.lists(phrases).map(" ".join)), st.lists(phrases), st.integers(1, 2))
def test_stop_sequences_agree_with_the_twin(strings, stops, min_length):
    sequences = {tuple(reference.tokenize(entry)) for entry in stops}
    assert scan_all(Scanner(stop_words=stops, min_length=min_length), strings) == [
        reference.drop_unwanted(reference.tokenize(text), sequences, min_length) for text in strings
    ]


def test_stop_words_go_through_the_tokenizer():
    assert sv.Tokenizer(stop_words=["The", "won't"])("The team won, T won't") == ["team"]
    assert sv.Tokenizer(stop_words=["won't"])("they won but won't") == ["they", "won", "but"]
    english = sv.Tokenizer(stop_words="english")
    assert english("It isn't the fire system they've won") == ["fire", "system", "won"]


def test_patterns_and_functions():
    text = "Well-known #Tags, a b"
    assert sv.Tokenizer(pattern=r"(#)?[\w-]*", min_length=2)(text) == ["well-known", "#tags"]
    assert sv.Tokenizer(False, pattern=re.compile("[a-z]+", re.I))("Ab c") == ["Ab", "c"]
    assert sv.Tokenizer(pattern=str.split, stop_words=["A B"])(text) == ["well-known", "#tags,"]
    assert sv.Corpus.from_texts(["A-b c"], str.split)[0] == ["A-b", "c"]


def test_a_stemmer_sees_each_word_once_and_may_drop_it():
    seen = []
    tokenizer = sv.Tokenizer(stemmer=lambda word: seen.append(word) or word.rstrip("s"))
    corpus = sv.Corpus.from_texts(["cats cat s", "cats dogs"], tokenizer)
    assert (list(corpus), corpus.words) == ([["cat", "cat"], ["cat", "dog"]], ["cat", "dog"])
    assert seen == ["cats", "cat", "s", "dogs"]
    assert tokenizer("s dogs") == ["dog"]
    assert sv.Tokenizer(stemmer="english")("Running dogs") == ["run", "dog"]


@pytest.mark.parametrize(
    "options",
    [
        {"lowercase": "yes"},
        {"stop_words": "klingon"},
        {"stop_words": [1]},
        {"stop_words": iter(["a"])},
        {"min_length": 0},
        {"stemmer": "klingon"},
        {"stemmer": 3},
        {"stemmer": len},
        {"strip_accents": "ascii"},
        {"pattern": "("},
        {"pattern": b"a"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        sv.Tokenizer(**options)("text")


def test_changed_options_take_effect_and_survive_pickling():
    stops = ["a"]
    tokenizer = sv.Tokenizer(stop_words=stops)
    corpus = sv.Corpus.from_texts(["a b"], tokenizer)
    assert tokenizer("a b c") == ["b", "c"]
    stops.append("b")
    assert tokenizer("a b c") == pickle.loads(pickle.dumps(tokenizer))("a b c") == ["c"]
    assert corpus.preparation("a b c") == ["b", "c"]


@pytest.mark.simd
@settings(max_examples=300)
@given(
    st.integers(55, 64),
    st.lists(
        st.sampled_from(b"a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xe1\xed\xf0\xf4\xf5"), max_size=4
    ),
    texts,
)
def test_utf8_is_checked_as_python_checks_it(n_before, middle, after):
    data = b"x" * n_before + bytes(middle) + after.encode("utf-8", "surrogatepass")
    assert spans.from_lines([data[:60], data[60:]]).is_utf8() == (
        data.decode(errors="ignore").encode() == data
    )


@given(
    st.lists(
        st.text("a\0", max_size=3).flatmap(
            lambda part: st.builds(lambda m, n: "a" * m + part + "a" * n, *[st.integers(0, 24)] * 2)
        ),
        max_size=200,
    )
)
def test_the_table_tells_words_of_every_length_apart(words):
    table, (ids, _, distinct) = Table(), reference.number_words([words])
    assert table.add(spans.from_strings(words)).tolist() == ids.tolist()
    assert spans.decode(*table.packed()) == distinct
    assert table.find(spans.from_strings([*distinct, "b"])).tolist() == [*range(len(distinct)), -1]
