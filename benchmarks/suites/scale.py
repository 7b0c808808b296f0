"""A corpus ten times english.txt: on one machine, under a memory cap, and on Dask."""

import resource
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed

LARGE = (
    "The large corpus is ten copies of `english.txt` (172M tokens, 1 GB). In each copy after the "
    "first, a third of the words that occur under 50 times get a new spelling. Other pairs of "
    "words repeat, which favours GloVe."
)
MODELS = {
    "`CountVectorizer`": lambda **o: sv.CountVectorizer(**o),
    "`Cooccurrence`, window 5": lambda **o: sv.Cooccurrence(min_count=5, **o),
    "`Word2Vec`, one epoch": lambda **o: sv.Word2Vec(epochs=1, **o),
    "`LDA`, K=50, 20 sweeps": lambda **o: sv.LDA(50, n_iter=20, n_samples=1, prune=True, **o),
}


def large_file(data: Data) -> Path:
    def write(path: Path) -> None:
        corpus, rng = sv.Corpus.from_file(data.path("english.txt")), np.random.default_rng(0)
        ids = np.insert(corpus.ids, corpus.offsets[1:], len(corpus.words))
        with path.open("w", encoding="utf-8") as file:
            for copy in range(10):
                words = np.array([*corpus.words, "\n"], object)
                rare = np.flatnonzero(corpus.word_counts < 50)
                words[rare[rng.random(len(rare)) < bool(copy) / 3]] += f"q{copy}"
                file.write(" ".join(words[ids].tolist()))

    return data.cached("english-x10.txt", write)


def lines(path: Path):
    with path.open(encoding="utf-8") as file:
        yield from file


def per_token(path: Path) -> dict:
    seconds, corpus = timed(lambda: sv.Corpus.from_file(path, n_jobs=2))
    times = {"File to `Corpus`": seconds}
    hasher = sv.HashingVectorizer(n_jobs=2)
    times["`HashingVectorizer`, from lines"] = timed(lambda: hasher.transform(lines(path)))[0]
    for name, make in MODELS.items():
        times[name], model = timed(lambda make=make: make(n_jobs=2).fit(corpus))
        if isinstance(model, sv.Cooccurrence):
            glove = sv.GloVe(epochs=1, n_jobs=2)
            times["`GloVe`, one epoch"] = timed(lambda g=glove, m=model: g.fit(m))[0]
    nanoseconds = {name: 1e9 * time / corpus.n_tokens for name, time in times.items()}
    return {"times": nanoseconds, "words": len(corpus.words)}


def kernels(data: Data) -> Table:
    small, large = (isolated(per_token, p) for p in (data.path("english.txt"), large_file(data)))
    rows = [
        [name, f"{time:.1f}", f"{large['times'][name]:.1f}", f"{large['times'][name] / time:.2f}×"]
        for name, time in small["times"].items()
    ]
    method = (
        f"{LARGE} That takes {small['words']:,} distinct words to {large['words']:,}. Nanoseconds "
        "per token on two threads; models are fitted on a `Corpus`."
    )
    return Table("Ten times the text", method, [], ["", "`english.txt`", "Large", "Ratio"], rows)


def capped(path: Path, cache: Path) -> dict:
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        building, corpus = timed(lambda: sv.Corpus.from_file(path, save_to=Path(folder, "corpus")))
        training, n_words = timed(lambda: len(sv.Word2Vec(epochs=1).fit(corpus).vectors_))
        counter = sv.Cooccurrence(memory_budget=1e9, folder=folder)
        counting, n_pairs = timed(lambda: counter.fit(corpus).matrix_.nnz)
    rows = [
        ["File to a corpus on disk", f"{building:.1f}", f"{corpus.n_tokens:,} tokens"],
        ["`Word2Vec`, one epoch", f"{training:.1f}", f"{n_words:,} vectors"],
        ["`Cooccurrence`, 1 GB budget", f"{counting:.1f}", f"{n_pairs:,} pairs"],
    ]
    return {"rows": rows}


def memory_cap(data: Data) -> Table:
    rows = isolated(capped, large_file(data), data.cache)["rows"]
    method = "The large corpus, in one process whose allocated memory `RLIMIT_DATA` caps at 2 GB."
    return Table("Under a memory cap", method, [], ["", "Seconds", "Result"], rows)


@contextmanager
def two_workers():
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        client.run(lambda: __import__("semvec_fast.distributed"))
        yield


def cluster_speed(data: Data) -> Table:
    import dask.bag

    from semvec_fast import distributed

    path, rows = large_file(data), []
    texts = dask.bag.read_text(str(path), blocksize="64MB")
    with two_workers():
        for name, make in MODELS.items():
            alone, _ = timed(lambda make=make: bool(make(n_jobs=2).fit(lines(path))))
            spread, _ = timed(lambda make=make: bool(distributed.fit(make(), texts)))
            rows.append([name, f"{alone:.1f}", f"{spread:.1f}", f"{spread / alone:.2f}×"])
    method = "Seconds from the lines of the large corpus to a fitted model."
    header = ["", "Two threads", "Two one-thread workers", "Ratio"]
    return Table("Dask against one process", method, ["dask"], header, rows)


def cluster_quality(data: Data) -> Table:
    import dask.bag

    from semvec_fast import distributed

    def men(model: sv.Word2Vec) -> str:
        return f"{model.vectors_.evaluate_pairs(data.path('eval/men3000.tsv')).score:.3f}"

    news = data.texts("reuters.tsv")
    held_out, training = news[::10], [text for i, text in enumerate(news) if i % 10]
    english = data.path("english.txt")
    with two_workers():
        texts = dask.bag.from_sequence(training, npartitions=16)
        topics = distributed.fit(sv.LDA(50, n_iter=200), texts, n_shards=8)
        texts = dask.bag.read_text(str(english), blocksize="7MB")
        vectors = distributed.fit(sv.Word2Vec(), texts, n_shards=4)
    alone = sv.LDA(50, n_iter=200).fit(training)
    rows = [
        [
            "`LDA`, K=50, 200 sweeps, 8 shards: perplexity on a held-out tenth of `reuters.tsv`",
            *(f"{model.perplexity(held_out):.1f}" for model in (alone, topics)),
        ],
        [
            "`Word2Vec`, 4 shards: MEN from `english.txt`",
            *(men(model) for model in (sv.Word2Vec().fit(lines(english)), vectors)),
        ],
    ]
    method = "Other options are the defaults."
    return Table("Quality on Dask", method, ["dask"], ["", "One process", "Shards"], rows)


TABLES = {table.__name__: table for table in (kernels, memory_cap, cluster_speed, cluster_quality)}
