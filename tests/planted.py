"""Small corpora with a known answer."""

import copy

import numpy as np

THEMES = {
    "fruit": "apple pear plum cherry grape melon peach lemon",
    "metal": "iron copper zinc nickel silver gold tin lead",
    "bird": "robin crow eagle finch heron owl swan wren",
}
THEME_OF = {word: theme for theme, words in THEMES.items() for word in words.split()}


def themed_texts(n_documents=120, length=20, seed=0):
    """Document i uses only the words of theme i mod 3."""
    rng = np.random.default_rng(seed)
    themes = [words.split() for words in THEMES.values()]
    return [" ".join(rng.choice(themes[i % 3], length)) for i in range(n_documents)]


def theme_labels(n_documents=120):
    return [list(THEMES)[i % 3] for i in range(n_documents)]


def likeliest(model, X, n_seeds=4, fit=lambda model, X: model.fit(X)):
    """The best of several fits, since one chain in twenty stays in a local optimum."""
    fits = (fit(copy.copy(model).set_params(random_state=seed), X) for seed in range(n_seeds))
    return max(fits, key=lambda fitted: fitted.log_likelihood_)
