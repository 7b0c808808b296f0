"""`semvec choose-topics`: compares numbers of topics."""

import argparse
from pathlib import Path

from semvec_fast._core.checks import import_optional
from semvec_fast._core.files import replace_file
from semvec_fast.cli._arguments import (
    add_input_arguments,
    add_run_arguments,
    check_output,
    show_progress,
)
from semvec_fast.cli._topic_input import (
    add_preparation_arguments,
    add_sweeps_argument,
    limit_words,
    prepare,
    tell,
    whole_number,
)
from semvec_fast.topics.selection import USUAL_COUNTS, compare_topic_counts

_PICTURES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add(
        "--topics",
        type=whole_number,
        nargs="+",
        default=USUAL_COUNTS,
        metavar="K",
        help=f"the numbers of topics to compare (default: {' '.join(map(str, USUAL_COUNTS))})",
    )
    add("--runs", type=whole_number, default=3, help="seeds for each K (default: %(default)s)")
    add_sweeps_argument(parser)
    add("-o", "--output", type=Path, metavar="FILE", help=f"a plot: {', '.join(_PICTURES)}")
    add_run_arguments(parser)
    add_preparation_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.runs < 2:
        raise ValueError("--runs must be at least 2, since stability compares runs")
    if plot := arguments.output:
        if plot.suffix.lower() not in _PICTURES:
            raise ValueError(f"-o names the plot, so {plot} must end in {', '.join(_PICTURES)}")
        check_output(plot, arguments.corpus)
        import_optional("matplotlib", "The plot", "matplotlib").use("agg")
    corpus = limit_words(arguments, prepare(arguments))
    comparison = compare_topic_counts(
        corpus,
        arguments.topics,
        n_seeds=arguments.runs,
        n_iter=arguments.sweeps,
        prune=not arguments.keep_all_words,
        random_state=arguments.seed,
        n_jobs=arguments.threads,
        progress=show_progress(arguments),
    )
    print(comparison)
    tell(arguments, "Lower perplexity is better, and higher coherence and stability are.")
    if plot:
        with replace_file(plot) as file:
            comparison.plot().savefig(file, format=plot.suffix[1:].lower(), dpi=150)
