"""Runs Python on a bounds-checked build under AddressSanitizer and UBSan. Needs Linux and gcc.

    python -m tests.safety.sanitized -m pytest tests/text

The build has a folder of its own, and one instruction set: the one in use. A report from any
process fails the run, even if a test expected that process to fail.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from semvec_fast._kernels import ISA

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/sanitized"
FLAGS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
FLAGS += " -fno-omit-frame-pointer"


def build():
    for stale in BUILD.rglob("*.py"):
        stale.unlink()
    options = {"SEMVEC_BOUNDSCHECK": "1", "SEMVEC_BUILD_ISAS": ISA, "CFLAGS": FLAGS}
    command = [sys.executable, "setup.py", "build", "--build-lib", BUILD]
    result = subprocess.run(command, cwd=ROOT, env=os.environ | options, capture_output=True)
    if result.returncode:  # otherwise Cython's thousands of hints against bounds checks are noise
        sys.exit((result.stdout + result.stderr).decode(errors="replace"))
    shutil.copy(Path(__file__).with_name("fatal_index_errors.py"), BUILD / "sitecustomize.py")


def environment(reports):
    # ASan must be loaded first, and needs the C++ library by then to follow SciPy's exceptions.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return os.environ | {
        "LD_PRELOAD": " ".join(libraries),
        # Python frees little at exit, so leaks are left to test_resources.py.
        "ASAN_OPTIONS": f"log_path={reports}/address:detect_leaks=0:allocator_may_return_null=1"
        ":malloc_context_size=0:quarantine_size_mb=16",
        "UBSAN_OPTIONS": f"log_path={reports}/undefined:print_stacktrace=1:print_summary=1",
        "PYTHONMALLOC": "malloc",  # so that small strings get red zones too
        "PYTHONPATH": f"{BUILD}{os.pathsep}{ROOT}",
        "PYTHONSAFEPATH": "1",  # the working folder holds the normal build
        "SEMVEC_SANITIZER_REPORTS": reports,
    }


def run(arguments):
    with TemporaryDirectory() as reports:
        status = subprocess.call([sys.executable, *arguments], env=environment(reports))
        for report in sorted(Path(reports).iterdir()):
            lines = report.read_text(errors="replace").splitlines()
            # A refused allocation is no fault: it becomes a MemoryError.
            if faults := [line for line in lines if "Sanitizer failed to allocate" not in line]:
                print(*faults, sep="\n", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    build()
    sys.exit(run(sys.argv[1:]))
