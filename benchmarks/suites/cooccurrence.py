"""Co-occurrence and PPMI beside NumPy and SciPy."""

import resource
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from benchmarks.suites.scale import LARGE, large_file
from benchmarks.wide import INTERFACES, QUICK_SHAPES, Job, Text, wide_table
from semvec_fast.reference import cooccurrence as reference


def english(data: Data) -> Path:
    return data.cached(
        "english.corpus", lambda path: sv.Corpus.from_file(data.path("english.txt")).save(path)
    )


def tenfold(data: Data) -> Path:
    return data.cached(
        "english-x10.corpus", lambda path: sv.Corpus.from_file(large_file(data)).save(path)
    )


def many_words(data: Data) -> Path:
    """Each word but the commonest gets one of 128 spellings at random."""

    def write(path: Path) -> None:
        corpus = sv.load(english(data))
        spellings = np.random.default_rng(0).integers(0, 128, corpus.n_tokens)
        spellings *= (corpus.word_counts < 200)[corpus.ids]
        ids = np.unique(corpus.ids * 128 + spellings, return_inverse=True)[1]
        words = list(map(str, range(ids.max() + 1)))
        sv.Corpus(ids.astype(np.int32), corpus.offsets, words).save(path)

    return data.cached("many-words.corpus", write)


def summary(seconds: float, matrix) -> dict:
    result = {"seconds": seconds, "peak_mb": peak_mb(), "entries": matrix.nnz}
    size = (matrix.data.nbytes + matrix.indices.nbytes) / 2**20
    return result | {"total": matrix.data.sum(), "mb": size, "words": matrix.shape[0]}


def count(path: Path, window: int, repeats: int = 3) -> dict:
    corpus, model = sv.load(path), sv.Cooccurrence
    before = peak_mb()

    def fit():
        return model(window, n_jobs=2).fit(corpus).matrix_

    first = summary(*timed(fit))
    return first | {"seconds": min(first["seconds"], timed(fit, repeats - 1)[0]), "before": before}


def count_with_scipy(path: Path, window: int) -> dict:
    corpus = sv.load(path)
    arguments = corpus.ids, corpus.offsets, len(corpus.words), window
    return summary(*timed(lambda: reference.count_windows(*arguments), 3))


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
        "`english.txt` as a `Corpus`, all words. SciPy builds an int32 matrix per distance from "
        "the ids, on its one thread, and adds the transpose; entries and totals are equal. Times "
        "are the best of three runs. Peaks are of "
        "the whole process, ours after one run; it takes "
        f"{ours['before']:.0f} MB with only the corpus loaded.",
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
        ("`english.txt`", english(data), 6),
        ("rare words respelled at random", many_words(data), 2),
        ("ten copies", tenfold(data), 2),
    ]:
        r = isolated(count, path, 5, repeats)
        rows.append(row(f"Count {name}: {r['words']:,} words", r["seconds"], r["total"], "pairs"))
    capped = isolated(within_two_gigabytes, tenfold(data))
    rows.append(row("Count ten copies, capped", *capped["count"], "pairs"))
    rows.append(row("PPMI of those counts, capped", *capped["ppmi"], "entries"))
    rows.append(row("GloVe on them, set-up and 1 epoch, capped", *capped["glove"], "entries"))
    return Table(
        "Co-occurrence of larger texts, window 5, 2 threads",
        f"{LARGE} "
        "Capped runs map the corpus, have `memory_budget=1e9`, and may allocate 2 GB "
        "(`RLIMIT_DATA`); their results are on disk.",
        [],
        ["", "Seconds", "Size", "ns each"],
        rows,
    )


def _job(
    name: str, shapes: Sequence[str], interfaces: Sequence[str] = ("`Corpus`",), **options
) -> Job:
    rule = {"window": 5} | options
    n_jobs = rule.pop("n_jobs", 2)

    def peer(text: Text):
        corpus = text.corpus
        return reference.count_windows(corpus.ids, corpus.offsets, len(corpus.words), **rule)

    def ours(X):
        return sv.Cooccurrence(**rule, n_jobs=n_jobs).fit(X).matrix_

    return Job(name, ours, peer, _difference, shapes, interfaces)


def _difference(_: Text, ours, theirs) -> str:
    return f"differ by {abs(ours - theirs).max():.1g}"


def wide(data: Data) -> Table:
    counting, ends = _job("Window 5", QUICK_SHAPES, tuple(INTERFACES)), QUICK_SHAPES[:2]
    jobs = [
        counting,
        _job("Window 1, right side", ends, window=1, side="right"),
        _job("Window 10, harmonic", ends, window=10, weighting="harmonic"),
        _job("Window 5, one thread", ["Reuters"], n_jobs=1),
        Job(
            "Window 5, then `ppmi`",
            lambda X: sv.ppmi(counting.ours(X), n_jobs=2),
            lambda text: reference.association(counting.peer(text), "ppmi"),
            _difference,
            QUICK_SHAPES,
            ["`Corpus`"],
        ),
    ]
    method = "Two threads. SciPy gets ready word ids, while our times from text include tokenising."
    return wide_table(data, "Co-occurrence through each interface", method, ["scipy"], jobs)


TABLES = {"counting": counting, "ppmi": weighting, "scale": scale, "wide": wide}
