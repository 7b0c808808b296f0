"""Kernels on each instruction set, beside their references, their peers and the hardware."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, isolated_on, timed
from benchmarks.suites import lda
from benchmarks.suites.word2vec import EQUAL
from benchmarks.wide import Text, best_time, duration
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import AVAILABLE_ISAS
from semvec_fast.counts import products
from semvec_fast.reference import cooccurrence, gibbs, tokens, vectorizing, vectors, word2vec
from semvec_fast.vectors.neighbours import RowSearch

Speed = Callable[[], float]  # units per second
SAMPLE = 100  # documents, for a reference that loops in Python


@dataclass
class Kernel:
    ours: Speed
    reference: Speed
    peers: dict[str, Speed]
    flops: float = 0  # the least that a unit takes
    traffic: float = 0  # bytes per unit, of input and output alone


def speed(n_units: float, work: Callable[..., object], *args: object) -> Speed:
    """The best of two runs, measured once, since a reference may also be the peer."""
    return cache(lambda: n_units / min(best_time(partial(work, *args))[0] for _ in range(2)))


def size(matrix) -> int:
    return matrix.data.nbytes + matrix.indices.nbytes


def from_text(name: str, text: Text) -> Kernel:
    from lenlp import sparse
    from sklearn.feature_extraction import text as sklearn

    def plain() -> object:
        words = map(tokens.tokenize, text.lines[:SAMPLE])
        if name == "CountVectorizer":
            return vectorizing.term_statistics(words)
        return [vectorizing.murmurhash3_32(word.encode()) for each in words for word in each]

    def run(module: object, **options: int) -> object:
        return getattr(module, name)(**options).fit_transform(text.lines)

    n, peers = text.corpus.n_tokens, {"scikit-learn": sklearn, "lenlp": sparse}
    return Kernel(
        speed(n, partial(run, sv, n_jobs=1)),
        speed(text.corpus.offsets[SAMPLE], plain),
        {peer: speed(n, run, module) for peer, module in peers.items() if hasattr(module, name)},
        traffic=(sum(map(len, text.lines)) + size(run(sv))) / n,
    )


def windows(text: Text) -> Kernel:
    corpus, model, n = text.corpus, sv.Cooccurrence(5, n_jobs=1), text.corpus.n_tokens
    plain = speed(n, cooccurrence.count_windows, corpus.ids, corpus.offsets, len(corpus.words), 5)
    traffic = 4 + size(model.fit(corpus).matrix_) / n
    return Kernel(speed(n, model.fit, corpus), plain, {"SciPy": plain}, traffic=traffic)


def ppmi(text: Text) -> Kernel:
    counts = sv.Cooccurrence(5).fit(text.corpus).matrix_
    plain = speed(counts.nnz, cooccurrence.association, counts, "ppmi")
    traffic = (size(counts) + size(sv.ppmi(counts))) / counts.nnz
    ours = speed(counts.nnz, partial(sv.ppmi, n_jobs=1), counts)
    return Kernel(ours, plain, {"SciPy": plain}, traffic=traffic)


def negative_sampling(architecture: str, text: Text) -> Kernel:
    from gensim.models import Word2Vec

    corpus, cbow, rng = (
        text.corpus.filter(min_count=5),
        architecture == "cbow",
        np.random.default_rng(0),
    )
    ratio = EQUAL["subsample"] * corpus.n_tokens / corpus.word_counts[corpus.ids]
    kept = rng.random(corpus.n_tokens) < np.sqrt(ratio) + ratio
    n, chances = text.corpus.n_tokens, corpus.word_counts**0.75

    def plain() -> float:
        weights = rng.normal(0, 0.01, (2 * len(chances), 100)).astype(np.float32)
        sample = corpus.ids[kept][:3000].reshape(-1, 100)
        options = {"window": 5, "negative": 5, "rate": 0.025, "cbow": cbow, "rng": rng}
        train = partial(word2vec.train_epoch, weights, sample, chances / chances.sum(), **options)
        return speed(sample.size * n / kept.sum(), train)()

    def gensim() -> float:
        model, file = Word2Vec(sg=not cbow, workers=1), str(text.token_file)
        model.build_vocab(corpus_file=file)
        return speed(n, partial(model.train, corpus_file=file, total_words=n, epochs=1))()

    model = sv.Word2Vec(architecture=architecture, epochs=1, n_jobs=1, **EQUAL)
    # A window has 6 words. An example takes 3 multiply-adds per dimension for each of 6 outputs.
    flops = 100 * (36 + 2 * 6 if cbow else 36 * 6) * kept.sum() / n
    return Kernel(speed(n, model.fit, text.corpus), plain, {"gensim": gensim}, flops)


def gibbs_sweeps(text: Text) -> Kernel:
    path, rng = lda.corpus_file(text.data, "news"), np.random.default_rng(0)
    corpus = sv.load(path)

    def sweeps(run: Callable[..., None]) -> float:
        return 20 * corpus.n_tokens / lda.trace(run, path, 100, 20, 1)["rows"][-1][1]

    sample = corpus[:SAMPLE]
    documents = np.repeat(np.arange(SAMPLE), np.diff(sample.offsets))
    topics = rng.integers(100, size=sample.n_tokens)
    chain = gibbs.Chain(documents, sample.ids, topics, np.full(100, 0.05), lda.BETA)
    samplers = {name: partial(sweeps, run) for name, run in lda.SAMPLERS.items()}
    # Per topic: two sums with priors, two products, a running sum and a comparison.
    return Kernel(samplers.pop("ours"), speed(len(topics), chain.sweep, rng), samplers, 6 * 100)


def sparse_product(text: Text) -> Kernel:
    matrix = text.corpus.count_matrix(np.float32)
    dense = np.ones((matrix.shape[1], 100), np.float32)
    plain = speed(matrix.nnz, matrix.__matmul__, dense)
    ours = speed(matrix.nnz, products.multiply, matrix, dense, Workers(1))
    return Kernel(ours, plain, {"SciPy": plain}, flops=2 * 100)


def neighbours(text: Text) -> Kernel:
    rows = np.random.default_rng(0).standard_normal((20_000, 100), np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return Kernel(
        speed(500 * len(rows), RowSearch(rows).nearest, rows[:500], 10, 1),
        speed(50 * len(rows), lambda: vectors.best(vectors.cosines(rows[:50], rows), 10)),
        {"BLAS": speed(500 * len(rows), lambda: (rows[:500] @ rows.T).argpartition(-10))},
        flops=2 * 100,
    )


KERNELS: dict[str, Callable[[Text], Kernel]] = {
    "Counting words; tokens": partial(from_text, "CountVectorizer"),
    "Hashing words; tokens": partial(from_text, "HashingVectorizer"),
    "Co-occurrence, window 5; tokens": windows,
    "PPMI; entries": ppmi,
    "Skip-gram; tokens": partial(negative_sampling, "skipgram"),
    "CBOW; tokens": partial(negative_sampling, "cbow"),
    "Gibbs sweep, K=100; tokens": gibbs_sweeps,
    "Sparse times dense, 100 columns; entries": sparse_product,
    "Ten neighbours, 100 dimensions; cosines": neighbours,
}


def run_ours(data: Data) -> dict:
    text = Text("Reuters", data)
    return {name: make(text).ours() for name, make in KERNELS.items()}


def run_others(data: Data) -> dict:
    os.environ["RAYON_NUM_THREADS"] = "1"  # lenlp's
    text, results = Text("Reuters", data), {}
    square, block = np.ones((1536, 1536), np.float32), np.ones((2, 2**28), np.uint8)
    with threadpool_limits(1):
        flops = 2 * len(square) ** 3 / timed(lambda: square @ square, 5)[0]
        traffic = block.nbytes / timed(lambda: np.copyto(*block), 5)[0]
        for name, make in KERNELS.items():
            kernel = make(text)
            fastest = max((run(), peer) for peer, run in kernel.peers.items())
            limit = 1 / max(kernel.flops / flops, kernel.traffic / traffic)
            work = f"{kernel.flops:,.0f} flops" if kernel.flops else f"{kernel.traffic:.0f} bytes"
            results[name] = kernel.reference(), *fastest, limit, work
    return results | {"flops": flops, "traffic": traffic}


def limits(data: Data) -> Table:
    def millions(value: float) -> str:
        return f"{float(f'{value / 1e6:.3g}'):,g}"

    isas, rows = AVAILABLE_ISAS[::-1], []
    ours, others = [isolated_on(isa, run_ours, data) for isa in isas], isolated(run_others, data)
    for name in KERNELS:
        reference, peer_speed, peer, limit, work = others[name]
        cells = [f"{millions(each[name])} ({each[name] / peer_speed:.1f}×)" for each in ours]
        peer_cell, limit_cell = f"{millions(peer_speed)}, {peer}", f"{millions(limit)}; {work}"
        rows.append([name, *cells, peer_cell, millions(reference), limit_cell])
    method = (
        "Millions of units per second on one thread, and the ratio to the fastest peer. The text "
        "is Reuters, and for LDA the news of its tables below, which also give the quality of "
        "each result. Peers always use the processor's best instructions. The limit is the "
        "unit's least arithmetic at the speed of a large float32 "
        f"matrix product ({others['flops'] / 1e9:.0f} Gflop/s), or its input and output at the "
        f"speed of a memory copy ({others['traffic'] / 1e9:.0f} GB/s read and written). It allows "
        "nothing for cache misses, branches or fresh pages, so no program reaches it."
    )
    header = ["Kernel; unit", *(f"`{isa}`" for isa in isas), "Fastest peer", "Reference", "Limit"]
    peers = ["scikit-learn", "lenlp", "gensim", *lda.PEERS]
    return Table("The core kernels", method, peers, header, rows)


def references(data: Data) -> Table:
    times: dict[str, dict[bool, float]] = defaultdict(dict)  # by whether it is the reference
    with tempfile.TemporaryDirectory() as folder:
        report, tests = Path(folder, "times.json"), Path(__file__).parent.parent / "kernels"
        options = ["-q", "--benchmark-max-time=0.2", "--benchmark-min-rounds=2", "--benchmark-json"]
        command = [sys.executable, "-m", "pytest", tests, *options, report]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for run in json.loads(report.read_text())["benchmarks"]:
            name, _, variant = run["name"].removeprefix("test_").removesuffix("]").partition("[")
            parts = variant.split("-")
            job = ": ".join(
                [name, *(part for part in parts if part not in ("kernel", "reference"))]
            )
            times[job.replace("_", " ")]["reference" in parts] = run["stats"]["min"]
    rows = [
        [job, duration(pair[False]), duration(pair[True]), f"{pair[True] / pair[False]:,.1f}×"]
        for job, pair in times.items()
    ]
    method = (
        "The best times of `pytest benchmarks/kernels`, on small synthetic inputs and one thread."
    )
    header = ["Kernel", "Compiled", "Reference", "Ratio"]
    return Table("Every kernel beside its NumPy reference", method, [], header, rows)


TABLES = {"limits": limits, "references": references}
