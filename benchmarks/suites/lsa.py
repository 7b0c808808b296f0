"""LSA beside scikit-learn's two solvers, and the centroid discriminant beside other classifiers."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from benchmarks.wide import (
    INTERFACES,
    QUICK_SHAPES,
    TO_CYRILLIC,
    Job,
    Text,
    best_time,
    duration,
    wide_table,
)

SOLVERS = {100: ("semvec_fast", "arpack", "randomized"), 300: ("semvec_fast", "arpack")}
DESCRIPTIONS = {
    "tfidf": "tf-idf of `english.txt`, min df 5",
    "ppmi": "PPMI of `english.txt`, window 5, min count 5",
}


def load_matrix(data: Data, name: str):
    def write(path):
        texts = data.texts("english.txt")
        if name == "tfidf":
            matrix = sv.TfidfVectorizer(min_df=5).fit_transform(texts)
        else:
            matrix = sv.ppmi(sv.Cooccurrence(window=5, min_count=5).fit(texts).matrix_)
        sparse.save_npz(path, matrix.astype(np.float32), compressed=False)

    return sparse.load_npz(data.cached(f"lsa-{name}.npz", write))


def true_values(data: Data, name: str) -> np.ndarray:
    def write(path):
        model = sv.LSA(max(SOLVERS), tol=1e-4, random_state=1).fit(load_matrix(data, name))
        np.save(path, model.singular_values_)

    return np.load(data.cached(f"lsa-{name}-values.npy", write))


def solve(data: Data, name: str, solver: str, n_components: int):
    if solver == "semvec_fast":
        model = sv.LSA(n_components, random_state=0, n_jobs=2)
    else:
        from sklearn.decomposition import TruncatedSVD

        # SciPy squares this tolerance, which gives ARPACK the same stopping rule as ours.
        model = TruncatedSVD(n_components, algorithm=solver, tol=0.1, random_state=0)
    seconds, _ = timed(partial(model.fit_transform, load_matrix(data, name)))
    return {"seconds": seconds, "values": model.singular_values_}


def svd(name: str, data: Data) -> Table:
    truth, rows = true_values(data, name), []
    for size, solvers in SOLVERS.items():
        results = {solver: isolated(solve, data, name, solver, size) for solver in solvers}
        for solver, result in results.items():
            error = abs(result["values"] / truth[:size] - 1).max()
            ratio = result["seconds"] / results["semvec_fast"]["seconds"]
            cells = [f"{result['seconds']:.1f}", f"{ratio:.1f}×", f"{error:.3%}"]
            rows.append([size, solver, *cells, f"{result['peak_mb']:,.0f}"])
    matrix = load_matrix(data, name)
    return Table(
        f"LSA of the {DESCRIPTIONS[name].partition(' of ')[0]} matrix",
        f"`fit_transform` on the {DESCRIPTIONS[name]}: {matrix.shape[0]:,} × {matrix.shape[1]:,} "
        f"with {matrix.nnz:,} float32 entries, two threads. The peers are `TruncatedSVD`'s "
        "solvers, with ARPACK's tolerance loosened to ours. The randomized solver, whose time "
        "grows with the components, is run only for 100. Errors are measured against "
        "`LSA(tol=1e-4)`.",
        ["scikit-learn"],
        ["Components", "Solver", "Seconds", "Time over ours", "Worst singular value", "Peak MB"],
        rows,
    )


def discriminant(data: Data) -> Table:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import NearestCentroid

    lines = data.path("reviews.tsv").read_text("utf-8").removesuffix("\n").split("\n")[1:]
    labels, texts = np.array([line.split("\t") for line in lines], dtype=object).T
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels))
    models = {
        "CentroidDiscriminant": sv.CentroidDiscriminant(),
        "NearestCentroid": NearestCentroid(),
        "MultinomialNB": MultinomialNB(),
        "LogisticRegression(C=10)": LogisticRegression(C=10),
    }

    def accuracy(model, train, test):
        return model.fit(*train).score(*test)

    runs = {name: ([], []) for name in models}
    for sublinear in (False, True):
        for train, test in folds:
            vectorizer = sv.TfidfVectorizer(min_df=3, sublinear_tf=sublinear).fit(texts[train])
            parts = [(vectorizer.transform(texts[rows]), labels[rows]) for rows in (train, test)]
            for name, model in models.items():
                runs[name][sublinear].append(timed(partial(accuracy, model, *parts)))
    rows = []
    for name, weightings in runs.items():
        seconds, accuracies = np.moveaxis(weightings, 2, 0)
        shares = [f"{share:.1%}" for share in accuracies.mean(axis=1)]
        rows.append([name, *shares, f"{1000 * np.median(seconds):.1f}"])
    return Table(
        "Classifying film reviews",
        "Accuracy on `reviews.tsv` by five-fold cross-validation, on tf-idf with min df 3, and the "
        "median time to fit and score one fold's matrices.",
        ["scikit-learn"],
        ["Classifier", "Plain tf", "Sublinear tf", "Milliseconds"],
        rows,
    )


def _tfidf(text: Text):
    """scikit-learn's vectorizer of ready tokens, and its matrix."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=list, dtype=np.float32)
    return vectorizer, vectorizer.fit_transform(text.tokens)


def _lsa(name: str, shapes: Sequence[str], interfaces: Sequence[str], size=37, n_jobs=2) -> Job:
    from sklearn.decomposition import TruncatedSVD

    def peer(text: Text) -> np.ndarray:
        return TruncatedSVD(size, algorithm="arpack", tol=0.1).fit_transform(_tfidf(text)[1])

    def agreement(_: Text, *results: np.ndarray) -> str:
        ours, theirs = (np.linalg.norm(result.astype(float), axis=0) for result in results)
        return f"within {abs(ours / theirs - 1).max():.2%}"

    return Job(name, sv.LSA(size, n_jobs=n_jobs).fit_transform, peer, agreement, shapes, interfaces)


def _lexicon(data: Data) -> Job:
    common = sv.Corpus.from_texts(data.texts("reviews.tsv")).filter().words[:2000]
    words = [*common, *(word.translate(TO_CYRILLIC) for word in common if word.isalpha())]
    words, rng = list(dict.fromkeys(words)), np.random.default_rng(0)
    topics = {
        f"topic{n}": dict(zip(words[n::7], rng.random(len(words)).tolist(), strict=False))
        for n in range(7)
    }

    def peer(text: Text) -> np.ndarray:
        vectorizer, matrix = _tfidf(text)
        weights = np.zeros((matrix.shape[1], len(topics)), np.float32)
        for number, topic in enumerate(topics.values()):
            for word in topic.keys() & vectorizer.vocabulary_.keys():
                weights[vectorizer.vocabulary_[word], number] = topic[word]
        return matrix @ weights

    return Job(
        "`TopicLexicon`, 7 topics of 570 words",
        sv.TopicLexicon(topics, n_jobs=2).fit_transform,
        peer,
        lambda _, ours, theirs: f"differ by {abs(ours - theirs).max():.0e}",
    )


def wide(data: Data) -> Table:
    shapes = [shape for shape in QUICK_SHAPES if shape != "one document"]
    jobs = [
        _lsa("`LSA`, 37 components", shapes, tuple(INTERFACES)),
        _lsa("`LSA`, 2 components", shapes[:3], ["list"], size=2),
        _lsa("`LSA`, 250 components", ["Reuters"], ["list"], size=250),
        _lsa("`LSA`, 37 components, one thread", ["Reuters"], ["list"], n_jobs=1),
        _lexicon(data),
    ]
    method = (
        "`fit_transform` on two threads. The peer is scikit-learn's tf-idf of ready tokens, then "
        "ARPACK or a sparse product. For LSA, quality is how far the singular values agree."
    )
    title = "LSA and lexicons through each interface"
    return wide_table(data, title, method, ["scikit-learn"], jobs)


def small(data: Data) -> Table:
    from sklearn.decomposition import TruncatedSVD

    texts, rows = data.texts("reuters.tsv"), []
    for n_texts, dense, size in (
        *((5, False, 2), (20, False, 2), (100, False, 2), (100, False, 37), (100, True, 37)),
        *((150, False, 2), (300, False, 7), (1000, False, 2), (1000, False, 37), (1000, True, 37)),
    ):
        matrix = sv.TfidfVectorizer().fit_transform(texts[:n_texts]).astype(np.float32)
        matrix = matrix.toarray() if dense else matrix
        truth = np.linalg.svd(matrix if dense else matrix.toarray(), compute_uv=False)[:size]
        models = [sv.LSA(size), TruncatedSVD(size, algorithm="arpack", tol=0.1), TruncatedSVD(size)]
        times = [best_time(partial(model.fit_transform, matrix))[0] for model in models]
        errors = [f"{abs(model.singular_values_ / truth - 1).max():.2%}" for model in models]
        shape = f"{n_texts:,} × {matrix.shape[1]:,}" + ", dense" * dense
        ratio = f"{min(times[1:]) / times[0]:.1f}×"
        rows.append([shape, size, *map(duration, times), ratio, ", ".join(errors)])
    return Table(
        "LSA of small matrices",
        "`fit_transform` on the float32 tf-idf of the first Reuters articles. The ratio is to the "
        "quicker of `TruncatedSVD`'s solvers. Errors are each one's worst, against LAPACK.",
        ["scikit-learn"],
        ["Matrix", "Components", "semvec_fast", "ARPACK", "Randomized", "Ratio", "Errors"],
        rows,
    )


TABLES = {
    "tfidf": partial(svd, "tfidf"),
    "ppmi": partial(svd, "ppmi"),
    "discriminant": discriminant,
    "wide": wide,
    "small": small,
}
