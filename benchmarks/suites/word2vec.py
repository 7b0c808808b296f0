"""Word2Vec beside gensim."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, peak_mb, timed
from semvec_fast._kernels import AVAILABLE_ISAS, ISA

EQUAL = {"subsample": 1e-3, "learning_rate": 0.025}
METHOD = (
    "`english.txt`, window 5, 5 noise words, subsample 1e-3, rate 0.025, min count 5. gensim reads "
    "the same tokens in `corpus_file` mode. Speeds are millions of words per second; gensim's "
    "leave out building the vocabulary, and ours are all of `fit` on a `Corpus`."
)
SCORES = ["WordSim", "SimLex", "MEN", "Analogies"]


def scores(data: Data, vectors: sv.WordVectors) -> list[str]:
    names = ("wordsim353", "simlex999", "men3000")
    results = [vectors.evaluate_pairs(data.path(f"eval/{name}.tsv")) for name in names]
    results.append(vectors.evaluate_analogies(data.path("eval/analogies.txt"), max_words=30_000))
    return [f"{result.score:.3f}" for result in results]


def ours(data: Data, **options) -> dict:
    corpus = sv.Corpus.from_file(data.path("english.txt"))
    seconds, model = timed(lambda: sv.Word2Vec(**options).fit(corpus))
    speed = corpus.n_tokens * model.epochs / seconds / 1e6
    return {"speed": speed, "peak_mb": peak_mb(), "scores": scores(data, model.vectors_)}


def gensim(data: Data, dim=100, architecture="skipgram", epochs=5, n_jobs=2) -> dict:
    from gensim.models import Word2Vec

    def write_tokens(path: Path) -> None:
        with data.path("english.txt").open(encoding="utf-8") as lines, path.open("w") as file:
            file.writelines(" ".join(re.findall(r"\w+", line.lower())) + "\n" for line in lines)

    tokens = str(data.cached("english.tokens.txt", write_tokens))
    model = Word2Vec(vector_size=dim, sg=architecture == "skipgram", workers=n_jobs)
    model.build_vocab(corpus_file=tokens)
    n_words = model.corpus_total_words
    seconds, _ = timed(lambda: model.train(corpus_file=tokens, total_words=n_words, epochs=epochs))
    result = {"speed": n_words * epochs / seconds / 1e6, "peak_mb": peak_mb()}
    return result | {
        "scores": scores(data, sv.WordVectors(model.wv.index_to_key, model.wv.vectors))
    }


def on_isa(isa: str, data: Data, **options) -> dict:
    os.environ["SEMVEC_ISA"] = isa  # for the fresh process
    try:
        return isolated(ours, data, **options)
    finally:
        os.environ["SEMVEC_ISA"] = ISA


def against_gensim(data: Data, title: str, variants: dict[str, dict], **shared) -> Table:
    peer = isolated(gensim, data, **shared)
    results = {"gensim": peer}
    for name, options in variants.items():
        options = EQUAL | shared | options
        results[name] = on_isa(options.pop("isa", ISA), data, **options)
    rows = [
        [
            name,
            f"{r['speed']:.2f}",
            f"{r['speed'] / peer['speed']:.1f}×",
            *r["scores"],
            round(r["peak_mb"]),
        ]
        for name, r in results.items()
    ]
    return Table(title, METHOD, ["gensim"], ["", "Speed", "Ratio", *SCORES, "Peak MB"], rows)


def skipgram(data: Data) -> Table:
    variants = {"semvec_fast": {}, "semvec_fast, seeded": {"random_state": 0}}
    title = "Skip-gram, 100 dimensions, 5 epochs, 2 threads"
    return against_gensim(data, title, variants, n_jobs=2)


def one_thread(data: Data) -> Table:
    variants = {f"semvec_fast, `{isa}`": {"isa": isa} for isa in reversed(AVAILABLE_ISAS)}
    variants["semvec_fast, 2 threads"] = {"n_jobs": 2}
    title = "Skip-gram, 100 dimensions, 1 epoch, 1 thread"
    return against_gensim(data, title, variants, n_jobs=1, epochs=1)


def wide(data: Data) -> Table:
    title = "Skip-gram, 300 dimensions, 1 epoch, 2 threads"
    return against_gensim(data, title, {"semvec_fast": {}}, dim=300, n_jobs=2, epochs=1)


def cbow(data: Data) -> Table:
    title = "CBOW, 100 dimensions, 5 epochs, 2 threads"
    return against_gensim(data, title, {"semvec_fast": {}}, architecture="cbow", n_jobs=2)


def quality(data: Data) -> Table:
    runs = {"Defaults, skip-gram, 2 threads": {"n_jobs": 2}}
    runs["Defaults, CBOW, 2 threads"] = {"n_jobs": 2, "architecture": "cbow"}
    runs["gensim's settings, CBOW, 16 threads"] = EQUAL | {"n_jobs": 16, "architecture": "cbow"}
    for n_jobs in (8, 16):
        name = f"gensim's settings, skip-gram, {n_jobs} threads"
        runs[name] = EQUAL | {"n_jobs": n_jobs}
        runs[f"{name}, seeded"] = runs[name] | {"random_state": 0}
    rows = [[name, *isolated(ours, data, **options)["scores"]] for name, options in runs.items()]
    method = "`english.txt`, 100 dimensions, 5 epochs. Threads beyond the cores take turns on them."
    return Table("Word2Vec's quality by settings and threads", method, [], ["", *SCORES], rows)


def embed(data: Data) -> dict:
    from semvec_fast.cli import main

    with tempfile.TemporaryDirectory() as folder:
        arguments = ["embed", str(data.path("english.txt")), "-o", f"{folder}/out.vec", "--quiet"]
        return {"seconds": timed(lambda: main([*arguments, "--threads", "2"]))[0]}


def command(data: Data) -> Table:
    result = isolated(embed, data)
    code = "import semvec_fast"
    rows = [
        [
            "`semvec embed english.txt -o out.vec`",
            f"{result['seconds']:.1f}",
            round(result["peak_mb"]),
        ]
    ]
    for line in (code, f"{code}; semvec_fast.Word2Vec"):
        seconds, _ = timed(lambda line=line: subprocess.check_call([sys.executable, "-c", line]), 3)
        rows.append([f'`python -c "{line}"`', f"{seconds:.2f}", ""])
    return Table(
        "From a text file to vectors", "Defaults, 2 threads.", [], ["", "Seconds", "Peak MB"], rows
    )


TABLES = {table.__name__: table for table in (skipgram, one_thread, wide, cbow, quality, command)}
