"""Co-occurrence and PPMI beside NumPy and SciPy, and the vectors that are learned from them."""

import resource
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from benchmarks.suites.word2vec import SCORES, scores
from semvec_fast.reference import cooccurrence as reference


def english(data: Data) -> Path:
    return data.cached(
        "cooccurrence-english.corpus",
        lambda path: sv.Corpus.from_file(data.path("english.txt")).save(path),
    )


def respelled(corpus: sv.Corpus, copies: int, commonest: int) -> Iterator[np.ndarray]:
    """Copies of the ids in which each word of up to `commonest` occurrences is a new word."""
    rare = corpus.word_counts <= commonest
    for copy in range(copies):
        new_ids = len(rare) + (copy - 1) * rare.sum() + rare.cumsum() - 1
        yield np.where(rare & (copy > 0), new_ids, np.arange(len(rare))).astype("i4")[corpus.ids]


def numbered(ids: np.ndarray, offsets: np.ndarray) -> sv.Corpus:
    return sv.Corpus(ids, offsets, list(map(str, range(ids.max() + 1))))


def tenfold(data: Data) -> Path:
    def write(path: Path) -> None:
        corpus = sv.load(english(data))
        ends = [corpus.offsets[1:] + copy * corpus.n_tokens for copy in range(10)]
        ids = np.concatenate(list(respelled(corpus, 10, 5)))
        numbered(ids, np.concatenate([[0], *ends])).save(path)

    return data.cached("cooccurrence-tenfold.corpus", write)


def many_words(data: Data) -> Path:
    """Each word but the commonest gets one of 128 spellings at random."""

    def write(path: Path) -> None:
        corpus = sv.load(english(data))
        spellings = np.random.default_rng(0).integers(0, 128, corpus.n_tokens)
        spellings *= (corpus.word_counts < 200)[corpus.ids]
        ids = np.unique(corpus.ids * 128 + spellings, return_inverse=True)[1]
        numbered(ids.astype(np.int32), corpus.offsets).save(path)

    return data.cached("cooccurrence-many-words.corpus", write)


def summary(seconds: float, matrix) -> dict:
    result = {"seconds": seconds, "peak_mb": peak_mb(), "entries": matrix.nnz}
    size = (matrix.data.nbytes + matrix.indices.nbytes) / 2**20
    return result | {"total": matrix.data.sum(), "mb": size, "words": matrix.shape[0]}


def count(path: Path, window: int, repeats: int = 3) -> dict:
    corpus, model = sv.load(path), sv.Cooccurrence
    return summary(*timed(lambda: model(window, n_jobs=2).fit(corpus).matrix_, repeats))


def count_with_scipy(path: Path, window: int) -> dict:
    corpus = sv.load(path)
    arguments = corpus.ids, corpus.offsets, len(corpus.words), window
    return summary(*timed(lambda: reference.count_windows(*arguments)))


def counting(data: Data) -> Table:
    rows = []
    for window in (2, 5, 15):
        ours, peer = (isolated(job, english(data), window) for job in (count, count_with_scipy))
        assert (ours["entries"], ours["total"]) == (peer["entries"], peer["total"])
        times = [f"{r['seconds']:.2f}" for r in (peer, ours)]
        sizes = [round(size) for size in (ours["mb"], peer["peak_mb"], ours["peak_mb"])]
        ratio = f"{peer['seconds'] / ours['seconds']:.1f}×"
        rows.append([window, f"{ours['entries']:,}", *times, ratio, *sizes])
    return Table(
        "Co-occurrence, 2 threads",
        "`english.txt` as a `Corpus` (70 MB), all words. SciPy builds an int32 matrix per distance "
        "from the ids, on its one thread, and adds the transpose; entries and totals are equal. "
        "Peaks are of the whole process, corpus included.",
        ["numpy", "scipy"],
        ["Window", "Entries", "SciPy s", "Ours s", "Ratio", "Result MB", "SciPy peak", "Our peak"],
        rows,
    )


def weighting(data: Data) -> Table:
    counts = sv.Cooccurrence(5).fit(sv.load(english(data))).matrix_
    peer_seconds, expected = timed(lambda: reference.association(counts, "ppmi", 0.75), 2)
    seconds, found = timed(lambda: sv.ppmi(counts, smoothing=0.75, n_jobs=2), 4)
    row = [f"{peer_seconds:.2f}", f"{seconds:.3f}", f"{peer_seconds / seconds:.1f}×"]
    return Table(
        "PPMI, 2 threads",
        f"The {counts.nnz:,} counts of `english.txt` at window 5, with smoothing 0.75. SciPy works "
        "on the arrays of the CSR matrix; our time includes checking the matrix.",
        ["scipy"],
        ["SciPy s", "Ours s", "Ratio", "Largest difference"],
        [[*row, f"{abs(found - expected).max():.1e}"]],
    )


def within_two_gigabytes(path: Path) -> dict[str, tuple[float, int]]:
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    corpus = sv.load(path, mmap=True)
    seconds, counts = timed(lambda: sv.Cooccurrence(memory_budget=1e9, n_jobs=2).fit(corpus))
    return {
        "count": (seconds, counts.matrix_.data.sum()),
        "ppmi": (timed(lambda: sv.ppmi(counts.matrix_, n_jobs=2))[0], counts.matrix_.nnz),
        "glove": (timed(lambda: sv.GloVe(epochs=1, n_jobs=2).fit(counts))[0], counts.matrix_.nnz),
    }


def scale(data: Data) -> Table:
    def row(name: str, seconds: float, n: int, unit: str) -> list[str]:
        return [name, f"{seconds:.2f}", f"{n / 1e6:,.0f}M {unit}", f"{seconds / n * 1e9:.1f}"]

    rows = []
    for name, path, repeats in [
        ("`english.txt`", english(data), 3),
        ("rare words respelled at random", many_words(data), 2),
        ("ten copies", tenfold(data), 1),
    ]:
        r = isolated(count, path, 5, repeats)
        rows.append(row(f"Count {name}: {r['words']:,} words", r["seconds"], r["total"], "pairs"))
    capped = isolated(within_two_gigabytes, tenfold(data))
    rows.append(row("Count ten copies, capped", *capped["count"], "pairs"))
    rows.append(row("PPMI of those counts, capped", *capped["ppmi"], "entries"))
    rows.append(row("GloVe on them, set-up and 1 epoch, capped", *capped["glove"], "entries"))
    return Table(
        "Co-occurrence of larger texts, window 5, 2 threads",
        "In each of the ten copies of `english.txt` the words of up to 5 occurrences are new. "
        "Capped runs map the corpus, have `memory_budget=1e9`, and may allocate 2 GB "
        "(`RLIMIT_DATA`); their results are on disk.",
        [],
        ["", "Seconds", "Size", "ns each"],
        rows,
    )


def learn(data: Data, kind: str, **options) -> dict:
    corpus, model = sv.load(english(data)), getattr(sv, kind)(random_state=0, n_jobs=2, **options)
    result = {"seconds": timed(lambda: model.fit(corpus))[0], "peak_mb": peak_mb(), "speed": ""}
    if kind == "GloVe":
        counts = sv.Cooccurrence(model.window, min_count=model.min_count, keep_gaps=False)
        n_pairs = counts.fit(corpus).matrix_.nnz * model.epochs
        result["speed"] = f"{n_pairs / result['seconds'] / 1e6:.1f}"
    return result | {"scores": scores(data, model.vectors_)}


def vectors(data: Data) -> Table:
    stanford = {"window": 5, "weighting": "harmonic", "x_max": 10, "alpha": 0.75, "epochs": 15}
    stanford |= {"balance": False}
    results = {
        "GloVe, Stanford's settings": isolated(learn, data, "GloVe", **stanford),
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


TABLES = {"counting": counting, "ppmi": weighting, "scale": scale, "vectors": vectors}
