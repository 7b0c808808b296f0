"""What the report says, checked against the model and against planted themes."""

import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semvec_fast as sv
from semvec_fast._report import summary
from semvec_fast._report.groups import make_groups
from semvec_fast._report.passages import coloured_passages
from semvec_fast.topics import ranking
from tests.planted import THEME_OF, THEMES, likeliest, theme_labels, themed_texts

TEXTS = themed_texts()


def fit(X, n_topics=3, **options):
    return likeliest(sv.LDA(n_topics, n_iter=60, **options), X)


def data_of(report):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', report.html)[1])


def text_of(parts):
    return "".join(part[0] for part in parts)


@pytest.fixture(scope="module")
def model():
    return fit(TEXTS)


@pytest.fixture(scope="module")
def topic_of(model):
    return {THEME_OF[words[0]]: topic for topic, words in enumerate(model.top_words(1))}


def test_figures_follow_the_planted_themes(model, topic_of):
    texts = [*TEXTS, "", *["apple pear " * 10] * 40]
    data = data_of(sv.report(model, texts, by=[*theme_labels(), None, *["fruit"] * 40]))
    assert data["groups"]["labels"] == ["bird", "fruit", "metal", "(blank)"]
    assert data["groups"]["sizes"] == [40, 80, 40, 1]
    for theme, number in topic_of.items():
        topic = data["topics"][number]
        assert topic["prevalence"] == pytest.approx(0.5 if theme == "fruit" else 0.25, abs=0.02)
        assert topic["leads"] == (80 if theme == "fruit" else 40)
        assert topic["coherence"] == pytest.approx(model.coherence(texts)[number], abs=1e-4)
        assert {row[0] for row in topic["frequent"][:8]} == set(THEMES[theme].split())
        assert data["groups"]["shares"][data["groups"]["labels"].index(theme)][number] > 0.95
        quoted = [text_of(shown["parts"]) for shown in topic["documents"]]
        assert len(set(quoted)) == summary.N_DOCUMENTS
        for shown, text in zip(topic["documents"], quoted, strict=True):
            assert texts[int(shown["label"].split()[1])].strip() == text
            assert THEME_OF[text.split()[0]] == theme


@pytest.mark.parametrize(
    "container",
    [
        iter,
        np.array,
        pa.array,
        lambda texts: pd.Series(texts, index=range(500, 620)),
        lambda texts: [text.split() for text in texts],
        sv.Corpus.from_texts,
    ],
)
def test_every_kind_of_input_gives_the_same_page(model, container):
    assert sv.report(model, container(TEXTS)).html == sv.report(model, TEXTS).html


def test_variational_model():
    model = sv.VariationalLDA(3, n_iter=4, random_state=0).fit(TEXTS)
    data = data_of(sv.report(model, TEXTS))
    assert data["trace"]["steps"] == [1, 2, 3, 4]
    assert [[topic["frequent"][0][0]] for topic in data["topics"]] == model.top_words(1)


def test_words_take_their_own_topic_and_keep_their_spelling(model, topic_of):
    text = "The APPLE's core, (iron) and a wren."
    [parts] = coloured_passages(model, [text], [0], np.full((1, 3), 1 / 3))
    assert text_of(parts) == text
    expected = {"APPLE's": "fruit", "iron": "metal", "wren": "bird"}
    assert [p for p in parts if p[1:]] == [[w, topic_of[t], 10] for w, t in expected.items()]


def test_stems_marks_and_ideographs_are_coloured():
    texts = ["running cafés हिन्दी 北京"] * 3
    model = fit(texts, 2, prune=False, tokenizer=sv.Tokenizer(stemmer="english"))
    [parts] = coloured_passages(model, ["Runs cafe\u0301 हिन्दी 北京人"], [0], np.ones((1, 2)))
    assert [p[0] for p in parts if p[1:]] == ["Runs", "cafe\u0301", "हिन्दी", "北", "京"]


def test_a_long_document_is_quoted_where_the_topic_is(model, topic_of):
    text = "iron zinc " * 500 + "robin crow " * 100 + "x" * 5000
    [parts] = coloured_passages(model, [text], [topic_of["bird"]], np.ones((1, 3)))
    assert re.fullmatch(r"… .*(robin crow ){30}.*…", text_of(parts))
    assert len(text_of(parts)) < 500


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 12))
def test_largest_shares_match_a_full_sort(seed, n_documents, k):
    rng = np.random.default_rng(seed)
    shares, lengths = rng.integers(5, size=(n_documents, 3)) / 4, rng.integers(3, size=n_documents)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "_CELLS_AT_ONCE", 20)
        found = ranking.leading_documents(shares.__getitem__, lengths, k)
    for column, numbers in zip(shares.T, found, strict=True):
        assert list(numbers) == [i for i in np.argsort(-column, kind="stable") if lengths[i]][:k]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([10, 9, -1, float("nan")], ["-1", "9", "10", "(blank)"]),
        (range(80), [f"{low} to {low + 9}" for low in range(0, 80, 10)]),
        (pd.date_range("2020-01-01", periods=70), ["2020-01", "2020-02", "2020-03"]),
        (pd.date_range("2020-01-01", periods=1000), ["2020", "2021", "2022"]),
        (["b", " A", "A ", "None", ""], ["A", "b", "None", "(blank)"]),
        ([f"g{i:02}" for i in range(30)], [*(f"g{i:02}" for i in range(23)), "(others)"]),
    ],
)
def test_groups(values, labels):
    groups = make_groups("x", list(values))
    assert groups.labels == labels
    assert set(groups.of_document) == set(range(len(labels)))


def test_mistakes_are_named(model):
    with pytest.raises(ValueError, match="by has 2 values for 120 documents"):
        sv.report(model, TEXTS, by=[1, 2])
    with pytest.raises(TypeError, match="one value per document"):
        sv.report(model, TEXTS, by="region")
    with pytest.raises(TypeError):
        sv.report(model, "one string")
    with pytest.raises(ValueError, match="none of the model's words"):
        sv.report(model, ["unknown"])
    with pytest.raises(ValueError, match="not fitted"):
        sv.report(sv.LDA(), TEXTS)
    with pytest.raises(TypeError, match="not a matrix"):
        sv.report(fit(np.eye(4, dtype=int)), TEXTS)


def test_notebook_table_lists_topics_as_text():
    model = fit([["<b>", "a&b"]] * 5, 2, seed_words={"<i>": ["<b>"]})
    html = model._repr_html_()
    assert "&lt;b&gt;" in html and "&lt;i&gt;" in html
    assert "<b>" not in html and "<i>" not in html
    assert html.count("<tr>") == 3


def test_an_unfitted_model_shows_its_options_in_a_notebook():
    model = sv.LDA(7, seed_words={"<i>": ["a"]})
    assert "7" in model._repr_html_() and "&lt;i&gt;" in model._repr_html_()
