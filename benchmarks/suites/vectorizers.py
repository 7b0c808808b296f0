"""The vectorizers beside scikit-learn's and lenlp's, from a list of strings to the matrix."""

import os
import pickle
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from benchmarks.wide import QUICK_SHAPES, SHAPES, Job, best_time, duration, wide_table

THREADS = 2
LANGUAGES = {"Russian": "rus", "Greek": "ell_monotonic", "Hindi": "hin"}
HOMES = {
    "ours": "semvec_fast",
    "sklearn": "sklearn.feature_extraction.text",
    "lenlp": "lenlp.sparse",
}
WORD_JOBS = [
    (source, {"ngram_range": (1, n)}) for source in ("english.txt", "reuters.tsv") for n in (1, 2)
]
METHOD = (
    f"`fit_transform` with default options and {THREADS} threads (scikit-learn can use only one), "
    "each in a fresh process; the best of 3 runs where a run takes under 2 s. Memory is the peak "
    "that the first run adds to the process. The last column compares a checksum of the "
    "matrix with scikit-learn's."
)


def read(data, source):
    if source == "a tenth of english.txt":
        return data.texts("english.txt")[::10]
    if "." in source:
        return data.texts(source)
    rows = [line.split("\t") for line in data.path("udhr.tsv").read_text("utf-8").splitlines()]
    return [row[1] for row in rows if row[0] == LANGUAGES[source]] * 300


def checksum(matrix):
    """Changes if any value, row or column does."""
    rows, columns = (np.random.default_rng(n).random(size) for n, size in enumerate(matrix.shape))
    return float(rows @ (matrix @ columns))


def agreement(first, second):
    return "same" if np.isclose(first, second, rtol=1e-11, atol=0) else "differs"


def measure(data, source, library, name, options):
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)
    texts, kind = read(data, source), getattr(import_module(HOMES[library]), name)
    shared = {key: value for key, value in options.items() if key != "sklearn_exact"}
    make = partial(kind, **(options | {"n_jobs": THREADS} if library == "ours" else shared))
    model = make()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from the present size
    before = peak_mb()
    seconds, matrix = timed(lambda: model.fit_transform(texts))
    result = {"added_mb": peak_mb() - before, "checksum": checksum(matrix)}
    result["dict"] = timed(lambda: getattr(model, "vocabulary_", None))[0]
    del matrix
    if seconds < 2:
        seconds = min(seconds, timed(lambda: make().fit_transform(texts), 2)[0])
    return result | {"seconds": seconds}


def against(ours, peer):
    return f"{peer['seconds']:.2f} s ({peer['seconds'] / ours['seconds']:.1f}×)"


def compare(data, name, source, options, with_lenlp=False):
    ours, theirs = (isolated(measure, data, source, x, name, options) for x in ("ours", "sklearn"))
    exact = ", `sklearn_exact`" if options.get("sklearn_exact") else ""
    row = [source, f"{options.get('analyzer', 'word')} {options['ngram_range']}{exact}"]
    row += [f"{ours['seconds']:.3f} s", against(ours, theirs)]
    if with_lenlp:
        row += [against(ours, isolated(measure, data, source, "lenlp", name, options))]
        row += [f"{ours['dict']:.2f} s"]
    row += [f"{ours['added_mb']:,.0f} / {theirs['added_mb']:,.0f}"]
    return [*row, agreement(ours["checksum"], theirs["checksum"])]


def header(*more):
    return ["Text", "Terms", "semvec_fast", "scikit-learn", *more, "MB, ours / theirs", "Matrix"]


def learned(name, data: Data) -> Table:
    return Table(
        name,
        f"{METHOD} lenlp has other token rules. We build the `vocabulary_` dict only when it is "
        "first read; that time is shown apart.",
        ["scikit-learn", "lenlp"],
        header("lenlp", "`vocabulary_`"),
        [compare(data, name, *job, with_lenlp=True) for job in WORD_JOBS],
    )


def hashing(data: Data) -> Table:
    rows = [compare(data, "HashingVectorizer", *job) for job in WORD_JOBS]
    return Table("HashingVectorizer", METHOD, ["scikit-learn"], header(), rows)


def characters(data: Data) -> Table:
    grams, words = {"analyzer": "char_wb", "ngram_range": (3, 5)}, {"ngram_range": (1, 1)}
    jobs = [("a tenth of english.txt", grams), ("reuters.tsv", grams)]
    jobs += [
        (language, options | {"sklearn_exact": exact})
        for language in LANGUAGES
        for options, exact in ((words, False), (words, True), (grams, False))
    ]
    return Table(
        "Character n-grams and other scripts",
        f"`CountVectorizer`: {METHOD} Each language is the UDHR, 300 times over. By default we "
        "keep Hindi's vowel signs inside words and normalise to NFC, so the matrix can differ.",
        ["scikit-learn"],
        header(),
        [compare(data, "CountVectorizer", *job) for job in jobs],
    )


def small_calls(data: Data) -> Table:
    from sklearn import feature_extraction

    import semvec_fast

    texts = data.texts("reuters.tsv")
    sentences = [[" ".join(text.split()[:15])] for text in texts[:1000]]
    lists = [text.split() for text in texts]
    rows = []

    def add(label, jobs, per, unit):
        (ours, mine), (theirs, other) = (timed(job, 3) for job in jobs)
        same = agreement(*(sum(map(checksum, matrices)) for matrices in (mine, other)))
        times = f"{ours * per:.1f} {unit}", f"{theirs * per:.1f} {unit} ({theirs / ours:.1f}×)"
        rows.append([label, *times, same])

    def each(model, inputs):
        return lambda: list(map(model.transform, inputs))

    for name in ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer"):
        models = [getattr(import_module(HOMES[x]), name)().fit(texts) for x in ("ours", "sklearn")]
        jobs = [each(model, sentences) for model in models]
        add(f"`{name}`, one document of 15 words", jobs, 1e6 / len(sentences), "µs")
    for kind, samples in (("dict", [dict(Counter(words)) for words in lists]), ("string", lists)):
        ours = semvec_fast.FeatureHasher(input_type=kind, n_jobs=THREADS)
        theirs = feature_extraction.FeatureHasher(input_type=kind)
        jobs = [each(model, [samples]) for model in (ours, theirs)]
        add(f"`FeatureHasher`, a {kind} sample for each article", jobs, 1e3, "ms")
    counts = semvec_fast.CountVectorizer(ngram_range=(1, 2)).fit_transform(texts)
    models = [import_module(HOMES[x]).TfidfTransformer().fit(counts) for x in ("ours", "sklearn")]
    add("`TfidfTransformer`, (1, 2)-grams", [each(m, [counts]) for m in models], 1e3, "ms")
    return Table(
        "Single documents, FeatureHasher and TfidfTransformer",
        f"`transform` on reuters.tsv with {THREADS} threads, the best of 3 runs.",
        ["scikit-learn"],
        ["Job", "semvec_fast", "scikit-learn", "Matrix"],
        rows,
    )


def wide(data: Data) -> Table:
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)

    def job(name, label="", options=None, peer="sklearn", shapes=QUICK_SHAPES, interfaces=None):
        options = options or {}
        ours, theirs = (getattr(import_module(HOMES[x]), name) for x in ("ours", peer))
        form = "tokens" if "analyzer" in options else "lines"

        def quality(_, mine, other):
            if peer == "lenlp":
                return f"{mine.shape[1]:,} terms, to its {other.shape[1]:,}"
            return agreement(checksum(mine), checksum(other))

        return Job(
            f"`{name}`{label}",
            lambda X: ours(**options, n_jobs=THREADS).fit_transform(X),
            lambda text: theirs(**options).fit_transform(getattr(text, form)),
            quality,
            tuple(shapes),
            interfaces or ("list", "generator", "file", "`Corpus`"),
        )

    jobs = [
        job("CountVectorizer", shapes=SHAPES),
        job("CountVectorizer", ", `analyzer=list`", {"analyzer": list}, interfaces=["token lists"]),
        job("TfidfVectorizer", ", against lenlp", peer="lenlp", shapes=SHAPES),
        job("TfidfVectorizer", ", (1, 2)-grams", {"ngram_range": (1, 2)}),
        job("HashingVectorizer", shapes=SHAPES),
    ]
    method = (
        f"`fit_transform` with {THREADS} threads, against scikit-learn unless stated. A file is "
        "first read into a `Corpus`. lenlp has other token rules."
    )
    title = "Vectorizers on text of many shapes"
    return wide_table(data, title, method, ["scikit-learn", "lenlp"], jobs)


def fitted(data: Data) -> Table:
    def first_use(kind):
        model = kind(ngram_range=(1, 2)).fit(texts)
        return model, model.vocabulary_

    texts = data.texts("reuters.tsv")
    kinds = [import_module(HOMES[x]).TfidfVectorizer for x in ("ours", "sklearn")]
    fits, results = zip(*(best_time(partial(first_use, kind)) for kind in kinds), strict=True)
    assert results[0][1] == results[1][1]
    models, matrix = [model for model, _ in results], results[0][0].transform(texts)
    times = {"`fit`, then `vocabulary_`": fits}
    for label, use in {
        "`get_feature_names_out`, after that": lambda model: model.get_feature_names_out(),
        "`transform`": lambda model: model.transform(texts),
        "`inverse_transform`": lambda model: model.inverse_transform(matrix),
        "Pickle, unpickle and transform one document": lambda model: pickle.loads(
            pickle.dumps(model)
        ).transform(texts[:1]),
    }.items():
        times[label] = [best_time(partial(use, model))[0] for model in models]
    return Table(
        "Using a fitted vectorizer",
        f"`TfidfVectorizer` with the {matrix.shape[1]:,} (1, 2)-grams of reuters.tsv, which are "
        f"the same for both, and {THREADS} threads.",
        ["scikit-learn"],
        ["Job", "semvec_fast", "scikit-learn"],
        [[job, duration(a), f"{duration(b)} ({b / a:.1f}×)"] for job, (a, b) in times.items()],
    )


TABLES = {
    "counts": partial(learned, "CountVectorizer"),
    "tfidf": partial(learned, "TfidfVectorizer"),
    "hashing": hashing,
    "characters": characters,
    "small_calls": small_calls,
    "fitted": fitted,
    "wide": wide,
}
