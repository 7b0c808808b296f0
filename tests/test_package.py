import ast
import subprocess
import sys
from pathlib import Path

import semvec_fast as sv

PACKAGE = Path(sv.__file__).parent
# A module may import from its own part and from the layers below it.
LAYERS = [
    {"_kernels", "reference"},
    {"_core"},
    {"text"},
    {"counts"},
    {"vectors"},
    {"topics", "embeddings"},
    {"senses"},
    {"_load"},
    {"_report", "plots", "distributed"},
    {"cli"},
    {"__main__"},
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def imported_parts(path):
    """The parts of the package that a module imports. Methods that display may reach up."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if getattr(node, "name", "") in ("_repr_html_", "plot"):
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("semvec_fast."):
            yield node.module.split(".")[1]


def test_imports_point_down():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if part != "__init__":
            for other in imported_parts(path):
                assert other == part or LEVEL[other] < LEVEL[part], f"{path} imports {other}"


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
