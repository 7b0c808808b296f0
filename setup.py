"""Translates each kernel to C once, then compiles it once per instruction set.

SEMVEC_BUILD_ISAS=avx2,baseline builds only those sets; SEMVEC_BOUNDSCHECK=1 checks array indices.
"""

import os
import shutil
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("semvec_fast/_kernels")
PACKAGE = "semvec_fast._kernels"
PLATFORM = sysconfig.get_platform()  # the target's, if a cross build sets _PYTHON_HOST_PLATFORM
BOUNDS_CHECKED = os.environ.get("SEMVEC_BOUNDSCHECK") == "1"
BUILD = Path("build", "checked" if BOUNDS_CHECKED else "c")

TUNING = ["-O1", "-g1"] if BOUNDS_CHECKED else ["-O3", "-g0"]  # a checked build is for debugging
COMMON_FLAGS = [*TUNING, "-fno-math-errno", "-fno-wrapv", "-ffp-contract=fast"]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
AVX512_FLAGS = [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]

# Microsoft's compiler has no vector types, so Windows gets SIMD only through clang-cl.
CLANG_CL = shutil.which("clang-cl") if PLATFORM == "win-amd64" else None
IS_MSVC = PLATFORM.startswith("win") and not CLANG_CL


def instruction_sets() -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {"baseline": []}
    if PLATFORM.endswith("x86_64") or CLANG_CL:
        flags |= {"avx2": AVX2_FLAGS, "avx512": AVX512_FLAGS}
    wanted = (os.environ.get("SEMVEC_BUILD_ISAS") or ",".join(flags)).split(",")
    if not set(wanted) <= set(flags):
        raise SystemExit(
            f"SEMVEC_BUILD_ISAS names {', '.join(wanted)}; choose among {', '.join(flags)}"
        )
    return {isa: flags[isa] for isa in wanted}


def extension(name: str, source: Path, isa_flags: list[str]) -> Extension:
    flags = [] if IS_MSVC else COMMON_FLAGS + isa_flags
    return Extension(
        f"{PACKAGE}.{name}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("*.h")],
        extra_compile_args=[f"/clang:{flag}" for flag in flags] if CLANG_CL else flags,
    )


def extensions() -> list[Extension]:
    """Names that start with an underscore are support code, the same for every instruction set."""
    return [
        extension(f"{isa}.{pyx.stem}", pyx, flags)
        for isa, flags in instruction_sets().items()
        for pyx in sorted(KERNELS.glob("[!_]*.pyx"))
    ] + [
        extension("_cpu", KERNELS / "_cpu.pyx", []),
        extension("_cyutility", BUILD / "_cyutility.c", []),
    ]


def translate() -> dict[str, str]:
    """The C file of each module, by the last part of its name."""
    BUILD.mkdir(parents=True, exist_ok=True)
    sources = [*sorted(KERNELS.glob("*.pyx")), BUILD / "_cyutility.c"]
    modules = cythonize(
        [extension(source.stem, source, []) for source in sources],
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
    return {module.name.rpartition(".")[2]: module.sources[0] for module in modules}


class BuildKernels(build_ext):
    """Translates only when it compiles, so that an sdist is quick to make and holds no C."""

    def build_extensions(self) -> None:
        translated = translate()
        for module in self.extensions:
            isa, _, name = module.name.removeprefix(f"{PACKAGE}.").rpartition(".")
            module.sources = [translated[name]]
            if isa:  # object files are named after their source, so each set needs its own copy
                for parent in (BUILD, KERNELS):
                    (parent / isa).mkdir(exist_ok=True)
                module.sources = [shutil.copy2(translated[name], BUILD / isa)]
        if CLANG_CL:
            self.compiler.initialize()
            self.compiler.cc = CLANG_CL
        super().build_extensions()


if __name__ == "__main__":
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildKernels},
        options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
    )
