import semvec_fast as sv
from tests.cases import Case
from tests.planted import THEME_OF, themed_texts


def selectors_share_the_theme(selectors):
    found = selectors.find(["apple", "pear", "plum"], 1, k=5)
    assert [THEME_OF[selector.word] for selector in found] == ["fruit"] * 5


CASES = [
    Case(
        "Selectors",
        sv.Selectors,
        lambda model: [selector.count for selector in model.find(["tin", "", "gold"], 1)],
        selectors_share_the_theme,
        load_options=lambda: {"corpus": themed_texts()},
        bad_options=[{"k": 0}, {"wordnet": "folder"}, {"n_jobs": 0}],
    ),
]
