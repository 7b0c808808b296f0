"""The steps of check_install.sh that are easier in Python. Wheel builds run `commands` too."""

import os
import platform
import random
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from importlib import metadata
from pathlib import Path

IS_X86 = platform.machine() in ("x86_64", "AMD64")
BUILT_ISAS = ["baseline", "avx2", "avx512"] if IS_X86 else ["baseline"]
THEMES = [
    ["cat", "dog", "horse", "sheep", "goat", "mouse"],
    ["iron", "gold", "zinc", "copper", "silver", "tin"],
]


def oldest(source: str) -> None:
    """Prints constraints that hold each requirement at its lower bound."""
    settings = tomllib.loads(Path(source, "pyproject.toml").read_text("utf-8"))
    for requirement in settings["build-system"]["requires"] + settings["project"]["dependencies"]:
        if ";" not in requirement:  # those with a marker are for other systems
            print(requirement.replace(">=", "=="))


def files(source: str) -> None:
    """The package holds the repository's files, with compiled kernels in place of their sources."""
    tracked = subprocess.check_output(["git", "ls-files", "semvec_fast"], cwd=source, text=True)
    paths = [Path(line) for line in tracked.splitlines()]
    expected = {path for path in paths if path.suffix not in (".pyx", ".pxd", ".h")}
    for name in ["_cyutility", *(path.stem for path in paths if path.suffix == ".pyx")]:
        for isa in [""] if name.startswith("_") else BUILT_ISAS:
            module = name + sysconfig.get_config_var("EXT_SUFFIX")
            expected.add(Path("semvec_fast/_kernels", isa, module))
    installed = [Path(path) for path in metadata.files("semvec_fast")]
    assert any(path.name == "LICENSE" for path in installed)
    found = {
        path
        for path in installed
        if path.suffix != ".pyc" and not path.parts[0].endswith(("..", ".dist-info"))
    }
    assert found == expected, f"missing: {expected - found}; unwanted: {found - expected}"


def commands() -> None:
    """On each instruction set, `semvec embed` and `semvec topics` find two planted themes."""
    from semvec_fast import _kernels

    assert all(Path(_kernels.__path__[0], isa).is_dir() for isa in BUILT_ISAS)
    rng = random.Random(0)
    lines = [" ".join(rng.choices(theme, k=20)) for theme in THEMES * 300]
    for isa in _kernels.AVAILABLE_ISAS:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "corpus.txt").write_text("\n".join(lines), "utf-8")
            semvec(isa, folder, "embed corpus.txt -o words.semvec --dim 20 --subsample 0 --seed 0")
            nearest = semvec(isa, folder, "similar words.semvec cat -k 5")
            assert all(word in nearest for word in THEMES[0][1:]), nearest
            semvec(isa, folder, "topics corpus.txt -o topics --topics 2 --seed 0")
            assert "copper" in Path(folder, "topics/report.html").read_text("utf-8")
        print(f"{isa}: the commands work")


def semvec(isa: str, folder: str, arguments: str) -> str:
    command = [Path(sysconfig.get_path("scripts"), "semvec"), *arguments.split()]
    environment = os.environ | {"SEMVEC_ISA": isa, "PYTHONWARNINGS": "error"}
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


if __name__ == "__main__":
    {"oldest": oldest, "files": files, "commands": commands}[sys.argv[1]](*sys.argv[2:])
