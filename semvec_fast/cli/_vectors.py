"""Opens word vectors, whatever kind of file holds them."""

import argparse
from pathlib import Path
from typing import Any

from semvec_fast._load import load
from semvec_fast.cli._arguments import show_progress
from semvec_fast.vectors.word_vectors import WordVectors


def open_vectors(path: Path, **read_options: Any) -> WordVectors:
    """Saved vectors, a saved model's `vectors_`, or what `WordVectors.read` makes of the file."""
    if not _is_saved(path):
        return WordVectors.read(path, **read_options)
    try:
        saved = load(path, mmap=True)
    except ValueError:
        if Path(path).suffix.lower() == ".zip":  # as GloVe's and fastText's downloads are
            raise ValueError(f"{path} is a zip file; unpack it and name a file in it") from None
        raise
    vectors = getattr(saved, "vectors_", saved)
    if not isinstance(vectors, WordVectors):
        raise ValueError(f"{path} holds a {type(saved).__name__}, which has no word vectors")
    return vectors


def add_vector_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "vectors",
        type=Path,
        help="saved vectors, a saved embedding model, or a word2vec, GloVe or .vec file",
    )
    group = parser.add_argument_group("reading a word2vec, GloVe or .vec file")
    group.add_argument("--limit", type=int, metavar="N", help="read only the first N words")
    group.add_argument("--encoding", default="utf-8", help="of its words (default: utf-8)")
    group.add_argument(
        "--errors",
        choices=("strict", "replace", "ignore"),
        default="strict",
        help="what to do with a word that is not in that encoding (default: strict)",
    )


def vectors_from(arguments: argparse.Namespace) -> WordVectors:
    """Follows `add_vector_arguments` and `add_run_arguments`."""
    return open_vectors(
        arguments.vectors,
        limit=arguments.limit,
        encoding=arguments.encoding,
        errors=arguments.errors,
        n_jobs=arguments.threads,
        progress=show_progress(arguments),
    )


def _is_saved(path: Path) -> bool:
    if not Path(path).is_file():  # looking into a pipe would use up its start
        return False
    with Path(path).open("rb") as file:
        return file.read(4) == b"PK\x03\x04"
