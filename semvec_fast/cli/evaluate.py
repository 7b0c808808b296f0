"""`semvec evaluate`: scores word vectors on one or more files."""

import argparse
from collections.abc import Callable
from pathlib import Path

from semvec_fast.cli._arguments import add_run_arguments
from semvec_fast.cli._vectors import add_vector_arguments, vectors_from
from semvec_fast.vectors import evaluation
from semvec_fast.vectors.evaluation_files import guess_task

_TASKS: dict[str, tuple[str, Callable[..., evaluation.Evaluation]]] = {
    "pairs": ("spearman", evaluation.evaluate_pairs),
    "context": ("spearman", evaluation.evaluate_pairs_in_context),
    "analogies": ("accuracy", evaluation.evaluate_analogies),
    "synonyms": ("accuracy", evaluation.evaluate_synonyms),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="file",
        help="rated pairs, pairs in context, analogies or synonym questions, in UTF-8",
    )
    parser.add_argument("--task", choices=_TASKS, help="default: by the look of each file")
    parser.add_argument(
        "--max-words",
        type=int,
        default=evaluation.MAX_WORDS,
        metavar="N",
        help="only the first N words count as known (default: %(default)s)",
    )
    parser.add_argument("--case-sensitive", action="store_true", help="tell 'Turkey' from 'turkey'")
    parser.add_argument(
        "--method", choices=("add", "mul"), default="add", help="for analogies (default: add)"
    )
    add_run_arguments(parser, seed=False)


def run(arguments: argparse.Namespace) -> None:
    tasks = [arguments.task or _task_of(path) for path in arguments.files]
    vectors = vectors_from(arguments)
    lines = ["score\tmeasure\tcoverage\tcovered\ttask\tfile"]
    for path, task in zip(arguments.files, tasks, strict=True):
        measure, evaluate = _TASKS[task]
        options = {"max_words": arguments.max_words, "ignore_case": not arguments.case_sensitive}
        if task == "analogies":
            options |= {"method": arguments.method, "n_jobs": arguments.threads}
        result = evaluate(vectors, path, **options)
        sections = {f"{path}: {name}": part for name, part in result.sections.items()}
        for name, part in ({str(path): result} | sections).items():
            score = f"{part.score:.4f}" if part.n_covered else "-"
            covered = f"{part.coverage:.1%}\t{part.n_covered}/{part.n_total}"
            lines.append("\t".join([score, measure, covered, task, name]))
    print(*lines, sep="\n")


def _task_of(path: Path) -> str:
    if task := guess_task(path, "utf-8"):
        return task
    raise ValueError(f"{path} could hold analogies or synonym questions; say which with --task")
