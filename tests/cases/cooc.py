import numpy as np

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF


def same_theme(words):
    themes = np.array([THEME_OF[word] for word in words])
    return themes[:, None] == themes


def check_counts(model):
    np.testing.assert_array_equal(model.matrix_.toarray() > 0, same_theme(model.words_))


CASES = [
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
