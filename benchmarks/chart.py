"""Draws the README's chart from the tables of docs/performance.md: python -m benchmarks.chart"""

import re
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
SAMPLERS = "tomotopy, topica, MALLET"
# The job, its fastest peer, the table, a pattern for the start of the row, and the column.
BARS = [
    ("Skip-gram", "gensim", "word2vec.skipgram", "semvec_fast", "Ratio"),
    ("CBOW", "gensim", "word2vec.cbow", "semvec_fast", "Ratio"),
    ("Gibbs LDA, 20 topics", SAMPLERS, "lda.speed", r"20 | \d+ | 2", "Ours / fastest peer"),
    (
        "Gibbs LDA, 100 topics",
        SAMPLERS,
        "lda.speed",
        r"100 | \d+ | 2",
        "Ours / fastest peer",
    ),
    (
        "Gibbs LDA, 1,000 topics",
        SAMPLERS,
        "lda.speed",
        r"1000 | \d+ | 2",
        "Ours / fastest peer",
    ),
    (
        "Variational LDA",
        "scikit-learn",
        "variational.fit",
        "100 | scikit-learn | 1",
        "Time over ours",
    ),
    ("LSA", "scikit-learn", "lsa.tfidf", "100 | arpack", "Time over ours"),
    ("Tf-idf", "lenlp", "vectorizers.tfidf", "english.txt", "lenlp"),
    ("Feature hashing", "scikit-learn", "vectorizers.hashing", "english.txt", "scikit-learn"),
    ("Co-occurrence, window 5", "SciPy", "cooccurrence.counting", "5", "Ratio"),
    ("1,000 neighbour queries", "gensim", "vectors.queries", "1,000 queries", "Speed-up"),
]


def find_ratio(page: str, table: str, row: str, column: str) -> float:
    lines = page.split(f"<!-- {table} -->")[1].split("<!--")[0].splitlines()
    header, *rows = [line for line in lines if line.startswith("|")]
    start = re.compile(f"| {row} |".replace("|", r"\|"))
    cells = next(filter(start.match, rows)).split("|")
    return float(re.findall(r"([\d.]+)×", cells[header.split("|").index(f" {column} ")])[0])


def main() -> None:
    page = (DOCS / "performance.md").read_text("utf-8")
    bars = sorted((find_ratio(page, *place), f"{job} ({peer})") for job, peer, *place in BARS)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure = Figure(figsize=(8.5, 3.8), layout="constrained")
        axes = figure.subplots()
        drawn = axes.barh([name for _, name in bars], [ratio for ratio, _ in bars], color="#2a6f97")
        axes.bar_label(drawn, fmt="{:.1f}×", padding=3)
        axes.set(xlabel="Times as fast as the fastest peer", xticks=[])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.margins(x=0.08, y=0.01)
        figure.savefig(DOCS / "speed.svg", metadata=dict.fromkeys(["Date", "Creator"]))


if __name__ == "__main__":
    main()
