"""`semvec apply`: the topic shares of new documents."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from semvec_fast._core.files import content_suffix, write_bytes
from semvec_fast._load import load
from semvec_fast._report.spreadsheets import write_documents
from semvec_fast.cli._arguments import add_input_arguments, add_run_arguments, check_output
from semvec_fast.cli._topic_input import MODEL_NAME, read_columns, tell
from semvec_fast.text.readers import TABLE_ENDINGS
from semvec_fast.topics.base import TopicModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a saved topic model, or the folder that holds it")
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a CSV file (default: standard output)"
    )
    add_run_arguments(parser, seed=False)


def run(arguments: argparse.Namespace) -> None:
    path = arguments.model / MODEL_NAME if arguments.model.is_dir() else arguments.model
    model = load(path)
    if not isinstance(model, TopicModel):
        raise ValueError(
            f"{path} holds a {type(model).__name__}; `semvec topics` makes a topic model"
        )
    model._check_fitted()
    if model.preparation_ is None:
        raise ValueError(f"{path} was fitted on tokens or counts, so it cannot prepare raw text")
    if arguments.output:
        check_output(arguments.output, path, arguments.corpus)
        if content_suffix(arguments.output) in set(TABLE_ENDINGS) - {".csv"}:
            raise ValueError(f"the shares are written as CSV, so end {arguments.output} with .csv")
    model.set_params(n_jobs=arguments.threads)
    columns = read_columns(arguments)
    if not columns.texts:
        raise ValueError(f"{arguments.corpus} has no documents")
    corpus = model._new_text(columns.texts).with_vocabulary(model.words_)
    shares, is_empty = model.transform(corpus), np.diff(corpus.offsets) == 0
    output = write_bytes(arguments.output) if arguments.output else nullcontext(sys.stdout.buffer)
    with output as file:
        write_documents(file, columns.to_copy(), shares, is_empty, model.topic_names_)
    tell(arguments, f"Scored {len(corpus):,} documents; {is_empty.sum():,} had no known word.")
