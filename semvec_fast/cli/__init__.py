"""The `semvec` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from semvec_fast import __version__

COMMANDS = {
    "embed": "train word vectors on a corpus",
    "similar": "list the nearest neighbours of a word",
    "evaluate": "score word vectors on word pairs, analogies or synonym questions",
    "topics": "find the topics of a corpus",
    "apply": "score new documents with a saved topic model",
    "choose-topics": "compare numbers of topics",
    "sense": "tell which sense of a word a sentence means",
}
# The library's messages name Python's options.
_COMMAND_TERMS = {
    "X": "the input",
    "learning_rate": "--learning-rate",
    "max_words": "--max-words",
    "min_count": "--min-count",
    "n_jobs": "--threads",
    "n_topics": "--topics",
    "prune=False": "--keep-all-words",
    "random_state": "--seed",
    "seed_words": "--seed-words",
    "topic_counts": "--topics",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="semvec", description="Fast classical vector semantics.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack some of the text's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        for name, summary in COMMANDS.items():
            subparser = subcommands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:  # only the chosen command pays for its imports
                command = import_module(f"{__name__}.{name.replace('-', '_')}")
                command.add_arguments(subparser)
                subparser.set_defaults(run=command.run)
        arguments = parser.parse_args(words)
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("semvec: interrupted", file=sys.stderr)
        return 130
    except (ValueError, KeyError, OSError, ImportError, MemoryError, FloatingPointError) as error:
        print(f"semvec: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"semvec: warning: {message}", file=sys.stderr)


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    message = error.args[0] if isinstance(error, KeyError) else error
    line = " ".join(str(message).splitlines()) or type(error).__name__
    names = rf"(?<!\S)({'|'.join(_COMMAND_TERMS)})(?![^\s=,;])"
    return re.sub(names, lambda found: _COMMAND_TERMS[found[0]], line)
