"""LDA beside tomotopy, topica and MALLET, whose `mallet` command must be on the PATH."""

import math
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from semvec_fast.topics.base import TopicModel

BETA, ALPHA_SUM = 0.01, 5.0
PEERS = ["tomotopy", "topica"]
NEWS = (
    "Reuters and the reviews (12,788 documents, 1.35M tokens): words of two or more ASCII letters "
    "that are in five documents and not on scikit-learn's stop list."
)
FIXED_PRIORS = "Alpha 5/K, beta 0.01, not optimised. MALLET 2.0.8."
# Gets the sweep, the seconds since sampling began and the likelihood per token. True stops the run.
Watch = Callable[[int, float, float], bool]


def corpus_file(data: Data, name: str) -> Path:
    def prepare(target: Path) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        if name == "english":
            texts = data.texts("english.txt")[::4]
        else:
            texts = data.texts("reuters.tsv") + data.texts("reviews.tsv")
        corpus = sv.Corpus.from_tokens(
            [
                word
                for word in re.findall("[a-z]{2,}", text.lower())
                if word not in ENGLISH_STOP_WORDS
            ]
            for text in texts
        ).filter(min_df=5)
        corpus = corpus[np.diff(corpus.offsets) > 0]
        (split(corpus)[0].filter() if name == "training" else corpus).save(target)

    return data.cached(f"lda-{name}.corpus", prepare)


def split(corpus: sv.Corpus) -> tuple[sv.Corpus, sv.Corpus]:
    held_out = np.arange(len(corpus)) % 10 == 0
    return corpus[~held_out], corpus[held_out]


def mallet_file(path: Path) -> Path:
    def convert(target: Path) -> None:
        lines = "".join(f"{i} x {' '.join(tokens)}\n" for i, tokens in enumerate(sv.load(path)))
        command = ["mallet", "import-file", "--input", "-", "--output", target, "--keep-sequence"]
        subprocess.run([*command, "--token-regex", "[a-z]+"], input=lines.encode(), check=True)

    return Data(path.parent, path.parent).cached(f"{path.stem}.mallet", convert)


def mallet_log(path: Path, n_topics: int, n_iter: int, n_jobs: int, *more: Any) -> Iterator[str]:
    command = f"""mallet train-topics --num-topics {n_topics} --num-iterations {n_iter}
        --num-threads {n_jobs} --alpha {ALPHA_SUM} --beta {BETA} --show-topics-interval 0"""
    arguments = [*command.split(), "--input", mallet_file(path), *map(str, more)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        yield from process.stderr or ()
    assert process.returncode == 0


def run_mallet(path: Path, n_topics: int, n_iter: int, n_jobs: int, watch: Watch) -> None:
    """Runs to the end, whatever `watch` says."""
    for line in mallet_log(path, n_topics, n_iter, n_jobs, "--random-seed", 1):
        if line.startswith("total tokens"):
            start = time.perf_counter()
        elif found := re.match(r"<(\d+)> LL/token: (\S+)", line):
            watch(int(found[1]), time.perf_counter() - start, float(found[2]))


def tomotopy_model(corpus: Iterable[list[str]], n_topics: int) -> Any:
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=ALPHA_SUM / n_topics, eta=BETA, seed=1)
    model.optim_interval = 0
    for tokens in filter(None, corpus):
        model.add_doc(tokens)
    return model


def tomotopy_shares(model: Any, corpus: list[list[str]], n_iter: int, n_jobs: int) -> np.ndarray:
    """Without `together`, it copies its table for each document, which is far slower."""
    documents = [model.make_doc(tokens) for tokens in corpus]
    return np.array(model.infer(documents, iterations=n_iter, workers=n_jobs, together=True)[0])


def run_tomotopy(path: Path, n_topics: int, n_iter: int, n_jobs: int, watch: Watch) -> None:
    model, seconds = tomotopy_model(sv.load(path), n_topics), 0.0
    model.train(0, workers=n_jobs)
    for sweep in range(10, n_iter + 1, 10):
        seconds += timed(lambda: model.train(10, workers=n_jobs))[0]
        if watch(sweep, seconds, model.ll_per_word):
            break


def run_topica(
    path: Path, n_topics: int, n_iter: int, n_jobs: int, watch: Watch, sampler: str = "sparse"
) -> None:
    """It does not tell when sampling begins, so its first interval counts as its second."""
    import topica

    times, interval = [], min(10, n_iter // 2)

    def progress(sweep: int, total: int, metrics: dict[str, float]) -> None:
        times.append(time.perf_counter())
        if len(times) > 1:
            seconds = times[-1] + times[1] - 2 * times[0]
            if watch(sweep, seconds, metrics["ll"]) or sweep == n_iter:
                raise KeyboardInterrupt  # its only way to stop

    options = {"alpha_sum": ALPHA_SUM, "beta": BETA, "optimize_interval": 0, "sampler": sampler}
    model = topica.LDA(n_topics, num_threads=n_jobs, **options)
    lean = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False, "check_every": 0}
    with suppress(KeyboardInterrupt):
        model.fit(
            list(sv.load(path)), iters=n_iter, progress=progress, progress_interval=interval, **lean
        )


def our_model(n_topics: int, n_iter: int, n_jobs: int) -> sv.LDA:
    fixed = {"alpha": ALPHA_SUM / n_topics, "beta": BETA, "optimize_priors": False, "n_samples": 1}
    return sv.LDA(n_topics, n_iter=n_iter, n_jobs=n_jobs, prune=False, random_state=1, **fixed)


def run_ours(path: Path, n_topics: int, n_iter: int, n_jobs: int, watch: Watch) -> None:
    """As with topica, the first sweep counts as the second."""
    times = []

    def callback(step: Any) -> bool:
        times.append(time.perf_counter())
        if not step.metrics:
            return False
        seconds = times[-1] + times[1] - 2 * times[0]
        return watch(step.number, seconds, step.metrics["log_likelihood"])

    our_model(n_topics, n_iter, n_jobs).set_params(callback=callback).fit(sv.load(path)).top_words()


SAMPLERS = {"ours": run_ours, "tomotopy": run_tomotopy, "topica": run_topica, "MALLET": run_mallet}


def trace(run: Any, *settings: Any, goal: float = 0, limit: float = math.inf) -> dict[str, Any]:
    """Rows of sweep, seconds and likelihood, until the goal or the time limit is passed."""
    rows = []

    def watch(sweep: int, seconds: float, likelihood: float) -> bool:
        rows.append((sweep, seconds, likelihood))
        return likelihood >= goal or seconds > limit

    run(*settings, watch)
    return {"rows": rows}


def speed_table(path: Path, title: str, method: str, sweeps: dict[int, int], skip: Any) -> Table:
    n_tokens, rows = sv.load(path).n_tokens, []
    for n_topics, n_iter in sweeps.items():
        for n_jobs in (1, 2):
            results = {
                name: isolated(trace, run, path, n_topics, n_iter, n_jobs)
                for name, run in SAMPLERS.items()
                if (name, n_topics) != skip
            }
            last = {name: result["rows"][-1] for name, result in results.items()}
            rates = {name: n_tokens * n_iter / row[1] / 1e6 for name, row in last.items()}
            cells = [f"{rates[n]:.1f} ({last[n][2]:.2f})" if n in last else "" for n in SAMPLERS]
            ratio = rates.pop("ours") / max(rates.values())
            memory = [f"{results[n]['peak_mb']:.0f}" for n in ("ours", "tomotopy") if n in results]
            rows.append([n_topics, n_iter, n_jobs, *cells, f"{ratio:.1f}×", ", ".join(memory)])
    method += (
        f" {FIXED_PRIORS} Cells are millions of tokens per second over the first sweeps, equally "
        "many for all, with the joint log-likelihood per token after them. Set-up is left out."
    )
    header = ["K", "Sweeps", "Threads", *SAMPLERS, "Ours / fastest peer", "Peak MB: ours, tomotopy"]
    return Table(title, method, PEERS, header, rows)


def speed(data: Data) -> Table:
    sweeps = {20: 50, 100: 50, 1000: 30}
    return speed_table(corpus_file(data, "news"), "LDA: Gibbs sweeps", NEWS, sweeps, None)


def short_documents(data: Data) -> Table:
    method = (
        "Every fourth line of english.txt, prepared likewise: 14 tokens a document. At K=1000 "
        "tomotopy, the slowest in the table above, is left out."
    )
    title, sweeps = "LDA: Gibbs sweeps on short documents", {20: 20, 100: 20, 1000: 10}
    return speed_table(corpus_file(data, "english"), title, method, sweeps, ("tomotopy", 1000))


def convergence(data: Data) -> Table:
    path = corpus_file(data, "news")
    traces = {"MALLET": trace(run_mallet, path, 100, 500, 1)["rows"]}
    goal = traces["MALLET"][-1][2]
    ours = traces["ours"] = isolated(trace, run_ours, path, 100, 5000, 1, goal=goal)["rows"]
    warp = partial(run_topica, sampler="warp")
    for name, run in (
        ("tomotopy", run_tomotopy),
        ("topica", run_topica),
        ("topica, WarpLDA", warp),
    ):
        limit = 4 * ours[-1][1]
        traces[name] = isolated(trace, run, path, 100, 5000, 1, goal=goal, limit=limit)["rows"]
    rows = []
    for name, steps in traces.items():
        sweep, seconds, likelihood = next((step for step in steps if step[2] >= goal), steps[-1])
        over = "" if likelihood >= goal else "over "
        ratio = f"{over}{seconds / ours[-1][1]:.1f}×"
        rows.append([name, sweep, f"{likelihood:.3f}", f"{over}{seconds:.1f}", ratio])
    method = (
        f"{NEWS} {FIXED_PRIORS} K=100, one thread. The goal is MALLET's likelihood after 500 "
        f"sweeps, {goal:.3f} per token. The other peers are stopped at four times our time."
    )
    header = ["Sampler", "Sweeps", "Likelihood", "Seconds", "Time / ours"]
    return Table("LDA: time to a likelihood", method, PEERS, header, rows)


class GivenTopics(TopicModel):
    """Another tool's topics behind our inference and evaluation."""

    def __init__(self, words: list[str], weights: np.ndarray, alpha: Any, **more: Any) -> None:
        fields = {
            "words_": words,
            "word_counts_": np.ones(len(words)),
            "alpha_": np.asarray(alpha, float),
            "topic_word_": weights / weights.sum(axis=1, keepdims=True),
            "n_jobs": 1,
        }
        self._restore(dict.fromkeys(self._saved_fields) | fields | more)

    @classmethod
    def of_tomotopy(cls, model: Any, **more: Any) -> "GivenTopics":
        topics = np.array([model.get_topic_word_dist(k) for k in range(model.k)])
        return cls(list(model.used_vocabs), topics, model.alpha, **more)


def mallet_topics(data: Data, n_topics: int, seed: int) -> GivenTopics:
    def train(folder: Path) -> None:
        folder.mkdir()
        options = ["--optimize-interval", 10, "--random-seed", seed]
        options += ["--topic-word-weights-file", folder / "weights"]
        options += ["--output-topic-keys", folder / "keys"]
        list(mallet_log(corpus_file(data, "training"), n_topics, 1000, 1, *options))

    folder = data.cached(f"lda-mallet-{n_topics}-topics-seed-{seed}", train)
    cells = (folder / "weights").read_text().split()
    alpha = [float(line.split("\t")[1]) for line in (folder / "keys").read_text().splitlines()]
    table = np.array(cells[2::3], float).reshape(n_topics, -1)
    return GivenTopics(cells[1::3][: table.shape[1]], table, alpha)


def quality(data: Data) -> Table:
    training, news = (sv.load(corpus_file(data, name)) for name in ("training", "news"))
    rows, seeds = [], (1, 2, 3)
    for name, models in {
        "MALLET, `--optimize-interval 10`": [mallet_topics(data, 50, seed) for seed in seeds],
        "ours": [sv.LDA(50, random_state=seed).fit(training) for seed in seeds],
    }.items():
        perplexity = [model.perplexity(split(news)[1]) for model in models]
        npmi = [model.coherence(news).mean() for model in models]
        rows.append([name, mean_and_each(perplexity, ".0f"), mean_and_each(npmi, ".3f")])
    method = (
        f"{NEWS} K=50 and defaults (1,000 sweeps), with every tenth document held out: the mean of "
        "three seeds, and each. MALLET 2.0.8's topics go through the same `perplexity` and "
        "`coherence` as ours."
    )
    return Table("LDA: quality at defaults", method, [], ["Model", "Perplexity", "NPMI"], rows)


def mean_and_each(values: list[float], form: str) -> str:
    return f"{np.mean(values):{form}} ({', '.join(format(value, form) for value in values)})"


def transform(data: Data) -> Table:
    peer = tomotopy_model(sv.load(corpus_file(data, "training")), 100)
    peer.train(30, workers=1)
    ours = GivenTopics.of_tomotopy(peer)
    words, topics = ours.words_, ours.topic_word_
    test = split(sv.load(corpus_file(data, "news")))[1].with_vocabulary(words)
    observed = [tokens[::2] for tokens in test]
    held_out = sv.Corpus.from_tokens(t[1::2] for t in test).with_vocabulary(words).count_matrix()
    jobs = {"ours": partial(ours.transform, observed)}
    for n_iter in (10, 100):
        jobs[f"tomotopy, {n_iter} iterations"] = partial(tomotopy_shares, peer, observed, n_iter, 1)
    rows = []
    for name, job in jobs.items():
        start = time.process_time()
        shares = job()
        seconds = time.process_time() - start
        score = held_out.multiply(np.log(shares @ topics)).sum() / held_out.sum()
        rows.append([name, f"{1000 * seconds:.0f}", f"{math.exp(-score):.0f}"])
    method = (
        "Both get the same 100 topics, from tomotopy, and every second token of 1,279 held-out "
        "news documents as token lists, on one thread. Perplexity is that of the other tokens."
    )
    header = ["Method", "CPU milliseconds", "Perplexity"]
    return Table("LDA: new documents", method, ["tomotopy"], header, rows)


TABLES = {
    table.__name__: table for table in (speed, short_documents, convergence, quality, transform)
}
