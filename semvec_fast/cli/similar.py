"""`semvec similar`: the nearest neighbours of a word, or of a sum of words."""

import argparse

from semvec_fast.cli._arguments import add_run_arguments
from semvec_fast.cli._vectors import add_vector_arguments, vectors_from
from semvec_fast.vectors.spelling import as_trained


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    parser.add_argument("words", nargs="+", metavar="word", help="several words are added up")
    parser.add_argument(
        "--minus", nargs="+", action="extend", default=[], metavar="WORD", help="words to subtract"
    )
    parser.add_argument("-k", type=int, default=10, help="how many neighbours (default: 10)")
    parser.add_argument("--within", type=int, metavar="N", help="answer from the first N words")
    add_run_arguments(parser, seed=False)


def run(arguments: argparse.Namespace) -> None:
    vectors = vectors_from(arguments)
    added, subtracted = (
        [word if word in vectors else as_trained(word, vectors.preparation) for word in words]
        for words in (arguments.words, arguments.minus)
    )
    neighbours = vectors.most_similar(
        added, arguments.k, negative=subtracted, within=arguments.within, n_jobs=arguments.threads
    )
    for word, cosine in neighbours:
        print(f"{cosine:.4f}\t{word}")
