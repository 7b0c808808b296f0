"""Translates each kernel to C once, then compiles it once per instruction set.

SEMVEC_BUILD_ISAS=avx2,baseline builds only those sets; SEMVEC_BOUNDSCHECK=1 checks array indices.
"""

import os
import shutil
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("semvec_fast/_kernels")
PACKAGE = "semvec_fast._kernels"
PLATFORM = sysconfig.get_platform()
BOUNDS_CHECKED = os.environ.get("SEMVEC_BOUNDSCHECK") == "1"
BUILD = Path("build", "checked" if BOUNDS_CHECKED else "c")

TUNING = ["-O1", "-g1"] if BOUNDS_CHECKED else ["-O3", "-g0"]  # a checked build is for debugging
COMMON_FLAGS = [] if PLATFORM.startswith("win") else [*TUNING, "-fno-math-errno", "-fno-wrapv"]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
AVX512_FLAGS = [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]


def instruction_sets() -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {"baseline": []}
    if PLATFORM.endswith("x86_64"):
        flags |= {"avx2": AVX2_FLAGS, "avx512": AVX512_FLAGS}
    wanted = os.environ.get("SEMVEC_BUILD_ISAS")
    return {isa: flags[isa] for isa in wanted.split(",")} if wanted else flags


def extension(name: str, source: Path, flags: list[str]) -> Extension:
    return Extension(
        f"{PACKAGE}.{name}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("*.h")],
        extra_compile_args=COMMON_FLAGS + flags,
    )


def extensions() -> list[Extension]:
    BUILD.mkdir(parents=True, exist_ok=True)
    translated = cythonize(
        [extension(pyx.stem, pyx, []) for pyx in sorted(KERNELS.glob("*.pyx"))]
        + [extension("_cyutility", BUILD / "_cyutility.c", [])],
        build_dir=str(BUILD),
        nthreads=os.cpu_count(),
        shared_utility_qualified_name=f"{PACKAGE}._cyutility",
        compiler_directives={
            "language_level": 3,
            "boundscheck": BOUNDS_CHECKED,
            "initializedcheck": BOUNDS_CHECKED,
            "wraparound": False,
            "cdivision": True,
            "binding": False,
            "auto_pickle": False,
        },
    )
    built = []
    for module in translated:
        name = module.name.rpartition(".")[2]
        if name.startswith("_"):  # support code, the same for every instruction set
            built.append(module)
            continue
        for isa, flags in instruction_sets().items():
            for parent in (BUILD, KERNELS):
                (parent / isa).mkdir(exist_ok=True)
            # Object files are named after their source, so each set needs its own copy.
            source = Path(shutil.copy2(module.sources[0], BUILD / isa))
            built.append(extension(f"{isa}.{name}", source, flags))
    return built


if __name__ == "__main__":
    options = {"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}}
    setup(ext_modules=extensions(), options=options)
