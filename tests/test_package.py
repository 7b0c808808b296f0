import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import semvec_fast as sv

PACKAGE = Path(sv.__file__).parent
# A module may import from its own part and from the layers below it. `reference` stands apart: it
# imports no other part, and none imports it.
LAYERS = [
    {"_kernels"},
    {"_core"},
    {"text"},
    {"counts"},
    {"vectors"},
    {"topics", "embeddings"},
    {"senses"},
    {"__init__"},  # which leads to every model
    {"_load"},
    {"_report", "plots", "distributed"},
    {"cli"},
    {"__main__"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
CYTHON_IMPORT = re.compile(r"^[ \t]*((?:from \S+ )?c?import (?:\([^)]*\)|.*))", re.MULTILINE)


def imported_names(path, source):
    """The full name of all that a module imports. Methods that display may reach up."""
    if path.suffix in (".pyx", ".pxd"):
        source = re.sub(r"\bcimport\b", "import", "\n".join(CYTHON_IMPORT.findall(source)))
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if getattr(node, "name", "") in ("_repr_html_", "plot"):
            node.body = []
    package = ".".join(["semvec_fast", *path.parent.parts])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden_imports(path, source):
    part = path.parts[0].partition(".")[0]
    for name in imported_names(path, source):
        package, other, *_ = f"{name}.__init__".split(".")
        other = sv._HOMES.get(other, other).partition(".")[0]
        is_foreign = package == "semvec_fast" and other not in (part, "__version__")
        if is_foreign and ("reference" in (part, other) or LEVEL[other] >= LEVEL[part]):
            yield name


def test_imports_point_down():
    for path in PACKAGE.rglob("*"):
        if path.suffix in (".py", ".pyi", ".pyx", ".pxd") and path != PACKAGE / "__init__.pyi":
            found = [*forbidden_imports(path.relative_to(PACKAGE), path.read_text("utf-8"))]
            assert not found, f"{path} imports {found}"


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("text/a.py", "from semvec_fast.counts.b import c"),
        ("text/a.py", "import os, semvec_fast.counts.b as b"),
        ("text/a.py", "import semvec_fast"),
        ("text/a.py", "from semvec_fast import LDA"),
        ("text/a.py", "from semvec_fast import plots"),
        ("text/a.py", "def f():\n    from ..counts import b"),
        ("text/__init__.py", "from .. import counts"),
        ("topics/a.py", "from semvec_fast.embeddings import b"),
        ("_kernels/a.pyx", "cdef int n\nfrom semvec_fast.text.b cimport (\n    c,\n)"),
        ("_kernels/a.pxd", "cimport semvec_fast._core.b"),
        ("reference/a.py", "from semvec_fast._kernels import b"),
        ("cli/a.py", "from semvec_fast.reference import b"),
    ],
)
def test_a_wrong_import_is_noticed(path, source):
    assert len([*forbidden_imports(Path(path), source)]) == 1


def test_every_public_name_exists_and_is_documented():
    assert [name for name in sv.__all__ if not getattr(sv, name).__doc__] == []


def test_type_checkers_see_the_same_public_names():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text("utf-8")).body
    imports = [node for node in stub if isinstance(node, ast.ImportFrom)]
    homes = {alias.asname: node.module for node in imports for alias in node.names}
    assert homes == {name: f"semvec_fast.{home}" for name, home in sv._HOMES.items()}


def test_word_vectors_need_no_heavy_import():
    code = "import sys, semvec_fast as sv; sv.Word2Vec; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "tqdm", "pandas"} & set(modules)
