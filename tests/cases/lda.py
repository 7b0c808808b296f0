import numpy as np

import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF


def check_themes(model):
    themes = [{THEME_OF[word] for word in words} for words in model.top_words(8)]
    assert sorted(map(list, themes)) == [["bird"], ["fruit"], ["metal"]]


CASES = [
    Case(
        "LDA",
        lambda: sv.LDA(3, alpha=2, n_iter=60, n_samples=2, random_state=0),  # avoids local optima
        lambda model: np.hstack([model.topic_word_, model.doc_topic_.T]),
        check_themes,
        bad_options=[
            {"n_topics": 0},
            {"n_topics": 2.5},
            {"n_topics": 70_000},
            {"n_iter": 0},
            {"alpha": 0},
            {"alpha": [0.1, 0.1]},
            {"alpha": "auto"},
            {"beta": float("nan")},
            {"n_samples": 0},
            {"optimize_priors": "yes"},
            {"prune": "english"},
            {"seed_words": ["apple"]},
            {"seed_words": {"fruit": "apple"}},
            {"seed_words": {"fruit": ["durian"]}},
            {"seed_words": {name: ["apple"] for name in "abcd"}},
        ],
    )
]
