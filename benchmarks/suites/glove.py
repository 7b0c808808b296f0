"""GloVe beside glove-python, and PpmiSvd beside SciPy."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from benchmarks.suites.cooccurrence import english
from benchmarks.suites.word2vec import SCORES, scores
from benchmarks.wide import INTERFACES, QUICK_SHAPES, Job, Text, wide_table
from semvec_fast.reference import cooccurrence as reference

STANFORD = {"window": 5, "weighting": "harmonic", "x_max": 10, "alpha": 0.75, "balance": False}


def learn(data: Data, kind: str, **options) -> dict:
    corpus, model = sv.load(english(data)), getattr(sv, kind)(random_state=0, n_jobs=2, **options)
    result = {"seconds": timed(lambda: model.fit(corpus))[0], "peak_mb": peak_mb(), "speed": ""}
    if kind == "GloVe":
        counts = sv.Cooccurrence(model.window, min_count=model.min_count, keep_gaps=False)
        n_pairs = counts.fit(corpus).matrix_.nnz * model.epochs
        result["speed"] = f"{n_pairs / result['seconds'] / 1e6:.1f}"
    return result | {"scores": scores(data, model.vectors_)}


def vectors(data: Data) -> Table:
    results = {
        "GloVe, Stanford's settings": isolated(learn, data, "GloVe", epochs=15, **STANFORD),
        "GloVe, defaults": isolated(learn, data, "GloVe"),
        "PpmiSvd, defaults": isolated(learn, data, "PpmiSvd"),
    }
    return Table(
        "GloVe and PpmiSvd, 100 dimensions, 2 threads",
        "`english.txt`, min count 5, seeded. Times and speeds are of all of `fit` on a `Corpus`, "
        "counting included. Stanford's settings are window 5, 1 / distance, x_max 10, alpha 0.75, "
        "15 epochs and no balancing.",
        [],
        ["", "Seconds", "M pairs/s", *SCORES, "Peak MB"],
        [
            [name, f"{r['seconds']:.1f}", r["speed"], *r["scores"], round(r["peak_mb"])]
            for name, r in results.items()
        ],
    )


def _count_with_scipy(text: Text, weighting: str) -> tuple[list[str], sparse.csr_matrix]:
    corpus = text.corpus.filter(min_count=5)
    arguments = corpus.ids, corpus.offsets, len(corpus.words), 5
    return corpus.words, reference.count_windows(*arguments, weighting=weighting)


def _command(method: str, *options: str):
    arguments = [f"--method={method}", "--window=5", "--quiet", *options]
    return lambda file, out: ["embed", file, "-o", out / "out.semvec", *arguments]


def _glove(name: str, shapes: Sequence[str], interfaces: Sequence[str], dim=100, n_jobs=2) -> Job:
    from glove import Glove

    def peer(text: Text) -> tuple:
        words, counts = _count_with_scipy(text, "harmonic")  # quicker than its own counter
        pairs, model = sparse.triu(counts, 1, "coo"), Glove(dim, max_count=STANFORD["x_max"])
        model.fit(pairs, epochs=3, no_threads=n_jobs)
        return words, pairs, model.word_vectors, model.word_biases

    def losses(_: Text, ours: sv.GloVe, theirs: tuple) -> str:
        words, pairs, vectors, biases = theirs
        rows = ours.vectors_.indices(words)
        sides = [side.matrix[rows] for side in (ours.word_vectors_, ours.context_vectors_)]
        models = [(*sides, *ours.biases_[:, rows]), (vectors, vectors, biases, biases)]
        return ", ".join(f"{_loss(pairs, *model):.3f}" for model in models)

    model = sv.GloVe(dim, epochs=3, n_jobs=n_jobs, **STANFORD)
    command = _command("glove", "--epochs=3") if len(interfaces) > 1 else None
    return Job(name, model.fit, peer, losses, shapes, interfaces, command, "glove")


def _loss(pairs: sparse.coo_matrix, words, contexts, word_biases, context_biases) -> float:
    """The mean of half the weighted squared error on 20,000 pairs."""
    sample = np.random.default_rng(0).integers(pairs.nnz, size=20_000)
    i, j, counts = pairs.row[sample], pairs.col[sample], pairs.data[sample]
    errors = (words[i] * contexts[j]).sum(1) + word_biases[i] + context_biases[j] - np.log(counts)
    return np.mean((counts / STANFORD["x_max"]).clip(max=1) ** STANFORD["alpha"] * errors**2) / 2


def _ppmi_svd(name: str, shapes: Sequence[str], interfaces: Sequence[str], dim=100, n_jobs=2):
    def peer(text: Text) -> np.ndarray:
        table = reference.association(_count_with_scipy(text, "linear")[1], "ppmi", 0.75)
        # SciPy squares this tolerance, which gives ARPACK the same stopping rule as ours.
        return svds(table.astype(np.float32), dim, tol=0.1, return_singular_vectors="u")[1][::-1]

    def agreement(_: Text, ours: sv.PpmiSvd, values: np.ndarray) -> str:
        return f"within {abs(ours.singular_values_ / values - 1).max():.2%}"

    model = sv.PpmiSvd(dim, window=5, n_jobs=n_jobs)
    command = _command("ppmi-svd") if len(interfaces) > 1 else None
    return Job(name, model.fit, peer, agreement, shapes, interfaces, command, "scipy.sparse.linalg")


def wide(data: Data) -> Table:
    jobs, corpus = [], ["`Corpus`"]
    for name, job in (("GloVe", _glove), ("PpmiSvd", _ppmi_svd)):
        jobs += [
            job(name, QUICK_SHAPES[:2], tuple(INTERFACES)),
            job(name, QUICK_SHAPES[2:], ["list"]),
            job(f"{name}, `dim=37`", QUICK_SHAPES[:2], corpus, dim=37),
            job(f"{name}, `dim=300`", QUICK_SHAPES[:2], corpus, dim=300),
            job(f"{name}, one thread", ["Reuters"], corpus, n_jobs=1),
        ]
    method = (
        "Window 5, min count 5, two threads. The peers count with SciPy from ready word ids. GloVe "
        "runs three epochs beside glove-python, which has one vector per word and so half the "
        "pairs; quality is the loss, ours and then the peer's. PpmiSvd's peer is ARPACK, and "
        "quality is how far the singular values agree."
    )
    peers = ["bicleaner-ai-glove", "scipy"]
    return wide_table(data, "GloVe and PpmiSvd through each interface", method, peers, jobs)


TABLES = {"vectors": vectors, "wide": wide}
