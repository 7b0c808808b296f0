"""Runs semvec_fast beside its peers and writes the tables of docs/performance.md.

python -m benchmarks.compare --data FOLDER                   # everything
python -m benchmarks.compare --data FOLDER word2vec lda.fit  # a suite, and one table of another
"""

import argparse
import os
import pkgutil
import platform
import re
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import Data
from semvec_fast._core.threads import usable_cores
from semvec_fast._kernels import ISA

ROOT = Path(__file__).parent.parent


def describe_machine() -> str:
    cpu = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    name = cpu.get("model name", platform.machine())
    family = f" (family {cpu['cpu family']})" if "cpu family" in cpu else ""
    return (
        f"{name}{family}, {usable_cores()} cores, `{ISA}` kernels, Python "
        f"{platform.python_version()}, NumPy {version('numpy')}, SciPy {version('scipy')}."
    )


def write_section(page: Path, name: str, text: str) -> None:
    """Replaces what stands between the section's markers, or adds the section at the end."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->\n"
    before, found, rest = (page.read_text("utf-8") if page.exists() else "").partition(start)
    before += "" if found else "\n"
    page.write_text(before + start + text + end + rest.partition(end)[2], "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="SUITE[.TABLE]")
    parser.add_argument("--data", type=Path, required=True, help="see build_corpora.py")
    parser.add_argument("--cache", type=Path, default=ROOT / ".cache")
    parser.add_argument("--output", type=Path, default=ROOT / "docs/performance.md")
    arguments = parser.parse_args()
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they slow the peers' BLAS
        os.environ.pop(variable, None)
    data = Data(arguments.data, arguments.cache)
    write_section(arguments.output, "machine", describe_machine() + "\n")
    for name in arguments.names or [suite.name for suite in pkgutil.iter_modules(suites.__path__)]:
        suite, _, only = name.partition(".")
        tables = import_module(f"{suites.__name__}.{suite}").TABLES
        for table in [only] if only else tables:
            text = tables[table](data).markdown()
            print(text)
            write_section(arguments.output, f"{suite}.{table}", text)


if __name__ == "__main__":
    main()
