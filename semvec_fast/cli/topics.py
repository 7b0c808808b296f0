"""`semvec topics`: from a file of texts to a model, tables and a report."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import numpy as np

from semvec_fast._core.files import check_writable, content_suffix, replace_file
from semvec_fast._report.groups import Groups, make_groups
from semvec_fast._report.page import Report
from semvec_fast._report.spreadsheets import write_documents, write_topics
from semvec_fast._report.summary import Documents, given_names, preparation_notes, summarise
from semvec_fast.cli._arguments import (
    add_input_arguments,
    add_run_arguments,
    check_output,
    show_progress,
)
from semvec_fast.cli._topic_input import (
    MODEL_NAME,
    Columns,
    add_preparation_arguments,
    add_sweeps_argument,
    limit_words,
    prepare,
    read_columns,
    tell,
    whole_number,
)
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.tables import find_column
from semvec_fast.topics.lda import LDA

DOCUMENTS_PER_TOPIC, FEWEST_TOPICS, MOST_TOPICS = 100, 5, 100
_FILES = (MODEL_NAME, "topics.csv", "documents.csv", "report.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help=f"a folder for {', '.join(_FILES)}; or a name ending in .semvec for the model alone "
        "(default: CORPUS-topics.semvec, here)",
    )
    add(
        "--topics",
        type=whole_number,
        metavar="K",
        help=f"the number of topics (default: one per {DOCUMENTS_PER_TOPIC} documents, from "
        f"{FEWEST_TOPICS} to {MOST_TOPICS})",
    )
    add_sweeps_argument(parser)
    add(
        "--seed-words",
        type=_seeded_topic,
        action="append",
        default=[],
        metavar="NAME=WORD,WORD",
        help="a named topic that is drawn to these words; may be repeated",
    )
    add("--by", metavar="COLUMN", help="compare prevalence across this column in the report")
    add("--title", help="the report's title")
    add_run_arguments(parser)
    add_preparation_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output or Path(f"{_stem(arguments.corpus.resolve())}-topics.semvec")
    if output.suffix.lower() == ".semvec":
        if arguments.by or arguments.title:
            raise ValueError("--by and --title are for the report; name a folder for it with -o")
        check_output(output, *_inputs(arguments))
        model, _ = _fit(arguments, prepare(arguments))
        model.save(output)
        tell(arguments, f"Saved the model as {output}. For tables and a report, add -o FOLDER.")
        _print_topics(model, model.topic_prevalence_)
    else:
        _fill_folder(arguments, output)


def _stem(path: Path) -> str:
    """'survey.2024' for survey.2024.csv.gz, so that other years' models get other names."""
    if path.is_dir():
        return path.name
    is_compressed = content_suffix(path) != path.suffix.lower()
    return Path(path.stem).stem if is_compressed else path.stem


def _inputs(arguments: argparse.Namespace) -> list[Path]:
    return [path for path in (arguments.corpus, arguments.stop_words) if path]


def _fill_folder(arguments: argparse.Namespace, folder: Path) -> None:
    _check_folder(arguments, folder)
    columns = read_columns(arguments)
    groups = _groups(arguments, columns)
    corpus = prepare(arguments, columns.texts)
    model, notes = _fit(arguments, corpus)
    labels = columns.cells[0] if columns.is_folder else None
    documents = Documents(columns.texts, corpus, model.transform(corpus), groups, labels)
    summary = summarise(model, documents, notes)
    report = Report(arguments.title or f"Topics in {arguments.corpus.resolve().name}", summary)
    model_path, topics_path, documents_path, report_path = (folder / name for name in _FILES)
    with _made_if_missing(folder):
        model.save(model_path)
        with replace_file(topics_path) as file:
            write_topics(file, summary["topics"], model.topic_names_)
        with replace_file(documents_path) as file:
            is_empty = model.doc_lengths_ == 0
            write_documents(file, columns.to_copy(), documents.shares, is_empty, model.topic_names_)
        report.save(report_path)
    tell(arguments, f"Wrote {', '.join(_FILES)} in {folder}.")
    _print_topics(model, np.array([topic["prevalence"] for topic in summary["topics"]]))


def _check_folder(arguments: argparse.Namespace, folder: Path) -> None:
    """Refuses, before any work, a folder that cannot take the results."""
    if folder.resolve().is_relative_to(arguments.corpus.resolve()) and arguments.corpus.is_dir():
        raise ValueError(f"{folder} would become part of the input; name a folder outside it")
    if not folder.is_dir():
        if folder.exists() or folder.suffix.lower() in (".csv", ".html"):
            raise ValueError(f"{folder} is a file's name; -o takes a folder, or NAME.semvec")
        check_writable(_missing_folders(folder)[0])
        return
    for path in (folder / name for name in _FILES):
        check_output(path, *_inputs(arguments))
        if path.exists() and not (folder / MODEL_NAME).exists():
            raise ValueError(
                f"{path} would be overwritten, and no {MODEL_NAME} marks it as an earlier result; "
                "move it or name another folder"
            )


def _missing_folders(folder: Path) -> list[Path]:
    """From the outermost in."""
    folder = folder.resolve()
    return [path for path in (*reversed(folder.parents), folder) if not path.exists()]


@contextmanager
def _made_if_missing(folder: Path) -> Iterator[None]:
    """After a failure, a new folder goes again."""
    missing = _missing_folders(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for name in _FILES if missing else ():
                (folder / name).unlink(missing_ok=True)
            for path in reversed(missing):
                path.rmdir()
        raise


def _groups(arguments: argparse.Namespace, columns: Columns) -> Groups | None:
    if arguments.by is None:
        return None
    index = find_column(columns.names, arguments.by, arguments.corpus)
    return make_groups(columns.names[index], columns.cells[index])


def _fit(arguments: argparse.Namespace, corpus: Corpus) -> tuple[LDA, list[str]]:
    """The model, and sentences on how the text was prepared."""
    tell(arguments, f"Read {len(corpus):,} documents with {corpus.n_tokens:,} tokens.")
    seeds: dict[str, list[str]] = {}
    for name, words in arguments.seed_words:
        seeds.setdefault(name, []).extend(words)
    n_topics = arguments.topics
    if n_topics is None:
        usual = round(int(np.count_nonzero(np.diff(corpus.offsets))) / DOCUMENTS_PER_TOPIC)
        n_topics = max(min(usual, MOST_TOPICS), FEWEST_TOPICS, len(seeds) + 1)
        tell(
            arguments,
            f"Using {n_topics} topics: one per {DOCUMENTS_PER_TOPIC} documents, from "
            f"{FEWEST_TOPICS} to {MOST_TOPICS}. Choose another number with --topics.",
        )
    model = LDA(
        n_topics,
        n_iter=arguments.sweeps,
        seed_words=seeds or None,
        prune=not arguments.keep_all_words,
        random_state=arguments.seed,
        n_jobs=arguments.threads,
        progress=show_progress(arguments),
    )
    limited = limit_words(arguments, corpus)
    _check_seeds_remain(seeds, corpus, limited)
    model.fit(limited)
    notes = preparation_notes(model, corpus)
    if arguments.stop_words:
        notes.append(f"Removed the words in {arguments.stop_words.name}.")
    if n_empty := np.count_nonzero(model.doc_lengths_ == 0):
        notes.append(f"Documents with no word left, which get the prior's shares: {n_empty:,}.")
    tell(arguments, *notes)
    return model, notes


def _check_seeds_remain(seeds: dict[str, list[str]], corpus: Corpus, limited: Corpus) -> None:
    """The model would say that such a word is not in the input."""
    if not seeds or limited is corpus or corpus.preparation is None:
        return
    present, kept = set(corpus.words), set(limited.words)
    for word in chain.from_iterable(seeds.values()):
        tokens = {word, *corpus.preparation(word)}
        if tokens & present and not tokens & kept:
            raise ValueError(
                f"--min-df or --max-df removes the seed word {word!r}; relax them or leave it out"
            )


def _print_topics(model: LDA, prevalence: np.ndarray) -> None:
    words, names = model.top_words(10), given_names(model)
    for topic in np.argsort(-prevalence, kind="stable"):
        name = f"[{names[topic]}] " if names[topic] else ""
        print(f"{topic:4} {prevalence[topic]:6.1%}  {name}{' '.join(words[topic])}")


def _seeded_topic(text: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    words = [word.strip() for word in listed.split(",") if word.strip()]
    if not name.strip() or not words:
        raise argparse.ArgumentTypeError(f"write it as billing=invoice,refund, not {text!r}")
    return name.strip(), words
