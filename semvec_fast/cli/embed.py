"""semvec embed CORPUS -o OUT"""

import argparse
import inspect
import sys
from pathlib import Path
from typing import Any

import semvec_fast as sv
from semvec_fast._core.files import content_suffix
from semvec_fast.cli._arguments import (
    add_input_arguments,
    add_run_arguments,
    check_output,
    show_progress,
)

METHODS: dict[str, tuple[str, dict[str, str]]] = {
    "skipgram": ("Word2Vec", {"architecture": "skipgram"}),
    "cbow": ("Word2Vec", {"architecture": "cbow"}),
    "glove": ("GloVe", {}),
    "ppmi-svd": ("PpmiSvd", {}),
}
MODEL_OPTIONS = {
    "dim": (int, "the length of each vector"),
    "window": (int, "context words on each side"),
    "min_count": (int, "drop rarer words"),
    "epochs": (int, "passes over the data"),
    "learning_rate": (float, "the first learning rate"),
    "negative": (int, "word2vec: noise words per example"),
    "subsample": (float, "word2vec: thin out words above this share of the text"),
}
WORD2VEC_ENDINGS = (".txt", ".vec", ".bin")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="word2vec text if it ends in .txt or .vec, word2vec binary if in .bin, and our own "
        "format if in .semvec, which also keeps word counts and the tokenizer",
    )
    parser.add_argument(
        "--method", choices=METHODS, default="skipgram", help="the model (default: skipgram)"
    )
    model = parser.add_argument_group("model options (default: the method's own)")
    for name, (kind, meaning) in MODEL_OPTIONS.items():
        model.add_argument(_flag(name), type=kind, metavar="N", help=meaning)
    text = parser.add_argument_group("text options")
    text.add_argument("--keep-case", action="store_true", help="do not lower-case the text")
    text.add_argument("--sentences", action="store_true", help="end windows at sentence ends")
    text.add_argument("--phrases", action="store_true", help="merge collocations, as in new_york")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, arguments.corpus)
    is_saved = arguments.output.suffix.lower() == ".semvec"
    if not is_saved and content_suffix(arguments.output) not in WORD2VEC_ENDINGS:
        raise ValueError(f"{arguments.output} must end in {', '.join(WORD2VEC_ENDINGS)} or .semvec")
    model = _make_model(arguments)
    vectors = model.fit(_read_corpus(arguments)).vectors_
    if is_saved:
        vectors.save(arguments.output)
    else:
        vectors.write(arguments.output, n_jobs=arguments.threads)
    if not arguments.quiet:
        size = f"{len(vectors):,} words × {vectors.dim} dimensions"
        print(f"Wrote {size} to {arguments.output}", file=sys.stderr)


def _make_model(arguments: argparse.Namespace) -> Any:
    class_name, fixed = METHODS[arguments.method]
    kind = getattr(sv, class_name)
    accepted = inspect.signature(kind).parameters
    chosen = {name: value for name in MODEL_OPTIONS if (value := vars(arguments)[name]) is not None}
    if refused := chosen.keys() - accepted.keys():
        raise ValueError(f"--method {arguments.method} has no {_flag(min(refused))}; leave it out")
    return kind(
        **fixed,
        **chosen,
        random_state=arguments.seed,
        n_jobs=arguments.threads,
        progress=show_progress(arguments),
    )


def _read_corpus(arguments: argparse.Namespace) -> Any:
    corpus = sv.Corpus.from_file(
        arguments.corpus,
        text_column=arguments.text_column,
        encoding=arguments.encoding,
        tokenizer=sv.Tokenizer(lowercase=not arguments.keep_case),
        sentences=arguments.sentences,
        n_jobs=arguments.threads,
        progress=show_progress(arguments),
    )
    return (
        sv.Phrases(n_jobs=arguments.threads).fit_transform(corpus) if arguments.phrases else corpus
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
