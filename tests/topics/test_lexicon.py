import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import semvec_fast as sv

TOPICS = {"pets": {"cat": 0.5, "dog": 2, "nyc": -1}, "city": {"nyc": 1.5, "subway": 1}}
TEXTS = ["dog dog cat walk", "nyc dog", "", "walk home"]


def test_scores_are_weights_times_tfidf():
    vectorizer = TfidfVectorizer()
    tfidf = vectorizer.fit_transform(TEXTS)
    weights = [
        [topic.get(w, 0) for topic in TOPICS.values()] for w in sorted(vectorizer.vocabulary_)
    ]
    np.testing.assert_allclose(sv.TopicLexicon(TOPICS).fit_transform(TEXTS), tfidf @ weights, 1e-6)


def test_a_word_that_fit_never_saw_still_counts():
    lexicon = sv.TopicLexicon(TOPICS, use_idf=False, norm=None).fit(TEXTS)
    assert lexicon.unseen_words_ == ["subway"]
    assert lexicon.transform(["subway subway NYC"]).tolist() == [[-1, 3.5]]
    assert lexicon.get_feature_names_out().tolist() == ["pets", "city"]


def test_words_are_prepared_like_the_text():
    topics = {"pets": {"Dogs": 1, "dog": 3}, "other": {"DOG": 5}}
    tokenizer = sv.Tokenizer(stemmer=lambda word: word.removesuffix("s"))
    lexicon = sv.TopicLexicon(topics, use_idf=False, norm=None, tokenizer=tokenizer)
    assert lexicon.fit_transform(["dogs", "cats"]).tolist() == [[2, 5], [0, 0]]


def test_word_vectors_need_no_fit():
    vectors = sv.TopicLexicon(TOPICS).word_vectors()
    assert vectors["nyc"].tolist() == [-1, 1.5]
    assert vectors.most_similar("cat", k=1)[0][0] == "dog"


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        ({"a": {"cat": float("nan")}}, r"topics\['a'\]\['cat'\]"),
        ({"a": {"cat": 1e300}}, r"topics\['a'\]\['cat'\]"),
        ({"a": {"cat": "1"}}, "must be a number"),
        ({"a": {7: 1}}, "7 where a word"),
        ({"a": {"ice cream": 1}}, "'ice cream' in topics can never match"),
        ({"cat": 1}, "topics must be"),
    ],
)
def test_bad_topics_are_explained(topics, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sv.TopicLexicon(topics).fit(TEXTS)


def test_a_matrix_is_refused():
    with pytest.raises(TypeError, match="must be text"):
        sv.TopicLexicon(TOPICS).fit(np.eye(3))
