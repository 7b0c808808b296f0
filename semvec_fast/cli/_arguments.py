"""Arguments that several subcommands take."""

import argparse
from pathlib import Path

from semvec_fast._core.files import check_writable


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        help="a text file with one document per line, a folder of text files, or a CSV, TSV, "
        "JSON Lines or Parquet file; text may also come as .gz, .bz2 or .xz",
    )
    parser.add_argument("--text-column", metavar="NAME", help="the column that holds the text")
    parser.add_argument("--encoding", default="utf-8", help="of the input (default: utf-8)")


def add_run_arguments(parser: argparse.ArgumentParser, *, seed: bool = True) -> None:
    if seed:
        parser.add_argument("--seed", type=int, help="repeat a run exactly")
    parser.add_argument("--threads", type=int, metavar="N", help="default: all usable cores")
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def show_progress(arguments: argparse.Namespace) -> bool | None:
    """The `progress=` option that the arguments ask for."""
    return False if arguments.quiet else None


def check_output(output: Path, *inputs: Path) -> None:
    """Refuses, before any work, an output file that cannot be written or that is an input."""
    for source in inputs:
        if output.exists() and (
            output.samefile(source) or source.resolve() in output.resolve().parents
        ):
            raise ValueError(f"{output} is an input, and would be overwritten; name another output")
    check_writable(output)
