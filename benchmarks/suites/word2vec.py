"""Word2Vec beside gensim."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, isolated_on, peak_mb, timed
from benchmarks.wide import INTERFACES, QUICK_SHAPES, Job, Text, wide_table
from semvec_fast._kernels import AVAILABLE_ISAS, ISA
from semvec_fast.reference import word2vec as reference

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

    tokens = str(Text("english.txt", data).token_file)
    model = Word2Vec(vector_size=dim, sg=architecture == "skipgram", workers=n_jobs)
    model.build_vocab(corpus_file=tokens)
    n_words = model.corpus_total_words
    seconds, _ = timed(lambda: model.train(corpus_file=tokens, total_words=n_words, epochs=epochs))
    result = {"speed": n_words * epochs / seconds / 1e6, "peak_mb": peak_mb()}
    return result | {
        "scores": scores(data, sv.WordVectors(model.wv.index_to_key, model.wv.vectors))
    }


def against_gensim(data: Data, title: str, variants: dict[str, dict], **shared) -> Table:
    _ = Text("english.txt", data).token_file  # made here, outside the peer's peak memory
    peer = isolated(gensim, data, **shared)
    results = {"gensim": peer}
    for name, options in variants.items():
        options = EQUAL | shared | options
        results[name] = isolated_on(options.pop("isa", ISA), ours, data, **options)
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


def dim300(data: Data) -> Table:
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


def _job(name: str, shapes: Sequence[str], interfaces: Sequence[str], **options) -> Job:
    from gensim.models import Word2Vec

    options = {"dim": 100, "architecture": "skipgram", "negative": 5, "n_jobs": 2} | options
    flags = {"method": "architecture", "dim": "dim", "negative": "negative", "threads": "n_jobs"}
    arguments = [f"--{flag}={options[option]}" for flag, option in flags.items()]
    arguments += ["--epochs=1", "--subsample=1e-3", "--learning-rate=0.025", "--quiet"]

    def peer(text: Text) -> tuple:
        model = Word2Vec(
            corpus_file=str(text.token_file),
            vector_size=options["dim"],
            sg=options["architecture"] == "skipgram",
            negative=options["negative"],
            workers=options["n_jobs"],
            epochs=1,
        )
        return model.wv.index_to_key, model.wv.vectors, model.syn1neg

    def losses(text: Text, ours: sv.Word2Vec, theirs: tuple) -> str:
        inputs = ours.vectors_.matrix + ours.mean_
        models = [(ours.vectors_.words, inputs, ours.context_vectors_.matrix), theirs]
        return ", ".join(f"{_loss(text.corpus, *model, options):.2f}" for model in models)

    return Job(
        name,
        lambda X: sv.Word2Vec(epochs=1, **EQUAL, **options).fit(X),
        peer,
        losses,
        shapes,
        interfaces,
        (lambda file, out: ["embed", file, "-o", out / "out.semvec", *arguments])
        if len(interfaces) > 1
        else None,
        "gensim",
    )


def _loss(corpus: sv.Corpus, words: list, inputs, outputs, options: dict) -> float:
    """The reference's loss per example on 3,000 tokens that subsampling keeps."""
    order = np.argsort(words)  # so that both sides get the same noise words
    corpus = corpus.with_vocabulary([words[row] for row in order])
    rng, counts = np.random.default_rng(0), np.bincount(corpus.ids)
    ratio = EQUAL["subsample"] * corpus.n_tokens / counts[corpus.ids]
    kept = corpus.ids[rng.random(corpus.n_tokens) < np.sqrt(ratio) + ratio]
    return reference.train_epoch(
        np.vstack([inputs[order], outputs[order]]),
        [kept[piece] for piece in rng.integers(len(kept) - 100, size=(30, 1)) + np.arange(100)],
        counts**0.75 / (counts**0.75).sum(),
        window=5,
        negative=options["negative"],
        rate=0,
        cbow=options["architecture"] == "cbow",
        rng=rng,
    )


def wide(data: Data) -> Table:
    odd = (["Reuters"], ["`Corpus`"])
    jobs = [
        _job("Skip-gram", QUICK_SHAPES, tuple(INTERFACES)),
        _job("CBOW", QUICK_SHAPES[:3], tuple(INTERFACES), architecture="cbow"),
        _job("Skip-gram, `dim=37`", *odd, dim=37),
        _job("Skip-gram, `dim=300`", *odd, dim=300),
        _job("Skip-gram, `negative=15`", *odd, negative=15),
        _job("Skip-gram, one thread", *odd, n_jobs=1),
    ]
    method = (
        "One epoch on two threads at gensim's settings, vocabulary included. gensim reads a file "
        "of ready tokens. Quality is the loss on a sample of the text, ours and then gensim's. "
        "gensim lowers its rate only between batches, so on a small text it trains at a higher one."
    )
    return wide_table(data, "Word2Vec through each interface", method, ["gensim"], jobs)


TABLES = {
    table.__name__: table for table in (skipgram, one_thread, dim300, cbow, quality, command, wide)
}
