"""Word vector files, queries and document search, beside gensim and scikit-learn."""

import os
import statistics
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from benchmarks.wide import QUICK_SHAPES, TO_CYRILLIC, Job, best_time, duration, wide_table

SOURCE = "300-dimensional skip-gram vectors of the words that occur 13 times in english.txt."


def trained(data: Data) -> Path:
    def train(path):
        model = sv.Word2Vec(dim=300, min_count=13, epochs=2)
        model.fit(sv.Corpus.from_file(data.path("english.txt"))).vectors_.save(path)

    return data.cached("vectors-300.semvec", train)


def narrowed(data: Data) -> Path:
    whole = sv.load(trained(data))
    return data.cached("vectors-37.semvec", sv.WordVectors(whole.words, whole.matrix[:, :37]).save)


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
    for (dim, saved), (kind, ending) in product(
        ((300, trained(data)), (37, narrowed(data))), (("text", "txt"), ("binary", "bin"))
    ):
        for verb, job, path in (
            ("Read", read_job, data.cached(f"vectors-{dim}.{ending}", sv.load(saved).write)),
            ("Write", write_job, data.cache / f"{os.getpid()}.{ending}"),
        ):
            ours, peer = (isolated(job, path, saved, side) for side in (False, True))
            memory = f"{ours['peak_mb']:.0f}, {peer['peak_mb']:.0f}"
            exact = "yes" if ours["exact"] and peer["exact"] else "no"
            label = f"{verb} {kind}, `dim={dim}`"
            rows.append([label, *compared(ours["seconds"], peer["seconds"]), memory, exact])
    return Table(
        "Vector files",
        f"{len(sv.load(trained(data))):,} words: {SOURCE} `dim=37` takes their first columns.",
        ["gensim"],
        ["Job", "semvec_fast", "gensim", "Speed-up", "Peak MB (ours, gensim)", "Values exact"],
        rows,
    )


def compared(ours, peer):
    return [duration(ours), duration(peer), f"{peer / ours:.1f}×"]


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
    size, agreement = f"{len(vectors):,} × {vectors.dim}", shared_answers(*answers)
    return [
        [f"One query, {size}", *compared(*map(statistics.median, times)), agreement],
        [f"The first ten, {size}", *compared(*(sum(side[:10]) for side in times)), agreement],
    ]


def queries(data: Data) -> Table:
    vectors = sv.load(trained(data))
    keyed, words = vectors.to_gensim(), vectors.words[::20][:1000]
    ours, found = timed(lambda: vectors.most_similar_batch(words), 3)
    peer, expected = timed(lambda: [keyed.most_similar(word) for word in words])
    rows = [["1,000 queries", *compared(ours, peer), shared_answers(found, expected)]]
    for n_words, dim in ((None, 300), (None, 37), (10_000, 100), (1000, 50)):
        part = sv.WordVectors(vectors.words[:n_words], vectors.matrix[:n_words, :dim])
        rows += single_queries(part)
    path = data.path("eval/analogies.txt")
    ours, result = timed(lambda: vectors.evaluate_analogies(path, max_words=30_000), 3)
    peer, (score, _) = timed(lambda: keyed.evaluate_word_analogies(path, 30_000))
    label = f"{result.n_covered:,} analogies, 30,000 words"
    rows.append([label, *compared(ours, peer), f"accuracy {result.score:.4f}, {score:.4f}"])
    return Table(
        "Queries on word vectors",
        f"{SOURCE} Ten neighbours, all cores. Single queries are medians of 200. The first "
        "ten include each side's preparation: our sketch, and gensim's norms.",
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


def small_calls(vectors, keyed):
    """For each job, our call and gensim's."""
    words, (a, b, c, d) = vectors.words[:50], vectors.words[200:204]
    return {
        "`vectors[word]`": (lambda: vectors[a], lambda: keyed[a]),
        "50 words' vectors": (lambda: vectors[words], lambda: keyed[words]),
        "`word in vectors`": (lambda: a in vectors, lambda: a in keyed),
        "`similarity`": (lambda: vectors.similarity(a, b), lambda: keyed.similarity(a, b)),
        "One analogy": (
            lambda: vectors.analogy(a, b, c)[0][0],
            lambda: keyed.most_similar([b, c], [a], 1)[0][0],
        ),
        "One analogy by 3CosMul": (
            lambda: vectors.analogy(a, b, c, method="mul")[0][0],
            lambda: keyed.most_similar_cosmul([b, c], [a], 1)[0][0],
        ),
        "`odd_one_out`": (
            lambda: vectors.odd_one_out([a, b, c, d]),
            lambda: keyed.doesnt_match([a, b, c, d]),
        ),
        "The mean of 10 tokens": (
            partial(sv.DocumentVectors(vectors).fit([words]).transform, [words[:10]]),
            partial(keyed.get_mean_vector, words[:10], pre_normalize=False),
        ),
    }


def small_files(vectors, folder):
    from gensim.models import KeyedVectors

    def to_new_file(write, path):
        path.unlink(missing_ok=True)
        write(path)

    keyed, jobs = vectors.to_gensim(), {}
    for kind, binary in (("text", False), ("binary", True)):
        ours, theirs = Path(folder, f"our-{kind}"), Path(folder, f"their-{kind}")
        jobs[f"Write 100 words, {kind}"] = (
            partial(to_new_file, partial(vectors.write, binary=binary), ours),
            partial(to_new_file, partial(keyed.save_word2vec_format, binary=binary), theirs),
        )
        jobs[f"Read 100 words, {kind}"] = (
            lambda path=theirs: sv.WordVectors.read(path).matrix,
            lambda path=ours, b=binary: KeyedVectors.load_word2vec_format(path, binary=b).vectors,
        )
    return jobs


def each_call(work):
    """The best time of many short runs, and the result."""
    n_calls = 1 + int(0.001 / timed(work, 3)[0])
    seconds, results = best_time(lambda: [work() for _ in range(n_calls)])
    return seconds / n_calls, results[0]


def small(data: Data) -> Table:
    whole = sv.load(trained(data))
    words = list(dict.fromkeys(word.translate(TO_CYRILLIC) for word in whole.words[:1100]))
    some, few = (sv.WordVectors(words[:n], whole.matrix[:n, :37]) for n in (1000, 100))
    rows, path = [], data.path("eval/simlex999.tsv")
    with tempfile.TemporaryDirectory() as folder:
        jobs = small_calls(some, some.to_gensim()) | small_files(few, folder)
        for vectors in (sv.WordVectors(whole.words[:1000], whole.matrix[:1000, :37]), whole):
            jobs[f"SimLex-999 on {len(vectors):,} English words"] = (
                lambda ours=vectors: ours.evaluate_pairs(path).score,
                partial(lambda keyed: keyed.evaluate_word_pairs(path)[1][0], vectors.to_gensim()),
            )
        for label, sides in jobs.items():
            (ours, found), (peer, expected) = map(each_call, sides)
            same = (
                found == expected
                if isinstance(found, str | None)
                else np.allclose(found, expected, atol=1e-5)
            )
            rows.append([label, *compared(ours, peer), "yes" if same else "no"])
    return Table(
        "Small calls on word vectors",
        "1,000 Cyrillic words in 37 dimensions, unless stated. Each side reads the other's files.",
        ["gensim"],
        ["Job", "semvec_fast", "gensim", "Speed-up", "Same result"],
        rows,
    )


def search_job(name: str, model) -> Job:
    from sklearn.neighbors import NearestNeighbors

    queries = [
        text
        for topic in (
            "oil",
            "bank",
            "film",
            "actor",
            "wheat",
            "plot",
            "war",
            "music",
            "tax",
            "love",
        )
        for text in (f"the {topic} of the year", f"a new {topic}".translate(TO_CYRILLIC))
    ]

    def ours(X):
        index = sv.DocumentIndex(model, X)
        return [max((match[1] for match in index.search(query)), default=0) for query in queries]

    def peer(text):
        search = NearestNeighbors(n_neighbors=10, metric="cosine").fit(model.transform(text.corpus))
        return [1 - search.kneighbors(model.transform([query]))[0][0, 0] for query in queries]

    def quality(_, ours, theirs):
        return f"best cosines differ by {np.abs(np.subtract(ours, theirs)).max():.0e}"

    shapes = [shape for shape in QUICK_SHAPES if shape != "one document"]
    return Job(name, ours, peer, quality, shapes, ["`Corpus`"])


def wide(data: Data) -> Table:
    whole = sv.load(trained(data))
    words = dict.fromkeys([*whole.words, *(word.translate(TO_CYRILLIC) for word in whole.words)])
    vectors = sv.WordVectors(words, np.tile(whole.matrix[:, :37], (2, 1))[: len(words)])
    keyed = vectors.to_gensim()

    def peer(text):
        """NumPy's mean of the known words' rows, which is quicker than `get_mean_vector`."""
        index, matrix = keyed.key_to_index, keyed.vectors
        rows = ([index[token] for token in tokens if token in index] for tokens in text.tokens)
        return [matrix[known].sum(axis=0, dtype=np.float64) / max(len(known), 1) for known in rows]

    def quality(_, ours, theirs):
        return f"differ by {np.abs(ours - theirs).max():.0e}"

    jobs = [
        Job(name, sv.DocumentVectors(vectors, n_jobs=n_jobs).fit_transform, peer, quality, shapes)
        for name, n_jobs, shapes in (
            ("Means", None, QUICK_SHAPES),
            ("Means, 1 thread", 1, ["Reuters"]),
        )
    ]
    means = sv.DocumentVectors(vectors).fit([" ".join(whole.words[:10])])
    tfidf = sv.TfidfVectorizer().fit([*data.texts("reuters.tsv"), " ".join(words)])
    jobs += [search_job("Index and search, means", means), search_job("The same, tf-idf", tfidf)]
    return wide_table(
        data,
        "Document vectors and search, by text and interface",
        "37 dimensions. The peer for means is NumPy's mean of gensim's rows, which beats "
        "`get_mean_vector`. It gets token lists, while our times from text include tokenising. "
        "A search indexes the text and finds ten matches for each of 20 queries, one at a time; "
        "its peer is `NearestNeighbors`, and both get their rows from the same model.",
        ["gensim", "scikit-learn"],
        jobs,
    )


TABLES = {table.__name__: table for table in (files, queries, small, opening, documents, wide)}
