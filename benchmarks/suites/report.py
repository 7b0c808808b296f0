"""`semvec topics`, from file to folder, beside tomotopy."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from semvec_fast.topics.coherence import coherence

N_TOPICS, N_THREADS = 50, 2


def _tomotopy(documents: list[list[str]], n_sweeps: int) -> dict[str, Any]:
    import tomotopy

    model = tomotopy.LDAModel(k=N_TOPICS, alpha=5 / N_TOPICS, eta=0.01, seed=0)
    model.optim_interval = 0  # its fastest setting
    for tokens in filter(None, documents):
        model.add_doc(tokens)
    model.train(0, workers=N_THREADS)
    seconds, _ = timed(lambda: model.train(n_sweeps, workers=N_THREADS))
    words = [[word for word, _ in model.get_topic_words(topic, 10)] for topic in range(N_TOPICS)]
    return {"seconds": seconds, "top_words": words}


def end_to_end(data: Data) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "semvec_fast", "topics", data.path("reuters.tsv")]
        command += f"--text-column text --topics {N_TOPICS} --threads {N_THREADS} --seed 0".split()
        seconds, _ = timed(
            lambda: subprocess.run([*command, "-o", folder], check=True, capture_output=True)
        )
        model = sv.load(Path(folder, "model.semvec"))
    corpus = sv.Corpus.from_texts(data.texts("reuters.tsv"))
    kept = corpus.with_vocabulary(model.words_)
    peer = isolated(_tomotopy, list(kept), model.n_iter_)
    runs = [
        ("`semvec topics`, whole process", seconds, model.top_words(10)),
        ("tomotopy, sweeps alone", peer["seconds"], peer["top_words"]),
    ]
    return Table(
        "From a file to a topic report",
        f"`reuters.tsv` ({len(kept):,} documents, {kept.n_tokens:,} tokens kept), {N_TOPICS} "
        f"topics, {model.n_iter_:,} sweeps, {N_THREADS} threads. Our time covers start-up, "
        "reading, training with prior optimisation, and writing the model, tables and report. "
        "tomotopy gets the kept tokens and fixed priors. NPMI is from one seed, and moves by "
        "about 0.01 between seeds.",
        ["tomotopy"],
        ["Job", "Seconds", "Against ours", "Mean NPMI"],
        [
            [
                name,
                f"{time:.1f}",
                f"{time / seconds:.1f}×",
                f"{np.mean(coherence(corpus, top)):.3f}",
            ]
            for name, time, top in runs
        ],
    )


TABLES = {"end_to_end": end_to_end}
