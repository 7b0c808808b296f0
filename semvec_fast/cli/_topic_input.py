"""The input of the topic commands: a file's columns, and the preparation of its text."""

import argparse
import sys
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from semvec_fast._core.progress import Progress
from semvec_fast.cli._arguments import show_progress
from semvec_fast.text.corpus import Corpus
from semvec_fast.text.merges import Merges
from semvec_fast.text.phrases import Phrases
from semvec_fast.text.readers import read_lines, read_table
from semvec_fast.text.tokenizer import Tokenizer
from semvec_fast.topics.lda import LDA
from semvec_fast.topics.pruning import uninformative_words

MODEL_NAME = "model.semvec"  # inside an output folder


@dataclass(frozen=True)
class Columns:
    names: list[str]
    cells: list[list[str]]  # one list per column
    text_index: int
    is_folder: bool

    @property
    def texts(self) -> list[str]:
        return self.cells[self.text_index]

    def to_copy(self) -> list[tuple[str, list[str]]]:
        """The columns that go into the table of documents. A whole file does not fit in a cell."""
        return list(zip(self.names, self.cells, strict=True))[: 1 if self.is_folder else None]


def read_columns(arguments: argparse.Namespace) -> Columns:
    """Reads the input once, so that it may be a pipe."""
    table = read_table(arguments.corpus, arguments.text_column, arguments.encoding)
    cells: list[list[str]] = [[] for _ in table.columns]
    with Progress("Reading", None, "documents", show_progress(arguments)) as bar:
        for number, row in enumerate(table.rows):
            if len(row) > len(cells):
                cells += [[""] * number for _ in row[len(cells) :]]
            for column, cell in zip(cells, row, strict=True):
                column.append(cell)
            bar.advance()
    return Columns(table.columns, cells, table.text_index, arguments.corpus.is_dir())


def add_sweeps_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sweeps",
        type=whole_number,
        default=LDA().n_iter,
        metavar="N",
        help="passes of the sampler over the text (default: %(default)s)",
    )


def add_preparation_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "preparation", "Function words, numbers, and rare and ubiquitous words are removed."
    )
    add = group.add_argument
    add("--stop-words", type=Path, metavar="FILE", help="more words to remove, one per line")
    add(
        "--min-df",
        type=whole_number,
        default=1,
        metavar="N",
        help="also remove words in fewer documents",
    )
    add(
        "--max-df",
        type=share,
        default=1.0,
        metavar="SHARE",
        help="also remove words in a larger share of documents",
    )
    add(
        "--keep-all-words",
        action="store_true",
        help="remove only what the three options above name",
    )
    add("--stem", metavar="LANGUAGE", help="reduce words to stems, as in --stem english")
    add("--phrases", action="store_true", help="join frequent pairs of words, as in new_york")


def prepare(arguments: argparse.Namespace, texts: list[str] | None = None) -> Corpus:
    """The corpus of `texts`, or of the input file if they were not read yet."""
    stop_words = None
    if arguments.stop_words:
        lines = read_lines(arguments.stop_words, "utf-8", "save it as UTF-8")
        stop_words = list(filter(None, map(str.strip, lines)))
    stemmer = arguments.stem and arguments.stem.lower()
    tokenizer = Tokenizer(stop_words=stop_words, stemmer=stemmer)
    options = {"n_jobs": arguments.threads, "progress": show_progress(arguments)}
    if texts is None:
        source = (arguments.corpus, arguments.text_column, arguments.encoding)
        corpus = Corpus.from_file(*source, tokenizer, **options)
    else:
        corpus = Corpus.from_texts(texts, tokenizer, **options)
    if corpus.n_tokens == 0:
        raise ValueError(f"{arguments.corpus} has no words in its {len(corpus):,} documents")
    return _join_phrases(arguments, corpus) if arguments.phrases else corpus


def _join_phrases(arguments: argparse.Namespace, corpus: Corpus) -> Corpus:
    """Leaves out pairs such as "has been", which would bring function words into the topics."""
    phrases = Phrases(n_jobs=arguments.threads, progress=show_progress(arguments)).fit(corpus)
    unwanted = set(compress(corpus.words, uninformative_words(corpus)))
    pairs = list(filter(unwanted.isdisjoint, phrases.phrases_))
    phrases.merges_ = Merges([a for a, _ in pairs], [b for _, b in pairs], phrases.delimiter)
    tell(arguments, f"Joined {len(pairs):,} pairs of words into phrases.")
    return phrases.transform(corpus)


def limit_words(arguments: argparse.Namespace, corpus: Corpus) -> Corpus:
    if (arguments.min_df, arguments.max_df) == (1, 1.0):
        return corpus
    limited = corpus.filter(min_df=arguments.min_df, max_df=arguments.max_df)
    if limited.n_tokens == 0:
        raise ValueError("--min-df and --max-df leave no words; lower the one or raise the other")
    return limited


def tell(arguments: argparse.Namespace, *sentences: str) -> None:
    if not arguments.quiet:
        print(*sentences, sep="\n", file=sys.stderr)


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)


def share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 1, not {text!r}")
    return float(text)
