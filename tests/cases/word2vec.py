import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF


def check_neighbours(model):
    for word, theme in THEME_OF.items():
        assert {THEME_OF[near] for near, _ in model.vectors_.most_similar(word, k=7)} == {theme}


CASES = [
    Case(
        f"Word2Vec-{architecture}",
        lambda a=architecture: sv.Word2Vec(12, architecture=a, subsample=0, random_state=0),
        lambda model: model.vectors_.matrix,
        check_neighbours,
        same_at_any_n_jobs=False,
        bad_options=[
            {"dim": 0},
            {"dim": 2.5},
            {"negative": 0},
            {"epochs": 0},
            {"window": 0},
            {"min_count": 10**6},
            {"architecture": "sg"},
            {"subsample": "much"},
            {"learning_rate": float("nan")},
            {"initial_vectors": "vectors.bin"},
            {"frozen_words": "apple"},
            {"frozen_words": ["apple"]},
            {"n_jobs": 0},
            {"random_state": -1},
        ],
    )
    for architecture in ("skipgram", "cbow")
]
