import numpy as np
import pytest

import semvec_fast as sv
from tests.planted import THEME_OF, themed_texts

ENGLISH = "the of and to in was they which very because"
GERMAN = "der die das und war nicht mit von man hat"


def mixed_with(*word_lists, share=0.15):
    """Short themed texts, each of which has each of the words with the given chance."""
    rng = np.random.default_rng(0)
    words = np.array(" ".join(word_lists).split())
    return [
        " ".join([text, *words[rng.random(len(words)) < share]]) for text in themed_texts(300, 4)
    ]


def removed(X, **options):
    return set(sv.LDA(3, n_iter=1, **options).fit(X).removed_words_)


@pytest.mark.parametrize(
    ("function_words", "content_words"),
    [
        (ENGLISH, "bill fire interest system war die man hat tax"),
        (GERMAN, "haus tag bad not"),
        ("le la les des une est dans pour qui", "eau vie"),
        ("это что как для был они или", "дом мир"),
        ("का की के में है और से", "घर पानी"),
        ("的 了 是 在 和 我", "水 山"),
        (f"{ENGLISH} {GERMAN}", "fire"),
    ],
)
def test_function_words_go_and_content_words_stay(function_words, content_words):
    assert removed(mixed_with(function_words, content_words)) == set(function_words.split())


@pytest.mark.parametrize(
    ("texts", "function_words"),
    [
        (["Cats and dogs are pets.", "Banks lend money at interest."], "and are at"),
        (["the cat", "the dog"], "the"),
        (["Der Hund und die Katze", "Banken leihen Geld"], "der und die"),
        (["men die", "war kills"], ""),
    ],
)
def test_a_few_short_texts_lose_their_function_words(texts, function_words):
    assert removed(texts) == set(function_words.split())


def test_a_language_without_a_list_loses_its_short_common_words():
    swahili = "na ya wa kwa za la ni cha"
    nouns = [f"{stem}{ending}" for stem in ("mwanafunzi", "serikali") for ending in "abcdefghij"]
    texts = [f"{text} {nouns[i % 20]}" for i, text in enumerate(mixed_with(swahili, share=0.4))]
    assert set(swahili.split()) <= removed(texts) <= {*swahili.split(), "tin", "owl"}


def test_stemmed_and_capitalised_function_words_go():
    pytest.importorskip("Stemmer")
    texts = mixed_with(ENGLISH)
    assert {"veri", "becaus"} <= removed(texts, tokenizer=sv.Tokenizer(stemmer="english"))
    titles = [text.title() for text in texts]
    assert "Which" in removed(titles, tokenizer=sv.Tokenizer(lowercase=False))


def test_numbers_letters_rare_and_ubiquitous_words_go():
    texts = [f"{text} report" for text in themed_texts()]
    texts[:2] = "zebra zebra 1987 x b2b", "1987 x b2b"
    assert removed(texts) == {"report", "zebra", "1987", "x"}


def test_a_theme_that_fills_most_documents_stays():
    assert not removed(themed_texts()[::3] + themed_texts(12))


def test_only_raw_strings_are_pruned_unless_asked():
    texts = mixed_with(ENGLISH)
    corpus = sv.Corpus.from_texts(texts)
    assert removed(corpus) == removed(list(corpus)) == removed(texts, prune=False) == set()
    assert removed(corpus, prune=True) == removed(list(corpus), prune=True) == removed(iter(texts))
    assert set(sv.LDA(3, n_iter=1).fit(texts).words_) == set(THEME_OF)
    with pytest.raises(ValueError, match="prune"):
        removed(corpus.count_matrix(), prune=True)
