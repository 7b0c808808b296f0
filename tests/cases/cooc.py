import numpy as np

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF


def same_theme(words):
    themes = np.array([THEME_OF[word] for word in words])
    return themes[:, None] == themes


def check_counts(model):
    np.testing.assert_array_equal(model.matrix_.toarray() > 0, same_theme(model.words_))


def check_vectors(model):
    vectors = model.vectors_
    for word in vectors.words:
        assert {THEME_OF[other] for other, _ in vectors.most_similar(word, 3)} == {THEME_OF[word]}


CASES = [
    Case(
        "GloVe",
        lambda: sv.GloVe(10, epochs=30, random_state=0),
        lambda model: model.vectors_.matrix,
        check_vectors,
        bad_options=[
            {"dim": 0},
            {"window": 0},
            {"epochs": 0},
            {"x_max": 0},
            {"alpha": -1},
            {"learning_rate": 0},
            {"min_count": 10_000},
            {"initial_vectors": "vectors.txt"},
            {"frozen_words": ["apple"]},
        ],
    ),
    Case(
        "PpmiSvd",
        lambda: sv.PpmiSvd(3, random_state=0),
        lambda model: model.vectors_.matrix,
        check_vectors,
        same_at_any_n_jobs=False,
        bad_options=[{"dim": 0}, {"association": "pmi"}, {"exponent": -1}, {"smoothing": 2}],
    ),
    Case(
        "Cooccurrence",
        sv.Cooccurrence,
        lambda model: model.matrix_,
        check_counts,
        bad_options=[
            {"window": 0},
            {"window": "page"},
            {"window": 2.5},
            {"side": "up"},
            {"weighting": "linear", "window": "document"},
            {"min_count": 0},
            {"row_words": "apple"},
            {"row_words": []},
            {"column_words": ["pear", "pear"]},
            {"markers": "yes"},
            {"memory_budget": "1GB"},
        ],
    ),
]
