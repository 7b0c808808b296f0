import numpy as np

import semvec_fast as sv
from tests.cases import Case
from tests.cases.lda import check_themes

CASES = [
    Case(
        "VariationalLDA",
        lambda: sv.VariationalLDA(3, n_iter=10, batch_size=40, random_state=0),
        lambda model: np.hstack([model.topic_word_, model.doc_topic_.T]),
        check_themes,
        bad_options=[
            {"n_topics": 0},
            {"n_iter": 0},
            {"alpha": 0},
            {"beta": float("nan")},
            {"batch_size": 0},
            {"learning_offset": -1},
            {"learning_decay": 1.5},
            {"total_documents": 0},
            {"prune": "english"},
        ],
    )
]
