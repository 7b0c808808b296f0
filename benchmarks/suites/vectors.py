"""Word vector files, queries and document search, beside gensim and scikit-learn."""

import os
import statistics
import time
from pathlib import Path

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed

SOURCE = "300-dimensional skip-gram vectors of the words that occur 13 times in english.txt."


def trained(data: Data) -> Path:
    def train(path):
        model = sv.Word2Vec(dim=300, min_count=13, epochs=2)
        model.fit(sv.Corpus.from_file(data.path("english.txt"))).vectors_.save(path)

    return data.cached("vectors-300.semvec", train)


def written(data: Data, name: str) -> Path:
    return data.cached(name, sv.load(trained(data)).write)


def read_job(path, saved, peer):
    if peer:
        from gensim.models import KeyedVectors

        binary = path.suffix == ".bin"
        seconds, keyed = timed(
            lambda: KeyedVectors.load_word2vec_format(path, binary=binary), 3 if binary else 1
        )
        matrix = keyed.vectors
    else:
        read = sv.WordVectors.read
        seconds, vectors = timed(lambda: read(path), 3)
        matrix = vectors.matrix
    peak = peak_mb()
    exact = np.array_equal(matrix, sv.load(saved, mmap=True).matrix)
    return {"seconds": seconds, "peak_mb": peak, "exact": exact}


def write_job(path, saved, peer):
    vectors, binary = sv.load(saved), path.suffix == ".bin"
    if peer:
        keyed = vectors.to_gensim()
        seconds, _ = timed(lambda: keyed.save_word2vec_format(str(path), binary=binary))
    else:
        seconds, _ = timed(lambda: vectors.write(path))
    peak = peak_mb()
    exact = np.array_equal(sv.WordVectors.read(path).matrix, vectors.matrix)
    path.unlink()
    return {"seconds": seconds, "peak_mb": peak, "exact": exact}


def files(data: Data) -> Table:
    rows = []
    for label, job, path in (
        ("Read text", read_job, written(data, "vectors-300.txt")),
        ("Read binary", read_job, written(data, "vectors-300.bin")),
        ("Write text", write_job, data.cache / f"{os.getpid()}.txt"),
        ("Write binary", write_job, data.cache / f"{os.getpid()}.bin"),
    ):
        ours, peer = (isolated(job, path, trained(data), side) for side in (False, True))
        memory = f"{ours['peak_mb']:.0f}, {peer['peak_mb']:.0f}"
        exact = "yes" if ours["exact"] and peer["exact"] else "no"
        rows.append([label, *compared(ours["seconds"], peer["seconds"]), memory, exact])
    return Table(
        "Vector files",
        f"{len(sv.load(trained(data))):,} words: {SOURCE} Our writing also waits for the disk.",
        ["gensim"],
        ["Job", "semvec_fast", "gensim", "Speed-up", "Peak MB (ours, gensim)", "Values exact"],
        rows,
    )


def compared(ours, peer):
    times = [f"{1000 * x:.3g} ms" if x < 1 else f"{x:.1f} s" for x in (ours, peer)]
    return [*times, f"{peer / ours:.1f}×"]


def shared_answers(ours, peer):
    pairs = list(zip(ours, peer, strict=True))
    same = sum(len(dict(a).keys() & dict(b).keys()) for a, b in pairs)
    return f"{same / sum(len(a) for a, _ in pairs):.2%} same answers"


def single_queries(vectors):
    """The sides take turns, after a pause in which the other's threads stop spinning."""
    sides, times, answers = (vectors, vectors.to_gensim()), ([], []), ([], [])
    for start in range(0, 200, 50):
        for side, seconds, found in zip(sides, times, answers, strict=True):
            time.sleep(0.15)
            for word in vectors.words[start : start + 50]:
                taken, neighbours = timed(lambda: side.most_similar(word))  # noqa: B023
                seconds.append(taken)
                found.append(neighbours)
    label = f"One query, {len(vectors):,} × {vectors.dim}"
    return [label, *compared(*map(statistics.median, times)), shared_answers(*answers)]


def queries(data: Data) -> Table:
    vectors = sv.load(trained(data))
    keyed, words = vectors.to_gensim(), vectors.words[::20][:1000]
    ours, found = timed(lambda: vectors.most_similar_batch(words), 3)
    peer, expected = timed(lambda: [keyed.most_similar(word) for word in words])
    rows = [["1,000 queries", *compared(ours, peer), shared_answers(found, expected)]]
    for n_words, dim in ((None, 300), (None, 100), (10_000, 100), (1000, 50)):
        part = sv.WordVectors(vectors.words[:n_words], vectors.matrix[:n_words, :dim])
        rows.append(single_queries(part))
    path = data.path("eval/analogies.txt")
    ours, result = timed(lambda: vectors.evaluate_analogies(path, max_words=30_000), 3)
    peer, (score, _) = timed(lambda: keyed.evaluate_word_analogies(path, 30_000))
    label = f"{result.n_covered:,} analogies, 30,000 words"
    rows.append([label, *compared(ours, peer), f"accuracy {result.score:.4f}, {score:.4f}"])
    return Table(
        "Queries on word vectors",
        f"{SOURCE} Ten neighbours, all cores. Single queries are medians.",
        ["gensim"],
        ["Job", "semvec_fast", "gensim", "Speed-up", "Agreement"],
        rows,
    )


def open_job(path):
    load, _ = sv.load, sv.WordVectors  # imports are not timed
    opening, vectors = timed(lambda: load(path, mmap=True))
    return {
        "Open": opening,
        "Then look up the last word": timed(lambda: vectors[vectors.words[-1]])[0],
        "Then find its neighbours": timed(lambda: vectors.most_similar(vectors.words[-1]))[0],
    }


def opening(data: Data) -> Table:
    def save(path):
        matrix = np.random.default_rng(0).standard_normal((10**6, 300), np.float32)
        sv.WordVectors((f"word{n}" for n in range(10**6)), matrix).save(path)

    steps = isolated(open_job, data.cached("vectors-million.semvec", save))
    return Table(
        "Opening saved vectors",
        "1,000,000 × 300 random values, memory-mapped by a fresh process from the page cache.",
        [],
        ["Step", "Time"],
        [[step, f"{seconds:.2f} s"] for step, seconds in steps.items() if step != "peak_mb"],
    )


def documents(data: Data) -> Table:
    from sklearn.neighbors import NearestNeighbors

    vectors, texts = sv.load(trained(data)), data.texts("reuters.tsv")
    keyed, tokens = vectors.to_gensim(), list(sv.Corpus.from_texts(texts))
    ours, means = timed(lambda: sv.DocumentVectors(vectors).fit_transform(tokens), 3)
    peer, expected = timed(lambda: [keyed.get_mean_vector(t, pre_normalize=False) for t in tokens])
    gap = f"differ by {np.abs(means - expected).max():.0e}"
    rows = [["Mean vectors of token lists", "gensim", *compared(ours, peer), gap]]
    for label, model in (("tf-idf", sv.TfidfVectorizer()), ("means", sv.DocumentVectors(vectors))):
        index = sv.DocumentIndex(model.fit(texts), texts)
        search = NearestNeighbors(n_neighbors=10, metric="cosine").fit(model.transform(texts))
        ours, found = timed(lambda: index.search_batch(texts[:1000]), 3)  # noqa: B023
        peer, best = timed(lambda: search.kneighbors(model.transform(texts[:1000])), 2)  # noqa: B023
        gap = f"cosines differ by {np.abs(1 - best[0] - np.array(found)[..., 1]).max():.0e}"
        rows.append([f"1,000 searches, {label}", "scikit-learn", *compared(ours, peer), gap])
    return Table(
        "Document vectors and search",
        "The Reuters articles. Both sides of a search transform the queries with the same model.",
        ["gensim", "scikit-learn"],
        ["Job", "Peer", "semvec_fast", "Peer's time", "Speed-up", "Agreement"],
        rows,
    )


TABLES = {"files": files, "queries": queries, "opening": opening, "documents": documents}
