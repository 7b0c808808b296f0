"""LSA beside scikit-learn's two solvers, and the centroid discriminant beside other classifiers."""

from functools import partial

import numpy as np
from scipy import sparse

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed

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


TABLES = {
    "tfidf": partial(svd, "tfidf"),
    "ppmi": partial(svd, "ppmi"),
    "discriminant": discriminant,
}
